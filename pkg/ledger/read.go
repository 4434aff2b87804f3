package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// ErrNoSuchID says that no approval or run has the id asked for.
var ErrNoSuchID = errors.New("no id starts with")

// Reader reads the state, and cannot change it.
type Reader struct{ opts Options }

// View has read see one consistent state, which it cannot change.
func (l Reader) View(read func(*store.Tx)) error { return l.opts.Store.View(read) }

// Load returns what is stored of a subject. A held call is as it stands now, which may be expired.
func (l Reader) Load(subject state.Subject) (s state.State, err error) {
	err = l.View(func(tx *store.Tx) {
		if subject.Approval == "" { // whichever catches the call
			subject.Approval, _ = store.Catches.Get(tx, subject.Key)
		}
		s = load(tx, subject)
	})
	if s.Held != nil {
		*s.Held = s.Held.At(l.opts.Now())
	}
	return s, err
}

// Scope returns what is stored of a scope itself, which is all that a read needs.
func (l Reader) Scope(id state.ScopeID) (scope state.Scope, err error) {
	err = l.View(func(tx *store.Tx) { scope, _ = store.Scopes.Get(tx, id) })
	return scope, err
}

// Standing returns a scope's state and usage at one moment, with that on a thread if one is named.
func (l Reader) Standing(scope state.ScopeID, thread state.ThreadKey) (s state.State, usage policy.Usage, err error) {
	now := l.opts.Now()
	err = l.View(func(tx *store.Tx) {
		s = load(tx, state.Subject{Scope: scope})
		if usage = s.Budget.Usage(store.CountPending(tx, scope, now), now); thread != "" {
			usage.Thread = s.Budget.On(thread, store.WasShown(tx, s.Scope.Writer(scope), thread))
		}
	})
	return s, usage, err
}

// PendingOn returns a scope's pending calls on a branch, oldest first.
func (l Reader) PendingOn(scope state.ScopeID, repo name.Repo, branch name.Branch) (list []state.Approval, err error) {
	err = l.View(func(tx *store.Tx) { list = store.PendingOn(tx, scope, repo, branch, l.opts.Now()) })
	slices.SortFunc(list, byAge)
	return list, err
}

func byAge(a, b state.Approval) int {
	return cmp.Or(cmp.Compare(a.Seq, b.Seq), a.Created.Compare(b.Created))
}

// Approvals returns the pending calls, or with all every one that is remembered, oldest first.
func (l Reader) Approvals(all bool) (list []state.Approval, err error) {
	now := l.opts.Now()
	err = l.View(func(tx *store.Tx) {
		if !all {
			list = store.PendingIn(tx, "", now)
			return
		}
		for _, held := range store.Approvals.Scan(tx, "") {
			list = append(list, held.At(now))
		}
	})
	slices.SortFunc(list, byAge)
	return list, err
}

// Approval returns the held call whose id starts with prefix, and its text while it has one.
func (l Reader) Approval(prefix string) (held state.Approval, text state.Content, err error) {
	var missing error
	now := l.opts.Now()
	err = l.View(func(tx *store.Tx) {
		if held, missing = byPrefix(tx, store.Approvals, "apr_", prefix); missing == nil && !held.IsOver(now) {
			text, _ = store.Contents.Get(tx, held.ID)
		}
	})
	return held.At(now), text, errors.Join(err, missing)
}

// LiveRun is a run with what it has read and written.
type LiveRun struct {
	state.Run
	Labels    flow.Labels
	FollowUps []state.FollowUp
	Writes    int
}

func (l Reader) liveRun(tx *store.Tx, run state.Run) LiveRun {
	s := load(tx, state.Subject{Scope: run.Scope()})
	return LiveRun{run, s.Scope.Labels, s.Scope.Live(l.opts.Now()), s.Budget.Writes(l.opts.Now())}
}

// Runs returns the live runs, oldest first.
func (l Reader) Runs() (runs []LiveRun, err error) {
	err = l.View(func(tx *store.Tx) {
		for _, run := range store.Runs.Scan(tx, "") {
			if l.opts.Now().Before(run.Expires) {
				runs = append(runs, l.liveRun(tx, run))
			}
		}
	})
	slices.SortFunc(runs, func(a, b LiveRun) int { return a.Started.Compare(b.Started) })
	return runs, err
}

// Run returns the run whose id starts with prefix, and the ids of its pending calls.
func (l Reader) Run(prefix string) (run LiveRun, pending []state.ApprovalID, err error) {
	var missing error
	err = l.View(func(tx *store.Tx) {
		if run.Run, missing = byPrefix(tx, store.Runs, "run_", prefix); missing != nil {
			missing = fmt.Errorf("%w among the live runs", missing)
			return
		}
		run = l.liveRun(tx, run.Run)
		for _, held := range store.PendingIn(tx, run.Scope(), l.opts.Now()) {
			pending = append(pending, held.ID)
		}
	})
	return run, pending, errors.Join(err, missing)
}

// byPrefix returns the one value whose id starts with prefix, with or without the kind's own prefix.
func byPrefix[K ~string, V any](tx *store.Tx, table store.Table[K, V], kind, prefix string) (found V, err error) {
	own := strings.TrimPrefix(strings.ToLower(prefix), kind)
	matches := 0
	for _, value := range table.Scan(tx, K(kind+own)) {
		if found, matches = value, matches+1; matches > 1 {
			break
		}
	}
	switch {
	case own == "" || matches > 1:
		return found, fmt.Errorf("%.40q is not enough of an id to tell which is meant", prefix)
	case matches == 0:
		return found, fmt.Errorf("%w %.40q", ErrNoSuchID, prefix)
	}
	return found, nil
}
