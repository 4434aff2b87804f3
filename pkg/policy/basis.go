package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Basis is the part of a policy that shapes the facts themselves. The log has
// it for each policy, since a replay cannot gather facts again. Its JSON form
// is a stored format.
type Basis struct {
	Mode           Mode          `json:"mode"`
	Principals     []string      `json:"principals,omitempty"`
	SecretPatterns []Fingerprint `json:"secret_patterns,omitempty"`

	// Owners, Authors, TrustLogs and Protected say what is looked up about an origin.
	Owners    []string    `json:"owners,omitempty"`
	Authors   Fingerprint `json:"authors"`
	TrustLogs bool        `json:"trust_logs,omitzero"`
	Protected Fingerprint `json:"protected"`
	// LinkHosts are those of each principal's role, which are the only ones that a record names.
	LinkHosts map[string][]string `json:"link_hosts,omitempty"`
	// Outsiders and OwnCI are empty in the log of a release that had neither setting.
	Outsiders Outsiders `json:"outsiders,omitzero"`
	OwnCI     OwnCI     `json:"own_ci,omitzero"`
	// Denied stands for repos.deny, which says which of a workspace's remotes are looked up.
	Denied Fingerprint `json:"denied,omitzero"`
	// Reviewers is the least permission with which a review approves a merge, if any does.
	Reviewers Permission `json:"reviewers,omitzero"`

	Window      time.Duration `json:"window,omitzero"`
	ApprovalTTL time.Duration `json:"approval_ttl"`

	// PrincipalBasis is that of every principal that is not in ByPrincipal.
	PrincipalBasis
	ByPrincipal map[string]PrincipalBasis `json:"by_principal,omitempty"`
}

// PrincipalBasis is the part of a Basis that a principal or its role can set.
type PrincipalBasis struct {
	// ReadRules, MaxResultBytes and TrustedOnly say which items a result holds, and MaxCallBytes which calls are parsed.
	ReadRules         Fingerprint   `json:"read_rules"`
	MaxResultBytes    int           `json:"max_result_bytes"`
	TrustedOnly       bool          `json:"trusted_only,omitzero"`
	MaxCallBytes      int64         `json:"max_call_bytes"`
	IdempotencyWindow time.Duration `json:"idempotency_window"`
	// Threads says that the threads that a run reads are noted, and Workspaces that a call's folder is.
	Threads    bool `json:"threads,omitzero"`
	Workspaces bool `json:"workspaces,omitzero"`
}

// For returns the basis of one principal's calls.
func (b Basis) For(principal string) Basis {
	b.PrincipalBasis = cmp.Or(b.ByPrincipal[principal], b.PrincipalBasis)
	return b
}

func (p *Policy) basisOf(principal Principal) PrincipalBasis {
	own := p.For(principal.Role)
	return PrincipalBasis{
		ReadRules:      fingerprintOfSets(patternTexts(own.Paths.denyRead), patternTexts(own.Paths.allowRead)),
		MaxResultBytes: own.Limits.MaxResultBytes, MaxCallBytes: own.Limits.MaxCallBytes(), IdempotencyWindow: own.Limits.IdempotencyWindow,
		TrustedOnly: principal.Role.TrustedOnly, Threads: principal.Role.Unattended.Threads > 0, Workspaces: principal.Workspaces,
	}
}

// Basis returns the policy's basis.
func (p *Policy) Basis() Basis {
	basis := Basis{
		Mode:       p.Mode,
		Principals: slices.Sorted(maps.Keys(p.Principals)),
		Authors:    fingerprintOfSets(p.Flow.TrustedUsers, p.Flow.TrustedAssociations),
		TrustLogs:  p.Flow.TrustLogs,
		Protected:  fingerprintOfSets(p.Branches.Protected.Strings()),
		Denied:     fingerprintOfSets(p.Repos.Deny.Strings()),

		Outsiders: p.Flow.Outsiders, OwnCI: p.Flow.OwnCI, Window: p.Flow.Window, ApprovalTTL: p.Approvals.TTL,
		PrincipalBasis: p.basisOf(Principal{}), ByPrincipal: map[string]PrincipalBasis{},
	}
	for _, pattern := range p.Content.ExtraSecretPatterns {
		basis.SecretPatterns = append(basis.SecretPatterns, FingerprintOf(pattern.String()))
	}
	basis.LinkHosts = map[string][]string{}
	for _, principal := range p.Principals {
		if hosts := principal.Role.Unattended.LinkHosts; len(hosts) > 0 {
			basis.LinkHosts[principal.Name] = hosts
		}
		if own := p.basisOf(principal); own != basis.PrincipalBasis {
			basis.ByPrincipal[principal.Name] = own
		}
	}
	for _, pattern := range p.Repos.Allow {
		if !slices.Contains(basis.Owners, pattern.owner) {
			basis.Owners = append(basis.Owners, pattern.owner)
		}
	}
	if review := p.Approvals.GitHubReview; review.Enabled {
		basis.Reviewers = Permission(review.MinPermission)
	}
	return basis
}

// MaxCallBytes has room for a whole commit and its text, even if JSON spends six bytes on each.
func (l Limits) MaxCallBytes() int64 { return 1<<20 + 6*int64(l.MaxCommitBytes+l.MaxTextChars) }

func fingerprintOfSets(sets ...[]string) Fingerprint {
	var text []byte
	for _, set := range sets {
		text = fmt.Appendf(text, "%q", slices.Sorted(slices.Values(set)))
	}
	return FingerprintOf(string(text))
}
