package tools_test

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

var proposal = args{"branch": branch, "title": "Raise it", "body": "Fixes #1.", "files": []args{edited("src/app.go", "1", "2")}}

func (w *world) propose(more args) result {
	w.t.Helper()
	return w.call("github_propose_change", with(proposal, more))
}

// branchWrites are the calls that write a branch, which must be at head.
func branchWrites(name, head string) map[string]args {
	return map[string]args{
		"github_create_branch":       {"branch": name},
		"github_commit_files":        with(commitOf(whole("a", "a")), args{"branch": name}),
		"github_propose_change":      with(proposal, args{"branch": name}),
		"github_create_pull_request": {"head": name, "title": "t"},
		"github_delete_branch":       {"branch": name, "expected_sha": head},
	}
}

func TestOnlyAgentBranchesAreWritten(t *testing.T) {
	w := start(t)
	head := w.repo.Head("main")
	for name, rule := range map[string]policy.Rule{
		"main": policy.RuleProtected, "refs/heads/main": policy.RuleProtected, "release/1": policy.RuleProtected,
		"feature": policy.RuleAgentPrefix, "agents/x": policy.RuleAgentPrefix, "Agent/x": policy.RuleAgentPrefix,
		"agent/../main": badInput, "agent/": badInput, "refs/tags/agent/x": badInput, "mallory:agent/x": badInput, head: badInput,
	} {
		for tool, a := range branchWrites(name, head) {
			w.refusedAtOnce(rule, tool, a)
		}
	}
}

func TestAnAgentBranchThatGitHubProtectsIsNotWritten(t *testing.T) {
	for name, protect := range map[string]func(*fakegithub.Repo, string){
		"protected": (*fakegithub.Repo).Protect, "default": (*fakegithub.Repo).SetDefaultBranch,
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			head := w.repo.Commit(branch, "Work", files{"b": "b"})
			protect(w.repo, branch)
			writes := branchWrites(branch, head)
			for _, tool := range []string{"github_commit_files", "github_delete_branch", "github_create_pull_request"} {
				w.call(tool, writes[tool]).Denied(policy.RuleProtected)
			}
			w.WantSent()
		})
	}
}

func TestOddNamesWork(t *testing.T) {
	const path = "app/[...slug]/page #1%.tsx"
	for _, name := range []string{"agent/fix/#12-a+b", "agent/feat(x)", "agent/100%25&é"} {
		w := start(t)
		w.call("github_create_branch", args{"branch": name}).Allowed()
		head := w.call("github_commit_files", with(commitOf(whole(path, "x")), args{"branch": name})).Allowed().Meta.SHA
		equal(t, w.repo.File(name, path).Content, "x")
		equal(t, framedIn(w.call("github_get_file", args{"path": path, "ref": name}).Allowed()), "x")
		w.call("github_list_commits", args{"path": path, "ref": name}).Allowed().Says("1 commit ")
		w.status(name).Says(head.String())
		equal(t, w.repo.Pull(w.call("github_create_pull_request", args{"head": name, "title": "t"}).Allowed().Meta.Number).Head, name)
		w.Approve(w.call("github_delete_branch", args{"branch": name, "expected_sha": head})).Allowed()
		equal(t, w.repo.Branches(), []string{"main"})
	}
}

func TestABaseIsABranchThatThePolicyAllows(t *testing.T) {
	w := start(t)
	develop := w.repo.Commit("develop", "Develop", files{"d": "d"})
	w.repo.Tag("v1", "main")
	w.repo.Commit("agent/ready", "Work", files{"b": "b"})
	fork := w.repo.Fork("mallory")
	forked := fork.Commit("patch", "A workflow", files{".github/workflows/x.yml": "x"})
	w.repo.AddPull(fakegithub.Pull{From: fork, Head: "patch", Title: "t"})
	opening := map[string]args{"github_propose_change": proposal, "github_create_pull_request": {"head": "agent/ready", "title": "t"}}

	for tool, a := range opening {
		w.call(tool, with(a, args{"base": "develop"})).Denied(policy.RuleAllowedBases)
	}
	w.Reload(`pull_requests: {allowed_bases: [develop, v1, "pull/*/head"], force_draft: false}`)
	for tool, a := range opening {
		w.refusedAtOnce(policy.RuleAllowedBases, tool, with(a, args{"base": "main"})).Says("develop")
		w.call(tool, a).Denied(policy.RuleAllowedBases)
	}
	for tool, a := range map[string]args{"github_create_branch": {"branch": branch}, "github_propose_change": proposal} {
		for _, base := range []string{forked, "refs/pull/2/head", "refs/tags/v1", "mallory:patch"} {
			w.refusedAtOnce(badInput, tool, with(a, args{"base": base}))
		}
		for _, base := range []string{"v1", "pull/2/head"} {
			w.call(tool, with(a, args{"base": base})).Failed("github.not_found")
		}
	}
	w.WantSent()

	pull := w.repo.Pull(w.propose(args{"base": "develop"}).Allowed().Omits("draft").Meta.Number)
	equal(t, []any{pull.Base, pull.Draft, w.repo.Log(branch)[0].Parents}, []any{"develop", false, []string{develop}})
	drafted := w.call("github_create_pull_request", args{"head": "agent/ready", "title": "t", "base": "develop", "draft": true}).Allowed().Omits("policy")
	equal(t, w.repo.Pull(drafted.Meta.Number).Draft, true)
}

