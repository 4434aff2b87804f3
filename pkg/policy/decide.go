package policy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
)

// Precheck and Decide hold every rule. They are pure: the same inputs give the
// same answer when serving, previewing, approving or replaying.

// Precheck returns the rules that deny a call, going by what its arguments
// announce and by the facts so far. That none does allows nothing.
func Precheck(p *Policy, req Request, facts Facts) []Reason {
	return judge(p, req, req.Effects, facts, false).denials
}

// Decide judges the writes that a call would really send. It denies a call for which any fact is missing.
func Decide(p *Policy, req Request, facts Facts) Verdict {
	j := judge(p, req, req.Effects, facts, false)
	if missing := missingFact(req, facts); missing != "" && len(j.denials) == 0 {
		j.deny(RuleFactMissing, "repoward does not know %s, so it cannot allow the call. This is a bug; tell an operator.", missing)
	}
	if len(j.denials) == 0 && req.Write {
		j = judge(p, req, *facts.Change.Effects, facts, true)
	}
	return j.conclude()
}

// DecideReceipt allows the daemon's own receipt, which may touch nothing that a rule protects.
func DecideReceipt(p *Policy, receipt effect.Write) Verdict {
	if !p.Receipts.Enabled || !reflect.DeepEqual(receipt.Footprint(), effect.Footprint{}) {
		return Verdict{Decision: Deny}
	}
	return Verdict{Decision: Allow, writes: []effect.Write{receipt}}
}

// missingFact names the first fact that the rules need for a call and do not have.
func missingFact(req Request, facts Facts) string {
	change := facts.Change
	switch {
	case req.Repo.IsZero() && !req.Write: // the guard answers it by itself
		return ""
	case facts.Repo == nil:
		return "the repository's visibility"
	case facts.Opened == nil:
		return "which files the call opens"
	case !req.Write:
		return ""
	case facts.Labels == nil:
		return "what the agent has read"
	case facts.Usage == nil:
		return "what the agent has written"
	case change == nil || change.Effects == nil:
		return "what the call would send"
	case change.Branch == nil && !change.Effects.Branch.IsZero():
		return "whether the branch is protected"
	case change.Merge == nil && (change.Effects.Merges || change.autoMerges()):
		return "what would be merged"
	case change.Rerun == nil && change.Effects.Reruns:
		return "whose workflow run it is"
	case change.Dropped == nil && change.Effects.Push != nil && change.Effects.Push.Drops > 0:
		return "who wrote the commits that would be dropped"
	case change.Replaced == nil && change.Effects.Replaces:
		return "which comment would be replaced"
	case change.Effects.Update != nil && change.Effects.Update.Pull == nil:
		return "whose pull request it is"
	}
	return ""
}

func (c *Change) autoMerges() bool { return c != nil && c.Branch != nil && c.Branch.AutoMerges }

// judgement collects the rules that match one call. A rule stays silent about a fact that is missing.
type judgement struct {
	policy    *Policy
	principal Principal
	req       Request
	effects   Effects
	facts     Facts
	labels    flow.Labels
	// final says that the effects are those of the writes themselves.
	final bool

	denials []Reason
	holds   []Reason
	waiver  Waiver
}

func judge(p *Policy, req Request, effects Effects, facts Facts, final bool) *judgement {
	principal, listed := p.PrincipalOf(req.UID, req.Group)
	j := &judgement{policy: p.For(principal.Role), principal: principal, req: req, effects: effects, facts: facts, final: final}
	if facts.Labels != nil {
		j.labels = *facts.Labels
	}
	if !listed && p.hasGroups() {
		j.deny(RulePrincipalUnknown, "OS user %d is not a principal. A group does not cover a user who may use the admin socket, or who is in two principals' groups. Ask an operator.", req.UID)
	} else if !listed {
		j.deny(RulePrincipalUnknown, "OS user %d is not a principal. Ask an operator to list it under principals in the policy.", req.UID)
	}
	// A later stage means nothing once an earlier one has denied the call.
	for _, stage := range [][]func(){
		{j.checkRun},
		{j.checkRate},
		{j.checkTool},
		{j.checkRepo},
		{j.checkGit},
		{j.checkPublicRun},
		{j.checkFlow, j.checkBranch, j.checkPullRequest, j.checkUpdate, j.checkPaths, j.checkPush, j.checkSizes, j.checkTexts, j.checkApproval, j.checkReviews, j.checkBehind},
	} {
		if len(j.denials) > 0 {
			break
		}
		for _, check := range stage {
			check()
		}
	}
	return j
}

