package page

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/repoward/repoward/pkg/api"
)

const statusPending = "pending"

// state words a held call's status.
type state struct {
	// Tone is a CSS class.
	Tone, Label, Title, Text string
}

var states = map[string]state{
	statusPending: {Tone: "wait", Label: "Waiting"},
	"running":     {"wait", "Sending", "Approved, and on its way", "GitHub's answer has not come yet. repoward is looking for it, and will not send the request twice."},
	"done":        {"good", "Approved", "Approved and carried out", ""},
	"denied":      {"bad", "Denied", "Denied", ""},
	"failed":      {"bad", "Failed", "Not carried out", "GitHub rejected it, or the policy no longer allows it."},
	"stale":       {"old", "Stale", "Stale: things changed while it waited", "The branch, pull request or earlier step that it was based on is no longer as it was, so it was not carried out. The agent can ask again."},
	"expired":     {"old", "Expired", "Expired", "Nobody decided in time, so it was not carried out. The agent can ask again."},
}

func stateOf(status string) state {
	if known, ok := states[status]; ok {
		return known
	}
	return state{Tone: "old", Label: "Closed", Title: "No longer waiting"}
}

// reasons say what each rule that holds a call is afraid of. The daemon's own message follows, with the particulars.
var reasons = map[string]string{
	"flow.untrusted_author":   "A stranger's words may be steering the agent",
	"flow.private_to_private": "It could carry private content to other readers",
	"tools.require_approval":  "A person must always approve this kind of action",
	"branches.agent_prefix":   "It runs CI on a branch that is not an agent's",
	"git.rewrite":             "It throws away somebody else's commits",
	"approvals.behind":        "It builds on a request that was held",
}

func plainReason(r *api.Reason) string {
	return cmp.Or(reasons[r.GetRule()], "The policy asks for a person's decision")
}

// verbs are the words on the button that approves.
var verbs = map[string]string{
	"git_push":                   "push",
	"github_comment":             "post",
	"github_review_pull_request": "post",
	"github_commit_files":        "commit",
	"github_merge_pull_request":  "merge",
	"github_delete_branch":       "delete",
	"github_close_issue":         "close",
	"github_create_issue":        "open",
	"github_create_pull_request": "open",
	"github_propose_change":      "open",
}

func approveLabel(held *api.Approval) string {
	if ahead := len(held.GetAhead()); ahead > 0 {
		return "Approve " + allSteps(ahead+1)
	} else if verb, ok := verbs[held.GetTool()]; ok {
		return "Approve and " + verb
	}
	return "Approve"
}

func allSteps(n int) string {
	if n == 2 {
		return "both steps"
	}
	return fmt.Sprintf("all %d steps", n)
}

// count returns "1 file" or "2 files".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// moment is a time as a <time> element needs it.
type moment struct{ Exact, Relative string }

func when(stamp *timestamppb.Timestamp) moment {
	m, since := moment{Exact: stamp.AsTime().Format(time.RFC3339)}, time.Since(stamp.AsTime())
	switch {
	case since < 0:
		m.Relative = "in " + length(-since)
	case since < time.Minute:
		m.Relative = "just now"
	default:
		m.Relative = length(since) + " ago"
	}
	return m
}

func length(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = d.Round(time.Second); {
	case d < time.Minute:
		return count(int(d/time.Second), "second")
	case d.Round(time.Minute) < time.Hour:
		return count(int(d.Round(time.Minute)/time.Minute), "minute")
	case d < 2*day:
		return count(int(d.Round(time.Hour)/time.Hour), "hour")
	}
	return count(int(d/day), "day")
}
