package store

import (
	"time"

	"github.com/repoward/repoward/pkg/state"
)

// The tables of held calls.
var (
	Approvals = newTable[state.ApprovalID, state.Approval]("approvals", 1)
	// Contents and Catches have an approval until it expires or its result is collected.
	Contents = newTable[state.ApprovalID, state.Content]("contents", 1)
	Catches  = newTable[state.CallKey, state.ApprovalID]("catches", 1)
)

// Release deletes an approval's text, and stops it catching identical calls.
func Release(tx *Tx, a state.Approval) {
	Contents.Delete(tx, a.ID)
	if id, _ := Catches.Get(tx, a.Key); id == a.ID {
		Catches.Delete(tx, a.Key)
	}
}

// PendingIn returns the calls that wait for a decision in one scope, or with "" in all.
func PendingIn(tx *Tx, scope state.ScopeID, now time.Time) (pending []state.Approval) {
	var prefix state.CallKey
	if scope != "" {
		prefix = scope.Calls()
	}
	for _, id := range Catches.Scan(tx, prefix) {
		if held, _ := Approvals.Get(tx, id); held.At(now).Status == state.Pending {
			pending = append(pending, held)
		}
	}
	return pending
}
