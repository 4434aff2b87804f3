package replay

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// scope is a run or a principal under the new policy.
type scope struct {
	state.State
	uid    uint32
	active time.Time
	// differs is set once a call has fared otherwise. Until then the log's own labels and usage hold.
	differs bool
	// These name the first missing fact that its labels depend on, and one for which its usage may be less.
	unsureLabels, unsureUsage string
	written                   map[callKey]written
	// threads are those that a run has read, and remotesRead says that the log's daemon has looked up a workspace's remotes.
	threads     map[state.ThreadKey]bool
	remotesRead bool
	// followed has the end of each follow-up that the new policy may have, and otherNews says that it may have shown other text from outside.
	followed  map[state.BranchKey]time.Time
	otherNews bool
}

type callKey [sha256.Size]byte

func keyOf(record audit.Record) callKey {
	return sha256.Sum256(slices.Concat([]byte(record.Tool), record.Args))
}

// written is what became of identical writes.
type written struct {
	// made says that the new policy sent or held one, and differs that one fared otherwise than in the log.
	made, differs bool
	drew          draw
	at, until     time.Time
}

// heldCall is a call that either policy held.
type heldCall struct {
	owner  state.ScopeID
	key    callKey
	repo   name.Repo
	branch name.Branch
	// behind says that it stands behind another under both policies.
	behind bool
	offer  *policy.FollowUp
	// found is its scope as it found it, and verdict what the new policy made of it, unless that is unsure.
	found   scope
	verdict Verdict
	unsure  string
	// pending is under the new policy. Unless the log held it too, an operator may have decided it at any time.
	pending, logged bool
	expires, until  time.Time
}

func callerOf(record audit.Record) state.Caller {
	return state.Caller{UID: *cmp.Or(record.UID, new(uint32(policy.NoUser))), Run: state.RunID(record.Run)}
}

// named returns whose scope a record is about. Its arguments say so, unless that is its own user's.
func named(record audit.Record) state.Caller {
	whose := callerOf(record)
	_ = json.Unmarshal(record.Args, &whose) // the guard wrote them
	return whose
}

func (r *Replayer) scope(caller state.Caller) *scope {
	if r.scopes[caller.Scope()] == nil {
		r.scopes[caller.Scope()] = &scope{uid: caller.UID, written: map[callKey]written{}, threads: map[state.ThreadKey]bool{}, followed: map[state.BranchKey]time.Time{}}
	}
	return r.scopes[caller.Scope()]
}

// step applies an event. Writes overlap in the log, so the journal entry is not kept.
func (s *scope) step(event state.Event, now time.Time) {
	s.State, _ = state.Step(s.State, event, state.Moment{Now: now}) // no event here is out of turn
	s.Write = nil
}

func (s *scope) clear() {
	s.step(state.Cleared{}, time.Time{})
	s.unsureLabels, s.remotesRead, s.otherNews = "", false, false
	clear(s.followed)
}

func dependsOn(record audit.Record, fact string) string {
	if strings.HasPrefix(fact, "it depends on") {
		return fact
	}
	return fmt.Sprintf("it depends on seq %d: %s", record.Seq, fact)
}

// remember carries what a call would have done over to later calls.
func (c *call) remember() {
	s, was, now := c.scope, c.was, c.basis
	var unsure string
	if len(c.lacks) > 0 {
		if unsure = dependsOn(c.Record, c.lacks[0]); c.req.Write || c.req.Repo.IsZero() { // count it as if it used all that it can
			s.unsureUsage, c.now.held = unsure, true
		}
	}
	if _, grew := s.Scope.Labels.Join(c.gained); grew && slices.Contains(c.lacks, patternAdded) { // it may be denied before it touches anything
		c.doubtLabels(patternAdded)
	}
	differs := c.now.effects != c.old.effects || unsure != "" || c.old.held && was.ApprovalTTL != now.ApprovalTTL
	until := c.TS.Add(max(was.IdempotencyWindow, now.IdempotencyWindow))
	if h := c.r.held[c.Approval]; c.in.Resumed && h != nil {
		h.pending = h.pending && (c.now.held || c.Decision == string(policy.Failed))
	} else if !c.in.Resumed && (c.old.held || c.now.held) {
		until = until.Add(max(was.ApprovalTTL, now.ApprovalTTL))
		h = &heldCall{
			owner: c.caller.Scope(), key: c.key, repo: c.req.Repo, branch: c.req.Branch, behind: c.behind != nil, offer: c.offer,
			found: *s, verdict: c.now.Verdict, unsure: unsure, pending: c.now.held, logged: c.old.held && unsure == "", expires: c.TS.Add(now.ApprovalTTL), until: until,
		}
		if c.r.held[cmp.Or(c.Approval, c.Hash)] = h; h.behind {
			h.expires = c.behind.expires
		}
	}
	c.noteProvenance()
	if s.differs = s.differs || differs; c.in.Resumed {
		return
	}
	if s.step(state.Read{Labels: c.gained}, c.TS); c.now.sent || c.now.held {
		s.step(state.Intended{Write: state.Write{Call: state.Call{Caller: c.caller}, Drew: c.now.drew.kind, DrewOn: c.now.drew.on}}, c.TS)
	}
	if earlier := c.earlier(); c.now.sent || c.now.held || c.old.sent || c.old.held {
		until = slices.MaxFunc([]time.Time{until, earlier.until}, time.Time.Compare)
		s.written[c.key] = written{earlier.made || c.now.sent || c.now.held, earlier.differs || differs, c.now.drew, c.TS, until}
	}
}

// earlier returns what became of identical writes, while that can matter.
func (c *call) earlier() written {
	if entry := c.scope.written[c.key]; c.TS.Before(entry.until) {
		return entry
	}
	return written{}
}

// failed follows a write that GitHub did not take. It gives its allowance back, or may be pending again.
func (r *Replayer) failed(record audit.Record) {
	if h := r.held[record.Approval]; h != nil {
		h.pending, h.logged = h.verdict.Decision == policy.ApprovalRequired, false
	} else if s := r.scopes[callerOf(record).Scope()]; s != nil {
		drew := s.written[keyOf(record)].drew
		s.Write = &state.Write{Drew: drew.kind, DrewOn: drew.on}
		s.step(state.Ended{Status: state.Failed}, record.TS)
	}
}

// start gives a run the labels that it starts with, or a workspace those of its remotes.
func (r *Replayer) start(record audit.Record, whose state.Caller) {
	var logged flow.Labels
	var start struct {
		policy.Start
		OmittedBytes int `json:"omitted_bytes"`
	}
	c := &call{Record: record, r: r, was: r.bases[record.Policy], basis: r.basis, scope: r.scope(whose)}
	if json.Unmarshal(record.Result, &logged) != nil || json.Unmarshal(record.Input, &start) != nil || start.OmittedBytes > 0 {
		c.scope.unsureLabels = dependsOn(record, "what it started with was too large to record")
	}
	c.gained = r.policy.LabelsAt(policy.Start{PromptVouched: start.PromptVouched})
	for _, reading := range start.Readings {
		r.see(reading.Repo, &reading.Facts)
		c.read(reading, policy.FilterNothing)
	}
	c.scope.step(state.Read{Labels: c.gained}, record.TS)
	c.old.gain(logged)
	c.now.gain(c.gained)
	c.scope.differs = c.scope.differs || c.scope.unsureLabels != "" && record.Policy != r.policy.Hash || c.now != c.old
}
