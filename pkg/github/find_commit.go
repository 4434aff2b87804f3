package github

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

func findSigned(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	head, err := r.Head(ctx, p.Branch)
	if err != nil || head.SHA == p.From {
		return Sighting{}, err
	} else if head.SHA == p.Parent {
		return Sighting{Landed: state.Landed{OnlyBranch: true}}, nil
	}
	ours, err := r.signedCommitIn(ctx, head.SHA, p)
	return Sighting{state.Landed{SHA: ours}, !ours.IsZero(), ours == head.SHA}, err
}

// signedCommitIn returns the commit in head's history that has the probe's
// parent, message and changes, and is by no other account. It is zero if there is none.
func (r *Repo) signedCommitIn(ctx context.Context, head name.SHA, p state.Probe) (name.SHA, error) {
	added, err := r.Compare(ctx, p.Parent, head)
	if err != nil {
		return name.SHA{}, err
	}
	for _, listed := range added.Commits {
		commit, err := newCommit(listed.SHA, listed.Commit, listed.Parents)
		if err != nil {
			return name.SHA{}, err
		}
		if !slices.Equal(commit.Parents, []name.SHA{p.Parent}) || TextDigest(commit.Message) != p.Digest {
			continue
		}
		self, err := r.Self(ctx)
		if err != nil {
			return name.SHA{}, err
		} else if listed.Author.Login != "" && !listed.Author.isSelf(self) {
			continue
		}
		changes, err := r.changesOf(ctx, commit)
		if err != nil {
			return name.SHA{}, err
		} else if changes.digest() == p.Changes {
			return commit.SHA, nil
		}
	}
	if added.Ahead > len(added.Commits) {
		return name.SHA{}, tooMuchToSearch()
	}
	return name.SHA{}, nil
}

// pathVersion is what a path holds; zero for nothing.
type pathVersion struct {
	mode Mode
	sha  name.SHA
}

// treeChanges has what a commit leaves at each path that it changes, apart from folders.
type treeChanges map[string]pathVersion

// digest is a stored format.
func (c treeChanges) digest() string {
	sum := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(c)) {
		sum.Write(fmt.Appendf(nil, "%s %s %s\x00", c[path].mode, c[path].sha, path))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// changesOf compares trees, since GitHub's own comparison has no modes and stops at 300 files.
func (r *Repo) changesOf(ctx context.Context, commit Commit) (treeChanges, error) {
	parent, err := r.Commit(ctx, commit.Parents[0])
	if err != nil {
		return nil, err
	}
	changes := treeChanges{}
	return changes, changes.add(ctx, r, "", pathVersion{ModeFolder, parent.Tree}, pathVersion{ModeFolder, commit.Tree})
}

// add notes how two versions of a path differ, at it and below it.
func (c treeChanges) add(ctx context.Context, r *Repo, path string, before, after pathVersion) error {
	if before == after {
		return nil
	}
	inside := map[string][2]pathVersion{}
	for side, v := range []pathVersion{before, after} {
		if v.mode != ModeFolder {
			if v.mode != "" {
				c[path] = [2]pathVersion{{}, after}[side]
			}
			continue
		}
		entries, err := r.folder(ctx, v.sha)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			both := inside[entry.Name]
			both[side] = pathVersion{entry.Mode, entry.SHA}
			inside[entry.Name] = both
		}
	}
	if path != "" {
		path += "/"
	}
	for entry, both := range inside {
		if err := c.add(ctx, r, path+entry, both[0], both[1]); err != nil {
			return err
		}
	}
	return nil
}
