package github

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/state"
)

// outdateList reports whether a page of a list shows an item as it was before
// one of the writes, or lacks one that they made and that belongs on it.
func (ws ownWrites) outdateList(q question, reply any) bool {
	switch list := reply.(type) {
	case *[]*Comment:
		return slices.ContainsFunc(withoutNulls(*list), ws.outdateComment) ||
			lacksPosting(ws, ProbeComment, q, keysOf(*list, func(c *Comment) int64 { return c.ID }))
	case *[]*ReviewComment:
		return lacksPosting(ws, ProbeReply, q, keysOf(*list, func(c *ReviewComment) int64 { return c.ID }))
	case *[]*Review:
		return lacksPosting(ws, ProbeReview, q, keysOf(*list, func(v *Review) int64 { return v.ID }))
	case *[]*Issue:
		return slices.ContainsFunc(withoutNulls(*list), ws.outdateIssue) ||
			lacksThread(ws, ProbeIssue, q, keysOf(*list, func(i *Issue) int { return i.Number }))
	case *[]*Pull:
		return slices.ContainsFunc(withoutNulls(*list), ws.outdatePull) ||
			lacksThread(ws, ProbePull, q, keysOf(*list, func(p *Pull) int { return p.Number }))
	case *[]*ListedBranch:
		heads := map[string]string{}
		for _, branch := range withoutNulls(*list) {
			heads[branch.Name] = branch.Commit.SHA
		}
		return ws.outdateHeads(heads, func(string) bool { return q.isFirstPage() && !q.isFull(len(heads)) })
	case *[]refReply:
		heads := map[string]string{}
		for _, ref := range *list {
			heads[strings.TrimPrefix(ref.Ref, "refs/heads/")] = ref.Object.SHA
		}
		return ws.outdateHeads(heads, func(branch string) bool {
			return strings.HasPrefix("git/matching-refs/heads/"+escapeRef(branch), q.path)
		})
	}
	return false
}

// keysOf returns the id or number of each item on a page, with zero for a null.
func keysOf[T, K any](page []*T, key func(*T) K) []K {
	keys := make([]K, len(page))
	for i, item := range page {
		if item != nil {
			keys[i] = key(item)
		}
	}
	return keys
}

func (q question) isFirstPage() bool { return q.query.Get("page") == "1" }

// isFull reports whether a page of this many items may have another after it.
func (q question) isFull(items int) bool { return q.query.Get("per_page") == strconv.Itoa(items) }

// lacksPosting takes the ids of a thread's comments or reviews, which are listed oldest first.
func lacksPosting(ws ownWrites, kind state.ProbeKind, q question, page []int64) bool {
	if q.query.Has("since") || q.isFull(len(page)) {
		return false
	}
	return slices.ContainsFunc(ws, func(w *ownWrite) bool {
		return w.Kind == kind && strings.Contains(q.path, "/"+itoa(w.Number)+"/") &&
			(q.isFirstPage() || len(page) > 0 && page[0] < w.landed.ID) &&
			!slices.Contains(page, w.landed.ID)
	})
}

// lacksThread takes the numbers of issues or pull requests, which are listed newest first.
func lacksThread(ws ownWrites, kind state.ProbeKind, q question, page []int) bool {
	state := q.query.Get("state")
	if !q.isFirstPage() || state == "closed" || slices.ContainsFunc([]string{"labels", "assignee", "creator", "since", "base"}, q.query.Has) {
		return false
	}
	_, head, byHead := strings.Cut(q.query.Get("head"), ":")
	return slices.ContainsFunc(ws, func(w *ownWrite) bool {
		number := w.landed.Number
		return w.Kind == kind && (!byHead || head == w.Branch.String()) && (state == "all" || !ws.closed(number) && !ws.closedByBranch(w)) &&
			(!q.isFull(len(page)) || page[len(page)-1] < number) &&
			!slices.Contains(page, number)
	})
}

// outdateHeads takes the listed heads by branch. covers says whether the list would have a branch if it existed.
func (ws ownWrites) outdateHeads(heads map[string]string, covers func(branch string) bool) bool {
	return slices.ContainsFunc(ws, func(w *ownWrite) bool {
		branch := w.Branch.String()
		return branch != "" && (heads[branch] != "" || covers(branch)) && ws.movedOff(branch, heads[branch])
	})
}

// filesAreBehind reports whether a pull request's files are those of a head that a commit has replaced.
func (r *Repo) filesAreBehind(ctx context.Context, ws ownWrites, number int, files []*ChangedFile) bool {
	head := listedHead(files)
	if head == "" || !slices.ContainsFunc(ws, func(w *ownWrite) bool {
		return (w.Kind == ProbeCommit || w.Kind == ProbeSigned) && w.From.String() == head
	}) {
		return false
	}
	pull, err := r.Pull(ctx, number) // the commit may have been to another branch at the same head
	return err == nil && pull.Head.SHA != head
}

// listedHead takes the head from the link to a file. A removed file's names the base.
func listedHead(files []*ChangedFile) string {
	for _, file := range files {
		if link, err := url.Parse(file.ContentsURL); err == nil && file.Status != "removed" {
			return link.Query().Get("ref")
		}
	}
	return ""
}
