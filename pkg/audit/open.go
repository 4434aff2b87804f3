package audit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Options says where a log is and what is known about it.
type Options struct {
	Dir string
	// Key, unless empty, makes each hash an HMAC.
	Key []byte
	// SegmentBytes is the size at which a segment is finished; 0 means DefaultSegmentBytes.
	SegmentBytes int64
	// Remembered is the last head that the state file saw; zero if none.
	Remembered Head
	// Now is the clock; nil means time.Now.
	Now func() time.Time
}

// Open opens the log for appending, creating it if need be. It verifies the
// last segment and the one that holds Remembered in full, and of the others
// that they are all there and join. It changes no log that it refuses.
func Open(opts Options) (*Log, error) {
	if opts.SegmentBytes < 0 {
		return nil, fmt.Errorf("the audit segment size %d is negative", opts.SegmentBytes)
	}
	dir, err := lockDir(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("opening the audit log: %w", err)
	}
	l := &Log{
		dir:     opts.Dir,
		now:     opts.Now,
		codec:   newCodec(opts.Key),
		turn:    make(chan struct{}, 1),
		writer:  &writer{dir: dir, openFile: openForAppend, limit: cmp.Or(opts.SegmentBytes, DefaultSegmentBytes)},
		changed: make(chan struct{}),
	}
	if l.now == nil {
		l.now = time.Now
	}
	if err := l.resume(opts.Remembered); err != nil {
		if errors.Is(err, ErrDamaged) {
			err = fmt.Errorf("%w. Keep a copy as evidence. Then restore %s from a backup, or start afresh: "+
				"stop the agents, whose labels would be lost, and move the whole state directory aside", err, opts.Dir)
		}
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// lockDir makes the directory durable and private, and locks it until the
// returned file is closed.
func lockDir(path string) (*os.File, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o700); err != nil {
		return nil, err
	}
	parent, err := os.Open(filepath.Join(path, ".."))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(parent.Sync(), parent.Close()); err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = fmt.Errorf("%s is in use by another repowardd; stop that one first", path)
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// resume checks the log and readies the writer after its last whole record.
func (l *Log) resume(remembered Head) error {
	segments, err := listSegments(l.dir)
	if err != nil {
		return err
	}
	c := chain{codec: l.codec}
	state := anchor{Head: remembered, source: "the head that the state file remembers"}
	torn, err := checkAtStart(&c, segments, state)
	if err != nil {
		return err
	}
	if err := state.reached(l.dir, segments, c.head); err != nil {
		return err
	}
	var consent string
	if c.lacksKey() {
		if consent, err = findKeyConsent(l.dir, c.head, c.key); err != nil {
			return err
		}
	}

	l.head, l.id, l.writer.latest = c.head, c.id, c.ts
	last := segmentAt(l.dir, 1)
	if len(segments) > 0 {
		last = segments[len(segments)-1]
	}
	if err := l.continueSegment(last, torn); err != nil {
		return fmt.Errorf("opening the audit log: %w", err)
	}
	if err := l.recordTornLines(); err != nil {
		return err
	}
	if consent != "" {
		return l.recordKeyAdded(consent)
	}
	return nil
}

// checkAtStart moves c to the end of the log and returns its torn last line, if any.
func checkAtStart(c *chain, segments []segment, state anchor) (torn []byte, err error) {
	remembered := segmentOf(segments, state.Seq)
	for i, s := range segments {
		if last := i == len(segments)-1; last || i == remembered {
			torn, err = c.read(s, last, state.matches)
		} else {
			err = c.skim(s)
		}
		if err != nil {
			return nil, err
		}
	}
	return torn, nil
}

func (l *Log) continueSegment(s segment, torn []byte) error {
	if len(torn) > 0 {
		if err := l.saveTornLine(torn); err != nil {
			return err
		}
	}
	w := l.writer
	if err := w.use(s); err != nil {
		return err
	}
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	// This also syncs whole records that a killed daemon left in the page cache.
	w.size, w.dirty = info.Size()-int64(len(torn)), true
	return w.rollBack()
}
