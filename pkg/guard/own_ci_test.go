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

func TestAChecksSummaryCountsAsTheLogOfTheJobThatAddedIt(t *testing.T) {
	for name, row := range map[string]struct {
		run  fakegithub.Run
		want flow.Level
	}{
		"a maintainer's push":           {fakegithub.Run{Actor: "maya"}, flow.Limited},
		"an outsider's push":            {fakegithub.Run{Actor: "mallory"}, flow.Untrusted},
		"a job with the base's secrets": {fakegithub.Run{Actor: "maya", Event: "pull_request_target"}, flow.Untrusted},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			ownPull(w.Web)
			row.run.Branch, row.run.Jobs = "feature", []fakegithub.Job{{Name: "test", Conclusion: "failure"}}
			w.Web.AddRunCheck(w.Web.AddRun(row.run).ID, fakegithub.CheckRun{Name: "report", Conclusion: "failure", Summary: marker})
			if unasked := w.Call("ci_get_status", w.Web, args{"ref": "feature"}).Allowed(); row.want == flow.Untrusted {
				unasked.Omits(marker)
				wantLevel(t, w.Agent, flow.Trusted)
			}
			w.Call("ci_get_status", w.Web, args{"ref": "feature", "trusted_only": false}).Says(marker)
			wantLevel(t, w.Agent, row.want)
		})
	}
}

// A workflow can paste any comment of its trigger into the prompt.
func TestARunsTriggerCountsWithAllOfItsComments(t *testing.T) {
	w := startLimited(t)
	commentOnWork(w, w.Agent, "Fixed").Allowed()
	spec := launch.Spec{Trigger: nameOf(w.Web), Number: workPull, Actor: "maya"}
	wantLevel(t, w.StartRun(spec), flow.Limited)
	w.Web.AddComment(workPull, "coverage[bot]", marker)
	wantLevel(t, w.StartRun(spec), flow.Untrusted)
}
