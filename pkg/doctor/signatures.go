package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
)

const signatures subject = "signatures"

// checkSignatures says nothing unless a ruleset requires signatures on the default branch, or on agents' branches.
func (d *Daemon) checkSignatures(ctx context.Context, repo *github.Repo, defaultBranch name.Branch, credential github.Credential) []Check {
	requires := func(branch name.Branch) bool {
		rules, _ := repo.BranchRules(ctx, branch) // the ruleset check reports a failure
		return rules.RequireSignatures()
	}
	var where []string
	for _, prefix := range d.Policy.Branches.AgentPrefixes {
		if sample, err := name.ParseBranch(prefix + "doctor"); err == nil && requires(sample) {
			where = append(where, prefix+"*")
		}
	}
	refuses := "GitHub refuses"
	if len(where) == 0 {
		refuses = "GitHub may refuse to merge"
	}
	if requires(defaultBranch) {
		where = slices.Insert(where, 0, defaultBranch.String())
	}
	if len(where) == 0 {
		return nil
	}
	const required = "%s: a ruleset requires signed commits on %s. "
	const pushes = "%s what git push sends, unless the agent's git signs it with a key that GitHub knows."
	fix, on := "Have agents commit with github_commit_files, or give their git a signing key.", strings.Join(where, " and ")
	if credential.App {
		return []Check{signatures.is(Warn, fix, required+"GitHub signs all that the tools commit. "+pushes, repo.Name(), on, refuses)}
	}
	return []Check{signatures.is(Warn, fix+" With a GitHub App, executable files are signed too.",
		required+"GitHub signs what the tools commit, unless that touches an executable file or is over %d MiB. %s such a commit. "+pushes,
		repo.Name(), on, github.MaxSignedBytes>>20, refuses, refuses)}
}
