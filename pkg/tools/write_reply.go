package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/state"
)

// planReply replies in a review thread, resolves it, or both.
func (a *comment) planReply(ctx context.Context, env *Env) (*inspect.Plan, error) {
	parent, err := env.Repo.ReviewComment(ctx, a.replyTo)
	if github.Is(err, github.NotFound) || err == nil && !strings.HasSuffix(parent.PullRequestURL, fmt.Sprintf("/pulls/%d", a.number)) {
		return nil, invalid("reply_to: %d is not a review comment of pull request #%d. Take an id from its threads view.", a.replyTo, a.number)
	} else if err != nil {
		return nil, err
	}
	// GitHub takes replies only to the first comment of a thread.
	first := cmp.Or(parent.InReplyTo, a.replyTo)
	reply, resolve := github.PostReply{Number: a.number, To: first, Body: a.body}, github.ResolveThread{Number: a.number, First: first}
	what := fmt.Sprintf("review comment %d on #%d", a.replyTo, a.number)
	var plan *inspect.Plan
	switch {
	case !a.resolve:
		plan = newPlan("Reply to "+what, "Replied to "+what+".", reply)
	case a.body != "": // the reply goes last, so that repeating a call that failed half-way cannot post it twice
		plan = newPlan("Reply to "+what+" and resolve its thread", "Replied to "+what+" and resolved its thread.", resolve, reply)
	default:
		thread, err := env.Repo.ReviewThread(ctx, a.number, first)
		if err != nil {
			return nil, err
		} else if thread.Resolved {
			return pullAlreadySo(env, state.Landed{Number: a.number}, "the thread of %s is already resolved", what), nil
		}
		plan = newPlan("Resolve the thread of "+what, "Resolved the thread of "+what+".", resolve)
	}
	plan.AddContext("In reply to", parent.User.SafeLogin()+"\n"+parent.HTMLURL)
	return plan, nil
}
