package guard

import (
	"context"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// maxHeldBytes keeps held calls from filling the disk; nobody reviews more.
const maxHeldBytes = 8 << 20

// hold stores a call whole, for an operator.
func (c *call) hold(ctx context.Context) Result {
	p, now := c.proposal, c.g.now().UTC()
	if err := p.Complete(ctx); err != nil {
		return c.fail(err)
	}
	text := state.Content{Arguments: c.Canonical, Sections: p.Sections}
	if size := len(audit.JSON(text)); size > maxHeldBytes {
		return c.fail(policy.Refuse(policy.RuleTooLargeToHold, "This call needs approval, and with its diff has %d bytes; at most %d can be held. Split it.", size, maxHeldBytes))
	}
	held := state.Approval{
		Call: c.logged(), ID: state.ApprovalID(newID("apr_")), Status: state.Pending, Visibility: c.facts.Repo.Visibility,
		Summary: p.Summary, Warnings: p.Warnings, Reasons: c.verdict.Reasons, Pins: p.Pins,
		Labels: *c.facts.Labels, Touch: c.shown.Labels, Created: now, Expires: now.Add(c.rules.Approvals.TTL),
		Writer: c.writer(), Behind: state.ApprovalID(p.Change.Behind),
	}
	if f := c.verdict.FollowUp; f != nil {
		held.Offer = &state.Offer{FollowUp: *f, News: c.scope.News.For(state.BranchIn(f.RepoID, f.Branch))}
	}
	if p.Leaves != nil {
		held.Branch, held.Head, text.Leaves = p.Change.Effects.Branch, p.Head, *p.Leaves
	}
	for _, ahead := range c.stack { // it cannot outlast a call that it needs
		if ahead.ID == held.Behind && ahead.Expires.Before(held.Expires) {
			held.Expires = ahead.Expires
		}
	}
	if run := c.facts.Run; run != nil {
		held.Facts = new(*run)
		held.Facts.Drawn = *c.facts.Usage
		held.Facts.Drawn.Writes, held.Facts.Drawn.Pending = 0, 0
	}
	result := c.answer(c.g.pendingResult(held, policy.Denial(held.Reasons).List()), state.Held{Approval: held, Content: text})
	if result.Decision == policy.ApprovalRequired && c.g.onHeld != nil {
		c.g.onHeld(held)
	}
	return result
}
