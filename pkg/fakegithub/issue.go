package fakegithub

import (
	"slices"
	"time"
)

// Issue is an issue, or the part of a pull request that GitHub treats as one.
type Issue struct {
	Number              int // set by the server
	Author, Title, Body string
	Labels, Assignees   []string
	Milestone           string // its title, and its description too
	Closed              bool
	Reason              string // the state_reason, such as "not_planned"
}

// Comment is a comment on an issue or pull request.
type Comment struct {
	ID               int64
	Author, Body     string
	Created, Updated time.Time
}

type issue struct {
	Issue
	repo                       *Repo
	id                         int64
	created, updated, closedAt time.Time
	bodyEdited                 time.Time
	comments                   []*Comment
	events                     []event
	pull                       *pull  // nil for a plain issue
	gone                       bool   // deleted or transferred
	movedTo                    *issue // where it was transferred
}

// event is an item of a timeline.
type event struct {
	id                 int64
	at                 time.Time
	kind, actor        string
	commit, label      string
	oldTitle, newTitle string
	comment            *Comment
	review             *Review
}

// AddIssue opens an issue and returns its number. Its labels are created as needed.
func (r *Repo) AddIssue(in Issue) int {
	defer r.s.lock()()
	return r.addIssue(in).Number
}

// Issue returns issue or pull request n.
func (r *Repo) Issue(n int) Issue {
	defer r.s.lock()()
	return r.mustIssue(n).snapshot()
}

// Issues lists the issues that are not pull requests, open or closed, oldest first.
func (r *Repo) Issues() []Issue {
	defer r.s.lock()()
	return each(filter(r.liveIssues(), func(i *issue) bool { return i.pull == nil }), (*issue).snapshot)
}

// EditIssue replaces the title and body of issue or pull request n.
func (r *Repo) EditIssue(n int, title, body string) {
	defer r.s.lock()()
	r.mustIssue(n).edit(r.owner, title, body)
}

// CloseIssue closes issue or pull request n.
func (r *Repo) CloseIssue(n int) {
	defer r.s.lock()()
	r.mustIssue(n).close(r.owner, "")
}

// DeleteIssue makes issue n answer 410.
func (r *Repo) DeleteIssue(n int) {
	defer r.s.lock()()
	r.mustPlainIssue(n).gone = true
}

// TransferIssue moves issue n and its comments to another repository, and
// returns its number there. The old number redirects.
func (r *Repo) TransferIssue(n int, to *Repo) int {
	defer r.s.lock()()
	old := r.mustPlainIssue(n)
	moved := to.addIssue(old.Issue)
	moved.comments, moved.events = old.comments, old.events
	old.gone, old.movedTo = true, moved
	return moved.Number
}

// AddComment comments on issue or pull request n, and returns the comment's id.
func (r *Repo) AddComment(n int, author, body string) int64 {
	defer r.s.lock()()
	return r.mustIssue(n).addComment(r.author(author), body).ID
}

// DeleteComment removes a comment made by [Repo.AddComment] or through the API.
func (r *Repo) DeleteComment(id int64) {
	defer r.s.lock()()
	i, comment := r.findComment(id)
	must(comment != nil, "%s has no comment %d", r.fullName(), id)
	i.comments = slices.DeleteFunc(i.comments, func(c *Comment) bool { return c == comment })
	i.events = slices.DeleteFunc(i.events, func(e event) bool { return e.comment == comment })
}

// Comments lists the comments on issue or pull request n, oldest first.
func (r *Repo) Comments(n int) []Comment {
	defer r.s.lock()()
	return each(r.mustIssue(n).comments, value)
}

// AddLabels defines labels in the repository.
func (r *Repo) AddLabels(names ...string) {
	defer r.s.lock()()
	for _, name := range names {
		r.label(name)
	}
}

// Labels lists the labels that the repository defines. As on GitHub, putting
// an unknown label on an issue defines it.
func (r *Repo) Labels() []string {
	defer r.s.lock()()
	return slices.Clone(r.labels)
}

