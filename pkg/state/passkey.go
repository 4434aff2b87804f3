package state

import "time"

// PasskeyID is "key_" and the start of a hash of the credential's id.
type PasskeyID string

// Passkey is the public half of an approver's key.
type Passkey struct {
	ID       PasskeyID `json:"id"`
	Approver string    `json:"approver"`
	// Site is the host name that it was made for, and works on.
	Site      string    `json:"site"`
	InvitedBy string    `json:"invited_by"`
	Created   time.Time `json:"created"`
	LastUsed  time.Time `json:"last_used,omitzero"`
	// Seq is that of the record of its enrolment.
	Seq uint64 `json:"seq"`

	// The rest is WebAuthn's credential record.
	CredentialID   []byte   `json:"credential_id"`
	UserHandle     []byte   `json:"user_handle"`
	PublicKey      []byte   `json:"public_key"`
	Transports     []string `json:"transports,omitempty"`
	BackupEligible bool     `json:"backup_eligible,omitzero"`
	Counter        uint32   `json:"counter,omitzero"`
}

// InvitationHash is the hash of an invitation's secret.
type InvitationHash string

// Invitation lets whoever has its secret enrol one passkey for an approver.
type Invitation struct {
	Hash     InvitationHash `json:"hash"`
	Approver string         `json:"approver"`
	By       string         `json:"by"`
	Expires  time.Time      `json:"expires"`
	Used     bool           `json:"used,omitzero"`
}
