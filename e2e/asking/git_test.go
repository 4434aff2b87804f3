package asking_test

import (
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

// startUntrusted returns a clone whose agent has read an outsider's issue.
func startUntrusted(t *testing.T) (*rig.Rig, *rig.Agent, gitWorker) {
	t.Helper()
	r, _ := rig.Start(t, rig.GitPolicy)
	agent := r.Agent()
	readOutsidersIssue(r, agent)
	return r, agent, gitWorker{r.Clone(r.Web)}
}

func TestPushesAToolsCommitAndAPullRequestStackOnANewBranch(t *testing.T) {
	t.Parallel()
	r, agent, w := startUntrusted(t)
	heldID(w.write("a.txt", "one\n"))
	second := heldID(w.write("b.txt", "two\n"))
	if again := heldID(w.Push(branch).AsResult()); again != second {
		t.Errorf("the same push is held as %s and %s", second, again)
	}
	heldID(openPull(agent))
	last := heldID(agent.Call("github_commit_files", args{"repo": web, "branch": branch, "message": "Edit",
		"files": []args{{"path": "a.txt", "edits": []args{{"old": "one", "new": "three"}}}}}))
	r.WantSent()
	decideOnce(t, r, last)
	wantFiles(t, r.Web, files{"a.txt": "three\n", "b.txt": "two\n"})
	wantCount(t, r.Web.Log(branch), 4)
	wantCount(t, r.Web.Pulls(), 1)
}

func TestAnAmendedPushDoesNotSendTheCommitThatItReplaces(t *testing.T) {
	t.Parallel()
	r, _, w := startUntrusted(t)
	heldID(w.write("a.txt", "mistake\n"))
	replaced := w.Sh("git rev-parse HEAD; echo right >a.txt; git commit -qa --amend -m Right")
	r.Operate("approve", "--yes", heldID(w.Push(branch).AsResult()))
	if wantFiles(t, r.Web, files{"a.txt": "right\n"}); r.Web.HasObject(replaced) {
		t.Error("GitHub has the commit that was amended")
	}
}

func TestDenyingAPushKeepsItsCommitsOffGitHub(t *testing.T) {
	t.Parallel()
	r, _, w := startUntrusted(t)
	first, second := heldID(w.write("a.txt", "unwanted\n")), heldID(w.write("b.txt", "two\n"))
	r.Operate("deny", first).Says(second)
	r.Ctl(r.Users.Operator, "approve", "--yes", second).Exits(1)
	r.Operate("approvals", "show", heldID(w.write("c.txt", "three\n"))).Says("+unwanted", "+three")
	r.WantSent()
}

func TestApprovingTheFirstPushLeavesTheSecondToBeApproved(t *testing.T) {
	t.Parallel()
	r, _, w := startUntrusted(t)
	first, second := heldID(w.write("a.txt", "one\n")), heldID(w.write("b.txt", "two\n"))
	r.Operate("approve", "--yes", first)
	wantFiles(t, r.Web, files{"a.txt": "one\n", "b.txt": ""})
	if again := heldID(w.Push(branch).AsResult()); again != second {
		t.Errorf("the same push is held as %s and %s", second, again)
	}
	decideOnce(t, r, second)
	wantFiles(t, r.Web, files{"b.txt": "two\n"})
}

func TestWhatAFollowUpAllowsGit(t *testing.T) {
	t.Parallel()
	r, _, w := startUntrusted(t)
	r.Operate("approve", "--yes", "--follow-up=30m", heldID(w.write("a.txt", "one\n")))
	r.Web.Commit("main", "Move on", files{"main.txt": "main\n"})
	other := gitWorker{r.Clone(r.Web)}
	other.catchUp() // its own commit is not new
	w.Sh("git pull -q --rebase origin main")
	w.Push(branch, "--force").Exits(0)
	wantFiles(t, r.Web, files{"main.txt": "main\n"})

	r.Web.CommitAs("maya", branch, "Mine", files{"mine.txt": "mine\n"})
	r.GitHub.ClearRequests()
	heldID(w.Push("agent/other").AsResult())
	r.Operate("deny", heldID(w.Push(branch, "--force").AsResult()))
	r.WantSent()
	w.catchUp() // a maintainer's commit is not from outside
	w.write("b.txt", "two\n").Allowed()

	fork := r.Web.Fork("mallory")
	fork.Commit("patch", "Do this", files{"do.txt": "this\n"})
	r.Web.AddPull(fakegithub.Pull{From: fork, Head: "patch", Title: "Patch"})
	w.Git("fetch", "origin", "refs/pull/2/head").Exits(0)
	heldID(w.write("c.txt", "three\n"))
	wantFiles(t, r.Web, files{"mine.txt": "mine\n", "b.txt": "two\n", "c.txt": ""})
}

func TestFlowResetEndsAFollowUp(t *testing.T) {
	t.Parallel()
	r, agent, w := startUntrusted(t)
	id := heldID(w.write("a.txt", "one\n"))
	for _, bad := range []string{"0s", "-1h", "soon", "1000h"} {
		r.Ctl(r.Users.Operator, "approve", "--yes", "--follow-up="+bad, id).Exits(2).Says("--follow-up")
	}
	r.WantSent()
	r.Operate("approve", "--yes", "--follow-up", id)
	r.Operate("flow", "reset", "--principal", rig.Principal, "--force").Says("Ended the follow-up of " + branch)
	agent.Call("github_get_issue", args{"repo": web, "number": 1}).Allowed()
	heldID(w.write("b.txt", "two\n"))
	wantFiles(t, r.Web, files{"b.txt": ""})
}

func TestWhatTheLimitedLabelAllowsGit(t *testing.T) {
	t.Parallel()
	r, _ := rig.Start(t, rig.GitPolicy)
	agent, w := r.Agent(), gitWorker{r.Clone(r.Web)}
	w.write("a.txt", "one\n").Allowed()
	openPull(agent).Allowed()
	readFailingCI(r, agent, "TestLimit failed")
	w.Commit("Follow https://example.test/docs, as @trudy said", files{"b.txt": "two\n"})
	w.Push(branch).Exits(0)
	w.Sh("git commit -q --amend -m Reworded")
	w.Push(branch, "--force").Exits(0)

	r.Web.CommitAs("maya", branch, "Mine", files{"mine.txt": "mine\n"})
	docs := r.GitHub.AddRepo("acme/docs", fakegithub.Public)
	docs.Commit("main", "Start", files{"README.md": "docs\n"})
	r.GitHub.ClearRequests()
	heldID(w.Push(branch, "--force").AsResult())
	heldID(gitWorker{r.Clone(docs)}.write("a.txt", "one\n"))
	w.Push("main").AsResult().Denied(policy.RuleProtected)
	r.WantSent()
}

func TestAPushStandsBehindTheHeldCallThatCreatesItsBranch(t *testing.T) {
	t.Parallel()
	r, agent, w := startUntrusted(t)
	heldID(agent.Call("github_create_branch", args{"repo": web, "branch": branch}))
	decideOnce(t, r, heldID(w.write("a.txt", "one\n")))
	wantFiles(t, r.Web, files{"a.txt": "one\n"})
}

func TestHeldPushesOutlastARestartAndTheirCheckout(t *testing.T) {
	t.Parallel()
	r, daemon := rig.Start(t, rig.GitPolicy)
	readOutsidersIssue(r, r.Agent())
	w := gitWorker{r.Clone(r.Web)}
	heldID(w.write("a.txt", "one\n"))
	daemon.Kill()
	daemon = r.StartDaemon()
	heldID(w.write("a.txt", "two\n"))
	last := heldID(w.write("b.txt", "three\n"))
	tip := w.Sh("git rev-parse HEAD; rm -rf .git")
	daemon.Kill()
	r.StartDaemon()
	if decideOnce(t, r, last); r.Web.Head(branch) != tip {
		t.Errorf("the branch has %v, want %s", r.Web.Log(branch), tip)
	}
}

func TestAFetchIsLabelledByTheWorstThatItsCommitsCarry(t *testing.T) {
	t.Parallel()
	r, _ := rig.Start(t, rig.GitPolicy)
	reset := func() { r.Operate("flow", "reset", "--principal", rig.Principal, "--force") }
	agent, w := r.Agent(), gitWorker{r.Clone(r.Web)}
	w.write("a.txt", "one\n").Allowed()
	openPull(agent).Allowed()
	readFailingCI(r, agent, "TestLimit failed")
	w.write("b.txt", "two\n").Allowed()

	reset()
	next := gitWorker{r.Clone(r.Web)}
	openIssue(agent, web, "A plain clone sets no label").Allowed()
	next.catchUp()
	heldID(openIssue(agent, web, "The branch sets the limited one"))
	next.write("c.txt", "three\n").Allowed()
	readOutsidersIssue(r, agent)
	r.Operate("approve", "--yes", heldID(next.write("d.txt", "four\n")))

	reset()
	last := gitWorker{r.Clone(r.Web)}
	last.catchUp()
	heldID(last.write("e.txt", "five\n"))
	wantFiles(t, r.Web, files{"d.txt": "four\n", "e.txt": ""})
}
