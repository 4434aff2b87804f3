package ledger

import (
	"cmp"
	"errors"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// Permit is the only way to send writes. It holds the very values that the
// rules allowed, exists only once their intent is durable, and works once.
type Permit struct {
	ledger *Ledger
	entry  state.Write
	writes []effect.Write
}

// Intend commits an entry whose event is state.Intended, and returns the permit for the verdict's writes.
func (l *Ledger) Intend(e Entry, verdict policy.Verdict) (*Permit, Committed, error) {
	intended, ok := e.Event.(state.Intended)
	writes := verdict.Writes()
	if e.Approval != "" {
		now, err := l.Load(e.Subject)
		if err != nil || now.Held == nil {
			return nil, Committed{}, cmp.Or(err, state.ErrOutOfTurn)
		}
		writes = writes[min(len(now.Held.Labelled), len(writes)):] // a person may have undone those since
	}
	if !ok || len(writes) == 0 || e.Record == nil {
		return nil, Committed{}, errors.New("no write has been allowed")
	}
	intended.Write.Steps = len(writes)
	for _, write := range writes {
		if step := write.Footprint().Step(); step != "" {
			intended.Write.Labelling = append(intended.Write.Labelling, step)
		}
	}
	e.Event = intended
	done, err := l.Commit(e)
	if err != nil {
		if done.Seq != 0 {
			l.owe(unsent(*e.Record, done.Seq, "its intent could not be stored"))
		}
		return nil, done, err
	}
	intended.Write.Intent = done.Seq
	return &Permit{l, intended.Write, writes}, done, nil
}

// Repo returns the repository that the writes were judged for.
func (p *Permit) Repo() name.Repo { return p.entry.Repo }

// Attempt is what became of a permit's writes.
type Attempt struct {
	Entry  state.Write
	Landed state.Landed
	Err    error
	// Steps counts those that landed.
	Steps int
}

// Spend has send carry out each write in turn, until one fails. send must call
// journal just before the request that makes the write real, and stop if that fails.
func (p *Permit) Spend(send func(write effect.Write, journal func(state.Probe) error) (state.Landed, error)) Attempt {
	attempt, writes := Attempt{Entry: p.entry, Err: errors.New("the permit is spent")}, p.writes
	p.writes = nil
	for _, write := range writes {
		trace := state.TraceOf(write.Footprint())
		if attempt.Landed, attempt.Err = send(write, func(probe state.Probe) error {
			next, err := p.ledger.apply(p.entry.Subject(), state.Sending{Step: attempt.Steps + 1, Probe: probe, Trace: trace, Commit: attempt.Entry.Commit}, 0)
			if err == nil {
				attempt.Entry = *next.Write
			}
			return err
		}); attempt.Err != nil {
			break
		}
		if attempt.Steps++; trace.Commits {
			attempt.Entry.Commit = attempt.Landed.SHA
		}
	}
	return attempt
}
