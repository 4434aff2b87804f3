package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
)

var codeQualifier = regexp.MustCompile(`^(path|language|extension|filename|in|size|fork):`)

// maxCodeHits bounds the files that one search fetches.
const maxCodeHits = 30

type searchCode struct {
	query string
	terms []searchTerm
	limit int
}

func (a *searchCode) params() []param {
	return []param{needle("query", &a.query, func(query string) (err error) {
		a.terms, err = parseQuery(query, codeQualifier)
		if slices.ContainsFunc(a.terms, func(t searchTerm) bool { return t.negated && !t.isQualifier }) {
			// A file that drops out of the hits would confirm a guess at its credential.
			return errors.New("may not exclude words with NOT or a leading -")
		}
		return err
	}).about("Words, and qualifiers such as path: or language:").required(), limitParam(&a.limit, 10, maxCodeHits)}
}

// codeQuery is a search in lower case, without its qualifiers.
type codeQuery struct {
	// terms are its words and phrases as written, and words their runs of letters and digits.
	terms, words []string
	inPath       bool
}

func newCodeQuery(terms []searchTerm) (q codeQuery) {
	for _, term := range terms {
		if lower := strings.ToLower(term.text); term.isQualifier {
			q.inPath = q.inPath || strings.HasPrefix(lower, "in:") && strings.Contains(lower, "path")
		} else {
			q.terms = append(q.terms, lower)
			q.words = append(q.words, strings.FieldsFunc(lower, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })...)
		}
	}
	return q
}

// explainedBy reports whether a file would be a hit with only this text, be it by words or by substrings.
func (q codeQuery) explainedBy(path, text string) bool {
	if q.inPath {
		text += "\n" + path
	}
	return !slices.ContainsFunc(q.terms, func(term string) bool { return !wholeWord(regexp.QuoteMeta(term)).MatchString(text) })
}

// codeHit is a file that GitHub's search found.
type codeHit struct {
	*github.CodeHit
	// lines is what to show.
	lines string
}

// Read shows lines from each file's redacted text rather than GitHub's
// fragments, which can cut a credential so that it is no longer recognised.
func (a *searchCode) Read(ctx context.Context, env *Env) (*Report, error) {
	found, err := env.Repo.SearchCode(ctx, joinTerms(a.terms))
	if err != nil {
		return nil, err
	}
	var waiting []*codeHit
	for _, hit := range found.Items {
		if env.mayRead(hit.Path) {
			waiting = append(waiting, &codeHit{CodeHit: hit})
		}
	}
	query := newCodeQuery(a.terms)
	shown, err := firstHits(waiting, a.limit, func(hit *codeHit) (bool, error) { return hit.load(ctx, env, query) })
	if err != nil {
		return nil, err
	}
	report := newReport("%s on the default branch of %s.", inspect.Count(len(shown), "matching file"), env.Repo.Name())
	noteSearchLimits(report, len(shown), a.limit, maxCodeHits, found.Incomplete)
	report.note("GitHub does not search most forks, or files over 384 KB; read those with github_get_file.")
	for _, hit := range shown {
		report.add(policy.Origin{Kind: policy.FromCommit, What: "code search hits", OnBranch: true}).
			holds(result.Item{CodeHit: &result.CodeHit{Path: hit.Path, Lines: hit.lines}}).
			quote(oneName, hit.Path).say("\n").quote(redacted, hit.lines)
	}
	return report, nil
}

// load finds the hit's lines, and reports whether it is shown.
func (h *codeHit) load(ctx context.Context, env *Env, query codeQuery) (bool, error) {
	raw, err := env.Repo.AskForBlob(ctx, h.CodeHit)
	if github.Is(err, github.NotFound) { // the index lags behind the repository
		return false, nil
	} else if err != nil {
		return false, err
	}
	view, secrets := env.Scanner.Redact(raw)
	if inspect.IsText(raw) && len(raw) <= env.Policy.Limits.MaxFileBytes {
		h.lines = matchingLines(view, query.words)
	}
	if secrets == 0 {
		return true, nil
	}
	// A hit that only the credential explains would confirm a guess at it.
	rest, _ := cutSecrets(raw, env.Scanner)
	return query.explainedBy(h.Path, rest), nil
}

// matchingLines numbers the first few of the lines that hold the most words.
func matchingLines(text string, words []string) string {
	const mostLines, mostBytes = 5, 200
	var best []string
	bestScore, number := 1, 0
	for line := range strings.Lines(text) {
		number++
		lower, score, first := strings.ToLower(line), 0, len(line)
		for _, word := range words {
			if at := strings.Index(lower, word); at >= 0 {
				score, first = score+1, min(first, at)
			}
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore && len(best) < mostLines {
			if first > mostBytes/2 && len(line) > mostBytes {
				line = "..." + line[len(inspect.Clip(line, first-mostBytes/4)):]
			}
			best = append(best, fmt.Sprintf("%d: %s\n", number, inspect.Shorten(strings.TrimRight(line, "\r\n"), mostBytes)))
		}
	}
	return strings.Join(best, "")
}
