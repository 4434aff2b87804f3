package guard

import (
	"context"
	"errors"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// resume makes a held call into a call again.
func (g *Guard) resume(held state.Approval) (*call, error) {
	c := g.newCall(held.Caller)
	_, text, err := g.Approval(string(held.ID))
	switch {
	case err != nil:
		return nil, err
	case text.Arguments == nil:
		return nil, errors.New("its content is gone")
	case c.rules.Mode == policy.ModeDryRun:
		return nil, errors.New("the policy has mode: dry_run, so nothing can be sent; the call is still pending")
	}
	if held.Pins, err = g.pinsOf(held); err != nil {
		return nil, err
	}
	c.Call, c.stage = tools.Parse(held.Tool, text.Arguments, c.rules.Inspector), policy.StageStatic
	c.held, c.facts.Run, c.git = &held, held.Facts, tools.HeldGit(g.Reader, held.ID)
	return c, nil
}

// checkPins fails if a held call is no longer the one that the approver saw.
func (c *call) checkPins() error {
	if c.held != nil && c.proposal != nil { // Explain has a stand-in for one, even for a read
		if pin, changed := c.held.Pins.Changed(c.proposal.Pins); changed {
			return github.Errorf(github.Conflict, "Its %s is no longer the same.", pin)
		}
	}
	return nil
}

// refuseHeld ends an approved call that cannot be sent, unless it may be later.
func (c *call) refuseHeld(err error) Result {
	result := Result{Result: c.rules.layout().Explain(c.g.resultOf(err), err), Approval: c.held.ID}
	settled := state.Settled{Approver: c.approver(), Status: state.Failed}
	switch {
	case !c.facts.Approved: // it was only tried; an operator who approves it is told what is wrong
		return result
	case statusAfter(err) == state.Pending:
		return c.answer(result, nil)
	case c.verdict.Decision == policy.Deny:
		settled.Result = c.g.resultOf(withoutReads(c.verdict.Reasons))
		settled.Result.Text += "\nOf this call, " + c.held.Sent() + "."
	default:
		result.Result = c.g.resultOf(policy.Refuse(policy.RuleApprovalStale,
			"Things have changed since the call was held, and %s. Read the current state before asking again. %s", c.held.Sent(), err))
		settled.Status, settled.Result = state.Stale, result.Result
	}
	return c.answer(result, settled)
}

// advance carries out a pending call that needs no operator any more: one that
// was approved and failed half-way, or a merge that a review on GitHub approves
// by now. It returns the approval as it then stands, and needs the call's lock.
func (g *Guard) advance(ctx context.Context, held state.Approval) state.Approval {
	if chain, err := g.chainTo(held); err == nil && held.Status == state.Pending { // a crash may have kept it from being voided
		_, err := g.pinsOf(chain[0])
		if ahead, ended := endedAhead(err); ended {
			return g.void(held, ahead)
		}
	}
	byReview := held.Tool == policy.MergeTool && g.Policy().Approvals.GitHubReview.Enabled
	if held.Status != state.Pending || !byReview && !held.Unfinished {
		return held
	}
	if byReview {
		return g.retry(ctx, held, "a review on GitHub")
	}
	return g.retry(ctx, held, held.DecidedBy)
}

// retry carries out a pending call if the rules now allow it with no further approval. It needs the call's lock.
func (g *Guard) retry(ctx context.Context, held state.Approval, by string) state.Approval {
	c, err := g.resume(held)
	if err != nil {
		return held
	}
	defer c.git.Close()
	c.facts.Approved, c.held.DecidedBy = held.Unfinished, by
	result := c.run(ctx)
	now, _, err := g.Approval(string(held.ID))
	if err != nil {
		now = held
		now.Status = state.Running
	} else if now.Status == state.Pending && now.Unfinished && result.Decision == policy.Failed {
		now.Result = &result.Result
	}
	return now
}
