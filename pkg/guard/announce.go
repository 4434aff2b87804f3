package guard

import (
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// What the agent, the webhook and the log are told of where a held call is decided, and by whom.

// PageOf returns the URL of a held call's page, or "" while the gateway is off. The link grants nothing.
func (g *Guard) PageOf(id state.ApprovalID) string {
	if origin := g.Policy().Gateway.URL; origin != "" {
		return origin + "/approvals/" + string(id)
	}
	return ""
}

// announceEnd calls OnEnded if the entry, which has just been committed, ended its held call.
func (g *Guard) announceEnd(entry ledger.Entry) {
	// What happens to a call after its end has no record, apart from a follow-up.
	if g.onEnded == nil || entry.Record == nil || entry.Record.Tool == audit.ActionFollowUp {
		return
	}
	if now, err := g.Load(entry.Subject); err == nil && now.Held != nil && now.Held.Status != state.Pending && now.Held.Status != state.Running {
		g.onEnded(*now.Held)
	}
}

// whoDecided returns a line to add to a held call's result.
func whoDecided(held state.Approval) string {
	switch {
	case held.DecidedBy == "":
		return ""
	case held.Status == state.Denied:
		return "\nDenied by " + held.DecidedBy + "."
	}
	return "\nApproved by " + held.DecidedBy + "."
}

// nameApprover adds who stands behind a call, so that nobody has to search the log for that.
func (c *call) nameApprover(record *audit.Record) {
	if c.held != nil {
		record.DecidedBy = c.held.DecidedBy
	}
	if c.verdict.Waiver != policy.WaiverFollowUp || c.verdict.Decision != policy.Allow || c.facts.Approved {
		return
	}
	for _, f := range c.scope.FollowUps {
		if f.Key() == state.BranchIn(c.facts.Repo.ID, c.facts.Change.Work.Branch) {
			record.DecidedBy, record.FollowUp = f.By, string(f.Approval)
		}
	}
}
