package github

import (
	"context"
	"net/url"
	"slices"

	"github.com/repoward/repoward/pkg/name"
)

func pullName(number int) string { return "pull request #" + itoa(number) }

// Pulls lists pull requests, newest first.
func (r *Repo) Pulls(ctx context.Context, state string, page PageRequest) (Page[Pull], error) {
	return r.PullsWith(ctx, PullFilter{State: state}, page)
}

// PullFilter narrows a list of pull requests. Empty fields do not filter.
type PullFilter struct {
	State string
	// Head is one of the repository's own branches.
	Head, Base name.Branch
}

// Admits checks the branches, since GitHub ignores a head filter that it cannot resolve.
func (f PullFilter) Admits(pull *Pull) bool {
	return (f.Head.IsZero() || !pull.IsFromFork() && pull.Head.Ref == f.Head.String()) && (f.Base.IsZero() || pull.Base.Ref == f.Base.String())
}

// PullsWith lists pull requests, newest first. It may list some that the filter does not admit.
func (r *Repo) PullsWith(ctx context.Context, filter PullFilter, page PageRequest) (Page[Pull], error) {
	query := url.Values{"state": {filter.State}, "base": {filter.Base.String()}}
	if !filter.Head.IsZero() {
		query.Set("head", r.name.Owner()+":"+filter.Head.String())
	}
	return getPage[Pull](ctx, r, "the pull requests", r.path("pulls"), query, page)
}

// PullsFrom lists the pull requests from one of the repository's own branches into base, or into any if that is zero, newest first.
func (r *Repo) PullsFrom(ctx context.Context, head, base name.Branch, state string) ([]*Pull, error) {
	page, err := r.PullsWith(ctx, PullFilter{State: state, Head: head}, PageRequest{1, pageSize})
	pulls := slices.DeleteFunc(page.Items, func(pull *Pull) bool { return head.IsZero() || !PullFilter{Head: head, Base: base}.Admits(pull) })
	for i, pull := range pulls {
		if r.writesWithin(pullLagWindow).showsFormerHead(pull) {
			if pulls[i], err = r.Pull(ctx, pull.Number); err != nil {
				return nil, err
			}
		}
	}
	return pulls, err
}

// Pull returns a pull request. It fails rather than give a head that repoward has moved its branch away from.
func (r *Repo) Pull(ctx context.Context, number int) (*Pull, error) {
	pull, _, err := get[Pull](ctx, r, pullName(number), r.path("pulls", itoa(number)), nil)
	if err == nil {
		err = r.confirmHead(ctx, pull)
	}
	if err != nil {
		return nil, err
	}
	return pull, nil
}

// PullFiles returns one page of a pull request's changed files, at whatever its head is.
func (r *Repo) PullFiles(ctx context.Context, number, page int) (files Page[ChangedFile], err error) {
	if late := r.catchUp(ctx, func() {
		files, err = getPage[ChangedFile](ctx, r, pullName(number), r.path("pulls", itoa(number), "files"), nil, PageRequest{page, pageSize})
	}, func(ws ownWrites) bool { return r.filesAreBehind(ctx, ws, number, files.Items) }); late != nil {
		return Page[ChangedFile]{}, late
	}
	return files, err
}

// Reviews returns a pull request's reviews, oldest first.
func (r *Repo) Reviews(ctx context.Context, number int) (Page[Review], error) {
	return getAll[Review](ctx, r, pullName(number), r.path("pulls", itoa(number), "reviews"), nil, maxThreadPages)
}

// ReviewComments returns a pull request's inline comments, oldest first.
func (r *Repo) ReviewComments(ctx context.Context, number int) (Page[ReviewComment], error) {
	return getAll[ReviewComment](ctx, r, pullName(number), r.path("pulls", itoa(number), "comments"), nil, maxThreadPages)
}

// ReviewComment returns one inline comment, of any pull request in the repository.
func (r *Repo) ReviewComment(ctx context.Context, id int64) (*ReviewComment, error) {
	comment, _, err := get[ReviewComment](ctx, r, "review comment "+itoa(id), r.path("pulls", "comments", itoa(id)), nil)
	return comment, err
}
