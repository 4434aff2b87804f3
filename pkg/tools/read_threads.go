package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/patch"
	"github.com/repoward/repoward/pkg/result"
)

// reviewThread is the comments on one place in a diff.
type reviewThread struct {
	// id is that of the first comment.
	id int64
	// head is the commit that it was started on.
	head     name.SHA
	comments []*github.ReviewComment
	quoted   *patch.Patch
}

// The sections of a result that a cursor can point into.
const (
	commentSection = iota + 1
	reviewSection
	threadSection
	fileSection
)

// unread puts one section's entries, which are oldest first, in the order asked for, and drops those that the cursor has passed.
func unread[T any](env *Env, newestFirst bool, section int64, entries []T, id func(T) int64) []T {
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry T) bool { return !isAhead(Entry{section, id(entry)}, env.After, newestFirst) })
	if newestFirst {
		slices.Reverse(entries)
	}
	return entries
}

func (a *getPull) addReviews(report *Report, env *Env, p pullParts) {
	if p.reviews.More || p.inline.More {
		report.missing("Partial: only the first 3,000 reviews and inline comments.")
	}
	byID := slices.SortedFunc(slices.Values(p.reviews.Items), func(x, y *github.Review) int { return cmp.Compare(x.ID, y.ID) })
	for _, v := range unread(env, a.newestFirst, reviewSection, byID, func(v *github.Review) int64 { return v.ID }) {
		// Each reply of repoward's App comes with an empty review, which no provenance vouches for.
		if a.path.IsZero() && (saysSomething(v) || a.view == "reviews" && word(v.State) != "pending" && v.User.Type != "Bot") {
			item := report.add(fromReview(a.number, v)).holds(result.Item{Review: reviewValue(v)})
			item.at = place{1, justBefore(Entry{reviewSection, v.ID}, a.newestFirst)}
			item.say("\nReview by %s, %s, %s:\n", v.User.SafeLogin(), word(v.State), day(v.SubmittedAt)).quote(markdown, v.Body)
		}
	}
}

func (a *getPull) threads(ctx context.Context, report *Report, env *Env, p pullParts) {
	a.addReviews(report, env, p)
	all, unreadable := a.readableThreads(ctx, env, p)
	placeOf := func(t *reviewThread) place { return place{1, justBefore(Entry{threadSection, t.id}, a.newestFirst)} }
	threads := unread(env, a.newestFirst, threadSection, all, func(t *reviewThread) int64 { return t.id })
	passed, size := len(all)-len(threads), env.fullPage().Size // one call checks a bounded number of files
	if len(threads) > size {
		report.More, report.next, threads = true, placeOf(threads[size]), threads[:size]
	}
	if len(all) > size {
		report.note("This part has threads %d-%d of %d.", passed+1, passed+len(threads), len(all))
	}
	patches := make([]*patch.Patch, len(threads))
	for i, thread := range threads {
		patches[i] = thread.quoted
	}
	env.reader().Redactor().Redact(ctx, patches)
	for _, thread := range threads {
		c := thread.comments[0]
		item := report.add(fromHunk(p.pull, c)).holds(result.Item{Thread: thread.value(p.states)})
		item.at = placeOf(thread)
		item.say("\nThread on ").quote(oneName, c.Path).say(", %s%s:\n", thread.place(), thread.mark(p.states)).quote(redacted, thread.lines())
		for _, c := range thread.comments {
			report.add(fromReviewComment(a.number, c)).holds(result.Item{ReviewComment: reviewCommentValue(thread.id, c)}).
				say("Comment %d by %s, %s:\n", c.ID, c.User.SafeLogin(), day(c.CreatedAt)).quote(markdown, c.Body)
		}
	}
	if noteUnreadable(report, unreadable, "comment"); len(report.Items)+unreadable == 0 && env.isAtStart() {
		report.note("No reviews or inline comments.")
	}
}

