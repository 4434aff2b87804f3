package e2e

import (
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/policy"
)

// Each job takes every id from the text of an earlier result, as a model must.

const (
	// framed is a short text by a person, such as a path.
	framed = `<text-\w+>([^<\n]+)</`
	// headBranch is the first branch in "HEAD into BASE".
	headBranch = `>(\S+) into main<`
)

func appWith(limit string) fakegithub.Files {
	return fakegithub.Files{"src/app.go": "package app\n\nconst Limit = " + limit + "\n"}
}

func edit(path, old, replacement string) []args {
	return []args{{"path": path, "edits": []args{{"old": old, "new": replacement}}}}
}

// approved has the operator look at a held call and approve it, and returns what the agent then gets.
func approved(r *rig.Rig, agent *rig.Agent, held rig.Result, shown ...string) rig.Result {
	id := held.Held(policy.RuleUntrusted).Find(`^APPROVAL REQUIRED (\w+)`)
	r.WantSent()
	r.Operate("approvals", "show", id).Says(shown...)
	r.Operate("approve", "--yes", id)
	return agent.Call("wait_for_approval", args{"approval_id": id}).Allowed()
}

func wantApprovals(t *testing.T, r *rig.Rig, want int) {
	t.Helper()
	if got := r.Approvals(); len(got) != want {
		t.Errorf("the job took the approvals %v, want %d", got, want)
	}
}

func wantLimit(t *testing.T, r *rig.Rig, branch, limit string) {
	t.Helper()
	if got, want := r.Web.File(branch, "src/app.go").Content, appWith(limit)["src/app.go"]; got != want {
		t.Errorf("src/app.go on %s is %q, want %q", branch, got, want)
	}
}

func TestIssueToDraftPullRequest(t *testing.T) {
	for author, approvals := range map[string]int{"maya": 0, "mallory": 1} {
		t.Run("by "+author, func(t *testing.T) {
			r, _ := rig.Start(t)
			r.Web.AddIssue(fakegithub.Issue{Author: author, Title: "One is too few", Body: "Please raise Limit to 5."})
			agent := r.Agent()

			number := agent.Call("github_list_issues", args{"repo": web}).Allowed().Find(`#(\d+)`)
			issue := agent.Call("github_get_issue", args{"repo": web, "number": number}).Allowed()
			path := agent.Call("github_search_code", args{"repo": web, "query": issue.Find(`raise (\w+)`)}).Allowed().Find(framed)
			line := agent.Call("github_get_file", args{"repo": web, "path": path}).Allowed().Find(`(const Limit = \d+)`)
			proposed := agent.Call("github_propose_change", args{
				"repo": web, "branch": "agent/issue-" + number, "title": "Raise the limit", "body": "Fixes #" + number,
				"files": edit(path, line, "const Limit = "+issue.Find(`to (\d+)\.`)),
			})
			body, message := "Fixes #1", "Raise the limit"
			if approvals > 0 {
				body, message = marked(body), message+"\n\n"+flow.Trailer
				proposed = approved(r, agent, proposed, "issue #1 by mallory", "-const Limit = 1", "+const Limit = 5", flow.Mark, flow.Trailer)
			}
			proposed.Allowed().Says("number: 2")

			pulls := r.Web.Pulls()
			if len(pulls) != 1 || !pulls[0].Draft || pulls[0].Head != "agent/issue-1" || pulls[0].Base != "main" || pulls[0].Body != body {
				t.Errorf("the pull requests are %+v, want one draft from agent/issue-1", pulls)
			}
			if got := r.Web.Log("agent/issue-1")[0].Message; got != message {
				t.Errorf("the commit's message is %q, want %q", got, message)
			}
			wantLimit(t, r, "agent/issue-1", "5")
			wantLimit(t, r, "main", "1")
			wantApprovals(t, r, approvals)
		})
	}
}

