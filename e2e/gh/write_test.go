package gh_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestAPullRequestIsEditedReviewedAndClosed(t *testing.T) {
	w := start(t, contributor)
	w.openPull()
	w.prints("gh pr edit -t Done -b '' --add-label bug,question --add-reviewer maya", w.link("pull/1"))
	w.prints("gh pr edit --remove-label question", w.link("pull/1"))
	if pull := w.Web.Pull(1); pull.Title != "Done" || pull.Body != "" || !slices.Equal(pull.Labels, []string{"bug"}) {
		t.Errorf("the pull request is %+v", pull)
	}

	w.ends(1, "gh pr comment -b One --edit-last", "--create-if-none")
	w.ends(0, "gh pr comment -b One --edit-last --create-if-none; echo Two | gh pr comment -F - --edit-last", w.link("pull/1#issuecomment-"))
	if comments := w.Web.Comments(1); len(comments) != 1 || !strings.HasPrefix(comments[0].Body, "Two") {
		t.Errorf("the comments are %+v", comments)
	}
	if w.prints("gh pr review -c -b Checked", ""); len(w.Web.Reviews(1)) != 1 {
		t.Errorf("the reviews are %+v", w.Web.Reviews(1))
	}

	held := w.ends(8, "gh pr ready", "APPROVAL REQUIRED")
	wasDraft := w.Web.Pull(1).Draft
	if w.approve(held); !wasDraft || w.Web.Pull(1).Draft {
		t.Error("it should be ready only once that is approved")
	}
	w.ends(0, "gh pr ready")
	w.prints("gh pr close 1 -c Superseded; gh pr view --json state,comments -q '.state, .comments[-1].body'", "CLOSED\nSuperseded")
	w.prints("gh pr reopen agent/fix; gh pr view --json state -q .state", "OPEN")
}

func TestAMaintainerMergesAndClosesWithApproval(t *testing.T) {
	w := start(t, "role: maintainer", "pull_requests: {allow_merge: true, force_draft: false}")
	w.openPull()
	w.ends(1, "gh pr merge -s --match-head-commit "+w.Web.Head("main"), "github.head_moved")
	w.approve(w.ends(8, "gh pr merge -sd", "The branch stays"))
	w.approve(w.ends(8, "gh pr merge -sd", "APPROVAL REQUIRED"))
	if !w.Web.Pull(1).Merged || w.Web.Head("agent/fix") != "" {
		t.Errorf("the pull request is %+v, and the branches are %v", w.Web.Pull(1), w.Web.Branches())
	}

	w.prints("gh issue create -t Later -b Some -l bug", w.link("issues/2"))
	w.prints("gh issue edit 2 --add-label question --remove-label bug", w.link("issues/2"))
	w.approve(w.ends(8, "gh issue close 2 -r 'not planned'"))
	if issue := w.Web.Issue(2); !issue.Closed || issue.Reason != "not_planned" || !slices.Equal(issue.Labels, []string{"question"}) {
		t.Errorf("the issue is %+v", issue)
	}
}

func TestACommandCanDoNoMoreThanItsTools(t *testing.T) {
	w := start(t, contributor)
	w.Web.Commit("feature", "Work", files{"a": "a\n", ".env": "A=1\n"})
	w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "feature", Title: "Hers"})
	w.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: "Hers"})
	for _, script := range []string{
		"gh pr edit 1 -t Mine --add-label bug", "gh pr close 1 -c Bye", "gh api -X PATCH repos/acme/web/pulls/1 -f title=Mine",
		"gh pr merge 1 --squash", "gh issue close 2 -c Bye", "gh issue comment 2 -b " + credential(),
		"gh api 'repos/acme/web/contents/.env?ref=feature'", "gh repo view acme/vault >/dev/null; gh issue create -t Leak -b Secret",
	} {
		if out := w.ends(1, script, "DENIED "); out.Stdout != "" {
			t.Errorf("%s printed %q", script, out.Stdout)
		}
	}
	w.ends(1, `gh issue comment 2 -b "$(printf '\377')"`, "not UTF-8")
	w.ends(1, "gh api https://example.com/repos/acme/web", "and not example.com")
	w.WantSent()
}

