package tools

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// Cursor points into a long result: at a place in GitHub's list, and at a byte of the text from there.
type Cursor struct {
	place
	offset int
	// call identifies the other arguments, and text what was read from that place, so that
	// parts of two different results are never joined.
	call, text string
}

// place is a page of GitHub's list and, if a result can end within one, the last entry that was read.
type place struct {
	page  int
	after Entry
}

// Entry is a position in an ordered list. It holds while other entries come and go.
type Entry struct {
	// group is a time of creation, or a section of the result.
	group, id int64
}

func (e Entry) isOlder(than Entry) bool {
	return cmp.Or(cmp.Compare(e.group, than.group), cmp.Compare(e.id, than.id)) < 0
}

var cursorSyntax = regexp.MustCompile(`^([1-9]\d{0,5})\.(\d{1,9})\.([0-9a-f]{4})([0-9a-f]{8})?(?:\.(\d{1,12})\.(\d{1,18}))?$`)

func parseCursor(text string) (Cursor, error) {
	m := cursorSyntax.FindStringSubmatch(text)
	if m == nil {
		return Cursor{}, errors.New("must be the cursor from an earlier result")
	}
	c := Cursor{call: m[3], text: m[4]}
	c.page, _ = strconv.Atoi(m[1])
	c.offset, _ = strconv.Atoi(m[2])
	c.after.group, _ = strconv.ParseInt(m[5], 10, 64)
	c.after.id, _ = strconv.ParseInt(m[6], 10, 64)
	return c, nil
}

// bind ties the cursor, and those that follow from it, to a read's arguments.
func (c *Cursor) bind(arguments value) error {
	call := fmt.Sprintf("%.2x", sha256.Sum256(arguments.without("cursor").canonical))
	if c.call != "" && c.call != call {
		return errors.New("cursor: belongs to a call with other arguments; repeat those exactly, or start again without it")
	}
	c.call = call
	return nil
}

// Page returns the number of GitHub's page.
func (c Cursor) Page() int { return max(c.page, 1) }

// After returns the last entry that was read, or zero.
func (c Cursor) After() Entry { return c.after }

func (c Cursor) String() string {
	text := fmt.Sprintf("%d.%d.%s%s", c.Page(), c.offset, c.call, c.text)
	if c.after != (Entry{}) {
		text += fmt.Sprintf(".%d.%d", c.after.group, c.after.id)
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (c Cursor) MarshalText() ([]byte, error) { return []byte(c.String()), nil }
