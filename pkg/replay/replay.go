// Package replay decides the calls of an audit log again, under another policy.
// It holds no rule: it folds state.Step over the log, and asks package policy
// wherever the guard would. A verdict is unknown if it depends on a fact that the log lacks.
package replay

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/traffic"
)

// Status says how a decision fares under the new policy.
type Status string

// The statuses.
const (
	Unchanged Status = "unchanged"
	Changed   Status = "changed"
	Unknown   Status = "unknown"
)

// Verdict is the rules' last answer to a call, whatever became of the call afterwards.
type Verdict struct {
	Decision policy.Decision `json:"decision"`
	Rule     policy.Rule     `json:"rule"`
	// Repeat says that the call got no further, and was given an identical call's result.
	Repeat bool `json:"repeat,omitzero"`
}

// Finding is one decision, made again.
type Finding struct {
	Seq       uint64  `json:"seq"`
	Status    Status  `json:"status"`
	Principal string  `json:"principal"`
	Run       string  `json:"run"`
	Tool      string  `json:"tool"`
	Repo      string  `json:"repo"`
	Old       Verdict `json:"old"`
	// New is set unless the status is Unknown. Reasons then names the first fact
	// that is missing, and Possible has the verdicts, if the log narrows them down.
	New      *Verdict  `json:"new"`
	Possible []Verdict `json:"possible"`
	Reasons  []string  `json:"reasons"`
}

// Replayer takes a log's records in order.
type Replayer struct {
	policy *policy.Policy
	basis  policy.Basis
	// bases has those of the log's policies, by hash.
	bases  map[string]policy.Basis
	scopes map[state.ScopeID]*scope
	held   map[string]*heldCall
	repos  map[name.Repo]repo
	// limiter counts calls in place of the log, for the users of whom the new policy admits others.
	limiter   *traffic.Limiter
	recounted map[uint32]bool
}

// New returns a Replayer for a log that is read from its first record.
func New(p *policy.Policy) *Replayer {
	return &Replayer{
		policy: p, basis: p.Basis(), bases: map[string]policy.Basis{}, scopes: map[state.ScopeID]*scope{},
		held: map[string]*heldCall{}, repos: map[name.Repo]repo{}, limiter: &traffic.Limiter{}, recounted: map[uint32]bool{},
	}
}

// Add takes the next record, and returns a finding if the record holds a decision.
func (r *Replayer) Add(record audit.Record) (finding Finding, isDecision bool) {
	if record.Seq%(1<<14) == 0 {
		maps.DeleteFunc(r.held, func(_ string, h *heldCall) bool { return record.TS.After(h.until) })
		for _, s := range r.scopes {
			maps.DeleteFunc(s.written, func(_ callKey, w written) bool { return record.TS.After(w.until) })
		}
	}
	if record.Phase != audit.PhaseDecision && (record.Phase != audit.PhaseIntent || record.Input == nil) { // a receipt's intent has no input
		r.follow(record)
		return Finding{}, false
	}
	c := r.newCall(record)
	c.decide()
	finding = Finding{
		Seq: c.Seq, Status: Changed, Principal: c.Principal, Run: c.Run, Tool: c.Tool, Repo: c.Repo,
		Old: c.old.Verdict, New: &c.now.Verdict, Possible: []Verdict{}, Reasons: append([]string{}, c.lacks[:min(len(c.lacks), 1)]...),
	}
	if len(c.lacks) > 0 {
		finding.Status, finding.New = Unknown, nil
	} else if c.now.Decision == c.old.Decision && c.now.Rule == c.old.Rule {
		finding.Status = Unchanged
	}
	if slices.Equal(c.lacks, []string{patternAdded}) {
		finding.Possible = []Verdict{c.now.Verdict, {Decision: policy.Deny, Rule: policy.RuleSecrets}}
	}
	return finding, true
}

// follow takes a record of what GitHub, an operator or the daemon did.
func (r *Replayer) follow(record audit.Record) {
	what := record.Rule
	if record.Phase == audit.PhaseOperator && record.Decision == string(policy.Allow) {
		what = record.Tool
	}
	switch what {
	case audit.EventStart, audit.ActionReload:
		var basis policy.Basis
		if json.Unmarshal(record.Input, &basis) == nil {
			r.bases[record.Policy] = basis
		}
		if what == audit.EventStart { // rates are counted in memory
			r.limiter, r.recounted = &traffic.Limiter{}, map[uint32]bool{}
		}
	case audit.ActionRunStart:
		r.start(record, callerOf(record))
	case audit.EventWorkspace:
		r.start(record, named(record))
	case audit.ActionFollowUp:
		r.followUp(record)
	case audit.ActionRunEnd, audit.EventRunExpired:
		delete(r.scopes, state.ScopeID(record.Run))
	case audit.ActionReset:
		r.scope(named(record)).clear()
	case audit.EventLabelsExpired:
		if s, window := r.scope(named(record)), r.basis.Window; window > 0 && window <= r.bases[record.Policy].Window {
			s.clear()
		} else {
			s.differs = true
		}
	case audit.ActionDeny:
		delete(r.held, record.Approval)
	case audit.EventHeldVoid:
		if h := r.held[record.Approval]; h != nil {
			h.pending, h.logged = h.pending && !h.behind, false
		}
	case audit.EventFlood:
		for _, s := range r.scopes {
			if s.uid == callerOf(record).UID && r.recounted[s.uid] { // the new policy may have admitted them
				s.differs, s.unsureLabels = true, dependsOn(record, "calls were refused without a record of their own")
			}
		}
	}
	if record.Phase == audit.PhaseOutcome && record.Decision != string(policy.Allow) && record.Rule != string(github.OutcomeUnknown) {
		r.failed(record)
	}
}
