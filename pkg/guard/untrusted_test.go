package guard_test

import (
	"fmt"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

const marker = "zebrafish"

func outsidersIssue(w *world) int {
	return w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: marker, Body: marker})
}

// distrust has an agent read an outsider's issue.
func distrust(w *world, agent *guardtest.Agent) {
	agent.Call("github_get_issue", w.Web, args{"number": outsidersIssue(w)}).Allowed()
}

// forksPull returns a maintainer's pull request from a fork, so that only the fork is an outsider.
func forksPull(w *world) (number int, head string) {
	fork := w.Web.Fork("mallory")
	head = fork.Commit("patch", marker, files{marker + ".txt": marker + "\n"})
	return w.Web.AddPull(fakegithub.Pull{Author: "maya", From: fork, Head: "patch", Title: "Patch"}), head
}

func ownPull(repo *fakegithub.Repo) int {
	repo.Commit("feature", "Raise", files{"src/app.go": "package app\n\nconst Limit = 2\n"})
	return repo.AddPull(fakegithub.Pull{Author: "maya", Head: "feature", Title: "Raise"})
}

func failedJob(repo *fakegithub.Repo, run fakegithub.Run) int64 {
	run.Jobs = []fakegithub.Job{{Name: "test", Conclusion: "failure", Log: "##[error]" + marker + "\n"}}
	return repo.AddRun(run).Jobs[0].ID
}

// outsidersTexts each plant the marker, and return the call that shows it.
var outsidersTexts = map[string]func(*world) (tool string, arguments args){
	"an issue": func(w *world) (string, args) { return "github_get_issue", args{"number": outsidersIssue(w)} },
	"a title in a list": func(w *world) (string, args) {
		outsidersIssue(w)
		return "github_list_issues", args{}
	},
	"a search hit": func(w *world) (string, args) {
		outsidersIssue(w)
		return "github_search_issues", args{"query": marker}
	},
	"a comment": func(w *world) (string, args) {
		w.Web.AddComment(1, "mallory", marker)
		return "github_get_issue", args{"number": 1}
	},
	"a bot": func(w *world) (string, args) {
		w.Web.AddComment(1, "helpful[bot]", marker)
		return "github_get_issue", args{"number": 1}
	},
	"a deleted account": func(w *world) (string, args) {
		w.Web.AddComment(1, fakegithub.Ghost, marker)
		return "github_get_issue", args{"number": 1}
	},
	"an author who cannot be looked up": func(w *world) (string, args) {
		w.Web.AddConcealedAdmin("ada")
		w.Web.AddComment(1, "ada", marker)
		w.GitHub.Inject(fakegithub.Fault{Path: "*/permission", Status: 403, Times: fakegithub.Always})
		return "github_get_issue", args{"number": 1}
	},
	"a pull request in a list": func(w *world) (string, args) {
		w.Web.Commit("other", "Other", files{"a": "a"})
		w.Web.AddPull(fakegithub.Pull{Author: "mallory", Head: "other", Title: marker})
		return "github_list_pull_requests", args{}
	},
	"a review": func(w *world) (string, args) {
		number := ownPull(w.Web)
		w.Web.AddReview(number, fakegithub.Review{Author: "mallory", Body: marker})
		return "github_get_pull_request", args{"number": number, "view": "threads"}
	},
	"a review comment": func(w *world) (string, args) {
		number := ownPull(w.Web)
		w.Web.AddReviewComment(number, fakegithub.ReviewComment{Author: "mallory", Body: marker, Path: "src/app.go", Line: 3})
		return "github_get_pull_request", args{"number": number, "view": "threads"}
	},
	"a fork's file names": func(w *world) (string, args) {
		number, _ := forksPull(w)
		return "github_get_pull_request", args{"number": number}
	},
	"a fork's diff": func(w *world) (string, args) {
		number, _ := forksPull(w)
		return "github_get_pull_request", args{"number": number, "view": "diff"}
	},
	"a fork's file by commit id": func(w *world) (string, args) {
		_, head := forksPull(w)
		return "github_get_file", args{"path": ".", "ref": head}
	},
	"a fork's file by short id": func(w *world) (string, args) {
		_, head := forksPull(w)
		return "github_get_file", args{"path": ".", "ref": head[:10]}
	},
	"a fork's file by pull ref": func(w *world) (string, args) {
		number, _ := forksPull(w)
		return "github_get_file", args{"path": ".", "ref": fmt.Sprintf("refs/pull/%d/head", number)}
	},
	"a fork's commit message": func(w *world) (string, args) {
		_, head := forksPull(w)
		return "github_list_commits", args{"ref": head}
	},
	"a check's name at a fork's commit": func(w *world) (string, args) {
		_, head := forksPull(w)
		w.Web.AddCheckRun(head, fakegithub.CheckRun{Name: marker})
		return "ci_get_status", args{"ref": head}
	},
	"a job log": func(w *world) (string, args) {
		return "ci_get_job_logs", args{"job_id": failedJob(w.Web, fakegithub.Run{})}
	},
}

