package audit

import (
	"fmt"
	"time"
)

// chain follows the records of a log in order, checking each against the last.
type chain struct {
	codec
	head  Head
	id    string    // the hash of the first record, which identifies the log
	ts    time.Time // of the head
	keyed bool      // whether the head is a keyed record
}

// jump makes line the head, without asking what came directly before it.
func (c *chain) jump(line []byte) (Record, error) {
	r, err := c.decode(line)
	if err != nil {
		return Record{}, err
	}
	// Anyone can compute a plain record. It counts only where a later keyed
	// record vouches for it through the chain.
	if c.keyed && r.KeyID == "" {
		return Record{}, damaged("a plain record follows a keyed one")
	}
	if r.Seq == 1 {
		c.id = r.Hash
	}
	c.head, c.ts, c.keyed = Head{Seq: r.Seq, Hash: r.Hash}, r.TS, r.KeyID != ""
	return r, nil
}

// next makes line the head if it is the record that follows the head.
func (c *chain) next(line []byte) (Record, error) {
	before := c.head
	r, err := c.jump(line)
	switch {
	case err != nil:
		return Record{}, err
	case r.Seq != before.Seq+1:
		return Record{}, damaged("found record %d instead; records are missing or out of order", r.Seq)
	case r.Prev != before.prev():
		return Record{}, damaged("the record does not follow from the one before it")
	}
	return r, nil
}

// read verifies s, passing each record to visit, which may return errStop.
// Only the log's last segment may be empty or end in a torn line, which is returned.
func (c *chain) read(s segment, last bool, visit func(Record) error) (torn []byte, err error) {
	seq := c.head.Seq + 1
	if s.first != seq {
		return nil, fmt.Errorf("%s, line 1 (seq %d): %w", s.path, seq,
			damaged("this segment starts at record %d; a segment or records before it are missing or misplaced", s.first))
	}
	torn, err = s.scan(0, func(line []byte) error {
		r, err := c.next(line)
		if err == nil {
			err = visit(r)
		}
		if err == nil {
			seq++
		}
		return err
	})
	if err == nil && !last && (len(torn) > 0 || c.head.Seq < s.first) {
		err = damaged("the segment is cut off, and it is not the last")
	}
	if err != nil {
		return nil, s.at(seq, err)
	}
	return torn, nil
}

// skim verifies only the first and last record of a finished segment: enough
// to know that it joins its neighbours.
func (c *chain) skim(s segment) error {
	if _, err := c.read(s, false, func(Record) error { return errStop }); err != nil {
		return err
	}
	line, err := s.lastLine()
	if err == nil {
		_, err = c.jump(line)
	}
	if err != nil {
		return fmt.Errorf("%s, last line: %w", s.path, err)
	}
	return nil
}

// lacksKey reports that a key was given and no record vouches for the log with it.
func (c *chain) lacksKey() bool {
	return c.keyID != "" && c.head.Seq > 0 && !c.keyed
}

// anchor is a head known from outside the log. The zero head asks nothing.
type anchor struct {
	Head
	source string
}

func (a anchor) matches(r Record) error {
	if r.Seq == a.Seq && r.Hash != a.Hash {
		return damaged("the record differs from %s; the log was rewritten at or before it, or replaced", a.source)
	}
	return nil
}

// reached checks that the log, which ends at head, is long enough to hold the anchor.
func (a anchor) reached(dir string, segments []segment, head Head) error {
	if head.Seq >= a.Seq {
		return nil
	}
	err := damaged("it ends after %d records, but %s is record %d; its end was cut off", head.Seq, a.source, a.Seq)
	if i := segmentOf(segments, head.Seq+1); i >= 0 {
		return segments[i].at(head.Seq+1, err)
	}
	return fmt.Errorf("%s: %w", dir, err)
}
