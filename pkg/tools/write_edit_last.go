package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// planEditLast rewrites repoward's latest comment on the thread.
func (a *comment) planEditLast(ctx context.Context, env *Env) (*inspect.Plan, error) {
	var issue *github.Issue
	var last *github.Comment
	switch err := together(
		func() (err error) { issue, err = env.Repo.Issue(ctx, a.number); return err },
		func() (err error) { last, err = a.findLast(ctx, env); return err },
	); {
	case err != nil:
		return nil, err
	case last == nil:
		return nil, invalid("edit_last: repoward has written no comment on #%d. Comment without edit_last.", a.number)
	case hasKey(last): // which may be another principal's
		return nil, invalid("edit_last: repoward's latest comment on #%d has a key, and only that key updates it.", a.number)
	}
	if github.SameText(last.Body, a.body) {
		plan := alreadySo(state.Landed{Number: a.number, ID: last.ID, URL: last.HTMLURL}, "your latest comment on #%d already says this", a.number)
		plan.Pins = env.Held
		return plan, nil
	}
	plan := newPlan(fmt.Sprintf("Rewrite its latest comment on #%d", a.number), fmt.Sprintf("Updated your latest comment on #%d.", a.number),
		github.PostComment{Number: a.number, Body: a.body, Replaces: last.ID})
	plan.Pin(pinComment, fmt.Sprintf("%d %.32s", last.ID, env.Digest([]byte(last.Body))))
	plan.AddContext("Thread", describeIssue(issue))
	return plan, nil
}

func trimmedBody(c *github.Comment) string {
	return strings.TrimSpace(strings.ReplaceAll(c.Body, "\r", ""))
}

func hasKey(c *github.Comment) bool { return github.WithoutKey(trimmedBody(c)) != trimmedBody(c) }

// findLast returns the latest comment that repoward wrote, or nil. A personal token's owner
// writes under the same login, as do all of a repository's workflows, so only an App's proves it.
func (a *comment) findLast(ctx context.Context, env *Env) (*github.Comment, error) {
	self, comments, err := a.commentsAndSelf(ctx, env)
	if err != nil {
		return nil, err
	} else if comments.More {
		return nil, github.Errorf(github.TooLarge, "#%d has too many comments to find the latest. Comment without edit_last.", a.number)
	}
	var ours []*github.Comment
	var origins []policy.Origin
	for _, c := range slices.Backward(comments.Items) {
		if c.User.Login == self {
			ours, origins = append(ours, c), append(origins, fromComment(a.number, c))
		}
	}
	if err := env.Origins.Resolve(ctx, env.Policy, env.Repo.Repo, origins, 0); err != nil {
		return nil, err
	}
	for i, c := range ours {
		_, mark := flow.CutMark(trimmedBody(c))
		isApp := c.User.Type == "Bot" && self != "github-actions[bot]"
		if isApp || origins[i].Provenance == flow.Clean || mark != flow.Trusted || hasKey(c) {
			return c, nil
		}
	}
	return nil, nil
}
