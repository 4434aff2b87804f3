package state

import (
	"time"

	"github.com/repoward/repoward/pkg/name"
)

// ProbeKind names a kind of write. Package github has a way to find each.
type ProbeKind string

// Probe is enough to find a write on GitHub later, and holds none of its text.
type Probe struct {
	Kind   ProbeKind `json:"kind"`
	RepoID int64     `json:"repo_id"`
	// Since is GitHub's time just before the write was sent.
	Since  time.Time   `json:"since"`
	Number int         `json:"number,omitzero"`
	ID     int64       `json:"id,omitzero"`
	Branch name.Branch `json:"branch,omitzero"`
	Base   name.Branch `json:"base,omitzero"`
	SHA    name.SHA    `json:"sha,omitzero"`
	// From is where Branch was before the write moved it; zero if it did not exist.
	From   name.SHA `json:"from,omitzero"`
	Digest string   `json:"digest,omitzero"`
	// Parent and Changes, a digest of its files, find a commit whose id is not known.
	Parent  name.SHA `json:"parent,omitzero"`
	Changes string   `json:"changes,omitzero"`
	// Exact tells a comment from a rewrite of it that changed only its spacing.
	Exact  string   `json:"exact,omitzero"`
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// Landed is what a write made.
type Landed struct {
	Number int      `json:"number,omitzero"`
	ID     int64    `json:"id,omitzero"`
	SHA    name.SHA `json:"sha,omitzero"`
	URL    string   `json:"url,omitzero"`
	// Dropped are the labels that GitHub silently left off a new issue.
	Dropped []string `json:"dropped,omitempty"`
	// Remark is a sentence for the result, such as where a merge went.
	Remark string `json:"remark,omitzero"`
	// OnlyBranch says of a commit that failed that its branch was created at its parent, or moved there.
	OnlyBranch bool `json:"-"`
}
