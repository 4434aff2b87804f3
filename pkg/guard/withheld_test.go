package guard_test

import (
	"fmt"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

// wantLevel compares how far an agent's scope is from being trusted.
func wantLevel(t *testing.T, agent *guardtest.Agent, want flow.Level) {
	t.Helper()
	labels, got := agent.Labels(), flow.Trusted
	if labels.IsFullyUntrusted() {
		got = flow.Untrusted
	} else if labels.IsUntrusted() {
		got = flow.Limited
	}
	if got != want {
		t.Fatalf("the scope's level is %v, want %v: %+v", got, want, labels)
	}
}

// entries each plant the marker among trusted text. They return the call that lists it, and what stands in for it.
var entries = map[string]func(*world) (tool string, arguments args, instead string){
	"an issue in a list": func(w *world) (string, args, string) {
		outsidersIssue(w)
		return "github_list_issues", args{}, "#2"
	},
	"a search hit": func(w *world) (string, args, string) {
		w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "The limit " + marker})
		return "github_search_issues", args{"query": "limit"}, "#2"
	},
	"a pull request in a list": func(w *world) (string, args, string) {
		fork := w.Web.Fork("mallory")
		fork.Commit(marker, "Patch", files{"a.txt": "a\n"})
		w.Web.AddPull(fakegithub.Pull{From: fork, Head: marker, Title: marker})
		return "github_list_pull_requests", args{}, "#2"
	},
	"a comment": func(w *world) (string, args, string) {
		w.Web.AddComment(1, "mallory", marker)
		return "github_get_issue", args{"number": 1}, "1 comment"
	},
	"a bot's comment on a pull request": func(w *world) (string, args, string) {
		w.Web.AddComment(ownPull(w.Web), "coverage[bot]", marker)
		return "github_get_pull_request", args{"number": 2}, "1 comment"
	},
	"a review": func(w *world) (string, args, string) {
		w.Web.AddReview(ownPull(w.Web), fakegithub.Review{Author: "mallory", Body: marker})
		return "github_get_pull_request", args{"number": 2, "view": "threads"}, "1 review"
	},
	"a reply in a maintainer's review thread": func(w *world) (string, args, string) {
		first := w.Web.AddReviewComment(ownPull(w.Web), fakegithub.ReviewComment{Author: "maya", Body: "Why?", Path: "src/app.go", Line: 3})
		w.Web.AddReviewComment(2, fakegithub.ReviewComment{Author: "mallory", Body: marker, ReplyTo: first})
		return "github_get_pull_request", args{"number": 2, "view": "threads"}, "1 review comment"
	},
	"a branch that an untrusted run named": func(w *world) (string, args, string) {
		w.Approve(untrustedRun(w).Call("github_create_branch", w.Web, args{"branch": "agent/" + marker})).Allowed()
		return "github_get_repo", args{}, "1 branch name"
	},
	"another app's reason for a failed check": func(w *world) (string, args, string) {
		w.Web.AddCheckRun("main", fakegithub.CheckRun{Name: "scan", Conclusion: "failure", Summary: marker})
		return "ci_get_status", args{"ref": "main"}, "1 failed check"
	},
	"a failed status's description": func(w *world) (string, args, string) {
		w.Web.AddStatus("main", fakegithub.Status{State: "failure", Description: marker})
		return "ci_get_status", args{"ref": "main"}, "1 failed check"
	},
}

func TestOutsidersItemsAreWithheldUntilAskedFor(t *testing.T) {
	for name, plant := range entries {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			tool, arguments, instead := plant(w)
			w.Call(tool, w.Web, arguments).Allowed().Omits(marker, "mallory").Says("Withheld", instead, "trusted_only: false")
			wantLevel(t, w.Agent, flow.Trusted)
			w.GitHub.ClearRequests()
			w.Comment(w.Web, "before").Allowed()

			arguments["trusted_only"] = false
			w.Call(tool, w.Web, arguments).Allowed().Says(marker).Omits("Withheld")
			w.Comment(w.Web, "after").Held(policy.RuleUntrusted)
			w.WantSent(commentOn(w.Web))

			delete(arguments, "trusted_only") // there is nothing left to lose
			w.Call(tool, w.Web, arguments).Allowed().Says(marker)
		})
	}
}

