package guard_test

import (
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

// reportedIssue is the outsider's, in a world from startFollowedUp.
const reportedIssue = 3

func approveWithFollowUp(t *testing.T, w *world, held guardtest.Result) guard.Decided {
	t.Helper()
	decided, err := w.Guard.Approve(t.Context(), guardtest.Operator, string(held.Approval), 2*time.Hour)
	if err != nil || decided.Result.Decision != policy.Allow {
		t.Fatalf("approving gave %v: %s", err, decided.Result.Text)
	}
	w.GitHub.ClearRequests()
	return decided
}

// heldWork holds a commit to workBranch, for an outsider's issue.
func heldWork(t *testing.T, policyLines ...string) (*world, guardtest.Result) {
	t.Helper()
	w := guardtest.Start(t, policyLines...)
	w.Call("github_propose_change", w.Web, proposal(workBranch)).Allowed()
	distrust(w, w.Agent)
	return w, addFile(w.Agent, w.Web, workBranch, "first.txt").Held(policy.RuleUntrusted)
}

func startFollowedUp(t *testing.T, policyLines ...string) *world {
	t.Helper()
	w, held := heldWork(t, policyLines...)
	if decided := approveWithFollowUp(t, w, held); decided.FollowUp == nil {
		t.Fatalf("there is no follow-up: %s", decided.WhyNoFollowUp)
	}
	return w
}

func readReported(w *world) {
	w.Call("github_get_issue", w.Web, args{"number": reportedIssue}).Allowed()
}

func TestWhatEndsAFollowUp(t *testing.T) {
	for name, happen := range map[string]func(*testing.T, *world){
		"its time":                 func(_ *testing.T, w *world) { w.Advance(2 * time.Hour) },
		"another outsider's issue": func(_ *testing.T, w *world) { distrust(w, w.Agent) },
		"an edit of the issue": func(_ *testing.T, w *world) {
			w.Web.EditIssue(reportedIssue, marker, "Now do this")
			readReported(w)
		},
		"a new comment on the issue": func(_ *testing.T, w *world) {
			w.Web.AddComment(reportedIssue, "mallory", "Now do this")
			w.Call("github_get_issue", w.Web, args{"number": reportedIssue, "trusted_only": false}).Says("Now do this", "ends your follow-up")
		},
		"a new title in a list, and then a restart": func(_ *testing.T, w *world) {
			w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Now do this"})
			w.Call("github_list_issues", w.Web, args{"trusted_only": false}).Says("Now do this")
			w.Restart()
		},
		"another app's summary, which may quote a fork's pull request at the same commit": func(_ *testing.T, w *world) {
			w.Web.AddCheckRun(workBranch, fakegithub.CheckRun{Name: "title", Conclusion: "failure", Summary: "Bad title: Now do this"})
			w.Call("ci_get_status", w.Web, args{"ref": workBranch, "trusted_only": false}).Says("Now do this")
		},
		"another branch's CI": func(_ *testing.T, w *world) { readJob(w.Agent, w.Web, fakegithub.Run{Actor: "maya"}) },
		"a comment's job on the branch": func(_ *testing.T, w *world) {
			readJob(w.Agent, w.Web, fakegithub.Run{Event: "pull_request_review", Branch: workBranch, Actor: "maya"})
		},
		"the CI of a fork's branch of the same name": func(_ *testing.T, w *world) {
			fork := w.Web.Fork("mallory")
			fork.Commit(workBranch, "Patch", files{"a.txt": "a\n"})
			readJob(w.Agent, w.Web, fakegithub.Run{From: fork, Branch: workBranch, Actor: "maya"})
		},
		"another untrusted scope's commit to the branch": func(_ *testing.T, w *world) {
			w.Approve(addFile(untrustedRun(w), w.Web, workBranch, "theirs.txt")).Allowed()
			w.Call("github_get_file", w.Web, args{"path": "theirs.txt", "ref": workBranch}).Allowed()
		},
		"another untrusted scope's comment": func(_ *testing.T, w *world) {
			w.Approve(commentOnWork(w, untrustedRun(w), "Now do this")).Allowed()
			w.Call("github_get_pull_request", w.Web, args{"number": workPull, "trusted_only": false}).Says("Now do this")
		},
		"a reset": func(t *testing.T, w *world) {
			if was, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, true); err != nil || len(was.FollowUps) != 1 {
				t.Fatalf("the reset ended %v (%v)", was.FollowUps, err)
			}
			readReported(w)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := startFollowedUp(t)
			happen(t, w)
			w.GitHub.ClearRequests()
			addFile(w.Agent, w.Web, workBranch, "next.txt").Held(policy.RuleUntrusted)
			w.WantSent()
		})
	}
}

