package store

import (
	"time"

	"github.com/repoward/repoward/pkg/flow"
)

// Shown has when a scope was shown each text from outside, by its digest, and each thread that a run has read.
// A key starts with the scope's flow.Writer, so that clearing its labels forgets them all.
var Shown = newTable[string, time.Time]("shown", 3)

// WasShown reports whether NoteShown has been told of an item within SeenFor.
func WasShown[T ~string](tx *Tx, to flow.Writer, item T) bool {
	return Shown.Has(tx, string(to)+"/"+string(item))
}

// NoteShown stores that a scope has been shown a text or a thread.
func NoteShown[T ~string](tx *Tx, to flow.Writer, item T, now time.Time) {
	Shown.Put(tx, string(to)+"/"+string(item), now)
}
