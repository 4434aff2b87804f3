package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
)

type comment struct {
	number            int
	body              string
	key               string
	replyTo           int64
	resolve, editLast bool
}

var keySyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/ -]{0,63}$`)

func (a *comment) params() []param {
	return []param{
		numberParam(&a.number), prose("body", &a.body).about("Required unless resolving"),
		matching("key", &a.key, keySyntax, "a short name such as ci-summary").about("Reuse it to update this comment"),
		idParam("reply_to", &a.replyTo).about("A review comment's id"),
		boolean("resolve", &a.resolve).about("reply_to's thread"), boolean("edit_last", &a.editLast).about("Rewrite your latest comment"),
	}
}

func (a *comment) precheck(touches *policy.Effects) error {
	switch {
	case a.body == "" && !a.resolve:
		return errors.New("body: is required")
	case a.key != "" && a.replyTo != 0:
		return errors.New("key: cannot be used with reply_to")
	case a.resolve && a.replyTo == 0:
		return errors.New("resolve: needs reply_to, the id of a comment in the thread")
	case a.editLast && (a.key != "" || a.replyTo != 0):
		return errors.New("edit_last: cannot be used with key or reply_to")
	case !a.resolve:
		touches.Answer = &policy.Answer{Kind: effect.AnswerComment, Number: a.number}
	}
	return nil
}

func describeIssue(issue *github.Issue) string {
	return strings.Join([]string{issue.Title, kindOf(issue) + " by " + issue.User.SafeLogin(), issue.HTMLURL}, "\n")
}

func (a *comment) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	if a.replyTo != 0 {
		return a.planReply(ctx, env)
	} else if a.editLast {
		return a.planEditLast(ctx, env)
	}
	var issue *github.Issue
	var replaced *github.Comment
	post := github.PostComment{Number: a.number, Body: a.body}
	steps := []func() error{func() (err error) { issue, err = env.Repo.Issue(ctx, a.number); return err }}
	if a.key != "" {
		post.Key = github.KeyOf(env.Principal, a.key)
		steps = append(steps, func() (err error) { replaced, err = a.findKeyed(ctx, env, post.Key); return err })
	}
	if err := together(steps...); err != nil {
		return nil, err
	}
	summary, done := fmt.Sprintf("Comment on #%d", a.number), fmt.Sprintf("Commented on #%d.", a.number)
	if replaced != nil {
		post.Replaces = replaced.ID
		summary, done = fmt.Sprintf("Rewrite its own comment on #%d", a.number), fmt.Sprintf("Updated your comment on #%d.", a.number)
	} else if a.key != "" {
		summary += ", or rewrite its own if there is one with this key by then"
	}
	if a.key != "" {
		done += " It ends in a hidden mark; use the same key to update it."
	}
	plan := newPlan(summary, done, post)
	plan.AddContext("Thread", describeIssue(issue))
	return plan, nil
}

func (a *comment) commentsAndSelf(ctx context.Context, env *Env) (self string, comments github.Page[github.Comment], err error) {
	err = together(
		func() (err error) { self, err = env.Repo.Self(ctx); return err },
		func() (err error) { comments, err = env.Repo.AllComments(ctx, a.number); return err })
	return self, comments, err
}

// findKeyed returns repoward's own latest comment with the key, or nil.
func (a *comment) findKeyed(ctx context.Context, env *Env, key github.Key) (*github.Comment, error) {
	self, comments, err := a.commentsAndSelf(ctx, env)
	if err != nil {
		return nil, err
	}
	// Anyone can copy the mark, so the author counts too.
	for _, c := range slices.Backward(comments.Items) {
		if c.User.Login == self && key.Ends(c.Body) {
			return c, nil
		}
	}
	if comments.More {
		return nil, github.Errorf(github.TooLarge, "#%d has too many comments to look through for the key. Comment without one.", a.number)
	}
	return nil, nil
}
