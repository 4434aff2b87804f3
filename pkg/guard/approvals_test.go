package guard_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

func heldComment(w *world) guardtest.Result {
	distrust(w, w.Agent)
	return w.Comment(w.Web, "the held text").Held(policy.RuleUntrusted)
}

func wantStatus(t *testing.T, w *world, held guardtest.Result, want state.Status) {
	t.Helper()
	if got, _, err := w.Guard.Approval(string(held.Approval)); err != nil || got.Status != want {
		t.Errorf("the approval is %q (%v), want %s", got.Status, err, want)
	}
}

func wantNotApprovable(t *testing.T, w *world, held guardtest.Result, why string) {
	t.Helper()
	if _, err := w.Guard.Approve(t.Context(), guardtest.Operator, string(held.Approval), 0); err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("approving gave %v, want an error with %q", err, why)
	}
}

func hasContent(t *testing.T, w *world, held guardtest.Result) (has bool) {
	t.Helper()
	if err := w.State.View(func(tx *store.Tx) { has = store.Contents.Has(tx, held.Approval) }); err != nil {
		t.Fatal(err)
	}
	return has
}

func waitFor(agent *guardtest.Agent, held guardtest.Result, seconds int) guardtest.Result {
	return agent.Call("wait_for_approval", nil, args{"approval_id": held.Approval, "seconds": seconds})
}

func proposal(branch string) args {
	return args{"branch": branch, "title": "Raise the limit", "files": []args{{"path": "src/app.go", "edits": []args{{"old": "= 1", "new": "= 2"}}}}}
}

func TestApprovingCarriesTheCallOutOnce(t *testing.T) {
	w := guardtest.Start(t)
	held := heldComment(w).Says("APPROVAL REQUIRED apr_", "repowardctl approve")
	if again := w.Comment(w.Web, "the held text").Held(policy.RuleUntrusted); again.Approval != held.Approval {
		t.Errorf("the identical call made %s beside %s", again.Approval, held.Approval)
	}
	shown, text, err := w.Guard.Approval(string(held.Approval)[4:8])
	if err != nil || text.Sections[len(text.Sections)-1].Text != flow.WithMark("the held text", flow.Untrusted) || shown.Labels.Untrusted[0].What != "issue #2 by mallory" {
		t.Fatalf("the operator sees %+v, %+v, %v", shown, text.Sections, err)
	}
	w.WantSent()

	w.Restart()
	var approving sync.WaitGroup
	for range 8 {
		approving.Go(func() { _, _ = w.Guard.Approve(t.Context(), guardtest.Operator, string(held.Approval), 0) })
	}
	approving.Wait()
	wantNotApprovable(t, w, held, "done")

	w.Advance(5 * time.Hour) // far past the idempotency window
	w.Guard.Sweep(t.Context())
	w.Comment(w.Web, "the held text").Allowed().Says("url: ")
	w.Comment(w.Web, "the held text").Replayed()
	waitFor(w.Agent, held, 0).Replayed()
	w.WantSent(commentOn(w.Web))
	if got := w.Web.Comments(1); len(got) != 1 || got[0].Body != flow.WithMark("the held text", flow.Untrusted) || hasContent(t, w, held) {
		t.Errorf("comments: %v; content kept: %v", got, hasContent(t, w, held))
	}
	w.Comment(w.Web, "another text").Held(policy.RuleUntrusted)
}

func TestAHeldCallCatchesItsRepeatWhateverTheLabels(t *testing.T) {
	w := guardtest.Start(t)
	held := heldComment(w)
	if _, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, false); err != nil {
		t.Fatal(err)
	}
	w.Comment(w.Web, "the held text").Held(policy.RuleUntrusted).Omits("mallory")
	w.WantSent()

	readme(w.Agent, w.Vault).Allowed() // after the text was written, so it cannot be in it
	w.Approve(held).Allowed()
	w.Comment(w.Web, "the held text").Allowed()
	w.WantSent(commentOn(w.Web))
}

