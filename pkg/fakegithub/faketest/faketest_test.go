package faketest

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func needSpec(t *testing.T) {
	t.Helper()
	if os.Getenv(SpecEnv) == "" {
		t.Skipf("set %s to check the fake's traffic against GitHub's OpenAPI description", SpecEnv)
	}
}

// complaints collects what would have failed a test.
type complaints struct {
	testing.TB
	messages chan string
}

func (c complaints) Errorf(format string, args ...any) { c.messages <- fmt.Sprintf(format, args...) }

func TestStartChecksRequests(t *testing.T) {
	needSpec(t)
	for _, c := range []struct{ method, path, body, want string }{
		{"GET", "repos/acme/web/issues", "", ""},
		{"GET", "repos/acme/web/issues?state=shut", "", "state"},
		{"POST", "repos/acme/web/issues", `{"body":"untitled"}`, "title"},
		{"GET", "repos/acme/web/invented", "", "no such operation"},
		{"DELETE", "repos/acme/web/issues", "", "no such operation"},
		{"GET", "user", "", ""}, // answered by the fault
	} {
		seen := complaints{t, make(chan string, 1)}
		gh := Start(seen)
		gh.AddRepo("acme/web", fakegithub.Public)
		gh.Inject(fakegithub.Fault{Path: "/user", Status: http.StatusOK, Body: "not JSON"})
		req, err := http.NewRequest(c.method, gh.URL()+c.path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		req.Header = http.Header{"Authorization": {"Bearer " + gh.Token()}, "Content-Type": {"application/json"}}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		close(seen.messages)
		if got := <-seen.messages; !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s %s: got complaint %q, want %q", c.method, c.path, got, c.want)
		}
	}
}

func TestResponsesAreChecked(t *testing.T) {
	needSpec(t)
	spec, err := loadSpec()
	if err != nil {
		t.Fatal(err)
	}
	err = validate(spec, fakegithub.Request{Method: "GET", Route: "/rate_limit"},
		fakegithub.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte("{}")})
	if err == nil || !strings.Contains(err.Error(), "is missing") {
		t.Errorf("got %v, want a missing property", err)
	}
}

func TestEveryRouteIsDescribed(t *testing.T) {
	needSpec(t)
	spec, err := loadSpec()
	if err != nil {
		t.Fatal(err)
	}
	for _, route := range fakegithub.Routes() {
		if item := spec.Paths.Value(route.Pattern); route.Pattern != fakegithub.GraphQLPath && !slices.Contains(mayBeLeftOut, route.Method+" "+route.Pattern) && (item == nil || item.GetOperation(route.Method) == nil) {
			t.Errorf("GitHub has no %s %s", route.Method, route.Pattern)
		}
	}
}
