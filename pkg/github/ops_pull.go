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

// ProbePull is the probe of OpenPull.
const ProbePull state.ProbeKind = "pull"

func init() { finders[ProbePull] = finder{findPull, pullStillApplies} }

// OpenPull opens a pull request between two of the repository's own branches.
type OpenPull struct {
	Head, Base  name.Branch
	Title, Body string
	Draft       bool
}

// Footprint implements effect.Write.
func (op OpenPull) Footprint() effect.Footprint {
	return effect.Footprint{Branch: op.Head, Pull: &effect.Pull{Base: op.Base}, Posts: flow.Thread, Texts: threadTexts(op.Title, op.Body)}
}

// Marked implements effect.Write.
func (op OpenPull) Marked(level flow.Level) effect.Write {
	op.Body = flow.WithMark(op.Body, level)
	return op
}

func (op OpenPull) stage(_ context.Context, r *Repo) (staged, error) {
	probe := state.Probe{Kind: ProbePull, Branch: op.Head, Base: op.Base, Digest: TextDigest(op.Title)}
	return staged{probe, func(ctx context.Context) (state.Landed, error) {
		body := gh.NewPullRequest{Head: new(op.Head.String()), Base: new(op.Base.String()), Title: &op.Title, Body: &op.Body, Draft: &op.Draft}
		pull, _, err := do[Pull](ctx, r, request{what: "the new pull request", method: http.MethodPost, path: r.path("pulls"), body: body})
		if err != nil {
			return state.Landed{}, err
		}
		return pull.Landed(), nil
	}}, nil
}

// Landed describes the pull request as the result of a write.
func (p *Pull) Landed() state.Landed {
	return state.Landed{Number: p.Number, SHA: p.HeadSHA(), URL: p.HTMLURL}
}

func findPull(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	pulls, err := r.PullsFrom(ctx, p.Branch, p.Base, "all")
	for _, pull := range pulls {
		if !pull.CreatedAt.Before(p.Since) && TextDigest(pull.Title) == p.Digest {
			return Sighting{pull.Landed(), true, pull.State == "open"}, nil
		}
	}
	return Sighting{}, err
}

func pullStillApplies(ctx context.Context, r *Repo, _ state.Probe, landed state.Landed) (bool, error) {
	pull, err := r.Pull(ctx, landed.Number)
	return err == nil && pull.State == "open" && pull.HeadSHA() == landed.SHA, err
}
