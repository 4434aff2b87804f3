package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// ScopeName is how an operator names a scope that is not a run.
type ScopeName struct {
	Principal string
	// User is needed if the principal is a group.
	User string
	// Workspace was asked for, and Current is the operator's own. That counts only for a principal with workspaces.
	Workspace, Current string
}

func (n ScopeName) resolve(p *policy.Policy) (policy.Principal, state.Caller, error) {
	if n.Principal == "" {
		own := slices.DeleteFunc(p.LocalPrincipals(), func(principal policy.Principal) bool { return !principal.Workspaces })
		if len(own) != 1 || cmp.Or(n.Workspace, n.Current) == "" {
			return policy.Principal{}, state.Caller{}, errors.New("say whose labels with --principal; it can be left out only for a workspace, if one principal has those")
		}
		n.Principal = own[0].Name
	}
	principal, err := p.Member(n.Principal, n.User)
	caller := state.Caller{UID: principal.UID, Group: principal.Group, Principal: principal.Name}
	if principal.Workspaces {
		caller.Workspace = cmp.Or(n.Workspace, n.Current)
	} else if err == nil && n.Workspace != "" {
		err = fmt.Errorf("principal %s has no workspaces; leave out --workspace", principal.Name)
	}
	return principal, caller, err
}

// Reset clears a scope's labels and follow-ups, and returns it as it was. Its budget and its held calls stay.
func (g *Guard) Reset(by Operator, named ScopeName, force bool) (ScopeStatus, error) {
	principal, caller, err := named.resolve(g.Policy())
	g.connections.mu.Lock()
	defer g.connections.mu.Unlock()
	switch {
	case err != nil:
		return ScopeStatus{}, err
	case principal.Runs:
		return ScopeStatus{}, fmt.Errorf("the labels of %s belong to its runs, and end with them; see \"repowardctl run list\"", principal.Name)
	case g.connections.open[caller.Scope()] > 0 && !force:
		return ScopeStatus{}, fmt.Errorf("a shim of %s is connected, and its agent still remembers what it read; stop the agent first, or pass --force", principal.Name)
	}
	entry := ledger.Entry{Subject: state.Subject{Scope: caller.Scope()}, Record: by.Did(audit.ActionReset), Event: state.Cleared{}}
	entry.Record.Principal, entry.Record.Args = principal.Name, audit.JSON(struct {
		UID       uint32 `json:"uid"`
		Workspace string `json:"workspace,omitzero"`
		Force     bool   `json:"force"`
	}{caller.UID, caller.Workspace, force})
	before, err := g.statusOf(caller)
	if err == nil {
		_, err = g.commit(entry)
	}
	return before, err
}

// ScopeStatus is one scope, as an operator sees it.
type ScopeStatus struct {
	state.Caller
	// A run has no Connections of its own. Those of an OS user include its workspaces'.
	Connections int
	Labels      flow.Labels
	FollowUps   []state.FollowUp
}

// statusOf needs connections.mu held.
func (g *Guard) statusOf(caller state.Caller) (ScopeStatus, error) {
	now, err := g.Load(state.Subject{Scope: caller.Scope()})
	return ScopeStatus{caller, g.connections.open[caller.Scope()], now.Scope.Labels, g.inForce(now.Scope.FollowUps)}, err
}

// Scopes returns every principal, each followed by those of its members and workspaces that have labels, and by its live runs.
func (g *Guard) Scopes() (scopes []ScopeStatus, err error) {
	p := g.Policy()
	var callers []state.Caller
	for _, principal := range p.LocalPrincipals() {
		if principal.Group == 0 {
			callers = append(callers, state.Caller{UID: principal.UID, Principal: principal.Name})
		}
	}
	runs, err := g.Runs()
	err = cmp.Or(err, g.View(func(tx *store.Tx) {
		for id, scope := range store.Scopes.Scan(tx, state.UserScopes) {
			principal, listed := p.PrincipalOf(scope.Owner.UID, scope.Owner.Group)
			if owner := scope.Owner; listed && owner.Scope() == id && (owner.Workspace != "" || principal.Group != 0) {
				owner.Principal = principal.Name
				callers = append(callers, owner)
			}
		}
	}))
	g.connections.mu.Lock()
	defer g.connections.mu.Unlock()
	for _, caller := range callers {
		g.ageLabels(caller)
		status, loadErr := g.statusOf(caller)
		scopes, err = append(scopes, status), cmp.Or(err, loadErr)
	}
	for _, run := range runs {
		scopes = append(scopes, ScopeStatus{Caller: state.Caller{Principal: run.Principal, Run: run.ID}, Labels: run.Labels, FollowUps: g.inForce(run.FollowUps)})
	}
	slices.SortStableFunc(scopes, func(a, b ScopeStatus) int { return cmp.Compare(a.Principal, b.Principal) })
	return scopes, err
}
