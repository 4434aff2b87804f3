package page

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
)

const (
	origin   = "https://repoward.example"
	signedIn = "Cookie: __Host-repoward=good"
)

// daemon knows the session "good".
type daemon struct {
	api.GatewayServiceClient
	held []*api.Approval
	down error

	asked     int
	origins   []string
	decisions []*api.Decision
}

func (d *daemon) GatewayInfo(context.Context, *api.GatewayInfoRequest, ...grpc.CallOption) (*api.GatewayInfoResponse, error) {
	d.asked++
	return &api.GatewayInfoResponse{Url: origin}, d.down
}

func (d *daemon) ReportOrigin(_ context.Context, req *api.ReportOriginRequest, _ ...grpc.CallOption) (*api.ReportOriginResponse, error) {
	d.origins = append(d.origins, req.GetOrigin())
	return nil, nil
}

func (d *daemon) FinishSignIn(context.Context, *api.FinishSignInRequest, ...grpc.CallOption) (*api.FinishSignInResponse, error) {
	return &api.FinishSignInResponse{Session: &api.Session{Token: "good"}}, nil
}

func (d *daemon) ListHeld(_ context.Context, req *api.ListHeldRequest, _ ...grpc.CallOption) (*api.ListHeldResponse, error) {
	if req.GetSession() != "good" {
		return nil, status.Error(codes.Unauthenticated, "signed out")
	}
	return &api.ListHeldResponse{Approver: "maya", Approvals: d.held}, nil
}

func (d *daemon) GetHeld(_ context.Context, req *api.GetHeldRequest, _ ...grpc.CallOption) (*api.GetHeldResponse, error) {
	for _, held := range d.held {
		if held.GetId() == req.GetId() {
			return &api.GetHeldResponse{Approval: held, WebUrl: "https://github.example"}, nil
		}
	}
	return nil, status.Error(codes.NotFound, "no such call")
}

func (d *daemon) FinishDecision(_ context.Context, req *api.FinishDecisionRequest, _ ...grpc.CallOption) (*api.FinishDecisionResponse, error) {
	d.decisions = append(d.decisions, req.GetDecision())
	return &api.FinishDecisionResponse{Outcome: &api.ApproveResponse{
		Approval: &api.Approval{Status: statusPending}, Result: &api.CallResult{Text: "GitHub is down."}, WhyNoFollowUp: "its run has ended",
	}}, nil
}

type reply struct {
	*httptest.ResponseRecorder
	t *testing.T
}

// ask sends "METHOD PATH [BODY]", with headers of the form "Name: value".
func ask(t *testing.T, page http.Handler, line string, headers ...string) reply {
	parts := append(strings.SplitN(line, " ", 3), "")
	r := httptest.NewRequest(parts[0], origin+parts[1], strings.NewReader(parts[2]))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	w := httptest.NewRecorder()
	page.ServeHTTP(w, r)
	return reply{w, t}
}

func (r reply) is(status int, parts ...string) reply {
	r.t.Helper()
	if r.Code != status {
		r.t.Errorf("the status is %d, want %d:\n%.2000s", r.Code, status, r.Body)
	}
	for _, part := range parts {
		if !strings.Contains(html.UnescapeString(r.Body.String()), part) {
			r.t.Errorf("%q is missing from:\n%.5000s", part, r.Body)
		}
	}
	return r
}

func (r reply) omits(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Body.String(), part) {
			r.t.Errorf("%q is in:\n%.5000s", part, r.Body)
		}
	}
}

const approve = `POST /decision/finish {"id":"apr_1","verdict":"approve"}`

func TestRequestsFromOtherSitesAreRefusedAndReported(t *testing.T) {
	d := &daemon{}
	page := New(d)
	foreign := []string{"Origin: https://evil.example", "Origin: http://repoward.example", "Origin: " + origin + ":8443", "Origin: null", "Sec-Fetch-Site: same-site"}
	for _, header := range foreign {
		ask(t, page, approve, signedIn, header).is(http.StatusForbidden, "another site")
	}
	if len(d.decisions) != 0 || len(d.origins) != len(foreign) {
		t.Errorf("the daemon got the decisions %v, and was told of %q", d.decisions, d.origins)
	}
	ask(t, page, approve, signedIn, "Origin: "+origin, "Sec-Fetch-Site: same-origin").is(http.StatusOK)
	ask(t, page, "GET /", signedIn, "Sec-Fetch-Site: cross-site").is(http.StatusOK) // a link in a chat message
}

