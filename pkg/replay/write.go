package replay

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// decideWrite gives the last verdict on a write, in the state of scope s.
func (c *call) decideWrite(s *scope) {
	c.facts.Change, c.facts.Opened = c.change(), &policy.Opened{}
	usage, undecided := c.usage(s)
	c.facts.Usage = &usage
	c.findBehind()
	c.findFollowUps()
	c.checkTriggers()
	verdict := policy.Decide(c.r.policy, c.req, c.facts)
	c.now.Verdict, c.offer = Verdict{Decision: verdict.Decision, Rule: verdict.Rule()}, verdict.FollowUp
	if c.now.settle(c.facts, verdict.Waiver); verdict.Decision == policy.DryRun {
		c.show()
	} else if undecided && c.now.Rule == policy.RuleMaxPending {
		c.lack("the log cannot say how many held calls would still be waiting")
	}
	if c.now.Rule == "" && c.mayStack() {
		c.lack("the log cannot say whether a held call on its branch would still be waiting")
	}
	if s.unsureUsage != "" && (usage.Writes >= c.r.policy.For(c.role).Limits.MaxWrites || c.mayDraw()) {
		c.lack(s.unsureUsage)
	}
}

// change returns what the write would send. For one that was never planned, that is what its arguments announce.
func (c *call) change() *policy.Change {
	change := cmp.Or(c.in.Facts.Change, &policy.Change{Effects: &c.req.Effects, Branch: &policy.BranchFacts{}})
	if c.in.Facts.Change == nil && (!c.req.Branch.IsZero() || c.req.Merges || c.Tool == "ci_rerun_failed_jobs") {
		c.lack("the write was never planned, so the log lacks its branch's protection and its files")
	} else if c.in.Facts.Change == nil && c.changesPull() {
		c.lack("the write was never planned, so the log does not say whose pull request it changes")
	} else if change.Merge != nil && c.was.Reviewers == "" && c.basis.Reviewers != "" {
		c.lack("the pull request's reviews were never fetched")
	}
	return change
}

// changesPull reports whether the arguments ask for what only an agent's pull request permits.
func (c *call) changesPull() bool {
	var args struct{ Resolve bool }
	_ = json.Unmarshal(c.Args, &args) // the guard wrote them
	return c.Tool == "github_update_pull_request" || args.Resolve
}

// usage also reports whether it counts as pending a call that an operator may have decided.
func (c *call) usage(s *scope) (usage policy.Usage, undecided bool) {
	if !s.differs && c.in.Facts.Usage != nil {
		return *c.in.Facts.Usage, false
	}
	usage = s.Budget.Usage(0, c.TS)
	if usage.Thread = s.Budget.On(answered(c.facts), s.threads[answered(c.facts)]); c.in.Resumed { // it was charged when it was held
		usage.Writes = 0
		return usage, false
	}
	for _, h := range c.r.held {
		if c.waitsFor(h) {
			usage.Pending, undecided = usage.Pending+1, undecided || !h.logged
		}
	}
	return usage, undecided
}

func (c *call) waitsFor(h *heldCall) bool {
	return h.owner == c.caller.Scope() && h.pending && c.TS.Before(h.expires)
}

// answered returns the thread that a write answers, if any.
func answered(facts policy.Facts) state.ThreadKey {
	if answer := facts.Change.Effects.Answer; answer != nil {
		return state.ThreadIn(facts.Repo.ID, answer.Number)
	}
	return ""
}

// findBehind keeps a write behind a held call only if the new policy holds that too.
func (c *call) findBehind() {
	switch ahead := c.r.held[c.facts.Change.Behind]; {
	case ahead == nil:
	case ahead.unsure != "":
		c.lack(ahead.unsure)
	case ahead.verdict.Decision == policy.Allow:
		c.facts.Change.Behind = ""
	case ahead.verdict.Decision == policy.ApprovalRequired && (c.basis.ApprovalTTL >= c.was.ApprovalTTL || c.waitsFor(ahead)):
		c.behind = ahead
	case !c.r.policy.Previews(c.req):
		c.lack("it was planned on top of a call that would not be waiting")
	default:
		c.facts.Change.Behind = ""
	}
}

// mayStack reports whether a write could stand behind a call that only the new policy has waiting.
func (c *call) mayStack() bool {
	if !c.scope.differs || c.in.Resumed || c.req.Branch.IsZero() {
		return false
	}
	for _, h := range c.r.held {
		if c.waitsFor(h) && h.repo == c.req.Repo && h.branch == c.req.Branch && (!h.logged || c.was.ApprovalTTL < c.basis.ApprovalTTL) {
			return true
		}
	}
	return false
}

