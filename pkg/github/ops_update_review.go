package github

import (
	"context"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// Unasked returns those of the reviewers, who are logins or org/slug, whose review is not requested at present.
func (r *Repo) Unasked(ctx context.Context, number int, reviewers []string) ([]string, error) {
	if len(reviewers) == 0 {
		return nil, nil
	}
	pull, err := r.pullDetail(ctx, number)
	if err != nil {
		return nil, err
	}
	return pull.unasked(reviewers), nil
}

func (p *pullDetail) unasked(reviewers []string) []string {
	return slices.DeleteFunc(slices.Clone(reviewers), func(reviewer string) bool {
		_, slug, isTeam := strings.Cut(reviewer, "/")
		for _, team := range p.RequestedTeams {
			if isTeam && strings.EqualFold(team.Slug, slug) {
				return true
			}
		}
		return p.asks(reviewer)
	})
}

func (p *Pull) asks(login string) bool {
	return slices.ContainsFunc(p.RequestedReviewers, func(user User) bool { return strings.EqualFold(user.Login, login) })
}

// lackedUsers leaves teams out, since GitHub may ask some of a team's members in its place.
func (p *Pull) lackedUsers(reviewers []string) []string {
	return slices.DeleteFunc(slices.Clone(reviewers), func(reviewer string) bool { return strings.Contains(reviewer, "/") || p.asks(reviewer) })
}

func requestReviews(ctx context.Context, r *Repo, number int, reviewers []string) error {
	var body gh.ReviewersRequest
	for _, reviewer := range reviewers {
		if _, slug, isTeam := strings.Cut(reviewer, "/"); isTeam {
			body.TeamReviewers = append(body.TeamReviewers, slug)
		} else {
			body.Reviewers = append(body.Reviewers, reviewer)
		}
	}
	path := r.path("pulls", itoa(number), "requested_reviewers")
	pull, _, err := do[Pull](ctx, r, request{what: "the reviewers of " + pullName(number), method: http.MethodPost, path: path, body: body})
	if err != nil {
		return err
	}
	if dropped := pull.lackedUsers(reviewers); len(dropped) > 0 {
		return Errorf(Rejected, "GitHub did not request a review from %s, but did from any others. Check the spelling.", strings.Join(dropped, ", "))
	}
	return nil
}

// mutatingPulls returns a handle for a mutation of a pull request. GitHub wants
// contents:write for those, which the tool's other requests can do without.
func (r *Repo) mutatingPulls() *Repo { return r.WithPermissions(PullsWrite, ContentsWrite) }

const markReadyMutation document = `mutation markPullRequestReadyForReview($input: MarkPullRequestReadyForReviewInput!) {
	markPullRequestReadyForReview(input: $input) { clientMutationId }
}`

// markReady looks at the head once more, since the mutation takes no condition.
func markReady(ctx context.Context, r *Repo, seen *Pull) error {
	what := pullName(seen.Number)
	pull, err := r.pullDetail(ctx, seen.Number)
	switch {
	case err != nil:
		return err
	case pull.NodeID == "" || pull.Base.Repo.ID != seen.Base.Repo.ID:
		return malformed(what)
	case pull.HeadSHA() != seen.HeadSHA():
		return MovedTo(what, pull.HeadSHA())
	}
	_, err = graphQL[struct{}](ctx, r.mutatingPulls(), "marking "+what+" ready", markReadyMutation, variables{"input": variables{"pullRequestId": pull.NodeID}})
	return err
}
