package github

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// Files are read through trees and blobs. The contents API follows symlinks,
// which would lead past the path rules.

// Mode is a tree entry's git mode.
type Mode string

// The modes.
const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeSymlink    Mode = "120000"
	ModeSubmodule  Mode = "160000"
	ModeFolder     Mode = "040000"
)

// IsFile reports whether m is an ordinary file. Old repositories have modes such as 100664.
func (m Mode) IsFile() bool { return strings.HasPrefix(string(m), "100") }

// treeEntry is one name in a tree object, which can be at many paths.
type treeEntry struct {
	Name string
	Mode Mode
	SHA  name.SHA
	Size int
}

// location is a git object and the path at which this package found it.
type location struct {
	path string
	sha  name.SHA
}

// Entry is one name in a folder. Repo.Blob returns a file's content.
type Entry struct {
	Name string
	Mode Mode
	SHA  name.SHA
	Size int

	at location
	// held is set for content that only a held call has.
	held *state.HeldFile
}

func (e treeEntry) in(folder Entry) Entry {
	at := location{e.Name, e.SHA}
	if folder.at.path != "" {
		at.path = folder.at.path + "/" + e.Name
	}
	return Entry{Name: e.Name, Mode: e.Mode, SHA: e.SHA, Size: e.Size, at: at}
}

// Tree is the folders of one commit. It is not safe for concurrent use.
type Tree struct {
	repo *Repo
	root name.SHA
	// visited spares the call a second fetch of what the cache has no room for.
	visited map[name.SHA][]treeEntry
	// onlyCached makes it a guess, in which a folder that is not at hand is empty.
	onlyCached bool
	// held are the files that held calls will have changed.
	held []state.HeldFile
}

// emptyTree is the tree of a commit without files, which GitHub does not serve.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Tree fetches a tree in one request, unless it is too large for that, in
// which case folders are fetched as they are needed.
func (r *Repo) Tree(ctx context.Context, root name.SHA) (*Tree, error) {
	entries, err := r.folder(ctx, root)
	return &Tree{repo: r, root: root, visited: map[name.SHA][]treeEntry{root: entries}}, err
}

// List returns the entries of a folder that Find or List returned.
func (t *Tree) List(ctx context.Context, folder Entry) ([]Entry, error) {
	listed, err := t.entriesOf(ctx, folder.at.sha)
	entries := make([]Entry, len(listed))
	for i, entry := range listed {
		entries[i] = entry.in(folder)
	}
	return entries, err
}

func (t *Tree) entriesOf(ctx context.Context, folder name.SHA) ([]treeEntry, error) {
	if t.onlyCached {
		kept, _ := t.repo.client.memory.folders.guess(t.repo, folder.String())
		return kept.value, nil
	}
	if _, known := t.visited[folder]; !known {
		entries, err := t.repo.folder(ctx, folder)
		if err != nil {
			return nil, err
		}
		t.visited[folder] = entries
	}
	return t.visited[folder], nil
}

// Found is where a path leads.
type Found struct {
	// Entry is zero if nothing is at the path.
	Entry Entry
	// Blocked says that a file, symlink or submodule stands where the path needs a folder.
	Blocked bool
}

// Exists reports whether something is at the path.
func (f Found) Exists() bool { return f.Entry.Mode != "" }

// Find walks to a path without following symlinks or entering submodules.
func (t *Tree) Find(ctx context.Context, target name.Path) (Found, error) {
	if found, changed := t.findHeld(target.String()); changed {
		return found, nil
	}
	at := treeEntry{Mode: ModeFolder, SHA: t.root}.in(Entry{})
	if target.IsZero() {
		return Found{Entry: at}, nil
	}
	for part := range strings.SplitSeq(target.String(), "/") {
		if at.Mode != ModeFolder {
			return Found{Blocked: at.Mode != ""}, nil
		}
		entries, err := t.entriesOf(ctx, at.SHA)
		if err != nil {
			return Found{}, err
		}
		folder := at
		at = Entry{}
		for _, entry := range entries {
			if entry.Name == part {
				at = entry.in(folder)
			}
		}
	}
	return Found{Entry: at}, nil
}

const fileContent = "the file's content"

func (r *Repo) cachedBlob(ctx context.Context, sha name.SHA) (string, error) {
	blobs := &r.client.memory.blobs
	return blobs.object(ctx, r, sha, func() (string, error) {
		content, err := decodeBlob(do[gh.Blob](ctx, r, request{what: fileContent, method: http.MethodGet, path: r.path("git", "blobs", sha.String())}))
		if err == nil {
			blobs.put(r, sha.String(), content, len(content))
		}
		return content, err
	})
}

// confirmedBlob asks GitHub every time.
func (r *Repo) confirmedBlob(ctx context.Context, sha name.SHA) (string, error) {
	return decodeBlob(get[gh.Blob](ctx, r, fileContent, r.path("git", "blobs", sha.String()), nil))
}

func decodeBlob(blob *gh.Blob, _ *gh.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	content, err := base64.StdEncoding.DecodeString(blob.GetContent())
	if err != nil || len(content) != blob.GetSize() {
		return "", malformed(fileContent)
	}
	return string(content), nil
}
