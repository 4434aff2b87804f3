package gh

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/repoward/repoward/pkg/termsafe"
)

// output is stdout. Nothing reaches it unescaped, except through exact.
type output struct {
	w          io.Writer
	isTerminal bool
	err        error
}

var (
	// controls can move the cursor or reorder a line. CRLF is matched so that it can be kept.
	controls = regexp.MustCompile(`\r\n|[\x00-\x08\x0b-\x1f\x7f-\x9f\x{061c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)
	// sequenceStarts begin a terminal's escape sequences.
	sequenceStarts = regexp.MustCompile(`[\x1b\x80-\x9f]`)
)

func (o *output) write(text string) {
	if o.err == nil {
		_, o.err = io.WriteString(o.w, text)
	}
}

// escape leaves a pipe its emoji and line ends, so that a body can be read, changed and written back.
func (o *output) escape(text string) string {
	if o.isTerminal {
		return termsafe.Block(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	return controls.ReplaceAllStringFunc(text, func(control string) string {
		if control == "\r\n" {
			return control
		}
		return termsafe.Line(control)
	})
}

func (o *output) line(text string) { o.write(o.escape(text) + "\n") }

// row prints one line of a list, as gh does for a pipe.
func (o *output) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = oneCell.Replace(fmt.Sprint(cell))
	}
	o.line(strings.Join(texts, "\t"))
}

var oneCell = strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`)

// json escapes as JSON does, so the values stay exact.
func (o *output) json(value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if o.isTerminal {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var text strings.Builder
	for _, r := range encoded.String() {
		if r < 0x7f || termsafe.Line(string(r)) == string(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	o.write(text.String())
	return nil
}

// exact prints a diff or a file so that a program can use it. As with gh, only
// escape sequences are changed, unless they are allowed.
func (s *session) exact(text string, allowSequences bool) {
	switch {
	case allowSequences && !s.out.isTerminal:
	case s.out.isTerminal:
		text = termsafe.Block(text)
	case sequenceStarts.MatchString(text):
		text = sequenceStarts.ReplaceAllStringFunc(text, termsafe.Line)
		s.say("Terminal escape sequences were made harmless. For the exact bytes, add --allow-escape-sequences.")
	}
	s.out.write(text)
}
