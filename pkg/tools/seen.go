package tools

import (
	"context"
	"slices"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// checkSeen refuses to replace or delete a file that has changed since the scope last
// saw it, which would undo that change. It returns the versions that the scope will
// know once the changes are on branch to. They are made from the head of branch from.
func (s changeset) checkSeen(ctx context.Context, env *Env, from, to name.Branch) (written []state.FileVersion, err error) {
	for _, c := range s {
		seen, err := env.Seen(ctx, c.Source())
		if err != nil {
			return nil, err
		}
		switch known := isKnown(seen, from, c.before) || isKnown(seen, from, c.readable); {
		case !known && !c.replaces:
			continue // edits keep the other change, but the scope still has not seen it
		case !known && env.Held == nil: // a held call was checked when it was made, and its commit is pinned
			return nil, github.Errorf(github.Conflict, "%s on %s has changed since you last read or wrote it, and this would undo that change. "+
				"Nothing was committed. Read all of the file on that branch again and redo your change, or use edits.", c.Source(), from)
		}
		if written = append(written, state.FileVersion{Path: c.Path, Branch: to, Blob: c.after, Written: true}); !c.From.IsZero() {
			written = append(written, state.FileVersion{Path: c.From, Branch: to, Written: true})
		}
	}
	return written, nil
}

// isKnown reports whether a file on a branch is as the scope last saw it: on that
// branch, or most recently anywhere. On a branch where it never looked, any version
// counts, and if it has only written the file elsewhere there is nothing to compare.
func isKnown(seen []state.FileVersion, branch name.Branch, blob name.SHA) bool {
	if len(seen) == 0 || seen[0].Blob == blob {
		return true
	}
	if at := slices.IndexFunc(seen, func(v state.FileVersion) bool { return v.Branch == branch }); at >= 0 {
		return seen[at].Blob == blob
	}
	return slices.ContainsFunc(seen, func(v state.FileVersion) bool { return v.Blob == blob }) ||
		!slices.ContainsFunc(seen, func(v state.FileVersion) bool { return !v.Written })
}
