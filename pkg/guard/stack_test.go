package guard_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

func raiseLimit(w *world, from int) guardtest.Result {
	return changeApp(w, workBranch, args{"edits": []args{{"old": fmt.Sprint("= ", from), "new": fmt.Sprint("= ", from+1)}}})
}

func appWithLimit(limit int) string { return fmt.Sprintf("package app\n\nconst Limit = %d\n", limit) }

// startUntrustedOnBranch has an untrusted agent, and workBranch at main.
func startUntrustedOnBranch(t *testing.T) *world {
	t.Helper()
	w := guardtest.Start(t)
	w.Web.SetBranch(workBranch, "main")
	distrust(w, w.Agent)
	return w
}

// startStack holds three edits, each of what the one before it wrote.
func startStack(t *testing.T) (w *world, held [3]guardtest.Result) {
	t.Helper()
	w = startUntrustedOnBranch(t)
	for i := range held {
		held[i] = raiseLimit(w, i+1).Held(policy.RuleUntrusted)
	}
	w.WantSent()
	return w, held
}

func wantCommits(t *testing.T, w *world, want int) {
	t.Helper()
	if log := w.Web.Log(workBranch); len(log)-1 != want {
		t.Errorf("the branch has %v, want %d commits beyond main", log, want)
	}
}

func TestApprovingTheLastHeldCallCarriesOutThoseAheadOfIt(t *testing.T) {
	w, held := startStack(t)
	if again := raiseLimit(w, 3); again.Approval != held[2].Approval {
		t.Errorf("repeating the last call gave %s", again.Text)
	}
	w.Restart()
	stack, err := w.Guard.Stack(string(held[2].Approval))
	if err != nil || len(stack) != 3 {
		t.Fatalf("the stack is %v (%v)", stack, err)
	}
	for i, call := range stack {
		if shown := w.Shown(held[i]); call.ID != held[i].Approval || !strings.Contains(shown, fmt.Sprintf("-const Limit = %d\n+const Limit = %d", i+1, i+2)) {
			t.Errorf("call %d is %s, and shows:\n%s", i, call.ID, shown)
		}
	}
	w.Approve(held[2]).Allowed()
	wantApp(t, w, workBranch, appWithLimit(4))
	wantCommits(t, w, 3)
	for _, call := range held {
		waitFor(w.Agent, call, 1).Omits("APPROVAL REQUIRED", "DENIED")
		wantStatus(t, w, call, state.Done)
	}
}

func TestApprovingTheFirstHeldCallLeavesTheRestToBeApproved(t *testing.T) {
	w, held := startStack(t)
	w.Approve(held[0]).Allowed()
	wantCommits(t, w, 1)
	wantStatus(t, w, held[1], state.Pending)
	w.Approve(raiseLimit(w, 4).Held(policy.RuleUntrusted)).Allowed()
	wantApp(t, w, workBranch, appWithLimit(5))
	wantCommits(t, w, 4)
}

func TestDenyingAHeldCallVoidsOnlyThoseBehindIt(t *testing.T) {
	w, held := startStack(t)
	if _, err := w.Guard.Deny(t.Context(), guardtest.Operator, string(held[1].Approval), "No"); err != nil {
		t.Fatal(err)
	}
	wantNotApprovable(t, w, held[2], "not pending")
	waitFor(w.Agent, held[2], 1).Denied(policy.RuleApprovalVoid).Says(string(held[1].Approval))
	w.WantSent()
	w.Approve(addFile(w.Agent, w.Web, workBranch, "a.txt")).Allowed()
	wantApp(t, w, workBranch, appWithLimit(2))
	wantCommits(t, w, 2)
}

func TestAStackIsNotSentOntoABranchThatHasMoved(t *testing.T) {
	for landed := range 3 {
		w, held := startStack(t)
		if landed > 0 {
			w.Approve(held[landed-1]).Allowed()
		}
		w.Web.CommitAs("maya", workBranch, "Mine", files{"mine.txt": "mine\n"})
		w.GitHub.ClearRequests()
		w.Approve(held[2]).Denied(policy.RuleApprovalStale)
		wantStatus(t, w, held[2], state.Stale)
		w.WantSent()
	}
}

func TestANewCallDoesNotStandBehindAStackThatCannotLand(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"moved":   func(w *world) { w.Web.CommitAs("maya", workBranch, "Mine", files{"mine.txt": "mine\n"}) },
		"expired": func(w *world) { w.Advance(25 * time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := startStack(t)
			spoil(w)
			w.Approve(addFile(w.Agent, w.Web, workBranch, "a.txt").Held(policy.RuleUntrusted)).Allowed()
			wantApp(t, w, workBranch, appWithLimit(1))
		})
	}
}

func TestAHeldCallExpiresWithTheOneAheadOfIt(t *testing.T) {
	w := startUntrustedOnBranch(t)
	raiseLimit(w, 1).Held(policy.RuleUntrusted)
	w.Advance(23 * time.Hour)
	second := raiseLimit(w, 2).Held(policy.RuleUntrusted)
	w.Advance(2 * time.Hour)
	wantNotApprovable(t, w, second, "expired")
	w.WantSent()
}

func TestAnotherScopesCallDoesNotStack(t *testing.T) {
	w, held := startStack(t)
	w.Approve(addFile(untrustedRun(w), w.Web, workBranch, "a.txt")).Allowed()
	wantApp(t, w, workBranch, appWithLimit(1))
	wantStatus(t, w, held[0], state.Pending)
}