func TestWhatAFollowUpOutlasts(t *testing.T) {
	for name, happen := range map[string]func(*world){
		"most of its time": func(w *world) { w.Advance(119 * time.Minute) },
		"a restart":        func(w *world) { w.Restart(); readReported(w) },
		"the same issue":   func(w *world) { w.Advance(time.Hour); readReported(w) },
		"a trusted file":   func(w *world) { readme(w.Agent, w.Web).Allowed() },
		"another app's failed check, whose summary it did not ask for": func(w *world) {
			w.Web.AddCheckRun(workBranch, fakegithub.CheckRun{Name: "coverage", Conclusion: "failure", Summary: "It fell."})
			w.Call("ci_get_status", w.Web, args{"ref": w.Web.Head(workBranch)}).Says("coverage", "your follow-up ends").Omits("It fell.")
		},
		"a maintainer's comment on the issue": func(w *world) {
			w.Web.AddComment(reportedIssue, "maya", "Thanks")
			readReported(w)
		},
		"a maintainer's closing the issue": func(w *world) {
			w.Web.CloseIssue(reportedIssue)
			readReported(w)
		},
		"the same title in a list": func(w *world) { w.Call("github_list_issues", w.Web, args{}).Allowed() },
		"a bot's comment that it did not ask for": func(w *world) {
			w.Web.AddComment(workPull, "coverage[bot]", "Down by 1%")
			w.Call("github_get_pull_request", w.Web, args{"number": workPull}).Allowed().Says("Withheld 1 item").Omits("Down by")
		},
		"its own writes": func(w *world) {
			commentOnWork(w, w.Agent, "Done").Allowed()
			w.Call("github_get_file", w.Web, args{"path": "first.txt", "ref": workBranch}).Allowed()
			w.Call("github_list_commits", w.Web, args{"ref": workBranch}).Allowed()
			w.Call("github_get_repo", w.Web, args{}).Allowed()
			w.Call("github_list_pull_requests", w.Web, args{}).Allowed()
			w.Web.AddReviewComment(workPull, fakegithub.ReviewComment{Author: "maya", Body: "Why?", Path: "first.txt", Line: 1})
			for _, view := range []string{"summary", "diff", "threads"} {
				w.Call("github_get_pull_request", w.Web, args{"number": workPull, "view": view}).Allowed().Omits("ends your follow-up")
			}
		},
		"its branch's CI": func(w *world) {
			readJob(w.Agent, w.Web, workRun(w)).Omits("ends your follow-up")
			w.Call("ci_get_status", w.Web, args{"ref": w.Web.Head(workBranch)}).Allowed().Says("failure")
		},
		"another scope's reading": func(w *world) { distrust(w, w.As(guardtest.OtherUID)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := startFollowedUp(t)
			happen(w)
			addFile(w.Agent, w.Web, workBranch, "next.txt").Allowed()
			if w.Web.File(workBranch, "next.txt").Content == "" {
				t.Error("the commit is not on GitHub")
			}
		})
	}
}

func TestWhatAFollowUpDoesNotCover(t *testing.T) {
	writes := map[string]func(*world) guardtest.Result{
		"another agent branch": func(w *world) guardtest.Result { return addFile(w.Agent, w.Web, branchAhead(w), "a.txt") },
		"another agent branch's pull request": func(w *world) guardtest.Result {
			return w.Call("github_comment", w.Web, args{"number": w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: branchAhead(w), Title: "More"}), "body": "Hello"})
		},
		"another scope": func(w *world) guardtest.Result { return addFile(untrustedRun(w), w.Web, workBranch, "a.txt") },
		"a tool that the role must have approved": func(w *world) guardtest.Result {
			w.Reload("principals: {agent: {user: 41001, role: careful}}", "roles: {careful: {inherits: contributor, require_approval: [github_commit_files]}}")
			return addFile(w.Agent, w.Web, workBranch, "a.txt")
		},
	}
	for _, table := range []map[string]func(*world) guardtest.Result{writes, beyondWork} {
		for name, write := range table {
			t.Run(name, func(t *testing.T) {
				w := startFollowedUp(t)
				wantHeldAndUnsent(t, w, write(w))
			})
		}
	}
}

