package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/name"
)

// policy checks every section of l.doc and converts it.
func (l *loader) policy() *Policy {
	d := &l.doc
	if d.Version == 0 {
		l.missing("version", `write "version: 1"`)
	} else if d.Version != 1 {
		l.add("version", "%d: this repoward reads only version 1", d.Version)
	}
	p := &Policy{
		Mode:       checkChoice(l, "mode", d.Mode, ModeLive, ModeDryRun),
		SingleUser: d.SingleUser,
		Operators:  l.accounts("operators", d.Operators),
		Launchers:  l.accounts("launchers", d.Launchers),
		Auditors:   l.accounts("auditors", d.Auditors),
		Approvers:  l.approvers(),
		Gateway:    l.gateway(),
		Repos:      l.repos(),
		Branches:   l.branches(),
		RoleRules:  l.roleRules("", RoleRules{PullRequests: defaultPullRequests, Limits: defaultLimits}, d.Paths, d.PullRequests, d.Limits),
		Flow:       l.flow(),
		Approvals:  l.approvals(),
		RateLimits: l.rateLimits(),
		Content:    Content{parseItems(l, "content.extra_secret_patterns", d.Content.ExtraSecretPatterns, parseRegexp)},
		Receipts:   Receipts(d.Receipts),
		GitHub:     l.gitHub(),
		GitHubAuth: l.gitHubAuth(),
	}
	p.Principals = l.principals(p, l.roles(p.RoleRules))
	return p
}

func (l *loader) repos() Repos {
	d := l.doc.Repos
	if len(d.Allow)+len(d.ReadOnly) == 0 {
		l.missing("repos.allow", "list a repository, such as [acme/web], here or in repos.read_only")
	}
	return Repos{
		Allow:    parseItems(l, "repos.allow", d.Allow, parseNamedRepoPattern),
		ReadOnly: parseItems(l, "repos.read_only", d.ReadOnly, parseRepoPattern),
		Deny:     parseItems(l, "repos.deny", d.Deny, parseRepoPattern),
		Git:      parseItems(l, "repos.git", d.Git, parseRepoPattern),
	}
}

func (l *loader) branches() Branches {
	const at keyPath = "branches.agent_prefix"
	prefixes := l.doc.Branches.AgentPrefix
	protected := parseItems(l, "branches.protected", l.doc.Branches.Protected, func(s string) (BranchPattern, error) {
		return parseBranchPattern(s, true)
	})
	if len(prefixes) == 0 {
		l.add(at, "must not be empty; list the start of agents' branch names, such as agent/")
	}
	for _, prefix := range prefixes {
		// No pattern holds "~", so one that matches it there matches any ending.
		covering := slices.IndexFunc(protected, func(p BranchPattern) bool { return p.match(prefix + "~") })
		switch sample, err := name.ParseBranch(prefix + "x"); {
		case prefix == "":
			l.add(at, "must not be empty, or agents could write to anyone's branch")
		case err != nil || sample.String() != prefix+"x":
			l.add(at, "%s: must be the start of a branch name, such as agent/, without * or refs/heads/", quoteValue(prefix))
		case covering >= 0:
			l.add(at, "%s: every such branch is protected by %q, so agents could write to none", quoteValue(prefix), protected[covering])
		}
	}
	return Branches{AgentPrefixes: prefixes, Protected: protected}
}

func (l *loader) flow() Flow {
	d := l.doc.Flow
	var share []RepoPatterns
	for i, group := range d.Share {
		share = append(share, parseItems(l, keyPath("flow.share").item(i), group, parseNamedRepoPattern))
	}
	d.OnUntrusted = checkChoice(l, "flow.on_untrusted", d.OnUntrusted, UntrustedNeedsApproval, UntrustedIsDenied)
	if d.OwnCI == "" && d.OnUntrusted == UntrustedIsDenied {
		d.OwnCI = OwnCIHolds
	}
	return Flow{
		Outsiders:           checkChoice(l, "flow.outsiders", d.Outsiders, OutsidersWithheld, OutsidersShown),
		OwnCI:               checkChoice(l, "flow.own_ci", cmp.Or(d.OwnCI, OwnCIContinues), OwnCIContinues, OwnCIHolds),
		TrustedAssociations: parseItems(l, "flow.trusted_associations", d.TrustedAssociations, parseAssociation),
		TrustedUsers:        parseItems(l, "flow.trusted_users", d.TrustedUsers, parseLogin),
		OnUntrusted:         d.OnUntrusted,
		TrustLogs:           d.TrustLogs,
		SingleRepo:          d.SingleRepo,
		Share:               share,
		Window:              l.duration("flow.window", d.Window, 0, 365*24*time.Hour),
	}
}

