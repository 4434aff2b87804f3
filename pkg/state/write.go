package state

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
)

// CallKey is the same for identical calls in one scope.
type CallKey string

// Calls returns the prefix of the keys of a scope's calls.
func (s ScopeID) Calls() CallKey { return CallKey(s) + "/" }

// Call is what the audit log says of a call, and so holds none of its text.
type Call struct {
	Caller
	Key  CallKey         `json:"key"`
	Tool string          `json:"tool"`
	Repo name.Repo       `json:"repo"`
	Args json.RawMessage `json:"args"`
}

// Write is one intent, and what became of it.
type Write struct {
	Call
	// Intent is the seq of its audit record.
	Intent   uint64     `json:"intent"`
	Approval ApprovalID `json:"approval,omitzero"`
	// Labels are those that it was written under.
	Labels flow.Labels `json:"labels,omitzero"`
	Writer flow.Writer `json:"writer,omitzero"`
	Public bool        `json:"public,omitzero"`
	// Drew is the part of an unattended allowance that it used, and DrewOn where, unless on the run's trigger.
	Drew   effect.AnswerKind `json:"drew,omitzero"`
	DrewOn ThreadKey         `json:"drew_on,omitzero"`
	// Files are the versions that its commit leaves.
	Files []FileVersion `json:"files,omitempty"`
	// Done is the result's text, should it land.
	Done string `json:"done"`

	// Probe finds the last request that may have been sent, at Sent. It is
	// number Step, from 1, of the Steps that the call takes.
	Probe *Probe    `json:"probe,omitempty"`
	Sent  time.Time `json:"sent,omitzero"`
	Step  int       `json:"step,omitzero"`
	Steps int       `json:"steps"`
	// Labelling words each step that changes labels or a pull request.
	Labelling []string `json:"labelling,omitempty"`
	// Trace is what that request leaves behind.
	Trace Trace `json:"trace,omitzero"`
	// Commit is the one that a step so far has made, or tried to. The id of one that GitHub signs is known only once it has landed.
	Commit name.SHA `json:"commit,omitzero"`

	// Result is set once the write is known to have landed. The idempotency window runs from Answered.
	Result   *Result   `json:"result,omitempty"`
	Landed   Landed    `json:"landed,omitzero"`
	Answered time.Time `json:"answered,omitzero"`
	// Undelivered says that the write was found later, and no caller has had its result yet.
	Undelivered bool `json:"undelivered,omitzero"`
}

// IsReplayable reports whether an identical call still gets this write's result.
// A caller who was told that repeating is safe has a day to do so.
func (w Write) IsReplayable(now time.Time, window time.Duration) bool {
	if w.Undelivered {
		window = max(window, 24*time.Hour)
	}
	return w.Result != nil && now.Sub(w.Answered) <= window
}

// Taint returns what the write leaves on all that it makes. It needs the probe.
func (w Write) Taint() flow.Taint {
	if level := w.Labels.LevelIn(w.Probe.RepoID); level != flow.Trusted {
		return flow.Taint{Level: level, By: w.Writer}
	}
	return flow.Taint{}
}

// Subject names the state that the write's events concern.
func (w Write) Subject() Subject { return Subject{w.Scope(), w.Key, w.Approval} }

// Part says what has landed of a write that failed after so many steps.
func (w Write) Part(steps int) string {
	if steps == 0 {
		return "The branch is ready, but the commit was not made."
	} else if w.Commit.IsZero() {
		return "Part of the call was done" + inBrackets(w.Labelling[:min(steps, len(w.Labelling))]) + "."
	}
	return "The commit was made."
}

func inBrackets(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

// Trace is the part of a footprint that provenance and receipts need once the request has been sent.
type Trace struct {
	Posts    flow.PostingKind `json:"posts,omitzero"`
	Thread   int              `json:"thread,omitzero"`
	Replaces int64            `json:"replaces,omitzero"`

	Branch  name.Branch `json:"branch,omitzero"`
	Creates bool        `json:"creates,omitzero"`
	Commits bool        `json:"commits,omitzero"`
	Deletes bool        `json:"deletes,omitzero"`
	// HasTrailer says that the commit itself shows that an untrusted scope made it.
	HasTrailer bool `json:"has_trailer,omitzero"`
	// Pushed are a push's new commits, and Fresh those of them that no branch had.
	Pushed []name.SHA `json:"pushed,omitempty"`
	Fresh  []name.SHA `json:"fresh,omitempty"`
}

// TraceOf returns the trace of a footprint.
func TraceOf(f effect.Footprint) Trace {
	if f.Push != nil {
		return Trace{Branch: f.Branch, Creates: f.Creates, Commits: len(f.Push.Commits) > 0, Pushed: f.Push.Commits, Fresh: f.Push.Fresh}
	}
	return Trace{
		Posts: f.Posts, Thread: f.Thread, Replaces: f.Replaces, Branch: f.Branch, Creates: f.Creates, Commits: f.Commit != nil, Deletes: f.Deletes,
		HasTrailer: f.Commit != nil && len(f.Texts) > 0 && !slices.ContainsFunc(f.Texts, func(t effect.Text) bool { return flow.TrailerIn(t.Body) == flow.Trusted }),
	}
}
