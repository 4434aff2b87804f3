package fakegithub

import "cmp"

// usePullNode sets c.issue for a mutation to the pull request that has a node.
func (c *call) usePullNode(id string, has func(*issue) bool) *GraphQLError {
	for _, r := range c.repos {
		if i := find(r.pulls(), has); i != nil {
			c.repo, c.issue = r, i
		}
	}
	what := "a node with the global id of '" + id + "'"
	return cmp.Or(c.admit(what, PullsWrite), c.admit(what, ContentsWrite))
}

func (c *call) markReady(in struct {
	Input struct{ PullRequestID string }
}) (object, *GraphQLError) {
	id := in.Input.PullRequestID
	if refusal := c.usePullNode(id, func(i *issue) bool { return nodeID("PR", i.pull.id) == id }); refusal != nil {
		return nil, refusal
	}
	if c.issue.Closed {
		return nil, &GraphQLError{"UNPROCESSABLE", "The pull request is closed."}
	}
	c.issue.markReady(c.opts.Login)
	return object{"clientMutationId": nil}, nil
}

func (c *call) resolveThread(in struct{ Input struct{ ThreadID string } }) (object, *GraphQLError) {
	starts := func(comment *reviewComment) bool {
		return comment.ReplyTo == 0 && nodeID("PRRT", comment.ID) == in.Input.ThreadID
	}
	if refusal := c.usePullNode(in.Input.ThreadID, func(i *issue) bool { return find(i.pull.comments, starts) != nil }); refusal != nil {
		return nil, refusal
	}
	find(c.issue.pull.comments, starts).resolved = true
	return object{"clientMutationId": nil}, nil
}

// IsResolved reports whether the thread of pull request n that starts with this review comment is resolved.
func (r *Repo) IsResolved(n int, first int64) bool {
	defer r.s.lock()()
	found := r.mustPull(n).findReviewComment(first)
	must(found != nil, "%s#%d has no review comment %d", r.fullName(), n, first)
	return found.resolved
}
