package page

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

const receivePack = "POST /acme/web.git/git-receive-pack"

func TestApproverEnrolsSignsInAndDecides(t *testing.T) {
	s := newSite(t)
	invitation := s.enrol()
	s.sees("Nothing is waiting")

	checkout := s.Clone(s.Web)
	commit := checkout.Commit("Raise the limit", fakegithub.Files{"src/app.go": "package app\n\nconst Limit = 2\n", "Makefile": "all:\n"})
	push := checkout.Push("agent/limit").AsResult().ApprovalID
	s.sees("agent/limit", "1 warning") // with no reload

	// A link from a chat message leads through signing in.
	s.press("Sign out")
	s.sees("Sign in with a passkey")
	s.openRequest(push)
	s.sees("Sign in to see this request")
	if text := evaluate[string](s.browser, "document.documentElement.outerHTML"); strings.Contains(text, "agent/limit") {
		t.Errorf("a visitor who is signed out is shown:\n%s", text)
	}
	s.press("Sign in with a passkey")
	s.sees("Makefile is a build script", "A stranger's words may be steering the agent", "const Limit = 2")
	s.await(fmt.Sprintf(`document.querySelector('.grounds a[href="%s/acme/web/issues/%d"]')`, s.GitHub.WebURL(), s.issue))
	s.WantSent()
	s.press("Approve and push")
	s.sees("Approved and carried out", "Decided by maya")
	s.WantSent(receivePack)
	if head := s.Web.Head("agent/limit"); head != commit {
		t.Errorf("the branch is at %s, want %s", head, commit)
	}

	comment := s.holdComment("We will never do this.")
	s.press("Back to the inbox")
	s.press("#1")
	s.sees("We will never do this.")
	s.press("Deny…")
	must(t, chromedp.Do(s.ctx, chromedp.KeyEvent("Too blunt"))) // the focus is on the reason
	s.press("Deny")
	s.sees("Denied", "Too blunt")
	s.agent.Call("wait_for_approval", rig.Args{"approval_id": comment}).Denied(policy.RuleApprovalDenied).Says("Too blunt")

	checkout.Commit("Raise it again", fakegithub.Files{"src/app.go": "package app\n\nconst Limit = 3\n"})
	stale := checkout.Push("agent/limit").AsResult().ApprovalID
	moved := s.Web.Commit("agent/limit", "A person's commit", fakegithub.Files{"NOTES.md": "Notes\n"})
	s.openRequest(stale)
	s.press("Approve and push")
	s.sees("Stale: things changed while it waited")
	if head := s.Web.Head("agent/limit"); head != moved {
		t.Errorf("the stale push moved the branch to %s", head)
	}
	s.WantSent(receivePack)

	s.press("History")
	s.sees("Approved", "Denied", "Stale", "decided by maya")
	s.open(invitation)
	s.sees("has been used")
}

func TestStackIsDecidedAsAWhole(t *testing.T) {
	s := newSite(t)
	s.enrol()
	checkout := s.Clone(s.Web)
	propose := func(branch string) {
		checkout.Commit("Work on "+branch, fakegithub.Files{"NOTES.md": branch + "\n"})
		checkout.Push(branch).Exits(1)
		s.agent.Call("github_create_pull_request", rig.Args{"repo": web, "head": branch, "title": "Take " + branch}).Held(policy.RuleUntrusted)
		s.open(s.url)
		s.press("2 steps, one approval")
		s.sees("Work on "+branch, "Take "+branch)
	}

	propose("agent/unwanted")
	s.press("Deny…")
	s.press("Deny both steps")
	s.sees("Denied, as a result")
	s.press("Back to the inbox")
	s.sees("Nothing is waiting")
	s.WantSent()

	propose("agent/wanted")
	s.press("Approve with a follow-up…")
	s.sees("without you seeing any of it")
	s.press("Approve with follow-up")
	s.sees("Approved and carried out", "may carry on with agent/wanted for 2 hours", "See it on GitHub")
	checkout.Commit("Carry on", fakegithub.Files{"NOTES.md": "More\n"})
	checkout.Push("agent/wanted").Exits(0)
	s.WantSent(receivePack, "POST /repos/acme/web/pulls", receivePack)
}

func TestOpenPageFollowsWhatHappensElsewhere(t *testing.T) {
	s := newSite(t)
	s.enrol()
	id := s.holdComment("Thanks.")
	s.openRequest(id)
	s.sees("Approve and post")
	s.Operate("deny", id, "--reason", "Not now")
	s.sees("Denied", "Not now", "while you had the request open")

	s.press("Inbox")
	s.sees("Nothing is waiting")
	s.agent.Close()
	s.daemon.Stop()
	s.sees("this may be out of date")
	s.openRequest(id)
	s.sees("Its daemon, repowardd, is down")
	s.StartDaemon()
	s.sees("You are signed out")
	s.press("Sign in with a passkey")
	s.sees("Not now")

	s.press("Inbox")
	s.sees("Nothing is waiting")
	s.Operate("passkey", "revoke", rig.Decode[[]struct{ ID string }](s.Operate("passkey", "list", "--json"))[0].ID)
	s.sees("You are signed out")
	s.WantSent()
}

func TestAnotherSiteCannotActForAnApprover(t *testing.T) {
	s := newSite(t)
	s.enrol()
	id := s.holdComment("Thanks.")
	// Another port of the same host is sent the cookie, whatever its SameSite.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%s/sign-out"><button>Win</button></form>`, s.url)
	}))
	defer server.Close()
	other := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	s.open(other)
	s.press("Win")
	s.sees("The request came from another site")
	s.openRequest(id)
	s.sees("Approve and post")
	if !slices.ContainsFunc(s.Records(), func(r audit.Record) bool { return strings.Contains(fmt.Sprintf("%s %s", r.Detail, r.Args), other) }) {
		t.Errorf("no record names %s", other)
	}
	s.WantSent()
}
