package tools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
)

// pullQualifiers are those that only a pull request can meet.
const pullQualifiers = `is:(?:merged|unmerged|queued|draft)$|draft:(?:true|false)$|status:(?:pending|success|failure)$|linked:issue$|` +
	`review:(?:none|required|approved|changes_requested)$|(?:head|base|merged|reviewed-by|review-involves|(?:user-|team-)?review-requested):`

var (
	issueQualifier = regexp.MustCompile(`^(?:` + pullQualifiers + `|in:(?:(?:title|body|comments),?)+$|state:(?:open|closed)$|` +
		`(?:is|type|reason|author|assignee|mentions|team|commenter|involves|linked|label|milestone|project|language|comments|` +
		`interactions|reactions|created|updated|closed|archived|no|has|sort|parent-issue|sub-issue|blocking|blocked-by):)`)
	impliesPull = regexp.MustCompile(`^-?(?:` + pullQualifiers + `)|^-(?:is|type):issue$`)
	namesKind   = regexp.MustCompile(`^(?:is|type):(?:issue|pr|pull-request)$`)
)

// maxHits is as many as GitHub is asked for.
const maxHits = 100

type searchIssues struct {
	withBody bool
	terms    []searchTerm
	limit    int
}

func (a *searchIssues) params() []param {
	return append([]param{
		threadSearchParam("query", &a.terms).about("GitHub search syntax, without repo:, org:, user: or OR").required(), limitParam(&a.limit, 20, maxHits),
	}, unlisted(boolean("with_body", &a.withBody))...)
}

func threadSearchParam(key string, into *[]searchTerm) param {
	return needle(key, new(string), func(query string) (err error) { *into, err = parseQuery(query, issueQualifier); return err })
}

func (a *searchIssues) Read(ctx context.Context, env *Env) (*Report, error) {
	report := &Report{HasBodies: a.withBody}
	shown, err := searchThreads(ctx, env, report, a.terms, a.limit, func(*github.Issue) bool { return true })
	if err != nil {
		return nil, err
	}
	report.Title = fmt.Sprintf("%s in %s.", inspect.Count(len(shown), "hit"), env.Repo.Name())
	for _, issue := range shown {
		listIssue(report, issue)
	}
	return report, nil
}

// searchThreads returns the first hits that are wanted and may be shown, and notes what may be missing.
func searchThreads(ctx context.Context, env *Env, report *Report, terms []searchTerm, limit int, wanted func(*github.Issue) bool) ([]*github.Issue, error) {
	// A hit that GitHub dropped for an excluded word would confirm a guess at its credential.
	sent := slices.DeleteFunc(slices.Clone(terms), func(t searchTerm) bool { return t.negated && !t.isQualifier })
	found, err := env.Repo.SearchIssues(ctx, joinTerms(withKind(sent)))
	if err != nil {
		return nil, err
	}
	query := newThreadQuery(terms)
	hits := slices.DeleteFunc(found.Items, func(issue *github.Issue) bool { return !wanted(issue) })
	shown, err := firstHits(hits, limit, func(issue *github.Issue) (bool, error) { return query.admits(ctx, env, issue) })
	noteSearchLimits(report, len(shown), limit, maxHits, found.Incomplete)
	if len(sent) < len(terms) && len(shown) < limit {
		report.missing("Words are excluded from GitHub's first 100 hits; later hits are not shown.")
	}
	return shown, err
}

// withKind makes a search name issues or pull requests, as some credentials must.
func withKind(terms []searchTerm) []searchTerm {
	var kind string
	for _, term := range terms {
		switch text := strings.ToLower(term.String()); {
		case namesKind.MatchString(text):
			return terms
		case impliesPull.MatchString(text):
			kind = "is:pull-request"
		}
	}
	return slices.Insert(terms, 0, searchTerm{text: cmp.Or(kind, "is:issue"), isQualifier: true})
}

// firstHits returns the first hits that admits accepts, asking about no more of them than it must.
func firstHits[T any](waiting []T, limit int, admits func(T) (bool, error)) (shown []T, err error) {
	for len(waiting) > 0 && len(shown) < limit {
		batch := waiting[:min(len(waiting), limit-len(shown), github.BlobsAtOnce)]
		waiting = waiting[len(batch):]
		admitted, steps := make([]bool, len(batch)), make([]func() error, len(batch))
		for i, hit := range batch {
			steps[i] = func() (err error) { admitted[i], err = admits(hit); return err }
		}
		if err := together(steps...); err != nil {
			return nil, err
		}
		for i, hit := range batch {
			if admitted[i] {
				shown = append(shown, hit)
			}
		}
	}
	return shown, nil
}
