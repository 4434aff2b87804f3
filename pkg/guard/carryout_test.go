package guard_test

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/policy"
)

// The agent that collects a refusal after a reset has made none of the reads that caused it.
func TestARefusedApprovalNamesNoReadsToTheAgent(t *testing.T) {
	for rule, row := range map[policy.Rule]struct {
		meanwhile func(*world)
		names     string
	}{
		policy.RuleUntrusted:       {func(w *world) { w.Reload("flow: {on_untrusted: deny}") }, "mallory"},
		policy.RuleSingleRepo:      {func(w *world) { w.Reload("flow: {single_repo: true}") }, "acme/vault"},
		policy.RulePrivateToPublic: {func(w *world) { w.Wiki.SetVisibility(fakegithub.Public) }, "acme/vault"},
	} {
		t.Run(string(rule), func(t *testing.T) {
			w := guardtest.Start(t)
			distrust(w, w.Agent)
			readme(w.Agent, w.Vault).Allowed()
			held := w.Comment(w.Wiki, "the held text")
			row.meanwhile(w)
			w.Approve(held).Denied(rule).Says(row.names)
			if _, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, false); err != nil {
				t.Fatal(err)
			}
			w.Call("wait_for_approval", nil, args{"approval_id": held.Approval}).Denied(rule).Omits("mallory", "acme/vault")
			w.WantSent()
		})
	}
}

func TestApprovalDoesNotRenewASpentAllowance(t *testing.T) {
	for tool, first := range map[string]string{"github_comment": "issues/2/comments", "github_review_pull_request": "pulls/2/reviews"} {
		t.Run(tool, func(t *testing.T) {
			w := guardtest.Start(t, triagerPolicy...)
			number, head := forksPull(w)
			run := w.StartRun(launch.Spec{Trigger: nameOf(w.Web), Number: number})
			say := func(body string) guardtest.Result {
				if tool == "github_comment" {
					return answer(w, run, body)
				}
				return run.Call(tool, w.Web, args{"number": number, "head_sha": head, "body": body})
			}
			say("one").Allowed()
			beyond := say("two").Held(policy.RuleUntrusted)
			w.Reload(append([]string{"flow: {on_untrusted: deny}"}, triagerPolicy...)...)
			w.Approve(beyond).Denied(policy.RuleUntrusted)
			w.WantSent("POST /repos/acme/web/" + first)
		})
	}
}

func TestTheAllowanceHoldsForACallThatAnotherRuleHeld(t *testing.T) {
	w := guardtest.Start(t, append([]string{"flow: {on_untrusted: deny}"}, triagerPolicy...)...)
	run := w.StartRun(launch.Spec{Trigger: nameOf(w.Vault), Number: 1, Checkout: nameOf(w.Wiki)})
	w.Approve(run.Comment(w.Vault, "an answer").Held(policy.RulePrivateToPrivate)).Allowed()
	w.WantSent("POST /repos/acme/vault/issues/1/comments")
}