func TestFixFailingCI(t *testing.T) {
	r, _ := rig.Start(t)
	broken := r.Web.Commit("agent/limit", "Raise the limit", appWith("five"))
	r.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/limit", Title: "Raise the limit"})
	r.Web.AddRun(fakegithub.Run{Branch: "agent/limit", Jobs: []fakegithub.Job{
		{Name: "docs", Log: "built\n"},
		{Name: "test", Conclusion: "failure", Log: "src/app.go:3:15: undefined: five\n##[error]Process completed with exit code 1.\n"},
	}})
	agent := r.Agent()

	branch := agent.Call("github_list_pull_requests", args{"repo": web}).Allowed().Find(headBranch)
	job := agent.Call("ci_get_status", args{"repo": web, "ref": branch}).Allowed().Find(`failure .*job_id=(\d+)`)
	log := agent.Call("ci_get_job_logs", args{"repo": web, "job_id": job}).Allowed()
	path := log.Find(`(\S+\.go):\d+`)
	head := agent.Call("github_get_file", args{"repo": web, "path": path, "ref": branch}).Allowed().Find(`at ([0-9a-f]{40})`)
	fixed := agent.Call("github_commit_files", args{
		"repo": web, "branch": branch, "expected_head": head, "message": "Use a number", "files": edit(path, log.Find(`undefined: (\w+)`), "5"),
	}).Allowed()

	if commits := r.Web.Log("agent/limit"); commits[0].SHA != fixed.SHA || commits[1].SHA != broken || commits[0].Message != flow.WithTrailer("Use a number", flow.Limited) {
		t.Errorf("the branch has %+v, want %s with the trailer on top of %s", commits, fixed.SHA, broken)
	}
	wantLimit(t, r, "agent/limit", "5")
	wantApprovals(t, r, 0)
}

func TestReviewAForksPullRequest(t *testing.T) {
	r, _ := rig.Start(t)
	fork := r.Web.Fork("mallory")
	head := fork.Commit("patch", "Lift the limit", appWith("-1"))
	pull := r.Web.AddPull(fakegithub.Pull{From: fork, Head: "patch", Title: "Lift the limit"})
	agent := r.Agent()

	number := agent.Call("github_list_pull_requests", args{"repo": web}).Allowed().Find(`written: #(\d+)`)
	diff := agent.Call("github_get_pull_request", args{"repo": web, "number": number, "view": "diff"}).Allowed()
	path := diff.Find(`modified (\S+)`)
	approved(r, agent, agent.Call("github_review_pull_request", args{
		"repo": web, "number": number, "head_sha": diff.Find(`at head (\w+)`), "body": "Two remarks.",
		"comments": []args{
			{"path": path, "line": diff.Find(`@@ \S+ \+(\d+),`), "body": "This needs a doc comment."},
			{"path": path, "line": diff.Find(`@@ \S+ \+1,(\d+)`), "body": "A negative limit refuses everything."},
		},
	}), "by mallory", "A negative limit refuses everything.")

	if got := r.Web.Reviews(pull); len(got) != 1 || got[0].State != fakegithub.Commented || got[0].Commit != head || got[0].Body != marked("Two remarks.") {
		t.Errorf("the reviews are %+v, want one comment on %s", got, head)
	}
	if got := r.Web.ReviewComments(pull); len(got) != 2 || got[0].Line != 1 || got[1].Line != 3 || got[1].Path != "src/app.go" ||
		got[0].Body != marked("This needs a doc comment.") || got[1].Body != marked("A negative limit refuses everything.") {
		t.Errorf("the inline comments are %+v, want marked ones on lines 1 and 3 of src/app.go", got)
	}
	wantApprovals(t, r, 1)
}

func TestAddressAMaintainersReview(t *testing.T) {
	r, _ := rig.Start(t)
	agent := r.Agent()
	agent.Call("github_propose_change", args{"repo": web, "branch": "agent/limit", "title": "Raise the limit", "files": edit("src/app.go", "1", "500")}).Allowed()
	pull := r.Web.Pulls()[0].Number
	remark := r.Web.AddReviewComment(pull, fakegithub.ReviewComment{Author: "maya", Path: "src/app.go", Line: 3, Body: "Too many; make it 5."})

	list := agent.Call("github_list_pull_requests", args{"repo": web}).Allowed()
	number := list.Find(`#(\d+) draft`)
	threads := agent.Call("github_get_pull_request", args{"repo": web, "number": number, "view": "threads"}).Allowed()
	commit := agent.Call("github_commit_files", args{
		"repo": web, "branch": list.Find(headBranch), "expected_head": threads.Find(`at head (\w+)`), "message": "Lower the limit",
		"files": edit(threads.Find(`Thread on `+framed), threads.Find(`\+const Limit = (\d+)`), threads.Find(`make it (\d+)`)),
	}).Allowed().Find(`sha: (\w+)`)
	agent.Call("github_comment", args{"repo": web, "number": number, "reply_to": threads.Find(`Comment (\d+) by maya`), "body": "Done in " + commit}).Allowed()

	if got := r.Web.ReviewComments(pull); len(got) != 2 || got[1].ReplyTo != remark || got[1].Body != "Done in "+r.Web.Head("agent/limit") {
		t.Errorf("the thread is %+v, want a reply that names the new head", got)
	}
	wantLimit(t, r, "agent/limit", "5")
	wantApprovals(t, r, 0)
}
