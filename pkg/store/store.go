// Package store keeps the daemon's state in one bbolt file: labels, budgets,
// runs, held calls, the journal of writes and provenance. Package state has
// the types, and package ledger is the only writer.
package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/repoward/repoward/pkg/audit"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 3

// Errors that callers can tell apart with errors.Is.
var (
	ErrInUse        = errors.New("in use by another repowardd")
	ErrDamaged      = errors.New("the state file is damaged")
	ErrNewerVersion = errors.New("written by a newer repoward")
)

// Store is an open state file. Its methods are safe for concurrent use.
type Store struct {
	db         *bbolt.DB
	writing    sync.Mutex
	reading    sync.RWMutex
	syncedTx   atomic.Int64
	generation atomic.Uint64
	remembered audit.Head
	logHead    func() audit.Head
}

// Create makes an empty state file. Power loss while bbolt initialises a file
// can corrupt it, so the file gets its name only once it is whole.
func Create(file string) error {
	temp, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".new*")
	if err != nil {
		return err
	}
	temp.Close()
	defer os.Remove(temp.Name())
	db, err := bbolt.Open(temp.Name(), 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(initialise), db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace the file of a daemon that was quicker.
	if err := os.Link(temp.Name(), file); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(file))
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Open opens an existing state file and checks all of it. It changes no file that it refuses.
func Open(file string) (*Store, error) {
	if size, err := readThrough(file); err != nil {
		return nil, err
	} else if size == 0 { // bbolt would take it for a new one
		return nil, fmt.Errorf("%s: %w: it is empty", file, ErrDamaged)
	}
	s := &Store{}
	s.logHead = s.RememberedHead
	err := survive(func() (err error) {
		if s.db, err = bbolt.Open(file, 0o600, &bbolt.Options{Timeout: time.Second}); err != nil {
			return describeOpenError(err)
		}
		return s.db.View(func(tx *bbolt.Tx) error {
			h, err := verify(tx)
			s.remembered = h.LogHead
			s.generation.Store(h.Generation)
			s.syncedTx.Store(int64(tx.ID()))
			return err
		})
	})
	if err != nil {
		if s.db != nil {
			s.db.Close()
		}
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return s, nil
}

// readThrough brings a file into the page cache. Checking it cold through
// bbolt's map takes one read of the disk for each page.
func readThrough(file string) (size int64, err error) {
	f, err := os.Open(file)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return io.Copy(io.Discard, f)
}

func describeOpenError(err error) error {
	if errors.Is(err, bolterrors.ErrTimeout) {
		return ErrInUse
	}
	if _, ok := errors.AsType[*os.PathError](err); ok {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// survive turns bbolt's answer to a damaged page, a panic or a fault, into an error.
func survive(run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return run()
}

// RememberedHead returns the audit log's head as of the last change before Open.
func (s *Store) RememberedHead() audit.Head { return s.remembered }

// Remember has every later change note the log's head, so that a log cut
// shorter than that is noticed. Call it before any Update.
func (s *Store) Remember(logHead func() audit.Head) { s.logHead = logHead }

// Generation counts the changes made to the file so far.
func (s *Store) Generation() uint64 { return s.generation.Load() }

// View has read see one consistent, durable state. What it found counts only if
// there is no error. Transactions do not nest.
func (s *Store) View(read func(*Tx)) error {
	var seen int
	err := survive(func() error {
		s.reading.RLock()
		defer s.reading.RUnlock()
		return s.db.View(func(bolt *bbolt.Tx) error {
			tx := &Tx{bolt: bolt}
			read(tx)
			seen = bolt.ID()
			return tx.err
		})
	})
	// bbolt shows a change a moment before it is synced, and even if the sync fails.
	if err == nil && int64(seen) > s.syncedTx.Load() {
		s.writing.Lock()
		synced := int64(seen) <= s.syncedTx.Load()
		s.writing.Unlock()
		if !synced {
			return s.Update(func(*Tx) {})
		}
	}
	return err
}

// Update makes all of change durable, or none of it. The first also migrates a file of an older format.
func (s *Store) Update(change func(*Tx)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	var next header
	var id int
	err := survive(func() error {
		return s.db.Update(func(bolt *bbolt.Tx) error {
			h, err := readHeader(bolt)
			if err != nil {
				return err
			}
			tx := &Tx{bolt: bolt, sum: h.Sum}
			if h.Version < Version {
				migrate(tx, h.Version)
			}
			if change(tx); tx.err != nil {
				return tx.err
			}
			next, id = header{Version: Version, Generation: h.Generation + 1, LogHead: s.logHead(), Sum: tx.sum}, bolt.ID()
			return writeHeader(bolt, next)
		})
	})
	if err != nil {
		// After a failed sync bbolt may reuse pages that earlier readers still see, so let those finish.
		s.reading.Lock()
		defer s.reading.Unlock()
		return err
	}
	s.generation.Store(next.Generation)
	s.syncedTx.Store(int64(id))
	return nil
}

// Close notes the log's head once more, and releases the file.
func (s *Store) Close() error {
	var err error
	if s.logHead() != s.remembered {
		err = s.Update(func(*Tx) {})
	}
	return errors.Join(err, s.db.Close())
}
