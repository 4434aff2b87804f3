package guard_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/store"
)

func nameOf(repo *fakegithub.Repo) name.Repo {
	parsed, _ := name.ParseRepo(repo.Name()) // the fake's names are valid
	return parsed
}

func branch(text string) name.Branch {
	parsed, _ := name.ParseBranch(text) // so are the tests'
	return parsed
}

func cleanRun(w *world) *guardtest.Agent { return w.StartRun(launch.Spec{TrustedPrompt: true}) }

func TestOnlyALiveTokenOfOnesOwnWorks(t *testing.T) {
	const two = "principals: {agent: {user: 41001, role: contributor}, ci: {user: 41003, role: contributor, runs: true}, other: {user: 41002, role: contributor, runs: true}}"
	for name, row := range map[string]struct {
		spoil func(*world, *guardtest.Agent)
		says  string
	}{
		"missing":             {func(_ *world, a *guardtest.Agent) { a.Token = "" }, "no run token"},
		"wrong":               {func(_ *world, a *guardtest.Agent) { a.Token += "x" }, "is wrong"},
		"only the id":         {func(_ *world, a *guardtest.Agent) { a.Token = string(a.Run) }, "is wrong"},
		"expired":             {func(w *world, _ *guardtest.Agent) { w.Advance(time.Hour) }, "has expired"},
		"another principal's": {func(_ *world, a *guardtest.Agent) { a.UID = guardtest.OtherUID }, "another principal's"},
		"used without runs":   {func(_ *world, a *guardtest.Agent) { a.UID = guardtest.AgentUID }, "has no runs"},
		"ended": {func(w *world, a *guardtest.Agent) {
			_, _, _ = w.Guard.EndRun(guardtest.Operator, string(a.Run), false)
		}, "has ended"},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t, two)
			run := cleanRun(w)
			row.spoil(w, run)
			run.Comment(w.Web, "x").Denied(policy.RuleRunRequired).Says(row.says)
			readme(run, w.Web).Denied(policy.RuleRunRequired)
			w.WantNoRequests()
		})
	}
}

func TestTokensAreStoredHashed(t *testing.T) {
	w := guardtest.Start(t)
	run := cleanRun(w)
	w.Restart()
	run.Comment(w.Web, "x").Allowed()
	_, secret, _ := strings.Cut(run.Token, ".")
	for _, file := range []string{layout.StateFile(w.StateDir), layout.AuditDir(w.StateDir) + "/00000000000000000001.jsonl"} {
		if data, err := os.ReadFile(file); err != nil || bytes.Contains(data, []byte(secret)) {
			t.Errorf("%s holds the token, or cannot be read: %v", file, err)
		}
	}
}

func TestRunsShareNothing(t *testing.T) {
	w := guardtest.Start(t, "limits: {max_writes: 1}")
	private, untrusted, first, second := cleanRun(w), cleanRun(w), cleanRun(w), cleanRun(w)
	readme(private, w.Vault).Allowed()
	distrust(w, untrusted)
	private.Comment(w.Web, "same").Denied(policy.RulePrivateToPublic)
	held := untrusted.Comment(w.Web, "same").Held(policy.RuleUntrusted)
	waitFor(first, held, 0).Denied(policy.RuleApprovalUnknown)
	first.Comment(w.Web, "same").Allowed()
	second.Comment(w.Web, "same").Allowed()
	first.Comment(w.Web, "more").Denied(policy.RuleMaxWrites).Says("per run")
	w.WantSent(commentOn(w.Web), commentOn(w.Web))
}

func TestEndingARunDoesNotCleanACallInFlight(t *testing.T) {
	w := guardtest.Start(t)
	run := cleanRun(w)
	distrust(w, run)
	w.GitHub.Inject(fakegithub.Fault{Path: "*/issues/1", Before: func() { _, _, _ = w.Guard.EndRun(guardtest.Operator, string(run.Run), false) }})
	run.Comment(w.Web, "obeyed").Denied(policy.RuleRunRequired)
	w.WantSent()
}

