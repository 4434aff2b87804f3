package tools

import (
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// Notice words what a result changes for an agent, from its scope's labels and live follow-ups before and after.
func Notice(p *policy.Policy, before, after state.Scope) string {
	var lines []string
	was, is := before.Labels, after.Labels
	if is.IsPrivate() && !was.IsPrivate() {
		lines = append(lines, "This repository is not public, so from now on you cannot write to public ones.")
	}
	switch {
	case isLimited(p, is) && !was.IsUntrusted():
		lines = append(lines, "This result has, or follows from, the output of this repository's CI, so from now on "+limitedMeans(p)+".")
	case is.IsFullyUntrusted() && !was.IsFullyUntrusted():
		lines = append(lines, "This result has text that an outsider could have written, so from now on "+untrustedMeans(p)+".")
	}
	if len(after.FollowUps) < len(before.FollowUps) {
		lines = append(lines, "This result has new text from outside, which ends your follow-up.")
	}
	return strings.Join(lines, "\n")
}

func isLimited(p *policy.Policy, labels flow.Labels) bool {
	return labels.LimitedTo != 0 && p.Flow.OwnCI == policy.OwnCIContinues
}

func untrustedMeans(p *policy.Policy) string {
	if p.Flow.OnUntrusted == policy.UntrustedIsDenied {
		return "your writes are denied"
	}
	return "your writes need approval"
}

func limitedMeans(p *policy.Policy) string {
	return "you can still commit to its agent branches, work on their pull requests and re-run their CI; elsewhere " + untrustedMeans(p)
}

// FollowUpMeans words a follow-up for the agent that has it.
func FollowUpMeans(f state.FollowUp) string {
	return fmt.Sprintf("Follow-up: until %s UTC you need no approval to carry on with branch %s of %s, its pull request and its CI. Reading anything else that is new from outside ends that.",
		day(f.Until), f.Branch, f.Repo)
}
