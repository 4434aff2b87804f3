package calls

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/repoward/repoward/pkg/audit"
)

const (
	// maxBatch is how many calls a search keeps, beside those of one more segment.
	maxBatch = 20_000
	pageSize = 200
)

type search struct {
	Query
	emit  func([]*Call) error
	batch *batch
	// fault is the first damage that was met.
	fault error
}

// Search emits the calls that match, in the log's order and a page at a time. It reads the
// segments around the query's times, and later ones only while a call lacks its end. It carries
// on past damage, and reports that last.
func Search(ctx context.Context, log *audit.Log, q Query, emit func([]*Call) error) error {
	if err := q.Check(); err != nil {
		return err
	}
	segments, err := log.Segments()
	if err != nil {
		return err
	}
	s := search{Query: q, emit: emit, batch: newBatch()}
	overlaps := make([]bool, len(segments))
	for i, segment := range segments {
		earliest, latest, known := segment.Times()
		overlaps[i] = !known || q.overlaps(earliest, latest)
	}
	for i, segment := range segments {
		// The neighbours count too, since older releases kept to one segment when the clock stepped back.
		skip := !slices.Contains(overlaps[max(i-1, 0):min(i+2, len(segments))], true)
		if skip || len(s.batch.calls) >= maxBatch || !s.batch.isWaiting() {
			if err := s.finishBatch(ctx, segments[i:]); err != nil {
				return err
			}
		}
		wanted := func(line []byte) bool { return overlaps[i] || q.covers(audit.TimeOf(line)) || s.batch.mayFollow(line) }
		if !skip {
			s.fault = cmp.Or(s.fault, segment.Read(ctx, wanted, s.add))
		}
	}
	if err := s.finishBatch(ctx, nil); err != nil || s.fault == nil {
		return err
	}
	return fmt.Errorf("the result may be incomplete: %w", s.fault)
}

func (s *search) add(r audit.Record) {
	if s.batch.follow(r); s.matchesStart(r) {
		s.batch.begin(r)
	}
}

// finishBatch looks through later segments for the ends that its calls lack, and emits them.
func (s *search) finishBatch(ctx context.Context, later []audit.Segment) error {
	for ; len(later) > 0 && s.batch.isWaiting() && ctx.Err() == nil; later = later[1:] {
		s.fault = cmp.Or(s.fault, later[0].Read(ctx, s.batch.mayFollow, s.batch.follow))
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	found := slices.DeleteFunc(s.batch.calls, func(c *Call) bool { return !s.matchesEnd(c) })
	for page := range slices.Chunk(found, pageSize) {
		if err := s.emit(page); err != nil {
			return err
		}
	}
	s.batch = newBatch()
	return nil
}
