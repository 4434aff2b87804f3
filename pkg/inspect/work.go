package inspect

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// examineWork finds the branch that routine writes carry on with. Only a scope whose labels could hold them needs that.
func (r *review) examineWork(ctx context.Context, repo int64) (err error) {
	effects := r.Change.Effects
	if !effects.Routine || !r.Labels.IsUntrusted() && !slices.ContainsFunc(r.Labels.Private, func(s flow.Source) bool { return s.RepoID != repo }) {
		return nil
	}
	var pull *github.Pull
	branches := []name.Branch{effects.Branch}
	for _, f := range r.footprints {
		if f.Rerun != 0 {
			branches = append(branches, r.Change.Rerun.Branch)
		} else if f.Thread != 0 {
			if pull, err = r.pullAt(ctx, f.Thread); pull == nil {
				return err
			}
			branches = append(branches, pull.OwnBranch())
		}
	}
	if effects.Branch.IsZero() {
		branches = branches[1:]
	}
	if branches = slices.Compact(branches); len(branches) != 1 || branches[0].IsZero() {
		return nil
	}
	triggers := func(people []string) *policy.TextTriggers {
		return r.TextTriggers(r.Repo.Name(), cmp.Or(pull, &github.Pull{}).Number, r.texts, r.Role.Unattended, "", people)
	}
	found := triggers(nil)
	if pull != nil && len(found.Mentions) > 0 {
		found = triggers(r.peopleOn(ctx, pull))
	}
	r.Change.Work = &policy.WorkFacts{Branch: branches[0], Triggers: *found}
	return nil
}

// pullAt returns nil if the thread is an issue.
func (r *review) pullAt(ctx context.Context, number int) (*github.Pull, error) {
	if thread, err := r.Repo.Issue(ctx, number); err != nil || !thread.IsPullRequest() {
		return nil, err
	}
	return r.Repo.Pull(ctx, number)
}

// peopleOn returns those who have written on a pull request, or been asked to. A bot is none, since a mention can command it.
func (r *review) peopleOn(ctx context.Context, pull *github.Pull) (logins []string) {
	var comments github.Page[github.Comment]
	var reviews github.Page[github.Review]
	var inline github.Page[github.ReviewComment]
	var asking sync.WaitGroup // whoever cannot be found may not be mentioned
	asking.Go(func() { comments, _ = r.Repo.AllComments(ctx, pull.Number) })
	asking.Go(func() { reviews, _ = r.Repo.Reviews(ctx, pull.Number) })
	asking.Go(func() { inline, _ = r.Repo.ReviewComments(ctx, pull.Number) })
	asking.Wait()
	for _, user := range slices.Concat([]github.User{pull.User}, pull.Assignees, pull.RequestedReviewers) {
		logins = append(logins, user.Person())
	}
	for _, c := range comments.Items {
		logins = append(logins, c.User.Person())
	}
	for _, v := range reviews.Items {
		logins = append(logins, v.User.Person())
	}
	for _, c := range inline.Items {
		logins = append(logins, c.User.Person())
	}
	return logins
}
