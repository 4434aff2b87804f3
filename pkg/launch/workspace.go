package launch

import (
	"context"
	"hash/crc32"
	"slices"

	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/origin"
	"github.com/repoward/repoward/pkg/policy"
	"golang.org/x/sync/errgroup"
)

// maxRemotes bounds the requests that a workspace costs. Any further remote counts as non-public.
const maxRemotes = 100

// Remotes returns a workspace's remotes as if they had been read. One that is not known to be public counts as non-public.
func Remotes(ctx context.Context, p *policy.Policy, client *github.Client, remotes []checkout.Remote) (policy.Start, error) {
	start, elsewhere := policy.Start{PromptVouched: true}, false
	for _, remote := range remotes {
		repo, isOurs := remote.On(client.WebHost())
		switch {
		case !isOurs || len(start.Readings) == maxRemotes:
			elsewhere = true
		case !slices.ContainsFunc(start.Readings, func(r policy.Reading) bool { return r.Repo == repo }):
			start.Readings = append(start.Readings, policy.Reading{Repo: repo, Facts: unseen(repo), Origins: []policy.Origin{{Kind: policy.FromRepo, What: "the checkout"}}})
		}
	}
	var asking errgroup.Group
	asking.SetLimit(8)
	for i, reading := range start.Readings {
		if !p.Repos.Deny.Match(reading.Repo) {
			asking.Go(func() error {
				facts, err := origin.RepoFacts(ctx, client.Repo(reading.Repo, []github.Permission{github.ContentsRead}))
				if err == nil {
					start.Readings[i].Facts = facts
				} else if !github.Is(err, github.NotFound, github.Moved, github.Forbidden, github.Gone) {
					return err
				}
				return nil
			})
		}
	}
	err := asking.Wait()
	// Beside a non-public repository, a remote elsewhere is taken for its mirror. That label forbids as much already.
	if elsewhere && !p.LabelsAt(start).IsPrivate() {
		start.Readings = append(start.Readings, policy.Reading{Facts: unseen(name.Repo{})})
	}
	return start, err
}

// unseen stands in for a repository that GitHub does not describe. None of GitHub's ids is negative.
func unseen(repo name.Repo) policy.RepoFacts {
	return policy.RepoFacts{ID: -1 - int64(crc32.ChecksumIEEE([]byte(repo.String()))), Visibility: "unknown"}
}
