package e2e

import (
	"slices"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/policy"
)

func TestFinishAPullRequestThroughMCP(t *testing.T) {
	r, _ := rig.Start(t)
	r.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: "One is too few", Body: "Please raise Limit to 5."})
	agent := r.Agent()

	const branch = "agent/limit"
	limit := agent.Call("github_get_issue", args{"repo": web, "number": 1}).Allowed().Find(`to (\d+)\.`)
	number := agent.Call("github_propose_change", args{"repo": web, "branch": branch, "title": "WIP", "files": edit("src/app.go", "1", "five")}).Allowed().Find(`number: (\d+)`)
	r.Web.AddRun(fakegithub.Run{Branch: branch, Jobs: []fakegithub.Job{
		{Name: "test", Conclusion: "failure", Log: "src/app.go:3:15: undefined: five\n##[error]Process completed with exit code 1.\n"},
	}})
	remark := r.Web.AddReviewComment(2, fakegithub.ReviewComment{Author: "maya", Path: "src/app.go", Line: 3, Body: "Use a number."})

	job := agent.Call("ci_get_status", args{"repo": web, "ref": branch}).Allowed().Find(`failure .*job_id=(\d+)`)
	log := agent.Call("ci_get_job_logs", args{"repo": web, "job_id": job}).Allowed()
	fix := agent.Call("github_commit_files", args{
		"repo": web, "branch": branch, "message": "Use a number", "files": edit(log.Find(`(\S+\.go):\d+`), log.Find(`undefined: (\w+)`), limit),
	}).Allowed().Find(`sha: (\w+)`)
	r.Web.AddRun(fakegithub.Run{Branch: branch, Jobs: []fakegithub.Job{{Name: "test"}}})
	agent.Call("ci_get_status", args{"repo": web, "ref": branch}).Allowed().Says("success")

	threads := agent.Call("github_get_pull_request", args{"repo": web, "number": number, "view": "threads"}).Allowed()
	agent.Call("github_comment", args{"repo": web, "number": number, "reply_to": threads.Find(`Comment (\d+) by maya`), "body": "Done in " + fix, "resolve": true}).Allowed()
	agent.Call("github_update_pull_request", args{"repo": web, "number": number, "title": "Raise the limit", "body": "Fixes #1", "reviewers": []string{"maya"}}).Allowed()

	if got := r.Web.Pull(2); got.Title != "Raise the limit" || got.Body != flow.WithMark("Fixes #1", flow.Limited) || !slices.Equal(r.Web.Reviewers(2), []string{"maya"}) {
		t.Errorf("the pull request is %+v, with the reviewers %q", got, r.Web.Reviewers(2))
	}
	if got := r.Web.ReviewComments(2); len(got) != 2 || got[1].ReplyTo != remark || !r.Web.IsResolved(2, remark) {
		t.Errorf("the thread is %+v, want it answered and resolved", got)
	}
	wantLimit(t, r, branch, "5")
	wantApprovals(t, r, 0)

	// Only leaving draft takes a person.
	id := agent.Call("github_update_pull_request", args{"repo": web, "number": number, "ready": true}).Held(policy.RuleUntrusted).
		Says(string(policy.RuleForceDraft)).Find(`^APPROVAL REQUIRED (\w+)`)
	r.Operate("approvals", "show", id).Says("+const Limit = 5")
	if !r.Web.Pull(2).Draft {
		t.Error("the pull request left draft before its approval")
	}
	if r.Operate("approve", "--yes", id); r.Web.Pull(2).Draft {
		t.Error("the pull request is still a draft")
	}
}
