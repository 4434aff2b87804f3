package github

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/name"
)

// IsOnBranch reports whether a commit is in the default branch's history, or is the tip of a branch or tag.
func (r *Repo) IsOnBranch(ctx context.Context, sha name.SHA) (bool, error) {
	var found [3]bool
	var group errgroup.Group
	group.Go(func() error {
		head, err := r.Resolve(ctx, name.Ref{})
		if err == nil {
			found[0], err = r.Contains(ctx, head.SHA, sha)
		}
		return err
	})
	for i, namespace := range []string{"heads", "tags"} {
		group.Go(func() error {
			refs, _, err := get[[]refReply](ctx, r, "the refs", r.path("git", "matching-refs", namespace), nil)
			found[i+1] = err == nil && slices.ContainsFunc(*refs, func(ref refReply) bool {
				return strings.HasPrefix(ref.Ref, "refs/"+namespace+"/") && ref.Object.SHA == sha.String()
			})
			return err
		})
	}
	err := group.Wait()
	if slices.Contains(found[:], true) {
		return true, nil
	}
	return false, err
}

// Contains reports whether sha is head or one of its ancestors.
func (r *Repo) Contains(ctx context.Context, head, sha name.SHA) (bool, error) {
	if head == sha {
		return true, nil
	}
	diff, err := r.Compare(ctx, head, sha)
	if answered(err, NotFound) { // no common ancestor
		return false, nil
	}
	return err == nil && diff.Ahead == 0, err
}

// maxComparedFiles is where GitHub stops listing the files of a comparison.
const maxComparedFiles = 300

// Comparison is what one commit adds to another since they diverged.
type Comparison struct {
	// Base is the commit that Head is compared with.
	Base name.SHA
	// MergeBase and Head are the commits whose files are compared.
	MergeBase, Head name.SHA
	// Ahead counts the added commits, of which Commits has at most 250.
	Ahead   int
	Commits []*ListedCommit
	Files   []*ChangedFile
}

type comparisonReply struct {
	AheadBy         *int            `json:"ahead_by"`
	MergeBaseCommit Object          `json:"merge_base_commit"`
	Commits         []*ListedCommit `json:"commits"`
	Files           []*ChangedFile  `json:"files"`
}

// MayLackFiles reports whether GitHub may have cut the list of files short.
func (c Comparison) MayLackFiles() bool { return len(c.Files) >= maxComparedFiles }

// Compare returns what head adds to base. Both are ids, so the answer cannot
// shift under a push.
func (r *Repo) Compare(ctx context.Context, base, head name.SHA) (Comparison, error) {
	const what = "a comparison of two commits"
	diff, _, err := get[comparisonReply](ctx, r, what, r.path("compare", base.String()+"..."+head.String()), nil)
	if err != nil {
		return Comparison{}, err
	}
	if diff.AheadBy == nil {
		return Comparison{}, malformed(what)
	}
	mergeBase, _ := name.ParseSHA(diff.MergeBaseCommit.SHA) // zero names no files
	return Comparison{base, mergeBase, head, *diff.AheadBy, withoutNulls(diff.Commits), withoutNulls(diff.Files)}, nil
}

// History lists the commits that lead to sha, newest first; with a path, only those that change it.
func (r *Repo) History(ctx context.Context, sha name.SHA, path name.Path, page PageRequest) (Page[ListedCommit], error) {
	return getPage[ListedCommit](ctx, r, "the commits", r.path("commits"), url.Values{"sha": {sha.String()}, "path": {path.String()}}, page)
}
