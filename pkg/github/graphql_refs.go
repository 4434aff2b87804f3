package github

import (
	"cmp"
	"context"
	"strings"

	"github.com/repoward/repoward/pkg/name"
)

// REST has no such condition: its fast-forward undoes a rollback, and its deletion loses a push.
const updateRefsMutation document = `mutation updateRefs($input: UpdateRefsInput!) {
	updateRefs(input: $input) { clientMutationId }
}`

// moveBranch fast-forwards a branch, or deletes it if to is zero, but only while its head is from.
func moveBranch(ctx context.Context, r *Repo, what string, branch name.Branch, from, to name.SHA) error {
	repo, err := r.nodeID(ctx)
	if err != nil {
		return err
	}
	none := strings.Repeat("0", len(from.String()))
	update := variables{"name": fullRef(branch), "beforeOid": from.String(), "afterOid": cmp.Or(to.String(), none), "force": false}
	_, err = graphQL[struct{}](ctx, r, what, updateRefsMutation, variables{"input": variables{"repositoryId": repo, "refUpdates": []variables{update}}})
	if answered(err, Rejected, Conflict, NotFound, OutcomeUnknown) {
		return cmp.Or(headMismatch(ctx, r, branch, from, to, Is(err, OutcomeUnknown)), err)
	}
	return err
}

// headMismatch returns an error if the branch shows that it was not at from, for which GitHub
// has no error of its own. It returns nil if that is not sure, as when the change may be ours.
func headMismatch(ctx context.Context, r *Repo, branch name.Branch, from, to name.SHA, mayHaveLanded bool) error {
	head, err := r.Head(ctx, branch)
	if answered(err, NotFound) && (!mayHaveLanded || !to.IsZero()) {
		return branchGone(branch)
	}
	moved := err == nil && head.SHA != from
	if moved && mayHaveLanded && !to.IsZero() {
		ours, err := r.Contains(ctx, head.SHA, to)
		moved = err == nil && !ours
	}
	if !moved {
		return nil
	}
	return MovedTo(branch.String(), head.SHA)
}

func branchGone(branch name.Branch) *Error {
	return Errorf(NotFound, "Branch %s was deleted or renamed during this call. Nothing was changed. Find out why before making it again.", branch)
}

// MovedTo is the error for a head that is not where the caller expected.
func MovedTo(what string, head name.SHA) *Error {
	e := Errorf(HeadMoved, "The head of %s has moved to %s. Nothing was changed. Read what is new, then try again with that id.", what, head)
	e.Head = head
	return e
}
