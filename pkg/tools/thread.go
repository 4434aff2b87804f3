package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
)

// ThreadPermissions are those that ReadThread needs.
var ThreadPermissions = needs(github.IssuesRead, github.PullsRead, github.ContentsRead)

// Thread is who could have written any part of an issue or pull request.
type Thread struct {
	Origins []policy.Origin
	// Author is the lower-case login of whoever opened it, if that is a person.
	Author string
}

// ReadThread covers all that a workflow could paste from a thread into a prompt.
func ReadThread(ctx context.Context, repo *github.Repo, number int) (Thread, error) {
	var issue *github.Issue
	var p pullParts
	if err := together(
		func() (err error) { issue, err = repo.Issue(ctx, number); return err },
		func() (err error) { p.comments, err = repo.AllComments(ctx, number); return err },
	); err != nil {
		return Thread{}, err
	}
	thread := Thread{Origins: []policy.Origin{fromIssue(issue)}, Author: issue.User.Person()}
	if issue.IsPullRequest() {
		if err := together(
			func() (err error) { p.pull, err = repo.Pull(ctx, number); return err },
			func() (err error) { p.reviews, err = repo.Reviews(ctx, number); return err },
			func() (err error) { p.inline, err = repo.ReviewComments(ctx, number); return err },
		); err != nil {
			return Thread{}, err
		}
		thread.Origins = append(thread.Origins, fromHead(p.pull))
	}
	for _, c := range p.comments.Items {
		thread.Origins = append(thread.Origins, fromComment(number, c))
	}
	for _, v := range p.reviews.Items {
		if saysSomething(v) {
			thread.Origins = append(thread.Origins, fromReview(number, v))
		}
	}
	for _, c := range p.inline.Items {
		thread.Origins = append(thread.Origins, fromReviewComment(number, c))
	}
	if p.comments.More || p.reviews.More || p.inline.More {
		thread.Origins = append(thread.Origins, policy.Origin{Kind: policy.FromAuthor, What: fmt.Sprintf("more of #%d than can be checked", number)})
	}
	return thread, nil
}

// SentBy returns the origin of an event on the thread, whose text may be gone by now.
func (t Thread) SentBy(login string) policy.Origin {
	var association string
	for _, origin := range t.Origins {
		if strings.EqualFold(origin.Author.Login, login) {
			association = origin.Author.Association
		}
	}
	return fromAuthor("the event sent", github.User{Login: login}, association, flow.Posting{})
}
