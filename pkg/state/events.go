package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// Read adds labels to a caller's scope.
type Read struct {
	Labels flow.Labels
	Caller Caller
}

func (e Read) apply(s *State, _ Moment) error {
	s.Scope.Labels, _ = s.Scope.Labels.Join(e.Labels)
	if c := e.Caller; c.Run == "" && (c.Workspace != "" || c.Group != 0) {
		s.Scope.Owner = Caller{UID: c.UID, Group: c.Group, Workspace: c.Workspace}
	}
	return nil
}

// Cleared ends the scope's labels and follow-ups, by a reset or by flow.window.
type Cleared struct{}

func (Cleared) apply(s *State, _ Moment) error {
	s.Scope = Scope{Clearings: s.Scope.Clearings + 1}
	return nil
}

// Idle starts flow.window, or with a zero time stops it.
type Idle struct{ Since time.Time }

func (e Idle) apply(s *State, _ Moment) error {
	s.Scope.IdleSince = e.Since
	return nil
}

// Counted adds a call to the tally for receipts.
type Counted struct {
	Seq    uint64
	Denied bool
}

func (e Counted) apply(s *State, _ Moment) error {
	if s.Scope.Tally.FirstSeq == 0 {
		s.Scope.Tally = Tally{FirstSeq: e.Seq}
	}
	if e.Denied {
		s.Scope.Tally.Denied++
	}
	return nil
}

// RunStarted makes a run, with the labels that it starts with.
type RunStarted struct {
	Run    Run
	Labels flow.Labels
}

func (e RunStarted) apply(s *State, at Moment) error {
	s.Run, s.Scope = &e.Run, Scope{Labels: e.Labels, Tally: Tally{FirstSeq: at.Seq}}
	return nil
}

// RunEnded makes a run's token useless. Its held calls stay.
type RunEnded struct{}

func (RunEnded) apply(s *State, _ Moment) error {
	if s.Run == nil {
		return ErrOutOfTurn
	}
	s.Run, s.Budget = nil, Budget{}
	return nil
}

// Held stores a call for approval, and charges the budget.
type Held struct {
	Approval Approval
	Content  Content
}

func (e Held) apply(s *State, at Moment) error {
	e.Approval.Status, e.Approval.Seq = Pending, at.Seq
	s.Held = &e.Approval
	s.Budget.charge(e.Approval.Caller, at.Now)
	s.Scope.Tally.Escalated++
	return nil
}

// Refused is an operator's refusal of a held call.
type Refused struct{ By, Reason string }

func (e Refused) apply(s *State, at Moment) error {
	if !s.isPending() {
		return ErrOutOfTurn
	}
	text := fmt.Sprintf("DENIED %s: An operator refused %s, and %s. Do not ask again; tell the user.", policy.RuleApprovalDenied, s.Held.ID, s.Held.Sent())
	if e.Reason != "" {
		text += "\nThe reason: " + e.Reason
	}
	s.Held.DecidedBy = e.By
	s.decide(Denied, Result{Decision: policy.Deny, Rule: policy.RuleApprovalDenied, Text: text}, at)
	return nil
}

// Approver is who let a held call go ahead, and the label that its result then carries.
type Approver struct {
	By    string
	Touch flow.Labels
}

func (a Approver) approve(s *State) error {
	if !s.isPending() {
		return ErrOutOfTurn
	}
	s.Held.DecidedBy = a.By
	s.Held.Touch, _ = s.Held.Touch.Join(a.Touch)
	return nil
}

// Settled ends an approved call that sends nothing: it is stale, is now forbidden, or has nothing left to do.
type Settled struct {
	Approver
	Status Status
	Result Result
}

func (e Settled) apply(s *State, at Moment) error {
	err := e.approve(s)
	if err == nil {
		s.decide(e.Status, e.Result, at)
	}
	return err
}

// Intended opens a journal entry. It uses up the write's approval, or else charges the budget.
type Intended struct {
	Approver
	Write Write
	// Free is set for the daemon's own writes.
	Free bool
}

