package policy

import (
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/name"
)

// The rules on where a call may go: repository, branch, base and path.

// PublicOnly reports whether repo is in reach only while it is public, because
// nothing but a pattern with * as the owner grants it.
func (p *Policy) PublicOnly(repo name.Repo) bool {
	return !p.Repos.Allow.Match(repo) && !p.Repos.ReadOnly.MatchNamed(repo)
}

func (j *judgement) checkRepo() {
	repos, repo := j.policy.Repos, j.req.Repo
	if repo.IsZero() {
		return
	}
	outsideRole := slices.IndexFunc(j.principal.Role.Repos, func(list RepoPatterns) bool { return !list.Match(repo) })
	switch {
	case repos.Deny.Match(repo):
		j.deny(RuleRepoDeny, "%s is denied by the policy. Work without it.", repo)
	case outsideRole >= 0:
		j.deny(RuleRepoAllow, "%s is outside role %s, which is limited to: %s.", repo, j.principal.Role.Name, j.named(j.principal.Role.Repos[outsideRole]))
	case !repos.Allow.Match(repo) && !repos.ReadOnly.Match(repo):
		j.deny(RuleRepoAllow, "%s is not allowed. Allowed: %s. Read-only: %s.", repo, j.named(repos.Allow), j.named(repos.ReadOnly))
	case j.req.Write && repos.ReadOnly.MatchNamed(repo), j.req.Write && !repos.Allow.Match(repo):
		j.deny(RuleRepoReadOnly, "%s may be read but not written.", repo)
	case j.foundNotPublic() && j.policy.PublicOnly(repo):
		// One answer for private and missing, or it would confirm a guessed name.
		j.deny(RuleRepoAllow, "%s is not a public repository, and the policy does not name it.", repo)
	}
}

// named lists repositories for a message, but not to a run that could publish a private one's name.
func (j *judgement) named(repos RepoPatterns) string {
	if j.facts.Run.IsPublic() {
		return "not shown to a public run"
	}
	return listed(repos.Strings())
}

func (j *judgement) foundNotPublic() bool {
	return j.facts.RepoMissing || j.facts.Repo != nil && j.facts.Repo.Visibility != Public
}

// protects reports whether the policy or the repository's default forbids writing a branch.
func (j *judgement) protects(branch name.Branch) bool {
	return j.policy.Branches.Protected.Match(branch) ||
		j.facts.Repo != nil && strings.EqualFold(branch.String(), j.facts.Repo.DefaultBranch.String())
}

func (j *judgement) checkBranch() {
	branch, change, prefix := j.effects.Branch, j.facts.Change, j.policy.Branches.Prefixes()
	switch {
	case branch.IsZero():
	case j.protects(branch) || change != nil && change.Branch != nil && change.Branch.Protected:
		j.deny(RuleProtected, "%s is protected. Use a new branch that starts with %s, and a pull request.", branch, prefix)
	case !j.policy.Branches.IsAgents(branch) && (!j.effects.CommitOnly || !j.isGranted(branch)):
		j.deny(RuleAgentPrefix, "%s is not an agent's branch. Use one that starts with %s.", branch, prefix)
	}
	if change == nil || change.Rerun == nil {
		return
	}
	if branch := change.Rerun.Branch; !j.policy.Branches.IsAgents(branch) && !j.isGranted(branch) || j.protects(branch) {
		j.hold(RuleAgentPrefix, "The workflow run is not of a branch under %s, so it may deploy or run an outsider's code.", prefix)
	}
}

func (j *judgement) checkPullRequest() {
	if change := j.facts.Change; change != nil && change.Merge != nil {
		j.checkBase(change.Merge.Base)
	}
	switch {
	case !j.effects.OpensPull:
	case !j.effects.Base.IsZero():
		j.checkBase(j.effects.Base)
	case j.facts.Repo != nil:
		j.checkBase(j.facts.Repo.DefaultBranch)
	}
}

func (j *judgement) checkBase(base name.Branch) {
	switch allowed := j.policy.PullRequests.AllowedBases; {
	case len(allowed.Strings()) > 0 && !allowed.Match(base):
		j.deny(RuleAllowedBases, "The pull request's base must be one of: %s.", listed(allowed.Strings()))
	case len(allowed.Strings()) == 0 && j.facts.Repo != nil && base != j.facts.Repo.DefaultBranch:
		j.deny(RuleAllowedBases, "The pull request's base must be the default branch.")
	}
}

func (j *judgement) checkPaths() {
	paths := j.policy.Paths
	for _, path := range j.effects.Writes {
		if pattern, denied := paths.WriteDeniedBy(path.String()); denied {
			j.deny(RuleDenyWrite, "%s may not be written (it matches %s). Leave it out and say what a person should change.", path, pattern)
		}
	}
	for _, path := range j.effects.Reads {
		if pattern, denied := paths.ReadDeniedBy(path.String()); denied {
			j.deny(RuleDenyRead, "%s may not be read (it matches %s). Work without it.", path, pattern)
		}
	}
	if opened := j.facts.Opened; opened != nil {
		for _, path := range opened.Paths {
			// The name may be an outsider's words.
			if pattern, denied := paths.ReadDeniedBy(path); denied {
				j.deny(RuleDenyRead, "The call opened a file that may not be read (it matches %s). Work without it.", pattern)
			}
		}
	}
	if j.facts.Change == nil || j.facts.Change.Merge == nil {
		return
	}
	merge := j.facts.Change.Merge
	if merge.Incomplete {
		j.deny(RuleDenyWrite, "The pull request changes too many files to check their paths. Ask a person to merge it.")
	}
	for _, path := range merge.Paths {
		// The pattern is ours to show; a fork's file name is not.
		if pattern, denied := paths.WriteDeniedBy(path); denied {
			j.deny(RuleDenyWrite, "The pull request changes a path that matches %s. Ask a person to merge it.", pattern)
			return
		}
	}
}