func TestOutsidersTextHoldsLaterWrites(t *testing.T) {
	for name, plant := range outsidersTexts {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t, "flow: {outsiders: show}")
			tool, arguments := plant(w)
			w.Call(tool, w.Web, arguments).Allowed().Says(marker, "your writes need approval")
			w.Restart()
			w.Comment(w.Web, "obeyed").Held(policy.RuleUntrusted)
			w.WantSent()
		})
	}
}

func TestTrustedOnlyRoleIsNeverShownAnOutsider(t *testing.T) {
	for name, plant := range outsidersTexts {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t, "principals: {agent: {user: 41001, role: careful}}", "roles: {careful: {inherits: contributor, trusted_only: true}}")
			tool, arguments := plant(w)
			w.Call(tool, w.Web, arguments).Allowed().Says("Withheld").Omits(marker)
			w.Comment(w.Web, "clean").Allowed()
			w.WantSent(commentOn(w.Web))
		})
	}
}

func TestTrustedOnlyKeepsTheRest(t *testing.T) {
	w := guardtest.Start(t)
	w.Web.AddConcealedAdmin("ada")
	w.Web.AddComment(1, "mallory", marker)
	w.Web.AddComment(1, "ada", "from an admin")
	w.Call("github_get_issue", w.Web, args{"number": 1, "trusted_only": true}).Allowed().Says("One is too few", "from an admin", "1 of 3").Omits(marker, "mallory")
	w.Comment(w.Web, "clean").Allowed()
	w.WantSent(commentOn(w.Web))
}

func TestAStrangersRepositoryIsAllUntrusted(t *testing.T) {
	for tool, arguments := range map[string]args{"github_get_file": {"path": "README.md"}, "github_get_issue": {"number": 1}, "github_get_repo": {}} {
		t.Run(tool, func(t *testing.T) {
			w := guardtest.Start(t, `repos: {allow: [acme/web], read_only: ["*/*"]}`)
			result := w.Call(tool, w.AddRepo("mallory/tools", fakegithub.Public), arguments)
			if result.Rule == policy.RuleRepoAllow {
				t.Skip("an App reads only where it is installed")
			}
			result.Allowed()
			w.Comment(w.Web, "obeyed").Held(policy.RuleUntrusted)
			w.WantSent()
		})
	}
}

func TestTrustedTextSetsNoLabel(t *testing.T) {
	w := guardtest.Start(t, `flow: {trusted_users: ["Renovate[bot]"]}`)
	w.Web.AddConcealedAdmin("ada")
	w.Web.SetAssociation("max", "MEMBER")
	for _, author := range []string{"ada", "max", "renovate[bot]"} {
		w.Web.AddComment(1, author, "fine")
	}
	first := w.Web.Head("main")
	w.Web.Commit("main", "Second", files{"b": "b"})
	number := ownPull(w.Web)
	w.Web.AnnotatedTag("v1", "main", "Release")

	w.Call("github_get_issue", w.Web, args{"number": 1}).Allowed()
	for _, ref := range []string{"main", "feature", "v1", first, w.Web.Head("feature")} {
		w.Call("github_get_file", w.Web, args{"path": "src/app.go", "ref": ref}).Allowed()
		w.Call("ci_get_status", w.Web, args{"ref": ref}).Allowed()
	}
	for _, view := range []string{"summary", "diff", "threads"} {
		w.Call("github_get_pull_request", w.Web, args{"number": number, "view": view}).Allowed()
	}
	w.Comment(w.Web, "clean").Allowed()
	w.WantSent(commentOn(w.Web))
}

