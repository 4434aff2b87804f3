// Package state has the types that state.db stores, and Step, the one function
// that changes them. It does no I/O. The JSON forms are a stored format, which
// every later release must read.
package state

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// RunID is "run_" and random characters.
type RunID string

// ScopeID names a run, or else an OS user or one of its workspaces. A uid rather than a principal's
// name, so that renaming the principal sheds nothing.
type ScopeID string

// UserScopes is the prefix of every scope that is not a run.
const UserScopes ScopeID = "uid_"

// Caller is who made a call.
type Caller struct {
	UID uint32 `json:"uid"`
	// Group is the one through which the user is a principal, if any.
	Group     uint32 `json:"group,omitzero"`
	Principal string `json:"principal"`
	Agent     string `json:"agent,omitzero"`
	Run       RunID  `json:"run,omitzero"`
	// Workspace is the root of a git work tree, if the principal has a scope for each.
	Workspace string `json:"workspace,omitzero"`
}

// Scope returns the scope that the caller's calls belong to.
func (c Caller) Scope() ScopeID {
	if c.Run != "" {
		return ScopeID(c.Run)
	}
	if c.Workspace != "" {
		return UserScopes + ScopeID(fmt.Sprintf("%d_%.16x", c.UID, sha256.Sum256([]byte(c.Workspace))))
	}
	return UserScopes + ScopeID(fmt.Sprint(c.UID))
}

// Scope is what a run or a principal has seen.
type Scope struct {
	Labels flow.Labels `json:"labels,omitzero"`
	// IdleSince is when the last connection closed. It is kept only for flow.window.
	IdleSince time.Time `json:"idle_since,omitzero"`
	// Tally is kept only for receipts.
	Tally Tally `json:"tally,omitzero"`
	// Owner is set for a workspace and for a group's member, whom the policy does not list.
	Owner Caller `json:"owner,omitzero"`
	// Clearings counts how often the labels have been cleared.
	Clearings int        `json:"clearings,omitzero"`
	News      News       `json:"news,omitzero"`
	FollowUps []FollowUp `json:"follow_ups,omitempty"`
}

// Writer names the scope, which has this id, until its labels are next cleared.
func (s Scope) Writer(id ScopeID) flow.Writer {
	return flow.Writer(fmt.Sprintf("%s/%d", id, s.Clearings))
}

// Tally counts a scope's calls from one audit record on.
type Tally struct {
	FirstSeq  uint64 `json:"first_seq"`
	Denied    int    `json:"denied,omitzero"`
	Escalated int    `json:"escalated,omitzero"`
}

// Run is one CI job or one agent process.
type Run struct {
	ID  RunID  `json:"id"`
	UID uint32 `json:"uid"`
	// Group is set if any of its members may use the run.
	Group     uint32 `json:"group,omitzero"`
	Principal string `json:"principal"`
	// TokenHash is the SHA-256 of the token, in hex.
	TokenHash   string          `json:"token_hash"`
	Launcher    string          `json:"launcher"`
	LauncherUID uint32          `json:"launcher_uid"`
	Checkout    name.Repo       `json:"checkout,omitzero"`
	Facts       policy.RunFacts `json:"facts"`
	Started     time.Time       `json:"started"`
	Expires     time.Time       `json:"expires"`
}

// Scope returns the run's scope.
func (r Run) Scope() ScopeID { return ScopeID(r.ID) }
