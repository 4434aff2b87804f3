package tools

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/github"
)

// threadFilter is what lists of issues and of pull requests both take.
type threadFilter struct {
	state, author, assignee string
	labels                  []string
	search                  []searchTerm
	withBody                bool
	limit                   int
}

const loginOrMe = `@me|[A-Za-z0-9_-]{1,39}(\[bot\])?`

var (
	authorSyntax   = regexp.MustCompile(`^(` + loginOrMe + `)$`)
	assigneeSyntax = regexp.MustCompile(`^(\*|` + loginOrMe + `)$`)
)

func (f *threadFilter) assigneeParam() param {
	return matching("assignee", &f.assignee, assigneeSyntax, `a login, "none" or "*"`)
}

func (f *threadFilter) unlistedParams() []param {
	return unlisted(matching("author", &f.author, authorSyntax, `a login or "@me"`), threadSearchParam("search", &f.search), boolean("with_body", &f.withBody))
}

// resolveMe puts repoward's own login in place of @me.
func (f *threadFilter) resolveMe(ctx context.Context, env *Env) (err error) {
	for _, login := range []*string{&f.author, &f.assignee} {
		if *login != "@me" {
			continue
		}
		if *login, err = env.Repo.Repo.Self(ctx); err != nil {
			return err
		} else if *login == "" {
			return invalid("GitHub does not say whose credential this is, so @me names nobody. Give a login.")
		}
	}
	return nil
}

// admits checks all but the state and the search.
func (f *threadFilter) admits(thread *github.Thread) bool {
	assigned := slices.ContainsFunc(thread.Assignees, func(user github.User) bool { return f.assignee == "*" || strings.EqualFold(user.Login, f.assignee) })
	if f.assignee == "none" {
		assigned = len(thread.Assignees) == 0
	}
	lacks := func(name string) bool {
		return !slices.ContainsFunc(thread.Labels, func(label github.Label) bool { return strings.EqualFold(label.Name, name) })
	}
	return (f.assignee == "" || assigned) && (f.author == "" || strings.EqualFold(thread.User.Login, f.author)) && !slices.ContainsFunc(f.labels, lacks)
}

// terms returns the search with qualifiers for the rest of the filter, so that GitHub's hundred hits are of use.
func (f *threadFilter) terms(qualifiers ...string) []searchTerm {
	if f.state != "all" {
		qualifiers = append(qualifiers, "is:"+f.state)
	}
	if app, isBot := strings.CutSuffix(f.author, "[bot]"); isBot {
		qualifiers = append(qualifiers, "author:app/"+app)
	} else {
		qualifiers = append(qualifiers, "author:"+f.author)
	}
	if f.assignee == "none" {
		qualifiers = append(qualifiers, "no:assignee")
	} else if f.assignee != "*" {
		qualifiers = append(qualifiers, "assignee:"+f.assignee)
	}
	for _, label := range f.labels {
		qualifiers = append(qualifiers, `label:"`+label+`"`)
	}
	var terms []searchTerm
	for _, text := range qualifiers {
		// An empty value, or one that could start another qualifier, is left to admits.
		if qualifierShape.MatchString(text) && strings.Count(text, `"`) <= 2 {
			terms = append(terms, searchTerm{text: text, isQualifier: true})
		}
	}
	return append(terms, f.search...)
}