func TestOnlyThePolicysHostIsServed(t *testing.T) {
	page := New(&daemon{held: []*api.Approval{{Summary: "Secret"}}})
	ask(t, page, "GET /", signedIn, "Host: evil.example").is(http.StatusMisdirectedRequest, origin).omits("Secret")
	ask(t, page, "GET /", signedIn, "Host: Repoward.example:443").is(http.StatusOK, "Secret")
}

func TestStrangersCannotCrowdOutAnApprover(t *testing.T) {
	d := &daemon{}
	page := New(d)
	ask(t, page, "GET /", signedIn).is(http.StatusOK)
	const flood = 2000
	for i := range flood {
		ask(t, page, "POST /nothing", fmt.Sprint("Cookie: __Host-repoward=", i), fmt.Sprint("X-Forwarded-For: 192.0.2.", i))
	}
	if d.asked > flood/2 {
		t.Errorf("%d of %d requests reached the daemon", d.asked, flood)
	}
	for range 200 {
		ask(t, page, "GET /", signedIn).is(http.StatusOK)
	}
}

func TestHeadersAndCookie(t *testing.T) {
	page := New(&daemon{})
	for _, line := range []string{"GET /", "GET /nothing", "GET /enrol", "GET /static/app.js", approve} {
		got := ask(t, page, line).Header()
		policy := got.Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") ||
			got.Get("Cache-Control") != "no-store" || got.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s has the headers %v", line, got)
		}
	}
	got := ask(t, page, `POST /sign-in/finish {"credential":{}}`).Header().Get("Set-Cookie")
	if want := "__Host-repoward=good; Path=/; HttpOnly; Secure; SameSite=Lax"; got != want {
		t.Errorf("the cookie is %q, want %q", got, want)
	}
}

func TestBadDecisionsAreNotRelayed(t *testing.T) {
	d := &daemon{}
	page := New(d)
	for body, why := range map[string]string{
		`{`: "not the JSON", `{"id":1}`: "not the JSON", `{"verdict":"maybe"}`: "approve or deny", `{"verdict":"approve","follow_up":"-1h"}`: "length of time",
	} {
		ask(t, page, "POST /decision/finish "+body, signedIn).is(http.StatusBadRequest, why)
	}
	ask(t, page, `POST /decision/finish {"verdict":"deny","reason":"`+strings.Repeat("x", maxBodyBytes)+`"}`, signedIn).is(http.StatusRequestEntityTooLarge)
	ask(t, page, "GET /decision/finish?id=apr_1&verdict=approve", signedIn).is(http.StatusNotFound)
	if len(d.decisions) > 0 {
		t.Errorf("the daemon got %v", d.decisions)
	}
}

func TestEachStateSaysWhatHappened(t *testing.T) {
	d := &daemon{}
	page := New(d)
	ask(t, page, "GET /", signedIn).is(http.StatusOK, "Nothing is waiting")
	ask(t, page, "GET /history", signedIn).is(http.StatusOK, "Nothing has been decided")
	ask(t, page, "GET /approvals/apr_1", signedIn).is(http.StatusNotFound, "no such request")
	ask(t, page, approve, signedIn).is(http.StatusOK, "It was not carried out. GitHub is down.", "no follow-up: its run has ended")
	for status, says := range map[string]string{
		"expired": "Nobody decided in time", "stale": "changed while it waited", "done": "Approved and carried out",
		"denied": "Denied", "failed": "Not carried out", "running": "on its way", "new": "No longer waiting",
	} {
		d.held = []*api.Approval{{Id: "apr_1", Status: status, Summary: "Secret"}}
		ask(t, page, "GET /approvals/apr_1", signedIn).is(http.StatusOK, says).omits(`value="approve"`)
	}
	ask(t, page, "GET /approvals/apr_1").is(http.StatusUnauthorized, "Sign in to see this request").omits("Secret")
	ask(t, page, "GET /approvals/apr_1", signedIn+"-once").is(http.StatusUnauthorized, "You are signed out")
	d.down = status.Error(codes.Unavailable, "dial unix /run/admin.sock")
	ask(t, page, "GET /", signedIn).is(http.StatusServiceUnavailable, "is down").omits("admin.sock")
	d.down = status.Error(codes.Unimplemented, "the policy has no gateway.url")
	ask(t, page, "GET /").is(http.StatusServiceUnavailable, "The policy has no gateway.url.")
}
