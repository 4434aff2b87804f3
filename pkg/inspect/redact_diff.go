package inspect

import "strings"

// redactDiff redacts a file's diff, and gives back the sign of each line that lost it to a
// credential. Otherwise what follows a credential of several lines could pass for a file's header.
func (r *review) redactDiff(text string) (string, int) {
	redacted, found := r.Scanner.Redact(text)
	if found == 0 {
		return text, 0
	}
	before, lines := strings.Split(text, "\n"), strings.Split(redacted, "\n") // redacting keeps line breaks
	for i, line := range before {
		if line != "" && !strings.HasPrefix(lines[i], line[:1]) {
			lines[i] = line[:1] + lines[i]
		}
	}
	return strings.Join(lines, "\n"), found
}
