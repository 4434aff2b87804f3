// Package inspect works out what a call's writes would do, from the writes
// themselves and from GitHub. It gives the rules their facts and the approver a
// preview, and takes no fact from the tool that made the writes.
package inspect

import (
	"context"
	"io"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// Plan is what a tool makes of its arguments.
type Plan struct {
	// Writes are sent in order. With none, GitHub already is as the call asks.
	Writes []effect.Write
	// Summary is one line, without any text that the log may not hold. Done is
	// the result's text once the last write has landed. Both may hold DiffSize.
	Summary, Done string
	// Context and Warnings are shown only to an operator.
	Context  []state.Section
	Warnings []string
	// Pins are what an approval takes for granted, beyond the writes and the head of their branch.
	Pins state.Pins
	// Existing stands in for what would have landed, when there are no writes.
	Existing state.Landed
	// Files are the versions that its commit leaves.
	Files []state.FileVersion
}

// DiffSize stands for words such as "2 files (+3 -1)". No name can hold it.
const DiffSize = "\x00"

// Pin adds a condition of the plan's approval.
func (p *Plan) Pin(name, value string) { p.Pins = append(p.Pins, state.Pin{Name: name, Value: value}) }

// AddContext adds a text for the operator.
func (p *Plan) AddContext(title, text string) {
	p.Context = append(p.Context, state.Section{Title: title, Text: text})
}

// Call is what Review needs to know besides the plan.
type Call struct {
	Inspector
	Repo   *Repo
	Policy *policy.Policy
	Role   policy.Role
	Run    *policy.RunFacts
	Labels flow.Labels
	// Held are the pins of the held call that is being carried out, if any.
	Held state.Pins
	// Authored returns how many of a repository's commits repoward wrote for this principal.
	Authored func(repo int64, commits []name.SHA) (int, error)
}

// Proposal is a plan that is ready to be judged, previewed, held or sent.
type Proposal struct {
	// Change holds the writes, as they would be sent, and the facts about them.
	Change policy.Change
	// LargestFile is the size of the largest file whose content had to be checked.
	LargestFile   int
	Summary, Done string
	Warnings      []string
	Sections      []state.Section
	Pins          state.Pins
	// Origin is that of any repository content in the sections that a dry run shows.
	Origin   policy.Origin
	Existing state.Landed
	Files    []state.FileVersion
	// Leaves is set, once the proposal is complete, if another call can build on it. Head is zero unless that is known already.
	Leaves *state.Leaves
	Head   name.SHA

	// complete adds the sections that cost too much to make unless an operator will see them.
	complete func(context.Context) error
	// Pack, if set, writes the objects that must be stored with the held call.
	Pack func(io.Writer) error
}

// Complete makes the proposal ready to be held.
func (p *Proposal) Complete(ctx context.Context) error {
	if p.complete == nil {
		return nil
	}
	return p.complete(ctx)
}
