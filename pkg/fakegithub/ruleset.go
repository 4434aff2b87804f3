package fakegithub

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

// Ruleset is an active branch ruleset. Its branches are reported as
// "protected", with "protection.enabled" false.
type Ruleset struct {
	// Pattern names the branches; "*" is any text.
	Pattern string
	// Rules are types of rule, such as "pull_request". "required_signatures" is met by the commits
	// that GitHub signs. No other requirement is ever met, and "commit_message_pattern" refuses every new commit.
	Rules []string
	// Reason is what a refused write (422) or merge (405) is told.
	Reason string
	// Bypass lets the credential write in spite of the rules, which are still listed.
	Bypass bool
	// SparesCreation sets do_not_enforce_on_create on "required_status_checks".
	SparesCreation bool
}

type ruleset struct {
	Ruleset
	id       int64
	branches *regexp.Regexp
}

// The types of rule that refuse each change.
var (
	stopCreation = []string{"creation", "required_status_checks", "required_deployments"}
	stopMerge    = []string{"update", "required_status_checks", "required_deployments", "merge_queue"}
	stopUpdate   = append([]string{"pull_request"}, stopMerge...)
	stopRewrite  = append([]string{"non_fast_forward"}, stopUpdate...)
	stopDeletion = []string{"deletion"}
)

// AddRules adds a ruleset.
func (r *Repo) AddRules(set Ruleset) {
	defer r.s.lock()()
	set.Rules, set.Reason = slices.Clone(set.Rules), cmp.Or(set.Reason, "A rule forbids this change.")
	r.rulesets = append(r.rulesets, ruleset{set, r.s.newID(), wildcard(set.Pattern)})
}

// ClearRules removes every ruleset.
func (r *Repo) ClearRules() {
	defer r.s.lock()()
	r.rulesets = nil
}

// AddRuleset refuses, with reason, to create, update, delete or merge into the branches that match pattern.
func (r *Repo) AddRuleset(pattern, reason string) {
	r.AddRules(Ruleset{Pattern: pattern, Rules: []string{"creation", "update", "deletion"}, Reason: reason})
}

func (r *Repo) rulesetsFor(branch string) []ruleset {
	return filter(r.rulesets, func(set ruleset) bool { return set.branches.MatchString(branch) })
}

// stopCommits returns the types of rule that refuse those of tip's commits that no branch has.
func (r *Repo) stopCommits(tip *git.Commit) []string {
	if len(r.rulesets) == 0 || tip == nil {
		return nil
	}
	return stopAdded(tip, each(r.branches(), r.tip)...)
}

// stopAdded returns the types of rule that refuse the commits that tip adds to the known ones.
func stopAdded(tip *git.Commit, known ...*git.Commit) (rules []string) {
	old := map[*git.Commit]bool{}
	for _, head := range known {
		for _, commit := range head.Log() {
			old[commit] = true
		}
	}
	for _, commit := range filter(tip.Log(), func(c *git.Commit) bool { return !old[c] }) {
		if rules = append(rules, "commit_message_pattern"); !commit.Signed {
			return append(rules, "required_signatures")
		}
	}
	return rules
}

// violation is the message with which rulesets refuse to merge head into branch, or "".
func (r *Repo) violation(branch string, head *git.Commit) string {
	if len(r.rulesets) == 0 || r.tip(branch) == nil {
		return ""
	}
	return r.violationOf(branch, slices.Concat(stopMerge, stopAdded(head, r.tip(branch))))
}

func (r *Repo) violationOf(branch string, stopping []string) string {
	broken := filter(r.rulesetsFor(branch), func(set ruleset) bool {
		return !set.Bypass && slices.ContainsFunc(set.Rules, func(kind string) bool {
			spared := set.SparesCreation && kind == "required_status_checks" && r.tip(branch) == nil
			return slices.Contains(stopping, kind) && !spared
		})
	})
	if len(broken) == 0 {
		return ""
	}
	reasons := each(broken, func(set ruleset) string { return set.Reason })
	return fmt.Sprintf("Repository rule violations found\n\n%s\n\n", strings.Join(reasons, "\n\n"))
}

func (c *call) listRules() reply {
	var rules []object
	for _, set := range c.repo.rulesetsFor(c.Params["branch"]) {
		for _, kind := range set.Rules {
			rule := object{"type": kind, "ruleset_id": set.id, "ruleset_source_type": "Repository", "ruleset_source": c.repo.fullName()}
			if kind == "required_status_checks" {
				rule["parameters"] = object{
					"required_status_checks": []object{{"context": "test"}}, "strict_required_status_checks_policy": false,
					"do_not_enforce_on_create": set.SparesCreation,
				}
			}
			rules = append(rules, rule)
		}
	}
	return list(c, rules, func(rule object) object { return rule })
}
