package fakegithub_test

import (
	"testing"

	"github.com/google/go-github/v66/github"

	fake "github.com/repoward/repoward/pkg/fakegithub"
)

func TestUpdatePull(t *testing.T) {
	w := start(t)
	n := w.openPull("fix", fake.Files{"a": "a\n"})
	edit := func(fields github.PullRequest) result[*github.PullRequest] {
		return try(w.PullRequests.Edit(ctx, "acme", "web", n, &fields))
	}
	edit(github.PullRequest{Title: new("Fix"), Body: new("Why.")}).ok(t)
	closed := edit(github.PullRequest{Body: new(""), State: new("closed")}).ok(t)
	equal(t, []string{closed.GetTitle(), closed.GetBody(), closed.GetState()}, []string{"Fix", "", "closed"})
	equal(t, edit(github.PullRequest{State: new("open")}).ok(t).GetState(), "open")
	w.web.Merge(n, "merge")
	edit(github.PullRequest{State: new("open")}).fails(t, 422, "state cannot be changed")
}

func TestRequestReviewers(t *testing.T) {
	w := start(t)
	n := w.openPull("fix", fake.Files{"a": "a\n"})
	w.web.SetCollaborator("rita", fake.Write)
	ask := func(login string) result[*github.PullRequest] {
		return try(w.PullRequests.RequestReviewers(ctx, "acme", "web", n, github.ReviewersRequest{Reviewers: []string{login}, TeamReviewers: []string{"core"}}))
	}
	ask("mallory").fails(t, 422, "collaborators")
	ask(w.web.Pull(n).Author).fails(t, 422, "author")
	ask("rita").ok(t)
	equal(t, pluck(ask("rita").ok(t).RequestedReviewers, (*github.User).GetLogin), []string{"rita"})
	w.web.AddReview(n, fake.Review{Author: "rita", State: fake.Approved})
	equal(t, w.web.Reviewers(n), []string{"acme/core"})
}
