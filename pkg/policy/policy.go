// Package policy loads the policy file and decides calls from it. Apart from
// loading, it does no I/O and reads no clock.
package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/name"
)

// Policy is a loaded policy file with defaults filled in, roles flattened and
// users resolved. It is never changed after loading.
type Policy struct {
	// Hash identifies the file's bytes in audit records.
	Hash       string
	Mode       Mode
	SingleUser bool
	Principals map[string]Principal
	Operators  Accounts
	Launchers  Accounts
	Auditors   Accounts
	Approvers  map[string]Approver
	Gateway    Gateway

	Repos    Repos
	Branches Branches
	RoleRules
	Flow       Flow
	Approvals  Approvals
	RateLimits RateLimits
	Content    Content
	Receipts   Receipts
	GitHub     GitHub
	GitHubAuth GitHubAuth

	byRole map[string]*Policy
}

// RoleRules are the sections that a role can set for itself.
type RoleRules struct {
	Paths        Paths
	PullRequests PullRequests
	Limits       Limits
}

// For returns the policy as it binds a principal's role.
func (p *Policy) For(role Role) *Policy { return cmp.Or(p.byRole[role.Name], p) }

// LongestWindow returns the longest limits.idempotency_window that any role has.
func (p *Policy) LongestWindow() time.Duration {
	longest := p.Limits.IdempotencyWindow
	for _, own := range p.byRole {
		longest = max(longest, own.Limits.IdempotencyWindow)
	}
	return longest
}

// Approver is a person who decides held calls on the gateway's page.
type Approver struct {
	Name string
	// Repos, when empty, means all.
	Repos RepoPatterns
}

// Covers reports whether the approver may see and decide the calls to a repository.
func (a Approver) Covers(repo name.Repo) bool { return len(a.Repos) == 0 || a.Repos.Match(repo) }

// Gateway describes repoward-gateway.
type Gateway struct {
	Users Accounts
	// URL is an origin as a browser writes it, or empty while the gateway is off.
	URL string
	// ActionsIssuer has no slash at the end.
	ActionsIssuer string
}

// Mode says whether writes are sent.
type Mode string

// The modes.
const (
	ModeLive   Mode = "live"
	ModeDryRun Mode = "dry_run"
)

// Role is what a principal may do, with everything it inherits folded in.
type Role struct {
	Name            string
	Tools           []string
	RequireApproval []string
	// Repos holds one list for each role in the chain that narrows the
	// repositories. A repository must match all of them.
	Repos       []RepoPatterns
	TrustedOnly bool
	Unattended  Unattended
	RoleRules
}

// Unattended is what a run may write on one thread without approval.
type Unattended struct {
	// Threads is on how many threads that holds, beside the run's trigger.
	Threads      int
	Comments     int
	Reviews      int
	Labels       []string
	LinkHosts    []string
	DenyPatterns []*regexp.Regexp
}

// Repos lists the repositories in reach. Deny wins.
type Repos struct {
	Allow    RepoPatterns
	ReadOnly RepoPatterns
	Deny     RepoPatterns
	// Git lists those that git may fetch whole. It puts none in reach.
	Git RepoPatterns
}

// Branches says which branches agents may write.
type Branches struct {
	AgentPrefixes []string
	Protected     BranchPatterns
}

// IsAgents reports whether a branch has one of the agents' prefixes.
func (b Branches) IsAgents(branch name.Branch) bool {
	return slices.ContainsFunc(b.AgentPrefixes, func(prefix string) bool { return strings.HasPrefix(branch.String(), prefix) })
}

// Prefixes words the agents' prefixes.
func (b Branches) Prefixes() string { return strings.Join(b.AgentPrefixes, " or ") }

// PullRequests holds the rules for opening and merging.
type PullRequests struct {
	ForceDraft bool
	// AllowedBases, when empty, means the default branch alone.
	AllowedBases BranchPatterns
	AllowMerge   bool
}

// Flow configures the flow guard.
type Flow struct {
	// TrustedAssociations are in upper case, TrustedUsers in lower case.
	TrustedAssociations []string
	TrustedUsers        []string
	OnUntrusted         OnUntrusted
	Outsiders           Outsiders
	OwnCI               OwnCI
	TrustLogs           bool
	SingleRepo          bool
	Share               []RepoPatterns
	// Window, when zero, means that labels never expire.
	Window time.Duration
}

// OnUntrusted is what happens to a write by an untrusted scope.
type OnUntrusted string

// The choices for flow.on_untrusted.
const (
	UntrustedNeedsApproval OnUntrusted = "require_approval"
	UntrustedIsDenied      OnUntrusted = "deny"
)

// Outsiders is what a list or thread does with outsiders' items that were not asked for.
type Outsiders string

// The choices for flow.outsiders.
const (
	OutsidersWithheld Outsiders = "withhold"
	OutsidersShown    Outsiders = "show"
)

// OwnCI is what happens to a scope that has read only the output of a repository's own CI.
type OwnCI string

// The choices for flow.own_ci.
const (
	OwnCIContinues OwnCI = "continue"
	OwnCIHolds     OwnCI = "hold"
)

// Approvals configures held calls.
type Approvals struct {
	TTL          time.Duration
	MaxPending   int
	GitHubReview GitHubReview
	Notify       Notify
}

// Notify says where each new request for approval is announced.
type Notify struct {
	// WebhookURLFile is an absolute path, or empty for nowhere.
	WebhookURLFile string
}

// GitHubReview lets a review on GitHub approve a merge.
type GitHubReview struct {
	Enabled bool
	// MinPermission is write, maintain or admin.
	MinPermission string
}

// Limits bounds the size and number of calls.
type Limits struct {
	MaxWrites         int
	MaxFiles          int
	MaxCommitBytes    int
	MaxTextChars      int
	MaxFileBytes      int
	MaxResultBytes    int
	MaxLogBytes       int
	IdempotencyWindow time.Duration

	MaxPushBytes, MaxPushCommits, MaxPushFiles int
	MaxGitCacheBytes                           int
}

// RateLimits maps a tool's name, or "default", to calls per minute.
type RateLimits map[string]int

// For returns the limit for a tool and the key that sets it.
func (l RateLimits) For(tool string) (perMinute int, key string) {
	if n, ok := l[tool]; ok {
		return n, tool
	}
	return l["default"], "default"
}

// Content adds to the built-in secret detection.
type Content struct {
	ExtraSecretPatterns []*regexp.Regexp
}

// Receipts turns on the repoward/receipt commit status.
type Receipts struct {
	Enabled bool
}

// GitHub says where the API is.
type GitHub struct {
	// APIURL ends in a slash.
	APIURL string
	// LogHosts are lower-case host names, each with an optional port and an
	// optional leading "*.".
	LogHosts []string
}

// GitHubAuth says which kind of credential the daemon holds.
type GitHubAuth struct {
	Mode           AuthMode
	ClientID       string
	InstallationID int64
}

// AuthMode is a kind of credential.
type AuthMode string

// The kinds of credential.
const (
	AuthToken AuthMode = "token"
	AuthApp   AuthMode = "app"
)