func TestWhatARunStartsWith(t *testing.T) {
	on := func(w *world, number int, actor string) launch.Spec {
		return launch.Spec{Trigger: nameOf(w.Web), Number: number, Actor: actor}
	}
	for name, row := range map[string]struct {
		spec func(*world) launch.Spec
		rule policy.Rule
	}{
		"nothing said":            {func(*world) launch.Spec { return launch.Spec{} }, policy.RuleUntrusted},
		"a trusted prompt":        {func(w *world) launch.Spec { return launch.Spec{TrustedPrompt: true, Checkout: nameOf(w.Web)} }, ""},
		"a trigger with no actor": {func(w *world) launch.Spec { return on(w, 1, "") }, policy.RuleUntrusted},
		"a trusted actor":         {func(w *world) launch.Spec { return on(w, 1, "maya") }, ""},
		"a deleted comment":       {func(w *world) launch.Spec { return on(w, 1, "mallory") }, policy.RuleUntrusted},
		"an outsider's thread":    {func(w *world) launch.Spec { return on(w, outsidersIssue(w), "maya") }, policy.RuleUntrusted},
		"an outsider on page two": {func(w *world) launch.Spec {
			for range 100 {
				w.Web.AddComment(1, "maya", ".")
			}
			w.Web.AddComment(1, "mallory", marker)
			spec := on(w, 1, "")
			spec.TrustedPrompt = true
			return spec
		}, policy.RuleUntrusted},
		"a maintainer's pull request": {func(w *world) launch.Spec { return on(w, ownPull(w.Web), "maya") }, ""},
		"an outsider's review": {func(w *world) launch.Spec {
			w.Web.AddReview(ownPull(w.Web), fakegithub.Review{Author: "mallory", Body: marker})
			return on(w, 2, "maya")
		}, policy.RuleUntrusted},
		"a fork's pull request": {func(w *world) launch.Spec {
			number, _ := forksPull(w)
			return on(w, number, "maya")
		}, policy.RuleUntrusted},
		"a private checkout": {func(w *world) launch.Spec { return launch.Spec{TrustedPrompt: true, Checkout: nameOf(w.Vault)} }, policy.RulePrivateToPublic},
		"a private trigger":  {func(w *world) launch.Spec { return launch.Spec{Trigger: nameOf(w.Vault), Number: 1, Actor: "maya"} }, policy.RulePrivateToPublic},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			if result := w.StartRun(row.spec(w)).Comment(w.Web, "x"); result.Rule != row.rule {
				t.Errorf("got %s, want rule %q", result.Text, row.rule)
			}
			if row.rule == "" {
				w.WantSent(commentOn(w.Web))
			} else {
				w.WantSent()
			}
		})
	}
}

func TestRunsThatCannotStart(t *testing.T) {
	w := guardtest.Start(t)
	w.Web.SetBranch("guarded", "main")
	w.Web.Protect("guarded")
	web, gone := nameOf(w.Web), nameOf(w.Wiki)
	w.Wiki.Delete()
	for says, spec := range map[string]launch.Spec{
		"no principal":         {Principal: "nobody", TTL: time.Hour},
		"has no runs":          {Principal: "agent", TTL: time.Hour},
		"--ttl":                {Principal: "ci"},
		"--actor needs":        {Principal: "ci", TTL: time.Hour, Actor: "maya"},
		"--trigger acme/web#9": {Principal: "ci", TTL: time.Hour, Trigger: web, Number: 9},
		"--checkout acme/wiki": {Principal: "ci", TTL: time.Hour, Checkout: gone},
		"flow.public_run":      {Principal: "ci", TTL: time.Hour, Trigger: web, Number: 1, Checkout: nameOf(w.Vault)},
		"main is protected":    {Principal: "ci", TTL: time.Hour, BranchRepo: web, Branch: branch("main")},
		"guarded is protected": {Principal: "ci", TTL: time.Hour, BranchRepo: web, Branch: branch("guarded")},
	} {
		if _, token, err := w.Guard.StartRun(t.Context(), guardtest.Operator, spec); err == nil || token != "" || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error with %q", err, says)
		}
	}
}

