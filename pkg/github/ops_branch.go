package github

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v66/github"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// The probes of CreateBranch and DeleteBranch.
const (
	ProbeBranch  state.ProbeKind = "branch"
	ProbeDeleted state.ProbeKind = "deleted"
)

func init() {
	finders[ProbeBranch] = finder{find: findBranch}
	finders[ProbeDeleted] = finder{find: findDeletion}
}

// CreateBranch makes a branch at a commit.
type CreateBranch struct {
	Branch name.Branch
	At     name.SHA
}

// Footprint implements effect.Write.
func (op CreateBranch) Footprint() effect.Footprint {
	return effect.Footprint{Branch: op.Branch, Creates: true}
}

// Marked implements effect.Write.
func (op CreateBranch) Marked(flow.Level) effect.Write { return op }

func (op CreateBranch) stage(_ context.Context, r *Repo) (staged, error) {
	return staged{state.Probe{Kind: ProbeBranch, Branch: op.Branch, SHA: op.At}, func(ctx context.Context) (state.Landed, error) {
		body := map[string]string{"ref": fullRef(op.Branch), "sha": op.At.String()}
		_, _, err := do[gh.Reference](ctx, r, request{what: "the new branch", method: http.MethodPost, path: r.path("git", "refs"), body: body})
		return state.Landed{SHA: op.At}, err
	}}, nil
}

// findBranch counts a branch as current even after it has gained commits.
func findBranch(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	seen, err := findCommit(ctx, r, p)
	seen.Current = seen.Found
	return seen, err
}

// DeleteBranch deletes a branch, if its head is still At.
type DeleteBranch struct {
	Branch name.Branch
	At     name.SHA
}

// Footprint implements effect.Write.
func (op DeleteBranch) Footprint() effect.Footprint {
	return effect.Footprint{Branch: op.Branch, Deletes: true}
}

// Marked implements effect.Write.
func (op DeleteBranch) Marked(flow.Level) effect.Write { return op }

func (op DeleteBranch) stage(_ context.Context, r *Repo) (staged, error) {
	return staged{state.Probe{Kind: ProbeDeleted, Branch: op.Branch, SHA: op.At, From: op.At}, func(ctx context.Context) (state.Landed, error) {
		return state.Landed{SHA: op.At}, moveBranch(ctx, r, "deleting the branch", op.Branch, op.At, name.SHA{})
	}}, nil
}

func findDeletion(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	if _, err := r.Head(ctx, p.Branch); !isAbsent(err) {
		return Sighting{}, err
	}
	return sighted(state.Landed{SHA: p.SHA}), nil
}
