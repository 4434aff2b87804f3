package store

import (
	"github.com/repoward/repoward/pkg/state"
)

// Writes is the journal. An entry is made before anything is sent, and stays
// until its outcome is known and it can no longer be replayed.
var Writes = newTable[state.CallKey, state.Write]("writes", 1)
