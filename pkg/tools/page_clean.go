package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/inspect"
)

// tally counts what cleaning has taken out.
type tally struct{ hidden, secrets int }

// clean is the one place where people's text is sanitised and redacted, for text and for data.
func (t *tally) clean(s span, scanner *content.Scanner) string {
	text, hidden := sanitize(s)
	// Redacting comes second: a hidden character can split a token.
	var secrets int
	if s.kind != ownWords && s.kind != redacted {
		text, secrets = scanner.Redact(text)
	}
	t.hidden, t.secrets = t.hidden+hidden, t.secrets+secrets
	return text
}

func (t tally) notes() (notes []string) {
	if t.hidden > 0 {
		notes = append(notes, fmt.Sprintf("Removed %s.", inspect.Count(t.hidden, "hidden character")))
	}
	if t.secrets > 0 {
		notes = append(notes, fmt.Sprintf("Redacted %s.", inspect.Count(t.secrets, "credential")))
	}
	return notes
}

// cleaned is a report's text, ready to be cut.
type cleaned struct {
	tally
	items     []Item
	stretches []stretch
	total     int
}

func cleanItems(items []*Item, scanner *content.Scanner) cleaned {
	var all cleaned
	for _, item := range items {
		if len(item.spans) == 0 && len(item.values) > 0 || item.withheld { // it has nothing to show as text
			continue
		}
		spans := slices.Clone(item.spans)
		var whole strings.Builder
		for i, s := range spans {
			spans[i].text = all.clean(s, scanner)
			whole.WriteString(spans[i].text)
		}
		all.items, all.stretches = append(all.items, Item{Origin: item.Origin, spans: spans, streams: item.streams}), append(all.stretches, stretch{item.at, whole.String()})
		all.secrets, all.total = all.secrets+item.secrets, all.total+whole.Len()
	}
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
