package state

import (
	"encoding/json"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// ApprovalID is "apr_" and random characters.
type ApprovalID string

// Status is how far a held call has come.
type Status string

// The statuses.
const (
	Pending Status = "pending"
	// Running: it was approved and sent, and its outcome is not known yet.
	Running Status = "running"
	Done    Status = "done"
	Failed  Status = "failed"
	Stale   Status = "stale"
	Denied  Status = "denied"
	Expired Status = "expired"
)

// Approval is a held call, apart from its text.
type Approval struct {
	Call
	ID         ApprovalID        `json:"id"`
	Status     Status            `json:"status"`
	Visibility policy.Visibility `json:"visibility"`
	Summary    string            `json:"summary"`
	Warnings   []string          `json:"warnings,omitempty"`
	Reasons    []policy.Reason   `json:"reasons"`
	Pins       Pins              `json:"pins"`
	// Labels and Facts are those that the call was made under. They outlive its run.
	Labels flow.Labels      `json:"labels,omitzero"`
	Facts  *policy.RunFacts `json:"run_facts,omitempty"`
	// Touch is the label that comes with the result, which is from the repository.
	Touch   flow.Labels `json:"touch,omitzero"`
	Created time.Time   `json:"created"`
	Expires time.Time   `json:"expires"`
	// Seq is that of the record of holding it.
	Seq    uint64      `json:"seq,omitzero"`
	Writer flow.Writer `json:"writer,omitzero"`
	Offer  *Offer      `json:"offer,omitempty"`

	// Branch is set if another call can build on this one, and Behind if this one does so.
	Branch name.Branch `json:"branch,omitzero"`
	Behind ApprovalID  `json:"behind,omitzero"`
	// Head is where it leaves Branch. It is zero while that is a commit that GitHub has yet to make.
	Head name.SHA `json:"head,omitzero"`

	DecidedBy string  `json:"decided_by,omitzero"`
	Result    *Result `json:"result,omitempty"`
	Collected bool    `json:"collected,omitzero"`
	// Unfinished says that it was approved, and only some of its writes landed.
	// While it is Pending, repeating the call finishes it.
	Unfinished bool `json:"unfinished,omitzero"`
	// Commit is the one that an unfinished call made, and Labelled its steps that changed labels or a pull request. None is sent again.
	Commit   name.SHA `json:"commit,omitzero"`
	Labelled []string `json:"labelled,omitempty"`
}

// Content is the text of a held call.
type Content struct {
	Arguments json.RawMessage `json:"arguments"`
	Sections  []Section       `json:"sections,omitempty"`
	Leaves    Leaves          `json:"leaves,omitzero"`
}

// At returns the approval as it stands at a given time, which may be expired before that is stored.
func (a Approval) At(now time.Time) Approval {
	if a.Status == Pending && a.IsOver(now) {
		a.Status = Expired
	}
	return a
}

// IsOver reports whether the approval has stopped catching identical calls through age.
func (a Approval) IsOver(now time.Time) bool { return a.Status != Running && !now.Before(a.Expires) }

// Subject names the state that the held call's events concern.
func (a Approval) Subject() Subject { return Subject{a.Scope(), a.Key, a.ID} }

// Sent says how much was sent of a call that will not be carried out.
func (a Approval) Sent() string {
	switch {
	case !a.Commit.IsZero():
		return "only its commit was made"
	case a.Pins.Value(PinOwnBranch) != "":
		return "only its branch was made"
	case a.Unfinished:
		return "only part of it was done" + inBrackets(a.Labelled)
	}
	return "nothing was sent"
}

// Section is one text that would be sent, or that explains what would happen.
type Section struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	Diff  bool   `json:"diff,omitzero"`
	// OperatorOnly text may be an outsider's or unreadable, so a dry run leaves it out.
	OperatorOnly bool `json:"operator_only,omitzero"`
}
