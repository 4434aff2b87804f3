package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"
)

// Segment is one file of an open log, as far as it was durable when Segments
// was called. Reading it takes no lock, and so delays no Append.
type Segment struct {
	segment
	codec codec
	last  uint64
}

// Segments returns the log's files in order.
func (l *Log) Segments() ([]Segment, error) {
	head := l.Head()
	files, err := listSegments(l.dir)
	if err != nil {
		return nil, err
	}
	if head.Seq > 0 && segmentOf(files, 1) < 0 {
		return nil, fmt.Errorf("%s: %w", l.dir, damaged("no segment holds record 1"))
	}
	segments := make([]Segment, segmentOf(files, head.Seq)+1)
	for i := range segments {
		segments[i] = Segment{files[i], l.codec, head.Seq}
		if i > 0 {
			segments[i-1].last = files[i].first - 1
		}
	}
	return segments, nil
}

// Times returns the times of the first and last record, between which the writer keeps all
// others. They are not known if either is damaged or being written, or if the last is the earlier.
func (s Segment) Times() (earliest, latest time.Time, known bool) {
	c := chain{codec: s.codec}
	_, err := s.scan(0, func(line []byte) error {
		_, err := c.jump(line)
		return cmp.Or(err, errStop)
	})
	if err != nil || c.head.Seq != s.first {
		return earliest, latest, false
	}
	earliest = c.ts
	line, err := s.lastLine()
	if err == nil {
		_, err = c.jump(line)
	}
	return earliest, c.ts, err == nil && c.head.Seq == s.last && !c.ts.Before(earliest)
}

// TimeOf returns the time in a line without checking or decoding the rest, or else the zero time.
func TimeOf(line []byte) time.Time {
	_, rest, _ := bytes.Cut(line, []byte(`"ts":"`))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	ts, _ := time.Parse(time.RFC3339, string(text))
	return ts
}

// Read checks and visits each record whose line is wanted. It carries on past
// a damaged one, and then returns the first fault.
func (s Segment) Read(ctx context.Context, wanted func(line []byte) bool, visit func(Record)) (fault error) {
	c, seq := chain{codec: s.codec}, s.first-1
	_, err := s.scan(0, func(line []byte) error {
		if seq++; wanted(line) {
			check := c.jump
			if c.head.Seq == seq-1 && seq > s.first {
				check = c.next
			}
			if record, err := check(line); err == nil {
				visit(record)
			} else if fault == nil {
				fault = s.at(seq, err)
			}
		}
		if seq == s.last {
			return errStop
		}
		return ctx.Err()
	})
	if err == nil && seq < s.last {
		err = damaged("the record is missing")
	}
	if err != nil && fault == nil {
		fault = s.at(seq+1, err)
	}
	return fault
}
