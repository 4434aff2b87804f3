package content

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func wantShortcutsAgree(t *testing.T, text string) (taken bool) {
	t.Helper()
	if taken = hidesNothing(text); taken {
		if clean, removed := sanitizeParsed(text); clean != text || removed != 0 {
			t.Fatalf("%q is passed as it is, but the parser gives %q", text, clean)
		}
	}
	want := slices.ContainsFunc(base64Run.FindAllString(text, -1), func(run string) bool { return strings.Trim(run, "0123456789abcdefABCDEF=/ \t\r") != "" })
	if hasBase64Run(text) != want {
		t.Fatalf("%q: want %v for a run of base64", text, want)
	}
	return taken
}

func TestShortcutsAgreeWithTheFullChecks(t *testing.T) {
	pieces := []string{
		"\n", "\n\n", "\r\n", " ", "    ", "\t", "word", "é", "`", "``", "~", "~~", "*", "_", "#", "> ", "- ", "1. ", "---", "===", ":-:", "\\", "!", "]", "](", "(", ")", "]:", "^", ">", "-->",
		"\"", "$", "https://example.com/", "www.", "Qx7+Qx7+", strings.Repeat("Zz", 10), strings.Repeat("> ", 160),
	}
	rare := []string{"<b c>", "<!--", "&#8203;", "[", "[]", "[^a]: b", "![a](b)", "a|b\n-|-\nc|d|e", "```a b\n", "~~~a b\n", "\r", "\u200b", "\ufeff", "\xff"}
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	const texts = 10_000
	for range texts {
		var text strings.Builder
		for range random.IntN(20) {
			from := pieces
			if random.IntN(20) == 0 {
				from = rare
			}
			text.WriteString(from[random.IntN(len(from))])
		}
		if wantShortcutsAgree(t, text.String()) {
			taken++
		}
	}
	if taken < texts/3 {
		t.Errorf("only %d of %d texts took the shortcut", taken, texts)
	}
}

func FuzzShortcuts(f *testing.F) {
	addMarkdown(f)
	f.Fuzz(func(t *testing.T, text string) { wantShortcutsAgree(t, text) })
}