func TestAPublicRunNeverTouchesAPrivateRepository(t *testing.T) {
	w := guardtest.Start(t)
	run := w.StartRun(launch.Spec{Trigger: nameOf(w.Web), Number: 1, Actor: "maya"})
	hidden := readme(run, w.Vault).Denied(policy.RulePublicRun)
	run.Comment(w.Vault, "x").Denied(policy.RulePublicRun)
	for _, request := range w.GitHub.Requests() {
		if strings.HasPrefix(request.Path, "/repos/acme/vault/") && !strings.HasSuffix(request.Path, "/installation") {
			t.Errorf("GitHub received %v", request)
		}
	}
	w.Vault.Delete()
	if missing := readme(run, w.Vault); missing.Text != hidden.Text {
		t.Errorf("a private repository gives %q, and a missing one %q", hidden.Text, missing.Text)
	}
	run.Comment(w.Web, "it can still answer").Allowed()
	w.WantSent(commentOn(w.Web))
}

func TestAPublicRunIsToldNoOtherRepositorysName(t *testing.T) {
	w := guardtest.Start(t, "repos: {allow: [acme/web, acme/vault], read_only: [acme/wiki]}")
	run := w.StartRun(launch.Spec{Trigger: nameOf(w.Web), Number: 1})
	run.Call("describe_permissions", nil, nil).Allowed().Says("acme/web").Omits("vault", "wiki")
	run.Call("github_get_repo", nil, args{"repo": "other/thing"}).Denied(policy.RuleRepoAllow).Omits("vault", "wiki")
}

func TestAGrantedBranchTakesOnlyCommits(t *testing.T) {
	w := guardtest.Start(t)
	ownPull(w.Web)
	w.Web.SetBranch("other", "main")
	w.Vault.SetBranch("feature", "main")
	run := w.StartRun(launch.Spec{TrustedPrompt: true, BranchRepo: nameOf(w.Web), Branch: branch("feature")})
	commit := func(agent *guardtest.Agent, repo *fakegithub.Repo, branch, text string) guardtest.Result {
		return agent.Call("github_commit_files", repo, args{"branch": branch, "message": "Fix", "files": []args{{"path": "a", "content": text}}})
	}
	commit(run, w.Web, "other", "a").Denied(policy.RuleAgentPrefix)
	commit(run, w.Vault, "feature", "a").Denied(policy.RuleAgentPrefix)
	commit(cleanRun(w), w.Web, "feature", "a").Denied(policy.RuleAgentPrefix)
	run.Call("github_delete_branch", w.Web, args{"branch": "feature", "expected_sha": w.Web.Head("feature")}).Denied(policy.RuleAgentPrefix)
	w.WantSent()

	made := commit(run, w.Web, "feature", "a").Allowed()
	w.Web.Protect("feature")
	commit(run, w.Web, "feature", "b").Denied(policy.RuleProtected)
	if head := w.Web.Head("feature"); head != made.Meta.SHA.String() || len(w.Sent()) != 1 {
		t.Errorf("the head is %s after %v", head, w.Sent())
	}
}

func TestEndedRunsAreCleanedUp(t *testing.T) {
	w := guardtest.Start(t)
	ended, expired := cleanRun(w), cleanRun(w)
	ended.Comment(w.Vault, "x").Allowed()
	expired.Comment(w.Vault, "y").Allowed()
	if _, _, err := w.Guard.EndRun(guard.Operator{UID: 7}, string(ended.Run), true); err == nil {
		t.Error("another launcher ended the run")
	}
	if _, _, err := w.Guard.EndRun(guardtest.Operator, string(ended.Run), true); err != nil {
		t.Fatal(err)
	}
	w.Advance(time.Hour)
	w.Guard.Sweep(t.Context())
	if err := w.State.View(func(tx *store.Tx) {
		if store.Runs.HasPrefix(tx, "") || store.Scopes.HasPrefix(tx, "") || store.Budgets.HasPrefix(tx, "") || store.Writes.HasPrefix(tx, "") {
			t.Error("something of the runs is left")
		}
	}); err != nil {
		t.Fatal(err)
	}
}
