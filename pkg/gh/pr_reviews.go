package gh

import (
	"slices"

	"github.com/repoward/repoward/pkg/result"
)

// latestReviews has any that are withheld, and the last of each person, even if that only comments.
// As on GitHub, it leaves out the author and those who have been asked again.
func (p *pullData) latestReviews() (latest []result.Item) {
	for _, item := range p.reviews {
		if author := orZero(item.Review).Author; item.Withheld || author != p.Author && !slices.Contains(p.Reviewers, author) {
			latest = append(slices.DeleteFunc(latest, func(earlier result.Item) bool {
				return !item.Withheld && !earlier.Withheld && earlier.Review.Author == author
			}), item)
		}
	}
	return latest
}

// insiders are the associations whose approval counts. Anyone can approve in a public repository.
var insiders = []string{"owner", "member", "collaborator"}

// reviewDecision is never REVIEW_REQUIRED, since no tool reads how many reviews a branch needs.
func (p *pullData) reviewDecision() string {
	deciding := map[result.User]result.Review{}
	for _, item := range p.reviews {
		if review := orZero(item.Review); !item.Withheld && review.State != "commented" {
			deciding[review.Author] = review
		}
	}
	approved := false
	for _, review := range deciding {
		if review.State == "changes_requested" {
			return "CHANGES_REQUESTED"
		}
		approved = approved || review.State == "approved" && slices.Contains(insiders, review.Association)
	}
	if approved && !anyWithheld(p.reviews) { // one that is withheld may request changes
		return "APPROVED"
	}
	return ""
}