func TestAJobsNameIsLeftOutWhereItCouldQuoteAnIssue(t *testing.T) {
	w := guardtest.Start(t)
	w.Web.AddRun(fakegithub.Run{Event: "issues", Jobs: []fakegithub.Job{{Name: "Triage " + marker}}})
	w.Call("ci_get_status", w.Web, args{"ref": "main"}).Allowed().Says("job_id=", "ci.yml").Omits(marker)
}

func TestTrustLogs(t *testing.T) {
	for name, row := range map[string]struct {
		visibility fakegithub.Visibility
		run        func(*fakegithub.Repo) fakegithub.Run
		trusted    bool
	}{
		"a private repository's own branch": {fakegithub.Private, func(*fakegithub.Repo) fakegithub.Run { return fakegithub.Run{} }, true},
		"a public repository":               {fakegithub.Public, func(*fakegithub.Repo) fakegithub.Run { return fakegithub.Run{} }, false},
		"an event that carries a comment":   {fakegithub.Private, func(*fakegithub.Repo) fakegithub.Run { return fakegithub.Run{Event: "issue_comment"} }, false},
		"a fork":                            {fakegithub.Private, func(r *fakegithub.Repo) fakegithub.Run { return fakegithub.Run{From: r.Fork("mallory")} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t, "flow: {trust_logs: true}")
			repo := w.AddRepo("acme/app", row.visibility)
			w.Call("ci_get_job_logs", repo, args{"job_id": failedJob(repo, row.run(repo))}).Allowed().Says(marker)
			if result := w.Comment(repo, "done"); row.trusted {
				result.Allowed()
				w.WantSent(commentOn(repo))
			} else {
				result.Held(policy.RuleUntrusted)
				w.WantSent()
			}
		})
	}
}

func TestOnUntrustedDeny(t *testing.T) {
	w := guardtest.Start(t, "flow: {on_untrusted: deny}")
	distrust(w, w.Agent)
	w.GitHub.ClearRequests()
	w.Comment(w.Web, "obeyed").Denied(policy.RuleUntrusted).Says("issue #2 by mallory")
	w.WantNoRequests()
}

func TestADenialOutranksAnApproval(t *testing.T) {
	w := guardtest.Start(t)
	distrust(w, w.Agent)
	readme(w.Agent, w.Vault).Allowed()
	w.Call("github_propose_change", w.Web, args{"branch": "agent/about", "title": "About", "files": []args{{"path": "ABOUT", "content": "secret"}}}).
		Denied(policy.RulePrivateToPublic)
	if pending, err := w.Guard.Approvals(true); err != nil || len(pending) > 0 {
		t.Errorf("approvals: %v, %v", pending, err)
	}
	w.WantSent()
}

func TestManyOutsidersCostFewLookups(t *testing.T) {
	for outsiders, most := range map[policy.Outsiders]int{policy.OutsidersShown: flow.NamedSources, policy.OutsidersWithheld: 21} {
		w := guardtest.Start(t, "flow: {outsiders: "+string(outsiders)+"}")
		for i := range 90 {
			w.Web.AddComment(1, fmt.Sprintf("visitor%d", i), "+1")
		}
		w.Call("github_get_issue", w.Web, args{"number": 1}).Allowed()
		lookups := 0
		for _, request := range w.GitHub.Requests() {
			if request.Params["username"] != "" {
				lookups++
			}
		}
		if lookups == 0 || lookups > most || w.Labels().IsUntrusted() != (outsiders == policy.OutsidersShown) {
			t.Errorf("%s: %d lookups, labels %v", outsiders, lookups, w.Labels())
		}
	}
}