func TestCollectingAPrivateResultLabelsTheScope(t *testing.T) {
	w := guardtest.Start(t)
	held := w.Call("github_close_issue", w.Vault, args{"number": 1}).Held(policy.RuleRequireApproval)
	if _, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, false); err != nil {
		t.Fatal(err)
	}
	w.Approve(held).Allowed()
	waitFor(w.Agent, held, 0).Allowed()
	w.Comment(w.Web, "leak").Denied(policy.RulePrivateToPublic)
	w.WantSent("PATCH /repos/acme/vault/issues/1")
}

func TestDeny(t *testing.T) {
	w := guardtest.Start(t)
	held := heldComment(w)
	if _, err := w.Guard.Deny(t.Context(), guardtest.Operator, string(held.Approval), "not our policy"); err != nil {
		t.Fatal(err)
	}
	wantNotApprovable(t, w, held, "denied")
	w.Comment(w.Web, "the held text").Denied(policy.RuleApprovalDenied).Says("not our policy")
	w.WantSent()
	if last := w.Records(); last[len(last)-2].Operator != "operator" || last[len(last)-2].Approval != string(held.Approval) {
		t.Errorf("the denial's record is %+v", last[len(last)-2])
	}
}

func TestExpiry(t *testing.T) {
	w := guardtest.Start(t, "approvals: {ttl: 1h}")
	held := heldComment(w)
	w.Advance(time.Hour)
	wantNotApprovable(t, w, held, "expired")
	waitFor(w.Agent, held, 45).Denied(policy.RuleApprovalExpired)
	anew := w.Comment(w.Web, "the held text").Held(policy.RuleUntrusted)

	w.Guard.Sweep(t.Context())
	if anew.Approval == held.Approval || hasContent(t, w, held) || w.Comment(w.Web, "the held text").Approval != anew.Approval {
		t.Errorf("%s, then %s; old content kept: %v", held.Approval, anew.Approval, hasContent(t, w, held))
	}
	w.Advance(8 * 24 * time.Hour)
	w.Guard.Sweep(t.Context())
	w.Guard.Sweep(t.Context())
	if all, err := w.Guard.Approvals(true); err != nil || len(all) > 0 {
		t.Errorf("after a week there are %v, %v", all, err)
	}
	w.WantSent()
}

func TestWait(t *testing.T) {
	w := guardtest.Start(t)
	held := heldComment(w)
	waitFor(w.Agent, held, 0).Held(policy.RuleUntrusted)
	waitFor(w.As(guardtest.OtherUID), held, 0).Denied(policy.RuleApprovalUnknown)
	waitFor(w.Agent, held, 46).Denied(policy.RuleInputInvalid)

	waited := make(chan guardtest.Result)
	go func() { waited <- waitFor(w.Agent, held, 10) }()
	time.Sleep(20 * time.Millisecond)
	w.Approve(held).Allowed()
	(<-waited).Allowed()
	w.WantSent(commentOn(w.Web))
}

func TestApprovalIsCheckedAgain(t *testing.T) {
	for name, row := range map[string]struct {
		meanwhile func(*world)
		rule      policy.Rule
	}{
		"the repository was made public": {func(w *world) { w.Wiki.SetVisibility(fakegithub.Public) }, policy.RulePrivateToPublic},
		"the repository was denied":      {func(w *world) { w.Reload(`repos: {allow: ["acme/*"], deny: [acme/wiki]}`) }, policy.RuleRepoDeny},
		"the principal was removed":      {func(w *world) { w.Reload("principals: {other: {user: 41002, role: reader}}") }, policy.RulePrincipalUnknown},
		"its text became a secret":       {func(w *world) { w.Reload("content: {extra_secret_patterns: [Raise]}") }, policy.RuleSecrets},
		"the repository was recreated":   {func(w *world) { w.Wiki.Recreate(fakegithub.Internal) }, policy.RuleApprovalStale},
		"the repository was renamed":     {func(w *world) { w.Wiki.Rename("acme/docs") }, policy.RuleApprovalStale},
		"the branch moved":               {func(w *world) { w.Wiki.Commit("agent/x", "More", files{"b": "b"}) }, policy.RuleApprovalStale},
		"the branch was deleted":         {func(w *world) { w.Wiki.DeleteBranch("agent/x") }, policy.RuleApprovalStale},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			w.Wiki.SetBranch("agent/x", "main")
			readme(w.Agent, w.Vault).Allowed()
			held := w.Call("github_commit_files", w.Wiki, args{"branch": "agent/x", "message": "Raise", "files": []args{{"path": "a", "content": "a"}}}).
				Held(policy.RulePrivateToPrivate)
			if _, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, false); err != nil { // which must not help the call
				t.Fatal(err)
			}
			row.meanwhile(w)
			w.Approve(held).Denied(row.rule)
			wantNotApprovable(t, w, held, "not pending")
			w.WantSent()
		})
	}
}

