package fakegithub

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// term is a word, phrase or qualifier of a search, in lower case.
type term struct {
	qualifier, text string
	negated         bool
}

// clause is terms that must all hold. A query is clauses joined by OR.
type clause []term

var (
	queryToken      = regexp.MustCompile(`(?:"[^"]*"|[^\s"])+`)
	scopeQualifiers = []string{"repo", "org", "user"}
	knownQualifiers = append(strings.Fields("is type state label author assignee no head base in path filename extension language"), scopeQualifiers...)
)

// parseQuery reads GitHub's search syntax. Parentheses are ignored, and an unknown qualifier is text.
func parseQuery(q string) ([]clause, error) {
	const maxChars, maxOperators = 256, 5
	clauses := []clause{nil}
	var chars, operators int
	var negated bool
	for _, token := range queryToken.FindAllString(q, -1) {
		switch token = strings.Trim(token, "()"); token {
		case "":
		case "OR", "AND", "NOT":
			operators++
			negated = token == "NOT"
			if token == "OR" {
				clauses = append(clauses, nil)
			}
		default:
			t := parseTerm(strings.ToLower(token))
			t.negated, negated = t.negated || negated, false
			if t.qualifier == "" {
				chars += utf8.RuneCountInString(t.text)
			}
			clauses[len(clauses)-1] = append(clauses[len(clauses)-1], t)
		}
	}
	clauses = filter(clauses, func(c clause) bool { return len(c) > 0 })
	switch {
	case len(clauses) == 0:
		return nil, errors.New("the search is empty")
	case chars > maxChars:
		return nil, errors.New("the search is longer than 256 characters")
	case operators > maxOperators:
		return nil, errors.New("more than five AND / OR / NOT operators were used")
	}
	return clauses, nil
}

func parseTerm(token string) term {
	positive, negated := strings.CutPrefix(token, "-")
	if qualifier, text, found := strings.Cut(positive, ":"); found && slices.Contains(knownQualifiers, qualifier) {
		return term{qualifier, strings.Trim(text, `"`), negated}
	}
	return term{text: strings.ReplaceAll(token, `"`, "")}
}

func (t term) isScope() bool { return slices.Contains(scopeQualifiers, t.qualifier) }

func (t term) names(r *Repo) bool {
	if t.qualifier == "repo" {
		return strings.EqualFold(t.text, r.fullName())
	}
	return strings.EqualFold(t.text, r.owner)
}

// values lists the text of the terms with that qualifier that are not negated.
func (c clause) values(qualifier string) []string {
	terms := filter(c, func(t term) bool { return t.qualifier == qualifier && !t.negated })
	return each(terms, func(t term) string { return t.text })
}

// covers applies repo:, org: and user:. Any one of them will do, unless all are required.
func (c clause) covers(r *Repo, requireAll bool) bool {
	var wanted, met int
	for _, t := range filter(c, term.isScope) {
		switch {
		case t.negated && t.names(r):
			return false
		case t.negated:
		case t.names(r):
			wanted, met = wanted+1, met+1
		default:
			wanted++
		}
	}
	return met == wanted || (met > 0 && !requireAll)
}

// accepts applies the other terms, asking holds about each.
func (c clause) accepts(holds func(term) bool) bool {
	return !slices.ContainsFunc(c, func(t term) bool {
		return !t.isScope() && t.qualifier != "in" && holds(t) == t.negated
	})
}

// haystack joins the fields that in: selects, or else the default ones, in lower case.
func (c clause) haystack(fields map[string]string, defaults ...string) string {
	names := defaults
	if chosen := c.values("in"); len(chosen) > 0 {
		names = strings.Split(strings.Join(chosen, ","), ",")
	}
	return strings.ToLower(strings.Join(each(names, func(name string) string { return fields[name] }), "\n"))
}
