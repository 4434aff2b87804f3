package origin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/store"
)

// maxBranchesCompared bounds the requests spent on finding a commit's branch.
const maxBranchesCompared = 32

// place is a commit, as a result came by it.
type place struct {
	commit   name.SHA
	branch   name.Branch
	onBranch bool
}

// standing is whether a commit is the repository's own, and what untrusted scopes have left on it.
type standing struct {
	onBranch bool
	taint    flow.Taint
}

func (t *taint) standingOf(ctx context.Context, p *policy.Policy, at place) (s standing, err error) {
	if !at.onBranch {
		at.onBranch, _ = t.repo.IsOnBranch(ctx, at.commit) // what is not known is untrusted
	}
	if !at.onBranch {
		at = t.tipAbove(ctx, p, at.commit)
	}
	// Only a merge reaches these branches, and merging ends the taint.
	if s.onBranch = at.onBranch; s.onBranch && at.branch != t.facts.DefaultBranch && !p.Branches.Protected.Match(at.branch) {
		s.taint, err = t.onCommit(ctx, at.commit, at.branch)
	}
	return s, err
}

// tipAbove returns the tip of a branch that has a commit, which is then trusted as far as that tip is.
func (t *taint) tipAbove(ctx context.Context, p *policy.Policy, commit name.SHA) place {
	if _, err := t.tipOf(ctx, t.facts.DefaultBranch); err != nil {
		return place{}
	}
	branches := slices.DeleteFunc(slices.Collect(maps.Keys(t.tips)), func(b name.Branch) bool { return b == t.facts.DefaultBranch })
	slices.SortFunc(branches, func(a, b name.Branch) int { return cmp.Compare(a.String(), b.String()) })
	if len(branches) > maxBranchesCompared {
		branches = t.likeliest(ctx, p, branches)
	}
	// Of several branches that have it, the least tainted counts.
	slices.SortStableFunc(branches, func(a, b name.Branch) int { return cmp.Compare(t.markOf(a).Level, t.markOf(b).Level) })
	for batch := range slices.Chunk(branches, lookupsAtOnce) {
		has := make([]bool, len(batch))
		var asking sync.WaitGroup
		for i, branch := range batch {
			asking.Go(func() { has[i], _ = t.history().Contains(ctx, t.tips[branch], commit) })
		}
		if asking.Wait(); slices.Contains(has, true) {
			branch := batch[slices.Index(has, true)]
			return place{t.tips[branch], branch, true}
		}
	}
	return place{}
}

// likeliest picks the branches that people work on: those of the newest open pull requests, then protected ones, then agents'.
func (t *taint) likeliest(ctx context.Context, p *policy.Policy, branches []name.Branch) []name.Branch {
	open, _ := t.history().Pulls(ctx, "open", github.PageRequest{Number: 1, Size: maxBranchesCompared}) // without them, fewer commits are found
	rank := func(branch name.Branch) int {
		return slices.Index([]bool{
			slices.ContainsFunc(open.Items, func(pull *github.Pull) bool { return pull.OwnBranch() == branch }),
			p.Branches.Protected.Match(branch), p.Branches.IsAgents(branch), true,
		}, true)
	}
	slices.SortStableFunc(branches, func(a, b name.Branch) int { return cmp.Compare(rank(a), rank(b)) })
	return branches[:maxBranchesCompared]
}

// markOf returns what was left on a branch, whether or not that still holds.
func (t *taint) markOf(branch name.Branch) flow.Taint {
	if mark, marked := t.branches[branch]; marked {
		return mark.Flow()
	}
	return flow.Taint{}
}

// onCommit returns the taint of a commit's branch, and of its ancestors outside the default branch.
func (t *taint) onCommit(ctx context.Context, commit name.SHA, branch name.Branch) (found flow.Taint, err error) {
	worst := flow.Taint{Level: flow.Untrusted}
	if t.stillTainted(ctx, branch) {
		found = t.markOf(branch)
	}
	if found == worst {
		return worst, nil
	}
	own, complete, err := t.repo.Unmerged(ctx, t.facts.DefaultBranch, commit)
	if err != nil || !complete && t.exists {
		return worst, err
	}
	if err := t.ledger.View(func(tx *store.Tx) {
		for _, c := range own {
			found = found.And(store.TaintOfCommit(tx, t.facts.ID, c.SHA, c.Message))
		}
	}); err != nil || found == worst || len(own) == 0 {
		return found, err
	}
	// A person may have squashed a tainted branch, which leaves neither ids nor trailers.
	for other := range t.branches {
		tip, err := t.tipOf(ctx, other)
		if err != nil {
			return worst, err
		}
		if slices.ContainsFunc(own, func(c github.Commit) bool { return c.SHA == tip }) && t.stillTainted(ctx, other) {
			found = found.And(t.markOf(other))
		}
	}
	return found, nil
}
