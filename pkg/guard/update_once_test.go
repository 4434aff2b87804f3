package guard_test

import (
	"fmt"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

// singleUpdates has a call for each kind of write, with the request that it makes.
var singleUpdates = map[string]struct {
	fault fakegithub.Fault
	sent  string
	call  func(draft, *guardtest.Agent) guardtest.Result
}{
	"edit":      {fakegithub.Fault{Method: "PATCH"}, patchesPull, updating("body", "Done.")},
	"close":     {fakegithub.Fault{Method: "PATCH"}, patchesPull, updating("state", "closed")},
	"reopen":    {fakegithub.Fault{Method: "PATCH"}, patchesPull, updating("state", "open")},
	"reviewers": {fakegithub.Fault{Path: "*/requested_reviewers"}, asksReview, updating("reviewers", []string{"rita", "acme/core"})},
	"ready":     {fakegithub.Fault{Operation: "markPullRequestReadyForReview"}, marksReady, updating("ready", true)},
	"resolve": {fakegithub.Fault{Operation: "resolveReviewThread"}, resolves,
		func(w draft, agent *guardtest.Agent) guardtest.Result { return w.resolveAs(agent, "") }},
}

func updating[T any](key string, value T) func(draft, *guardtest.Agent) guardtest.Result {
	return func(w draft, agent *guardtest.Agent) guardtest.Result { return w.updateAs(agent, args{key: value}) }
}

func TestAnUpdateIsSentOnce(t *testing.T) {
	for kind, update := range singleUpdates {
		start := func(t *testing.T) draft {
			w := startDraft(t, "agent/a", freeOfDrafts)
			if kind == "reopen" {
				w.Web.CloseIssue(2)
			}
			return w
		}
		t.Run(kind+" whose answer is lost", func(t *testing.T) {
			w, fault := start(t), update.fault
			fault.Apply, fault.Drop = true, true
			w.GitHub.Inject(fault)
			update.call(w, w.Agent).Allowed()
			w.Restart()
			update.call(w, w.Agent).Replayed()
			w.WantSent(update.sent)
		})
		t.Run(kind+" that never arrives", func(t *testing.T) {
			w, fault := start(t), update.fault
			fault.Drop = true
			w.GitHub.Inject(fault)
			update.call(w, w.Agent).Failed("github.outcome_unknown")
			update.call(w, w.Agent).Failed("github.outcome_unknown")
			w.WantSent(update.sent)
		})
		t.Run(kind+" while reads lag", func(t *testing.T) {
			w := start(t)
			w.GitHub.SetLag(fakegithub.Lag{Reads: 3})
			update.call(w, w.Agent).Allowed()
			update.call(w, w.As(guardtest.OtherUID)).Allowed().Says("Nothing to do")
			w.WantSent(update.sent)
		})
	}
}

func TestRepeatingAHalfDoneUpdateFinishesIt(t *testing.T) {
	for name, approved := range map[string]bool{"free": false, "approved": true} {
		t.Run(name, func(t *testing.T) {
			w := startDraft(t, "agent/a", fmt.Sprintf("pull_requests: {force_draft: %t}", approved))
			call := func() guardtest.Result {
				return w.update(args{"body": "Done.", "reviewers": []string{"rita"}, "ready": true})
			}
			w.GitHub.Inject(fakegithub.Fault{Operation: "markPullRequestReadyForReview", Errors: []fakegithub.GraphQLError{{Type: "FORBIDDEN", Message: "No."}}})
			result := call()
			if approved {
				result = w.Approve(result.Held(policy.RuleForceDraft))
			}
			result.Failed("github.forbidden").Says("Part of the call was done (edit the body; request a review from rita)")
			w.GitHub.ClearRequests()
			call().Allowed()
			w.WantSent(marksReady)
		})
	}
}

func TestRepeatingAHalfDoneResolveRepliesOnce(t *testing.T) {
	w := startDraft(t, "agent/a")
	w.GitHub.Inject(fakegithub.Fault{Path: "*/replies", Status: 403})
	w.resolveAs(w.Agent, "Done.").Failed("github.forbidden").Says("Part of the call was done (resolve the thread)")
	w.GitHub.ClearRequests()
	w.resolveAs(w.Agent, "Done.").Allowed()
	w.resolveAs(w.Agent, "Done.").Replayed()
	w.WantSent(fmt.Sprintf("POST /repos/acme/web/pulls/2/comments/%d/replies", w.remark))
	if !w.Web.IsResolved(2, w.remark) {
		t.Error("the thread is open")
	}
}

func TestAReviewerWhomGitHubDropsIsReported(t *testing.T) {
	w := startDraft(t, "agent/a")
	w.GitHub.Inject(fakegithub.Fault{Path: "*/requested_reviewers", Status: 201, Body: `{"number": 2, "requested_reviewers": []}`})
	w.update(args{"reviewers": []string{"rtia"}}).Failed("github.rejected").Says("did not request a review from rtia")
}
