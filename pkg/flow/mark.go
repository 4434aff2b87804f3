package flow

import (
	"regexp"
	"strings"
)

// What is written for an untrusted scope says so itself, for a daemon that has
// no record of the write. Anyone can copy these, so they only ever lower trust.
const (
	// Mark ends a comment, review, issue or pull request. The web page hides it.
	Mark = "<!-- repoward-untrusted -->"
	// Trailer ends a commit message.
	Trailer = "Repoward-Untrusted: true"
)

// A limited scope's marks start like the others, so that a release that does not know them takes them for those.
var (
	marks    = map[Level]string{Untrusted: Mark, Limited: Mark + "<!-- own-ci -->"}
	trailers = map[Level]string{Untrusted: Trailer, Limited: Trailer + " (own CI)"}
)

// WithMark returns Markdown that ends in the mark of a level.
func WithMark(body string, level Level) string {
	if body == "" {
		return marks[level]
	}
	return body + "\n\n" + marks[level]
}

// CutMark undoes WithMark.
func CutMark(body string) (string, Level) {
	for level, mark := range marks {
		if rest, found := strings.CutSuffix("\n\n"+body, "\n\n"+mark); found {
			return strings.TrimPrefix(rest, "\n\n"), level
		}
	}
	return body, Trusted
}

// WithoutMark returns a body as it was before WithMark.
func WithoutMark(body string) string {
	body, _ = CutMark(body)
	return body
}

var endsInTrailers = regexp.MustCompile(`\n\n([A-Za-z][A-Za-z0-9-]*: .*\n?)+$`)

// WithTrailer returns a commit message that ends in the trailer of a level. It joins any
// trailers that are there, since git reads only the last paragraph's.
func WithTrailer(message string, level Level) string {
	if message = strings.TrimRight(message, "\r\n"); endsInTrailers.MatchString(message) {
		return message + "\n" + trailers[level]
	}
	return message + "\n\n" + trailers[level]
}

// WithoutTrailer undoes WithTrailer, apart from line breaks at the end.
func WithoutTrailer(message string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(message), trailers[Limited]), Trailer)
}

// MarkIn returns the level of the worst mark anywhere in Markdown.
func MarkIn(body string) Level { return worstIn(body, marks) }

// TrailerIn returns the level of the worst trailer anywhere in a commit message, which after a squash may have many.
func TrailerIn(message string) Level { return worstIn(message, trailers) }

func worstIn(text string, spellings map[Level]string) Level {
	switch all := strings.Count(text, spellings[Untrusted]); {
	case all == 0:
		return Trusted
	case all == strings.Count(text, spellings[Limited]):
		return Limited
	}
	return Untrusted
}
