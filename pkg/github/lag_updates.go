package github

import (
	"slices"

	"github.com/repoward/repoward/pkg/state"
)

// last returns the latest write of one of the kinds to a thread, or nil.
func (ws ownWrites) last(number int, kinds ...state.ProbeKind) *ownWrite {
	if i := slices.IndexFunc(ws, func(w *ownWrite) bool { return w.Number == number && slices.Contains(kinds, w.Kind) }); i >= 0 {
		return ws[i]
	}
	return nil
}

func (ws ownWrites) lastOfState(number int) *ownWrite {
	return ws.last(number, ProbeClosed, ProbePullClosed, ProbeMerged, ProbeReopened)
}

func (ws ownWrites) closed(number int) bool {
	w := ws.lastOfState(number)
	return w != nil && w.Kind != ProbeReopened
}

func (ws ownWrites) reopened(number int) bool {
	w := ws.lastOfState(number)
	return w != nil && w.Kind == ProbeReopened
}

// outdateText reports whether a thread has a text that an edit replaced. Any other is a person's.
func (ws ownWrites) outdateText(thread *Thread) bool {
	latest := ws.last(thread.Number, ProbeEdited)
	if latest == nil {
		return false
	}
	shown := thread.textDigest()
	return latest.Exact != shown && slices.ContainsFunc(ws, func(w *ownWrite) bool {
		return w.Kind == ProbeEdited && w.Number == thread.Number && slices.Contains(w.Remove, shown)
	})
}

// outdateReview reports whether a pull request is not yet ready, or lacks a reviewer.
func (ws ownWrites) outdateReview(pull *Pull) bool {
	asked := ws.last(pull.Number, ProbeReviewers)
	return pull.Draft && ws.last(pull.Number, ProbeReady) != nil || asked != nil && len(pull.lackedUsers(asked.Add)) > 0
}

func (ws ownWrites) outdateThreads(number int, threads map[int64]ReviewThread) bool {
	return slices.ContainsFunc(ws, func(w *ownWrite) bool {
		thread, listed := threads[w.ID]
		return w.Kind == ProbeResolved && w.Number == number && listed && !thread.Resolved
	})
}
