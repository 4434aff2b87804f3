// Package effect describes writes as data. The rules, the approver's preview and
// provenance are all derived from a write's footprint, and never from the tool that made it.
package effect

import (
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
)

// Write is one change to a repository. Only those of package github can be sent.
type Write interface {
	Footprint() Footprint
	// Marked returns the write with the mark of an untrusted scope on each text that it publishes.
	Marked(flow.Level) Write
}

// Footprint is everything that a write touches. An approval pins its JSON, so a new field must be left out while empty.
type Footprint struct {
	// Branch is created, committed to, deleted, or offered in a pull request.
	Branch           name.Branch
	Creates, Deletes bool
	Commit           *Commit
	Push             *Push `json:",omitempty"`
	Pull             *Pull
	Merge            *Merge
	// Rerun is the id of a workflow run that is started again.
	Rerun int64

	// Thread is the issue or pull request that is written on, if it exists already.
	Thread int
	// Update is set if the write changes pull request Thread itself.
	Update *Update `json:",omitempty"`
	// Posts is the kind of text that is published, and Replaces the id of a comment, or the number of a thread, that it overwrites.
	Posts    flow.PostingKind
	Replaces int64
	Texts    []Text
	// Labels are added, or with Unlabels removed.
	Labels   []string
	Unlabels bool `json:",omitzero"`
	// Quotes are the files whose lines GitHub shows beside the texts.
	Quotes []name.Path
	// Answer is set if the write does nothing but answer on Thread, so that an unattended allowance can cover it.
	Answer AnswerKind
}

// ReplacesComment reports whether the write overwrites a comment.
func (f Footprint) ReplacesComment() bool { return f.Replaces != 0 && f.Posts != flow.Thread }

// LabelChange words what the write does to Labels, or returns "" if it has none.
func (f Footprint) LabelChange() string {
	switch {
	case len(f.Labels) == 0:
		return ""
	case f.Unlabels:
		return "remove " + strings.Join(f.Labels, ", ")
	}
	return "add " + strings.Join(f.Labels, ", ")
}

// Text is one title, body or commit message that the agent wrote.
type Text struct {
	// Field names the argument in a refusal, and Title heads the text for an approver.
	Field, Title string
	Body         string
}

// Commit is a new commit on top of Parent, whose files are Tree.
type Commit struct {
	Parent, Tree name.SHA
	Files        []File
}

// Push moves Branch from Old, which is zero if it is created, to New.
type Push struct {
	Old, New name.SHA
	// Commits are on neither Old nor a trusted branch. Paths has what they, or the move as a whole, change.
	Commits []name.SHA
	Paths   []PushedPath
	Files   int
	// Forced says that New does not contain Old, and Drops counts the commits that are then on no base either.
	Forced bool
	Drops  int
	// An approval does not depend on these two. Fresh are those of Commits that no branch had.
	Bytes int        `json:"-"`
	Fresh []name.SHA `json:"-"`
}

// PushedPath is a path, as raw bytes, and the first commit that changes it.
type PushedPath struct {
	Path   string   `json:"path"`
	Commit name.SHA `json:"commit"`
}

// File is the new state of one path.
type File struct {
	Path name.Path
	// From, if set, is the file that moves to Path.
	From name.Path
	// Content is nil if the file keeps the content that it has.
	Content    *string
	Executable bool
	Delete     bool
}

// Source returns the path that the file has before the commit.
func (f File) Source() name.Path {
	if f.From.IsZero() {
		return f.Path
	}
	return f.From
}

// Pull is a new pull request into Base.
type Pull struct{ Base name.Branch }

// Merge takes pull request Number, at Head, into Base.
type Merge struct {
	Number int
	Base   name.Branch
	Head   name.SHA
	// Message is that of the commit which the merge makes, if it makes one.
	Message string
}

// AnswerKind says which part of an unattended allowance a write draws on.
type AnswerKind string

// The kinds of answer.
const (
	AnswerComment AnswerKind = "comment"
	AnswerReview  AnswerKind = "review"
	AnswerLabels  AnswerKind = "labels"
)
