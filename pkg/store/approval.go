package store

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// The tables of held calls.
var (
	Approvals = newTable[state.ApprovalID, state.Approval]("approvals", 1)
	// Contents and Catches have an approval until it expires or its result is collected.
	Contents = newTable[state.ApprovalID, state.Content]("contents", 1)
	Catches  = newTable[state.CallKey, state.ApprovalID]("catches", 1)
	// pending has a pendingEntry for each approval that is stored as pending, so that counting them decodes none.
	pending = newTable[string, struct{}]("pending", 3)
)

// Release deletes an approval's text, and stops it catching identical calls.
func Release(tx *Tx, a state.Approval) {
	Contents.Delete(tx, a.ID)
	if id, _ := Catches.Get(tx, a.Key); id == a.ID {
		Catches.Delete(tx, a.Key)
	}
}

// pendingEntry is "SCOPE/EXPIRY/ID/REPO/BRANCH", of which only the last two may hold a slash.
func pendingEntry(a state.Approval) string {
	return fmt.Sprintf("%s%d/%s/%s", a.Scope().Calls(), a.Expires.UnixNano(), a.ID, placeOf(a.Repo, a.Branch))
}

func placeOf(repo name.Repo, branch name.Branch) string { return repo.String() + "/" + branch.String() }

// IndexPending follows a change of an approval, either side of which may be nil.
func IndexPending(tx *Tx, old, next *state.Approval) {
	if old != nil && old.Status == state.Pending {
		pending.Delete(tx, pendingEntry(*old))
	}
	if next != nil && next.Status == state.Pending {
		pending.Put(tx, pendingEntry(*next), struct{}{})
	}
}

// waiting yields the id and the place of each call that waits for a decision in one scope, or with "" in all.
func waiting(tx *Tx, scope state.ScopeID, now time.Time) iter.Seq2[state.ApprovalID, string] {
	return func(yield func(state.ApprovalID, string) bool) {
		var prefix string
		if scope != "" {
			prefix = string(scope.Calls())
		}
		for key := range pending.Keys(tx, prefix) {
			_, rest, _ := strings.Cut(key, "/")
			expiry, rest, _ := strings.Cut(rest, "/")
			id, place, _ := strings.Cut(rest, "/")
			nanos, err := strconv.ParseInt(expiry, 10, 64)
			if tx.fail(err); now.UnixNano() < nanos && !yield(state.ApprovalID(id), place) {
				return
			}
		}
	}
}

// CountPending returns how many calls PendingIn would.
func CountPending(tx *Tx, scope state.ScopeID, now time.Time) (n int) {
	for range waiting(tx, scope, now) {
		n++
	}
	return n
}

// PendingIn returns the calls that wait for a decision in one scope, or with "" in all.
func PendingIn(tx *Tx, scope state.ScopeID, now time.Time) (list []state.Approval) {
	for id := range waiting(tx, scope, now) {
		held, _ := Approvals.Get(tx, id)
		list = append(list, held)
	}
	return list
}

// PendingOn returns those of a scope's pending calls that leave a branch for another to build on.
func PendingOn(tx *Tx, scope state.ScopeID, repo name.Repo, branch name.Branch, now time.Time) (list []state.Approval) {
	wanted := placeOf(repo, branch)
	for id, place := range waiting(tx, scope, now) {
		if place == wanted {
			held, _ := Approvals.Get(tx, id)
			list = append(list, held)
		}
	}
	return list
}
