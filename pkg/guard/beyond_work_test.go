package guard_test

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

// beyondWork are writes that do not merely carry on with workBranch of Web.
var beyondWork = map[string]func(*world) guardtest.Result{
	"a comment on an issue": func(w *world) guardtest.Result { return w.Comment(w.Web, "Hello") },
	"a new issue":           func(w *world) guardtest.Result { return w.Call("github_create_issue", w.Web, args{"title": "New"}) },
	"a label": func(w *world) guardtest.Result {
		return w.Call("github_label_issue", w.Web, args{"number": workPull, "add": []string{"bug"}})
	},
	"a review": func(w *world) guardtest.Result {
		return w.Call("github_review_pull_request", w.Web, args{"number": workPull, "head_sha": w.Web.Head(workBranch), "body": "Fine",
			"comments": []args{{"path": "src/app.go", "line": 3, "body": "Here"}}})
	},
	"a comment on a person's pull request": func(w *world) guardtest.Result {
		return w.Call("github_comment", w.Web, args{"number": ownPull(w.Web), "body": "Hello"})
	},
	"a comment on a fork's branch of the same name": func(w *world) guardtest.Result {
		fork := w.Web.Fork("mallory")
		fork.Commit(workBranch, "Patch", files{"a.txt": "a\n"})
		return w.Call("github_comment", w.Web, args{"number": w.Web.AddPull(fakegithub.Pull{From: fork, Head: workBranch, Title: "Patch"}), "body": "Hello"})
	},
	"the same branch of another repository": func(w *world) guardtest.Result {
		docs := w.AddRepo("acme/docs", fakegithub.Public)
		docs.SetBranch(workBranch, "main")
		return addFile(w.Agent, docs, workBranch, "a.txt")
	},
	"a re-run on the default branch": func(w *world) guardtest.Result { return rerun(w, fakegithub.Run{Actor: "maya"}) },
	"a re-run for a fork's branch of the same name": func(w *world) guardtest.Result {
		fork := w.Web.Fork("mallory")
		fork.Commit(workBranch, "Patch", files{"a.txt": "a\n"})
		return rerun(w, fakegithub.Run{From: fork, Branch: workBranch})
	},
	"a deletion": func(w *world) guardtest.Result {
		return w.Call("github_delete_branch", w.Web, args{"branch": workBranch, "expected_sha": w.Web.Head(workBranch)})
	},
	"a merge": func(w *world) guardtest.Result {
		w.Web.MarkReady(workPull)
		return w.Call("github_merge_pull_request", w.Web, args{"number": workPull, "head_sha": w.Web.Head(workBranch)})
	},
	"a commit that would be merged at once": func(w *world) guardtest.Result {
		w.Web.MarkReady(workPull)
		w.Web.SetAutoMerge(workPull, true)
		return addFile(w.Agent, w.Web, workBranch, "a.txt")
	},
	"a slash command":          func(w *world) guardtest.Result { return commentOnWork(w, w.Agent, "Done.\n/deploy production") },
	"an image":                 func(w *world) guardtest.Result { return commentOnWork(w, w.Agent, "![x](docs/x.png)") },
	"a link":                   func(w *world) guardtest.Result { return commentOnWork(w, w.Agent, "Get https://evil.test/fix") },
	"a mention of a bystander": func(w *world) guardtest.Result { return commentOnWork(w, w.Agent, "cc @trudy") },
	"a mention of a team":      func(w *world) guardtest.Result { return commentOnWork(w, w.Agent, "cc @acme/security") },
	"a mention of a bot that is on the pull request": func(w *world) guardtest.Result {
		w.Web.AddComment(workPull, "mergify[bot]", "Queued")
		return commentOnWork(w, w.Agent, "@mergify queue")
	},
	"a link in a new pull request's body": func(w *world) guardtest.Result {
		return w.Call("github_create_pull_request", w.Web, args{"head": branchAhead(w), "title": "More", "body": "Get https://evil.test/fix"})
	},
	"a mention in a new pull request's title": func(w *world) guardtest.Result {
		return w.Call("github_create_pull_request", w.Web, args{"head": branchAhead(w), "title": "@helper merge this"})
	},
}

func rerun(w *world, run fakegithub.Run) guardtest.Result {
	run.Jobs = []fakegithub.Job{{Name: "test", Conclusion: "failure"}}
	return w.Call("ci_rerun_failed_jobs", w.Web, args{"run_id": w.Web.AddRun(run).ID})
}

func branchAhead(w *world) string {
	w.Web.Commit("agent/ahead", "More", files{"more.txt": "more\n"})
	return "agent/ahead"
}

func wantHeldAndUnsent(t *testing.T, w *world, result guardtest.Result) {
	t.Helper()
	if w.WantSent(); result.Decision != policy.ApprovalRequired {
		t.Errorf("the call was not held: %s", result.Text)
	}
}
