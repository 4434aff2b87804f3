package guard

import (
	"slices"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/state"
)

// CommitKeys is package passkey's way to the log and the state.
func (g *Guard) CommitKeys(record *audit.Record, change ledger.KeyChange) error {
	if record != nil {
		record.Policy = g.Policy().Hash
		record.Detail, _ = g.rules.Load().Scanner.Redact(record.Detail)
	}
	err := g.ledger.CommitKeys(record, change)
	if err != nil {
		g.log.Error("cannot write the audit log or the state", "error", err)
	}
	return err
}

// NextHeldChange returns a channel that is closed when next a call is held, or a held call changes.
func (g *Guard) NextHeldChange() <-chan struct{} { return g.decided.Next() }

// inForce leaves out the follow-ups that have run out, or whose key could no longer grant them.
func (g *Guard) inForce(followUps []state.FollowUp) []state.FollowUp {
	return slices.DeleteFunc(state.Scope{FollowUps: followUps}.Live(g.now()), func(f state.FollowUp) bool {
		if f.Passkey == "" {
			return false
		}
		key, enrolled, _ := g.Passkey(f.Passkey) // one that cannot be read backs nothing
		approver, listed := g.Policy().Approvers[key.Approver]
		return !enrolled || !listed || !approver.Covers(f.Repo)
	})
}
