package github

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/name"
)

// BranchWrite is a way to write a branch.
type BranchWrite int

// The ways to write a branch.
const (
	Creating BranchWrite = iota
	Committing
	Deleting
	Rewriting
)

// refusingRules are the types of rule that stop a write by anyone who cannot
// bypass them. Those that say only what a commit must look like, such as
// required_signatures, often cover every branch and are left to GitHub.
var refusingRules = map[BranchWrite][]string{
	Creating:   {"creation", "required_status_checks", "required_deployments", "workflows"},
	Committing: {"update", "pull_request", "merge_queue", "required_status_checks", "required_deployments", "workflows", "code_scanning"},
	Deleting:   {"deletion"},
	Rewriting:  {"non_fast_forward"},
}

// maxRulePages bounds a branch's rules to 1,000.
const maxRulePages = 10

type branchRule struct {
	Type       string `json:"type"`
	Parameters struct {
		SparesCreation bool     `json:"do_not_enforce_on_create"`
		MergeMethods   []string `json:"allowed_merge_methods"`
		RequiredChecks []struct {
			Context string `json:"context"`
		} `json:"required_status_checks"`
	} `json:"parameters"`
}

// BranchRules are the rules that active rulesets put on a branch, whether or not the credential may bypass them.
type BranchRules []*branchRule

// Forbid reports whether the rules would refuse the write to someone who cannot bypass them.
func (rules BranchRules) Forbid(write BranchWrite) bool {
	return slices.ContainsFunc(rules, func(rule *branchRule) bool {
		return slices.Contains(refusingRules[write], rule.Type) && (write != Creating || !rule.Parameters.SparesCreation)
	})
}

// RequireSignatures reports whether the branch takes only signed commits.
func (rules BranchRules) RequireSignatures() bool {
	return slices.ContainsFunc(rules, func(rule *branchRule) bool { return rule.Type == "required_signatures" })
}

// BranchRules returns the rules of a branch, which need not exist. It fails rather than miss one.
func (r *Repo) BranchRules(ctx context.Context, branch name.Branch) (BranchRules, error) {
	rules, err := r.branchRules(ctx, branch)
	switch {
	case hasNoRulesets(err):
		return nil, nil
	case rules.More:
		return nil, Errorf(TooLarge, "Branch %s has too many rules to check. Do not try again.", branch)
	}
	return rules.Items, err
}

// hasNoRulesets recognises an Enterprise Server from before rulesets, and a private repository whose plan lacks them.
func hasNoRulesets(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return answered(err, NotFound) || ok && !IsTransient(err) && strings.HasPrefix(refusal.Said, "Upgrade to GitHub")
}

func (r *Repo) branchRules(ctx context.Context, branch name.Branch) (Page[branchRule], error) {
	return getAll[branchRule](ctx, r, "the rules of branch "+branch.String(), r.path("rules", "branches", escapeRef(branch.String())), nil, maxRulePages)
}

// RulesetStopsPushes reports whether an active ruleset requires pull requests on a branch, or restricts its updates.
func (r *Repo) RulesetStopsPushes(ctx context.Context, branch name.Branch) (bool, error) {
	rules, err := r.branchRules(ctx, branch)
	return slices.ContainsFunc(rules.Items, func(r *branchRule) bool { return r.Type == "pull_request" || r.Type == "update" }), err
}
