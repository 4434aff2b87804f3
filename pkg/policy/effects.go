package policy

import (
	"cmp"
	"errors"
	"slices"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
)

// Effects is what a call touches, without its texts. Its JSON form is a stored format.
type Effects struct {
	// Reads are the paths whose content it sees, moves or quotes.
	Reads  []name.Path `json:"reads,omitempty"`
	Writes []name.Path `json:"writes,omitempty"`
	Files  int         `json:"files,omitzero"`

	// Branch is created, committed to, deleted or offered for merging.
	Branch name.Branch `json:"branch,omitzero"`
	// CommitOnly says that Branch exists and stays, and only its commits change.
	CommitOnly bool `json:"commit_only,omitzero"`
	// Irreversible writes always need approval.
	Irreversible bool `json:"irreversible,omitzero"`

	OpensPull bool `json:"opens_pull,omitzero"`
	// Base is the new pull request's base; unset means the default branch.
	Base   name.Branch `json:"base,omitzero"`
	Merges bool        `json:"merges,omitzero"`
	Reruns bool        `json:"reruns,omitzero"`
	// Replaces says that it overwrites a comment.
	Replaces bool `json:"replaces,omitzero"`
	// Routine says that every write is of a kind that a limited label or a follow-up can cover.
	Routine bool `json:"routine,omitzero"`
	// Answer is set for the writes that an unattended allowance can cover.
	Answer *Answer `json:"answer,omitempty"`
	// Update is set if it changes a pull request that exists.
	Update *PullUpdate `json:"update,omitempty"`
	// Push is set for git's push, whose paths and limits are its own.
	Push *PushEffects `json:"push,omitempty"`

	// writes are the values that all this was taken from. Only EffectsOf sets them.
	writes []effect.Write
}

// PushEffects is what a push changes.
type PushEffects struct {
	Commits int `json:"commits,omitzero"`
	Files   int `json:"files,omitzero"`
	Bytes   int `json:"bytes,omitzero"`
	// Drops counts the commits that the branch loses.
	Drops int                 `json:"drops,omitzero"`
	Paths []effect.PushedPath `json:"paths,omitempty"`
}

// errMixedWrites keeps the rules simple. No tool needs more.
var errMixedWrites = errors.New("one call may write to one branch, and make one commit, pull request, merge or re-run, replace one comment, or update one pull request")

// EffectsOf adds up the footprints of a call's writes.
func EffectsOf(writes []effect.Write) (*Effects, error) {
	e := &Effects{writes: slices.Clone(writes), CommitOnly: len(writes) == 1, Routine: len(writes) > 0}
	for i, write := range writes {
		f := write.Footprint()
		if !f.Branch.IsZero() && !e.Branch.IsZero() && f.Branch != e.Branch || f.Commit != nil && e.Files > 0 ||
			f.Pull != nil && e.OpensPull || f.Merge != nil && i > 0 || e.Merges || f.Push != nil && len(writes) > 1 || f.Rerun != 0 && e.Reruns || f.ReplacesComment() && e.Replaces ||
			f.Update != nil && e.Update != nil && f.Thread != e.Update.Number {
			return nil, errMixedWrites
		}
		e.Branch, e.CommitOnly = cmp.Or(e.Branch, f.Branch), e.CommitOnly && (f.Commit != nil || f.Push != nil) && !f.Creates
		e.Irreversible = e.Irreversible || f.Deletes || f.Merge != nil
		e.Merges, e.Reruns, e.Replaces = f.Merge != nil, e.Reruns || f.Rerun != 0, e.Replaces || f.ReplacesComment()
		if f.Pull != nil {
			e.OpensPull, e.Base = true, f.Pull.Base
		}
		if e.Reads = append(e.Reads, f.Quotes...); f.Commit != nil {
			e.addFiles(f.Commit.Files)
		}
		if p := f.Push; p != nil {
			e.Push = &PushEffects{Commits: len(p.Commits), Files: p.Files, Bytes: p.Bytes, Drops: p.Drops, Paths: p.Paths}
		}
		if f.Update != nil {
			e.Update = cmp.Or(e.Update, &PullUpdate{Number: f.Thread})
			e.Update.Kinds = append(e.Update.Kinds, f.Update.Kind)
		}
		e.addAnswer(f, i == 0)
		e.Routine = e.Routine && isRoutine(f)
	}
	return e, nil
}

// isRoutine lists what carrying on with a branch takes. A new kind of write is not routine until it is named here.
func isRoutine(f effect.Footprint) bool {
	if f.Update != nil {
		return slices.Contains([]effect.UpdateKind{effect.UpdateText, effect.UpdateReviewers, effect.UpdateResolve, effect.UpdateNothing}, f.Update.Kind)
	}
	return !f.Deletes && f.Merge == nil && len(f.Labels) == 0 &&
		(f.Creates || f.Commit != nil || f.Push != nil || f.Pull != nil || f.Rerun != 0 || f.Posts == flow.Comment || f.Posts == flow.ReviewComment)
}

func (e *Effects) addFiles(files []effect.File) {
	e.Files += len(files)
	for _, file := range files {
		if e.Writes = append(e.Writes, file.Path); !file.From.IsZero() {
			e.Reads, e.Writes = append(e.Reads, file.From), append(e.Writes, file.From)
		}
	}
}

// addAnswer keeps a call an answer only while it is one comment, one review, or changes of one thread's labels.
func (e *Effects) addAnswer(f effect.Footprint, first bool) {
	switch answer := e.Answer; {
	case first && f.Answer != "":
		e.Answer = &Answer{Kind: f.Answer, Number: f.Thread, Labels: f.Labels}
	case answer != nil && answer.Kind == effect.AnswerLabels && f.Answer == answer.Kind && f.Thread == answer.Number:
		answer.Labels = slices.Concat(answer.Labels, f.Labels)
	default:
		e.Answer = nil
	}
}