// followUp notes one that an approver added, unless the new policy would have offered none.
func (r *Replayer) followUp(record audit.Record) {
	var added state.FollowUp
	h := r.held[record.Approval]
	if json.Unmarshal(record.Args, &added) != nil || h == nil || r.scopes[h.owner] == nil {
		return
	}
	s := r.scopes[h.owner]
	if h.offer != nil || h.unsure != "" {
		s.followed[added.Key()] = added.Until
	}
	s.differs = s.differs || h.offer == nil || h.offer.Untrusted != added.Untrusted || !slices.Equal(h.offer.Private, added.Private)
}

// findFollowUps takes the log's, as long as the scope has fared the same. What is new to it, and so ends one, is not in the log.
func (c *call) findFollowUps() {
	s, change := c.scope, c.facts.Change
	if !s.differs && !s.otherNews {
		c.facts.FollowUps = c.in.Facts.FollowUps
		return
	}
	for branch, until := range s.followed {
		covers := change.Work == nil && c.lacksWork() || change.Work != nil && branch == state.BranchIn(c.facts.Repo.ID, change.Work.Branch)
		if covers && c.TS.Before(until) && !c.facts.Approved && c.isLabelledAgainst(c.facts.Labels) {
			c.lack("the log cannot say whether a follow-up would still be live")
		}
	}
}

// isLabelledAgainst reports whether labels could hold a write, which is when the guard finds out whose work it is.
func (c *call) isLabelledAgainst(labels *flow.Labels) bool {
	return labels != nil && (labels.IsUntrusted() || slices.ContainsFunc(labels.Private, func(s flow.Source) bool { return s.RepoID != c.facts.Repo.ID }))
}

// lacksWork reports whether the write may carry on with a branch, and the guard never asked.
func (c *call) lacksWork() bool {
	if change := c.in.Facts.Change; change != nil {
		return change.Effects.Routine && !c.isLabelledAgainst(c.in.Facts.Labels)
	}
	return c.Tool == "github_comment" // any other that could be routine has no verdict unless it was planned
}

// checkTriggers notes what the log cannot say of the texts, if a waiver depends on them.
func (c *call) checkTriggers() {
	change := c.facts.Change
	if mayCarryOn := c.facts.Labels.LevelIn(c.facts.Repo.ID) == flow.Limited || len(c.facts.FollowUps) > 0; mayCarryOn && change.Work != nil {
		c.tryAllowance(&change.Work.Triggers, change.Effects.Answer != nil || change.Effects.OpensPull || change.Effects.Branch.IsZero() && !change.Effects.Reruns)
	} else if mayCarryOn && c.lacksWork() {
		c.lack("the log does not say which branch it carries on with")
	}
	if answer := change.Effects.Answer; c.mayDraw() {
		if answer.Triggers == nil && answer.Kind != effect.AnswerLabels {
			c.lack("its text was never checked for the unattended allowance")
		}
		answer.Triggers = cmp.Or(answer.Triggers, &policy.TextTriggers{})
		c.tryAllowance(answer.Triggers, answer.Kind != effect.AnswerLabels)
	}
}

// tryAllowance completes what was found in a write's texts for the role's new patterns and hosts, which is possible only if it has no text.
func (c *call) tryAllowance(found *policy.TextTriggers, hasText bool) {
	granted, matches := c.role.Unattended, map[policy.Fingerprint]bool{}
	for _, pattern := range granted.DenyPatterns {
		matches[policy.FingerprintOf(pattern.String())] = false
	}
	maps.Copy(matches, found.Matches)
	newHost := len(found.LinkHosts) > 0 && lacksAny(c.was.LinkHosts[c.Principal], granted.LinkHosts)
	if hasText && (newHost || len(matches) > len(found.Matches)) {
		c.lack("a new deny pattern or link host cannot be tried on text that the log has only as a digest")
	}
	found.Matches = matches
}

// mayDraw reports whether the unattended allowance has a say.
func (c *call) mayDraw() bool {
	run, answer, granted := c.facts.Run, c.facts.Change.Effects.Answer, c.role.Unattended
	if run == nil || answer == nil || granted.IsZero() || !c.facts.Labels.IsUntrusted() {
		return false
	}
	onTrigger := run.Trigger != nil && run.Trigger.RepoID == c.facts.Repo.ID && run.Trigger.Number == answer.Number
	return onTrigger || granted.Threads > 0 && (c.facts.Usage.Thread.Read || c.scope.unsureUsage != "")
}
