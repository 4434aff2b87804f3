package guard_test

import (
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

type (
	args  = guardtest.Args
	world = guardtest.World
	files = fakegithub.Files
)

func commentOn(repo *fakegithub.Repo) string {
	return "POST /repos/" + repo.Name() + "/issues/1/comments"
}

func readme(agent *guardtest.Agent, repo *fakegithub.Repo) guardtest.Result {
	return agent.Call("github_get_file", repo, args{"path": "README.md"})
}

func TestFlowTable(t *testing.T) {
	web := func(w *world) *fakegithub.Repo { return w.Web }
	vault := func(w *world) *fakegithub.Repo { return w.Vault }
	wiki := func(w *world) *fakegithub.Repo { return w.Wiki }
	for name, row := range map[string]struct {
		flow         string
		read, target func(*world) *fakegithub.Repo
		decision     policy.Decision
		rule         policy.Rule
	}{
		"the same repository":          {"{}", vault, vault, policy.Allow, ""},
		"the same, with single_repo":   {"{single_repo: true}", vault, vault, policy.Allow, ""},
		"a shared audience":            {`{share: [[acme/vault, acme/wiki]]}`, vault, wiki, policy.Allow, ""},
		"two separate groups":          {`{share: [[acme/vault, acme/x], [acme/wiki, acme/y]]}`, vault, wiki, policy.ApprovalRequired, policy.RulePrivateToPrivate},
		"another non-public one":       {"{}", vault, wiki, policy.ApprovalRequired, policy.RulePrivateToPrivate},
		"another, with single_repo":    {"{single_repo: true}", vault, wiki, policy.Deny, policy.RuleSingleRepo},
		"private to public":            {"{}", vault, web, policy.Deny, policy.RulePrivateToPublic},
		"internal to public":           {"{}", wiki, web, policy.Deny, policy.RulePrivateToPublic},
		"a public one in a share list": {`{share: [["acme/*"]]}`, vault, web, policy.Deny, policy.RulePrivateToPublic},
		"public to private":            {"{}", web, vault, policy.Allow, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t, "flow: "+row.flow)
			readme(w.Agent, row.read(w)).Allowed()
			w.Comment(row.target(w), "hello").Is(row.decision, row.rule)
			if row.decision == policy.Allow {
				w.WantSent(commentOn(row.target(w)))
			} else {
				w.WantSent()
			}
		})
	}
}

func TestEveryTouchOfAPrivateRepositoryCounts(t *testing.T) {
	for name, touch := range map[string]func(*world){
		"a missing file":  func(w *world) { w.Call("github_get_file", w.Vault, args{"path": "nope"}).Failed("github.not_found") },
		"an empty search": func(w *world) { w.Call("github_search_code", w.Vault, args{"query": "zebra"}).Allowed() },
		"a dry run": func(w *world) {
			w.Call("github_comment", w.Vault, args{"number": 1, "body": "x", "dry_run": true}).Is(policy.DryRun, "")
		},
		"a write": func(w *world) { w.Comment(w.Vault, "x").Allowed() },
		"a held write": func(w *world) {
			w.Call("github_close_issue", w.Vault, args{"number": 1}).Held(policy.RuleRequireApproval)
		},
		"an edit that does not match": func(w *world) {
			w.Call("github_propose_change", w.Vault, args{"branch": "agent/x", "title": "t",
				"files": []args{{"path": "README.md", "edits": []args{{"old": "guess", "new": "x"}}}}}).Denied(policy.RuleInputInvalid)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			touch(w)
			w.Restart()
			w.GitHub.ClearRequests()
			w.Comment(w.Web, "leak").Denied(policy.RulePrivateToPublic)
			w.WantSent()
		})
	}
}

func TestVisibilityIsLearnedOnEveryCall(t *testing.T) {
	w := guardtest.Start(t)
	readme(w.Agent, w.Web).Allowed()
	w.Web.SetVisibility(fakegithub.Private)
	readme(w.Agent, w.Web).Allowed().Says("cannot write to public")
	w.Web.SetVisibility(fakegithub.Public)
	w.Comment(w.Web, "leak").Denied(policy.RulePrivateToPublic)
	w.WantSent()
}

