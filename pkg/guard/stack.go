package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// A write that builds on a held one is planned on top of it, and held behind it.

// branchInScope is what writes take turns on, so that each finds the one before it either held or sent.
type branchInScope struct {
	scope  state.ScopeID
	repo   name.Repo
	branch name.Branch
}

func (c *call) lockBranch(ctx context.Context) (unlock func(), err error) {
	if !c.Request.Write || c.Request.Branch.IsZero() {
		return func() {}, nil
	}
	return c.g.branches.Lock(ctx, branchInScope{c.caller.Scope(), c.Request.Repo, c.Request.Branch})
}

// findStack returns the latest held call on a new write's branch and those ahead of it, unless the branch has moved under them.
func (c *call) findStack(ctx context.Context) (stack []inspect.Stacked, err error) {
	if c.held != nil || c.Request.Branch.IsZero() {
		return nil, nil
	}
	pending, err := c.g.PendingOn(c.caller.Scope(), c.Request.Repo, c.Request.Branch)
	pending = slices.DeleteFunc(pending, func(held state.Approval) bool { return held.Writer != c.writer() || held.Unfinished })
	if err != nil || len(pending) == 0 {
		return nil, err
	}
	chain, err := c.g.chainTo(pending[len(pending)-1])
	if err != nil {
		return nil, err
	}
	pins, err := c.g.pinsOf(chain[0])
	if _, isVoid := errors.AsType[voidError](err); isVoid {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	head, err := c.repo.HeadIfAny(ctx, c.Request.Branch)
	if err != nil || cmp.Or(head.SHA.String(), state.NewBranch) != pins.Value(state.PinHead) {
		return nil, err
	}
	for _, held := range slices.Backward(chain) {
		_, text, err := c.g.Approval(string(held.ID))
		if err != nil || text.Leaves.Base.IsZero() {
			return stack, err
		}
		c.stack, stack = append(c.stack, held), append(stack, inspect.Stacked{ID: held.ID, Branch: held.Branch, Head: held.Head, Leaves: text.Leaves})
	}
	return stack, nil
}

// chainTo returns the pending calls that a held call stands behind, and then that call.
func (g *Guard) chainTo(last state.Approval) ([]state.Approval, error) {
	chain := []state.Approval{last}
	for last.Status == state.Pending && chain[0].Behind != "" {
		ahead, _, err := g.Approval(string(chain[0].Behind))
		if err != nil || ahead.Status != state.Pending {
			return chain, err
		}
		chain = slices.Insert(chain, 0, ahead)
	}
	return chain, nil
}

// voidError says that a call stands behind one that has not been carried out.
type voidError struct{ ahead state.Approval }

func (e voidError) Error() string {
	return fmt.Sprintf("it builds on %s, whose status is %s", e.ahead.ID, e.ahead.Status)
}

// endedAhead returns the call that a voidError names, if that will never be carried out.
func endedAhead(err error) (ahead state.Approval, ended bool) {
	void, isVoid := errors.AsType[voidError](err)
	return void.ahead, isVoid && void.ahead.Status != state.Pending && void.ahead.Status != state.Running
}

// pinsOf returns a held call's pins, with the head that the calls ahead of it have left.
func (g *Guard) pinsOf(held state.Approval) (state.Pins, error) {
	for next := held; next.Behind != "" && !held.Unfinished; {
		ahead, _, err := g.Approval(string(next.Behind))
		switch {
		case err != nil:
			return nil, err
		case ahead.Status != state.Done:
			return nil, voidError{ahead}
		case !ahead.Head.IsZero():
			return held.Pins.On(ahead.Head), nil
		}
		next = ahead // a pull request, which left the head as it was
	}
	return held.Pins, nil
}

// settleBehind deals with the calls behind one that has been decided, and returns those that are no longer pending.
// If it was carried out, so are those that need no approval of their own. If it never will be, they are void.
func (g *Guard) settleBehind(ctx context.Context, ahead state.Approval) (settled []state.Approval) {
	if ahead.Branch.IsZero() || ahead.Status == state.Pending || ahead.Status == state.Running {
		return nil
	}
	pending, _ := g.PendingOn(ahead.Scope(), ahead.Repo, ahead.Branch) // any that is missed is dealt with when it is approved
	for _, held := range pending {
		if held.Behind != ahead.ID {
			continue
		}
		g.withLock(ctx, held.Key, tools.TimeFor(held.Tool), func(ctx context.Context) {
			if held, _, _ = g.Approval(string(held.ID)); held.Status == state.Pending && ahead.Status == state.Done {
				held = g.retry(ctx, held, ahead.DecidedBy)
			} else if held.Status == state.Pending {
				held = g.void(held, ahead)
			}
		})
		if held.ID != "" && held.Status != state.Pending {
			settled = append(append(settled, held), g.settleBehind(ctx, held)...)
		}
	}
	return settled
}

// void needs the held call's lock.
func (g *Guard) void(held, ahead state.Approval) state.Approval {
	record := &audit.Record{
		Phase: audit.PhaseSystem, Rule: audit.EventHeldVoid, Principal: held.Principal, Run: string(held.Run), Repo: held.Repo.String(),
		Approval: string(held.ID), DecidedBy: ahead.DecidedBy, Detail: voidError{ahead}.Error(),
	}
	_, _ = g.commit(ledger.Entry{Subject: held.Subject(), Record: record, Event: state.Voided{Ahead: ahead}}) // a failure is logged there
	now, _, err := g.Approval(string(held.ID))
	if err != nil {
		return held
	}
	return now
}
