package guard_test

import (
	"fmt"
	"strings"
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
			rerun(w, workRun(w)).Allowed()
			readJob(w.Agent, w.Web, workRun(w))
			w.Call("github_propose_change", w.Web, proposal("agent/second")).Allowed()
			if len(w.Web.Log(workBranch)) != 3 || len(w.Web.Comments(workPull)) != 1 || len(w.Web.ReviewComments(workPull)) != 2 || !strings.Contains(fmt.Sprint(w.Sent()), "/rerun-failed-jobs") || len(w.Web.Pulls()) != 2 {
				t.Errorf("GitHub received only %q", w.Sent())
			}
			wantLevel(t, w.Agent, flow.Limited)
		})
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
