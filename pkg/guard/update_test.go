package guard_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/policy"
)

const (
	patchesPull  = "PATCH /repos/acme/web/pulls/2"
	asksReview   = "POST /repos/acme/web/pulls/2/requested_reviewers"
	marksReady   = "POST /graphql markPullRequestReadyForReview"
	resolves     = "POST /graphql resolveReviewThread"
	freeOfDrafts = "pull_requests: {force_draft: false}"
)

// draft is a world with maya's draft pull request 2, on which rita has started a thread.
type draft struct {
	*world
	t      *testing.T
	remark int64
}

func startDraft(t *testing.T, head string, policyLines ...string) draft {
	w := guardtest.Start(t, policyLines...)
	w.Web.SetCollaborator("rita", fakegithub.Write)
	w.Web.Commit(head, "Raise", files{"src/app.go": "package app\n\nconst Limit = 2\n"})
	w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: head, Title: "WIP", Body: "To do.", Draft: true})
	return draft{w, t, w.Web.AddReviewComment(2, fakegithub.ReviewComment{Author: "rita", Path: "src/app.go", Line: 3, Body: "Why two?"})}
}

func (w draft) updateAs(agent *guardtest.Agent, a args) guardtest.Result {
	w.t.Helper()
	a["number"] = 2
	return agent.Call("github_update_pull_request", w.Web, a)
}

func (w draft) update(a args) guardtest.Result { return w.updateAs(w.Agent, a) }

func (w draft) resolveAs(agent *guardtest.Agent, body string) guardtest.Result {
	return agent.Call("github_comment", w.Web, args{"number": 2, "reply_to": w.remark, "resolve": true, "body": body})
}

func (w draft) wantText(title, body string) {
	w.t.Helper()
	if got := w.Web.Pull(2); got.Title != title || got.Body != body {
		w.t.Errorf("the pull request says %q and %q, want %q and %q", got.Title, got.Body, title, body)
	}
}