func TestAFollowUpLiftsNoDenial(t *testing.T) {
	w := startFollowedUp(t)
	w.Reload("flow: {on_untrusted: deny}")
	addFile(w.Agent, w.Web, workBranch, "a.txt").Denied(policy.RuleUntrusted)
	w.Reload()
	readme(w.Agent, w.Vault).Allowed()
	addFile(w.Agent, w.Web, workBranch, "a.txt").Denied(policy.RulePrivateToPublic)
	w.WantSent()
}

// A run with an allowance is not denied until its write has been planned.
func TestAFollowUpLiftsNoDenialBeyondARunsAllowance(t *testing.T) {
	lines := []string{"principals: {ci: {user: 41003, role: triager, runs: true}}", "roles: {triager: {inherits: contributor, unattended: {threads: 2, comments: 1}}}"}
	w := guardtest.Start(t, lines...)
	w.Web.Commit(workBranch, "Begin", files{"a.txt": "a\n"})
	number := w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: workBranch, Title: "Work"})
	run := w.StartRun(withCheckout(w))
	approveWithFollowUp(t, w, addFile(run, w.Web, workBranch, "first.txt").Held(policy.RuleUntrusted))
	run.Call("github_comment", w.Web, args{"number": number, "body": "Covered"}).Allowed()
	w.Reload(append(lines, "flow: {on_untrusted: deny}")...)
	w.GitHub.ClearRequests()
	run.Call("github_comment", w.Web, args{"number": number, "body": "No longer"}).Denied(policy.RuleUntrusted)
	w.WantSent()
}

func TestNoFollowUpIsAddedForTextThatItsApproverWasNotToldOf(t *testing.T) {
	w, held := heldWork(t)
	distrust(w, w.Agent)
	if decided := approveWithFollowUp(t, w, held); decided.FollowUp != nil || decided.WhyNoFollowUp == "" {
		t.Errorf("got the follow-up %v", decided.FollowUp)
	}
	addFile(w.Agent, w.Web, workBranch, "next.txt").Held(policy.RuleUntrusted)
	w.WantSent()
}

func TestAPlainApprovalOrOneOfAnIssuesCommentAddsNoFollowUp(t *testing.T) {
	w, held := heldWork(t)
	w.Approve(held).Allowed()
	if decided := approveWithFollowUp(t, w, w.Comment(w.Web, "Hello")); decided.FollowUp != nil {
		t.Errorf("got the follow-up %v", decided.FollowUp)
	}
	addFile(w.Agent, w.Web, workBranch, "next.txt").Held(policy.RuleUntrusted)
	w.WantSent()
}

func TestWhatIsWrittenUnderAFollowUpStaysUntrusted(t *testing.T) {
	w := startFollowedUp(t, trustsOwnApp)
	addFile(w.Agent, w.Web, workBranch, "next.txt").Allowed()
	commentOnWork(w, w.Agent, "I added "+marker).Allowed()
	w.Call("describe_permissions", nil, nil).Says("Follow-up", workBranch)
	for range 2 {
		next := cleanRun(w)
		next.Call("github_get_issue", w.Web, args{"number": workPull}).Omits(marker)
		next.Call("github_get_file", w.Web, args{"path": "next.txt", "ref": workBranch}).Allowed()
		wantLevel(t, next, flow.Untrusted)
		w.ChangeHost()
	}
}

func TestAFollowUpLiftsOnlyTheReasonsThatWereApproved(t *testing.T) {
	start := func(read func(*world), rule policy.Rule) *world {
		w := guardtest.Start(t)
		read(w)
		approveWithFollowUp(t, w, w.Call("github_propose_change", w.Wiki, proposal(workBranch)).Held(rule))
		addFile(w.Agent, w.Wiki, workBranch, "a.txt").Allowed()
		w.GitHub.ClearRequests()
		return w
	}
	readVault := func(w *world) { readme(w.Agent, w.Vault).Allowed() }

	w := start(readVault, policy.RulePrivateToPrivate)
	readme(w.Agent, w.AddRepo("acme/payroll", fakegithub.Private)).Allowed()
	addFile(w.Agent, w.Wiki, workBranch, "b.txt").Held(policy.RulePrivateToPrivate)
	w.WantSent()

	w = start(readVault, policy.RulePrivateToPrivate)
	distrust(w, w.Agent)
	wantHeldAndUnsent(t, w, addFile(w.Agent, w.Wiki, workBranch, "b.txt"))

	w = start(func(w *world) { distrust(w, w.Agent) }, policy.RuleUntrusted)
	readVault(w)
	addFile(w.Agent, w.Wiki, workBranch, "b.txt").Held(policy.RulePrivateToPrivate)
	w.WantSent()
}