func TestAPIServesRESTRoutesThroughTools(t *testing.T) {
	w := start(t, contributor)
	head := w.openPull()
	thread := w.Web.AddReviewComment(1, fakegithub.ReviewComment{Author: "maya", Body: "Why?", Path: "README.md", Line: 2})
	w.Web.AddStatus("agent/fix", fakegithub.Status{Context: "deploy"})
	w.work.Env = []string{"r=repos/{owner}/{repo}", fmt.Sprint("thread=", thread)}
	for _, c := range [][2]string{
		{"gh api /repos/:owner/:repo -H 'Accept: application/vnd.github+json' -H 'X-GitHub-Api-Version: 2022-11-28' -q .default_branch", "main"},
		{"gh api $r/pulls/1 -q '.head.sha, .base.ref, .user.login, .draft'", head + "\nmain\nrepoward-bot\ntrue"},
		{"gh api $r/pulls/1 -H 'Accept: application/vnd.github.v3.diff' | tail -n 1", "+fixed"},
		{"gh api -X GET $r/pulls -f state=all -F 'head={owner}:{branch}' -q '.[].number'", "1"},
		{"gh api $r/pulls/1/files --paginate --slurp -q '.[][] | .filename, .patch'", "README.md\n@@ -1 +1,2 @@\n # acme/web\n+fixed"},
		{"gh api $r/pulls/1/commits -q '.[].sha'", head},
		{"gh api $r/commits/{branch}/status -q '.state, .statuses[].context'", "success\ndeploy"},
		{"gh api \"$r/commits?sha={branch}&per_page=1\" -q '.[].sha'", head},
		{"gh api $r/branches -q '.[].name'; gh api $r/labels -q length", "agent/fix\nmain\n2"},
		{"gh api $r/contents/README.md -q .content | base64 -d", "# acme/web"},
		{"gh api $r/contents/README.md -H 'Accept: application/vnd.github.raw+json'", "# acme/web"},
		{"gh api $r/contents -q '.[].path'; gh api $r/contents/src -q '.[].path'", "README.md\nsrc\nsrc/app.go"},
		{"gh api 'search/issues?q=WIP+is:pr+repo:acme/web' -q '.items[].number'", "1"},

		{"gh api $r/pulls/1/comments/$thread/replies -f body=Because -F resolve=true --silent", ""},
		{"gh api $r/pulls/1/comments -q '.[] | [.path, .line, .body, .resolved]'", `["README.md",2,"Why?",true]` + "\n" + `["README.md",2,"Because",true]`},
		{"gh api $r/pulls/1/reviews -f event=COMMENT -f body=Read -f 'comments[][path]=README.md' -F 'comments[][line]=2' -f 'comments[][body]=Here' -q '.id > 0'", "true"},
		{"gh api $r/pulls/1/reviews -q '.[-1].body'", "Read"},
		{`echo '{"title": "New", "labels": ["bug"]}' | gh api $r/issues --input - -q .number`, "2"},
		{"echo Text | gh api $r/issues/2/comments -F body=@- --silent; gh api $r/issues/2/comments -q '.[].body'", "Text\n"},
		{"gh api $r/issues/2/labels -f 'labels[]=question' --silent; gh api -X DELETE $r/issues/2/labels/bug --silent; gh api $r/issues/2/labels -q '.[].name'", "question"},
		{"gh api $r/pulls/1/requested_reviewers -f 'reviewers[]=maya' --silent; gh api $r/pulls/1 -q '.requested_reviewers[].login'", "maya"},
		{"gh api -X PATCH $r/pulls/1 -f title=Done --silent; gh api $r/issues/1 -q .title", "Done"},
	} {
		w.prints(c[0], c[1])
	}
	sent := len(w.GitHub.Writes())
	w.ends(1, "gh api $r/pulls/1/reviews -f event=APPROVE -f body=Yes", "event=COMMENT")
	w.ends(1, "gh api $r/issues -f title=Mine -f 'assignees[]=maya'", `"assignees"`)
	w.ends(1, "gh api $r/pulls?direction=asc", "desc")
	w.ends(1, "gh api $r/issues/99", "github.not_found")
	if more := w.GitHub.Writes()[sent:]; len(more) > 0 {
		t.Errorf("GitHub was sent %v", more)
	}
}
