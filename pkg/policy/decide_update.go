package policy

import (
	"slices"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/name"
)

// The rules on changing a pull request that exists.

// PullUpdate is what a call changes about one pull request.
type PullUpdate struct {
	Number int                 `json:"number"`
	Kinds  []effect.UpdateKind `json:"kinds"`
	// Pull is set once the pull request has been examined.
	Pull *PullFacts `json:"pull,omitempty"`
}

// PullFacts describes a pull request that is changed.
type PullFacts struct {
	// Branch is unset unless the head is a branch of this repository.
	Branch     name.Branch `json:"branch,omitzero"`
	Base       name.Branch `json:"base,omitzero"`
	AutoMerges bool        `json:"auto_merges,omitzero"`
}

// BearsOnMerge reports whether the update could change what GitHub merges by itself, or when. The title and
// body can become the commit's message and close issues, and an open thread or a draft can be all that stops it.
func (u *PullUpdate) BearsOnMerge() bool {
	return u.Pull.AutoMerges && (u.has(effect.UpdateText) || u.has(effect.UpdateResolve) || u.has(effect.UpdateReady))
}

func (u *PullUpdate) has(kind effect.UpdateKind) bool { return slices.Contains(u.Kinds, kind) }

func (j *judgement) checkUpdate() {
	update := j.effects.Update
	if update == nil || update.Pull == nil {
		return
	}
	if branch := update.Pull.Branch; branch.IsZero() || j.protects(branch) || !j.policy.Branches.IsAgents(branch) && !j.isGranted(branch) {
		j.deny(RuleAgentPrefix, "Pull request #%d is not from a branch of this repository that starts with %s, so you may not change it or resolve its threads. Comment on it instead.",
			update.Number, j.policy.Branches.Prefixes())
		return
	}
	if update.has(effect.UpdateReopen) {
		j.checkBase(update.Pull.Base)
	}
	if update.has(effect.UpdateReady) && j.policy.PullRequests.ForceDraft {
		j.hold(RuleForceDraft, "The policy forces drafts, so marking a pull request ready needs approval.")
	}
	switch {
	case !update.BearsOnMerge():
	case update.has(effect.UpdateReady):
		j.deny(RuleAllowMerge, "The pull request has auto-merge on, so marking it ready could merge it. Ask a person to do that, or to turn auto-merge off.")
	default:
		j.hold(RuleRequireApproval, "The pull request has auto-merge on, so this could change what is merged, or start the merge.")
	}
}
