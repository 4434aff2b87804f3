package tools

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
	"github.com/repoward/repoward/pkg/state"
)

// Report is a result before it is cleaned, filtered and cut to size. Whatever
// comes from GitHub goes into an Item, under the Origin that says who could
// have written it: that is what sets the untrusted label.
type Report struct {
	// Title and Notes hold only repoward's words and the caller's own arguments.
	Title string
	Notes []string
	Items []*Item
	// More says that GitHub has a further page.
	More bool
	Meta state.Meta
	// Stream is a reply to git, which cannot be cut or filtered. Items then only say where it comes from.
	Stream io.Reader

	// Pending says that the caller asked to wait for something that has not happened yet.
	Pending bool
	// HasBodies says that a list shows more than titles.
	HasBodies bool

	// partial and cleaned are the notes that data carries too.
	partial, cleaned []string
	// status is in repoward's own words, and so needs no origin.
	status *result.Status
	// forData, if set, completes the values with what the text does not need.
	forData func(context.Context)
	// next is where More leads, if not simply to the next page.
	next place
	// listing, if set, identifies the list that is being paged through. A cursor is refused once it changes.
	listing string
}

// Item is a part of a report that is shown or withheld as one.
type Item struct {
	Origin policy.Origin
	spans  []span
	// values are the same thing as data. They leave only through DataPage.
	values []result.Item
	// withheld says that only stubs are left of the values, and nothing of the spans.
	withheld bool
	// at, if set, is the place from which a read starts with this item.
	at place
	// secrets counts the credentials that the tool has redacted itself.
	secrets int
	// streams identifies what Report.Stream has of this origin.
	streams string
}

type span struct {
	kind spanKind
	text string
	// lines stands in for text in a span of kind names.
	lines []string
}

// spanKind says how a span is cleaned and framed.
type spanKind int

const (
	ownWords spanKind = iota // neither
	oneName                  // a title or name, on the current line
	names                    // one title or name on each line
	markdown                 // loses what the web page hides
	plain                    // loses invisible characters
	redacted                 // cleaned by the tool, which had to do so before slicing
)

func newReport(format string, args ...any) *Report {
	return &Report{Title: fmt.Sprintf(format, args...)}
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// missing notes something that the report lacks, and that no cursor leads to.
func (r *Report) missing(format string, args ...any) {
	r.note(format, args...)
	r.partial = append(r.partial, r.Notes[len(r.Notes)-1])
}

func (r *Report) add(origin policy.Origin) *Item {
	item := &Item{Origin: origin}
	r.Items = append(r.Items, item)
	return item
}

func (it *Item) holds(value result.Item) *Item {
	it.values = append(it.values, value)
	return it
}

// say adds repoward's own words. Anything from GitHub must pass word or SafeLogin first.
func (it *Item) say(format string, args ...any) *Item {
	return it.quote(ownWords, fmt.Sprintf(format, args...))
}

func (it *Item) quote(kind spanKind, text string) *Item {
	if text != "" {
		it.spans = append(it.spans, span{kind: kind, text: text})
	}
	return it
}

func (it *Item) list(lines []string) {
	if len(lines) > 0 {
		it.spans = append(it.spans, span{kind: names, lines: lines})
	}
}

// Quoting returns a report of repoward's own words followed by GitHub's, which are people's text.
func Quoting(title, said string) *Report {
	report := &Report{Title: title}
	report.add(fromRepo("an answer from GitHub"))
	if said != "" {
		report.Items[0].say("GitHub said:\n").quote(plain, said)
	}
	return report
}

var wordSyntax = regexp.MustCompile(`^[A-Za-z_]{1,30}$`)

// word passes a value that GitHub picks from a fixed list, such as a state.
func word(s string) string {
	if !wordSyntax.MatchString(s) {
		return "unknown"
	}
	return strings.ToLower(s)
}

func day(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

func labelNames(labels []github.Label) string {
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = label.Name
	}
	return strings.Join(names, ", ")
}
