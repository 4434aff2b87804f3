package gh_test

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestTheReviewDecisionFollowsEachReviewersLastVerdict(t *testing.T) {
	w := start(t, contributor)
	w.openPull()
	const decision = "gh pr view --json reviewDecision"
	review := func(author string, state fakegithub.ReviewState) {
		w.Web.AddReview(1, fakegithub.Review{Author: author, Body: "Read", State: state})
	}
	w.prints(decision, `{"reviewDecision":""}`)
	review("maya", fakegithub.ChangesRequested)
	w.Web.AddReviewComment(1, fakegithub.ReviewComment{Author: "maya", Body: "Here", Path: "README.md", Line: 2})
	w.prints(decision+",latestReviews -q '.reviewDecision, .latestReviews[].state'", "CHANGES_REQUESTED\nCOMMENTED")
	w.prints("gh pr list --json reviewDecision", `[{"reviewDecision":"CHANGES_REQUESTED"}]`)
	review("maya", fakegithub.Approved)
	w.prints(decision, `{"reviewDecision":"APPROVED"}`)
	w.prints("gh pr edit --add-reviewer maya >&2; gh pr view --json latestReviews", `{"latestReviews":[]}`)

	review("mallory", fakegithub.ChangesRequested)
	w.prints(decision, `{"reviewDecision":"","withheld":true}`).Says("review (1)", "--outsiders")
	w.wantUntrusted(false)
	w.prints(decision+" --outsiders", `{"reviewDecision":"CHANGES_REQUESTED"}`)
	review("mallory", fakegithub.Approved)
	review("maya", fakegithub.Dismissed)
	w.prints(decision+" --outsiders", `{"reviewDecision":""}`)
}
