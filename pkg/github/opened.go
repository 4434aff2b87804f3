package github

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/repoward/repoward/pkg/lfs"
)

// The methods in this file are the only way for a file's content to leave the
// package. Each records the file's path on the handle, so that the guard can
// check what a call has opened. The paths come from unexported fields.

// openedPaths is the record of one call.
type openedPaths struct {
	mu    sync.Mutex
	paths map[string]bool
}

func (o *openedPaths) add(paths ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range paths {
		if p != "" {
			o.paths[p] = true
		}
	}
}

// Opened returns, sorted, the paths whose content was asked for through this handle or one derived from it.
func (r *Repo) Opened() []string {
	r.opened.mu.Lock()
	defer r.opened.mu.Unlock()
	return slices.Sorted(maps.Keys(r.opened.paths))
}

// Blob returns the true bytes of a file that one of this call's trees names.
func (r *Repo) Blob(ctx context.Context, file Entry) (string, error) {
	r.opened.add(file.at.path)
	return r.contentOf(ctx, file)
}

// AskForBlob is Blob for a search hit, which GitHub may no longer serve.
func (r *Repo) AskForBlob(ctx context.Context, hit *CodeHit) (string, error) {
	r.opened.add(hit.at.path)
	return r.confirmedBlob(ctx, hit.at.sha)
}

// Patch returns a file's hunks. It opens both names of a renamed file.
func (r *Repo) Patch(file *ChangedFile) string {
	r.opened.add(file.patch.path, file.patch.previousPath)
	return file.patch.text
}

// DiffHunk returns the lines that a comment quotes. It opens both names of a
// renamed file. A comment has only the new one, so it needs the pull request's files.
func (r *Repo) DiffHunk(c *ReviewComment, pullFiles []*ChangedFile) string {
	r.opened.add(c.hunk.path)
	for _, file := range pullFiles {
		if file.patch.path == c.hunk.path {
			r.opened.add(file.patch.previousPath)
		}
	}
	return c.hunk.text
}

// LFSAttributes returns what a .gitattributes file says about Git LFS. That
// cannot be shown, so the file does not count as opened. A file of any other name does.
func (r *Repo) LFSAttributes(ctx context.Context, file Entry) (lfs.Attributes, error) {
	if path.Base(file.at.path) != lfs.AttributesName {
		r.opened.add(file.at.path)
	}
	text, err := r.contentOf(ctx, file)
	return lfs.ParseAttributes(text), err
}
