package faketest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/repoward/repoward/pkg/fakegithub"
)

var loadSpec = sync.OnceValues(func() (*openapi3.T, error) {
	spec, err := openapi3.NewLoader().LoadFromFile(os.Getenv(SpecEnv))
	if err != nil {
		return nil, err
	}
	// Some of GitHub's own examples break their schemas.
	if err := spec.Validate(context.Background(), openapi3.DisableExamplesValidation()); err != nil {
		return nil, err
	}
	allowDeletedForks(spec)
	return spec, nil
})

// allowDeletedForks lets head.repo be null, which the description forbids and GitHub does.
func allowDeletedForks(spec *openapi3.T) {
	for _, name := range []string{"pull-request", "pull-request-simple"} {
		if pull := spec.Components.Schemas[name]; pull != nil {
			head := pull.Value.Properties["head"].Value
			repo := *head.Properties["repo"].Value
			repo.Nullable = true
			head.Properties["repo"] = repo.NewRef()
		}
	}
}

// mayBeLeftOut are operations of GitHub's that a subset of its description need not have. They are checked if it does.
var mayBeLeftOut = []string{
	"PATCH /repos/{owner}/{repo}/pulls/{pull_number}",
	"POST /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers",
}

func validate(spec *openapi3.T, req fakegithub.Request, resp fakegithub.Response) error {
	item := spec.Paths.Value(req.Route)
	if item == nil || item.GetOperation(req.Method) == nil {
		if slices.Contains(mayBeLeftOut, req.Method+" "+req.Route) {
			return nil
		}
		return errors.New("no such operation")
	}
	ctx := context.Background()
	req = asDescribed(req)
	httpReq, err := http.NewRequestWithContext(ctx, req.Method, "/?"+req.Query.Encode(), strings.NewReader(req.Body))
	if err != nil {
		return err
	}
	httpReq.Header = req.Header
	options := &openapi3filter.Options{
		SkipSettingDefaults: true,
		// The raw, diff and sha media types have no schemas.
		ExcludeResponseBody: strings.HasPrefix(resp.Header.Get("Content-Type"), "application/vnd.github."),
	}
	// The default message prints the whole schema and value.
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return fmt.Sprintf("at /%s: %s", strings.Join(err.JSONPointer(), "/"), err.Reason)
	})
	input := &openapi3filter.RequestValidationInput{
		Request: httpReq, PathParams: req.Params, Options: options,
		Route: &routers.Route{Spec: spec, Path: req.Route, PathItem: item, Method: req.Method, Operation: item.GetOperation(req.Method)},
	}
	if err := openapi3filter.ValidateRequest(ctx, input); err != nil {
		return fmt.Errorf("request: %w", err)
	}
	if resp.Injected {
		return nil
	}
	err = openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Options: options,
		Status: resp.Status, Header: resp.Header, Body: io.NopCloser(bytes.NewReader(resp.Body)),
	})
	if err != nil {
		return fmt.Errorf("response %d: %w", resp.Status, err)
	}
	return nil
}

// asDescribed rewrites the requests that GitHub accepts but its description
// leaves out into their described equivalents.
func asDescribed(req fakegithub.Request) fakegithub.Request {
	params := map[string]string{
		"owner": "by", "repo": "id", // absent from /repositories/{id}
		"path": "/", "ref": "/", // empty for the root directory, and for all matching refs
	}
	maps.Copy(params, req.Params)
	req.Params = params
	if strings.HasSuffix(req.Route, "/labels") && strings.HasPrefix(req.Body, "[") {
		req.Body = `{"labels":` + req.Body + "}"
	}
	return req
}