func TestAHeldCallSeesTheFilesAsThoseAheadLeaveThem(t *testing.T) {
	w := startUntrustedOnBranch(t)
	commit := func(items ...args) guardtest.Result {
		return w.Call("github_commit_files", w.Web, args{"branch": workBranch, "message": "Change", "files": items})
	}
	edit := func(path, from, to string) args { return args{"path": path, "edits": []args{{"old": from, "new": to}}} }
	commit(args{"path": "lib/app.go", "rename_from": "src/app.go"}, args{"path": "run.sh", "content": "one\n", "executable": true}, args{"path": "tmp.txt", "content": "x\n"}).Held(policy.RuleUntrusted)
	if gone := commit(edit("src/app.go", "= 1", "= 2")); gone.Decision == policy.ApprovalRequired {
		t.Errorf("an edit of a file that has moved away was held: %s", gone.Text)
	}
	commit(edit("lib/app.go", "= 1", "= 2"), args{"path": "bin/run.sh", "rename_from": "run.sh"}, args{"path": "README.md", "delete": true}).Held(policy.RuleUntrusted)
	last := commit(edit("bin/run.sh", "one", "two"), args{"path": "tmp.txt", "delete": true}, args{"path": "README.md", "content": "new\n"})
	w.Approve(last.Held(policy.RuleUntrusted)).Allowed()
	script, paths := w.Web.File(workBranch, "bin/run.sh"), w.Web.Paths(workBranch)
	if !slices.Equal(paths, []string{"README.md", "bin/run.sh", "lib/app.go"}) || script.Content != "two\n" || script.Mode != "100755" || w.Web.File(workBranch, "lib/app.go").Content != appWithLimit(2) {
		t.Errorf("the branch has %v, with the script %v", paths, script)
	}
}

func TestABranchItsCommitsAndItsPullRequestTakeOneApproval(t *testing.T) {
	for name, first := range map[string]func(*world) guardtest.Result{
		"step by step": func(w *world) guardtest.Result {
			w.Call("github_create_branch", w.Web, args{"branch": workBranch}).Held(policy.RuleUntrusted)
			raiseLimit(w, 1).Held(policy.RuleUntrusted)
			return w.Call("github_create_pull_request", w.Web, args{"head": workBranch, "title": "Raise"})
		},
		"proposed at once": func(w *world) guardtest.Result { return w.Call("github_propose_change", w.Web, proposal(workBranch)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			distrust(w, w.Agent)
			first(w).Held(policy.RuleUntrusted)
			last := raiseLimit(w, 2).Held(policy.RuleUntrusted)
			w.WantSent()
			w.Web.Commit("main", "Move on", files{"other.txt": "other\n"})
			w.Approve(last).Allowed()
			wantApp(t, w, workBranch, appWithLimit(3))
			if pulls := w.Web.Pulls(); len(pulls) != 1 || pulls[0].HeadSHA != w.Web.Head(workBranch) {
				t.Errorf("the pull requests are %v", pulls)
			}
		})
	}
}

func TestParallelCommitsFormOneStack(t *testing.T) {
	w := startUntrustedOnBranch(t)
	var held [4]guardtest.Result
	var calls sync.WaitGroup
	for i := range held {
		calls.Go(func() { held[i] = addFile(w.Agent, w.Web, workBranch, fmt.Sprint(i, ".txt")) })
	}
	calls.Wait()
	for _, call := range held {
		if stack, _ := w.Guard.Stack(string(call.Held(policy.RuleUntrusted).Approval)); len(stack) == len(held) {
			w.Approve(call).Allowed()
		}
	}
	wantCommits(t, w, len(held))
}

func TestTwoApproversOfOneStackSendEachCallOnce(t *testing.T) {
	w, held := startStack(t)
	var approvers sync.WaitGroup
	for _, call := range []guardtest.Result{held[2], held[1], held[2]} {
		approvers.Go(func() { _, _ = w.Guard.Approve(t.Context(), guardtest.Operator, string(call.Approval), 0) }) // the slower is told that it is not pending
	}
	approvers.Wait()
	wantApp(t, w, workBranch, appWithLimit(4))
	wantCommits(t, w, 3)
}

func TestAFollowUpOnTheFirstHeldCallDoesNotStrandTheRest(t *testing.T) {
	w, held := startStack(t)
	approveWithFollowUp(t, w, held[0])
	if next := raiseLimit(w, 4); next.Decision == policy.ApprovalRequired {
		w.Approve(next).Allowed()
	}
	wantApp(t, w, workBranch, appWithLimit(5))
}

func TestACallBehindAHeldOneIsStillJudged(t *testing.T) {
	w, _ := startStack(t)
	addFile(w.Agent, w.Web, workBranch, ".github/workflows/ci.yml").Denied(policy.RuleDenyWrite)
	readme(w.Agent, w.Vault).Allowed()
	raiseLimit(w, 4).Denied(policy.RulePrivateToPublic)
	w.WantSent()
}

func TestACallThatNeedsNoApprovalLandsWithTheOneAheadOfIt(t *testing.T) {
	w := guardtest.Start(t, "principals: {agent: {user: 41001, role: careful}}", "roles: {careful: {inherits: contributor, require_approval: [github_create_branch]}}")
	first := w.Call("github_create_branch", w.Web, args{"branch": workBranch}).Held(policy.RuleRequireApproval)
	raiseLimit(w, 1).Held(policy.RuleBehind)
	distrust(w, w.Agent)
	steered := raiseLimit(w, 2)
	w.WantSent()
	w.Approve(first).Allowed()
	wantApp(t, w, workBranch, appWithLimit(2))
	wantStatus(t, w, steered, state.Pending)
}
