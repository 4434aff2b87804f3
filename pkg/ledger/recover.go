package ledger

import (
	"maps"
	"slices"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// A record comes before the event that it announces, and a crash or a failing disk can part the two.

// recover applies the refusals and ends of runs that the state lacks, and
// gives an outcome to each intent that never reached the journal.
func (l *Ledger) recover(latest []audit.Record) error {
	open := map[uint64]audit.Record{}
	for _, record := range latest {
		if record.Phase == audit.PhaseIntent {
			open[record.Seq] = record
		} else if record.Phase == audit.PhaseOutcome {
			delete(open, record.Intent)
		} else if err := l.redo(record); err != nil {
			return err
		} else if err := l.redoRevocation(record); err != nil {
			return err
		}
	}
	if err := l.View(func(tx *store.Tx) {
		for _, entry := range store.Writes.Scan(tx, "") {
			delete(open, entry.Intent) // the guard looks for it on GitHub
		}
	}); err != nil {
		return err
	}
	for _, seq := range slices.Sorted(maps.Keys(open)) {
		if _, err := l.append(unsent(open[seq], seq, "repowardd stopped before it sent anything")); err != nil {
			return err
		}
	}
	return nil
}

// redo takes a record's step, unless that has been taken and so is out of turn.
func (l *Ledger) redo(record audit.Record) error {
	subject := state.Subject{Scope: state.ScopeID(record.Run), Approval: state.ApprovalID(record.Approval)}
	event := map[string]state.Event{
		audit.ActionDeny: state.Refused{By: record.Operator, Reason: record.Detail}, audit.ActionRunEnd: state.RunEnded{},
	}[record.Tool]
	if event == nil || record.Phase != audit.PhaseOperator || record.Decision != string(policy.Allow) {
		return nil
	}
	old, err := l.Load(subject)
	if _, outOfTurn := state.Step(old, event, l.moment(record.Seq)); err == nil && outOfTurn == nil {
		_, err = l.apply(subject, event, record.Seq)
	}
	return err
}

// unsent returns the outcome of an intent for which nothing was sent.
func unsent(intent audit.Record, seq uint64, why string) audit.Record {
	intent.Phase, intent.Intent, intent.Input, intent.Result = audit.PhaseOutcome, seq, nil, nil
	intent.Decision, intent.Rule, intent.Detail = string(policy.Failed), string(policy.RuleDaemonUnavailable), why
	return intent
}

// owe appends records now, or once the disk works and it is called again.
func (l *Ledger) owe(records ...audit.Record) {
	l.owedMu.Lock()
	defer l.owedMu.Unlock()
	l.owed = slices.DeleteFunc(append(l.owed, records...), func(record audit.Record) bool {
		_, err := l.append(record)
		return err == nil
	})
}