func (j *judgement) deny(rule Rule, format string, args ...any) {
	if reason := (Reason{rule, fmt.Sprintf(format, args...)}); !slices.Contains(j.denials, reason) {
		j.denials = append(j.denials, reason)
	}
}

func (j *judgement) hold(rule Rule, format string, args ...any) {
	j.holds = append(j.holds, Reason{rule, fmt.Sprintf(format, args...)})
}

// Previews reports whether a write is only shown, and never sent.
func (p *Policy) Previews(req Request) bool { return req.DryRun || p.Mode == ModeDryRun }

// conclude needs every fact, unless a rule has denied the call.
func (j *judgement) conclude() Verdict {
	limits, usage := j.policy.Limits, j.facts.Usage
	switch {
	case len(j.denials) > 0:
	case !j.req.Write:
		return Verdict{Decision: Allow}
	case j.policy.Previews(j.req):
		return Verdict{Decision: DryRun, Reasons: j.holds, Waiver: j.waiver}
	case j.facts.Change.Nothing:
		return Verdict{Decision: Allow}
	case j.facts.Approved: // it was charged when it was held
		return Verdict{Decision: Allow, writes: j.effects.writes}
	case usage.Writes >= limits.MaxWrites:
		j.deny(RuleMaxWrites, "The budget of %d writes per %s is used up. Stop writing and report what is left to do.", limits.MaxWrites, j.facts.BudgetPeriod())
	case len(j.holds) == 0:
		return Verdict{Decision: Allow, Waiver: j.waiver, writes: j.effects.writes}
	case usage.Pending >= j.policy.Approvals.MaxPending:
		j.deny(RuleMaxPending, "%d calls already wait for approval. Ask an operator to decide those first.", usage.Pending)
	default:
		return Verdict{Decision: ApprovalRequired, Reasons: j.holds, FollowUp: j.followUp()}
	}
	return Verdict{Decision: Deny, Reasons: j.denials}
}

func (j *judgement) checkRate() {
	if limit, key := j.policy.RateLimits.For(j.req.Tool); j.facts.RecentCalls >= limit {
		j.deny(Rule(rateLimitRules+key), "This tool may be called %d times a minute. Wait up to a minute, then try again.", limit)
	}
	if limit := j.policy.Limits.MaxLogBytes; j.facts.LoggedBytes >= limit {
		j.deny(RuleMaxLogBytes, "Your calls have added %d bytes to the audit log within a day, which is the limit. Stop and tell the user.", limit)
	}
}

func (j *judgement) checkTool() {
	role, malformed := j.principal.Role, j.req.Malformed
	switch {
	case malformed != nil && malformed.Rule == RuleToolUnknown:
		j.deny(RuleToolUnknown, "%s Use one of the listed tools.", malformed.Message)
	case !slices.Contains(role.Tools, j.req.Tool):
		j.deny(RuleToolAllow, "Role %s does not have %s. Use one of the tools that it has, or ask a person.", role.Name, j.req.Tool)
	case malformed != nil:
		j.denials = append(j.denials, *malformed)
	case j.effects.Merges && !j.policy.PullRequests.AllowMerge:
		j.deny(RuleAllowMerge, "Merging is switched off. Ask a person to merge on GitHub.")
	}
}

// MergeTool is the tool whose rules also hold for a commit that GitHub would merge by itself.
const MergeTool = "github_merge_pull_request"

func (j *judgement) checkApproval() {
	if j.facts.Change.autoMerges() {
		const merges = "The branch's pull request has auto-merge on, so this commit is a merge."
		switch {
		case !j.policy.PullRequests.AllowMerge:
			j.deny(RuleAllowMerge, "%s Merging is switched off. Ask a person to turn auto-merge off.", merges)
		case !slices.Contains(j.principal.Role.Tools, MergeTool):
			j.deny(RuleToolAllow, "%s Role %s may not merge. Ask a person to turn auto-merge off.", merges, j.principal.Role.Name)
		default:
			j.hold(RuleRequireApproval, "%s A merge always needs approval.", merges)
		}
	}
	if j.effects.Irreversible || slices.Contains(j.principal.Role.RequireApproval, j.req.Tool) {
		j.hold(RuleRequireApproval, "%s always needs approval.", j.req.Tool)
	}
}

func (j *judgement) checkBehind() {
	if change := j.facts.Change; change != nil && change.Behind != "" {
		j.hold(RuleBehind, "It builds on %s, which is still held. Approving this call carries out both.", change.Behind)
	}
}

// listed joins the first few items for a message.
func listed(items []string) string {
	const most = 10
	switch {
	case len(items) == 0:
		return "none"
	case len(items) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
