package ledger

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

const (
	// rememberApprovals is how long a finished approval stays in "approvals list --all".
	rememberApprovals = 7 * 24 * time.Hour
	// sweepBatch keeps each transaction short, since calls wait behind it.
	sweepBatch = 500
)

// Due is what needs an event that the ledger cannot commit by itself.
type Due struct {
	// Open are the writes whose outcome is unknown.
	Open []state.CallKey
	// Over and Runs are past their time.
	Over []state.Approval
	Runs []state.Run
}

// Sweep drops what nothing can ask for any more, and returns what is due.
func (l *Ledger) Sweep() (due Due, err error) {
	l.owe()
	l.dropPacks()
	now, window := l.opts.Now(), l.opts.Window()
	err = errors.Join(
		drop(l, store.Writes, "", func(tx *store.Tx, key state.CallKey, entry state.Write) bool {
			if entry.Result == nil {
				due.Open = append(due.Open, key)
			}
			return entry.Result != nil && !entry.IsReplayable(now, window) && !store.Catches.Has(tx, key)
		}),
		drop(l, store.Approvals, "", func(tx *store.Tx, id state.ApprovalID, held state.Approval) bool {
			hasText := store.Contents.Has(tx, id)
			if hasText && held.IsOver(now) {
				due.Over = append(due.Over, held)
			}
			return !hasText && now.Sub(held.Expires) > rememberApprovals
		}),
		drop(l, store.Runs, "", func(_ *store.Tx, _ state.RunID, run state.Run) bool {
			if !now.Before(run.Expires) {
				due.Runs = append(due.Runs, run)
			}
			return false
		}),
		drop(l, store.Scopes, "run_", func(tx *store.Tx, id state.ScopeID, _ state.Scope) bool { return isForgettable(tx, id) }),
		drop(l, store.Budgets, "run_", func(tx *store.Tx, id state.ScopeID, _ state.Budget) bool { return !store.Runs.Has(tx, state.RunID(id)) }),
		drop(l, store.Exchanged, "", func(_ *store.Tx, _ string, until time.Time) bool { return now.After(until) }),
		drop(l, store.Authored, "", func(_ *store.Tx, _ string, by state.Authorship) bool { return now.Sub(by.At) > store.AuthoredFor }),
		drop(l, store.SeenFiles, "", func(tx *store.Tx, key state.CallKey, seen state.SeenFile) bool {
			return isOld(tx, string(key), now.Sub(seen.At))
		}),
		drop(l, store.Shown, "", func(tx *store.Tx, key string, at time.Time) bool { return isOld(tx, key, now.Sub(at)) }),
	)
	return due, err
}

// isOld reports whether what a scope has seen, under a key that starts with the scope, can be forgotten.
func isOld(tx *store.Tx, key string, age time.Duration) bool {
	scope, _, _ := strings.Cut(key, "/")
	return age > store.SeenFor || strings.HasPrefix(scope, "run_") && !store.Runs.Has(tx, state.RunID(scope))
}

// isForgettable reports whether a run has ended, and no held call or write still needs its tally for a receipt.
func isForgettable(tx *store.Tx, id state.ScopeID) bool {
	return !store.Runs.Has(tx, state.RunID(id)) && !store.Catches.HasPrefix(tx, id.Calls()) && !store.Writes.HasPrefix(tx, id.Calls())
}

// drop deletes each entry that is unneeded, checking again inside the transaction.
func drop[K ~string, V any](l *Ledger, table store.Table[K, V], prefix K, unneeded func(*store.Tx, K, V) bool) error {
	var keys []K
	err := l.View(func(tx *store.Tx) {
		for key, value := range table.Scan(tx, prefix) {
			if unneeded(tx, key, value) {
				keys = append(keys, key)
			}
		}
	})
	for batch := range slices.Chunk(keys, sweepBatch) {
		if err != nil {
			break
		}
		err = l.opts.Store.Update(func(tx *store.Tx) {
			for _, key := range batch {
				if value, found := table.Get(tx, key); found && unneeded(tx, key, value) {
					table.Delete(tx, key)
				}
			}
		})
	}
	return err
}

// ForgetTaint drops the provenance of commits and branches that can no longer matter.
func (l *Ledger) ForgetTaint(repo int64, commits []name.SHA, branches map[name.Branch]state.TaintedBranch) error {
	if len(commits)+len(branches) == 0 {
		return nil
	}
	return l.opts.Store.Update(func(tx *store.Tx) { store.ForgetTaint(tx, repo, commits, branches) })
}
