package tools

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"github.com/repoward/repoward/pkg/content"
)

var (
	queryToken = regexp.MustCompile(`(?:"[^"]*"?|[^ "])+`)
	// widensSearch is a token that GitHub would OR with the repository's name.
	widensSearch = regexp.MustCompile(`^OR$|^-?(?i:repo|org|user|owner):[^:]`)
	// qualifierShape has a value that cannot end early and start another qualifier.
	qualifierShape = regexp.MustCompile(`^[\w-]+:(?:[^\s"\\():]|"[^"\\]*")(?:[^\s"\\()]|"[^"\\]*")*$`)
	// needsQuotes finds what GitHub could take for syntax.
	needsQuotes = regexp.MustCompile(`^-|[ :()]|\b(?:AND|OR|NOT)\b`)
	excluding   = regexp.MustCompile(`^-(?:"|[\pL\pN][^:]*$)`)
)

// searchTerm is a word, a phrase or a qualifier. GitHub is sent only what
// String makes of it, so that text is never taken for anything else.
type searchTerm struct {
	text                           string
	isQualifier, isQuoted, negated bool
}

func (t searchTerm) String() string {
	switch {
	case t.isQualifier && t.negated:
		return "-" + t.text
	case !t.isQualifier && (t.isQuoted || needsQuotes.MatchString(t.text)):
		return `"` + t.text + `"`
	}
	return t.text
}

// parseQuery splits a search into terms that must all hold. What qualifiers does not match is text.
func parseQuery(query string, qualifiers *regexp.Regexp) (terms []searchTerm, err error) {
	if len(query) > 256 || strings.ContainsFunc(query, unicode.IsControl) {
		return nil, errors.New("must be one line of at most 256 bytes")
	}
	negated := false
	for _, token := range queryToken.FindAllString(strings.Join(strings.Fields(query), " "), -1) {
		if negated && strings.HasPrefix(token, "(") || strings.HasPrefix(token, "-(") {
			return nil, errors.New("may not exclude a group; put NOT before each term")
		}
		// Without OR, a group changes nothing.
		bare := strings.Trim(token, "()")
		positive, minus := strings.CutPrefix(bare, "-")
		switch {
		case widensSearch.MatchString(bare):
			return nil, errors.New("may not hold repo:, org:, user: or OR, which would widen the search past this repository; put such text in quotes")
		case bare == "NOT":
			negated = true
			continue
		case bare == "AND":
		case qualifierShape.MatchString(positive) && qualifiers.MatchString(strings.ToLower(positive)):
			if negated != minus && strings.HasPrefix(strings.ToLower(positive), "in:") {
				return nil, errors.New("may not negate in:; name the places to search")
			}
			terms = append(terms, searchTerm{text: positive, isQualifier: true, negated: negated != minus})
		default:
			if excluding.MatchString(bare) {
				token, negated = positive, true
			} else if strings.Count(token, "(") != strings.Count(token, ")") {
				token = bare
			}
			if text := strings.Trim(strings.NewReplacer(`"`, " ", `\`, " ").Replace(strings.TrimSuffix(token, ":")), " "); text != "" {
				terms = append(terms, searchTerm{text: text, isQuoted: strings.Contains(token, `"`), negated: negated})
			}
		}
		negated = false
	}
	if len(terms) == 0 {
		return nil, errors.New("must hold a word or a qualifier")
	}
	return terms, nil
}

func joinTerms(terms []searchTerm) string {
	words := make([]string, len(terms))
	for i, term := range terms {
		words[i] = term.String()
	}
	return strings.Join(words, " ")
}

// wholeWord matches the pattern in any case, but not as part of a longer word.
func wholeWord(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[^\pL\pN_])(?:` + pattern + `)(?:$|[^\pL\pN_])`)
}

// cutSecrets returns text with a line break in place of each credential, and the credentials.
func cutSecrets(text string, scanner *content.Scanner) (rest string, secrets []string) {
	var kept strings.Builder
	at := 0
	for _, secret := range scanner.Find(text) {
		kept.WriteString(text[at:secret.Start] + "\n")
		at, secrets = secret.End, append(secrets, text[secret.Start:secret.End])
	}
	return kept.String() + text[at:], secrets
}

func noteSearchLimits(report *Report, shown, limit, highestLimit int, incomplete bool) {
	switch shown {
	case highestLimit:
		report.missing("There may be more than the %d that a search returns: narrow the query.", shown)
	case limit:
		report.note("There may be more: narrow the query or raise limit.")
	}
	if incomplete {
		report.missing("Partial: GitHub's search timed out.")
	}
}
