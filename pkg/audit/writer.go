package audit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// file is what the writer needs of *os.File. Tests put a failing disk behind it.
type file interface {
	io.WriteCloser
	Sync() error
	Truncate(size int64) error
	Stat() (fs.FileInfo, error)
}

func openForAppend(path string) (file, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// writer adds bytes to the last segment, durably or not at all. It is not safe
// for concurrent use.
type writer struct {
	dir      *os.File // holds the lock that keeps a second daemon out
	openFile func(path string) (file, error)
	limit    int64

	file   file
	path   string
	size   int64     // of the acknowledged records in file
	latest time.Time // of the last acknowledged record
	dirty  bool      // file may hold more than size bytes
}

// write appends lines, of which the first is record seq, and syncs them. If the clock
// has stepped back it starts a segment, so that the two ends of each bound the times within.
func (w *writer) write(seq uint64, now time.Time, lines []byte) error {
	if err := w.rollBack(); err != nil {
		return err
	}
	if w.size >= w.limit || w.size > 0 && now.Before(w.latest) {
		if err := w.use(segmentAt(w.dir.Name(), seq)); err != nil {
			return err
		}
	}
	if err := w.checkInPlace(); err != nil {
		return err
	}
	_, err := w.file.Write(lines)
	if err == nil {
		err = w.file.Sync()
	}
	if err != nil {
		// A second sync can succeed although the data is gone, so discard it.
		w.dirty = true
		return errors.Join(err, w.rollBack())
	}
	w.size, w.latest = w.size+int64(len(lines)), now
	return nil
}

// rollBack removes whatever was not acknowledged. Until it succeeds, nothing
// more is written.
func (w *writer) rollBack() error {
	if !w.dirty {
		return nil
	}
	if err := w.file.Truncate(w.size); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	w.dirty = false
	return nil
}

// use makes s the segment to write to, creating it if need be.
func (w *writer) use(s segment) error {
	f, err := w.openFile(s.path)
	if err != nil {
		return err
	}
	if err := w.dir.Sync(); err != nil {
		return errors.Join(err, f.Close())
	}
	finished := w.file
	w.file, w.path, w.size = f, s.path, 0
	if finished == nil {
		return nil
	}
	return finished.Close()
}

// checkInPlace refuses to go on after something like logrotate has touched the
// segment, since records would be acknowledged that no reader could find.
func (w *writer) checkInPlace() error {
	open, err := w.file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(w.path)
	if err != nil {
		return err
	}
	if !os.SameFile(open, named) || open.Size() != w.size {
		return fmt.Errorf("%s was replaced or changed by another program; restore it and restart the daemon", w.path)
	}
	return nil
}

func (w *writer) close() error {
	var err error
	if w.file != nil {
		err = errors.Join(w.rollBack(), w.file.Close())
	}
	return errors.Join(err, w.dir.Close())
}
