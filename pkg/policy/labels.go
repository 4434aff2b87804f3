package policy

import (
	"slices"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
)

// Reading is one touch of a repository, with the text that it showed. Its JSON form is a stored format.
type Reading struct {
	Repo    name.Repo `json:"repo"`
	Facts   RepoFacts `json:"facts"`
	Origins []Origin  `json:"origins,omitempty"`
}

// LabelsOf returns the labels that a reading sets.
func (p *Policy) LabelsOf(r Reading) flow.Labels {
	var found flow.Labels
	if r.Facts.Visibility != Public {
		if found.Private = []flow.Source{{Repo: r.Repo, RepoID: r.Facts.ID}}; r.Repo.IsZero() {
			found.Private[0].What = "a git remote that is not on this GitHub"
		}
	}
	worst := flow.Trusted
	for _, origin := range r.Origins {
		if level := p.LevelOf(r.Repo, r.Facts.Visibility, origin); level != flow.Trusted {
			source := flow.Source{Repo: r.Repo, What: origin.What, TitleOnly: origin.TitleOnly, OwnCI: level == flow.Limited, Thread: origin.Posting.Number()}
			if origin.Taint().Level != flow.Trusted {
				source.What += flow.SecondHand
			}
			found.Untrusted, worst = append(found.Untrusted, source), max(worst, level)
		}
	}
	if worst == flow.Limited {
		found.LimitedTo = r.Facts.ID
	}
	labels, _ := flow.Labels{}.Join(found)
	return labels
}

// Start is what a run's agent may have seen before its first call. Its JSON form is a stored format.
type Start struct {
	// PromptVouched says that the launcher trusts the prompt, or has named its
	// sender, who is then among the origins of the trigger's reading.
	PromptVouched bool      `json:"prompt_vouched,omitzero"`
	Readings      []Reading `json:"readings,omitempty"`
}

// LabelsAt returns the labels that a run starts with.
func (p *Policy) LabelsAt(start Start) flow.Labels {
	var labels flow.Labels
	if !start.PromptVouched { // workflows paste issues into prompts
		labels.Untrusted = []flow.Source{{What: "the run's prompt"}}
	}
	for _, reading := range slices.Backward(start.Readings) { // so that the trigger is named first
		labels, _ = labels.Join(p.LabelsOf(reading))
	}
	return labels
}
