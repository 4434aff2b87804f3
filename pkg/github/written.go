package github

import (
	"slices"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// maxOwnWrites is far more than GitHub lets one credential write within lagWindow.
const maxOwnWrites = 1024

// ownWrite is a write that is known to have landed.
type ownWrite struct {
	state.Probe
	landed state.Landed
	repo   name.Repo
	at     time.Time
}

// ownWrites are a repository's latest writes, newest first.
type ownWrites []*ownWrite

// written holds the latest writes to all repositories.
type written struct {
	mu     sync.Mutex
	writes ownWrites
}

// Remember notes a write that landed age ago, so that no read from before it
// is believed. Apply and FindWrite note their own; this is for those of an earlier process.
func (c *Client) Remember(repo name.Repo, p state.Probe, landed state.Landed, age time.Duration) {
	write, w := &ownWrite{p, landed, repo, c.now().Add(-max(age, 0))}, &c.memory.written
	w.mu.Lock()
	defer w.mu.Unlock()
	place := 0
	for place < len(w.writes) && w.writes[place].at.After(write.at) {
		place++
	}
	w.writes = slices.Insert(w.writes, place, write)
	w.writes = w.writes[:min(len(w.writes), maxOwnWrites)]
}

// writesWithin returns the writes to the repository that are younger than maxAge.
func (r *Repo) writesWithin(maxAge time.Duration) (writes ownWrites) {
	w, now, id := &r.client.memory.written, r.client.now(), r.id.Load()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, write := range w.writes {
		if now.Sub(write.at) >= maxAge {
			break
		}
		if write.repo == r.name && (id == 0 || id == write.RepoID) {
			writes = append(writes, write)
		}
	}
	return writes
}

// moved returns the head that the write gave its branch, which is zero after a deletion.
func (w *ownWrite) moved() (to name.SHA, ok bool) {
	switch w.Kind {
	case ProbeDeleted:
		return name.SHA{}, true
	case ProbeBranch, ProbeCommit, ProbeSigned, ProbeMerged:
		return w.landed.SHA, !w.Branch.IsZero()
	}
	return name.SHA{}, false
}

// movedOff reports whether the writes took a branch away from head, which is
// "" for a missing branch. Any head that they do not know is somebody else's work.
func (ws ownWrites) movedOff(branch, head string) bool {
	for _, w := range ws {
		switch to, moved := w.moved(); {
		case w.Branch.String() != branch:
		case moved && to.String() == head:
			return false
		case moved && (w.From.String() == head || head != "" && w.Parent.String() == head):
			return true
		case w.Kind == ProbePull && head == "": // of a proposal, the journal keeps only this step
			return true
		}
	}
	return false
}

// opened reports whether the write made issue or pull request number.
func (w *ownWrite) opened(number string) bool {
	return (w.Kind == ProbeIssue || w.Kind == ProbePull) && itoa(w.landed.Number) == number
}
