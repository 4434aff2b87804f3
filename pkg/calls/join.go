package calls

import (
	"bytes"
	"cmp"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/policy"
)

// batch is consecutive calls, of which some still wait for later records.
type batch struct {
	calls []*Call
	// held is by approval, and sent by the seq of the intent.
	held map[string]*Call
	sent map[uint64]*Call
}

func newBatch() *batch { return &batch{held: map[string]*Call{}, sent: map[uint64]*Call{}} }

func (b *batch) isWaiting() bool { return len(b.held)+len(b.sent) > 0 }

// mayFollow tells, far faster than decoding could, which lines may be later records of the batch's calls.
func (b *batch) mayFollow(line []byte) bool {
	return len(b.held) > 0 && bytes.Contains(line, []byte(`val":"apr_`)) || len(b.sent) > 0 && bytes.Contains(line, []byte(`"phase":"outcome"`))
}

func startsRun(r audit.Record) bool {
	return r.Phase == audit.PhaseOperator && r.Tool == audit.ActionRunStart
}

// begin adds a call if r is its first record.
func (b *batch) begin(r audit.Record) {
	if startsRun(r) {
		c := newCall(r)
		c.answer(r)
		c.Launcher, c.Reason = r.Operator, r.Detail
		b.calls = append(b.calls, c)
	}
	if r.Phase != audit.PhaseDecision && r.Phase != audit.PhaseIntent {
		return
	}
	holds := r.Decision == string(policy.ApprovalRequired)
	if r.Approval != "" && !holds {
		return
	}
	var in policy.Input
	if holds || r.Phase == audit.PhaseIntent {
		in = policy.ParseInput(r.Input)
	}
	// An agent that asks after a held call gets the same answer, but the rules are not applied again.
	if holds && (in.Decision == policy.Allow || b.held[r.Approval] != nil) {
		return
	}
	c := newCall(r)
	c.answer(r)
	c.judged(r, in)
	if b.calls = append(b.calls, c); holds {
		b.held[r.Approval] = c
	} else if r.Phase == audit.PhaseIntent {
		b.sent[r.Seq] = c
	}
}

// follow applies r to the call that it is a later record of, if any.
func (b *batch) follow(r audit.Record) {
	if c := b.sent[r.Intent]; c != nil {
		if c.answer(r); c.Outcome != Unknown { // or else there will be a second outcome
			delete(b.sent, r.Intent)
		}
	} else if c := b.held[r.Approval]; c != nil && c.followHeld(r) {
		delete(b.held, r.Approval)
	}
}

// followHeld reports whether nothing more can become of the call.
func (c *Call) followHeld(r audit.Record) (over bool) {
	switch r.Phase {
	case audit.PhaseOperator:
		if r.Decision != string(policy.Allow) || r.Tool != audit.ActionApprove && r.Tool != audit.ActionDeny {
			return false
		}
		if c.Approver, c.Passkey, c.Decided = r.Operator, r.Passkey, &r.TS; r.Tool == audit.ActionDeny {
			c.Outcome, c.Reason = Denied, r.Detail
		}
	case audit.PhaseSystem:
		switch r.Rule {
		case audit.EventHeldVoid:
			c.Outcome, c.Approver, c.Via, c.Decided = Void, r.DecidedBy, ViaStack, &r.TS
		case audit.EventHeldExpired:
			c.Outcome, c.Decided = Expired, cmp.Or(c.Decided, &r.TS)
		}
	case audit.PhaseOutcome:
		c.answer(r)
	default:
		// The others are the agent collecting a result, which changes nothing.
		if in := policy.ParseInput(r.Input); in.Resumed {
			c.answer(r)
			c.judged(r, in)
		}
	}
	// One that failed may be approved again, or finished.
	return c.Outcome != Pending && c.Outcome != Unknown && c.Outcome != Failed
}
