package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// markPins say that the approver saw the texts with the mark of an untrusted scope, so that they are sent with it.
var markPins = map[flow.Level]state.Pin{flow.Untrusted: {Name: "provenance", Value: "marked untrusted"}, flow.Limited: {Name: "provenance", Value: "marked limited"}}

// review is a proposal in the making.
type review struct {
	Call
	Proposal
	// writes are as they would be sent, and footprints are theirs.
	writes     []effect.Write
	footprints []effect.Footprint
	// size is what DiffSize stands for.
	size string
	// marks is the level whose mark the texts get, and texts are the agent's own words in comments, titles and bodies.
	marks flow.Level
	texts []string
}

// Review turns a plan into a proposal. Beside an error, the proposal has only LargestFile.
func Review(ctx context.Context, call Call, plan *Plan) (*Proposal, error) {
	r := &review{Call: call, Proposal: Proposal{
		Summary: plan.Summary, Done: plan.Done, Warnings: slices.Clone(plan.Warnings), Existing: plan.Existing, Files: plan.Files,
		Origin: policy.Origin{Kind: policy.FromRepo, What: "a preview"},
	}}
	if err := r.examine(ctx, plan); err != nil {
		return &Proposal{LargestFile: r.LargestFile}, err
	}
	r.Summary, r.Done = strings.ReplaceAll(r.Summary, DiffSize, r.size), strings.ReplaceAll(r.Done, DiffSize, r.size)
	return &r.Proposal, nil
}

func (r *review) examine(ctx context.Context, plan *Plan) error {
	info, err := r.Repo.Info(ctx)
	if err != nil {
		return err
	}
	if r.marks = r.Labels.LevelIn(info.ID); len(r.Held) > 0 && !slices.Contains(r.Held, markPins[r.marks]) {
		r.marks = flow.Trusted
	}
	if err := r.takeWrites(plan.Writes); err != nil {
		return err
	}
	r.pin("repository id", fmt.Sprint(info.ID))
	if err := r.examineBranch(ctx); err != nil {
		return err
	}
	if err := r.examineUpdatedPull(ctx); err != nil {
		return err
	}
	r.Pins = append(r.Pins, plan.Pins...)
	for _, section := range plan.Context {
		r.showOperator(section.Title, section.Text)
	}
	var labels []string
	// The last write is the point of the call, such as a proposal's pull request, so it is shown first.
	for _, f := range slices.Backward(r.footprints) {
		if err := r.examineWrite(ctx, f); err != nil {
			return err
		}
		if len(f.Labels) > 0 {
			labels = slices.Insert(labels, 0, f.LabelChange())
		}
	}
	r.show("Labels", strings.Join(labels, "\n"))
	if r.marks != flow.Trusted && (len(r.Held) > 0 || slices.ContainsFunc(r.footprints, func(f effect.Footprint) bool { return f.Posts != "" || len(f.Texts) > 0 })) {
		r.Pins = append(r.Pins, markPins[r.marks])
	}
	if err := cmp.Or(r.examineAnswer(ctx, info.ID), r.examineWork(ctx, info.ID)); err != nil {
		return err
	}
	return r.pinWrites()
}

// takeWrites examines the agent's own words, and only then marks them.
func (r *review) takeWrites(writes []effect.Write) (err error) {
	for _, write := range writes {
		f := write.Footprint()
		if reflect.ValueOf(f).IsZero() {
			return policy.Refuse(policy.RuleFactMissing, "repoward does not know what a %T touches, so it cannot allow the call. This is a bug; tell an operator.", write)
		}
		if texts := r.examineTexts(f); f.Posts != "" {
			r.texts = append(r.texts, texts...)
		}
		if r.marks != flow.Trusted {
			write = write.Marked(r.marks)
		}
		r.writes, r.footprints = append(r.writes, write), append(r.footprints, write.Footprint())
	}
	if r.Change.Effects, err = policy.EffectsOf(r.writes); err != nil {
		return err
	}
	r.Change.Nothing = len(writes) == 0 || len(writes) == 1 && r.footprints[0].Update.Is(effect.UpdateNothing)
	return nil
}

// examineWrite gathers the facts for each part of a footprint, and shows it.
func (r *review) examineWrite(ctx context.Context, f effect.Footprint) error {
	for _, part := range []struct {
		applies bool
		examine func(context.Context, effect.Footprint) error
	}{
		{f.ReplacesComment(), r.examineReplaced},
		{len(f.Texts) > 0, r.showTexts},
		{f.Update != nil, r.examineUpdate},
		{f.Commit != nil, r.examineCommit},
		{f.Push != nil, r.examinePush},
		{f.Commit != nil || f.Push != nil && !f.Creates, r.examineAutoMerge}, // a commit also lands if its new branch exists after all
		{f.Pull != nil && r.Change.Effects.Files == 0, r.examinePull},
		{f.Merge != nil, r.examineMerge},
		{f.Rerun != 0, r.examineRerun},
	} {
		if part.applies {
			if err := part.examine(ctx, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// pinWrites pins all that the approver is shown of the writes.
func (r *review) pinWrites() error {
	if r.Change.Nothing { // a held call that somebody else has carried out is done, not stale
		r.pin(state.PinWrites, r.Held.Value(state.PinWrites))
		return nil
	}
	pinned := slices.Clone(r.footprints)
	for i := range pinned {
		pinned[i].Replaces = 0                                                                // the approver is told that a comment with its key may turn up
		if commit := pinned[i].Commit; commit != nil && r.Pins.Value(state.PinBehind) != "" { // GitHub has yet to make its parent
			pinned[i].Commit = &effect.Commit{Files: commit.Files}
		}
	}
	if created := r.Held.Value(state.PinOwnBranch); created != "" { // it was approved as creating the branch
		pinned[0].Creates = true
		r.pin(state.PinOwnBranch, created)
	}
	encoded, err := json.Marshal(pinned)
	r.pin(state.PinWrites, fmt.Sprintf("%.32s", r.Digest(encoded)))
	return err
}

func (r *review) pin(name, value string) {
	r.Pins = append(r.Pins, state.Pin{Name: name, Value: value})
}

func (r *review) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *review) show(title, text string) {
	if text != "" {
		r.Sections = append(r.Sections, state.Section{Title: title, Text: text})
	}
}

func (r *review) showOperator(title, text string) {
	r.Sections = append(r.Sections, state.Section{Title: title, Text: text, OperatorOnly: true})
}

// showDiff shows a diff. The first one gives the call its size.
func (r *review) showDiff(title string, d *diff, operatorOnly bool) {
	r.size = cmp.Or(r.size, fmt.Sprintf("%s (+%d -%d)", Count(d.files, "file"), d.added, d.removed))
	r.Warnings = append(r.Warnings, d.warnings...)
	r.Sections = append(r.Sections, state.Section{Title: title, Text: d.text.String(), Diff: true, OperatorOnly: operatorOnly})
}

// Count words a number of things.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
