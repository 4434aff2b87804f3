package guard

import (
	"crypto/rand"
	"errors"
	"strings"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// newID has 60 random bits, which an operator can still type the start of.
func newID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:12]) }

// answer ends a call that sends nothing. Its labels, its record and any event
// are durable before the result is returned, or else the result is an error.
func (c *call) answer(result Result, event state.Event) Result {
	done, err := c.g.commit(c.entry(audit.PhaseDecision, result, event))
	c.count(done.Seq, result.Decision)
	if _, logFailed := errors.AsType[ledger.LogError](err); logFailed {
		return Result{Result: c.g.resultOf(err)}
	} else if err != nil { // the state could not be stored, so show nothing and record that
		c.shown, c.origins = ledger.Shown{}, nil
		failed := Result{Result: c.g.resultOf(err)}
		if done.Seq != 0 {
			failed.Approval = result.Approval
		}
		return c.answer(failed, nil)
	}
	if result.AuditSeq = done.Seq; result.page != nil {
		notice := tools.Notice(c.rules.Policy, done.Before, done.After)
		result.Text, result.Data, result.page = result.page.Text(notice), result.page.Data(notice), nil
	}
	return result
}

// fail answers with an error, and with nothing that could set a label.
func (c *call) fail(err error) Result { return c.answer(Result{Result: c.g.resultOf(err)}, nil) }

// settle answers a write that sends nothing. If it was held, that ends it with this status.
func (c *call) settle(status state.Status, result state.Result) Result {
	if c.held == nil {
		return c.answer(Result{Result: result}, nil)
	}
	return c.answer(Result{Result: result, Approval: c.held.ID}, state.Settled{Approver: c.approver(), Status: status, Result: result})
}

func (c *call) approver() state.Approver {
	return state.Approver{By: c.held.DecidedBy, Touch: c.shown.Labels}
}

// intend makes the intent to write durable, and in return gets the permit.
func (c *call) intend() (*ledger.Permit, Result) {
	event := state.Intended{Write: state.Write{
		Call: c.logged(), Labels: *c.facts.Labels, Writer: c.writer(), Public: c.facts.Repo.Visibility == policy.Public, Done: c.proposal.Done, Files: c.proposal.Files,
	}}
	switch {
	case c.held != nil:
		event.Approver, event.Write.Approval = c.approver(), c.held.ID
		event.Write.Writer = c.held.Writer
	case c.verdict.Waiver == policy.WaiverUnattended:
		event.Write.Drew = c.facts.Change.Effects.Answer.Kind
	case c.verdict.Waiver == policy.WaiverThreads:
		event.Write.Drew, event.Write.DrewOn = c.facts.Change.Effects.Answer.Kind, c.thread()
	}
	intent := Result{Result: state.Result{Decision: policy.Allow}, Approval: event.Write.Approval}
	permit, done, err := c.g.ledger.Intend(c.entry(audit.PhaseIntent, intent, event), c.verdict)
	if c.count(done.Seq, policy.Allow); err != nil {
		return nil, c.answer(Result{Result: c.g.resultOf(err), Approval: intent.Approval}, nil)
	}
	return permit, Result{}
}
