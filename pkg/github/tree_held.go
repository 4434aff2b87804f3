package github

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// Assume makes Find answer as if held calls had changed these files.
func (t *Tree) Assume(files []state.HeldFile) { t.held = files }

// findHeld reports whether held calls decide where a path leads.
func (t *Tree) findHeld(target string) (found Found, changed bool) {
	for _, file := range t.held {
		isAbove, isBelow := strings.HasPrefix(target, file.Path+"/"), strings.HasPrefix(file.Path, target+"/")
		switch {
		case file.Mode == "": // what it was is gone, though another file may take its place
			changed = changed || isAbove || file.Path == target
		case isAbove:
			return Found{Blocked: true}, true
		case isBelow:
			return Found{Entry: Entry{Name: path.Base(target), Mode: ModeFolder}}, true
		case file.Path == target:
			entry := Entry{Name: path.Base(target), Mode: Mode(file.Mode), SHA: file.Blob, Size: file.Size, at: location{target, file.Blob}}
			if file.New {
				entry.held = &file
			}
			return Found{Entry: entry}, true
		}
	}
	return Found{}, changed
}

// Held returns the entry as a held call leaves it, at another path or with another mode.
func (e Entry) Held(at name.Path, mode Mode) state.HeldFile {
	file := state.HeldFile{Blob: e.SHA, Size: e.Size}
	if e.held != nil {
		file = *e.held
	}
	file.Path, file.Mode = at.String(), string(mode)
	return file
}

func (r *Repo) contentOf(ctx context.Context, file Entry) (string, error) {
	switch {
	case file.held == nil:
		return r.cachedBlob(ctx, file.at.sha)
	case file.held.Text == nil:
		return "", Errorf(Conflict, "A held call changes %s, which is binary or too large to build on. Wait for that call's approval.", file.at.path)
	}
	return *file.held.Text, nil
}

// BlobOf returns the id that git gives a content, in the hash of the repository that like is from.
func BlobOf(content string, like name.SHA) name.SHA {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	id := fmt.Sprintf("%x", sha1.Sum(object))
	if len(like.String()) == 2*sha256.Size {
		id = fmt.Sprintf("%x", sha256.Sum256(object))
	}
	sha, _ := name.ParseSHA(id) // it is one
	return sha
}
