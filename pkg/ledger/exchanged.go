package ledger

import (
	"time"

	"github.com/repoward/repoward/pkg/store"
)

// NoteExchanged remembers that a job and its identity token have had a run.
func (l *Ledger) NoteExchanged(until time.Time, keys ...string) error {
	return l.opts.Store.Update(func(tx *store.Tx) {
		for _, key := range keys {
			store.Exchanged.Put(tx, key, until.UTC())
		}
	})
}
