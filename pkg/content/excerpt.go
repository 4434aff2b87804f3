package content

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

var (
	// leadingValue is a start that may be the value of a name on a line above.
	leadingValue = regexp.MustCompile("^[\\s=:>|?,\"'`]*[\\w.=+/-]{14,}(?:[\\s\"'`;\\\\]|$)")
	// base64Run may be part of a key whose markers are out of sight.
	base64Run = regexp.MustCompile(`(?m)[A-Za-z0-9+/=\\]{40,}|^[ \t]*[A-Za-z0-9+/=]{16,}\r?$`)
	// shortestBase64Run is in every match of that, and is found many times faster.
	shortestBase64Run = shapeOf(`[A-Za-z0-9+/=\\]{16}`).run
)

// MayHoldCredential reports whether some lines cut from a text could hold any
// part of what Find would report in the whole text.
func (s *Scanner) MayHoldCredential(lines string) bool {
	// A curl command makes a credential of an option several lines below it.
	return slices.ContainsFunc(s.extra, spansLines) || len(s.Find("curl\n"+lines)) > 0 ||
		leadingValue.MatchString(lines) || strings.Contains(lines, "PRIVATE KEY") || hasBase64Run(lines)
}

func hasBase64Run(lines string) bool {
	for line := range strings.Lines(lines) {
		if _, found := shortestBase64Run.first(line); found && slices.ContainsFunc(base64Run.FindAllString(line, -1), func(run string) bool {
			return strings.Trim(run, "0123456789abcdefABCDEF=/ \t\r") != "" // not a checksum or a ruled line
		}) {
			return true
		}
	}
	return false
}

// spansLines reports whether a match of the pattern can hold a line break.
func spansLines(pattern *regexp.Regexp) bool {
	program, err := syntax.Compile(parsePattern(pattern.String()).Simplify())
	return err != nil || slices.ContainsFunc(program.Inst, func(step syntax.Inst) bool { return step.MatchRune('\n') })
}
