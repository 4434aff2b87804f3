package guard_test

import (
	"fmt"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/policy"
)

// The agent's branch, and the number of its pull request.
const (
	workBranch = "agent/work"
	workPull   = 2
)

func readJob(agent *guardtest.Agent, repo *fakegithub.Repo, run fakegithub.Run) guardtest.Result {
	return agent.Call("ci_get_job_logs", repo, args{"job_id": failedJob(repo, run)}).Allowed().Says(marker)
}

// workRun is the run that repoward's own push to workBranch starts.
func workRun(w *world) fakegithub.Run {
	return fakegithub.Run{Event: "pull_request", Branch: workBranch, Actor: w.GitHub.Login()}
}

func addFile(agent *guardtest.Agent, repo *fakegithub.Repo, branch, path string) guardtest.Result {
	return agent.Call("github_commit_files", repo, args{"branch": branch, "message": "Add " + path, "files": oneFile(path, path+"\n")})
}

func commentOnWork(w *world, agent *guardtest.Agent, body string) guardtest.Result {
	return agent.Call("github_comment", w.Web, args{"number": workPull, "body": body})
}

// startLimited has the agent open a pull request and read its failing job.
func startLimited(t *testing.T, policyLines ...string) *world {
	t.Helper()
	w := guardtest.Start(t, policyLines...)
	w.Call("github_propose_change", w.Web, proposal(workBranch)).Allowed()
	readJob(w.Agent, w.Web, workRun(w))
	w.GitHub.ClearRequests()
	return w
}

func TestWhichJobsSetTheLimitedLabel(t *testing.T) {
	for event, want := range map[string]flow.Level{
		"push": flow.Limited, "pull_request": flow.Limited, "merge_group": flow.Limited, "workflow_dispatch": flow.Limited,
		"issues": flow.Untrusted, "issue_comment": flow.Untrusted, "schedule": flow.Untrusted, "pull_request_target": flow.Untrusted,
		"workflow_run": flow.Untrusted, "pull_request_review": flow.Untrusted, "repository_dispatch": flow.Untrusted, "dynamic": flow.Untrusted,
	} {
		t.Run(event, func(t *testing.T) {
			w := guardtest.Start(t)
			run := fakegithub.Run{Event: event, Branch: "feature", Actor: "maya"}
			if number := ownPull(w.Web); event == "merge_group" {
				run.Branch = fmt.Sprintf("gh-readonly-queue/main/pr-%d-%s", number, w.Web.Head("main"))
				w.Web.SetBranch(run.Branch, "feature")
			}
			readJob(w.Agent, w.Web, run)
			wantLevel(t, w.Agent, want)
		})
	}
}

func TestJobsThatAnOutsiderHadAPartIn(t *testing.T) {
	taintedBranch := func(w *world) {
		w.Approve(untrustedRun(w).Call("github_propose_change", w.Web, proposal(workBranch))).Allowed()
	}
	for name, prepare := range map[string]func(*world) fakegithub.Run{
		"a fork, with a maintainer as actor": func(w *world) fakegithub.Run {
			fork := w.Web.Fork("mallory")
			fork.Commit("main", "Patch", files{"a.txt": "a\n"})
			return fakegithub.Run{From: fork, Branch: "main", Actor: "maya"}
		},
		"an outsider as actor": func(*world) fakegithub.Run { return fakegithub.Run{Actor: "mallory"} },
		"a bot as actor":       func(*world) fakegithub.Run { return fakegithub.Run{Actor: "dependabot[bot]"} },
		"an outsider's pull request from our own branch": func(w *world) fakegithub.Run {
			w.Web.Commit("feature", "Raise", files{"a.txt": "a\n"})
			w.Web.AddPull(fakegithub.Pull{Author: "mallory", Head: "feature", Title: "Mine"})
			return fakegithub.Run{Event: "pull_request", Branch: "feature", Actor: "maya"}
		},
		"a fork's pull request in the merge queue": func(w *world) fakegithub.Run {
			number, head := forksPull(w)
			queue := fmt.Sprintf("gh-readonly-queue/main/pr-%d-%s", number, w.Web.Head("main"))
			w.Web.SetBranch(queue, head)
			return fakegithub.Run{Event: "merge_group", Branch: queue, Actor: "maya"}
		},
		"a merge queue whose pull request is unknown": func(w *world) fakegithub.Run {
			_, head := forksPull(w)
			w.Web.SetBranch("queue", head)
			return fakegithub.Run{Event: "merge_group", Branch: "queue", Actor: "maya"}
		},
		"a pull request that GitHub no longer lists for the branch": func(w *world) fakegithub.Run {
			w.Web.Commit("feature", "Raise", files{"a.txt": "a\n"})
			return fakegithub.Run{Event: "pull_request", Branch: "feature", Actor: "maya"}
		},
		"a commit that an untrusted run wrote": func(w *world) fakegithub.Run {
			taintedBranch(w)
			return fakegithub.Run{Branch: workBranch, Actor: w.GitHub.Login()}
		},
		"a maintainer's commit on top of that": func(w *world) fakegithub.Run {
			taintedBranch(w)
			w.Web.SetBranch("feature", workBranch)
			w.Web.CommitAs("maya", "feature", "More", files{"a.txt": "a\n"})
			return fakegithub.Run{Branch: "feature", Actor: "maya"}
		},
		"such a commit, on another host": func(w *world) fakegithub.Run {
			taintedBranch(w)
			w.ChangeHost()
			return workRun(w)
		},
		"a pull request whose body an untrusted run wrote": func(w *world) fakegithub.Run {
			w.Web.Commit(workBranch, "Raise", files{"a.txt": "a\n"})
			w.Approve(untrustedRun(w).Call("github_create_pull_request", w.Web, args{"head": workBranch, "title": "Raise", "body": "Steered"})).Allowed()
			return workRun(w)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			readJob(w.Agent, w.Web, prepare(w))
			w.GitHub.ClearRequests()
			w.Call("github_create_branch", w.Web, args{"branch": "agent/next"}).Held(policy.RuleUntrusted)
			w.WantSent()
		})
	}
}

