package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

type commitFiles struct {
	branch   name.Branch
	message  string
	files    []fileArg
	expected name.SHA
}

func (a *commitFiles) params() []param {
	return []param{
		branchParam("branch", &a.branch).required(), prose("message", &a.message).required(), filesParam(&a.files),
		shaParam("expected_head", &a.expected).about("Fail if the branch has left this id"),
	}
}

func (a *commitFiles) precheck(touches *policy.Effects) error {
	touches.Branch, touches.CommitOnly = a.branch, true
	return precheckFiles(touches, a.files)
}

func (a *commitFiles) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	var head github.Head
	if len(env.Stack) > 0 && !a.expected.IsZero() && a.expected != env.Stack[0].Head {
		if now, err := env.Repo.HeadIfAny(ctx, a.branch); err != nil || now.SHA != a.expected {
			return nil, cmp.Or[error](err, github.MovedTo(a.branch.String(), now.SHA))
		}
	}
	on := env.buildOnStack()
	if err := together(
		func() (err error) { head, err = env.Repo.HeadIfAny(ctx, a.branch); return err },
		autoMergeAhead(ctx, env, a.branch),
		rulesAhead(ctx, env, a.branch),
		fetchFilesAhead(ctx, env, a.branch, a.files),
	); err != nil {
		return nil, err
	}
	from, note := base{a.branch, head.Commit}, ""
	switch {
	case head.SHA.IsZero() && env.Policy.Mode == policy.ModeDryRun: // creating it was only a preview too
		var err error
		if from, err = resolveBase(ctx, env, name.Branch{}); err != nil {
			return nil, err
		}
		note = fmt.Sprintf(", as if that had been created from %s", from.branch)
	case head.SHA.IsZero():
		return nil, noBranch(env, a.branch)
	case !a.expected.IsZero() && a.expected != head.SHA && on.ID == "" && !env.wasStacked():
		return nil, github.MovedTo(a.branch.String(), head.SHA)
	}
	set, err := newChangeset(ctx, env, from.commit, a.files)
	if err != nil {
		return nil, err
	}
	if len(set) == 0 && on.Leaves.Ahead {
		return nil, invalid("files: %s, which is held, already leaves them so. Wait for its approval.", on.ID)
	} else if len(set) == 0 {
		return alreadySo(state.Landed{SHA: from.commit.SHA}, "the files on %s are already so, and no commit was made", a.branch), nil
	}
	plan := newPlan(fmt.Sprintf("Commit %s to %s%s", inspect.DiffSize, a.branch, note), fmt.Sprintf("Committed %s to %s.", inspect.DiffSize, a.branch),
		github.PushCommit{Branch: a.branch, Parent: from.commit, Message: a.message, Files: set.files()})
	plan.Files, err = set.checkSeen(ctx, env, from.branch, a.branch)
	return plan, err
}

func noBranch(env *Env, branch name.Branch) error {
	if env.Policy.Mode == policy.ModeDryRun {
		return github.Errorf(github.NotFound, "Branch %s does not exist, and under mode: dry_run none is ever made. Preview the whole change with github_propose_change.", branch)
	}
	return github.Errorf(github.NotFound, "Branch %s does not exist. Use github_propose_change, or create the branch first; a dry run does not create it.", branch)
}
