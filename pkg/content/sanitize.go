package content

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// maxPasses leaves room for honest chains: a comment, the link that it leaves
// empty, and that link's definition.
const maxPasses = 8

// Markers for what the page shows and an agent cannot see.
const (
	imageMarker = "[image]"
	videoMarker = "[video]"
)

// Sanitize removes from people's Markdown what GitHub's web page would hide,
// and counts the characters removed. An image or video leaves a marker. Code
// loses nothing but invisible characters, and the addresses of visible links stay.
//
// A removal can join its neighbours into something hidden, so Sanitize repeats
// until nothing changes. Text that does not settle, or whose blocks are past the
// parser's limits, loses whatever looks hidden and comes back as one code block.
func Sanitize(markdown string) (clean string, removed int) {
	if hidesNothing(markdown) {
		return markdown, 0
	}
	return sanitizeParsed(markdown)
}

// hidesNothing spares most comments the parser. Markdown can hide text only in HTML,
// entities, links and footnotes, a table's cells, or the line that opens a fence.
func hidesNothing(markdown string) bool {
	if strings.ContainsAny(markdown, "<&[|") || strings.Contains(markdown, "```") || strings.Contains(markdown, "~~~") {
		return false
	}
	_, invisible := SanitizePlain(markdown)
	return invisible == 0 && len(markdown) <= maxMarkdownBytes && blocksWithinLimits([]byte(markdown))
}

func sanitizeParsed(markdown string) (clean string, removed int) {
	clean = markdown
	for range maxPasses {
		doc, ok := parseMarkdown(clean, gitHubDialect)
		if !ok {
			break
		}
		raw := doc.rawHTML()
		hidden := slices.Concat(doc.hiddenMarkdown(), raw.hidden(), invisibleSpans(clean, doc.entityDecoder(clean, raw)))
		for _, paragraph := range doc.unread {
			hidden = append(hidden, guessHidden(doc.source, paragraph, inlineHTML)...)
		}
		for _, part := range doc.disputedCode() {
			hidden = append(hidden, guessHidden(doc.source, part, anyHTML)...)
		}
		var n int
		if clean, n = cut(clean, hidden); n == 0 {
			return clean, removed
		}
		removed += n
	}
	clean, guessed := cut(clean, guessHidden(sourceOf(clean), span{0, len(clean)}, anyHTML))
	clean, invisible := SanitizePlain(clean)
	return asCodeBlock(clean), removed + guessed + invisible
}

// asCodeBlock puts text in a fence that it cannot close.
func asCodeBlock(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + text + "\n" + fence
}

// entity matches a character reference. HTML, but not Markdown, forgives a
// numeric one its semicolon.
var entity = regexp.MustCompile(`^&(?:#[0-9]+;?|#[xX][0-9a-fA-F]+;?|[A-Za-z][A-Za-z0-9]{1,31};)`)

// entityDecoder returns a decoder of markdown's characters that reads entities
// wherever the page would.
func (d *document) entityDecoder(markdown string, raw rawHTML) func(int) (rune, int) {
	inCode := d.code()
	return func(i int) (rune, int) {
		r, ref := entityAt(markdown, i)
		if ref != "" && !inCode[i] && (raw.text[i] == '&' || strings.HasSuffix(ref, ";") && !isEscaped(d.source, i)) {
			return r, len(ref)
		}
		return utf8.DecodeRuneInString(markdown[i:])
	}
}

// entityAt returns the character reference at an offset, if any, and its character.
func entityAt(text string, i int) (r rune, ref string) {
	if !strings.HasPrefix(text[i:], "&") {
		return 0, ""
	}
	ref = entity.FindString(text[i:])
	if r, _ = utf8.DecodeRuneInString(html.UnescapeString(ref)); r == '&' {
		return 0, ""
	}
	return r, ref
}
