package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// Of returns the tools that a role may call.
func Of(p *policy.Policy, role policy.Role) []*Tool {
	return slices.DeleteFunc(slices.Clone(All()), func(tool *Tool) bool {
		return !slices.Contains(role.Tools, tool.Name) || tool.Name == policy.MergeTool && !p.PullRequests.AllowMerge
	})
}

// sheet is what an agent may do, in short lines.
type sheet struct {
	strings.Builder
	policy    *policy.Policy
	role      policy.Role
	facts     policy.Facts
	followUps []state.FollowUp
}

func (s *sheet) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

func (s *sheet) list(title string, items []string) {
	if len(items) > 0 {
		s.line("%s: %s", title, strings.Join(items, ", "))
	}
}

// Permissions is the result of describe_permissions. What changes comes first, in case the end is cut.
func Permissions(p *policy.Policy, principal string, facts policy.Facts, followUps []state.FollowUp) string {
	s := &sheet{policy: p, followUps: followUps, role: p.Principals[principal].Role, facts: facts}
	limits, usage := p.Limits, facts.Usage
	s.line("You are principal %s, with role %s.", principal, s.role.Name)
	if s.policy.Mode == policy.ModeDryRun {
		s.line("Every write is only a preview (mode: dry_run).")
	}
	s.line("Writes left: %d of %d per %s. Calls waiting for approval: %d.", max(limits.MaxWrites-usage.Writes, 0), limits.MaxWrites, s.facts.BudgetPeriod(), usage.Pending)
	s.labels()
	s.run()
	s.places()

	var names []string
	for _, tool := range Of(p, s.role) {
		names = append(names, tool.Name)
	}
	s.list("Tools", names)
	s.list("Your role needs approval for", s.role.RequireApproval)
	perMinute, _ := s.policy.RateLimits.For("")
	s.line("Limits: %d files and %d bytes per commit, %d characters per text, files of %d bytes, about %d calls a minute per tool.",
		limits.MaxFiles, limits.MaxCommitBytes, limits.MaxTextChars, limits.MaxFileBytes, perMinute)
	denyRead, denyWrite, allowRead, allowWrite := s.policy.Paths.Describe()
	s.line("Files that hold credentials cannot be read. Those, and the files that configure CI, hooks and agents, cannot be written.")
	s.list("Nor may you read or write", denyRead)
	s.list("Nor may you write", denyWrite)
	s.list("Readable all the same", allowRead)
	s.list("Writable all the same", allowWrite)
	return strings.TrimSpace(s.String())
}

func (s *sheet) labels() {
	labels := s.facts.Labels
	var private, untrusted []string
	for _, source := range labels.Private {
		private = append(private, source.Place())
	}
	for _, source := range labels.Untrusted {
		untrusted = append(untrusted, source.String())
	}
	s.list("Label private: you cannot write to public repositories, having touched", private)
	if isLimited(s.policy, *labels) {
		s.list("Label untrusted, limited to "+labels.Untrusted[0].Repo.String()+": "+limitedMeans(s.policy)+", having read", untrusted)
	} else {
		s.list("Label untrusted: "+untrustedMeans(s.policy)+", having read", untrusted)
	}
	for _, f := range s.followUps {
		s.line("%s", FollowUpMeans(f))
	}
	if labels.IsZero() {
		s.line("Labels: none.")
	}
	if !labels.IsPrivate() && !s.facts.Run.IsPublic() {
		s.line("Once you touch a non-public repository, you cannot write to public ones.")
	}
	switch {
	case s.role.TrustedOnly:
		s.line("Outsiders' text is withheld from every read.")
	case labels.IsFullyUntrusted():
	case s.policy.Flow.Outsiders == policy.OutsidersShown:
		s.line("Once you read an outsider's text, %s; trusted_only withholds such text.", untrustedMeans(s.policy))
	default:
		s.line("Lists and threads leave out outsiders' items. Once you read one, by its number or with trusted_only: false, %s.", untrustedMeans(s.policy))
	}
	switch {
	case s.role.TrustedOnly || labels.IsUntrusted():
	case s.policy.Flow.OwnCI == policy.OwnCIContinues:
		s.line("Once you read the output of a repository's own CI, %s. Any other job log counts as an outsider's text.", limitedMeans(s.policy))
	default:
		s.line("A job log counts as an outsider's text.")
	}
	if labels.IsUntrusted() && (isLimited(s.policy, *labels) || len(s.followUps) > 0 || s.facts.Run != nil && !s.role.Unattended.IsZero()) {
		s.line("To need no approval, a comment or body may have, outside code, no slash command, no image, no mention but of people on its thread, and no link beyond %s.",
			strings.Join(append([]string{"the repository"}, s.role.Unattended.LinkHosts...), ", "))
	}
}

func (s *sheet) run() {
	usage := s.facts.Usage
	run, granted := s.facts.Run, s.role.Unattended
	if run == nil {
		return
	}
	if run.Grant != nil {
		s.line("This run may also commit to %s in %s.", run.Grant.Branch, run.Grant.Repo)
	}
	labels := cmp.Or(strings.Join(granted.Labels, ", "), "none")
	if run.Trigger != nil {
		s.line("This run answers %s#%d.", run.Trigger.Repo, run.Trigger.Number)
	}
	if run.IsPublic() && run.Trigger == nil {
		s.line("This job's log is public, so non-public repositories are out of reach.")
	} else if run.IsPublic() {
		s.line("That is public, so non-public repositories are out of reach.")
	}
	if run.Trigger != nil && !granted.IsZero() {
		s.line("Left to use there without approval: comments %d, reviews %d, labels %s.", max(granted.Comments-usage.Comments, 0), max(granted.Reviews-usage.Reviews, 0), labels)
	}
	if granted.Threads > 0 && !granted.IsZero() {
		s.line("Without approval you may answer %d more threads in this run's repository, after reading each by its number: comments %d, reviews %d, labels %s.",
			max(granted.Threads-usage.Threads, 0), granted.Comments, granted.Reviews, labels)
	}
}

func (s *sheet) places() {
	if !s.facts.Run.IsPublic() { // it could publish a private repository's name
		s.list("Repositories", s.policy.Repos.Allow.Strings())
		s.list("Read-only", s.policy.Repos.ReadOnly.Strings())
		if slices.Contains(s.role.Tools, policy.FetchTool) {
			s.list("git works under \"repoward exec\" for", s.policy.Repos.Git.Strings())
		}
		for _, narrowed := range s.role.Repos {
			s.list("Your role is limited to", narrowed.Strings())
		}
	}
	s.line("Branches that you write must start with %s.", s.policy.Branches.Prefixes())
	s.list("Pull requests may go into", s.policy.PullRequests.AllowedBases.Strings())
	if s.policy.PullRequests.ForceDraft {
		s.line("Pull requests open as drafts.")
	}
}