func TestALimitedScopeCarriesOnWithItsPullRequest(t *testing.T) {
	for name, row := range map[string]struct {
		options fakegithub.Options
		flow    string
	}{
		"with a token":                  {flow: "{}"},
		"as an App":                     {fakegithub.Options{App: true}, "{}"},
		"where other writes are denied": {flow: "{on_untrusted: deny, own_ci: continue}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.StartWith(t, row.options, "flow: "+row.flow)
			w.Call("github_propose_change", w.Web, proposal(workBranch)).Allowed()
			asked := w.Web.AddReviewComment(workPull, fakegithub.ReviewComment{Author: "maya", Body: "Why?", Path: "src/app.go", Line: 3})
			readJob(w.Agent, w.Web, workRun(w)).Says("agent branches")
			w.Restart()
			w.Call("github_commit_files", w.Web, args{"branch": workBranch, "message": "Fix", "files": oneFile("fix.md", "@all ![x](x.png) https://example.test\n")}).Allowed()
			commentOnWork(w, w.Agent, "Fixed, @maya. See #1.").Allowed()
			w.Call("github_comment", w.Web, args{"number": workPull, "reply_to": asked, "body": "Because."}).Allowed()
			again := workRun(w)
			again.Jobs = []fakegithub.Job{{Name: "test", Conclusion: "failure"}}
			rerun := w.Web.AddRun(again).ID
			w.Call("ci_rerun_failed_jobs", w.Web, args{"run_id": rerun}).Allowed()
			readJob(w.Agent, w.Web, workRun(w))
			w.Call("github_propose_change", w.Web, proposal("agent/second")).Allowed()
			if len(w.Web.Log(workBranch)) != 3 || len(w.Web.Comments(workPull)) != 1 || len(w.Web.ReviewComments(workPull)) != 2 || w.Web.Run(rerun).Attempt != 2 || len(w.Web.Pulls()) != 2 {
				t.Errorf("GitHub received only %q", w.Sent())
			}
			wantLevel(t, w.Agent, flow.Limited)
		})
	}
}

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

func TestWhatTheLimitedLabelDoesNotCover(t *testing.T) {
	for name, write := range beyondWork {
		t.Run(name, func(t *testing.T) {
			w := startLimited(t)
			wantHeldAndUnsent(t, w, write(w))
		})
	}
}

func TestTheLimitedLabelHeedsTheRolesPatternsAndHosts(t *testing.T) {
	w := startLimited(t, "principals: {agent: {user: 41001, role: fixer}}",
		`roles: {fixer: {inherits: contributor, unattended: {link_hosts: [docs.acme.test], deny_patterns: ['(?i)refund']}}}`)
	commentOnWork(w, w.Agent, "You get a REFUND").Held(policy.RuleUntrusted).Says("deny_patterns")
	w.WantSent()
	commentOnWork(w, w.Agent, "See https://docs.acme.test/a").Allowed()
}

func TestTheLimitedLabelCoversOnlyARunsOwnGrantedBranch(t *testing.T) {
	w := guardtest.Start(t)
	number := ownPull(w.Web)
	w.Web.SetBranch("other", "main")
	run := w.StartRun(launch.Spec{TrustedPrompt: true, BranchRepo: nameOf(w.Web), Branch: branch("feature")})
	readJob(run, w.Web, fakegithub.Run{Event: "pull_request", Branch: "feature", Actor: "maya"})
	addFile(run, w.Web, "other", "a.txt").Denied(policy.RuleAgentPrefix)
	w.WantSent()
	addFile(run, w.Web, "feature", "a.txt").Allowed()
	run.Call("github_comment", w.Web, args{"number": number, "body": "Fixed, @maya."}).Allowed()
}

