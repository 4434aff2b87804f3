package tools_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
)

var listedNumber = regexp.MustCompile(`(?m)^#\d+`)

func numbersIn(r result) string {
	return strings.Join(listedNumber.FindAllString(r.Allowed().Text, -1), " ")
}

func TestDescribePermissions(t *testing.T) {
	w := start(t, "principals: {agent: {user: 41001, role: contributor}}", denySecrets)
	w.Comment(w.Vault, "x").Allowed()
	w.GitHub.ClearRequests()
	w.Call("describe_permissions", nil, nil).Allowed().
		Says("role contributor", "acme/*", "24 of 25", "having touched: acme/vault", "agent/", "secrets/", "github_propose_change").Omits("github_close_issue")
	w.WantNoRequests()
}

func TestGetRepo(t *testing.T) {
	w := start(t)
	w.seed()
	w.call("github_get_repo", nil).Allowed().Says("acme/web: public", ">main<", ">bug<", w.repo.Head(branch)+" "+branch).Omits("Description")
	w.Call("github_get_repo", w.GitHub.AddRepo("acme/empty", fakegithub.Internal), nil).Allowed().Says("internal", "Labels: none", "Branches: none")
	w.Call("github_get_repo", nil, args{"repo": "acme/missing"}).Failed("github.not_found")
}

func TestListsAndTheirFilters(t *testing.T) {
	w := start(t, "flow: {outsiders: show}")
	w.repo.AddIssue(fakegithub.Issue{Author: "maya", Title: "Two", Labels: []string{"bug", "R&D #1"}, Assignees: []string{"maya"}})
	w.repo.AddIssue(fakegithub.Issue{Author: "maya", Title: "Three", Labels: []string{"bug"}, Closed: true})
	w.repo.Merge(w.pull(files{"a": "a"}), "squash")
	fork := w.repo.Fork("mallory")
	fork.Commit("forks-own-name", "Work", files{"b": "b"})
	w.repo.AddPull(fakegithub.Pull{From: fork, Head: "forks-own-name", Title: "Five", Draft: true})

	for _, c := range []struct {
		tool string
		args args
		want string
	}{
		{"github_list_issues", nil, "#2 #1"},
		{"github_list_issues", args{"state": "Closed"}, "#3"},
		{"github_list_issues", args{"state": "all", "labels": []string{"bug"}}, "#3 #2"},
		{"github_list_issues", args{"state": "all", "labels": []string{"bug", "R&D #1"}}, "#2"},
		{"github_list_issues", args{"assignee": "maya"}, "#2"},
		{"github_list_issues", args{"assignee": "none"}, "#1"},
		{"github_list_pull_requests", nil, "#5"},
		{"github_list_pull_requests", args{"state": "closed"}, "#4"},
		{"github_list_pull_requests", args{"state": "all", "limit": 1}, "#5"},
		{"github_list_pull_requests", args{"state": "all", "trusted_only": true}, "#4"},
		{"github_search_issues", args{"query": "label:bug is:open"}, "#2"},
		{"github_search_issues", args{"query": "is:pr", "trusted_only": true}, "#4"},
	} {
		if got := numbersIn(w.call(c.tool, c.args)); got != c.want {
			t.Errorf("%s %v lists %s, want %s", c.tool, c.args, got, c.want)
		}
	}
	w.call("github_list_pull_requests", args{"state": "all"}).Says("#5 draft by mallory", "from a fork", "#4 merged").Omits("forks-own-name")
	w.call("github_get_issue", args{"number": 2}).Says("Assigned to maya", "bug, R&D #1")
	w.call("github_get_issue", args{"number": 99}).Failed("github.not_found").Says("#99")
}

func TestListCommits(t *testing.T) {
	w := start(t)
	first := w.repo.CommitAs("maya", "main", "Change the app\n\nWith a long story.", files{"src/app.go": "x"})
	w.repo.Commit("main", "Reword", files{"README.md": "x"})
	w.call("github_list_commits", args{"path": "src"}).Allowed().Says("2 commits", first, "maya: Change the app").Omits("Reword", "story")
	w.call("github_list_commits", args{"ref": first, "limit": 1}).Allowed().Says("1 commit ", "Change the app", "cursor").Omits("Start")
}

func TestARateLimitIsToldFromAMissingPermission(t *testing.T) {
	retry := map[string]string{"Retry-After": "90"}
	for name, limit := range map[string]func(*fakegithub.Server){
		"no quota left": (*fakegithub.Server).ExhaustRateLimit,
		"403":           func(gh *fakegithub.Server) { gh.Inject(fakegithub.Fault{Status: 403, Header: retry}) },
		"429":           func(gh *fakegithub.Server) { gh.Inject(fakegithub.Fault{Status: 429, Header: retry}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			w.read("README.md").Allowed()
			limit(w.GitHub)
			w.read("README.md").Failed("github.rate_limited").Says("Try again in ")
			w.GitHub.ClearRequests()
			w.As(guardtest.OtherUID).Call("github_get_file", w.repo, args{"path": "README.md"}).Failed("github.rate_limited").Says("every agent")
			w.WantNoRequests()
		})
	}
	w := startWith(t, fakegithub.Options{Deny: []fakegithub.Permission{fakegithub.IssuesWrite}})
	w.call("github_create_issue", args{"title": "t"}).Failed("github.forbidden").Says("issues").Omits("rate limit")
}
