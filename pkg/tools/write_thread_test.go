package tools_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
)

func TestACommentWhoseAnswerIsLostIsPostedOnce(t *testing.T) {
	w := start(t)
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Apply: true, Drop: true})
	w.Comment(w.repo, "once").Allowed().Says("url: ")
	w.Comment(w.repo, "once").Replayed()
	w.WantSent("POST /repos/acme/web/issues/1/comments")
}

func TestAKeyKeepsOneCommentAcrossRuns(t *testing.T) {
	w := start(t)
	post := func(agent *guardtest.Agent, key, body string) result {
		return agent.Call("github_comment", w.repo, args{"number": 1, "key": key, "body": body}).Allowed()
	}
	newRun := func() *guardtest.Agent { return w.StartRun(launch.Spec{TrustedPrompt: true}) }
	post(newRun(), "summary", "Two tests fail.").Says("Commented")
	w.repo.AddComment(1, "mallory", w.repo.Comments(1)[0].Body) // with the mark
	post(newRun(), "summary", "All tests pass.").Says("Updated")
	post(newRun(), "coverage", "Another key.")
	post(w.Agent, "summary", "Another principal.")

	var firstLines []string
	for _, comment := range w.repo.Comments(1) {
		line, _, _ := strings.Cut(comment.Body, "\n")
		firstLines = append(firstLines, line)
	}
	equal(t, firstLines, []string{"All tests pass.", "Two tests fail.", "Another key.", "Another principal."})
}

func TestReplyingWithIDsFromTheThreadsView(t *testing.T) {
	w := start(t)
	number := w.pull(files{"a": "a\n"})
	first := w.repo.AddReviewComment(number, fakegithub.ReviewComment{Author: "maya", Path: "a", Line: 1, Body: "Why?"})
	w.repo.AddReviewComment(number, fakegithub.ReviewComment{Author: "maya", ReplyTo: first, Body: "Well?"})
	w.repo.SetBranch("agent/y", branch)
	other := w.repo.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/y", Title: "Other"})

	ids := regexp.MustCompile(`Comment (\d+) `).FindAllStringSubmatch(w.view(number, "threads").Text, -1)
	for _, id := range []any{ids[0][1], 12345} {
		w.call("github_comment", args{"number": other, "body": "x", "reply_to": id}).Denied(badInput).Says("threads view")
	}
	w.WantSent()
	for _, id := range ids {
		w.call("github_comment", args{"number": number, "body": "Because.", "reply_to": id[1]}).Allowed()
	}
	replies := w.repo.ReviewComments(number)[2:]
	equal(t, []any{len(replies), replies[0].ReplyTo, replies[1].ReplyTo, replies[1].Body}, []any{2, first, first, "Because."})
}

func TestReviews(t *testing.T) {
	w := start(t)
	text := numbered("line %d\n", 30)
	w.seed(files{"f": text, "gone": "x\n"})
	number := w.pull(files{"f": strings.Replace(text, "line 10\n", "ten\n", 1)}, fakegithub.Delete("gone"))
	head := w.repo.Head(branch)
	at := func(path string, line int) args { return args{"path": path, "line": line, "body": "Here."} }
	review := func(head string, comments ...args) result {
		return w.call("github_review_pull_request", args{"number": number, "head_sha": head, "body": "Looks good.", "comments": comments})
	}
	review(head, at("f", 10), at("f", 6), at("f", 14), at("README.md", 1), at("gone", 1)).Denied(badInput).
		Says("Nothing was posted", "comments[1]: f:6", "comments[2]: f:14", "comments[3]: README.md:1", "comments[4]: gone:1").Omits("comments[0]")
	review(w.repo.Head("main")).Failed("github.head_moved").Says(head)
	w.WantSent()

	review(head, at("f", 7), at("f", 13)).Allowed().Says("2 inline comments")
	posted, inline := w.repo.Reviews(number), w.repo.ReviewComments(number)
	equal(t, []any{len(posted), posted[0].State, posted[0].Commit, posted[0].Body}, []any{1, fakegithub.Commented, head, "Looks good."})
	equal(t, []any{inline[0].Line, inline[1].Line, inline[1].Body}, []any{7, 13, "Here."})
	w.repo.CloseIssue(number)
	review(head).Failed("github.conflict").Says("already closed")
}

func TestLabels(t *testing.T) {
	w := start(t)
	w.repo.AddLabels("needs info", "area/ci", "..", "C#")
	label := func(add, remove []string) result {
		return w.call("github_label_issue", args{"number": 1, "add": add, "remove": remove})
	}
	label([]string{"bug", "bgu"}, nil).Denied(badInput).Says(`"bgu"`, "github_get_repo")
	w.call("github_create_issue", args{"title": "t", "labels": []string{"bgu"}}).Denied(badInput).Says(`"bgu"`)
	w.call("github_label_issue", args{"number": 99, "add": []string{"bug"}}).Failed("github.not_found")
	w.WantSent()

	odd := []string{"needs info", "area/ci", "..", "C#"}
	label(odd, nil).Allowed()
	equal(t, len(w.repo.Issue(1).Labels), 4)
	label([]string{"BUG"}, odd).Allowed()
	equal(t, w.repo.Issue(1).Labels, []string{"bug"})
	equal(t, len(w.repo.Labels()), 5)

	w.GitHub.Inject(fakegithub.Fault{Method: "DELETE", Status: 403})
	label([]string{"C#"}, []string{"bug"}).Failed("github.forbidden").Says("Part of the call was done")
}

func TestALabelThatGitHubDropsIsNotReportedAsDone(t *testing.T) {
	w := start(t)
	w.repo.DropLabels(true)
	w.call("github_label_issue", args{"number": 1, "add": []string{"bug"}}).Failed("github.labels_dropped").Says(`"bug"`).Omits("Changed")
	for range 2 {
		w.call("github_create_issue", args{"title": "t", "labels": []string{"bug"}}).Failed("github.labels_dropped").Says(`"bug"`, "number: 2")
	}
	equal(t, len(w.repo.Issues()), 2)
}

func TestClosing(t *testing.T) {
	w := start(t)
	w.call("github_close_issue", args{"number": w.pull(files{"a": "a"})}).Denied(badInput).Says("is a pull request")
	w.Approve(w.call("github_close_issue", args{"number": 1})).Allowed()
	equal(t, []any{w.repo.Issue(1).Closed, w.repo.Issue(1).Reason}, []any{true, "completed"})
	w.call("github_close_issue", args{"number": 1, "reason": "not_planned"}).Allowed().Says("already closed")
	w.WantSent("PATCH /repos/acme/web/issues/1")
}

func TestMarksDoNotCountTowardsATextsLength(t *testing.T) {
	w := start(t, "limits: {max_text_chars: 10}")
	w.Approve(w.StartRun(launch.Spec{}).Call("github_comment", w.repo, args{"number": 1, "key": "k", "body": "0123456789"})).Allowed()
	equal(t, strings.HasPrefix(w.repo.Comments(1)[0].Body, flow.WithMark("0123456789", flow.Untrusted)+"\n\n"+github.KeyMark), true)
}

func TestAHeldCloseThatAPersonHasDoneIsNotStale(t *testing.T) {
	w := start(t)
	held := w.call("github_close_issue", args{"number": 1})
	w.repo.CloseIssue(1)
	w.Approve(held).Allowed().Says("already closed")
	w.WantSent()
}
