package store

import "github.com/repoward/repoward/pkg/state"

// The tables of the approval page.
var (
	Passkeys = newTable[state.PasskeyID, state.Passkey]("passkeys", 3)
	// Invitations outlast their use, so that a late comer can be told what happened.
	Invitations = newTable[state.InvitationHash, state.Invitation]("invitations", 3)
)