func TestWhatMakesALimitedScopeFullyUntrusted(t *testing.T) {
	for name, read := range map[string]func(*world){
		"a second repository's CI": func(w *world) {
			readJob(w.Agent, w.AddRepo("acme/docs", fakegithub.Public), fakegithub.Run{Actor: "maya"})
		},
		"an outsider's issue": func(w *world) { distrust(w, w.Agent) },
		"a scheduled job":     func(w *world) { readJob(w.Agent, w.Web, fakegithub.Run{Event: "schedule", Actor: "maya"}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := startLimited(t)
			read(w)
			readJob(w.Agent, w.Web, workRun(w)) // which does not narrow it again
			addFile(w.Agent, w.Web, workBranch, "a.txt").Held(policy.RuleUntrusted)
			w.WantSent()
		})
	}
}

func TestPoliciesUnderWhichOwnCIStopsWrites(t *testing.T) {
	w := startLimited(t, "flow: {own_ci: hold}")
	addFile(w.Agent, w.Web, workBranch, "a.txt").Held(policy.RuleUntrusted)
	w.WantSent()

	w = startLimited(t, "flow: {on_untrusted: deny}")
	addFile(w.Agent, w.Web, workBranch, "a.txt").Denied(policy.RuleUntrusted)
	w.WantSent()

	w = startLimited(t)
	w.Reload("flow: {own_ci: hold}")
	addFile(w.Agent, w.Web, workBranch, "a.txt").Held(policy.RuleUntrusted)
	w.Reload("flow: {on_untrusted: deny, own_ci: continue}")
	w.Comment(w.Web, "elsewhere").Denied(policy.RuleUntrusted)
	w.WantSent()
}

func TestTheLimitedLabelDoesNotLiftThePrivateOne(t *testing.T) {
	w := startLimited(t)
	readme(w.Agent, w.Vault).Allowed()
	addFile(w.Agent, w.Web, workBranch, "a.txt").Denied(policy.RulePrivateToPublic)
	w.WantSent()
}

func TestWhatALimitedScopeWritesCarriesItsLabel(t *testing.T) {
	reads := map[string]toolRead{
		"a file":    {"github_get_file", args{"path": "fix.txt", "ref": workBranch}},
		"a diff":    {"github_get_pull_request", args{"number": workPull, "view": "diff"}},
		"a comment": {"github_get_pull_request", args{"number": workPull}},
	}
	for name, read := range reads {
		for _, host := range []string{"this host", "another host"} {
			t.Run(name+" on "+host, func(t *testing.T) {
				w := startLimited(t)
				addFile(w.Agent, w.Web, workBranch, "fix.txt").Allowed()
				commentOnWork(w, w.Agent, "I added fix.txt").Allowed()
				if host != "this host" {
					w.ChangeHost()
				}
				next := cleanRun(w)
				next.Call(read.tool, w.Web, read.arguments).Allowed().Says("fix.txt")
				wantLevel(t, next, flow.Limited)
				w.GitHub.ClearRequests()
				next.Comment(w.Web, "elsewhere").Held(policy.RuleUntrusted)
				w.WantSent()
				addFile(next, w.Web, workBranch, "next.txt").Allowed()
			})
		}
	}
}

type toolRead struct {
	tool      string
	arguments args
}

func TestWhatALimitedScopeWritesToAnotherRepositoryIsFullyUntrustedThere(t *testing.T) {
	w := startLimited(t)
	docs := w.AddRepo("acme/docs", fakegithub.Public)
	w.Approve(w.Call("github_propose_change", docs, proposal(workBranch)).Held(policy.RuleUntrusted)).Allowed()
	next := cleanRun(w)
	next.Call("github_get_file", docs, args{"path": "src/app.go", "ref": workBranch}).Allowed()
	wantLevel(t, next, flow.Untrusted)
}

func TestALimitedWriteDoesNotCleanAnUntrustedBranch(t *testing.T) {
	w := startLimited(t)
	w.Approve(addFile(untrustedRun(w), w.Web, workBranch, "steered.txt")).Allowed()
	if later := addFile(w.Agent, w.Web, workBranch, "fix.txt"); later.Decision == policy.ApprovalRequired {
		w.Approve(later).Allowed()
	}
	for range 2 {
		next := cleanRun(w)
		next.Call("github_get_file", w.Web, args{"path": "steered.txt", "ref": workBranch}).Allowed()
		wantLevel(t, next, flow.Untrusted)
		w.ChangeHost()
	}
}
