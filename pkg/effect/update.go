package effect

import (
	"strings"

	"github.com/repoward/repoward/pkg/name"
)

// Update is a change to a pull request that exists.
type Update struct {
	Kind UpdateKind
	// Reviewers are logins, and teams as org/slug.
	Reviewers []string
	// Head is the commit that is marked ready.
	Head name.SHA
	// Comment is the id of the first comment of the thread that is resolved.
	Comment int64
}

// UpdateKind says what an Update does.
type UpdateKind string

// The kinds of update.
const (
	UpdateText      UpdateKind = "edit"
	UpdateReviewers UpdateKind = "reviewers"
	UpdateReady     UpdateKind = "ready"
	UpdateClose     UpdateKind = "close"
	UpdateReopen    UpdateKind = "reopen"
	UpdateResolve   UpdateKind = "resolve"
	// UpdateNothing is never sent. It has the rules judge a call on a pull request that already is as asked.
	UpdateNothing UpdateKind = "nothing"
)

// Is reports whether there is an update, and of that kind.
func (u *Update) Is(kind UpdateKind) bool { return u != nil && u.Kind == kind }

// Step words a write that a call may make on the way to another, or returns "" for any other.
func (f Footprint) Step() string {
	switch {
	case f.Answer == AnswerLabels:
		return f.LabelChange()
	case f.Update == nil:
		return ""
	case f.Update.Kind == UpdateText:
		var fields []string
		for _, text := range f.Texts {
			fields = append(fields, text.Field)
		}
		return "edit the " + strings.Join(fields, " and ")
	}
	return map[UpdateKind]string{
		UpdateReviewers: "request a review from " + strings.Join(f.Update.Reviewers, ", "),
		UpdateReady:     "mark it ready for review",
		UpdateClose:     "close it",
		UpdateReopen:    "reopen it",
		UpdateResolve:   "resolve the thread",
	}[f.Update.Kind]
}
