package gh

import (
	"io"
	"strings"
	"testing"
)

func printed(t *testing.T, isTerminal bool, show func(*session)) string {
	t.Helper()
	var out strings.Builder
	s := newSession(t.Context(), Options{Stdout: &out, Stderr: io.Discard})
	s.out.isTerminal = isTerminal
	show(s)
	return out.String()
}

func TestTextCannotControlATerminal(t *testing.T) {
	const text = "a\x1b[2J\u009b\u202e\r\u26a0\ufe0f\r\n\tb"
	for _, c := range []struct {
		name       string
		isTerminal bool
		show       func(*session)
		want       string
	}{
		{"terminal", true, func(s *session) { s.out.line(text) }, `a\x1b[2J\u009b\u202e\r` + "\u26a0\\ufe0f\n\tb\n"},
		{"pipe", false, func(s *session) { s.out.line(text) }, `a\x1b[2J\u009b\u202e\r` + "\u26a0\ufe0f\r\n\tb\n"},
		{"row", false, func(s *session) { s.out.row(1, "a\tb\nc") }, "1\t" + `a\tb\nc` + "\n"},
		{"JSON", false, func(s *session) { _ = s.out.json(text + "\x7f\U000e0041") }, `"a\u001b[2J\u009b\u202e\r` + "\u26a0" + `\ufe0f\r\n\tb\u007f\udb40\udc41"` + "\n"},
		{"piped diff", false, func(s *session) { s.exact(text, false) }, `a\x1b[2J\u009b` + "\u202e\r\u26a0\ufe0f\r\n\tb"},
		{"piped diff, allowed", false, func(s *session) { s.exact(text, true) }, text},
		{"diff on a terminal", true, func(s *session) { s.exact("a\x1b\r\n", true) }, `a\x1b\r` + "\n"},
	} {
		if got := printed(t, c.isTerminal, c.show); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestJqSeesOnlyItsInput(t *testing.T) {
	t.Setenv("REPOWARD_RUN_TOKEN", "hidden")
	for expression, want := range map[string]string{
		".id, .id + 1, .name, .none, [.name]": "9007199254740993\n9007199254740994\nx\\x1b\n\n[\"x\\u001b\"]\n",
		"env, $ENV":                           "{}\n{}\n",
		"1, halt, 2":                          "1\n",
	} {
		f := filter{expression: expression}
		if got := printed(t, false, func(s *session) {
			if err := f.compile(); err != nil {
				t.Fatal(err)
			} else if err := f.print(s, object{"id": int64(9007199254740993), "name": "x\x1b"}); err != nil {
				t.Error(err)
			}
		}); got != want {
			t.Errorf("%s printed %q, want %q", expression, got, want)
		}
	}
	if f := (filter{expression: `import "a" as $a; $a`}); f.compile() == nil {
		t.Error("an expression can import a file")
	}
}
