package github

import (
	"context"
	"net/http"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeRerun is the probe of RerunFailed.
const ProbeRerun state.ProbeKind = "rerun"

func init() { finders[ProbeRerun] = finder{find: findRerun} }

// RerunFailed starts a new attempt of a workflow run's failed jobs.
type RerunFailed struct {
	Run     int64
	Attempt int
}

// Footprint implements effect.Write.
func (op RerunFailed) Footprint() effect.Footprint { return effect.Footprint{Rerun: op.Run} }

// Marked implements effect.Write.
func (op RerunFailed) Marked(flow.Level) effect.Write { return op }

func (op RerunFailed) stage(_ context.Context, r *Repo) (staged, error) {
	return staged{state.Probe{Kind: ProbeRerun, ID: op.Run, Number: op.Attempt}, func(ctx context.Context) (state.Landed, error) {
		_, _, err := do[noReply](ctx, r, request{what: "the re-run", method: http.MethodPost, path: r.path("actions", "runs", itoa(op.Run), "rerun-failed-jobs")})
		return state.Landed{ID: op.Run}, err
	}}, nil
}

func findRerun(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	run, err := r.Run(ctx, p.ID)
	if err != nil {
		return Sighting{}, err
	}
	found := run.RunAttempt > p.Number
	return Sighting{state.Landed{ID: p.ID}, found, found && run.Status != "completed"}, nil
}