func TestAProposalBuildsOnItsStoredBase(t *testing.T) {
	w := guardtest.Start(t)
	distrust(w, w.Agent)
	seen := w.Web.Head("main")
	held := w.Call("github_propose_change", w.Web, proposal("agent/limit")).Held(policy.RuleUntrusted)
	w.Web.Commit("main", "Meanwhile", files{"src/app.go": "package app\n\nconst Limit = 1 // reworded\n"})
	w.Approve(held).Allowed()
	if log := w.Web.Log("agent/limit"); log[0].Parents[0] != seen || w.Web.File("agent/limit", "src/app.go").Content != "package app\n\nconst Limit = 2\n" || len(w.Web.Pulls()) != 1 {
		t.Errorf("the branch has %v", log)
	}
}

func TestApprovingBringsNoPurgedCommitBack(t *testing.T) {
	w := guardtest.Start(t)
	distrust(w, w.Agent)
	before := w.Web.Head("main")
	w.Web.Commit("main", "Oops", files{"customers.csv": "purged"})
	held := []guardtest.Result{w.Call("github_propose_change", w.Web, proposal("agent/a")), w.Call("github_create_branch", w.Web, args{"branch": "agent/b"})}
	w.Web.SetBranch("main", before)
	for _, call := range held {
		w.Approve(call).Denied(policy.RuleApprovalStale).Says("rewritten")
	}
	w.WantSent()
}

func TestACollectedResultSaysIfItWasSuperseded(t *testing.T) {
	w := guardtest.Start(t)
	distrust(w, w.Agent)
	w.Web.SetBranch("agent/x", "main")
	w.Approve(commitOf("A").by(w, w.Agent)).Allowed()
	w.Approve(commitOf("B").by(w, w.Agent)).Allowed()
	commitOf("B").by(w, w.Agent).Allowed().Omits("since been changed")
	commitOf("A").by(w, w.Agent).Allowed().Says("since been changed")
	commitOf("A").by(w, w.Agent).Held(policy.RuleUntrusted)
}

func TestRepeatingFinishesAnApprovedProposalThatFailedHalfWay(t *testing.T) {
	start := func(t *testing.T) (w *world, held guardtest.Result, repeat func() guardtest.Result) {
		w = guardtest.Start(t)
		distrust(w, w.Agent)
		repeat = func() guardtest.Result { return w.Call("github_propose_change", w.Web, proposal("agent/limit")) }
		held = repeat().Held(policy.RuleUntrusted)
		w.GitHub.Inject(fakegithub.Fault{Method: "POST", Path: "*/pulls", Status: 422})
		w.Approve(held).Failed("github.rejected").Says("The commit was made")
		w.Restart()
		w.GitHub.ClearRequests()
		return w, held, repeat
	}
	t.Run("with no second approval", func(t *testing.T) {
		w, held, repeat := start(t)
		w.Web.Commit("main", "Meanwhile", files{"b": "b"})
		w.GitHub.Inject(fakegithub.Fault{Method: "GET", Status: 503, Times: fakegithub.Always})
		waitFor(w.Agent, held, 45).Failed("github.unavailable")
		w.GitHub.ClearFaults()
		repeat().Allowed()
		repeat().Replayed()
		wantStatus(t, w, held, state.Done)
		w.WantSent("POST /repos/acme/web/pulls")
	})
	t.Run("but not from another commit", func(t *testing.T) {
		w, _, repeat := start(t)
		w.Web.SetBranch("agent/limit", "main")
		repeat().Denied(policy.RuleApprovalStale)
		w.WantSent()
	})
}