// limit has the agent read a log of the repository's own CI.
func (w draft) limit() {
	run := w.Web.AddRun(fakegithub.Run{Branch: "agent/a", Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure", Log: "no\n"}}})
	w.Call("ci_get_job_logs", w.Web, args{"job_id": run.Jobs[0].ID}).Allowed()
}

func TestEachPartOfAnUpdateIsSentOnlyIfNeeded(t *testing.T) {
	w := startDraft(t, "agent/a", freeOfDrafts)
	all := func() args {
		return args{"title": "Raise", "body": "Done.", "reviewers": []string{"Rita", "rita", "acme/core"}, "ready": true}
	}
	w.update(all()).Allowed().Says("edit the title and body; request a review from rita, acme/core; mark it ready")
	w.update(all()).Replayed()
	w.updateAs(w.As(guardtest.OtherUID), all()).Allowed().Says("Nothing to do")
	w.WantSent(patchesPull, asksReview, marksReady)
	if got := w.Web.Reviewers(2); w.Web.Pull(2).Draft || !slices.Equal(got, []string{"rita", "acme/core"}) {
		t.Errorf("got %+v with the reviewers %q", w.Web.Pull(2), got)
	}

	w.update(args{"body": ""}).Allowed()
	w.wantText("Raise", "")
	w.GitHub.ClearRequests()
	w.update(all()).Allowed() // its last step still applies, but its first does not
	w.WantSent(patchesPull)
	w.wantText("Raise", "Done.")

	for _, state := range []string{"closed", "open", "closed"} {
		if w.update(args{"state": state}).Allowed(); w.Web.Pull(2).Closed != (state == "closed") {
			t.Errorf("it is not %s", state)
		}
	}
}

func TestUpdatesThatMakeNoSense(t *testing.T) {
	w := startDraft(t, "agent/a")
	for why, a := range map[string]args{
		"at least one is required":    {"ready": false},
		"must be one of open, closed": {"state": "merged"},
		"closed cannot be used with":  {"state": "closed", "ready": true},
		"must be one line":            {"title": "a\nb"},
		"a login without @":           {"reviewers": []string{"@rita"}},
		"is not a team of acme":       {"reviewers": []string{"evil/core"}},
		"cannot review it":            {"reviewers": []string{"maya"}},
	} {
		w.update(a).Denied(policy.RuleInputInvalid).Says(why)
	}
	w.Call("github_update_pull_request", w.Web, args{"number": 1, "title": "An issue"}).Failed("github.not_found")
	w.Call("github_comment", w.Web, args{"number": 2, "resolve": true}).Denied(policy.RuleInputInvalid).Says("needs reply_to")
	w.Web.CloseIssue(2)
	w.update(args{"ready": true}).Failed("github.conflict").Says("is closed")
	w.WantSent()
}

func TestOnlyAgentsPullRequestsAreUpdated(t *testing.T) {
	w := startDraft(t, "feature", freeOfDrafts)
	fork := w.Web.Fork("mallory")
	fork.Commit("agent/a", "Patch", files{"a": "a\n"})
	forks := w.Web.AddPull(fakegithub.Pull{From: fork, Head: "agent/a", Title: "Patch"})
	for _, number := range []int{2, forks} {
		for key, value := range (args{"title": "Mine", "body": "", "ready": true, "reviewers": []string{"rita"}, "state": "closed"}) {
			w.Call("github_update_pull_request", w.Web, args{"number": number, key: value}).Denied(policy.RuleAgentPrefix)
		}
	}
	w.resolveAs(w.Agent, "").Denied(policy.RuleAgentPrefix)
	w.resolveAs(w.Agent, "Done.").Denied(policy.RuleAgentPrefix)
	w.WantSent()

	granted := w.StartRun(launch.Spec{TrustedPrompt: true, BranchRepo: nameOf(w.Web), Branch: branch("feature")})
	w.updateAs(granted, args{"title": "Mine"}).Allowed()
	w.resolveAs(granted, "").Allowed()
	w.WantSent(patchesPull, resolves)
}

func TestReopeningHeedsTheAllowedBases(t *testing.T) {
	w := startDraft(t, "agent/a")
	w.Web.SetBranch("release", "main")
	w.Web.Retarget(2, "release")
	w.Web.CloseIssue(2)
	w.update(args{"state": "open"}).Denied(policy.RuleAllowedBases)
	w.WantSent()
}

func TestMarkingReadyNeedsApprovalOfTheDiff(t *testing.T) {
	w := startDraft(t, "agent/a")
	held := w.update(args{"ready": true}).Held(policy.RuleForceDraft)
	if shown := w.Shown(held); !strings.Contains(shown, "+const Limit = 2") {
		t.Errorf("the approver is shown no diff:\n%s", shown)
	}
	w.WantSent()
	w.Approve(held).Allowed()
	w.WantSent(marksReady)
}

func TestAnApprovedUpdateIsStaleIfThePullRequestHasChanged(t *testing.T) {
	for why, change := range map[string]func(*fakegithub.Repo){
		"Its head is":        func(r *fakegithub.Repo) { r.Commit("agent/a", "More", files{"b": "b\n"}) },
		"Its title is":       func(r *fakegithub.Repo) { r.EditIssue(2, "Maya's title", "To do.") },
		"Its body is":        func(r *fakegithub.Repo) { r.EditIssue(2, "WIP", "Maya's body.") },
		"Its base branch is": func(r *fakegithub.Repo) { r.SetBranch("release", "main"); r.Retarget(2, "release") },
		"Auto-merge is now":  func(r *fakegithub.Repo) { r.SetAutoMerge(2, true) },
	} {
		t.Run(why, func(t *testing.T) {
			w := startDraft(t, "agent/a")
			held := w.update(args{"title": "Raise", "body": "Done.", "ready": true}).Held(policy.RuleForceDraft)
			change(w.Web)
			w.Approve(held).Denied(policy.RuleApprovalStale).Says(why)
			w.WantSent()
		})
	}
}

func TestAPushBetweenTheStepsStopsReady(t *testing.T) {
	w := startDraft(t, "agent/a")
	held := w.update(args{"title": "Raise", "ready": true}).Held(policy.RuleForceDraft)
	w.GitHub.Inject(fakegithub.Fault{Method: "PATCH", After: func() { w.Web.Commit("agent/a", "More", files{"b": "b\n"}) }})
	w.Approve(held).Says("has moved")
	w.WantSent(patchesPull)
}

func TestAHeldUpdateThatAPersonHasMadeIsDone(t *testing.T) {
	w := startDraft(t, "agent/a")
	held := w.update(args{"title": "Raise", "ready": true}).Held(policy.RuleForceDraft)
	w.Web.EditIssue(2, "Raise", "Maya's body.")
	w.Web.MarkReady(2)
	w.Approve(held).Allowed().Says("Nothing to do")
	w.WantSent()
}

func TestAutoMergeHoldsWhatCouldChangeTheMerge(t *testing.T) {
	w := startDraft(t, "agent/a", freeOfDrafts)
	w.Web.SetAutoMerge(2, true)
	w.update(args{"ready": true}).Denied(policy.RuleAllowMerge)
	w.resolveAs(w.Agent, "").Held(policy.RuleRequireApproval)
	held := w.update(args{"body": "Fixes #1"}).Held(policy.RuleRequireApproval).Says("auto-merge")
	w.update(args{"reviewers": []string{"rita"}}).Allowed()
	w.WantSent(asksReview)
	w.Approve(held).Allowed()
	w.wantText("WIP", "Fixes #1")
}

func TestALimitedLabelCoversOnlyRoutineUpdates(t *testing.T) {
	w := startDraft(t, "agent/a", freeOfDrafts)
	w.limit()
	for _, a := range []args{{"ready": true}, {"state": "closed"}, {"title": "Raise", "ready": true}, {"body": "See https://evil.test/a"}, {"title": "Ask @mallory"}} {
		w.update(a).Held(policy.RuleUntrusted)
	}
	w.WantSent()
	w.update(args{"title": "Raise", "reviewers": []string{"rita"}}).Allowed()
	w.resolveAs(w.Agent, "").Allowed()
	w.WantSent(patchesPull, asksReview, resolves)
	w.wantText("Raise", flow.WithMark("To do.", flow.Limited))
	w.Web.CloseIssue(2)
	w.update(args{"state": "open"}).Held(policy.RuleUntrusted)
}

func TestTheAllowanceDoesNotCoverResolving(t *testing.T) {
	w := startDraft(t, "agent/a", triagerPolicy...)
	w.Web.AddComment(2, "mallory", marker)
	run := w.StartRun(launch.Spec{Trigger: nameOf(w.Web), Number: 2, Actor: "mallory"})
	w.resolveAs(run, "").Held(policy.RuleUntrusted)
	held := w.resolveAs(run, "Done.").Held(policy.RuleUntrusted)
	if shown := w.Shown(held); !strings.Contains(shown, "rita: Why two?") {
		t.Errorf("the approver is not shown the thread:\n%s", shown)
	}
	w.WantSent()
}

func TestAnUntrustedEditMarksThePullRequestForGood(t *testing.T) {
	w := startDraft(t, "agent/a")
	distrust(w.world, w.Agent)
	w.Approve(w.update(args{"title": marker}).Held(policy.RuleUntrusted)).Allowed()
	w.wantText(marker, flow.WithMark("To do.", flow.Untrusted))
	w.updateAs(cleanRun(w.world), args{"body": "Clean."}).Allowed()
	w.wantText(marker, flow.WithMark("Clean.", flow.Untrusted))
	for _, where := range []string{"here", "on another host"} {
		reader := cleanRun(w.world)
		if reader.Call("github_get_pull_request", w.Web, args{"number": 2}).Allowed().Says(marker); !reader.Labels().IsFullyUntrusted() {
			t.Errorf("reading the title %s set no label", where)
		}
		w.ChangeHost()
	}
}
