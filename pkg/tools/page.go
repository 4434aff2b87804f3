package tools

import (
	"errors"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
	"github.com/repoward/repoward/pkg/state"
)

// Layout says which part of a report to show.
type Layout struct {
	Scanner  *content.Scanner
	MaxBytes int
	Cursor   Cursor
	// Resumable says that the tool takes a cursor.
	Resumable bool
}

// Page is one result's worth of a report.
type Page struct {
	// Origins are those of the items that the page shows.
	Origins []policy.Origin
	// Texts has, for each of those, the people's texts as far as the page shows them.
	Texts [][]string
	// Next is the cursor for what follows, if anything does.
	Next string

	header, body string
	// data is nil in a page of text.
	data *result.Page
}

// noticeRoom is kept free in the header for the range, the counts and the guard's own notice.
var noticeRoom = extent{bytes: 500, lines: 40}

// Text returns the page. Everything that says what is missing comes first,
// because some clients cut the middle out of a long result.
func (p *Page) Text(notice string) string {
	header := p.header
	if notice != "" {
		header += "\n" + notice
	}
	return strings.TrimSuffix(header+"\n"+p.body, "\n")
}

// Page returns the report as text, with people's texts cleaned and framed.
func (r *Report) Page(layout Layout) (*Page, error) {
	text := cleanItems(r.Items, layout.Scanner)
	start := layout.Cursor.offset
	if err := r.checkCursor(layout.Cursor, text.stretches); err != nil {
		return nil, err
	}
	title, notes := r.heading(layout)
	page := &Page{}
	end := page.fill(text.items, start, extent{layout.MaxBytes, MaxLines}.less(noticeRoom).less(extentOf(title+notes)))

	header := []string{title}
	if start > 0 || end < text.total {
		header = append(header, fmt.Sprintf("Showing bytes %d-%d of %d.", start+1, end, text.total))
	}
	if layout.Resumable {
		page.Next = r.cursorAt(end, layout.Cursor, text.stretches)
	} else if end < text.total {
		header = append(header, "The rest is not shown.")
	}
	if page.Next != "" {
		header = append(header, fmt.Sprintf("There is more: repeat the call with cursor %q.", page.Next))
	}
	header = append(header, text.notes()...)
	if notes != "" {
		header = append(header, notes)
	}
	page.header = strings.Join(header, "\n")
	return page, nil
}

func (r *Report) heading(layout Layout) (title, notes string) {
	title = FirstLines(inspect.Shorten(r.Title, layout.MaxBytes/2), MaxLines/4)
	return title, FirstLines(inspect.Shorten(strings.Join(r.Notes, "\n"), layout.MaxBytes*5/8-len(title)), MaxLines/4)
}

// Explain adds GitHub's explanation of an error to its result, for where no stranger can have written it.
func (l Layout) Explain(answer state.Result, err error) state.Result {
	if failure, ok := errors.AsType[*github.Error](err); ok && failure.Said != "" {
		if page, err := Quoting(answer.Text, failure.Said).Page(l); err == nil {
			answer.Text = page.Text("")
		}
	}
	return answer
}

// Fit is the last stop of every text. Pages fit already; a list of reasons may not.
func (l Layout) Fit(text string) string {
	const cut = "\n(cut: too long)"
	if len(text) > l.MaxBytes || strings.Count(text, "\n") >= MaxLines {
		text = FirstLines(text[:min(len(text), l.MaxBytes-len(cut))], MaxLines-2) + cut
	}
	return strings.ToValidUTF8(text, "?")
}
