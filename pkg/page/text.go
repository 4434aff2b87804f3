package page

import (
	"fmt"
	"html/template"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/repoward/repoward/pkg/diffview"
	"github.com/repoward/repoward/pkg/termsafe"
)

// This file makes all the HTML that does not come from a template.

const (
	// maxMarks bounds the markup in one text. Further invisible characters are named without it.
	maxMarks = 5000
	// linesPerGroup is how many lines of a diff the browser lays out at a time. app.css assumes it.
	linesPerGroup = 100
)

// markup builds HTML from text that may be hostile.
type markup struct {
	strings.Builder
	marks int
}

func (m *markup) html() template.HTML { return template.HTML(m.String()) }

// text escapes s, and names each character that would not show, apart from those in keep.
func (m *markup) text(s, keep string) {
	for {
		at := strings.IndexFunc(s, func(r rune) bool { return isInvisible(r) && !strings.ContainsRune(keep, r) })
		if at < 0 {
			m.WriteString(template.HTMLEscapeString(s))
			return
		}
		m.WriteString(template.HTMLEscapeString(s[:at]))
		r, size := utf8.DecodeRuneInString(s[at:])
		if m.marks++; m.marks <= maxMarks {
			fmt.Fprintf(m, `<mark>%U</mark>`, r)
		} else {
			fmt.Fprintf(m, `[%U]`, r)
		}
		s = s[at+size:]
	}
}

// isInvisible adds the unusual spaces to what a terminal would not show.
func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return !unicode.IsPrint(r)
	}
	return r == utf8.RuneError || unicode.IsSpace(r) || termsafe.Line(string(r)) != string(r)
}

// showLine isolates s, so that right-to-left letters in it cannot reorder the words around it.
func showLine(s string) template.HTML {
	var m markup
	m.WriteString("<bdi>")
	m.text(s, "")
	m.WriteString("</bdi>")
	return m.html()
}

// showBlock keeps line feeds and tabs.
func showBlock(s string) template.HTML {
	var m markup
	m.text(s, "\n\t")
	return m.html()
}

var lineTags = map[diffview.Kind]struct{ open, end string }{
	diffview.Note: {`p class="note"`, "p"}, diffview.Hunk: {`p class="hunk"`, "p"},
	diffview.Context: {"p", "p"}, diffview.Added: {"ins", "ins"}, diffview.Removed: {"del", "del"},
}

// showDiffLines is no template, since that would take several times as long.
func showDiffLines(lines []diffview.Line) template.HTML {
	var m markup
	for len(lines) > 0 {
		n := min(linesPerGroup, len(lines))
		if n == linesPerGroup {
			m.WriteString(`<div class="lazy">`)
		} else {
			m.WriteString(`<div>`)
		}
		for _, line := range lines[:n] {
			m.diffLine(line)
		}
		m.WriteString("</div>")
		lines = lines[n:]
	}
	return m.html()
}

func (m *markup) diffLine(line diffview.Line) {
	tag, rest := lineTags[line.Kind], line.Text
	m.WriteString("<" + tag.open)
	if line.Old > 0 {
		fmt.Fprintf(m, ` data-old="%d"`, line.Old)
	}
	if line.New > 0 {
		fmt.Fprintf(m, ` data-new="%d"`, line.New)
	}
	m.WriteString(">")
	if line.Kind != diffview.Note && line.Kind != diffview.Hunk {
		m.WriteString("<b>")
		m.text(rest[:1], "")
		m.WriteString("</b>")
		rest = rest[1:]
	}
	m.WriteString("<code>")
	for _, span := range line.Spans {
		if span.Class != "" {
			m.WriteString(`<span class="` + span.Class + `">`)
		}
		m.text(rest[:span.Length], "\t")
		if rest = rest[span.Length:]; span.Class != "" {
			m.WriteString("</span>")
		}
	}
	m.text(rest, "\t")
	m.WriteString("</code></" + tag.end + ">")
}
