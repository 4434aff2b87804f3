package github

import (
	"context"
	"slices"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/gitpush"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// PushPack moves a branch, from exactly the head that was inspected, and sends exactly the inspected objects.
type PushPack struct {
	Branch name.Branch
	Push   *gitpush.Push
	// Existing are those of the push's commits that some branch already has.
	Existing []name.SHA
}

// Footprint implements effect.Write.
func (op PushPack) Footprint() effect.Footprint {
	p := op.Push
	push := &effect.Push{Old: p.Old(), New: p.New(), Forced: !p.FastForward, Drops: p.DroppedCount, Bytes: int(p.Pack().Size())}
	seen := map[string]bool{}
	add := func(commit name.SHA, changes []gitpush.Change) {
		for _, change := range changes {
			if !seen[change.Path] {
				seen[change.Path], push.Paths = true, append(push.Paths, effect.PushedPath{Path: change.Path, Commit: commit})
				if change.Mode != gitpush.Directory {
					push.Files++
				}
			}
		}
	}
	for _, commit := range p.Commits {
		if push.Commits = append(push.Commits, commit.ID); !slices.Contains(op.Existing, commit.ID) {
			push.Fresh = append(push.Fresh, commit.ID)
		}
		add(commit.ID, commit.Changes)
	}
	add(push.New, p.Whole)
	return effect.Footprint{Branch: op.Branch, Creates: push.Old.IsZero(), Push: push}
}

// Marked implements effect.Write. A mark would change the commits' ids.
func (op PushPack) Marked(flow.Level) effect.Write { return op }

func (op PushPack) stage(_ context.Context, r *Repo) (staged, error) {
	p := op.Push
	return staged{state.Probe{Kind: ProbeCommit, Branch: op.Branch, SHA: p.New(), From: p.Old()}, func(ctx context.Context) (state.Landed, error) {
		return state.Landed{SHA: p.New()}, r.sendPack(ctx, op.Branch, p.Old(), p.New(), p.Pack())
	}}, nil
}
