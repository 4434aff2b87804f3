package guard

import (
	"sync"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/state"
)

// connections counts each scope's open connections to the agent socket.
type connections struct {
	mu   sync.Mutex
	open map[state.ScopeID]int
}

// Connect notes that a connection has been opened, behind which an agent may remember what it read.
func (g *Guard) Connect(caller state.Caller) {
	g.connections.mu.Lock()
	defer g.connections.mu.Unlock()
	if g.connections.open == nil {
		g.connections.open = map[state.ScopeID]int{}
	}
	if g.connections.open[caller.Scope()] > 0 {
		g.connections.open[caller.Scope()]++
		return
	}
	g.ageLabels(caller)
	g.connections.open[caller.Scope()] = 1
	g.ageLabels(caller)
}

// Disconnect undoes Connect. Shutting down is no reason to call it, since the agent stays.
func (g *Guard) Disconnect(caller state.Caller) {
	g.connections.mu.Lock()
	defer g.connections.mu.Unlock()
	if g.connections.open[caller.Scope()]--; g.connections.open[caller.Scope()] == 0 {
		delete(g.connections.open, caller.Scope())
		g.ageLabels(caller)
	}
}

// ageLabels starts, stops or ends flow.window for one scope. It needs connections.mu held.
func (g *Guard) ageLabels(caller state.Caller) {
	p, now := g.Policy(), g.now().UTC()
	entry := ledger.Entry{Subject: state.Subject{Scope: caller.Scope()}}
	stored, err := g.Load(entry.Subject)
	switch idle, runs := !stored.Scope.IdleSince.IsZero(), g.connections.open[entry.Scope] == 0 && p.Flow.Window > 0; {
	case err != nil || stored.Scope.Labels.IsZero():
	case idle && !runs:
		entry.Event = state.Idle{}
	case runs && !idle:
		entry.Event = state.Idle{Since: now}
	case runs && now.Sub(stored.Scope.IdleSince) >= p.Flow.Window:
		principal, _ := p.PrincipalOf(caller.UID, stored.Scope.Owner.Group)
		entry.Record, entry.Event = &audit.Record{Phase: audit.PhaseSystem, Rule: audit.EventLabelsExpired, UID: &caller.UID, Principal: principal.Name}, state.Cleared{}
		if caller.Workspace != "" {
			entry.Record.Args = audit.JSON(caller)
		}
	}
	_, _ = g.commit(entry) // a failure is logged there
}
