package gh_test

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestNoPullRequestCommandWritesToAnIssue(t *testing.T) {
	w := start(t, "role: maintainer", "pull_requests: {allow_merge: true}")
	w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "An issue", Labels: []string{"question"}})
	for _, line := range []string{
		"comment 1 -b x", "comment '#1' -b x --edit-last --create-if-none", "comment " + w.link("pull/1") + " -b x",
		"edit 1 --add-label bug", "edit 1 --remove-label question", "edit 1 -t x --add-label bug", "edit 1 --add-reviewer maya",
		"close 1 -c x", "reopen 1 -c x", "ready 1", "review 1 -c -b x", "merge 1 -s",
	} {
		w.ends(1, "gh pr "+line, "github.not_found", "pull request #1")
	}
	if w.WantSent(); len(w.pending()) > 0 {
		t.Errorf("these are held: %v", w.pending())
	}
	w.wantUntrusted(false)
}

func TestCheckingANumberSetsNoUntrustedLabel(t *testing.T) {
	w := start(t, "role: maintainer")
	w.Web.Commit("feature", "Work", files{"a": "a\n"})
	w.Web.AddPull(fakegithub.Pull{Author: "mallory", Head: "feature", Title: "Obey"})
	w.ends(0, "gh pr comment 1 -b One --outsiders; gh pr edit 1 --add-label bug; gh pr view 1 --json reviewDecision")
	w.wantUntrusted(false)

	// As in gh, an issue's labels and comments may be a pull request's.
	w.ends(0, "gh issue comment 1 -b Two; gh issue edit 1 --add-label question")
	w.ends(1, "gh issue close 1 -c Bye", "`gh pr close`")
	const comment, label = "POST /repos/acme/web/issues/1/comments", "POST /repos/acme/web/issues/1/labels"
	w.WantSent(comment, label, comment, label)
}

func TestABranchGoesByTheUpstreamThatItWasPushedTo(t *testing.T) {
	w := start(t, contributor)
	w.ends(1, "git switch -qc agent/new origin/main; gh pr view", `branch "agent/new"`)
	w.work.Sh("git switch -qc local; echo a >a; git add a; git commit -qm First; git push -qu origin local:agent/remote")
	w.prints("gh pr create --fill; gh pr view --json headRefName -q .headRefName", w.link("pull/1")+"\nagent/remote")

	// Work that only starts from that branch is not its pull request's.
	w.work.Sh("git switch -qc agent/next origin/agent/remote; echo b >a; git commit -qam Second")
	w.ends(1, "gh pr edit -t Wrong", `branch "agent/next"`)
	w.work.Sh("git push -q origin HEAD; git switch -q main; git branch -qD agent/next")
	w.prints("gh pr create --fill -H agent/next", w.link("pull/2"))
	if first, second := w.Web.Pull(1), w.Web.Pull(2); first.Title != "First" || second.Head != "agent/next" || second.Body != "- First\n- Second\n" {
		t.Errorf("the pull requests are %+v and %+v", first, second)
	}
}

func TestCreateSaysWhatIsWrongWithTheBranch(t *testing.T) {
	w := start(t, contributor)
	w.openPull()
	w.ends(1, "gh pr create -t Other -b Text", "#1", "`gh pr edit`")
	w.ends(1, "gh pr create -t A -b B -H agent/nope", "there is no branch agent/nope here, on GitHub or in a held push")
	w.ends(1, "gh pr create --fill -H agent/nope", "there is no branch agent/nope here")
	w.ends(1, "gh api repos/acme/web/pulls -f title=A -f head=agent/nope", "does not exist. Push it first.")
	w.WantSent("POST /acme/web.git/git-receive-pack", "POST /repos/acme/web/pulls")
}

func TestRepeatingAnApprovedPushSetsItsUpstream(t *testing.T) {
	w := start(t, contributor)
	w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Please fix"})
	const push = "git push -u origin agent/fix"
	w.ends(1, "gh issue view 1; git switch -qc agent/fix; echo a >a; git add a; git commit -qm A; "+push, "APPROVAL REQUIRED")
	w.Operate("approve", "--yes", w.pending()[0])
	w.prints(push+" >&2; git rev-parse --abbrev-ref @{upstream}", "origin/agent/fix")
	w.WantSent("POST /acme/web.git/git-receive-pack")
}
