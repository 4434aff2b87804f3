package store

import (
	"bytes"
	"fmt"
	"iter"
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
	return fmt.Sprintf("%s%019d/%s/%s", a.Scope().Calls(), a.Expires.UnixNano(), a.ID, placeOf(a.Repo, a.Branch))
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

// waiting yields the entries of a scope's calls that wait for a decision. Expired ones sort before them.
func waiting(tx *Tx, scope state.ScopeID, now time.Time) iter.Seq[[]byte] {
	prefix := string(scope.Calls())
	return pending.keysFrom(tx, prefix, fmt.Sprintf("%s%019d", prefix, now.UnixNano()+1))
}

// approvalAt returns the approval that a pendingEntry names.
func approvalAt(tx *Tx, entry string) (held state.Approval) {
	if parts := strings.SplitN(entry, "/", 4); len(parts) == 4 {
		held, _ = Approvals.Get(tx, state.ApprovalID(parts[2]))
	}
	return held
}

// CountPending returns how many of a scope's calls wait for a decision.
func CountPending(tx *Tx, scope state.ScopeID, now time.Time) (n int) {
	for range waiting(tx, scope, now) {
		n++
	}
	return n
}

// PendingIn returns the calls that wait for a decision in one scope, or with "" in all.
func PendingIn(tx *Tx, scope state.ScopeID, now time.Time) (list []state.Approval) {
	var prefix string
	if scope != "" {
		prefix = string(scope.Calls())
	}
	for entry := range pending.Keys(tx, prefix) {
		if held := approvalAt(tx, entry); now.Before(held.Expires) {
			list = append(list, held)
		}
	}
	return list
}

// PendingOn returns those of a scope's pending calls that leave a branch for another to build on.
func PendingOn(tx *Tx, scope state.ScopeID, repo name.Repo, branch name.Branch, now time.Time) (list []state.Approval) {
	ending := []byte("/" + placeOf(repo, branch))
	for entry := range waiting(tx, scope, now) {
		if !bytes.HasSuffix(entry, ending) {
			continue
		}
		if held := approvalAt(tx, string(entry)); held.Repo == repo && held.Branch == branch {
			list = append(list, held)
		}
	}
	return list
}
