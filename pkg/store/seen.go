package store

import (
	"fmt"
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// SeenFiles has the versions of files that scopes have read or written, so that
// none overwrites a change that it has not seen. Keys start with the scope.
var SeenFiles = newTable[state.CallKey, state.SeenFile]("seen_files", 2)

const (
	// SeenFor is how long a version is remembered.
	SeenFor = 7 * 24 * time.Hour
	// seenVersions is how many are kept of one file.
	seenVersions = 12
	// maxSeenFiles keeps made-up paths, which are seen to be absent, from filling the disk.
	maxSeenFiles = 5000
)

func seenKey(scope state.ScopeID, repo int64, path name.Path) state.CallKey {
	return scope.Calls() + state.CallKey(fmt.Sprintf("%d/%s", repo, path))
}

// VersionsSeen returns the versions of a file that a scope has read or written, latest first.
func VersionsSeen(tx *Tx, scope state.ScopeID, repo int64, path name.Path) []state.FileVersion {
	seen, _ := SeenFiles.Get(tx, seenKey(scope, repo, path))
	return seen.Versions
}

// IsNewVersion reports whether NoteVersion would change anything that matters.
func IsNewVersion(tx *Tx, scope state.ScopeID, repo int64, version state.FileVersion, now time.Time) bool {
	seen, found := SeenFiles.Get(tx, seenKey(scope, repo, version.Path))
	if !found {
		return !version.Blob.IsZero() || SeenFiles.Count(tx, scope.Calls()) < maxSeenFiles
	}
	return !version.Partial && (seen.Versions[0] != version || now.Sub(seen.At) > SeenFor/7)
}

// NoteVersion stores that a scope has read or written a version of a file.
func NoteVersion(tx *Tx, scope state.ScopeID, repo int64, version state.FileVersion, now time.Time) {
	SeenFiles.Edit(tx, seenKey(scope, repo, version.Path), func(seen *state.SeenFile) {
		others := slices.DeleteFunc(seen.Versions, func(old state.FileVersion) bool {
			return old.Branch == version.Branch && old.Written == version.Written
		})
		seen.Versions, seen.At = append([]state.FileVersion{version}, others[:min(len(others), seenVersions-1)]...), now
	})
}
