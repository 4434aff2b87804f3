package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
)

func TestListsApplyEveryFilter(t *testing.T) {
	w := start(t)
	w.repo.SetBranch("release", "main")
	for _, head := range []string{"one", "two", "three", "four"} {
		w.repo.Commit(head, "Work", files{head: "x\n"})
	}
	fork := w.repo.Fork("mallory")
	fork.Commit("one", "Theirs", files{"theirs": "x\n"})
	w.repo.AddPull(fakegithub.Pull{Author: "maya", Head: "one", Title: "zebra A", Labels: []string{"needs work"}})
	w.repo.AddPull(fakegithub.Pull{Author: w.GitHub.Login(), Head: "two", Base: "release", Title: "zebra B"})
	w.repo.Merge(w.repo.AddPull(fakegithub.Pull{Author: "maya", Head: "three", Title: "zebra C"}), "merge")
	w.repo.AddPull(fakegithub.Pull{Author: "maya", Head: "four", Title: "horse D", Closed: true})
	w.repo.AddPull(fakegithub.Pull{From: fork, Head: "one", Title: "horse E"})
	w.repo.AddIssue(fakegithub.Issue{Author: "noor", Title: "zebra F", Labels: []string{"needs work"}})
	w.repo.AddIssue(fakegithub.Issue{Author: "omar", Title: "zebra G", Assignees: []string{w.GitHub.Login()}})
	const pulls, issues = "github_list_pull_requests", "github_list_issues"
	for _, c := range []struct {
		tool string
		args args
		want string
	}{
		{pulls, nil, "EBA"},
		{pulls, args{"head": "one"}, "A"},
		{pulls, args{"head": "nowhere"}, ""},
		{pulls, args{"base": "release"}, "B"},
		{pulls, args{"author": "@me"}, "B"},
		{pulls, args{"labels": []string{"Needs work"}}, "A"},
		{pulls, args{"state": "merged", "with_details": true}, "C"},
		{pulls, args{"state": "closed", "author": "MAYA"}, "DC"},
		{pulls, args{"search": "zebra", "base": "release"}, "B"},
		{pulls, args{"search": "zebra", "labels": []string{"needs work"}, "author": "maya"}, "A"},
		{pulls, args{"search": "zebra", "labels": []string{`" repo:acme/vault "`}}, ""},
		{issues, args{"author": "noor"}, "F"},
		{issues, args{"assignee": "@me"}, "G"},
		{issues, args{"search": "zebra", "assignee": "none"}, "F"},
	} {
		var got string
		for _, item := range w.data(c.tool, with(c.args, args{"trusted_only": false})).Items {
			if item.Pull != nil {
				got += item.Pull.Title[6:]
				equal(t, item.Pull.Details != nil, c.args["with_details"] != nil)
			} else {
				got += item.Issue.Title[6:]
			}
		}
		equal(t, fmt.Sprint(c.args, got), fmt.Sprint(c.args, c.want))
	}
	for _, request := range w.GitHub.Requests() {
		equal(t, strings.Contains(request.Query.Get("q"), "vault"), false)
	}
	w.refusedAtOnce(badInput, pulls, args{"search": "zebra repo:acme/vault"}).Says("search: ")
}

func TestRunsAreListedByWorkflowAndBranch(t *testing.T) {
	w := start(t)
	w.seed()
	var ids []int64
	for _, run := range []fakegithub.Run{{}, {Branch: branch}, {Name: "Docs", Path: ".github/workflows/docs.yml"}, {}} {
		run.Jobs = []fakegithub.Job{{Name: "test"}}
		ids = append(ids, w.repo.AddRun(run).ID)
	}
	list := func(a args) (found []int64) {
		for cursor, calls := "", 0; calls < 10 && (calls == 0 || cursor != ""); calls++ {
			page := w.data("ci_get_status", with(a, args{"view": "runs", "limit": 2, "cursor": cursor}))
			for _, item := range page.Items {
				found = append(found, item.Run.ID)
			}
			cursor = page.cursor
		}
		return found
	}
	equal(t, list(args{"workflow": "ci"}), []int64{ids[3], ids[1], ids[0]})
	equal(t, list(args{"workflow": "docs.yml"}), ids[2:3])
	equal(t, list(args{"branch": branch}), ids[1:2])
	w.refusedAtOnce(badInput, "ci_get_status", args{"view": "run"}).Says("run_id: is required")
	w.refusedAtOnce(badInput, "ci_get_status", nil).Says("ref: is required")
	w.refusedAtOnce(badInput, "ci_get_status", args{"ref": "main", "workflow": "ci"}).Says("only with view runs")
}

func TestARunsNameIsNotShownIfItIsAlsoItsTitle(t *testing.T) {
	w := start(t)
	w.repo.Commit(branch, outsider, files{"a": "x\n"}) // the fake takes a run's title from its commit
	run := w.repo.AddRun(fakegithub.Run{Name: outsider, Event: "pull_request", Branch: branch, Jobs: []fakegithub.Job{{Name: "test"}}})
	check := w.data("ci_get_status", args{"ref": branch}).Items[1].Check
	equal(t, []any{check.Name, check.Workflow, check.RunID, check.JobID}, []any{"test", "ci.yml", run.ID, run.Jobs[0].ID})
}

func TestChecksSayWhetherTheyAreRequiredOnlyIfGitHubDoes(t *testing.T) {
	w := start(t)
	w.seed()
	w.repo.AddRules(fakegithub.Ruleset{Pattern: "main", Rules: []string{"required_status_checks"}})
	w.repo.AddRun(fakegithub.Run{Branch: branch, Jobs: []fakegithub.Job{{Name: "test"}, {Name: "lint"}}})
	required := func(base string) (all []string) {
		for _, item := range w.data("ci_get_status", args{"ref": branch, "base": base}).Items[1:] {
			answer := "unknown"
			if item.Check.Required != nil {
				answer = fmt.Sprint(*item.Check.Required)
			}
			all = append(all, item.Check.Name+" "+answer)
		}
		return all
	}
	equal(t, required("main"), []string{"test true", "lint false"})
	equal(t, required(""), []string{"test unknown", "lint unknown"})
	w.GitHub.Inject(fakegithub.Fault{Path: "/repos/acme/web/branches/main", Status: 403})
	equal(t, required("main"), []string{"test true", "lint unknown"})
}

func TestAListByAnotherAuthorDoesNotWaitForOurOwnIssue(t *testing.T) {
	t.Setenv(guardtest.AppEnv, "") // an App also asks for tokens
	w := start(t)
	w.call("github_create_issue", args{"title": "Ours"}).Allowed()
	w.GitHub.ClearRequests()
	w.data("github_list_issues", args{"author": "nobody"})
	equal(t, len(w.GitHub.Requests()), 2) // the repository and the list
}
