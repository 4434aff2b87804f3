package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeLabels is the probe of each write of SetLabels.
const ProbeLabels state.ProbeKind = "labels"

func init() { finders[ProbeLabels] = finder{find: findLabels} }

// SetLabels returns one write that adds labels, and one for each removal. Each is harmless to repeat.
func SetLabels(number int, add, remove []string) (writes []effect.Write) {
	if len(add) > 0 {
		writes = append(writes, addLabels{number, add})
	}
	for i, label := range remove {
		writes = append(writes, removeLabel{number, label, state.Probe{Kind: ProbeLabels, Number: number, Add: add, Remove: remove[:i+1]}})
	}
	return writes
}

type addLabels struct {
	number int
	labels []string
}

func (op addLabels) Footprint() effect.Footprint {
	return effect.Footprint{Thread: op.number, Labels: op.labels, Answer: effect.AnswerLabels}
}

func (op addLabels) Marked(flow.Level) effect.Write { return op }

func (op addLabels) stage(_ context.Context, r *Repo) (staged, error) {
	req := request{what: "the labels of #" + itoa(op.number), method: http.MethodPost, path: r.path("issues", itoa(op.number), "labels"), body: map[string][]string{"labels": op.labels}}
	return staged{state.Probe{Kind: ProbeLabels, Number: op.number, Add: op.labels}, func(ctx context.Context) (state.Landed, error) {
		labels, _, err := do[[]Label](ctx, r, req)
		if err != nil {
			return state.Landed{}, err
		}
		if dropped := LabelsLacking(*labels, op.labels); len(dropped) > 0 {
			return state.Landed{}, Errorf(LabelsDropped, "GitHub did not add %q; repoward's credential may lack permission. No label was removed. Do not try again.", dropped)
		}
		return state.Landed{Number: op.number}, nil
	}}, nil
}

type removeLabel struct {
	number int
	label  string
	// probe covers the earlier writes too, since the journal keeps only the last one's.
	probe state.Probe
}

func (op removeLabel) Footprint() effect.Footprint {
	return effect.Footprint{Thread: op.number, Labels: []string{op.label}, Unlabels: true, Answer: effect.AnswerLabels}
}

func (op removeLabel) Marked(flow.Level) effect.Write { return op }

func (op removeLabel) stage(_ context.Context, r *Repo) (staged, error) {
	// Escaped dots keep a label named ".." from becoming a path step.
	path := r.path("issues", itoa(op.number), "labels", strings.ReplaceAll(url.PathEscape(op.label), ".", "%2E"))
	return staged{op.probe, func(ctx context.Context) (state.Landed, error) {
		_, _, err := do[noReply](ctx, r, request{what: "the labels of #" + itoa(op.number), method: http.MethodDelete, path: path})
		if Is(err, NotFound) { // the label was not there, or the credential may not remove it
			var issue *Issue
			if issue, err = r.Issue(ctx, op.number); err == nil && len(LabelsLacking(issue.Labels, []string{op.label})) == 0 {
				err = Errorf(LabelsDropped, "GitHub did not remove %q; repoward's credential may lack permission. Do not try again.", op.label)
			}
		}
		return state.Landed{Number: op.number}, err
	}}, nil
}

func findLabels(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	issue, err := r.Issue(ctx, p.Number)
	if err != nil || len(LabelsLacking(issue.Labels, p.Add)) > 0 || len(LabelsLacking(issue.Labels, p.Remove)) < len(p.Remove) {
		return Sighting{}, err
	}
	return sighted(state.Landed{Number: p.Number, URL: issue.HTMLURL}), nil
}

// LabelsLacking returns those of wanted that are not among have. GitHub ignores case in labels.
func LabelsLacking(have []Label, wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(want string) bool {
		return slices.ContainsFunc(have, func(label Label) bool { return strings.EqualFold(label.Name, want) })
	})
}
