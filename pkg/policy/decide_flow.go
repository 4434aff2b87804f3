package policy

import (
	"cmp"
	"slices"

	"github.com/repoward/repoward/pkg/flow"
)

// The flow guard: what a scope has read decides what it may write.

func (j *judgement) checkFlow() {
	if j.req.Write {
		j.checkPrivate()
		j.checkUntrusted()
	}
}

func (j *judgement) checkPrivate() {
	target, touched := j.facts.Repo, j.labels.Private
	if target == nil || len(touched) == 0 {
		return
	}
	if target.Visibility == Public {
		j.deny(RulePrivateToPublic, "%s is public, and you have touched non-public %s. No approval can allow this. Stop and tell the user; public work needs a fresh start.", j.req.Repo, repoNames(touched))
		return
	}
	foreign := slices.DeleteFunc(slices.Clone(touched), func(source flow.Source) bool {
		return source.RepoID == target.ID || j.sharesAudienceWith(source)
	})
	switch {
	case len(foreign) == 0:
	case j.policy.Flow.SingleRepo:
		j.deny(RuleSingleRepo, "You have touched non-public %s, and may not write to another repository. Stop and tell the user.", repoNames(foreign))
	case j.isFollowedUp(func(f FollowUp) bool {
		return !slices.ContainsFunc(foreign, func(source flow.Source) bool { return !slices.Contains(f.Private, source.RepoID) })
	}):
		j.waiver = WaiverFollowUp
	default:
		j.hold(RulePrivateToPrivate, "The agent has touched non-public %s, whose readers may differ from those of %s.", repoNames(foreign), j.req.Repo)
	}
}

func (j *judgement) sharesAudienceWith(source flow.Source) bool {
	return slices.ContainsFunc(j.policy.Flow.Share, func(group RepoPatterns) bool {
		return group.Match(source.Repo) && group.Match(j.req.Repo)
	})
}

func (j *judgement) checkUntrusted() {
	if !j.labels.IsUntrusted() {
		return
	}
	first := j.labels.Untrusted[0]
	what, denies := "text that an outsider could have written", j.policy.Flow.OnUntrusted == UntrustedIsDenied
	limited := j.labels.LimitedTo != 0 && j.policy.Flow.OwnCI == OwnCIContinues
	allowance, shortfall := j.allowance()
	if limited {
		what = "the output of CI"
	}
	if lack := j.lackOfWork(); lack != "" && limited {
		shortfall += " Its limited label does not cover " + lack + "."
	} else if lack != "" && len(j.facts.FollowUps) > 0 {
		shortfall += " A follow-up does not cover " + lack + "."
	}
	switch {
	case limited && (j.facts.Repo == nil || j.facts.Repo.ID == j.labels.LimitedTo) && j.lackOfWork() == "":
		j.waiver = cmp.Or(j.waiver, WaiverOwnCI)
	case !denies && j.isFollowedUp(func(f FollowUp) bool { return f.Untrusted }) && (!j.effects.Replaces || j.facts.Change.Replaced.Untrusted):
		j.waiver = WaiverFollowUp
	case allowance != "":
		j.waiver = allowance
	case denies:
		j.deny(RuleUntrusted, "You have read %s (%s), so you may not write. Report your findings instead.%s", what, first, shortfall)
	default:
		j.hold(RuleUntrusted, "The agent has read %s (%s).%s", what, first, shortfall)
	}
}

// lackOfWork names what keeps a call from merely carrying on with one agent branch, its pull request or its CI.
func (j *judgement) lackOfWork() string {
	if !j.final {
		return ""
	}
	if !j.isOwnWork() {
		return "anything but commits to agents' branches, and opening, editing, commenting on or re-running their pull requests"
	}
	return j.principal.Role.Unattended.objection(j.facts.Change.Work.Triggers, "", "people on the pull request")
}

func (j *judgement) isOwnWork() bool {
	work := j.facts.Change.Work
	return j.effects.Routine && work != nil && !j.protects(work.Branch) && (j.policy.Branches.IsAgents(work.Branch) || j.isGranted(work.Branch))
}

// isFollowedUp reports whether the call carries on with the branch of a follow-up that lifts the hold in question.
func (j *judgement) isFollowedUp(lifts func(FollowUp) bool) bool {
	return j.final && j.lackOfWork() == "" && slices.ContainsFunc(j.facts.FollowUps, func(f FollowUp) bool {
		return f.RepoID == j.facts.Repo.ID && f.Branch == j.facts.Change.Work.Branch && lifts(f)
	})
}

func repoNames(sources []flow.Source) string {
	names := make([]string, len(sources))
	for i, source := range sources {
		names[i] = source.Place()
	}
	return listed(names)
}

// followUp returns the one that would lift what the labels contribute to holding the call, if one could.
func (j *judgement) followUp() *FollowUp {
	var f FollowUp
	for _, reason := range j.holds {
		f.Untrusted = f.Untrusted || reason.Rule == RuleUntrusted
		if reason.Rule == RulePrivateToPrivate {
			for _, source := range j.labels.Private {
				f.Private = append(f.Private, source.RepoID)
			}
		}
	}
	if !j.isOwnWork() || !f.Untrusted && f.Private == nil {
		return nil
	}
	f.RepoID, f.Branch = j.facts.Repo.ID, j.facts.Change.Work.Branch
	return &f
}
