package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// MaxReasonBytes is the longest reason for a denial.
const MaxReasonBytes = 1000

// lockPending returns a pending call with its lock.
func (g *Guard) lockPending(ctx context.Context, prefix string) (held state.Approval, unlock func(), err error) {
	if held, _, err = g.Approval(prefix); err != nil {
		return held, nil, err
	}
	if unlock, err = g.calls.Lock(ctx, held.Key); err != nil {
		return held, nil, err
	}
	if held, _, err = g.Approval(string(held.ID)); err == nil && held.Status != state.Pending {
		err = fmt.Errorf("its status is %s, %w", held.Status, ErrNotPending)
	}
	if err != nil {
		unlock()
	}
	return held, unlock, err
}

// ErrNotPending says that a held call has been decided already, or has expired.
var ErrNotPending = errors.New("not pending")

// Held is a held call with its text, while it has one.
type Held struct {
	state.Approval
	Sections []state.Section
}

// Stack returns all that approving a held call would carry out, in order. That call is the last.
func (g *Guard) Stack(prefix string) (stack []Held, err error) {
	last, _, err := g.Approval(prefix)
	if err != nil {
		return nil, err
	}
	chain, err := g.chainTo(last)
	for _, held := range chain {
		_, text, textErr := g.Approval(string(held.ID))
		stack, err = append(stack, Held{held, text.Sections}), cmp.Or(err, textErr)
	}
	return stack, err
}

func (o Operator) decided(action string, held state.Approval) *audit.Record {
	record := o.Did(action)
	record.Principal, record.Run, record.Repo, record.Approval = held.Principal, string(held.Run), held.Repo.String(), string(held.ID)
	return record
}

// Decided is what came of approving or denying a held call.
type Decided struct {
	state.Approval
	// Ahead are the calls that were tried first, and Result is that of the last call that was tried.
	Ahead  []state.Approval
	Result Result
	// Settled are the calls behind it that have been carried out or voided as a consequence.
	Settled []state.Approval
	// One of these is set if a follow-up was asked for.
	FollowUp      *state.FollowUp
	WhyNoFollowUp string
}

// Approve carries out a held call after those that it stands behind, and stops at the first that does not succeed.
// If it all does, the call's branch may carry on for followUp.
func (g *Guard) Approve(ctx context.Context, by Operator, prefix string, followUp time.Duration) (d Decided, err error) {
	if followUp < 0 || followUp > state.MaxFollowUp {
		return d, fmt.Errorf("a follow-up may last %.0fh at most", state.MaxFollowUp.Hours())
	}
	if d.Approval, _, err = g.Approval(prefix); err != nil {
		return d, err
	}
	chain, err := g.chainTo(d.Approval)
	if err != nil {
		return d, err
	}
	for _, ahead := range chain[:len(chain)-1] {
		one, err := g.approveOne(ctx, by, ahead.ID, 0)
		if d.Ahead, d.Result = append(d.Ahead, one.Approval), one.Result; one.Status == state.Done { // perhaps by another approver
			continue
		}
		d.Settled = g.settleBehind(ctx, one.Approval)
		d.Result.Text = fmt.Sprintf("%s, which this call builds on, did not succeed.\n%s", ahead.ID, d.Result.Text)
		d.Approval, _, _ = g.Approval(string(d.ID)) // only to show its status
		return d, err
	}
	last, err := g.approveOne(ctx, by, d.ID, followUp)
	if last.Ahead = d.Ahead; err == nil {
		last.Settled = g.settleBehind(ctx, last.Approval)
	}
	return last, err
}

// approveOne takes a held call through the five steps again, under the current policy and
// visibility. If GitHub or the disk fails before anything has landed, it is still pending.
func (g *Guard) approveOne(ctx context.Context, by Operator, id state.ApprovalID, followUp time.Duration) (d Decided, err error) {
	var unlock func()
	if d.Approval, unlock, err = g.lockPending(ctx, string(id)); err != nil {
		return d, err
	}
	defer unlock() // so that the agent gets the result only once any follow-up is there
	ctx, cancel := context.WithTimeout(ctx, tools.TimeFor(d.Tool))
	defer cancel()
	c, err := g.resume(d.Approval)
	if ahead, ended := endedAhead(err); ended {
		if d.Approval = g.void(d.Approval, ahead); d.Approval.Result != nil {
			d.Result, err = Result{Result: *d.Approval.Result, Approval: id}, nil
		}
		return d, err
	} else if err == nil {
		_, err = g.commit(ledger.Entry{Record: by.decided(audit.ActionApprove, d.Approval)})
	}
	if err != nil {
		return d, err
	}
	defer c.git.Close()
	c.facts.Approved, c.held.DecidedBy = true, by.Name
	d.Result = c.run(ctx)
	if d.Approval, _, err = g.Approval(string(id)); d.Status == state.Pending {
		d.Result.Text += "\nThe call is still pending, and can be approved again."
	}
	if d.Result = c.rules.fit(d.Result); followUp > 0 {
		d.FollowUp, d.WhyNoFollowUp = g.followUp(by, d.Approval, followUp)
	}
	return d, err
}

func (g *Guard) followUp(by Operator, held state.Approval, length time.Duration) (added *state.FollowUp, whyNot string) {
	now, err := g.Load(held.Subject())
	if err != nil || held.Status != state.Done {
		return nil, "the call has not been carried out"
	} else if why := now.WhyNoFollowUp(g.now()); why != "" {
		return nil, why
	}
	added = &state.FollowUp{FollowUp: held.Offer.FollowUp, Repo: held.Repo, Approval: held.ID, By: by.Name, Passkey: by.passkey, Until: g.now().UTC().Add(length)}
	record := by.decided(audit.ActionFollowUp, held)
	record.Args = audit.JSON(added)
	if _, err := g.commit(ledger.Entry{Subject: held.Subject(), Record: record, Event: state.FollowedUp{FollowUp: *added}}); err != nil {
		return nil, err.Error()
	}
	return added, ""
}

// Deny refuses a held call, which voids those behind it. The agent is told the reason.
func (g *Guard) Deny(ctx context.Context, by Operator, prefix, reason string) (d Decided, err error) {
	if len(reason) > MaxReasonBytes {
		return d, fmt.Errorf("the reason has %d bytes; the limit is %d", len(reason), MaxReasonBytes)
	}
	var unlock func()
	if d.Approval, unlock, err = g.lockPending(ctx, prefix); err != nil {
		return d, err
	}
	defer unlock()
	record := by.decided(audit.ActionDeny, d.Approval)
	record.Detail, _ = g.rules.Load().Scanner.Redact(reason)
	if _, err := g.commit(ledger.Entry{Subject: d.Subject(), Record: record, Event: state.Refused{By: by.Name, Reason: record.Detail}}); err != nil {
		return d, err
	}
	if d.Approval, _, err = g.Approval(string(d.ID)); err == nil {
		d.Settled = g.settleBehind(ctx, d.Approval)
	}
	return d, err
}
