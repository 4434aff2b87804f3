package github

import (
	"context"

	"github.com/repoward/repoward/pkg/name"
)

// RequiredChecks names the checks that must pass before a merge into a branch.
type RequiredChecks struct {
	Names []string
	// Complete is false if GitHub did not tell of the rulesets or of the branch's protection.
	Complete bool
}

type protectedBranch struct {
	Protected  bool `json:"protected"`
	Protection *struct {
		Checks struct {
			Contexts []string `json:"contexts"`
		} `json:"required_status_checks"`
	} `json:"protection"`
}

// RequiredChecks asks only for what GitHub shows to anyone who can read the repository.
func (r *Repo) RequiredChecks(ctx context.Context, branch name.Branch) RequiredChecks {
	rules, rulesErr := r.BranchRules(ctx, branch)
	var required RequiredChecks
	for _, rule := range rules {
		for _, check := range rule.Parameters.RequiredChecks {
			required.Names = append(required.Names, check.Context)
		}
	}
	found, _, err := get[protectedBranch](ctx, r, "branch "+branch.String(), r.path("branches", escapeRef(branch.String())), nil)
	if err == nil && found.Protection != nil {
		required.Names = append(required.Names, found.Protection.Checks.Contexts...)
	}
	required.Complete = rulesErr == nil && err == nil && (found.Protection != nil || !found.Protected)
	return required
}
