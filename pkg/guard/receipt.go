package guard

import (
	"context"
	"fmt"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// count keeps a scope's tally for its receipts. That costs a sync for each denial, so it is off without them.
func (c *call) count(seq uint64, decision policy.Decision) {
	if seq == 0 || !c.rules.Receipts.Enabled || c.caller.Principal == "" || c.verdict.Rule() == policy.RuleRunRequired {
		return
	}
	subject, denied := state.Subject{Scope: c.caller.Scope()}, decision == policy.Deny
	if now, err := c.g.Load(subject); err == nil && (now.Scope.Tally.FirstSeq == 0 || denied) {
		_, _ = c.g.commit(ledger.Entry{Subject: subject, Event: state.Counted{Seq: seq, Denied: denied}}) // a receipt only points to the log
	}
}

// postReceipt puts a status on the commit that a write made or proposed. Its failure is only recorded.
func (g *Guard) postReceipt(ctx context.Context, write state.Write, commit name.SHA, lastSeq uint64) {
	p := g.Policy()
	if !p.Receipts.Enabled || commit.IsZero() || !write.Trace.Commits && write.Trace.Posts != flow.Thread {
		return
	}
	now, err := g.Load(state.Subject{Scope: write.Scope()})
	if err != nil {
		return
	}
	receipt := github.NewReceipt(commit, p.Hash, write, now.Scope.Tally, lastSeq)
	own := state.Write{Call: write.Call}
	own.Key, own.Tool = write.Scope().Calls()+state.CallKey(fmt.Sprint(audit.ActionReceipt, lastSeq)), audit.ActionReceipt
	own.Args = audit.JSON(map[string]string{"sha": commit.String(), "description": receipt.Description})
	intent := recordOf(own.Call, audit.PhaseIntent, Result{Result: state.Result{Decision: policy.Allow, Meta: state.Meta{SHA: commit}}})
	intent.Policy = p.Hash
	g.withLock(ctx, own.Key, callTimeout, func(ctx context.Context) {
		permit, _, err := g.ledger.Intend(ledger.Entry{Subject: own.Subject(), Record: intent, Event: state.Intended{Write: own, Free: true}}, policy.DecideReceipt(p, receipt))
		if err != nil || g.act(ctx, g.repoOf(own.Call), permit).Decision.IsError() {
			g.log.Warn("cannot post a receipt", "repo", own.Repo)
		}
	})
}
