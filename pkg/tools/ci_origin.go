package tools

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// ownEvents start a job for a change of a branch. The others can carry an outsider's text.
var ownEvents = []string{"push", "pull_request", "merge_group", "workflow_dispatch"}

var queuedPull = regexp.MustCompile(`^gh-readonly-queue/.+/pr-([0-9]{1,9})-[0-9a-f]+$`)

// fromJob is the origin of what a workflow run's jobs print. Whatever cannot be found out counts against it.
func fromJob(ctx context.Context, env *Env, what string, run *github.Run) policy.Origin {
	origin := policy.Origin{Kind: policy.FromLog, What: what, Branch: branchNamed(run.HeadBranch), Author: fromAuthor("", run.Actor, "", flow.Posting{}).Author}
	commit, err := name.ParseSHA(run.HeadSHA)
	if err != nil || run.IsFromFork() {
		return policy.Origin{Kind: policy.FromLog, What: what}
	}
	origin.Commit, origin.Names[0], origin.OnBranch = commit, origin.Branch, env.Policy.Flow.TrustLogs && run.IsOfOwnBranch()
	if !slices.Contains(ownEvents, run.Event) || origin.Branch.IsZero() {
		return origin
	}
	self, _ := env.Repo.Repo.Self(ctx)
	origin.Author.Self = self != "" && self == run.Actor.Login && run.Event != "workflow_dispatch" // repoward dispatches nothing
	quoted, err := quotedBy(ctx, env, run)
	if err == nil && len(quoted) > 0 {
		err = env.Origins.Resolve(ctx, env.Policy, env.Repo.WithPermissions(github.ContentsRead, github.PullsRead), quoted, 1)
	}
	origin.OwnJob = err == nil
	for _, part := range quoted {
		origin.AddTaint(part.Taint())
		isOwn := part.Kind == policy.FromCommit || part.Kind == policy.FromAuthor && (self != "" && part.Author.Login == self || env.Policy.TrustsAuthor(part.Author))
		origin.OwnJob = origin.OwnJob && isOwn
	}
	return origin
}

// quotedBy returns the origins of the pull requests whose texts and files a run's jobs are given. Anybody
// can open one from a branch of a public repository, and a member's next push then runs a job for it.
func quotedBy(ctx context.Context, env *Env, run *github.Run) (origins []policy.Origin, err error) {
	repo := env.Repo.WithPermissions(github.PullsRead, github.ContentsRead)
	var pulls []*github.Pull
	switch queued := queuedPull.FindStringSubmatch(run.HeadBranch); {
	case run.Event == "pull_request":
		pulls, err = repo.PullsFrom(ctx, branchNamed(run.HeadBranch), name.Branch{}, "all")
	case run.Event == "merge_group" && queued != nil:
		number, _ := strconv.Atoi(queued[1]) // it has nine digits at most
		pulls = make([]*github.Pull, 1)
		if pulls[0], err = repo.Pull(ctx, number); err != nil {
			return nil, err
		}
		origins = append(origins, fromHead(pulls[0]))
	}
	for _, pull := range pulls {
		base, _ := name.ParseSHA(pull.Base.SHA) // without it, the base's name still counts
		origins = append(origins, fromPull(pull), policy.Origin{Kind: policy.FromCommit, Commit: base, OnBranch: true, Branch: branchNamed(pull.Base.Ref)})
	}
	return origins, err
}
