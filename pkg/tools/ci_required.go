package tools

import (
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/github"
)

// markRequired says of each check whether a merge needs it, as far as that is known.
func markRequired(checks []check, required *github.RequiredChecks) {
	if required == nil {
		return
	}
	unreported := slices.ContainsFunc(required.Names, func(name string) bool {
		return !slices.ContainsFunc(checks, func(c check) bool { return strings.EqualFold(c.context, name) })
	})
	for i, c := range checks {
		needed := slices.ContainsFunc(required.Names, func(name string) bool { return strings.EqualFold(c.context, name) })
		if c.context == "" { // a run stands for jobs that it has yet to start
			needed = unreported
		}
		if needed || required.Complete {
			checks[i].value.Required = &needed
		}
	}
}
