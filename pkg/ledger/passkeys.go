package ledger

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// rememberInvitations is how long a used or expired invitation is told from an unknown one.
const rememberInvitations = 30 * 24 * time.Hour

// KeyChange is what happened to invitations and passkeys. Each part is optional.
type KeyChange struct {
	// Invitation is stored, new or used. It ends its approver's other ones, and so does a revocation.
	Invitation *state.Invitation
	Enrolled   *state.Passkey
	// Used has a key's new counter and time of use.
	Used    *state.Passkey
	Revoked state.PasskeyID
}

// CommitKeys makes a record durable, if there is one, and then the change that it announces.
func (l *Ledger) CommitKeys(record *audit.Record, change KeyChange) (err error) {
	var seq uint64
	if record != nil {
		if seq, err = l.append(*record); err != nil {
			return err
		}
	}
	if change == (KeyChange{}) {
		return nil
	}
	return l.opts.Store.Update(func(tx *store.Tx) {
		if invitation := change.Invitation; invitation != nil {
			l.endInvitations(tx, invitation.Approver)
			store.Invitations.Put(tx, invitation.Hash, *invitation)
		}
		if key := change.Enrolled; key != nil {
			key.Seq = seq
			store.Passkeys.Put(tx, key.ID, *key)
		}
		if key := change.Used; key != nil && store.Passkeys.Has(tx, key.ID) {
			store.Passkeys.Put(tx, key.ID, *key)
		}
		if key, found := store.Passkeys.Get(tx, change.Revoked); found {
			l.endInvitations(tx, key.Approver)
			store.Passkeys.Delete(tx, key.ID)
		}
	})
}

// endInvitations lets an approver's open invitations expire now, and forgets anyone's old ones.
func (l *Ledger) endInvitations(tx *store.Tx, approver string) {
	now := l.opts.Now().UTC()
	for hash, invitation := range maps.Collect(store.Invitations.Scan(tx, "")) {
		if now.Sub(invitation.Expires) > rememberInvitations {
			store.Invitations.Delete(tx, hash)
		} else if invitation.Approver == approver && now.Before(invitation.Expires) {
			invitation.Expires = now
			store.Invitations.Put(tx, hash, invitation)
		}
	}
}

// redoRevocation removes a key that a crash left in the state after its revocation was recorded.
func (l *Ledger) redoRevocation(record audit.Record) error {
	if record.Phase != audit.PhaseOperator || record.Tool != audit.ActionRevoke || record.Decision != string(policy.Allow) {
		return nil
	}
	key, found, err := l.Passkey(state.PasskeyID(record.Passkey))
	if err != nil || !found || key.Seq > record.Seq {
		return err
	}
	return l.CommitKeys(nil, KeyChange{Revoked: key.ID})
}

// Invitation returns the invitation whose secret has a hash.
func (l Reader) Invitation(hash state.InvitationHash) (invitation state.Invitation, found bool, err error) {
	err = l.View(func(tx *store.Tx) { invitation, found = store.Invitations.Get(tx, hash) })
	return invitation, found, err
}

// Passkey returns the key with exactly that id.
func (l Reader) Passkey(id state.PasskeyID) (key state.Passkey, found bool, err error) {
	err = l.View(func(tx *store.Tx) { key, found = store.Passkeys.Get(tx, id) })
	return key, found, err
}

// PasskeyStarting returns the key whose id starts with prefix.
func (l Reader) PasskeyStarting(prefix string) (key state.Passkey, err error) {
	var missing error
	err = l.View(func(tx *store.Tx) {
		if key, missing = byPrefix(tx, store.Passkeys, "key_", prefix); missing != nil {
			missing = fmt.Errorf("%w among the passkeys; \"repowardctl passkey list\" shows their ids", missing)
		}
	})
	return key, errors.Join(err, missing)
}

// Passkeys returns every key, oldest first.
func (l Reader) Passkeys() (keys []state.Passkey, err error) {
	err = l.View(func(tx *store.Tx) {
		for _, key := range store.Passkeys.Scan(tx, "") {
			keys = append(keys, key)
		}
	})
	slices.SortFunc(keys, func(a, b state.Passkey) int { return a.Created.Compare(b.Created) })
	return keys, err
}
