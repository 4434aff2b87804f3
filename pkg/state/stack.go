package state

import (
	"fmt"
	"slices"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// Leaves is how a held call will leave its branch, so that another can be planned on top of it.
type Leaves struct {
	// Base is a commit that GitHub has, and Files are all that the branch will differ from it by.
	Base  name.SHA   `json:"base"`
	Files []HeldFile `json:"files,omitempty"`
	// Ahead says that the branch will have commits that GitHub does not have yet.
	Ahead bool `json:"ahead,omitzero"`
}

// HeldFile is one path as a held call will leave it. Mode is empty if it is deleted.
type HeldFile struct {
	Path string   `json:"path"`
	Mode string   `json:"mode,omitzero"`
	Blob name.SHA `json:"blob,omitzero"`
	Size int      `json:"size,omitzero"`
	// New says that GitHub does not have the content yet. Text has it then, unless it is binary or too large to keep.
	New  bool    `json:"new,omitzero"`
	Text *string `json:"text,omitempty"`
}

// MaxHeldText is how much of its files' content one held call keeps.
const MaxHeldText = 4 << 20

// With returns how the branch is left once these files have changed too.
func (l Leaves) With(changed []HeldFile) Leaves {
	paths := map[string]bool{}
	for _, file := range changed {
		paths[file.Path] = true
	}
	l.Ahead, l.Files = true, slices.Concat(changed, slices.DeleteFunc(slices.Clone(l.Files), func(old HeldFile) bool { return paths[old.Path] }))
	room := MaxHeldText
	for i, file := range l.Files {
		if file.Text != nil && len(*file.Text) > room {
			l.Files[i].Text = nil
		} else if file.Text != nil {
			room -= len(*file.Text)
		}
	}
	return l
}

// Voided ends a held call because the one that it stands behind will never be carried out.
type Voided struct{ Ahead Approval }

func (e Voided) apply(s *State, at Moment) error {
	if !s.isPending() {
		return ErrOutOfTurn
	}
	status, advice := Stale, "Read the current state before asking again."
	if e.Ahead.Status == Denied {
		status, advice, s.Held.DecidedBy = Denied, "Do not ask again; tell the user.", e.Ahead.DecidedBy
	}
	text := fmt.Sprintf("DENIED %s: %s builds on %s, whose status is %s, so nothing was sent. %s", policy.RuleApprovalVoid, s.Held.ID, e.Ahead.ID, e.Ahead.Status, advice)
	s.decide(status, Result{Decision: policy.Deny, Rule: policy.RuleApprovalVoid, Text: text}, at)
	return nil
}