func TestARecreatedRepositoryIsAnotherOne(t *testing.T) {
	w := guardtest.Start(t)
	readme(w.Agent, w.Vault).Allowed()
	w.Call("github_create_issue", w.Vault.Recreate(fakegithub.Private), args{"title": "leak"}).Held(policy.RulePrivateToPrivate)
	w.WantSent()
}

func TestUnknownVisibilityReturnsNothingAndSetsNoLabel(t *testing.T) {
	w := guardtest.Start(t)
	w.GitHub.Inject(fakegithub.Fault{Path: "/repos/acme/vault", Status: 503, Times: fakegithub.Always})
	w.Call("github_get_issue", w.Vault, args{"number": 1}).Failed("github.unavailable").Omits("Raise the limit")
	w.Comment(w.Vault, "x").Failed("github.unavailable")
	w.Comment(w.Web, "fine").Allowed()
	w.WantSent(commentOn(w.Web))
}

func TestAnyOwnerMeansPublicOnly(t *testing.T) {
	w := guardtest.Start(t, `repos: {allow: [acme/web], read_only: ["*/*"]}`)
	hidden := readme(w.Agent, w.Vault).Denied(policy.RuleRepoAllow)
	for _, request := range w.GitHub.Requests() {
		if strings.HasPrefix(request.Path, "/repos/acme/vault/") && !strings.HasSuffix(request.Path, "/installation") {
			t.Errorf("GitHub received %v before the visibility was known", request)
		}
	}
	w.Vault.Delete()
	if missing := readme(w.Agent, w.Vault); missing.Text != hidden.Text {
		t.Errorf("a private repository gives %q, and a missing one %q", hidden.Text, missing.Text)
	}
	w.Comment(w.Web, "still clean").Allowed()
	w.WantSent(commentOn(w.Web))
}

func TestLabelsBelongToTheOSUser(t *testing.T) {
	w := guardtest.Start(t)
	readme(w.Agent, w.Vault).Allowed()
	w.As(guardtest.OtherUID).Comment(w.Web, "another user").Allowed()
	w.Reload("principals: {renamed: {user: 41001, role: contributor}}")
	w.Advance(1000 * time.Hour)
	w.Comment(w.Web, "leak").Denied(policy.RulePrivateToPublic)
	w.WantSent(commentOn(w.Web))
}

func TestReset(t *testing.T) {
	w := guardtest.Start(t)
	w.Guard.Connect(state.Caller{UID: guardtest.AgentUID})
	readme(w.Agent, w.Vault).Allowed()
	if _, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, false); err == nil {
		t.Fatal("labels were reset while a shim was connected")
	}
	w.Comment(w.Web, "leak").Denied(policy.RulePrivateToPublic)
	if cleared, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, true); err != nil || !cleared.Labels.IsPrivate() {
		t.Fatalf("reset cleared %v, %v", cleared, err)
	}
	w.Comment(w.Web, "fresh").Allowed()
	w.WantSent(commentOn(w.Web))
}

func TestWindowRunsFromTheLastConnection(t *testing.T) {
	w := guardtest.Start(t, "flow: {window: 1h}")
	const uid = guardtest.AgentUID
	stillPrivate := func() {
		t.Helper()
		w.Comment(w.Web, "leak").Denied(policy.RulePrivateToPublic)
	}
	w.Guard.Connect(state.Caller{UID: uid})
	w.Guard.Connect(state.Caller{UID: uid})
	readme(w.Agent, w.Vault).Allowed()
	w.Guard.Disconnect(state.Caller{UID: uid})
	w.Advance(2 * time.Hour)
	w.Guard.Connect(state.Caller{UID: uid})
	stillPrivate()

	w.Restart() // the shim stays, however long the daemon is down
	w.Advance(2 * time.Hour)
	w.Guard.Connect(state.Caller{UID: uid})
	stillPrivate()

	for range 2 { // two short pauses do not add up
		w.Guard.Disconnect(state.Caller{UID: uid})
		w.Advance(40 * time.Minute)
		w.Guard.Connect(state.Caller{UID: uid})
		stillPrivate()
	}
	w.Guard.Disconnect(state.Caller{UID: uid})
	w.Advance(time.Hour)
	w.Guard.Connect(state.Caller{UID: uid})
	w.Comment(w.Web, "fresh").Allowed()
	w.WantSent(commentOn(w.Web))
}
