package store

import (
	"maps"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
)

// migrate brings a file of an older format up to Version.
func migrate(tx *Tx, from int) {
	for name, since := range tables {
		if since > from {
			_, err := tx.bolt.CreateBucket([]byte(name))
			tx.fail(err)
		}
	}
	if from == 1 {
		addTraces(tx)
	}
	for _, held := range Approvals.Scan(tx, "") {
		IndexPending(tx, nil, &held)
	}
}

// addTraces gives each journal entry the trace that format 1 left to the kind of its probe.
func addTraces(tx *Tx) {
	posts := map[state.ProbeKind]flow.PostingKind{
		"issue": flow.Thread, "pull": flow.Thread, "comment": flow.Comment, "review": flow.Review, "reply": flow.ReviewComment,
	}
	for key, write := range maps.Collect(Writes.Scan(tx, "")) {
		if p := write.Probe; p != nil {
			write.Trace = state.Trace{
				Posts: posts[p.Kind], Thread: p.Number, Branch: p.Branch, Creates: p.Kind == "branch", Commits: p.Kind == "commit", Deletes: p.Kind == "deleted",
			}
			Writes.Put(tx, key, write)
		}
	}
}
