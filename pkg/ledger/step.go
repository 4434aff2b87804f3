package ledger

import (
	"reflect"

	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// step is state.Step on the stored state, with the tables that follow from it.
func step(tx *store.Tx, subject state.Subject, event state.Event, at state.Moment) (state.State, error) {
	old := load(tx, subject)
	next, err := state.Step(old, event, at)
	if err != nil {
		return old, err
	}
	save(tx, store.Scopes, subject.Scope, &old.Scope, &next.Scope)
	save(tx, store.Budgets, subject.Scope, &old.Budget, &next.Budget)
	save(tx, store.Runs, state.RunID(subject.Scope), old.Run, next.Run)
	save(tx, store.Approvals, subject.Approval, old.Held, next.Held)
	store.IndexPending(tx, old.Held, next.Held)
	save(tx, store.Writes, subject.Key, old.Write, next.Write)

	switch event := event.(type) {
	case state.Held:
		store.Contents.Put(tx, subject.Approval, event.Content)
		store.Catches.Put(tx, subject.Key, subject.Approval)
	case state.Delivered, state.TimedOut:
		if next.Held != nil {
			store.Release(tx, *next.Held)
		}
	case state.Sending:
		store.MarkIdentified(tx, *old.Write, event.Commit)
		if event.Step > old.Write.Step { // the step before has landed
			store.MarkCreated(tx, *old.Write)
		}
		store.MarkSending(tx, *next.Write)
	case state.Ended:
		store.MarkIdentified(tx, *old.Write, event.Commit)
		if event.Status == state.Done {
			store.MarkLanded(tx, *next.Write)
		} else if event.Refused {
			store.MarkRefused(tx, *old.Write)
		}
		if event.Status == state.Done || event.Steps > 0 {
			for _, file := range old.Write.Files {
				store.NoteVersion(tx, subject.Scope, old.Write.Probe.RepoID, file, at.Now)
			}
		}
	case state.RunEnded:
		if isForgettable(tx, subject.Scope) {
			store.Scopes.Delete(tx, subject.Scope)
		}
	}
	return next, nil
}

func load(tx *store.Tx, subject state.Subject) (s state.State) {
	s.Scope, _ = store.Scopes.Get(tx, subject.Scope)
	s.Budget, _ = store.Budgets.Get(tx, subject.Scope)
	s.Run, s.Held, s.Write = find(tx, store.Runs, state.RunID(subject.Scope)), find(tx, store.Approvals, subject.Approval), find(tx, store.Writes, subject.Key)
	return s
}

func find[K ~string, V any](tx *store.Tx, table store.Table[K, V], key K) *V {
	if value, found := table.Get(tx, key); found {
		return &value
	}
	return nil
}

// save writes a value that has changed, and deletes one that has become nil or zero.
func save[K ~string, V any](tx *store.Tx, table store.Table[K, V], key K, old, next *V) {
	switch {
	case reflect.DeepEqual(old, next):
	case next == nil || reflect.ValueOf(*next).IsZero():
		table.Delete(tx, key)
	default:
		table.Put(tx, key, *next)
	}
}
