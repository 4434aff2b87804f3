package fakegithub

import (
	"cmp"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

// noObject stands for a ref's absence.
const noObject = "0000000000000000000000000000000000000000"

type refUpdate struct {
	Name, BeforeOid, AfterOid string
	Force                     bool
}

type updateRefsVariables struct {
	Input struct {
		RepositoryID string
		RefUpdates   []refUpdate
	}
}

// updateRefs makes all its updates or none.
func (c *call) updateRefs(in updateRefsVariables) (object, *GraphQLError) {
	if refusal := c.useRepoNode(in.Input.RepositoryID, ContentsWrite); refusal != nil {
		return nil, refusal
	}
	for _, update := range in.Input.RefUpdates {
		if update.BeforeOid != "" && update.BeforeOid != cmp.Or(c.repo.refs[update.Name], noObject) {
			return nil, new(SomethingWentWrong)
		}
		refusal := c.repo.refusal(update.Name, c.repo.store.Commits[update.AfterOid])
		if update.AfterOid == noObject {
			refusal = c.repo.refusalBy(update.Name, stopDeletion)
		}
		if reason := cmp.Or(c.repo.flaw(update), refusal); reason != "" {
			return nil, &GraphQLError{"UNPROCESSABLE", reason}
		}
	}
	for _, update := range in.Input.RefUpdates {
		if update.AfterOid == noObject {
			c.repo.removeRef(update.Name, c.opts.Login)
		} else {
			c.repo.setRef(update.Name, update.AfterOid, c.opts.Login)
		}
	}
	return object{"clientMutationId": nil}, nil
}

// flaw says why an update cannot be made, whatever the branch rules; "" if it can.
func (r *Repo) flaw(update refUpdate) string {
	old, next := r.store.Peel(r.refs[update.Name]), r.store.Commits[update.AfterOid]
	switch deletes := update.AfterOid == noObject; {
	case !git.ValidRef(update.Name):
		return update.Name + " is not a valid ref name."
	case deletes && old == nil:
		return "Reference does not exist"
	case deletes && update.Name == branchPrefix+r.defaultBranch:
		return "Cannot delete the default branch"
	case deletes:
		return ""
	case next == nil:
		return "Object does not exist"
	case old != nil && !update.Force && !next.Contains(old):
		return "Update is not a fast forward"
	}
	return ""
}