func TestCreatingABranchNeverMovesOne(t *testing.T) {
	w := start(t)
	develop := w.repo.Commit("develop", "Develop", files{"d": "d"})
	w.repo.SetBranch(branch, "develop")
	w.call("github_create_branch", args{"branch": branch, "base": "develop"}).Allowed().Says("Nothing to do")
	w.call("github_create_branch", args{"branch": branch}).Failed("github.conflict").Says(develop)
	w.WantSent()
}

func TestOpeningAPullRequest(t *testing.T) {
	w := start(t)
	open := args{"head": branch, "title": "t", "draft": false}
	w.call("github_create_pull_request", open).Failed("github.not_found")
	w.seed()
	w.call("github_create_pull_request", open).Denied(badInput).Says("Commit first")
	w.repo.Commit(branch, "Work", files{"a": "a"})
	opened := w.call("github_create_pull_request", open).Allowed().Says("The policy forces drafts", "/pull/2")
	equal(t, w.repo.Pull(opened.Meta.Number).Draft, true)
	w.call("github_create_pull_request", with(open, args{"base": "main"})).Allowed().Says("already open", "number: 2")
	w.call("github_create_pull_request", with(open, args{"title": "other"})).Failed("github.conflict").Says("#2")
	w.WantSent("POST /repos/acme/web/pulls")
}

func TestAProposalThatFailsIsFinishedByRepeatingIt(t *testing.T) {
	for _, path := range []string{"/graphql", "the commit alone", "*/pulls"} {
		t.Run(path, func(t *testing.T) {
			w := start(t)
			w.GitHub.Inject(fakegithub.Fault{Method: "POST", Path: path, Status: 422})
			if path == "the commit alone" {
				w.repo.AddRules(fakegithub.Ruleset{Pattern: "agent/*", Rules: []string{"commit_message_pattern"}})
			}
			failed := w.propose(nil).Failed("github.rejected")
			w.repo.ClearRules()
			if path == "*/pulls" {
				failed.Says("The commit was made").Omits("Do not repeat")
			}
			w.repo.Commit("main", "Meanwhile", files{"b": "b"})
			w.Restart()
			done := w.propose(nil).Allowed()

			w.wantFile("src/app.go", "package app\n\nconst Limit = 2\n")
			log, pulls := w.repo.Log(branch), w.repo.Pulls()
			if len(pulls) != 1 || log[0].Message != "Raise it" || log[1].Message == "Raise it" {
				t.Fatalf("commits %v, pull requests %v", log, pulls)
			}
			equal(t, []any{done.Meta.Number, done.Meta.SHA, pulls[0].Body}, []any{2, log[0].SHA, "Fixes #1."})
		})
	}
}

func TestAProposalCarriesNothingElse(t *testing.T) {
	raised := files{"src/app.go": "package app\n\nconst Limit = 2\n"}
	for name, prepare := range map[string]func(*fakegithub.Repo){
		"another message": func(r *fakegithub.Repo) { r.Commit(branch, "Other", raised) },
		"other content":   func(r *fakegithub.Repo) { r.Commit(branch, "Raise it", files{"src/app.go": "x"}) },
		"another mode": func(r *fakegithub.Repo) {
			r.Commit(branch, "Raise it", fakegithub.Executable("src/app.go", raised["src/app.go"]))
		},
		"a further file": func(r *fakegithub.Repo) { r.Commit(branch, "Raise it", raised, files{"x": "x"}) },
		"two commits": func(r *fakegithub.Repo) {
			r.Commit(branch, "First", files{"x": "x"})
			r.Commit(branch, "Raise it", raised)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			prepare(w.repo)
			w.propose(nil).Failed("github.conflict").Says("Choose a new name")
			w.WantSent()
		})
	}
}

func TestAProposalOnAnUnusedBranch(t *testing.T) {
	w := start(t)
	w.propose(args{"files": []args{edited("src/app.go", "1", "1")}}).Denied(badInput).Says("nothing to propose")
	w.seed()
	base := w.repo.Commit("main", "Meanwhile", files{"b": "b"})
	w.propose(args{"message": "Own words"}).Allowed()
	equal(t, []any{w.repo.Log(branch)[0].Message, w.repo.Log(branch)[0].Parents}, []any{"Own words", []string{base}})
}