func (l *loader) approvals() Approvals {
	d := l.doc.Approvals
	d.GitHubReview.MinPermission = checkChoice(l, "approvals.github_review.min_permission", d.GitHubReview.MinPermission, "write", "maintain", "admin")
	if file := d.Notify.WebhookURLFile; file != "" && !strings.HasPrefix(file, "/") {
		// The value is left out, since it may be the URL itself.
		l.add("approvals.notify.webhook_url_file", "must be the absolute path of a file that holds the URL, which is a secret")
	}
	return Approvals{
		TTL:          l.duration("approvals.ttl", d.TTL, time.Second, 30*24*time.Hour),
		MaxPending:   l.between("approvals.max_pending", d.MaxPending, 1, 10_000),
		GitHubReview: GitHubReview(d.GitHubReview),
		Notify:       Notify(d.Notify),
	}
}

func (l *loader) rateLimits() RateLimits {
	limits := RateLimits{"default": defaultPerMinute}
	keys := append(l.tools.names(), "default")
	for _, key := range slices.Sorted(maps.Keys(l.doc.RateLimits)) {
		at := keyPath("rate_limits").key(key)
		if !slices.Contains(keys, key) {
			l.unknown(at, "tool", key, keys)
		} else if n := l.doc.RateLimits[key].PerMinute; n != nil {
			limits[key] = l.between(at.key("per_minute"), *n, 1, 10_000_000)
		}
	}
	return limits
}

func (l *loader) gitHub() GitHub {
	apiURL, err := parseAPIURL(l.doc.GitHub.APIURL)
	if err != nil {
		// The value is left out, since it may hold a token.
		l.add("github.api_url", "%v", err)
	}
	return GitHub{APIURL: apiURL, LogHosts: parseItems(l, "github.log_hosts", l.doc.GitHub.LogHosts, parseLogHost)}
}

func (l *loader) gitHubAuth() GitHubAuth {
	d := l.doc.GitHubAuth
	d.Mode = checkChoice(l, "github_auth.mode", d.Mode, AuthToken, AuthApp)
	switch d.Mode {
	case AuthToken:
		if d.ClientID != "" || d.InstallationID != 0 {
			l.add("github_auth.mode", "client_id and installation_id are for an App; write mode: app, or remove them")
		}
	case AuthApp:
		if strings.TrimSpace(d.ClientID) == "" {
			l.missing("github_auth.client_id", "mode app needs the Client ID from the App's settings page")
		} else if !identifier.MatchString(d.ClientID) {
			l.add("github_auth.client_id", "must be the Client ID from the App's settings page")
		}
		if d.InstallationID <= 0 {
			l.missing("github_auth.installation_id", "mode app needs the number that ends the installation's settings URL")
		}
		l.checkOneOwner()
	}
	return GitHubAuth(d)
}

// checkOneOwner refuses repositories that an App's installation, which belongs to one account, cannot all reach.
func (l *loader) checkOneOwner() {
	var first string
	check := func(at keyPath, texts []string) {
		for i, text := range texts {
			switch p, err := parseRepoPattern(text); {
			case err != nil || p.owner == "*": // the error is reported with its list
			case first == "":
				first = p.owner
			case p.owner != first:
				l.add(at.item(i), "%s: an App's installation reaches the repositories of one owner, and the first listed is %s; run a daemon for each owner", quoteValue(text), first)
			}
		}
	}
	check("repos.allow", l.doc.Repos.Allow)
	check("repos.read_only", l.doc.Repos.ReadOnly)
}
