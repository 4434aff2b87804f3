package fakegithub

import (
	"cmp"
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

// Pull is a pull request. It shares its number with an [Issue].
type Pull struct {
	// Author defaults to the owner of the repository that Head is in.
	Author, Title, Body string
	// Head is the branch to merge, and Base its target: by default the default branch.
	Head, Base string
	// From is the fork that Head is in; nil for the repository itself.
	From          *Repo
	Labels        []string
	Draft, Closed bool

	// The rest is set by the server.
	Number            int
	Merged, AutoMerge bool
	HeadSHA, MergeSHA string
}

type pull struct {
	id         int64
	from       *Repo
	head, base string
	draft      bool
	autoMerge  bool
	// mergeableState is reported in place of "clean".
	mergeableState string
	// These follow their branches while the pull request is open.
	headCommit, baseCommit *git.Commit

	mergeSHA, mergedBy string
	mergedAt           time.Time

	// These are the logins and slugs whose review is requested.
	reviewers, teams []string

	reviews  []*Review
	comments []*reviewComment
}

// AddPull opens a pull request between existing branches, and returns its number.
func (r *Repo) AddPull(in Pull) int {
	defer r.s.lock()()
	return r.addPull(in).Number
}

// Pull returns pull request n.
func (r *Repo) Pull(n int) Pull {
	defer r.s.lock()()
	return r.mustPull(n).pullSnapshot()
}

// Pulls lists the pull requests, open or not, oldest first.
func (r *Repo) Pulls() []Pull {
	defer r.s.lock()()
	return each(r.pulls(), (*issue).pullSnapshot)
}

// Retarget changes the base branch of pull request n, which its issue events show as base_ref_changed.
func (r *Repo) Retarget(n int, base string) {
	defer r.s.lock()()
	i := r.mustPull(n)
	i.pull.baseCommit, i.pull.base = r.mustResolve(branchPrefix+base), base
	i.record(event{kind: "base_ref_changed", actor: i.Author})
}

// MarkReady takes pull request n out of draft.
func (r *Repo) MarkReady(n int) {
	defer r.s.lock()()
	i := r.mustPull(n)
	i.markReady(i.Author)
}

func (i *issue) markReady(actor string) {
	i.pull.draft = false
	i.record(event{kind: "ready_for_review", actor: actor})
}

// SetAutoMerge turns auto-merge on or off for pull request n. While it is on,
// the next push to the head branch merges it, as if that push met the last requirement.
func (r *Repo) SetAutoMerge(n int, on bool) {
	defer r.s.lock()()
	r.mustPull(n).pull.autoMerge = on
}

// SetMergeableState has pull request n report a state such as "blocked" or
// "behind" in place of "clean". It can still be merged, as by an account that may bypass rules.
func (r *Repo) SetMergeableState(n int, state string) {
	defer r.s.lock()()
	r.mustPull(n).pull.mergeableState = state
}

// Merge merges pull request n as the repository's owner, draft or not, and
// returns the base branch's new head. The method is "merge", "squash" or "rebase".
func (r *Repo) Merge(n int, method string) string {
	defer r.s.lock()()
	i := r.mustPull(n)
	must(!i.Closed && i.merge(r.owner, mergeInput{Method: method}), "cannot %s %s#%d", method, r.fullName(), n)
	return i.pull.mergeSHA
}

func (r *Repo) addPull(in Pull) *issue {
	from, base := cmp.Or(in.From, r), cmp.Or(in.Base, r.defaultBranch)
	must(from.store == r.store, "%s is not a fork of %s", from.fullName(), r.fullName())
	headCommit, baseCommit := from.mustResolve(branchPrefix+in.Head), r.mustResolve(branchPrefix+base)
	i := r.addIssue(Issue{Author: from.author(in.Author), Title: in.Title, Body: in.Body, Labels: in.Labels})
	i.pull = &pull{id: r.s.newID(), from: from, head: in.Head, base: base, draft: in.Draft, baseCommit: baseCommit}
	i.setHead(headCommit)
	if in.Closed {
		i.close(i.Author, "")
	}
	return i
}

func (r *Repo) pulls() []*issue {
	return filter(r.issues, func(i *issue) bool { return i.pull != nil })
}

func (s *Server) openPulls() []*issue {
	var open []*issue
	for _, r := range s.repos {
		open = append(open, filter(r.pulls(), func(i *issue) bool { return !i.Closed })...)
	}
	return open
}

func (r *Repo) mustPull(n int) *issue {
	i := r.mustIssue(n)
	must(i.pull != nil, "%s#%d is not a pull request", r.fullName(), n)
	return i
}

func (i *issue) pullSnapshot() Pull {
	p := i.pull
	out := Pull{
		Number: i.Number, Author: i.Author, Title: i.Title, Body: i.Body, Labels: i.snapshot().Labels,
		Head: p.head, Base: p.base, Draft: p.draft, Closed: i.Closed,
		Merged: p.mergeSHA != "", AutoMerge: p.autoMerge && !i.Closed, HeadSHA: p.headCommit.SHA, MergeSHA: p.mergeSHA,
	}
	if p.from != i.repo {
		out.From = p.from
	}
	return out
}

func (i *issue) setHead(commit *git.Commit) {
	pushed := commit != i.pull.headCommit
	i.pull.headCommit, i.updated = commit, i.repo.s.now()
	i.repo.refs[fmt.Sprintf("%s%d/head", pullPrefix, i.Number)] = commit.SHA
	if pushed && i.pull.autoMerge && !i.pull.draft {
		i.merge(i.repo.owner, mergeInput{Method: "merge"})
	}
}

func (i *issue) canReopen() bool {
	p := i.pull
	return p.mergeSHA == "" && p.from.tip(p.head) == p.headCommit && i.repo.tip(p.base) != nil
}

func (i *issue) commits() []*git.Commit { return i.pull.headCommit.Since(i.pull.baseCommit) }

// forkPoint is the tree that head's changes are measured from.
func (i *issue) forkPoint(head *git.Commit) string {
	if base := git.MergeBase(i.pull.baseCommit, head); base != nil {
		return base.Tree
	}
	return git.EmptyTree
}

// changesAt is the pull request's diff as of one of its heads.
func (i *issue) changesAt(head *git.Commit) []git.Change {
	return i.repo.store.Diff(i.forkPoint(head), head.Tree)
}
