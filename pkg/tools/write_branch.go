package tools

import (
	"context"
	"fmt"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

func baseParam(into *name.Branch) param {
	return branchParam("base", into).about("Default branch if unset")
}

// base is a branch to build on.
type base struct {
	branch name.Branch
	commit github.Commit
}

// resolveBase looks up a branch, or the default one. A held call keeps the
// commit that its approver saw, so the branch may advance in the meantime.
func resolveBase(ctx context.Context, env *Env, branch name.Branch) (base, error) {
	var head github.Head
	var err error
	if branch.IsZero() {
		branch, head, err = env.Repo.DefaultHead(ctx)
	} else {
		head, err = env.Repo.Head(ctx, branch)
	}
	if held, notHeld := name.ParseSHA(env.Held.Value(state.PinBaseCommit)); err == nil && notHeld == nil && held != head.SHA {
		head.Commit, err = ancestor(ctx, env, head.SHA, held)
	}
	return base{branch, head.Commit}, err
}

// ancestor returns a commit that head still contains. Building on one that a
// force-push took away would publish it again.
func ancestor(ctx context.Context, env *Env, head, sha name.SHA) (github.Commit, error) {
	if contained, err := env.Repo.Contains(ctx, head, sha); err != nil {
		return github.Commit{}, err
	} else if !contained {
		return github.Commit{}, github.Errorf(github.Conflict, "The base branch was rewritten, and no longer has commit %s.", sha)
	}
	return env.Repo.Commit(ctx, sha)
}

// rulesAhead is a step that saves the inspection a round trip.
func rulesAhead(ctx context.Context, env *Env, branch name.Branch) func() error {
	return func() error { _, err := env.Repo.BranchRules(ctx, branch); return err }
}

// autoMergeAhead is another such step.
func autoMergeAhead(ctx context.Context, env *Env, branch name.Branch) func() error {
	return func() error { _, err := env.Repo.AutoMerging(ctx, branch); return err }
}

type createBranch struct{ branch, base name.Branch }

func (a *createBranch) params() []param {
	return []param{branchParam("branch", &a.branch).required(), baseParam(&a.base)}
}

func (a *createBranch) precheck(touches *policy.Effects) error {
	touches.Branch = a.branch
	return nil
}

func (a *createBranch) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	var from base
	var existing github.Head
	if err := together(
		func() (err error) { from, err = resolveBase(ctx, env, a.base); return err },
		func() (err error) { existing, err = env.Repo.HeadIfAny(ctx, a.branch); return err },
		rulesAhead(ctx, env, a.branch),
	); err != nil {
		return nil, err
	}
	switch existing.SHA {
	case name.SHA{}:
	case from.commit.SHA:
		return alreadySo(state.Landed{SHA: existing.SHA}, "branch %s is already at that commit", a.branch), nil
	default:
		return nil, github.Errorf(github.Conflict, "Branch %s already exists, at %s. Commit to it, or choose another name.", a.branch, existing.SHA)
	}
	plan := newPlan(fmt.Sprintf("Create branch %s from %s", a.branch, from.branch), fmt.Sprintf("Created branch %s.", a.branch),
		github.CreateBranch{Branch: a.branch, At: from.commit.SHA})
	plan.Pin(state.PinBaseCommit, from.commit.SHA.String())
	return plan, nil
}

type deleteBranch struct {
	branch   name.Branch
	expected name.SHA
}

func (a *deleteBranch) params() []param {
	return []param{branchParam("branch", &a.branch).required(), shaParam("expected_sha", &a.expected).about("The branch's head").required()}
}

func (a *deleteBranch) precheck(touches *policy.Effects) error {
	touches.Branch, touches.Irreversible = a.branch, true
	return nil
}

func (a *deleteBranch) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	var from base
	var head github.Head
	if err := together(
		func() (err error) { from, err = resolveBase(ctx, env, name.Branch{}); return err },
		rulesAhead(ctx, env, a.branch),
		func() (err error) { head, err = env.Repo.Head(ctx, a.branch); return err },
	); err != nil {
		return nil, err
	}
	if head.SHA != a.expected {
		return nil, github.MovedTo(a.branch.String(), head.SHA)
	}
	merged, err := env.Repo.Contains(ctx, from.commit.SHA, head.SHA)
	if err != nil {
		return nil, err
	}
	plan := newPlan("Delete branch "+a.branch.String(), fmt.Sprintf("Deleted branch %s, whose head was:", a.branch),
		github.DeleteBranch{Branch: a.branch, At: head.SHA})
	if !merged {
		plan.Warnings = []string{fmt.Sprintf("The branch has commits that %s does not have.", from.branch)}
	}
	return plan, nil
}
