package github

import (
	"context"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeResolved is the probe of ResolveThread.
const ProbeResolved state.ProbeKind = "resolved"

func init() { finders[ProbeResolved] = finder{find: findResolved} }

const resolveMutation document = `mutation resolveReviewThread($input: ResolveReviewThreadInput!) {
	resolveReviewThread(input: $input) { clientMutationId }
}`

// ResolveThread resolves the review thread that starts with comment First. It sends nothing if that is resolved.
type ResolveThread struct {
	Number int
	First  int64
}

// Footprint implements effect.Write.
func (op ResolveThread) Footprint() effect.Footprint {
	return effect.Footprint{Thread: op.Number, Update: &effect.Update{Kind: effect.UpdateResolve, Comment: op.First}}
}

// Marked implements effect.Write.
func (op ResolveThread) Marked(flow.Level) effect.Write { return op }

// stage finds the node itself, since an id could name a thread of any pull request.
func (op ResolveThread) stage(ctx context.Context, r *Repo) (staged, error) {
	thread, err := r.ReviewThread(ctx, op.Number, op.First)
	return staged{state.Probe{Kind: ProbeResolved, Number: op.Number, ID: op.First}, func(ctx context.Context) (_ state.Landed, err error) {
		if !thread.Resolved {
			_, err = graphQL[struct{}](ctx, r.mutatingPulls(), "resolving the thread", resolveMutation, variables{"input": variables{"threadId": thread.NodeID}})
		}
		return state.Landed{Number: op.Number}, err
	}}, err
}

func findResolved(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	threads, err := r.ReviewThreads(ctx, p.Number)
	found := threads[p.ID].Resolved
	return Sighting{state.Landed{Number: p.Number}, found, found}, err
}
