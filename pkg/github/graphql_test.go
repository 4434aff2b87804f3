package github_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	fake "github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/fakegithub/faketest"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/state"
)

func TestEveryDocumentFitsGitHubsSchema(t *testing.T) {
	if os.Getenv(faketest.SchemaEnv) == "" {
		t.Skipf("set %s to check the queries against GitHub's GraphQL schema", faketest.SchemaEnv)
	}
	document, found := regexp.MustCompile("`\\s*((?:query|mutation)\\s[^`]*)`"), 0
	for _, file := range must(filepath.Glob("*.go")) {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, match := range document.FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			found++
			if err := faketest.CheckDocument(match[1]); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
	if found == 0 {
		t.Error("the documents have moved")
	}
}

func errorsOf(types ...string) (errs []fake.GraphQLError) {
	for _, kind := range types {
		errs = append(errs, fake.GraphQLError{Type: kind, Message: "Because."})
	}
	return errs
}

// deletion is a write by GraphQL that will succeed if it is left alone.
func (w *world) deletion() github.DeleteBranch {
	w.web.SetBranch("agent/x", "main")
	return github.DeleteBranch{Branch: branch("agent/x"), At: sha(w.web.Head("main"))}
}

func TestGraphQLEndpoint(t *testing.T) {
	for prefix, want := range map[string]string{"": "/graphql", "/api/v3/": "/api/graphql", "/hub/api/v3/": "/hub/api/graphql", "/proxy/": "/proxy/graphql"} {
		w := start(t, fake.Options{Prefix: prefix})
		mustLand(w.apply(w.deletion()))
		w.equal([]string{w.gh.Writes()[0].URI, w.web.Head("agent/x")}, []string{want, ""})
	}
}

func TestFailuresOfAQuery(t *testing.T) {
	for _, c := range []struct {
		fault fake.Fault
		kind  github.Kind
		sent  int
	}{
		{fake.Fault{Status: 502, Times: 2}, "", 3},
		{fake.Fault{Errors: errorsOf(""), Times: 2}, "", 3},
		{fake.Fault{Status: 200, Body: `{"data":{"repository":null}}`}, "", 2},
		{fake.Fault{Errors: errorsOf("NOVEL"), Times: fake.Always}, github.Unavailable, 3},
		{fake.Fault{Status: 200, Body: `{"data":{"repository":{"id":"REPO","pullRequest":null}}}`}, github.Unavailable, 1},
		{fake.Fault{Status: 200, Body: `{"data":{"repository":{"id":"REPO","pullRequest":{"reviewThreads":{"nodes":[null]}}}},
			"errors":[{"type":"FORBIDDEN","path":["repository","pullRequest","reviewThreads","nodes",0]}]}`}, github.Forbidden, 1},
		{fake.Fault{Errors: errorsOf("NOT_FOUND")}, github.NotFound, 1},
		{fake.Fault{Errors: errorsOf("INSUFFICIENT_SCOPES")}, github.Forbidden, 1},
		{fake.Fault{Errors: errorsOf("RATE_LIMIT")}, github.RateLimited, 1},
		{fake.Fault{Status: 401}, github.Unauthorized, 1},
		{fake.Fault{Status: 307, Header: map[string]string{"Location": "/graphql"}}, github.Moved, 1},
	} {
		w := start(t, fake.Options{})
		c.fault.Operation, c.fault.Body = "reviewThreads", strings.ReplaceAll(c.fault.Body, "REPO", w.web.NodeID())
		w.gh.Inject(c.fault)
		if _, err := w.repo().ReviewThreads(ctx, w.pull()); c.kind == "" {
			w.equal(err, nil)
		} else {
			w.fails(err, c.kind)
		}
		w.equal([]int{w.count("POST", "/graphql"), len(w.gh.Writes())}, []int{c.sent, 0})
	}
}

func TestMutationThatGitHubRefusesHasNotHappened(t *testing.T) {
	for kind, want := range map[string]github.Kind{
		"NOT_FOUND": github.NotFound, "FORBIDDEN": github.Forbidden, "UNPROCESSABLE": github.Rejected,
		"STALE_DATA": github.Conflict, "RATE_LIMITED": github.RateLimited,
	} {
		inBothModes(t, func(w *world) {
			w.gh.Inject(fake.Fault{Errors: errorsOf(kind)})
			_, _, err := w.apply(w.deletion())
			w.fails(err, want)
			w.equal([]any{asError(err).Said, len(w.gh.Writes()), w.web.Branches()}, []any{"Because.", 1, []string{"agent/x", "main"}})
		})
	}
}

func TestMutationWithNoVerdictIsLookedForAndNotSentAgain(t *testing.T) {
	for name, fault := range map[string]fake.Fault{
		"no type":             {Errors: errorsOf("")},
		"an unknown type":     {Errors: errorsOf("NOVEL")},
		"only one refusal":    {Errors: errorsOf("FORBIDDEN", "")},
		"a null":              {Status: 200, Body: `{"data":{"updateRefs":null}}`},
		"nothing":             {Status: 200, Body: `{}`},
		"beside a payload":    {Status: 200, Body: `{"data":{"createCommitOnBranch":{}},"errors":[{"type":"FORBIDDEN"}]}`},
		"about the payload":   {Status: 200, Body: `{"data":{"updateRefs":null},"errors":[{"type":"FORBIDDEN","path":["updateRefs","clientMutationId"]}]}`},
		"not a GraphQL reply": {Status: 200, Body: "<html>"},
	} {
		for _, c := range writes {
			if c.path != "/graphql" {
				continue
			}
			for _, fault.Apply = range []bool{false, true} {
				t.Run(fmt.Sprint(name, "/", c.name, "/", fault.Apply), func(t *testing.T) {
					w := start(t, fake.Options{})
					write := c.setUp(w)
					fault.Path = "/graphql"
					w.gh.Inject(fault)
					if _, _, err := w.apply(write.op); fault.Apply {
						w.equal(err, nil)
					} else {
						w.fails(err, github.OutcomeUnknown)
					}
					w.equal([]any{write.done(), w.count("POST", "/graphql")}, []any{fault.Apply, 1})
				})
			}
		}
	}
}

func TestGraphQLHasItsOwnQuota(t *testing.T) {
	inBothModes(t, func(w *world) {
		w.gh.Configure(func(o *fake.Options) { o.RateLimit = 2 })
		n, r := w.pull(), w.repo()
		must(r.ReviewThreads(ctx, n))
		must(r.ReviewThreads(ctx, n)) // none remain, but this one was served
		quota := w.client.Quota()
		w.equal(quota, []github.Quota{{"core", 2, 1, quota[0].Reset}, {"graphql", 2, 0, quota[1].Reset}})

		w.fails(errOf(r.ReviewThreads(ctx, n)), github.RateLimited)
		w.pass(30 * time.Minute)
		_, _, err := w.apply(w.deletion())
		w.fails(err, github.RateLimited)
		w.equal(w.count("POST", "/graphql"), 3)
		w.equal(errOf(w.repo().Info(ctx)), nil)
		w.pass(31 * time.Minute)
		mustLand(w.apply(w.deletion()))
	})
}

func TestMutationIsSentAgainAfterAShortSecondaryLimit(t *testing.T) {
	t.Parallel()
	w := start(t, fake.Options{})
	w.gh.Inject(fake.Fault{Errors: []fake.GraphQLError{{Message: "You have exceeded a secondary rate limit."}}, Header: map[string]string{"Retry-After": "1"}})
	mustLand(w.apply(w.deletion()))
	w.equal([]any{len(w.gh.Writes()), w.web.Branches()}, []any{2, []string{"main"}})
}

func TestGraphQLUsesTheCallsOwnToken(t *testing.T) {
	w := start(t, fake.Options{App: true, Deny: []fake.Permission{fake.ChecksRead}})
	n := w.pull()
	w.equal(errOf(w.repo(github.PullsRead, github.ChecksRead).ReviewThreads(ctx, n)), nil)
	w.equal(w.gh.Tokens()[0].Permissions, []fake.Permission{fake.MetadataRead, fake.PullsRead})
	w.fails(errOf(w.repo(github.IssuesRead).ReviewThreads(ctx, n)), github.Forbidden)
	_, err := github.ApplyOne(w.repo(github.ContentsRead), ctx, w.deletion(), func(state.Probe) error { return nil })
	w.fails(err, github.Forbidden)
	w.equal(w.web.Head("agent/x"), w.web.Head("main"))
}

func TestGraphQLStaysInTheRepositoryThatWasJudged(t *testing.T) {
	w := start(t, fake.Options{})
	n, deletion, r := w.pull(), w.deletion(), w.repo()
	must(r.Info(ctx))
	w.web.Rename("acme/site")
	w.fails(errOf(r.ReviewThreads(ctx, n)), github.NotFound)

	w.web.Rename("acme/web")
	w.web = w.web.Recreate(fake.Public)
	w.fails(errOf(r.ReviewThreads(ctx, w.pull())), github.Conflict, "another repository")
	_, err := github.ApplyOne(r, ctx, deletion, func(state.Probe) error { return nil })
	w.fails(err, github.NotFound)
	w.equal(w.web.Head("agent/x"), deletion.At.String())
}
