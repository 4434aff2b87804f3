package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// MaxFollowUp is the longest that a follow-up may last.
const MaxFollowUp = 24 * time.Hour

// FollowUp is an approver's word that a scope may carry on with one branch.
type FollowUp struct {
	policy.FollowUp
	Repo     name.Repo  `json:"repo"`
	Approval ApprovalID `json:"approval"`
	By       string     `json:"by"`
	// Passkey is the key that signed it, if one did.
	Passkey PasskeyID `json:"passkey,omitzero"`
	Until   time.Time `json:"until"`
}

// BranchKey names a branch.
type BranchKey string

// BranchIn returns the key of a branch in the repository with this id.
func BranchIn(repo int64, branch name.Branch) BranchKey {
	return BranchKey(fmt.Sprintf("%d/%s", repo, branch))
}

// Key names the follow-up's branch.
func (f FollowUp) Key() BranchKey { return BranchIn(f.RepoID, f.Branch) }

// Live returns the follow-ups whose time has not run out.
func (s Scope) Live(now time.Time) []FollowUp {
	return slices.DeleteFunc(slices.Clone(s.FollowUps), func(f FollowUp) bool { return !now.Before(f.Until) })
}

// News counts the results that have shown a scope something new from outside. A held call
// notes the count, so that a follow-up covers only what its approver was told of.
type News struct {
	Count int `json:"count"`
	// CI is set if the latest were all the output of that branch's CI. Before is the count without those.
	CI     BranchKey `json:"ci,omitzero"`
	Before int       `json:"before,omitzero"`
}

// For returns the count as it bears on a follow-up of a branch, to which its own CI's output is not new.
func (n News) For(branch BranchKey) int {
	if n.CI == branch {
		return n.Before
	}
	return n.Count
}

// ShownNew says that the scope is being shown something new from outside, which ends its follow-ups.
type ShownNew struct {
	// CI is set if all of that is the output of this branch's CI.
	CI BranchKey
}

func (e ShownNew) apply(s *State, _ Moment) error {
	news := &s.Scope.News
	if news.CI != e.CI {
		news.CI, news.Before = e.CI, news.Count
	}
	news.Count++
	s.Scope.FollowUps = slices.DeleteFunc(slices.Clone(s.Scope.FollowUps), func(f FollowUp) bool { return f.Key() != e.CI })
	return nil
}

// Offer is the follow-up that an approver could add to a held call.
type Offer struct {
	policy.FollowUp
	// News is the scope's count for the branch when the call was held.
	News int `json:"news,omitzero"`
}

// WhyNoFollowUp says why the held call's approver cannot add a follow-up now, or returns "".
func (s State) WhyNoFollowUp(now time.Time) string {
	held := s.Held
	switch offer := held.Offer; {
	case offer == nil:
		return "only a call that carries on with one branch, and is held for what the agent has read, can have one"
	case held.Run != "" && (s.Run == nil || !now.Before(s.Run.Expires)):
		return "its run has ended"
	case held.Writer != s.Scope.Writer(held.Scope()):
		return "the agent's labels have been cleared since"
	case offer.News != s.Scope.News.For(BranchIn(offer.RepoID, offer.Branch)):
		return "the agent has been shown something new from outside since the call was held"
	}
	return ""
}

// FollowedUp adds a follow-up to a held call that has been carried out. It replaces any of the same branch.
type FollowedUp struct{ FollowUp FollowUp }

func (e FollowedUp) apply(s *State, at Moment) error {
	if s.Held == nil || s.Held.Status != Done || s.WhyNoFollowUp(at.Now) != "" {
		return ErrOutOfTurn
	}
	others := slices.DeleteFunc(s.Scope.Live(at.Now), func(f FollowUp) bool { return f.Key() == e.FollowUp.Key() })
	s.Scope.FollowUps = append(others, e.FollowUp)
	return nil
}
