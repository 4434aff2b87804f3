// Package calls reads the audit log as calls: it joins the records that one
// call left, from being held to its outcome, and searches them.
package calls

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/gitwire"
	"github.com/repoward/repoward/pkg/policy"
)

// Outcome is where a call stands after its last record.
type Outcome string

// The outcomes.
const (
	Done     Outcome = "done"
	Denied   Outcome = "denied"
	Failed   Outcome = "failed"
	Pending  Outcome = "pending"
	Expired  Outcome = "expired"
	Void     Outcome = "void"
	Stale    Outcome = "stale"
	DryRun   Outcome = "dry_run"
	Replayed Outcome = "replayed"
	// Unknown is a write that was sent, or was about to be, and has no answer yet.
	Unknown Outcome = "unknown"
)

// ViaStack is a held call that shared the fate of one that it builds on.
const ViaStack policy.Waiver = "stack"

// Call is one call of an agent, with what became of it.
type Call struct {
	// Seq, Time and Decision are those of its first record.
	Seq       uint64    `json:"seq"`
	Time      time.Time `json:"time"`
	UID       *uint32   `json:"uid"`
	Principal string    `json:"principal"`
	Agent     string    `json:"agent"`
	Run       string    `json:"run"`
	Tool      string    `json:"tool"`
	Repo      string    `json:"repo"`
	Target
	// SHA is the commit that it made or read, if any.
	SHA      string          `json:"sha"`
	URL      string          `json:"url"`
	Decision policy.Decision `json:"decision"`
	Outcome  Outcome         `json:"outcome"`
	// Rule is why it was denied or failed, or else why it was held.
	Rule     policy.Rule `json:"rule"`
	Approval string      `json:"approval"`
	// Approver decided it, or stands behind it in the way that Via names.
	Approver string        `json:"approver"`
	Via      policy.Waiver `json:"via"`
	// Passkey is the id of the key that signed the decision, if one did.
	Passkey string `json:"passkey"`
	// FollowUp is the approval whose follow-up let it through.
	FollowUp string     `json:"follow_up"`
	Decided  *time.Time `json:"decided"`
	// Reason is what an approver gave for denying it, or why a run was refused.
	Reason string `json:"reason"`
	// Launcher is set for the start of a run: an OS user, or a remote job.
	Launcher string `json:"launcher,omitzero"`
}

// Target is where in its repository a call reads or writes.
type Target struct {
	Branch string `json:"branch"`
	// Thread is the number of an issue or a pull request.
	Thread int `json:"thread"`
}

// TargetOf returns what a record's arguments name, or else the thread that it made.
func TargetOf(r audit.Record) Target {
	var args struct {
		Branch, Head string
		Number       int
	}
	var result struct{ Number int }
	// What is absent, or is of another type in a malformed call, stays zero.
	_, _ = json.Unmarshal(r.Args, &args), json.Unmarshal(r.Result, &result)
	return Target{Branch: strings.TrimPrefix(cmp.Or(args.Branch, args.Head), gitwire.Branches), Thread: cmp.Or(args.Number, result.Number)}
}

// String returns "agent/fix #7", either half, or "".
func (t Target) String() string {
	if t.Thread == 0 {
		return t.Branch
	}
	return strings.TrimPrefix(fmt.Sprintf("%s #%d", t.Branch, t.Thread), " ")
}

func newCall(r audit.Record) *Call {
	return &Call{
		Seq: r.Seq, Time: r.TS, UID: r.UID, Principal: r.Principal, Agent: r.Agent, Run: r.Run, Tool: r.Tool, Repo: r.Repo,
		Target: TargetOf(r), Decision: policy.Decision(r.Decision), Approval: r.Approval,
	}
}

// answer takes the outcome from a record that holds one.
func (c *Call) answer(r audit.Record) {
	var result struct {
		Number   int
		SHA, URL string
	}
	_ = json.Unmarshal(r.Result, &result) // most records have none
	c.Thread, c.SHA, c.URL = cmp.Or(c.Thread, result.Number), cmp.Or(result.SHA, c.SHA), cmp.Or(result.URL, c.URL)
	c.Outcome, c.Rule = outcomeOf(r), cmp.Or(policy.Rule(r.Rule), c.Rule)
}

// AddLink gives the call a link into the given web site, if it was done and GitHub's answer had none.
func (c *Call) AddLink(site string) {
	switch {
	case c.URL != "" || c.Outcome != Done:
	case c.SHA != "":
		c.URL = fmt.Sprintf("%s/%s/commit/%s", site, c.Repo, c.SHA)
	case c.Thread != 0: // GitHub redirects this for a pull request
		c.URL = fmt.Sprintf("%s/%s/issues/%d", site, c.Repo, c.Thread)
	}
}

func outcomeOf(r audit.Record) Outcome {
	switch decision, rule := policy.Decision(r.Decision), policy.Rule(r.Rule); {
	case r.Phase == audit.PhaseIntent || rule == policy.Rule(github.OutcomeUnknown):
		return Unknown
	case rule == policy.RuleApprovalStale:
		return Stale
	case decision == policy.Allow:
		return Done
	case decision == policy.Deny:
		return Denied
	case decision == policy.ApprovalRequired:
		return Pending
	case decision == policy.DryRun:
		return DryRun
	case decision == policy.Replayed:
		return Replayed
	}
	return Failed
}

// judged takes what the record of judging a write says about its branch, and who stands behind it.
func (c *Call) judged(r audit.Record, in policy.Input) {
	change := cmp.Or(in.Facts.Change, &policy.Change{})
	if change.Work != nil {
		c.Branch = cmp.Or(c.Branch, change.Work.Branch.String())
	}
	if in.Facts.Approved || in.Decision != policy.Allow {
		return // an operator's record says who, if anyone
	}
	c.Approver, c.FollowUp, c.Via = r.DecidedBy, r.FollowUp, in.Waiver
	switch {
	case in.Waiver == policy.WaiverReview && change.Merge != nil:
		var logins []string
		for _, reviewer := range change.Merge.Reviewers {
			if reviewer.Approves && reviewer.AtHead && reviewer.Fresh && !reviewer.Interested {
				logins = append(logins, reviewer.Login)
			}
		}
		c.Approver = strings.Join(logins, ",")
	case in.Resumed && r.FollowUp == "":
		c.Via = ViaStack
	}
	if in.Resumed {
		c.Decided = &r.TS
	}
}