// DropLabels makes the API report success but add no labels, as GitHub does
// for a new issue by someone who cannot push.
func (r *Repo) DropLabels(drop bool) {
	defer r.s.lock()()
	r.dropLabels = drop
}

// label returns the repository's spelling of a label, defining it if it is new.
func (r *Repo) label(name string) string {
	if i := indexFold(r.labels, name); i >= 0 {
		return r.labels[i]
	}
	r.labels, r.labelIDs[name] = append(r.labels, name), r.s.newID()
	return name
}

func (r *Repo) addIssue(in Issue) *issue {
	i := &issue{repo: r, id: r.s.newID(), created: r.s.now(), updated: r.s.now(), Issue: Issue{
		Number: len(r.issues) + 1, Author: r.author(in.Author),
		Title: in.Title, Body: in.Body, Milestone: in.Milestone, Assignees: slices.Clone(in.Assignees),
	}}
	r.issues = append(r.issues, i)
	i.addLabels(i.Author, in.Labels)
	if in.Closed {
		i.close(i.Author, in.Reason)
	}
	return i
}

func (r *Repo) liveIssues() []*issue { return filter(r.issues, func(i *issue) bool { return !i.gone }) }

func (r *Repo) findIssue(n int) *issue {
	if n < 1 || n > len(r.issues) {
		return nil
	}
	return r.issues[n-1]
}

func (r *Repo) mustIssue(n int) *issue {
	i := r.findIssue(n)
	must(i != nil && !i.gone, "%s has no issue %d", r.fullName(), n)
	return i
}

func (r *Repo) mustPlainIssue(n int) *issue {
	i := r.mustIssue(n)
	must(i.pull == nil, "%s#%d is a pull request", r.fullName(), n)
	return i
}

func (r *Repo) findComment(id int64) (*issue, *Comment) {
	for _, i := range r.liveIssues() {
		if comment := find(i.comments, func(c *Comment) bool { return c.ID == id }); comment != nil {
			return i, comment
		}
	}
	return nil, nil
}

func (i *issue) snapshot() Issue {
	out := i.Issue
	out.Labels, out.Assignees = slices.Clone(i.Labels), slices.Clone(i.Assignees)
	return out
}

func (i *issue) state() string {
	if i.Closed {
		return "closed"
	}
	return "open"
}

func (i *issue) record(e event) {
	e.id, e.at = i.repo.s.newID(), i.repo.s.now()
	i.events, i.updated = append(i.events, e), e.at
}

func (i *issue) edit(actor, title, body string) {
	if title != i.Title {
		i.record(event{kind: "renamed", actor: actor, oldTitle: i.Title, newTitle: title})
	}
	if body != i.Body {
		i.bodyEdited = i.repo.s.now()
	}
	i.Title, i.Body, i.updated = title, body, i.repo.s.now()
}

func (i *issue) close(actor, reason string) {
	if reason == "" && i.pull == nil {
		reason = "completed"
	}
	if !i.Closed {
		i.record(event{kind: "closed", actor: actor})
		i.closedAt = i.updated
	}
	i.Closed, i.Reason = true, reason
}

func (i *issue) addComment(author, body string) *Comment {
	s := i.repo.s
	comment := &Comment{ID: s.newID(), Author: author, Body: body, Created: s.now(), Updated: s.now()}
	i.comments = append(i.comments, comment)
	i.record(event{kind: "commented", actor: author, comment: comment})
	return comment
}

func (i *issue) addLabels(actor string, names []string) {
	for _, name := range names {
		if name = i.repo.label(name); !slices.Contains(i.Labels, name) {
			i.Labels = append(i.Labels, name)
			i.record(event{kind: "labeled", actor: actor, label: name})
		}
	}
}

func (i *issue) removeLabel(actor, name string) bool {
	at := indexFold(i.Labels, name)
	if at >= 0 {
		i.record(event{kind: "unlabeled", actor: actor, label: i.Labels[at]})
		i.Labels = slices.Delete(i.Labels, at, at+1)
	}
	return at >= 0
}
