package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/osaccess"
	"github.com/repoward/repoward/pkg/passkey"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// checkGateway has nothing to say to an installation that does not use one.
func (in Installation) checkGateway(p *policy.Policy) []Check {
	switch {
	case p == nil || p.Gateway.URL == "" && len(p.Approvers) == 0:
		return nil
	case p.Gateway.URL == "" || len(p.Approvers) == 0 && len(p.LocalPrincipals()) < len(p.Principals):
		return []Check{in.checkGatewayUser(p)} // off, or only for remote jobs
	}
	return append([]Check{in.checkGatewayUser(p), in.checkPasskeys(p)}, checkCoverage(p)...)
}

// checkCoverage finds the repositories, among those listed by name, that only agents or only approvers have.
func checkCoverage(p *policy.Policy) (checks []Check) {
	const s subject = "approvers"
	approvers := slices.SortedFunc(maps.Values(p.Approvers), func(a, b policy.Approver) int { return cmp.Compare(a.Name, b.Name) })
	for _, approver := range approvers {
		for _, text := range approver.Repos.Strings() {
			if repo, err := name.ParseRepo(text); err == nil && !p.Repos.Allow.Match(repo) {
				checks = append(checks, s.is(Warn, "Correct the name, or add it to repos.allow.", "%s covers %s, which no agent may write to.", approver.Name, repo))
			}
		}
	}
	for _, text := range p.Repos.Allow.Strings() {
		repo, err := name.ParseRepo(text)
		if err == nil && len(approvers) > 0 && !slices.ContainsFunc(approvers, func(a policy.Approver) bool { return a.Covers(repo) }) {
			checks = append(checks, s.is(Warn, "Add it to an approver's repos.", "No approver covers %s, so its held calls are not on the page.", repo))
		}
	}
	return checks
}

func (in Installation) checkGatewayUser(p *policy.Policy) Check {
	const s subject = "gateway"
	if p.Gateway.URL == "" {
		return s.is(Warn, "Set gateway.url and gateway.users, and start repoward-gateway.", "The policy has approvers, but no gateway.url, so the page is off.")
	}
	for _, who := range p.Gateway.Users.Users() {
		if opens, err := osaccess.Allows(who, osaccess.Write, in.AdminSocket); err != nil {
			return s.cannotLook(err)
		} else if !opens {
			return s.is(Fail, "Add that user to the socket's group, and restart repoward-gateway.", "The gateway's user cannot open %s.", in.AdminSocket)
		}
	}
	return s.ok("Its user can open %s, to serve %s.", in.AdminSocket, p.Gateway.URL)
}

func (in Installation) checkPasskeys(p *policy.Policy) Check {
	const s subject = "passkeys"
	switch _, err := passkey.SiteOf(p); {
	case len(p.Approvers) == 0:
		return s.is(Warn, "Name them under approvers in the policy.", "The page has no approvers.")
	case err != nil:
		return s.failed(err, "Correct gateway.url, then run: repowardctl policy reload")
	case in.Daemon == nil:
		return s.is(Unknown, askDaemon, "Only the daemon can list them.")
	}
	var keys map[state.PasskeyID]state.Passkey
	if err := in.Daemon.State.View(func(tx *store.Tx) { keys = maps.Collect(store.Passkeys.Scan(tx, "")) }); err != nil {
		return s.cannotLook(err)
	}
	without := maps.Clone(p.Approvers)
	for _, id := range slices.Sorted(maps.Keys(keys)) {
		if why := passkey.WhyUnusable(p, keys[id]); why != "" {
			return s.is(Warn, "Run: repowardctl passkey revoke "+string(id), "%s is off while %s, and would work again if that changed.", id, why)
		}
		delete(without, keys[id].Approver)
	}
	if names := slices.Sorted(maps.Keys(without)); len(names) > 0 {
		return s.is(Warn, "Run: repowardctl passkey invite "+names[0], "No passkey is enrolled for %s.", strings.Join(names, ", "))
	}
	return s.ok("Every approver has one.")
}
