package policy

import (
	"cmp"
	"encoding/json"

	"github.com/repoward/repoward/pkg/flow"
)

// Input is what an audit record keeps of a decision, so that it can be made
// again under another policy. Its JSON form is a stored format.
type Input struct {
	Request Request `json:"request"`
	Facts   Facts   `json:"facts"`
	Stage   Stage   `json:"stage"`
	// Decision and Rule are Decide's, or for a call that ended sooner "allow" if Precheck passed it.
	// The record's own differ when the call failed, or was answered with an earlier call's result.
	Decision Decision `json:"decision"`
	Rule     Rule     `json:"rule,omitzero"`
	Waiver   Waiver   `json:"waiver,omitzero"`
	// TrustedOnly says that the caller asked for outsiders' text to be withheld.
	TrustedOnly bool `json:"trusted_only,omitzero"`
	// Unfiltered says that it asked for that text to be shown.
	Unfiltered bool `json:"unfiltered,omitzero"`
	// Workspace is the folder that the scope belongs to, if any.
	Workspace string `json:"workspace,omitzero"`
	// Shown has each distinct origin of the text that the result held, and
	// Withheld those that were kept out of it.
	Shown    []Origin `json:"shown,omitempty"`
	Withheld []Origin `json:"withheld,omitempty"`
	// Gained is what the call added to its scope's labels, whether or not they had it already.
	Gained flow.Labels `json:"gained,omitzero"`
	// PageBytes is the length of the content that was shown, and More says that a cursor came with it.
	PageBytes int  `json:"page_bytes,omitzero"`
	More      bool `json:"more,omitzero"`
	// Resumed says that this is a held call being carried out, under the labels that it was held with.
	Resumed bool `json:"resumed,omitzero"`
	// Overtaken says that another call labelled the scope while this one was with GitHub.
	Overtaken bool `json:"overtaken,omitzero"`
	// OmittedBytes is set, to the length of the whole, in an Outline.
	OmittedBytes int `json:"omitted_bytes,omitzero"`
}

// Outline returns what is kept of an input that is too large to record: who
// called which tool where, and what came of it.
func (in Input) Outline(wholeBytes int) Input {
	req := in.Request
	in.Request = Request{UID: req.UID, Group: req.Group, Tool: req.Tool, Repo: req.Repo, Write: req.Write, DryRun: req.DryRun, Effects: Effects{Merges: req.Merges}}
	in.Facts.Change, in.Shown, in.Withheld, in.OmittedBytes = nil, nil, nil, wholeBytes
	return in
}

// Stage is how far a call had come when it was last decided.
type Stage string

// The stages, in order.
const (
	// StageCaller: the arguments had not been read.
	StageCaller Stage = "caller"
	// StageStatic: GitHub had not been asked.
	StageStatic Stage = "static"
	// StageRepo: GitHub had been asked about the repository, but the tool had not done its work.
	StageRepo Stage = "repo"
	// StageFull: every fact was in.
	StageFull Stage = "full"
)

// ParseInput decodes a record's input, or returns the zero Input. Older records
// have no Change.Effects: their request has those, and their change the branch's facts.
func ParseInput(recorded []byte) (in Input) {
	if json.Unmarshal(recorded, &in) != nil {
		return Input{}
	}
	if change := in.Facts.Change; change != nil && change.Effects == nil {
		var older struct{ Facts struct{ Change BranchFacts } }
		_ = json.Unmarshal(recorded, &older) // it was just decoded
		if change.Effects, change.Branch = new(in.Request.Effects), &older.Facts.Change; in.Resumed {
			in.Facts.Usage = &cmp.Or(in.Facts.Run, &RunFacts{}).Drawn
		}
	}
	return in
}
