package tools

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
)

type listPulls struct {
	threadFilter
	head, base  name.Branch
	withDetails bool
}

func (a *listPulls) params() []param {
	return slices.Concat(
		[]param{choice("state", &a.state, "open", "closed", "all", "merged").listing(3), limitParam(&a.limit, 30, 100)},
		unlisted(branchParam("head", &a.head), branchParam("base", &a.base), labelsParam("labels", &a.labels), a.assigneeParam(), boolean("with_details", &a.withDetails)),
		a.unlistedParams(),
	)
}

func (a *listPulls) Read(ctx context.Context, env *Env) (*Report, error) {
	if err := a.resolveMe(ctx, env); err != nil {
		return nil, err
	}
	report := &Report{HasBodies: a.withBody}
	pulls, err := a.find(ctx, env, report)
	if err == nil && (a.withDetails || a.search != nil) { // a hit lacks even the branches
		err = fetchEach(ctx, env, pulls)
	}
	if err != nil {
		return nil, err
	}
	pulls = slices.DeleteFunc(pulls, func(pull placed[github.Pull]) bool { return pull.entry == nil || !a.wants(pull.entry) })
	report.Title = fmt.Sprintf("%s in %s (%s).", inspect.Count(len(pulls), "pull request"), env.Repo.Name(), a.state)
	for _, pull := range pulls {
		item := addPull(report, pull.entry, a.withDetails)
		if item.at = pull.at; a.withBody {
			item.withBody(pull.entry.Body)
		}
	}
	return report, nil
}

func (a *listPulls) wants(pull *github.Pull) bool {
	return github.PullFilter{Head: a.head, Base: a.base}.Admits(pull) && a.admits(&pull.Thread) && (a.state != "merged" || !pull.MergedAt.IsZero())
}

func (a *listPulls) find(ctx context.Context, env *Env, report *Report) ([]placed[github.Pull], error) {
	if a.search != nil {
		terms := a.terms("is:pr", "head:"+a.head.String(), "base:"+a.base.String())
		hits, err := searchThreads(ctx, env, report, terms, a.limit, func(hit *github.Issue) bool { return hit.IsPullRequest() && a.admits(&hit.Thread) })
		return valuesOf(hits, func(hit *github.Issue) placed[github.Pull] {
			return placed[github.Pull]{entry: &github.Pull{Thread: hit.Thread}}
		}), err
	}
	filter, size := github.PullFilter{State: a.state, Head: a.head, Base: a.base}, env.fullPage().Size
	if a.state == "merged" {
		filter.State = "closed"
	} else if a.author == "" && a.assignee == "" && a.labels == nil { // each is large, and none will be passed over
		size = min(max(a.limit+1, size/4), size)
	}
	return scan[github.Pull]{
		fetch: func(page github.PageRequest) (github.Page[github.Pull], error) {
			return env.Repo.PullsWith(ctx, filter, page)
		},
		entryOf: func(pull *github.Pull) Entry { return entryAt(pull.CreatedAt, int64(pull.Number)) },
		wanted:  a.wants, limit: a.limit, pageSize: size,
	}.from(env, report)
}

// fetchEach replaces each pull request with all that GitHub has of it, or with nil if it is gone.
func fetchEach(ctx context.Context, env *Env, pulls []placed[github.Pull]) error {
	var fetching errgroup.Group
	fetching.SetLimit(github.BlobsAtOnce)
	for i := range pulls {
		fetching.Go(func() (err error) {
			if pulls[i].entry, err = env.Repo.Pull(ctx, pulls[i].entry.Number); github.Is(err, github.NotFound, github.Gone) {
				return nil
			}
			return err
		})
	}
	return fetching.Wait()
}
