package notify

import (
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// The calls of a stack come, and end, in quick succession. They share a message.

// request is a held call with the URL of its page, if there is one.
type request struct {
	state.Approval
	page string
}

// topic is what one message is about: a stack's new calls, or its ended ones.
type topic struct {
	scope  state.ScopeID
	repo   name.Repo
	branch name.Branch
	ended  bool
}

type gathered struct {
	stack []request
	timer *time.Timer
}

// Held announces a new request, and returns at once. page may be empty.
func (n *Notifier) Held(held state.Approval, page string) {
	switch {
	case n.webhook.Load() == nil:
	case held.Behind == "":
		n.enqueue([]request{{held, page}})
	// A call that only waits for another needs no decision of its own.
	case slices.ContainsFunc(held.Reasons, func(r policy.Reason) bool { return r.Rule != policy.RuleBehind }):
		n.gather(request{held, page})
	}
}

// Ended announces who decided a request and what came of it, and returns at once.
func (n *Notifier) Ended(held state.Approval, page string) {
	switch {
	case n.webhook.Load() == nil:
	case held.Branch.IsZero():
		n.enqueue([]request{{held, page}})
	default:
		n.gather(request{held, page})
	}
}

func (n *Notifier) gather(held request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	about := topic{scope: held.Scope(), repo: held.Repo, branch: held.Branch}
	if held.Status != state.Pending {
		n.release(about) // so that no call is announced after its end
		about.ended = true
	}
	g := n.gathering[about]
	if g == nil {
		g = &gathered{timer: time.AfterFunc(n.Quiet, func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.release(about)
		})}
		n.gathering[about] = g
	}
	g.stack = append(g.stack, held)
	g.timer.Reset(n.Quiet)
}

// release queues what has been gathered on a topic, if anything. It needs n.mu held.
func (n *Notifier) release(about topic) {
	if g := n.gathering[about]; g != nil {
		g.timer.Stop()
		delete(n.gathering, about)
		n.enqueue(g.stack)
	}
}
