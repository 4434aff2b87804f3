package guard_test

import (
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

func TestWholeContentMayReplaceWhatTheScopeHasHadHeld(t *testing.T) {
	w := startUntrustedOnBranch(t)
	readApp(w, workBranch).Allowed()
	changeApp(w, workBranch, args{"content": appWithLimit(2)}).Held(policy.RuleUntrusted)
	readApp(w, workBranch).Allowed()
	w.Approve(changeApp(w, workBranch, args{"content": appWithLimit(3)}).Held(policy.RuleUntrusted)).Allowed()
	w.Approve(changeApp(w, workBranch, args{"content": appWithLimit(4)}).Held(policy.RuleUntrusted)).Allowed()
	wantApp(t, w, workBranch, appWithLimit(4))
}

func TestAHeldEditDoesNotHideAChangeThatTheScopeHasNotSeen(t *testing.T) {
	w := startUntrustedOnBranch(t)
	readApp(w, workBranch).Allowed()
	w.Web.CommitAs("maya", workBranch, "Explain", files{"src/app.go": appWithLimit(1) + "// Mine.\n"})
	raiseLimit(w, 1).Held(policy.RuleUntrusted)
	changeApp(w, workBranch, args{"content": appWithLimit(3)}).Failed(conflict)
	readApp(w, workBranch).Allowed()
	w.Approve(changeApp(w, workBranch, args{"content": appWithLimit(3) + "// Mine.\n"})).Allowed()
	wantCommits(t, w, 3)
}

func TestAHeldEditCanBeUndoneBehindIt(t *testing.T) {
	w := startUntrustedOnBranch(t)
	raiseLimit(w, 1).Held(policy.RuleUntrusted)
	w.Approve(changeApp(w, workBranch, args{"content": appWithLimit(1)}).Held(policy.RuleUntrusted)).Allowed()
	wantApp(t, w, workBranch, appWithLimit(1))
	wantCommits(t, w, 2)
}

func TestACommitThatOnlyAHeldOneMakesEmptyIsNotReportedAsDone(t *testing.T) {
	w := startUntrustedOnBranch(t)
	first := raiseLimit(w, 1).Held(policy.RuleUntrusted)
	changeApp(w, workBranch, args{"content": appWithLimit(2)}).Says(string(first.Approval))
	w.WantSent()
}

func TestTheContentRulesSeeWhatIsHeldAhead(t *testing.T) {
	w := startUntrustedOnBranch(t)
	commit := func(path, content string) guardtest.Result {
		return w.Call("github_commit_files", w.Web, args{"branch": workBranch, "message": "Add", "files": oneFile(path, content)})
	}
	commit(".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n").Held(policy.RuleUntrusted)
	commit("a.bin", "a\n").Says("DENIED", "LFS")
	commit("src/app.go", "key := \"ghp"+"_HALF\"\n").Held(policy.RuleUntrusted)
	changeApp(w, workBranch, args{"edits": []args{{"old": "HALF", "new": strings.Repeat("aB3dE6gH9", 4)}}}).Denied(policy.RuleSecrets)
	commit(".gitattributes/a", "a\n").Denied(policy.RuleDenyWrite)
	w.WantSent()
}

func TestAStackThatGitHubInterruptsCanBeApprovedAgain(t *testing.T) {
	w, held := startStack(t)
	w.Approve(held[0]).Allowed()
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Status: 403, Times: fakegithub.Always})
	w.Approve(held[2]).Says("did not succeed")
	wantStatus(t, w, held[2], state.Pending)
	w.GitHub.ClearFaults()
	w.Approve(held[2]).Allowed()
	wantApp(t, w, workBranch, appWithLimit(4))
	wantCommits(t, w, 3)
}

func TestAStackLandsInOrderThoughEveryAnswerIsLost(t *testing.T) {
	w, held := startStack(t)
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Apply: true, Drop: true, Times: fakegithub.Always})
	w.Approve(held[2]).Allowed()
	wantApp(t, w, workBranch, appWithLimit(4))
	wantCommits(t, w, 3)
}

func TestAStackLandsWhileGitHubsReadsLag(t *testing.T) {
	w, held := startStack(t)
	w.GitHub.SetLag(fakegithub.Lag{Reads: 2})
	w.Approve(held[2]).Allowed()
	wantCommits(t, w, 3)
}

func TestExpectedHeadMayNameTheHeadThatTheAgentCanRead(t *testing.T) {
	w := startUntrustedOnBranch(t)
	commit := func(path string) guardtest.Result {
		return w.Call("github_commit_files", w.Web, args{"branch": workBranch, "message": "Add", "files": oneFile(path, "a\n"), "expected_head": w.Web.Head(workBranch)})
	}
	commit("a.txt").Held(policy.RuleUntrusted)
	w.Approve(commit("b.txt").Held(policy.RuleUntrusted)).Allowed()
	wantCommits(t, w, 2)
}

func TestADeletionDoesNotTakeHeldCommitsThatItsCallerNeverNamed(t *testing.T) {
	w, held := startStack(t)
	deletion := w.Call("github_delete_branch", w.Web, args{"branch": workBranch, "expected_sha": w.Web.Head(workBranch)})
	w.Approve(held[2]).Allowed()
	w.Approve(deletion).Denied(policy.RuleApprovalStale)
	wantCommits(t, w, 3)
}
