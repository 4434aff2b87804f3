package tools

import (
	"fmt"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/state"
)

// The names of pins. They are stored with held calls.
const (
	pinBase    = "base branch"
	pinTitle   = "title"
	pinBody    = "body"
	pinSteps   = "list of steps"
	pinComment = "comment to rewrite"
	pinDraft   = "draft"
	pinAttempt = "attempt"
)

func newPlan(summary, done string, writes ...effect.Write) *inspect.Plan {
	return &inspect.Plan{Summary: summary, Done: done, Writes: writes}
}

// alreadySo is the plan for a call that has nothing left to do.
func alreadySo(existing state.Landed, format string, args ...any) *inspect.Plan {
	text := "Nothing to do: " + fmt.Sprintf(format, args...)
	return &inspect.Plan{Summary: text, Done: text + ".", Existing: existing}
}

// Preview renders a proposal for the agent that asked for a dry run.
func Preview(title string, p *inspect.Proposal) *Report {
	report := &Report{Title: title}
	for _, section := range p.Sections {
		if !section.OperatorOnly {
			origin := fromRepo("a preview")
			if section.Diff {
				origin = p.Origin
			}
			report.add(origin).say("%s:\n", section.Title).quote(redacted, section.Text)
		}
	}
	return report
}
