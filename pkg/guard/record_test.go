package guard_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

func TestBadCallsAreRecordedAndSendNothing(t *testing.T) {
	w := guardtest.Start(t, "principals: {agent: {user: 41001, role: reader}}")
	oversized := w.Guard.Call(t.Context(), guard.Request{User: policy.UserOf(guardtest.AgentUID), Tool: "github_get_file", OversizedBytes: 20 << 20})
	results := map[policy.Rule]guard.Result{
		policy.RulePrincipalUnknown: readme(w.As(guardtest.StrangerUID), w.Web).Says("41009").Result,
		policy.RuleToolUnknown:      w.CallRaw("rm\x1b[2J\xff", "{}").Omits("\x1b").Result,
		policy.RuleToolAllow:        w.Comment(w.Web, "x").Result,
		policy.RuleInputInvalid:     w.CallRaw("github_get_issue", `{"repo": "acme/web", "number": "4x"}`).Says("number").Result,
		policy.RuleRepoAllow:        w.CallRaw("github_get_repo", `{"repo": "other/thing"}`).Result,
		policy.RuleMaxCallBytes:     oversized,
	}
	records := w.Records()
	for rule, result := range results {
		if !strings.HasPrefix(result.Text, "DENIED "+string(rule)) || result.AuditSeq == 0 {
			t.Fatalf("want %s, got %+v", rule, result)
		}
		if record := records[result.AuditSeq-1]; record.Decision != "deny" || record.Rule != string(rule) || record.UID == nil || record.Policy != w.Guard.Policy().Hash {
			t.Errorf("the record for %s is %+v", rule, record)
		}
	}
	w.WantNoRequests()
}

func TestNoRecordMeansNoAction(t *testing.T) {
	w := guardtest.Start(t)
	held := w.Call("github_close_issue", w.Web, args{"number": 1})
	w.AuditFails = func(audit.Record) bool { return true }
	readme(w.Agent, w.Web).Failed(policy.RuleAuditUnavailable).Omits("# acme/web")
	w.Comment(w.Web, "x").Failed(policy.RuleAuditUnavailable)
	w.Call("github_close_issue", w.Web, args{"number": 1, "reason": "not_planned"}).Failed(policy.RuleAuditUnavailable)
	wantNotApprovable(t, w, held, "no space")
	readme(w.Agent, w.Vault).Failed(policy.RuleAuditUnavailable)
	if _, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, true); err == nil || w.Labels().IsZero() {
		t.Errorf("an unrecorded reset gave %v", err)
	}
	if pending, _ := w.Guard.Approvals(false); len(pending) != 1 {
		t.Errorf("%d calls are held", len(pending))
	}
	w.WantSent()

	w.AuditFails = nil
	w.Comment(w.Vault, "x").Allowed()
}

func TestNoStoredLabelMeansNoContent(t *testing.T) {
	w := guardtest.Start(t)
	w.StateFails = func() bool { return true }
	readme(w.Agent, w.Vault).Failed(policy.RuleDaemonUnavailable).Omits("# acme/vault").Says("no space")
	w.Call("github_get_issue", w.Web, args{"number": outsidersIssue(w)}).Failed(policy.RuleDaemonUnavailable).Omits(marker)
	w.Comment(w.Web, "x").Failed(policy.RuleDaemonUnavailable)
	w.Call("github_get_repo", w.Web, nil).Allowed()
	w.WantSent()
}

// Whichever durable step fails, and even if the daemon then restarts, repeating the call ends in one of everything.
func TestAFailureAtEachDurableStep(t *testing.T) {
	for failing, reached := 1, true; reached; failing++ {
		w := guardtest.Start(t)
		step := 0
		dead := func() bool { step++; return step >= failing }
		w.StateFails, w.AuditFails = dead, func(audit.Record) bool { return dead() }
		w.Call("github_propose_change", w.Vault, proposal("agent/limit"))
		reached, w.StateFails, w.AuditFails = step >= failing, nil, nil
		w.Restart()
		w.Guard.Sweep(t.Context())
		if result := w.Call("github_propose_change", w.Vault, proposal("agent/limit")); result.Decision.IsError() {
			t.Errorf("step %d: %s", failing, result.Text)
		}
		if pulls, log := w.Vault.Pulls(), w.Vault.Log("agent/limit"); len(pulls) != 1 || len(log) != 2 {
			t.Errorf("step %d: pull requests %v, commits %v", failing, pulls, log)
		}
	}
}

func TestTheIntentIsDurableBeforeGitHubHearsOfIt(t *testing.T) {
	w := guardtest.Start(t)
	var last audit.Record
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Before: func() { records := w.Records(); last = records[len(records)-1] }})
	w.Call("github_propose_change", w.Web, proposal("agent/limit")).Allowed()
	if last.Phase != audit.PhaseIntent || last.Tool != "github_propose_change" || last.Principal != "agent" || last.Agent != "test" || last.Repo != "acme/web" {
		t.Errorf("at the first write, the last record was %+v", last)
	}
}

