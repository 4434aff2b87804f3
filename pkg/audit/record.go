// Package audit keeps the tamper-evident record of every call: JSON Lines in
// rotating segments, with one hash chain across them that is HMAC-keyed when a
// key is given. docs/audit.md specifies the format and what it detects.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	// Version is the record format that this release writes, and the newest it reads.
	Version = 1
	// MaxRecordBytes is the longest line of the log, with its newline.
	MaxRecordBytes = 4 << 20
	// DefaultSegmentBytes is small enough for Open to verify a whole segment quickly.
	DefaultSegmentBytes = 8 << 20
)

// Errors that callers can tell apart with errors.Is.
var (
	ErrDamaged      = errors.New("the audit log is damaged")
	ErrKey          = errors.New("the key does not fit the audit log")
	ErrNewerVersion = errors.New("written by a newer repoward")
	ErrNoRecords    = errors.New("no audit records")
	ErrTooLarge     = errors.New("the audit record is larger than 4 MiB")
	ErrClosed       = errors.New("the audit log is closed")
)

// Phase says what kind of event a record describes.
type Phase string

// The phases of format version 1.
const (
	PhaseDecision Phase = "decision" // a call answered with no write sent
	PhaseIntent   Phase = "intent"   // a write about to be sent
	PhaseOutcome  Phase = "outcome"  // what became of an intent
	PhaseOperator Phase = "operator" // an action on the admin socket
	PhaseSystem   Phase = "system"   // an event of the daemon itself
)

var phases = []Phase{PhaseDecision, PhaseIntent, PhaseOutcome, PhaseOperator, PhaseSystem}

// Record is one line of the log. The format requires V to stay the first field
// and Hash the last.
type Record struct {
	V         int             `json:"v"`
	Seq       uint64          `json:"seq"`
	TS        time.Time       `json:"ts"`
	Principal string          `json:"principal"`
	Agent     string          `json:"agent"`
	Run       string          `json:"run"`
	Tool      string          `json:"tool"`
	Repo      string          `json:"repo"`
	Args      json.RawMessage `json:"args"`
	Decision  string          `json:"decision"`
	Rule      string          `json:"rule"`
	Phase     Phase           `json:"phase"`
	Policy    string          `json:"policy"`

	UID       *uint32         `json:"uid,omitempty"`
	Operator  string          `json:"operator,omitempty"`
	Approver  string          `json:"approver,omitempty"` // a name under the policy's approvers, which is no OS user's
	Passkey   string          `json:"passkey,omitempty"`
	Approval  string          `json:"approval,omitempty"`
	Intent    uint64          `json:"intent,omitempty"`     // the Seq that an outcome belongs to
	DecidedBy string          `json:"decided_by,omitempty"` // who stands behind a write, or voided it
	FollowUp  string          `json:"follow_up,omitempty"`  // the approval whose follow-up let a write through
	Input     json.RawMessage `json:"input,omitempty"`      // the decision's inputs
	Result    json.RawMessage `json:"result,omitempty"`
	Detail    string          `json:"detail,omitempty"`
	State     uint64          `json:"state,omitempty"` // the state file's generation, which reveals an older copy of it

	KeyID string `json:"key_id,omitempty"` // names the key of Hash; empty in a plain record
	Prev  string `json:"prev"`
	Hash  string `json:"hash"`
}

// Head names a record, and through the chain every record before it.
type Head struct {
	Seq  uint64 `json:"seq"`
	Hash string `json:"hash"`
}

// JSON encodes one of repoward's own values, none of which can fail to encode.
func JSON[T any](v T) json.RawMessage {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Bounded replaces an encoding that is too large to record with its length.
func Bounded(encoded json.RawMessage, most int) json.RawMessage {
	if len(encoded) <= most {
		return encoded
	}
	return fmt.Appendf(nil, `{"omitted_bytes":%d}`, len(encoded))
}
