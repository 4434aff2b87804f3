package daemon

import (
	"cmp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// An agent may have read private repositories that its approver does not cover. The approver learns
// that it has, and not which. What the agent would send is always shown as it is.

const (
	hiddenPlace = "a non-public repository that you do not cover"
	hiddenText  = "The details name " + hiddenPlace + ". An operator can see them."
)

var hiddenReasons = map[policy.Rule]string{
	policy.RulePrivateToPrivate: "The agent has touched " + hiddenPlace + ", whose readers may differ from those of this one.",
	policy.RuleUntrusted:        "The agent has read text that an outsider could have written.",
}

// hidden are the sources of a private label that an approver does not cover.
type hidden []flow.Source

func hiddenFrom(approver policy.Approver, labels flow.Labels) hidden {
	return slices.DeleteFunc(slices.Clone(labels.Private), func(source flow.Source) bool { return approver.Covers(source.Repo) })
}

// text returns a text of repoward's, or instead if that names something hidden.
func (h hidden) text(text, instead string) string {
	if slices.ContainsFunc(h, func(source flow.Source) bool { return strings.Contains(text, source.Place()) }) {
		return instead
	}
	return text
}

func (h hidden) has(source flow.Source) bool {
	return slices.ContainsFunc(h, func(private flow.Source) bool {
		return private.Place() == source.Place() || private.RepoID != 0 && private.RepoID == source.RepoID // it may have been renamed
	})
}

func (h hidden) sources(sources []flow.Source) (shown []flow.Source) {
	for _, source := range sources {
		if h.has(source) {
			source = flow.Source{What: hiddenPlace, Tool: source.Tool, At: source.At}
		}
		shown = append(shown, source)
	}
	return shown
}

func asSeenBy(approver policy.Approver, held state.Approval) state.Approval {
	h := hiddenFrom(approver, held.Labels)
	h = append(h, slices.DeleteFunc(slices.Clone(held.Labels.Untrusted), func(source flow.Source) bool { return !h.has(source) })...)
	held.Labels.Private, held.Labels.Untrusted = h.sources(held.Labels.Private), h.sources(held.Labels.Untrusted)
	held.Reasons = slices.Clone(held.Reasons)
	for i, reason := range held.Reasons {
		held.Reasons[i].Message = h.text(reason.Message, cmp.Or(hiddenReasons[reason.Rule], hiddenText))
	}
	if held.Result != nil {
		held.Result = new(*held.Result)
		held.Result.Text = h.text(held.Result.Text, hiddenText)
	}
	return held
}

func decidedAsSeenBy(approver policy.Approver, d guard.Decided) guard.Decided {
	h := hiddenFrom(approver, d.Labels)
	for _, list := range [][]state.Approval{d.Ahead, d.Settled} {
		for i, held := range list {
			h, list[i] = append(h, hiddenFrom(approver, held.Labels)...), asSeenBy(approver, held)
		}
	}
	d.Approval, d.Result.Text = asSeenBy(approver, d.Approval), h.text(d.Result.Text, hiddenText)
	return d
}
