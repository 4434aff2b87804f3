// Package ledger is the only writer of the audit log and the state file, and
// owns their order: labels, then the record, then any other change of state.
package ledger

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// Log makes audit records durable. *audit.Log is one.
type Log interface {
	Append(audit.Record) (audit.Head, error)
}

// Store is where the state is kept. *store.Store is one.
type Store interface {
	View(func(*store.Tx)) error
	Update(func(*store.Tx)) error
	Generation() uint64
}

// Options are a Ledger's parts.
type Options struct {
	Log   Log
	Store Store
	// PackDir is where the packs of held pushes are kept.
	PackDir string
	Now     func() time.Time
	// Window returns limits.idempotency_window.
	Window func() time.Duration
}

// Ledger writes the log and the state. Its methods are safe for concurrent use.
type Ledger struct {
	Reader
	// DigestKey keys the digests in the log.
	DigestKey string

	// packsMu keeps a pack from being dropped before its held call is stored.
	packsMu sync.RWMutex
	owedMu  sync.Mutex
	// owed are outcomes that the disk refused, and that no journal entry will bring back.
	owed []audit.Record
}

// Open returns a Ledger, once the state has caught up with the log's latest records.
func Open(opts Options, latest []audit.Record) (*Ledger, error) {
	l := &Ledger{Reader: Reader{opts}}
	if err := opts.Store.Update(func(tx *store.Tx) { l.DigestKey = store.DigestKey(tx) }); err != nil {
		return nil, err
	}
	err := l.recover(latest)
	l.dropPacks()
	return l, err
}

// Entry is one thing that happened. Each part is optional.
type Entry struct {
	state.Subject
	// Shown is stored before the record, since the text leaves the daemon once that is durable.
	Shown Shown
	// Pack, if set, writes the objects of a push that is being held.
	Pack   func(io.Writer) error
	Record *audit.Record
	// Event is stored after the record, so that nothing happens without one.
	Event state.Event
}

// Committed says how far a Commit came, also beside an error.
type Committed struct {
	// Seq is zero unless the record is durable.
	Seq uint64
	// Before and After are the scope, with only its live follow-ups, if Shown has changed it.
	Before, After state.Scope
}

// LogError is a failure of the log, as opposed to the state file.
type LogError struct{ error }

func (e LogError) Unwrap() error { return e.error }

// Commit makes an entry durable, part by part, and stops at the first that fails.
func (l *Ledger) Commit(e Entry) (done Committed, err error) {
	if done.Before, done.After, err = l.show(e.Scope, e.Shown); err != nil {
		return done, err
	}
	if e.Approval != "" {
		defer l.dropPack(e.Approval)
	}
	if e.Pack != nil {
		l.packsMu.RLock()
		defer l.packsMu.RUnlock()
		if err := l.storePack(e.Approval, e.Pack); err != nil {
			return done, err
		}
	}
	if e.Record != nil {
		if done.Seq, err = l.append(*e.Record); err != nil {
			return done, err
		}
	}
	if e.Event != nil {
		_, err = l.apply(e.Subject, e.Event, done.Seq)
	}
	return done, err
}

func (l *Ledger) append(record audit.Record) (uint64, error) {
	record.State = l.opts.Store.Generation()
	head, err := l.opts.Log.Append(record)
	if err != nil {
		return 0, LogError{err}
	}
	return head.Seq, nil
}

func (l *Ledger) apply(subject state.Subject, event state.Event, seq uint64) (next state.State, err error) {
	var outOfTurn error
	err = l.opts.Store.Update(func(tx *store.Tx) { next, outOfTurn = step(tx, subject, event, l.moment(seq)) })
	return next, errors.Join(err, outOfTurn)
}

func (l *Ledger) moment(seq uint64) state.Moment {
	return state.Moment{Now: l.opts.Now().UTC(), Seq: seq, Keep: l.opts.Window()}
}
