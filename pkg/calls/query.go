package calls

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/policy"
)

// Query selects calls. Its zero fields select all.
type Query struct {
	// The call was made at or after Since, and before Until.
	Since, Until           time.Time
	Principal, Agent, Tool string
	// Run may be the start of an id, and Repo a pattern such as acme/*.
	Run, Repo string
	// Decision is one of Choices, or the log's own word for it.
	Decision string
}

// Two choices are about the way that a call took, whatever its outcome.
const (
	wasHeld     Outcome = "held"
	wasApproved Outcome = "approved"
)

var (
	choices  = []Outcome{Done, Denied, wasHeld, wasApproved, Pending, Expired, Void, Stale, Failed, Unknown, DryRun, Replayed}
	synonyms = map[string]Outcome{
		"allow": Done, "allowed": Done, "deny": Denied, "approval_required": wasHeld, "approve": wasApproved, "voided": Void, "error": Failed,
	}
)

// Choices lists the values of Query.Decision.
func Choices() string {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return strings.Join(words, ", ") + "; or as in the log, allow, deny, approval_required, error"
}

func (q Query) choice() Outcome {
	word := strings.ReplaceAll(strings.ToLower(q.Decision), "-", "_")
	if choice, ok := synonyms[word]; ok {
		return choice
	}
	return Outcome(word)
}

// Check refuses a query that could match nothing.
func (q Query) Check() error {
	if q.Decision != "" && !slices.Contains(choices, q.choice()) {
		return fmt.Errorf("%q is not a decision; choose from %s", q.Decision, Choices())
	}
	if _, err := path.Match(q.Repo, ""); err != nil || q.Repo != "" && strings.Count(q.Repo, "/") != 1 {
		return fmt.Errorf("%q is not a repository; write owner/name, or a pattern such as owner/*", q.Repo)
	}
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return fmt.Errorf("since (%s) is not before until (%s)", q.Since.Format(time.RFC3339), q.Until.Format(time.RFC3339))
	}
	return nil
}

func (q Query) overlaps(earliest, latest time.Time) bool {
	return !latest.Before(q.Since) && (q.Until.IsZero() || earliest.Before(q.Until))
}

func (q Query) covers(t time.Time) bool { return q.overlaps(t, t) }

// matchesStart applies all that a call's first record settles. Receipts and runs' starts are no agent's calls, so they must be asked for.
func (q Query) matchesStart(r audit.Record) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	inRepo, _ := path.Match(strings.ToLower(q.Repo), strings.ToLower(r.Repo))
	isReceipt := r.Tool == audit.ActionReceipt && r.Phase == audit.PhaseIntent
	return q.covers(r.TS) && is(q.Principal, r.Principal) && is(q.Agent, r.Agent) && strings.HasPrefix(r.Run, q.Run) &&
		(q.Repo == "" || inRepo) && (q.Tool == r.Tool || q.Tool == "" && !isReceipt && !startsRun(r))
}

func (q Query) matchesEnd(c *Call) bool {
	switch choice := q.choice(); choice {
	case "":
		return true
	case wasHeld:
		return c.Decision == policy.ApprovalRequired
	case wasApproved:
		return c.Approver != "" && c.Outcome != Denied && c.Outcome != Void
	default:
		return c.Outcome == choice
	}
}
