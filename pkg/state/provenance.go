package state

import (
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
)

// Taint is the stored form of a flow.Taint that is not zero. Its own zero value is the worst.
type Taint struct {
	Limited bool        `json:"limited,omitzero"`
	By      flow.Writer `json:"by,omitzero"`
}

// Stored returns a taint's stored form.
func Stored(t flow.Taint) Taint { return Taint{t.Level == flow.Limited, t.By} }

// Flow undoes Stored.
func (t Taint) Flow() flow.Taint {
	if t.Limited {
		return flow.Taint{Level: flow.Limited, By: t.By}
	}
	return flow.Taint{Level: flow.Untrusted, By: t.By}
}

// TaintedBranch says that an untrusted scope wrote to a branch, last at At.
type TaintedBranch struct {
	Taint
	At time.Time `json:"at"`
	// Repo is where to ask whether it has been merged.
	Repo name.Repo `json:"repo"`
	// Named says that such a scope also chose the name, whose taint is Name.
	Named bool  `json:"named,omitzero"`
	Name  Taint `json:"name,omitzero"`
	// Commit is the last one that it made there, unless Unidentified says that GitHub has not given that one's id.
	Commit       name.SHA `json:"commit,omitzero"`
	Unidentified bool     `json:"unidentified,omitzero"`
}

// HasCommit reports whether the scope may have done more than name the branch.
func (b TaintedBranch) HasCommit() bool { return b.Unidentified || !b.Commit.IsZero() }

// Authorship says for which OS user repoward sent a commit, and when.
type Authorship struct {
	UID uint32      `json:"uid"`
	At  time.Time   `json:"at"`
	By  flow.Writer `json:"by,omitzero"`
}

// Posting is what is known of a text because repoward wrote it.
type Posting struct {
	Provenance flow.Provenance `json:"provenance"`
	// Taint holds if Provenance is Tainted.
	Taint
	Digest string `json:"digest,omitzero"`
	// Edited says that somebody else wrote the text, and repoward only changed it.
	Edited bool `json:"edited,omitzero"`
}

// PendingTaint covers an untrusted scope's text between sending it and learning its id,
// which after a crash may be never: whatever was posted there at that time counts.
type PendingTaint struct {
	Limited bool      `json:"limited,omitzero"`
	From    time.Time `json:"from"`
	Until   time.Time `json:"until"`
}

// FileVersion is what one path held on one branch.
type FileVersion struct {
	Path name.Path `json:"path"`
	// Branch is zero for a tag or a commit id, and Blob for a file that was not there.
	Branch name.Branch `json:"branch,omitzero"`
	Blob   name.SHA    `json:"blob,omitzero"`
	// Written says that the scope made this version, rather than read it.
	Written bool `json:"written,omitzero"`
	// Partial says that only some of it is shown, so it cannot take the place of a version seen earlier.
	Partial bool `json:"-"`
}

// SeenFile is one file's last version read and written on each branch, latest first.
type SeenFile struct {
	Versions []FileVersion `json:"versions"`
	At       time.Time     `json:"at"`
}