func (e Intended) apply(s *State, at Moment) error {
	if s.IsSending() {
		return ErrOutOfTurn
	}
	e.Write.Intent = at.Seq
	if s.Write = &e.Write; e.Free {
		return nil
	} else if e.Write.Approval == "" {
		s.Budget.charge(e.Write.Caller, at.Now)
		s.Budget.draw(e.Write, 1)
		return nil
	}
	err := e.approve(s)
	if err == nil {
		s.Held.Status = Running
	}
	return err
}

// Sending comes just before the request that makes step number Step, from 1, real.
type Sending struct {
	Step  int
	Probe Probe
	Trace Trace
	// Commit is the one that an earlier step made.
	Commit name.SHA
}

func (e Sending) apply(s *State, at Moment) error {
	if !s.IsSending() {
		return ErrOutOfTurn
	}
	s.Write.Step, s.Write.Probe, s.Write.Trace, s.Write.Sent = e.Step, &e.Probe, e.Trace, at.Now
	if s.Write.Commit = e.Commit; e.Trace.Commits {
		s.Write.Commit = e.Probe.SHA
	}
	return nil
}

// Ended closes a journal entry.
type Ended struct {
	// Status is Done if all of it landed, Pending if the same call may succeed later, or else Stale or Failed.
	Status Status
	Result Result
	Landed Landed
	// Commit is the one that any of its steps made.
	Commit name.SHA
	// Steps counts those that landed. Abandoned says that it will never be known whether the last one did.
	Steps     int
	Abandoned bool
	// Refused says that GitHub itself turned the last request down.
	Refused bool
	// Undelivered says that no caller is there to receive the result.
	Undelivered bool
}

func (e Ended) apply(s *State, at Moment) error {
	if !s.IsSending() {
		return ErrOutOfTurn
	}
	write := s.Write
	write.Commit = cmp.Or(e.Commit, write.Commit)
	if e.Status == Done {
		write.Result, write.Landed, write.Answered, write.Undelivered = &e.Result, e.Landed, at.Now, e.Undelivered
	} else if s.Write = nil; e.Steps == 0 && !e.Abandoned {
		s.Budget.draw(*write, -1)
	}
	switch held := s.Held; {
	case held == nil:
	case e.Status != Done && e.Steps > 0: // what remains was approved too
		held.Status, held.Unfinished, held.Result = Pending, true, &e.Result
		held.Labelled = slices.Concat(held.Labelled, write.Labelling[:min(e.Steps, len(write.Labelling))])
		if !write.Commit.IsZero() {
			held.Commit, held.Pins = write.Commit, held.Pins.after(write.Commit)
		}
	case e.Landed.OnlyBranch:
		held.Status, held.Unfinished, held.Result, held.Pins = Pending, true, &e.Result, held.Pins.beforeCommit(write.Probe.Parent)
	case e.Status == Pending:
		if held.Status = Pending; !held.Unfinished {
			held.DecidedBy = ""
		}
	default:
		if e.Status != Done && held.Unfinished {
			e.Result.Text += "\nOf the whole call, " + held.Sent() + "."
		}
		if s.decide(e.Status, e.Result, at); e.Status == Done {
			held.Head = cmp.Or(write.Commit, held.Commit, held.Head)
		}
	}
	return nil
}

// Delivered says that a caller has the result, so the idempotency window starts.
// A held call stops catching identical ones, and the journal takes over.
type Delivered struct{}

func (Delivered) apply(s *State, at Moment) error {
	if s.Held != nil {
		s.Held.Collected = true
	}
	if s.Write != nil && (s.Held == nil || s.Write.Approval == s.Held.ID) {
		s.Write.Answered, s.Write.Undelivered = at.Now, false
	}
	return nil
}

// TimedOut ends a held call that is past its time.
type TimedOut struct{}

func (TimedOut) apply(s *State, at Moment) error {
	if s.Held == nil || !s.Held.IsOver(at.Now) {
		return ErrOutOfTurn
	}
	*s.Held = s.Held.At(at.Now)
	return nil
}
