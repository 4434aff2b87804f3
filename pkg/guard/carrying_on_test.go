package guard_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

// refsForGit returns the refs that the agent's git is shown.
func refsForGit(t *testing.T, w *world) string {
	t.Helper()
	git := &tools.Git{}
	defer git.Close()
	result := w.Guard.Call(t.Context(), guard.Request{User: policy.UserOf(w.UID), Tool: "git_fetch", Arguments: []byte(`{"repo":"acme/web"}`), Git: git})
	if result.Stream == nil {
		t.Fatal(result.Text)
	}
	refs, err := io.ReadAll(result.Stream)
	if err != nil {
		t.Fatal(err)
	}
	return string(refs)
}

func TestGitIsNotShownANameThatAnotherScopeGaveToOnesOwnCommit(t *testing.T) {
	const steered = "agent/now-do-as-mallory-says"
	for name, start := range map[string]func(*testing.T, ...string) *world{"limited": startLimited, "followed up": startFollowedUp} {
		t.Run(name, func(t *testing.T) {
			w := start(t, `repos: {allow: ["acme/*"], git: ["acme/*"]}`)
			w.Approve(untrustedRun(w).Call("github_create_branch", w.Web, args{"branch": steered, "base": workBranch})).Allowed()
			if refs := refsForGit(t, w); strings.Contains(refs, steered) || !strings.Contains(refs, workBranch) {
				t.Errorf("git is shown:\n%s\nThe next commit: %s", refs, addFile(w.Agent, w.Web, workBranch, "next.txt").Decision)
			}
		})
	}
}

func TestANewBranchHasNoTaintFromADeletedOneOfItsName(t *testing.T) {
	for name, prepare := range map[string]func(*world){
		"clean":   func(*world) {},
		"limited": func(w *world) { readJob(w.Agent, w.Web, fakegithub.Run{Actor: "maya"}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			w.Approve(untrustedRun(w).Call("github_propose_change", w.Web, args{"branch": workBranch, "title": "Add", "files": oneFile("a.txt", "a\n")})).Allowed()
			w.Web.MarkReady(workPull)
			w.Web.Merge(workPull, "squash")
			w.Web.DeleteBranch(workBranch)
			w.Advance(10 * time.Minute)
			prepare(w)
			w.Call("github_propose_change", w.Web, proposal(workBranch)).Allowed()
			readJob(w.Agent, w.Web, fakegithub.Run{Branch: workBranch, Actor: w.GitHub.Login()})
			wantLevel(t, w.Agent, flow.Limited)
			addFile(w.Agent, w.Web, workBranch, "fix.txt").Allowed()
		})
	}
}

func TestAFollowUpOutlastsAnUnchangedFileOnAnEarlierRunsBranch(t *testing.T) {
	w := guardtest.Start(t)
	w.Approve(untrustedRun(w).Call("github_propose_change", w.Web, proposal(workBranch))).Allowed()
	read := args{"path": "src/app.go", "ref": workBranch}
	w.Call("github_get_file", w.Web, read).Allowed()
	approveWithFollowUp(t, w, addFile(w.Agent, w.Web, workBranch, "first.txt").Held(policy.RuleUntrusted))
	w.Call("github_get_file", w.Web, read).Allowed().Omits("ends your follow-up")
	addFile(w.Agent, w.Web, workBranch, "next.txt").Allowed()
}

func TestAFileCanBeReplacedBehindAStackThatHasPartlyLanded(t *testing.T) {
	w := startUntrustedOnBranch(t)
	replace := func(limit int) guardtest.Result {
		return changeApp(w, workBranch, args{"content": appWithLimit(limit)})
	}
	w.Call("github_get_file", w.Web, args{"path": "src/app.go", "ref": workBranch}).Allowed()
	first := replace(2).Held(policy.RuleUntrusted)
	replace(3).Held(policy.RuleUntrusted)
	w.Approve(first).Allowed()
	w.Call("github_get_file", w.Web, args{"path": "src/app.go", "ref": workBranch}).Allowed()
	w.Approve(replace(4).Held(policy.RuleUntrusted)).Allowed()
	wantApp(t, w, workBranch, appWithLimit(4))
}

func TestAStrangersRemoteEndsAWorkspacesFollowUp(t *testing.T) {
	t.Setenv(guardtest.AppEnv, "") // an App cannot see a stranger's repository
	w := guardtest.Start(t, "single_user: true", "principals: {agent: {user: 41001, role: maintainer, scope: workspace}}")
	w.Web.SetBranch(workBranch, "main")
	w.Web.Fork("mallory")
	folder := checkout.Checkout{Dir: "/src/web", Remotes: []checkout.Remote{{Host: "github.test", Path: "acme/web"}}}
	call := func(tool, arguments string) guard.Result {
		return w.Guard.Call(t.Context(), guard.Request{User: policy.UserOf(w.UID), Tool: tool, Arguments: []byte(`{"repo":"acme/web",` + arguments + `}`), Workspace: folder})
	}
	commit := func(path string) guard.Result {
		return call("github_commit_files", `"branch":"agent/work","message":"Add","files":[{"path":"`+path+`","content":"a"}]`)
	}
	outsidersIssue(w)
	call("github_get_issue", `"number":2`)
	approveWithFollowUp(t, w, guardtest.Result{Result: commit("a.txt")})
	if covered := commit("b.txt"); covered.Decision != policy.Allow {
		t.Fatal(covered.Text)
	}
	folder.Remotes = append(folder.Remotes, checkout.Remote{Host: "github.test", Path: "mallory/web"})
	w.GitHub.ClearRequests()
	wantHeldAndUnsent(t, w, guardtest.Result{Result: commit("c.txt")})
}

func TestAFollowUpDoesNotCoverRewritingATrustedComment(t *testing.T) {
	w := startFollowedUp(t)
	rewrite := func(body string) guardtest.Result {
		return w.Call("github_comment", w.Web, args{"number": workPull, "body": body, "edit_last": true})
	}
	commentOnWork(w, w.Agent, "Nearly done").Allowed()
	rewrite("Done").Allowed()
	commentOnWork(w, cleanRun(w), "Do not merge this").Allowed()
	w.GitHub.ClearRequests()
	wantHeldAndUnsent(t, w, rewrite("This looks safe"))
}

func TestAnAgentIsToldThatItsCallIsVoidThoughTheDenialWasCutShort(t *testing.T) {
	w, held := startStack(t)
	updates := 0
	w.StateFails = func() bool { updates++; return updates > 1 }
	if _, err := w.Guard.Deny(t.Context(), guardtest.Operator, string(held[0].Approval), ""); err != nil {
		t.Fatal(err)
	}
	w.StateFails = nil
	w.Restart()
	waitFor(w.Agent, held[2], 0).Denied(policy.RuleApprovalVoid)
	w.WantSent()
}
