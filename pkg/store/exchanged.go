package store

import "time"

// Exchanged has the remote jobs and the identity tokens that have had a run, each with the time until which that matters.
var Exchanged = newTable[string, time.Time]("exchanged", 3)
