package github

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/name"
)

// maxThreadPages bounds a search through one thread to 3,000 entries.
const maxThreadPages = 30

// IssueFilter narrows a list of issues. Empty fields do not filter.
type IssueFilter struct {
	State, Assignee, Creator string
	Labels                   []string
}

// Issues lists issues, newest first. GitHub mixes pull requests in.
func (r *Repo) Issues(ctx context.Context, filter IssueFilter, page PageRequest) (Page[Issue], error) {
	query := url.Values{"state": {filter.State}, "assignee": {filter.Assignee}, "creator": {filter.Creator}, "labels": {strings.Join(filter.Labels, ",")}}
	return getPage[Issue](ctx, r, "the issues", r.path("issues"), query, page)
}

// Issue returns an issue, or a pull request seen as one.
func (r *Repo) Issue(ctx context.Context, number int) (*Issue, error) {
	issue, _, err := get[Issue](ctx, r, "#"+itoa(number), r.path("issues", itoa(number)), nil)
	return issue, err
}

// Comments returns one page of a thread's comments, oldest first.
func (r *Repo) Comments(ctx context.Context, number int, page PageRequest) (Page[Comment], error) {
	return getPage[Comment](ctx, r, "#"+itoa(number), r.path("issues", itoa(number), "comments"), nil, page)
}

// Comment returns one comment, of any thread in the repository.
func (r *Repo) Comment(ctx context.Context, id int64) (*Comment, error) {
	comment, _, err := get[Comment](ctx, r, "the comment", r.path("issues", "comments", itoa(id)), nil)
	return comment, err
}

// AllComments returns a thread's comments, oldest first.
func (r *Repo) AllComments(ctx context.Context, number int) (Page[Comment], error) {
	return allPages(maxThreadPages, func(page PageRequest) (Page[Comment], error) { return r.Comments(ctx, number, page) })
}

// Hits is the first hundred results of a search that lie in the repository.
// GitHub's total is left out: it counts hits that the caller may not see.
type Hits[T any] struct {
	Items []*T `json:"items"`
	// Incomplete says that GitHub's search timed out.
	Incomplete bool `json:"incomplete_results"`
}

func (r *Repo) searchQuery(terms string) url.Values {
	return PageRequest{1, pageSize}.query(url.Values{"q": {"repo:" + r.name.String() + " " + terms}})
}

// SearchIssues searches issues and pull requests.
func (r *Repo) SearchIssues(ctx context.Context, terms string) (Hits[Issue], error) {
	terms, order, err := cutSort(terms)
	if err != nil {
		return Hits[Issue]{}, err
	}
	query := r.searchQuery(terms)
	maps.Copy(query, order)
	found, _, err := get[Hits[Issue]](ctx, r, "the search", "search/issues", query)
	if err != nil {
		return Hits[Issue]{}, err
	}
	// Qualifiers are ORed, so ours confines nothing by itself.
	own := slices.DeleteFunc(withoutNulls(found.Items), func(issue *Issue) bool {
		return !strings.HasSuffix(strings.ToLower(issue.RepositoryURL), "/"+r.path())
	})
	return Hits[Issue]{own, found.Incomplete}, nil
}

// CodeHit is a file that a search found. Repo.AskForBlob returns its content.
type CodeHit struct {
	Path string
	at   location
}

// SearchCode searches the default branch.
func (r *Repo) SearchCode(ctx context.Context, terms string) (Hits[CodeHit], error) {
	found, _, err := get[Hits[struct {
		Path       string  `json:"path"`
		SHA        string  `json:"sha"`
		Repository RepoRef `json:"repository"`
	}]](ctx, r, "the search", "search/code", r.searchQuery(terms))
	if err != nil {
		return Hits[CodeHit]{}, err
	}
	own := Hits[CodeHit]{Incomplete: found.Incomplete}
	for _, hit := range withoutNulls(found.Items) {
		if sha, err := name.ParseSHA(hit.SHA); err == nil && strings.EqualFold(hit.Repository.FullName, r.name.String()) {
			own.Items = append(own.Items, &CodeHit{hit.Path, location{hit.Path, sha}})
		}
	}
	return own, nil
}