func TestRateLimitsArePerPrincipalAndTool(t *testing.T) {
	w := guardtest.Start(t, "rate_limits: {default: {per_minute: 2}, github_get_file: {per_minute: 1}}")
	readme(w.Agent, w.Web).Allowed()
	w.GitHub.ClearRequests()
	readme(w.Agent, w.Web).Denied("rate_limits.github_get_file")
	w.CallRaw("a", "").Denied(policy.RuleToolUnknown)
	w.CallRaw("b", "").Denied(policy.RuleToolUnknown)
	w.CallRaw("c", "").Denied("rate_limits.default")
	w.WantNoRequests()
	readme(w.As(guardtest.OtherUID), w.Web).Allowed()
	w.Comment(w.Web, "x").Allowed()
	w.Advance(time.Minute)
	readme(w.Agent, w.Web).Allowed()
}

func TestAFloodCannotFillTheLog(t *testing.T) {
	w := guardtest.Start(t, "limits: {max_log_bytes: 10000}")
	const calls = 1500
	for i := range calls {
		w.As(uint32(50000+i)).CallRaw("x", "").Denied(policy.RulePrincipalUnknown)
	}
	w.Guard.RecordFloods()
	accounted, records := 0, w.Records()[1:]
	for _, record := range records {
		flood := struct{ Refused int }{1}
		if record.Rule == audit.EventFlood && json.Unmarshal(record.Result, &flood) != nil {
			t.Fatalf("%+v", record)
		}
		accounted += flood.Refused
	}
	if accounted != calls || len(records) > 1050 {
		t.Errorf("%d records account for %d of %d calls", len(records), accounted, calls)
	}

	for range 20 {
		readme(w.Agent, w.Web)
	}
	readme(w.Agent, w.Web).Denied(policy.RuleMaxLogBytes)
	readme(w.As(guardtest.OtherUID), w.Web).Allowed()
	w.Advance(24 * time.Hour)
	readme(w.Agent, w.Web).Allowed()
}

func TestReceipts(t *testing.T) {
	w := guardtest.Start(t, "receipts: {enabled: true}")
	hash := w.Guard.Policy().Hash[:12]
	propose := func(repo *fakegithub.Repo, branch string) guardtest.Result {
		return w.Call("github_propose_change", repo, proposal(branch))
	}
	wantReceipt := func(repo *fakegithub.Repo, branch, description string) {
		t.Helper()
		if got := repo.Statuses(branch); len(got) != 1 || got[0].Context != "repoward/receipt" || got[0].Description != description {
			t.Errorf("the statuses are %+v, want %q", got, description)
		}
	}
	first := w.CallRaw("nope", "").AuditSeq
	public := propose(w.Web, "agent/a").Allowed()
	wantReceipt(w.Web, "agent/a", fmt.Sprintf("policy %s, audit %d-%d", hash, first, public.AuditSeq))

	distrust(w, w.Agent)
	held := propose(w.Vault, "agent/a").Held(policy.RuleUntrusted)
	w.Restart()
	private := w.Approve(held).Allowed()
	wantReceipt(w.Vault, "agent/a", fmt.Sprintf("policy %s, audit %d-%d, 1 denied, 1 escalated, private: yes, untrusted: yes", hash, first, private.AuditSeq))

	w.GitHub.Inject(fakegithub.Fault{Path: "*/statuses/*", Status: 403})
	w.Approve(propose(w.Vault, "agent/b")).Allowed()
	w.AuditFails = func(r audit.Record) bool { return r.Tool == audit.ActionReceipt }
	w.GitHub.ClearRequests()
	w.Approve(propose(w.Vault, "agent/c")).Allowed()
	if sent := strings.Join(w.Sent(), "\n"); strings.Contains(sent, "statuses") {
		t.Errorf("an unrecorded receipt was posted:\n%s", sent)
	}
}

func TestExplain(t *testing.T) {
	w := guardtest.Start(t)
	explain := func(principal, tool, arguments string, decision policy.Decision, rule policy.Rule) guard.Explanation {
		t.Helper()
		e, err := w.Guard.Explain(t.Context(), guardtest.Operator, guard.ScopeName{Principal: principal}, "", tool, []byte(arguments))
		if err != nil || e.Decision != decision || (policy.Verdict{Reasons: e.Reasons}).Rule() != rule {
			t.Errorf("%s %s: got %+v, %v", tool, arguments, e, err)
		}
		return e
	}
	const comment = `{"repo": "acme/web", "number": 1, "body": "x"}`
	if e := explain("agent", "github_get_file", `{"repo": "acme/vault", "path": "README.md"}`, policy.Allow, ""); !e.Gained.IsPrivate() {
		t.Errorf("it would gain %v", e.Gained)
	}
	explain("agent", "github_comment", comment, policy.Allow, "")
	explain("agent", "github_get_file", `{"repo": "acme/web", "path": ".env"}`, policy.Deny, policy.RuleDenyRead)
	explain("agent", "github_get_issue", `{"repo": "acme/web", "number": 9}`, policy.Failed, "github.not_found")
	explain("agent", "nope", `{}`, policy.Deny, policy.RuleToolUnknown)
	explain("ci", "github_comment", comment, policy.ApprovalRequired, policy.RuleUntrusted)
	readme(w.Agent, w.Vault).Allowed().Says("from now on")
	explain("agent", "github_comment", comment, policy.Deny, policy.RulePrivateToPublic)
	w.WantSent()
}
