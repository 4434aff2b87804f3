package tools

import (
	"cmp"
	"crypto/sha256"
	"fmt"
)

// stretch is an item as a cursor sees it: its clean text or its JSON, and its place if it has one.
type stretch struct {
	at   place
	text string
}

// digestTo identifies the items that start before a byte. What follows them may change.
func (r *Report) digestTo(end int, stretches []stretch) string {
	if end == 0 && r.listing == "" {
		return ""
	}
	sum := sha256.New()
	sum.Write([]byte(r.listing))
	for ; end > 0 && len(stretches) > 0; stretches = stretches[1:] {
		sum.Write([]byte(stretches[0].text))
		end -= len(stretches[0].text)
	}
	return fmt.Sprintf("%.4x", sum.Sum(nil))
}

func (r *Report) checkCursor(c Cursor, stretches []stretch) error {
	if (c.offset > 0 || c.Page() > 1 || c.after != Entry{}) && c.text != r.digestTo(c.offset, stretches) {
		return invalid("The result has changed since that cursor was given. Start again without a cursor.")
	}
	return nil
}

// cursorAt returns the cursor for what follows a byte, if anything does. It counts from
// the last item that has a place, so that nothing before that one can move it.
func (r *Report) cursorAt(end int, from Cursor, stretches []stretch) string {
	next, rest, start := Cursor{place: from.place, offset: end, call: from.call}, stretches, 0
	for i, s := range stretches {
		if s.at != (place{}) && start <= end {
			next.place, next.offset, rest = s.at, end-start, stretches[i:]
		}
		start += len(s.text)
	}
	if end >= start {
		if !r.More {
			return ""
		}
		next.place, next.offset = cmp.Or(r.next, place{page: from.Page() + 1}), 0
	}
	next.text = r.digestTo(next.offset, rest)
	return next.String()
}
