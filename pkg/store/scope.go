package store

import (
	"github.com/repoward/repoward/pkg/state"
)

// The tables of scopes.
var (
	Scopes  = newTable[state.ScopeID, state.Scope]("scopes", 1)
	Budgets = newTable[state.ScopeID, state.Budget]("budgets", 1)
	// Runs has the runs that have not ended.
	Runs = newTable[state.RunID, state.Run]("runs", 1)
)
