package inspect

import (
	"context"
	"fmt"
	"slices"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// examineBranch finds out whether GitHub protects the branch against any of the writes, and pins its head.
func (r *review) examineBranch(ctx context.Context) error {
	branch := r.Change.Effects.Branch
	if branch.IsZero() {
		return nil
	}
	head, err := r.Repo.HeadIfAny(ctx, branch)
	if err != nil {
		return err
	}
	protected := head.Protected
	for _, f := range r.footprints {
		if f.Push != nil { // unlike the API, git does not lag
			head.SHA = f.Push.Old
		}
		for way, used := range map[github.BranchWrite]bool{
			github.Creating: f.Creates, github.Committing: f.Commit != nil || f.Push != nil, github.Deleting: f.Deletes, github.Rewriting: f.Push != nil && f.Push.Forced,
		} {
			if used {
				rules, err := r.Repo.BranchRules(ctx, branch)
				if err != nil {
					return err
				}
				protected = protected || rules.Forbid(way)
			}
		}
	}
	r.Change.Branch = &policy.BranchFacts{Protected: protected}
	r.placeInStack(head.SHA)
	return nil
}

// examineAutoMerge makes a commit count as a merge if GitHub would then merge its branch by itself.
func (r *review) examineAutoMerge(ctx context.Context, f effect.Footprint) error {
	merging, err := r.Repo.AutoMerging(ctx, f.Branch)
	if err != nil || len(merging) == 0 {
		return err
	} else if len(merging) > 1 {
		return policy.Refuse(policy.RuleAllowMerge, "The branch has several pull requests with auto-merge on. Ask a person to turn it off.")
	}
	pull := merging[0]
	into, err := name.ParseBranch(pull.Base.Ref)
	if err != nil {
		return policy.Refuse(policy.RuleAllowedBases, "The branch has auto-merge on, into a base that cannot be named here.")
	}
	if len(r.Held) > 0 && r.Held.Value(state.PinAutoMerge) == "" {
		return github.Errorf(github.Conflict, "Auto-merge is now on for pull request #%d, so the commit would also be merged.", pull.Number)
	}
	var head name.SHA
	switch {
	case r.Repo.on != nil: // the calls ahead show the rest
		head = r.Repo.on.Leaves.Base
	case f.Push != nil:
		head = f.Push.Old
	default:
		head = f.Commit.Parent
	}
	own, earlier, err := r.compare(ctx, into, head)
	if err != nil {
		return err
	}
	pinned := fmt.Sprintf("#%d into %s", pull.Number, into)
	r.Change.Branch.AutoMerges, r.Change.Merge = true, mergeFacts(into, own)
	r.Summary += fmt.Sprintf(", and so merge pull request #%d", pull.Number)
	r.Warnings = slices.Insert(r.Warnings, 0, fmt.Sprintf("Auto-merge is on: GitHub will merge this commit and the rest of pull request %s.", pinned))
	r.pin(state.PinAutoMerge, pinned)
	r.showDiff("The rest of the pull request", earlier, true)
	return nil
}

// examinePull shows what a branch that exists already would bring into the base.
func (r *review) examinePull(ctx context.Context, f effect.Footprint) error {
	head, err := r.Repo.Head(ctx, f.Branch)
	if err != nil {
		return err
	}
	own, changes, err := r.compare(ctx, f.Pull.Base, head.SHA)
	switch on := r.Repo.on; {
	case err != nil:
	case on == nil || !on.Leaves.Ahead:
		r.showDiff("Diff", changes, true)
	case own.Ahead > 0:
		r.size = "its earlier changes and those that are held"
		r.showDiff("Diff before the held calls", changes, true)
	default:
		r.size = "the changes that are held"
	}
	return err
}

// examineRerun finds out whose branch a workflow run is of.
func (r *review) examineRerun(ctx context.Context, f effect.Footprint) error {
	run, err := r.Repo.Run(ctx, f.Rerun)
	if err != nil {
		return err
	}
	r.Change.Rerun = &policy.RerunFacts{}
	// A fork can name its branch agent/anything.
	if branch, err := name.ParseBranch(run.HeadBranch); err == nil && run.IsOfOwnBranch() {
		r.Change.Rerun.Branch = branch
	}
	return nil
}
