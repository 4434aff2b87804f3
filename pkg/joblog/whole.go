package joblog

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/repoward/repoward/pkg/content"
)

// Whole returns a log, cleaned and redacted as for an excerpt, without line numbers.
// Of one past maxBytes it returns the last lines that fit, and says that it was cut.
func Whole(log io.Reader, maxBytes int, scanner *content.Scanner) (whole Result, cut bool, err error) {
	source, redactor := newCleaner(log), redactor{scanner: scanner}
	var kept []byte
	for last := false; !last; {
		chunk, err := source.next()
		if last = errors.Is(err, io.EOF); err != nil && !last {
			return Result{}, false, fmt.Errorf("reading the log: %w", err)
		}
		safe, err := redactor.push(chunk, last)
		if err != nil {
			return Result{}, false, err
		}
		if kept = append(kept, safe...); len(kept) > maxBytes {
			kept, cut = kept[len(kept)-maxBytes:], true
		}
	}
	summary := "This is all of it."
	if cut {
		_, kept, _ = bytes.Cut(kept, []byte("\n"))
		summary = fmt.Sprintf("The log is too long, so this is only its last %s.", count(len(kept), "byte"))
	}
	return Result{Text: string(kept), Redacted: redactor.count, Summary: summary}, cut, nil
}
