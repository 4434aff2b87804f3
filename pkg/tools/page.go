package tools

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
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

// Page is the one place where people's text is sanitised, redacted and framed.
func (r *Report) Page(layout Layout) (*Page, error) {
	text := cleanItems(r.Items, layout.Scanner)
	start := layout.Cursor.offset
	listing, check := "", shortDigest(r.listing+text.digest)
	if r.listing != "" {
		listing = shortDigest(r.listing)
	}
	if start > 0 && (start >= text.total || layout.Cursor.text != check) || start == 0 && layout.Cursor.Page() > 1 && layout.Cursor.text != listing {
		return nil, invalid("The result has changed since that cursor was given. Start again without a cursor.")
	}
	title := FirstLines(inspect.Shorten(r.Title, layout.MaxBytes/2), MaxLines/4)
	notes := FirstLines(inspect.Shorten(strings.Join(r.Notes, "\n"), layout.MaxBytes*5/8-len(title)), MaxLines/4)
	page := &Page{}
	end := page.fill(text.items, start, extent{layout.MaxBytes, MaxLines}.less(noticeRoom).less(extentOf(title+notes)))

	header := []string{title}
	if start > 0 || end < text.total {
		header = append(header, fmt.Sprintf("Showing bytes %d-%d of %d.", start+1, end, text.total))
	}
	switch {
	case !layout.Resumable && end < text.total:
		header = append(header, "The rest is not shown.")
	case !layout.Resumable:
	case end < text.total:
		page.Next = Cursor{layout.Cursor.place, end, layout.Cursor.call, check}.String()
	case r.More:
		page.Next = Cursor{cmp.Or(r.next, place{page: layout.Cursor.Page() + 1}), 0, layout.Cursor.call, listing}.String()
	}
	if page.Next != "" {
		header = append(header, fmt.Sprintf("There is more: repeat the call with cursor %q.", page.Next))
	}
	if text.hidden > 0 {
		header = append(header, fmt.Sprintf("Removed %s.", inspect.Count(text.hidden, "hidden character")))
	}
	if text.secrets > 0 {
		header = append(header, fmt.Sprintf("Redacted %s.", inspect.Count(text.secrets, "credential")))
	}
	if notes != "" {
		header = append(header, notes)
	}
	page.header = strings.Join(header, "\n")
	return page, nil
}

func shortDigest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

// cleaned is a report's text, ready to be cut.
type cleaned struct {
	items           []Item
	total           int
	digest          string
	hidden, secrets int
}

func cleanItems(items []*Item, scanner *content.Scanner) cleaned {
	var all cleaned
	sum := sha256.New()
	for _, item := range items {
		spans := slices.Clone(item.spans)
		for i, s := range spans {
			text, hidden := sanitize(s)
			// Redacting comes second: a hidden character can split a token.
			var secrets int
			if s.kind != ownWords && s.kind != redacted {
				text, secrets = scanner.Redact(text)
			}
			spans[i].text = text
			all.hidden, all.secrets, all.total = all.hidden+hidden, all.secrets+secrets, all.total+len(text)
			sum.Write([]byte(text))
		}
		all.items, all.secrets = append(all.items, Item{Origin: item.Origin, spans: spans, streams: item.streams}), all.secrets+item.secrets
	}
	all.digest = string(sum.Sum(nil))
	return all
}

func sanitize(s span) (text string, hidden int) {
	switch s.kind {
	case oneName:
		return content.SanitizeLine(s.text)
	case names:
		var joined strings.Builder
		for _, line := range s.lines {
			clean, removed := content.SanitizeLine(line)
			joined.WriteString(clean + "\n")
			hidden += removed
		}
		return joined.String(), hidden
	case markdown:
		return content.Sanitize(flow.WithoutMark(s.text))
	case plain:
		return content.SanitizePlain(s.text)
	default:
		return s.text, 0
	}
}

// Explain adds GitHub's explanation of an error to its result, for where no stranger can have written it.
func (l Layout) Explain(result state.Result, err error) state.Result {
	if failure, ok := errors.AsType[*github.Error](err); ok && failure.Said != "" {
		if page, err := Quoting(result.Text, failure.Said).Page(l); err == nil {
			result.Text = page.Text("")
		}
	}
	return result
}

// Fit is the last stop of every text. Pages fit already; a list of reasons may not.
func (l Layout) Fit(text string) string {
	const cut = "\n(cut: too long)"
	if len(text) > l.MaxBytes || strings.Count(text, "\n") >= MaxLines {
		text = FirstLines(text[:min(len(text), l.MaxBytes-len(cut))], MaxLines-2) + cut
	}
	return strings.ToValidUTF8(text, "?")
}
