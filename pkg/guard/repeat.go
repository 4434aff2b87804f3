package guard

import (
	"cmp"
	"context"
	"fmt"

	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/origin"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// answerRepeat answers a call that is identical to an earlier one, if that one
// is held, may have landed, or landed and still applies. It needs the call's lock.
func (c *call) answerRepeat(ctx context.Context) (result Result, answered bool) {
	earlier, err := c.g.resolveUnknownWrite(ctx, c.key())
	switch write := earlier.Write; {
	case err != nil:
		return c.answer(Result{Result: c.g.resultOf(err), Approval: cmp.Or(write, &state.Write{}).Approval}, nil), true
	case earlier.Held != nil && !earlier.Held.IsOver(c.g.now()):
		return c.collect(ctx, c.g.advance(ctx, *earlier.Held)), true
	case write == nil || !write.IsReplayable(c.g.now(), c.rules.Limits.IdempotencyWindow):
		return Result{}, false
	}
	// No label is loaded: the write was judged when it was made, and nothing is sent now.
	write, applies := *earlier.Write, false
	if err := c.gather(ctx, func(ctx context.Context) (err error) {
		applies, err = c.repo.StillApplies(ctx, *write.Probe, write.Landed)
		return err
	}); err != nil {
		return c.refuse(ctx, err), true
	} else if !applies {
		c.facts.Repo, c.stage = nil, policy.StageStatic // it starts again as a new write
		return Result{}, false
	}
	if result = c.answer(Result{Result: write.Result.Replayed(), Approval: write.Approval}, nil); write.Undelivered {
		c.delivered(result, state.Subject{Key: write.Key})
	}
	return result, true
}

// collect tells the agent where its held call stands. It needs the held call's lock.
func (c *call) collect(ctx context.Context, held state.Approval) Result {
	result := Result{Approval: held.ID}
	switch {
	case held.Status == state.Pending && !held.Unfinished:
		return c.answer(c.g.pendingResult(held, "It is still waiting."), nil) // the reasons name reads that a reset scope has not made
	case held.Status == state.Running:
		result.Result = c.g.resultOf(outcomeUnknown("its outcome is not known yet"))
		return c.answer(result, nil)
	case held.Status == state.Expired:
		result.Result = c.g.resultOf(policy.Refuse(policy.RuleApprovalExpired, "%s has expired, and %s. Make the call again to ask anew.", held.ID, held.Sent()))
		return c.answer(result, nil)
	}
	if result.Result, c.shown.Labels = c.storedResult(held), held.Touch; held.Collected {
		result.Result = result.Replayed()
	}
	result.Text += whoDecided(held)
	if result.Superseded = held.Status == state.Done && c.isSuperseded(ctx, held); result.Superseded {
		result.Text += "\nIt has since been changed or undone on GitHub. Making the call again would be a new write."
	}
	if now, err := c.g.Load(held.Subject()); err == nil {
		for _, f := range c.g.inForce(now.Scope.FollowUps) {
			if f.Approval == held.ID {
				result.Text += "\n" + tools.FollowUpMeans(f)
			}
		}
	}
	if result = c.answer(result, nil); held.Status != state.Pending && !held.Collected {
		c.delivered(result, held.Subject())
	}
	return result
}

// storedResult is a held call's result. Its text quotes the call's branch and paths, so
// if an untrusted agent chose those, a scope that has been reset since gets only the facts.
func (c *call) storedResult(held state.Approval) state.Result {
	result := *held.Result
	labels, writer := c.before()
	switch {
	case !held.Labels.IsUntrusted() || held.Writer == writer || labels.IsFullyUntrusted() && held.Writer == "" || held.Status == state.Denied:
	case result.Decision == policy.Allow:
		return state.Landed{Number: result.Meta.Number, SHA: result.Meta.SHA, URL: result.Meta.URL}.Result("The call was carried out.")
	default:
		result.Text = fmt.Sprintf("%s did not finish (%s). An earlier, untrusted agent made it, so the reason is not shown. Ask the user.", held.ID, result.Rule)
	}
	return result
}

// delivered notes that the agent has a result, once the telling is recorded. Failing only keeps the result for longer.
func (c *call) delivered(result Result, subject state.Subject) {
	if result.AuditSeq != 0 && result.Rule != policy.RuleDaemonUnavailable {
		_, _ = c.g.commit(ledger.Entry{Subject: subject, Event: state.Delivered{}})
	}
}

// isSuperseded reports whether what an approved call wrote is known to apply no longer. Hours may have passed.
func (c *call) isSuperseded(ctx context.Context, held state.Approval) bool {
	now, err := c.g.Load(held.Subject())
	if err != nil || now.Write == nil || now.Write.Approval != held.ID || now.Write.Result == nil {
		return false
	}
	repo := c.g.repoOf(held.Call)
	// A repository that has since become non-public would cost a label, which the result is not worth.
	if facts, err := origin.RepoFacts(ctx, repo); err != nil || facts.Visibility != policy.Public && !held.Touch.IsPrivate() {
		return false
	}
	applies, err := repo.StillApplies(ctx, *now.Write.Probe, now.Write.Landed)
	return err == nil && !applies
}
