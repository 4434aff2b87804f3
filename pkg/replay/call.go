package replay

import (
	"cmp"
	"slices"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// call takes a record of a decision through the guard's steps. Their order matters, since the first denial names the rule.
type call struct {
	audit.Record
	r      *Replayer
	caller state.Caller
	scope  *scope
	in     policy.Input
	// was is the basis of the policy that decided it, and basis the new one's.
	was, basis policy.Basis
	old, now   outcome

	role      policy.Role
	req       policy.Request
	facts     policy.Facts
	gained    flow.Labels
	key       callKey
	mayRepeat bool
	// offer is the follow-up that its approver could add, and behind the held call that it builds on.
	offer  *policy.FollowUp
	behind *heldCall
	// lacks are the facts that its verdict depends on, and the log does not have.
	lacks []string
}

type outcome struct {
	Verdict
	effects
}

// effects are what a verdict means for later calls.
type effects struct {
	private, untrusted, sent, held bool
	limitedTo                      int64
	drew                           draw
	// read is a thread that the unattended allowance may cover from now on.
	read state.ThreadKey
}

// draw is an answer on the unattended allowance. One on the run's trigger names no thread.
type draw struct {
	kind effect.AnswerKind
	on   state.ThreadKey
}

func (e *effects) gain(l flow.Labels) {
	e.private, e.untrusted, e.limitedTo = l.IsPrivate(), l.IsUntrusted(), l.LimitedTo
}

func (r *Replayer) newCall(record audit.Record) *call {
	in, kind := policy.ParseInput(record.Input), github.Kind(record.Rule)
	if in.Stage == "" {
		in.Decision, in.Rule = policy.Decision(record.Decision), policy.Rule(record.Rule)
	}
	caller := callerOf(record)
	caller.Workspace = in.Workspace
	c := &call{Record: record, r: r, caller: caller, scope: r.scope(caller), was: r.bases[record.Policy].For(record.Principal), in: in, req: in.Request}
	c.facts = policy.Facts{Caller: in.Facts.Caller, Approved: in.Facts.Approved}
	c.old.Verdict = Verdict{in.Decision, in.Rule, in.Request.Write && !in.Resumed && in.Decision != policy.Deny && in.Facts.Usage == nil &&
		(c.Approval != "" || c.Decision == string(policy.Replayed) || kind == github.OutcomeUnknown || kind == github.LabelsDropped)}
	if c.old.gain(in.Gained); in.Facts.Usage != nil {
		c.old.settle(in.Facts, in.Waiver)
	} else if c.was.Threads {
		c.old.read = c.threadRead()
	}
	if c.key = keyOf(record); r.held[c.Approval] != nil { // digests change with the release
		c.key = r.held[c.Approval].key
	}
	r.see(in.Request.Repo, in.Facts.Repo)
	return c
}

// settle notes what the last verdict on a write sets in motion.
func (o *outcome) settle(facts policy.Facts, waiver policy.Waiver) {
	change := facts.Change
	o.held, o.sent = o.Decision == policy.ApprovalRequired, o.Decision == policy.Allow && (change == nil || !change.Nothing)
	switch {
	case !o.sent || change == nil:
	case waiver == policy.WaiverUnattended:
		o.drew = draw{kind: change.Effects.Answer.Kind}
	case waiver == policy.WaiverThreads:
		o.drew = draw{change.Effects.Answer.Kind, answered(facts)}
	}
}

// stopped reports whether the log's policy ended the call. Otherwise it ran its course or failed, as it would under any.
func (c *call) stopped() bool { return c.in.Decision == policy.Deny || c.old.Repeat }

// wasAdmitted reports whether the log's policy passed the call's arguments.
func (c *call) wasAdmitted() bool {
	return !c.stopped() || c.old.Repeat || c.in.Facts.Labels != nil || c.in.Facts.Repo != nil || c.in.Facts.RepoMissing
}

func (c *call) lack(fact string) { c.lacks = append(c.lacks, fact) }

// giveUp ends a call that the log cannot guide, and that may have set any label.
func (c *call) giveUp(fact string) {
	c.lack(fact)
	c.doubtLabels(fact)
}

func (c *call) doubtLabels(fact string) {
	c.scope.differs, c.scope.unsureLabels = true, cmp.Or(c.scope.unsureLabels, dependsOn(c.Record, fact))
}

// passes prechecks the facts so far, and reports whether the call goes on.
func (c *call) passes() bool {
	c.now.Verdict = Verdict{Decision: policy.Allow}
	if denial := policy.Precheck(c.r.policy, c.req, c.facts); denial != nil {
		c.now.Verdict = Verdict{Decision: policy.Deny, Rule: denial[0].Rule}
	}
	return c.now.Decision != policy.Deny
}

func (c *call) decide() {
	principal, listed := c.identify()
	switch in := c.in; {
	case in.Stage == "":
		c.giveUp("the record's input cannot be read")
	case in.Decision == "" || c.Run != "" && in.Facts.BadToken != "" || in.OmittedBytes > 0 && c.Policy == c.r.policy.Hash && !c.scope.differs:
		c.now.Verdict, c.gained = c.old.Verdict, in.Gained // no policy was asked, its run ended meanwhile, or nothing has changed
	case listed && principal.Runs && c.Principal == "":
		c.giveUp("the log does not say whether a user who was no principal gave a run token")
	case !listed && slices.ContainsFunc(c.r.policy.LocalPrincipals(), c.isNewGroup):
		c.giveUp("the log does not say which groups its user is in")
	case in.Resumed:
		c.carryOut()
	default:
		c.serve()
	}
	if c.in.Resumed || c.in.Gained.IsZero() && (c.Rule == string(policy.RuleDaemonUnavailable) || c.Rule == string(policy.RuleAuditUnavailable)) {
		c.gained = c.in.Gained // labels that cannot be saved are not set
	}
	c.now.gain(c.gained)
	c.remember()
}

func (c *call) serve() {
	s, window := c.scope, c.basis.Window
	if c.Run == "" && window > 0 && c.TS.Sub(s.active) >= window && (s.differs || window != c.was.Window) && !s.Scope.Labels.IsZero() {
		c.doubtLabels("flow.window may have passed before it, and connections are not in the log")
	}
	s.uid, s.active = c.caller.UID, c.TS
	var passes bool
	c.r.limiter.Admit(s.uid, c.in.Facts.Run.RateKey(c.Run, c.Tool), c.TS, func(recent, _ int) bool {
		if c.r.recounted[s.uid] {
			c.facts.RecentCalls = recent
		}
		passes = c.passes()
		c.r.recounted[s.uid] = c.r.recounted[s.uid] || c.now.Rule.TurnsAway() != c.in.Rule.TurnsAway()
		return !c.now.Rule.TurnsAway()
	})
	if c.checkPatterns(); passes || c.wasAdmitted() {
		c.checkWorkspace()
	}
	switch {
	case !passes, c.in.Stage == policy.StageCaller && !c.stopped():
	case c.in.Stage == policy.StageCaller:
		c.giveUp("it was turned away before its arguments were read")
	case c.req.Repo.IsZero(): // it may have collected a held call's result
		c.gained = c.in.Gained
	case !c.req.Write || !c.repeats():
		// As a repeat it would count as allowed.
		if c.judge(s); c.mayRepeat && c.now.Decision != policy.Allow {
			c.lack("it may have been answered with an identical call's result")
		} else if c.mayRepeat {
			s.unsureUsage = dependsOn(c.Record, "it may have been answered with an identical call's result")
		}
	}
}

// repeats reports whether a write is answered with an identical one's result, with no look at labels or usage.
func (c *call) repeats() bool {
	earlier, was, now := c.earlier(), c.was.IdempotencyWindow, c.basis.IdempotencyWindow
	compared := c.old.Repeat || c.was.Mode != policy.ModeDryRun && (!c.stopped() || c.in.Facts.Labels != nil || c.in.Stage != policy.StageStatic)
	switch {
	case c.r.policy.Previews(c.req):
	case compared && !earlier.differs && (was == now || c.TS.Sub(earlier.at) < min(was, now)):
		if c.now.Repeat = c.old.Repeat; c.now.Repeat {
			c.gained = c.in.Gained
		}
	default:
		c.mayRepeat = earlier.made
	}
	return c.now.Repeat
}

// carryOut takes a held call that was approved. If the new policy would not have held it, the verdict that it got instead stands.
func (c *call) carryOut() {
	switch h := c.r.held[c.Approval]; {
	case h == nil:
		c.judge(&scope{})
	case h.unsure != "":
		c.lack(h.unsure)
	case h.verdict.Decision != policy.ApprovalRequired:
		c.now.Verdict = h.verdict
	case c.basis.ApprovalTTL < c.was.ApprovalTTL && c.TS.After(h.expires):
		c.now.Verdict = Verdict{Decision: policy.Deny, Rule: policy.RuleApprovalExpired}
	default:
		c.judge(&h.found)
	}
}

// judge is the guard's precheck, gather and decide, in the state of scope s.
func (c *call) judge(s *scope) {
	recorded, labels := c.in.Facts, s.Scope.Labels
	if !s.differs && (recorded.Labels != nil || recorded.Usage != nil || !c.stopped()) {
		labels = *cmp.Or(recorded.Labels, &flow.Labels{})
	}
	if c.req.Write && s.unsureLabels != "" && s.differs {
		c.lack(s.unsureLabels)
	}
	if early := labels; c.req.Write && !c.in.Overtaken {
		if c.facts.Labels = &early; c.old.private && !c.in.Resumed { // the record has the label that the call itself set
			early.Private = s.Scope.Labels.Private
		}
	}
	switch {
	case !c.passes():
	case c.in.OmittedBytes > 0:
		c.giveUp("its input was too large to record")
	case !c.visit(labels):
	case !c.req.Write:
		c.show()
		c.noteThread()
	case recorded.Usage != nil || c.stopped():
		c.decideWrite(s)
	}
}

// visit learns the repository's visibility, gains the label that comes with it, and reports whether the call goes on.
func (c *call) visit(labels flow.Labels) bool {
	recorded, repo, run := c.in.Facts, c.r.repos[c.req.Repo].facts, c.facts.Run
	mustBePublic := c.r.policy.PublicOnly(c.req.Repo) || run.IsPublic()
	switch never := "GitHub was never asked about " + c.Repo; {
	case recorded.RepoMissing || recorded.Repo == nil && !c.stopped(): // GitHub hid it, or failed
		hidden := slices.Contains([]github.Kind{github.NotFound, github.Moved, github.Forbidden, github.Gone}, github.Kind(c.Rule))
		c.facts.RepoMissing = mustBePublic && (recorded.RepoMissing || hidden && (!run.IsPublic() || !run.StartedIn(c.req.Repo)))
		c.passes()
		return false
	case repo.ID == 0:
		if c.doubtLabels(never); mustBePublic || c.req.Write && labels.IsPrivate() {
			c.lack(never)
		}
		repo.Visibility = policy.Public
	}
	if c.facts.Repo = &repo; repo.Visibility == policy.Public || !mustBePublic {
		c.gained = c.r.policy.LabelsOf(policy.Reading{Repo: c.req.Repo, Facts: repo})
		labels, _ = labels.Join(c.gained)
		c.facts.Labels, c.facts.LargestFile = &labels, recorded.LargestFile
	}
	return c.passes()
}
