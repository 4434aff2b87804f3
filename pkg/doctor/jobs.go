package doctor

import (
	"context"
	"maps"
	"slices"

	"github.com/repoward/repoward/pkg/identity"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// checkJobs has nothing to say unless a principal stands for remote jobs.
func (in Installation) checkJobs(ctx context.Context, p *policy.Policy) (checks []Check) {
	const s subject = "remote_jobs"
	if p == nil || len(p.LocalPrincipals()) == len(p.Principals) {
		return nil
	}
	for _, principal := range slices.Sorted(maps.Keys(p.Principals)) {
		actions := p.Principals[principal].Actions
		if actions == nil {
			continue
		}
		for _, text := range actions.Repos.Strings() {
			if repo, err := name.ParseRepo(text); err == nil && !p.Repos.Allow.Match(repo) && !p.Repos.ReadOnly.Match(repo) {
				checks = append(checks, s.is(Warn, "Correct the name, or add it to repos.allow.", "%s takes jobs of %s, which its agents cannot read.", principal, repo))
			}
		}
	}
	if len(p.Approvers) == 0 {
		checks = append(checks, s.is(Warn, "Name them under approvers in the policy.", "The page has no approvers, so nobody can follow the links in jobs' summaries."))
	}
	if in.Daemon == nil {
		return append(checks, s.is(Unknown, askDaemon, "Only the daemon can tell whether it reaches the issuer."))
	} else if err := identity.CheckIssuer(ctx, p.Gateway.ActionsIssuer); err != nil {
		return append(checks, s.is(Fail, "Let the daemon reach it, or correct gateway.actions_issuer.", "The keys of %s cannot be fetched: %.300s", p.Gateway.ActionsIssuer, err))
	}
	return append(checks, s.ok("The daemon can fetch the keys of %s.", p.Gateway.ActionsIssuer))
}
