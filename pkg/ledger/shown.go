package ledger

import (
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// Shown is what a result gives away to its caller's scope.
type Shown struct {
	Caller state.Caller
	Labels flow.Labels
	// File is a version of a file in the repository with the id RepoID.
	File   state.FileVersion
	RepoID int64
	// Outside has the texts that are not trusted, and that the scope did not write itself.
	Outside []OutsideText
	// Thread is set if a run reads a thread that its allowance may then cover.
	Thread state.ThreadKey
}

// OutsideText is one text, by its digest.
type OutsideText struct {
	Digest string
	// CI is set if it is the output of that branch's own CI.
	CI state.BranchKey
}

// unknown returns the part of what is shown that a scope has not been shown before.
func (s Shown) unknown(tx *store.Tx, id state.ScopeID, now time.Time) (fresh Shown, scope state.Scope) {
	scope, _ = store.Scopes.Get(tx, id)
	if _, grew := scope.Labels.Join(s.Labels); grew {
		fresh.Labels = s.Labels
	}
	if !s.File.Path.IsZero() && store.IsNewVersion(tx, id, s.RepoID, s.File, now) {
		fresh.File = s.File
	}
	if s.Thread != "" && !store.WasShown(tx, scope.Writer(id), s.Thread) {
		fresh.Thread = s.Thread
	}
	for _, text := range s.Outside {
		if !store.WasShown(tx, scope.Writer(id), text.Digest) {
			fresh.Outside = append(fresh.Outside, text)
		}
	}
	return fresh, scope
}

func (s Shown) isZero() bool {
	return s.Labels.IsZero() && s.File.Path.IsZero() && s.Thread == "" && len(s.Outside) == 0
}

// show stores what is new to a scope. Usually nothing is, and then it costs no sync.
func (l *Ledger) show(id state.ScopeID, shown Shown) (before, after state.Scope, err error) {
	fresh, subject, at := shown, state.Subject{Scope: id}, l.moment(0)
	if !shown.isZero() {
		err = l.View(func(tx *store.Tx) { fresh, _ = shown.unknown(tx, id, at.Now) })
	}
	if err != nil || fresh.isZero() {
		return before, after, err
	}
	err = l.opts.Store.Update(func(tx *store.Tx) {
		fresh, before = shown.unknown(tx, id, at.Now)
		next, _ := step(tx, subject, state.Read{Labels: shown.Labels, Caller: shown.Caller}, at) // neither event is ever out of turn
		if len(fresh.Outside) > 0 {
			next, _ = step(tx, subject, state.ShownNew{CI: soleCI(fresh.Outside)}, at)
		}
		after = next.Scope
		for _, text := range fresh.Outside {
			store.NoteShown(tx, after.Writer(id), text.Digest, at.Now)
		}
		if fresh.Thread != "" {
			store.NoteShown(tx, after.Writer(id), fresh.Thread, at.Now)
		}
		if !fresh.File.Path.IsZero() {
			store.NoteVersion(tx, id, shown.RepoID, fresh.File, at.Now)
		}
	})
	before.FollowUps, after.FollowUps = before.Live(at.Now), after.Live(at.Now)
	return before, after, err
}

// soleCI returns the branch whose CI printed all of the texts, if one did.
func soleCI(texts []OutsideText) state.BranchKey {
	if slices.ContainsFunc(texts, func(text OutsideText) bool { return text.CI != texts[0].CI }) {
		return ""
	}
	return texts[0].CI
}