func TestAnOutageLeavesTheCallPending(t *testing.T) {
	for name, fault := range map[string]fakegithub.Fault{
		"while checking": {Method: "GET", Status: 503, Times: fakegithub.Always},
		"while sending":  {Method: "POST", Status: 403},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			held := heldComment(w)
			w.GitHub.Inject(fault)
			if result := w.Approve(held).Says("still pending"); result.Decision != policy.Failed {
				t.Fatal(result.Text)
			}
			w.GitHub.ClearFaults()
			w.Approve(held).Allowed()
			if got := w.Web.Comments(1); len(got) != 1 {
				t.Errorf("comments: %v", got)
			}
		})
	}
}

func TestALostAnswerDoesNotFreeTheApproval(t *testing.T) {
	w := guardtest.Start(t)
	held := heldComment(w)
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Apply: true, Drop: true, Before: func() {
		w.GitHub.Inject(fakegithub.Fault{Method: "GET", Status: 503, Times: fakegithub.Always})
	}})
	w.Approve(held).Failed("github.outcome_unknown")
	wantNotApprovable(t, w, held, "running")
	w.Restart()
	w.Comment(w.Web, "the held text").Failed("github.outcome_unknown")
	w.GitHub.ClearFaults()
	waitFor(w.Agent, held, 1).Allowed()
	wantStatus(t, w, held, state.Done)
	w.WantSent(commentOn(w.Web))
}

func TestDryRunModeApprovesNothing(t *testing.T) {
	w := guardtest.Start(t)
	held := heldComment(w)
	w.Reload("mode: dry_run")
	wantNotApprovable(t, w, held, "dry_run")
	w.Comment(w.Web, "new").Is(policy.DryRun, policy.RuleUntrusted).Says("DRY RUN", "would need approval")
	wantStatus(t, w, held, state.Pending)
	w.WantSent()
}

func TestHeldCallsAreLimitedAndCharged(t *testing.T) {
	w := guardtest.Start(t, "approvals: {max_pending: 2}", "limits: {max_writes: 3}")
	first := heldComment(w)
	second := w.Comment(w.Web, "2").Held(policy.RuleUntrusted)
	w.Comment(w.Web, "3").Denied(policy.RuleMaxPending)
	w.Approve(first).Allowed()
	w.Comment(w.Web, "3").Held(policy.RuleUntrusted)
	w.Approve(second).Allowed() // although the budget is used up by now
	w.Comment(w.Web, "4").Denied(policy.RuleMaxWrites)
	w.WantSent(commentOn(w.Web), commentOn(w.Web))
}

func TestAHugeDiffIsNotHeld(t *testing.T) {
	w := guardtest.Start(t)
	seeded, deletions := files{}, []args{}
	for _, path := range strings.Fields("a b c d e f g h i") {
		seeded[path], deletions = strings.Repeat(strings.Repeat(path, 9998)+"\n", 99), append(deletions, args{"path": path, "delete": true})
	}
	w.Web.Commit("agent/x", "Data", seeded)
	distrust(w, w.Agent)
	w.Call("github_commit_files", w.Web, args{"branch": "agent/x", "message": "Drop", "files": deletions}).Denied(policy.RuleTooLargeToHold)
	w.WantSent()
}

func TestAnApprovalOutlivesItsRun(t *testing.T) {
	w := guardtest.Start(t)
	run := w.StartRun(launch.Spec{})
	held := run.Comment(w.Web, "from a job").Held(policy.RuleUntrusted).Says("the run's prompt")
	if _, pending, err := w.Guard.EndRun(guardtest.Operator, string(run.Run), false); err != nil || len(pending) != 1 {
		t.Fatal(pending, err)
	}
	w.Guard.Sweep(t.Context())
	w.Approve(held).Allowed()
	w.WantSent(commentOn(w.Web))
}