// saysSomething is false for a pending review, which is its author's private
// draft, and for an empty one, which only wraps inline comments.
func saysSomething(v *github.Review) bool {
	state := word(v.State)
	return state != "pending" && (state != "commented" || v.Body != "")
}

// readableThreads groups the inline comments, oldest thread first, and counts those that the path rules hide.
func (a *getPull) readableThreads(ctx context.Context, env *Env, p pullParts) (threads []*reviewThread, unreadable int) {
	renamedFrom := map[string]string{}
	for _, file := range p.files {
		renamedFrom[file.Filename] = file.PreviousFilename
	}
	byID, commits := map[int64]*reviewThread{}, map[name.SHA]*patch.Commits{}
	for _, c := range p.inline.Items {
		from, to := cmp.Or(renamedFrom[c.Path], c.Path), c.Path
		if !a.covers(to) {
			continue
		}
		// The whole comment goes, since a suggestion quotes the file.
		if !env.mayRead(from, to) {
			unreadable++
			continue
		}
		id := cmp.Or(c.InReplyTo, c.ID)
		if byID[id] == nil {
			head, _ := name.ParseSHA(c.OriginalCommitID) // without it, a hunk in doubt is withheld
			if commits[head] == nil {
				commits[head] = patch.PullCommits(ctx, env.Repo.Repo, p.pull, head)
			}
			byID[id] = &reviewThread{id: id, head: head, quoted: patch.Parse(env.Repo.DiffHunk(c, p.files), from, to, commits[head])}
		}
		byID[id].comments = append(byID[id].comments, c)
	}
	return slices.SortedFunc(maps.Values(byID), func(x, y *reviewThread) int { return cmp.Compare(x.id, y.id) }), unreadable
}

// place names the thread's lines at the head, or else at the commit that it was started on.
func (t *reviewThread) place() string {
	c := t.comments[0]
	first, last, at := c.StartLine, c.Line, ""
	if last == 0 {
		first, last, at = c.OriginalStartLine, c.OriginalLine, fmt.Sprintf(" at %.12s", t.head)
	}
	age := map[string]string{"LEFT": "old "}
	start, end := age[cmp.Or(c.StartSide, c.Side)], age[c.Side]
	switch {
	case last == 0 || c.SubjectType == "file":
		return "the whole file"
	case first != 0 && start != end:
		return fmt.Sprintf("%sline %d to %sline %d%s", start, first, end, last, at)
	case first != 0 && first != last:
		return fmt.Sprintf("%slines %d-%d%s", end, first, last, at)
	}
	return fmt.Sprintf("%sline %d%s", end, last, at)
}

// mark says what has become of the thread.
func (t *reviewThread) mark(states map[int64]github.ReviewThread) (mark string) {
	state, known := states[t.id]
	if !known {
		mark = ", perhaps resolved (GitHub did not say)"
	} else if state.Resolved {
		mark = ", resolved"
	}
	if t.isOutdated(state) {
		mark += ", outdated"
	}
	return mark
}

func (t *reviewThread) isOutdated(state github.ReviewThread) bool {
	c := t.comments[0]
	return state.Outdated || c.Line == 0 && c.OriginalLine != 0 && c.SubjectType != "file"
}

func (t *reviewThread) value(states map[int64]github.ReviewThread) *result.Thread {
	state, known := states[t.id]
	value := &result.Thread{ID: t.id, Path: t.comments[0].Path, Hunk: t.lines(), Outdated: t.isOutdated(state)}
	if known {
		value.Resolved = &state.Resolved
	}
	return value
}

// lines returns the end of the thread's hunk: all of its range, and at least four lines.
func (t *reviewThread) lines() string {
	c := t.comments[0] // the hunk is of the commit that the thread was started on
	return t.quoted.Tail(cmp.Or(c.StartSide, c.Side), cmp.Or(c.OriginalStartLine, c.StartLine))
}