func TestOutsidersShowPutsTheirItemsInEveryList(t *testing.T) {
	for name, plant := range entries {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t, "flow: {outsiders: show}")
			tool, arguments, _ := plant(w)
			w.Call(tool, w.Web, arguments).Allowed().Says(marker)
			wantLevel(t, w.Agent, flow.Untrusted)
		})
	}
}

func TestNamingAnOutsidersThreadShowsAllOfIt(t *testing.T) {
	w := guardtest.Start(t)
	number := outsidersIssue(w)
	w.Web.AddComment(number, "trudy", "me too")
	w.Call("github_get_issue", w.Web, args{"number": number, "trusted_only": true}).Allowed().Omits(marker, "me too")
	wantLevel(t, w.Agent, flow.Trusted)
	w.Call("github_get_issue", w.Web, args{"number": number}).Allowed().Says(marker, "me too", "need approval")
	w.Comment(w.Web, "after").Held(policy.RuleUntrusted)
	w.WantSent()
}

func TestATrustedOnlyRoleCannotAskForOutsidersText(t *testing.T) {
	w := guardtest.Start(t, "principals: {agent: {user: 41001, role: careful}}", "roles: {careful: {inherits: contributor, trusted_only: true}}")
	number := outsidersIssue(w)
	w.Call("github_list_issues", w.Web, args{"trusted_only": false}).Omits(marker)
	w.Call("github_get_issue", w.Web, args{"number": number, "trusted_only": false}).Omits(marker)
	w.Call("ci_get_job_logs", w.Web, args{"job_id": failedJob(w.Web, fakegithub.Run{Actor: "maya"})}).Omits(marker)
	wantLevel(t, w.Agent, flow.Trusted)
}

func TestALimitedScopeIsStillSparedOutsidersItems(t *testing.T) {
	for name, plant := range entries {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			tool, arguments, _ := plant(w)
			readJob(w.Agent, w.Web, fakegithub.Run{Actor: "maya"})
			w.Call(tool, w.Web, arguments).Allowed().Omits(marker)
			wantLevel(t, w.Agent, flow.Limited)
		})
	}
}

func TestACursorLeadsPastPagesThatAreAllWithheld(t *testing.T) {
	w := guardtest.Start(t)
	for range 4 {
		outsidersIssue(w)
	}
	var page guardtest.Result
	for _, want := range []string{"#5, #4", "#3, #2", "Raise the limit"} {
		page = w.Call("github_list_issues", w.Web, args{"limit": 2, "cursor": page.Cursor}).Allowed().Says(want).Omits(marker)
	}
	wantLevel(t, w.Agent, flow.Trusted)
}

func TestAnAppsOwnReplyLeavesItsReviewsTrusted(t *testing.T) {
	w := guardtest.StartWith(t, fakegithub.Options{App: true})
	w.Call("github_propose_change", w.Web, proposal(workBranch)).Allowed()
	first := w.Web.AddReviewComment(workPull, fakegithub.ReviewComment{Author: "maya", Body: "Why?", Path: "src/app.go", Line: 1})
	w.Call("github_comment", w.Web, args{"number": workPull, "reply_to": first, "body": "Because."}).Allowed()
	arguments := fmt.Appendf(nil, `{"repo":"acme/web","number":%d,"view":"reviews","trusted_only":false}`, workPull)
	read := w.Guard.Call(t.Context(), guard.Request{User: policy.UserOf(w.UID), Tool: "github_get_pull_request", Arguments: arguments, AsData: true})
	if read.Decision != policy.Allow || w.Labels().IsUntrusted() {
		t.Errorf("got %s, and the labels %v", read.Text, w.Labels())
	}
}
