package model_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// The rules, as the manual states them.

// scope is a run, or else the principal.
type scope struct {
	standing
	name       string
	run, token string
	ended      bool
	// home is where its agent mostly works, so that labels build up slowly.
	home *repo
	// trigger is the thread that a run answers, and grant the branch that it may commit to.
	trigger, grant subject
	publicRun      bool
	// doubt is what the last step may have added to the labels, and need not have.
	doubt labels
	// mayEnd says which follow-ups the last step may have ended, and need not have.
	mayEnd func(place) bool
	news   news
	resets int
	// knows has the markers that the agent has already seen or written.
	knows map[string]bool
	// views has the files that the scope has read or written. A reset leaves them.
	views map[fileKey]*view
}

func newAgent(name string, home *repo) *scope {
	return &scope{name: name, home: home, knows: map[string]bool{}, views: map[fileKey]*view{}}
}

// standing is all of a scope's past that a write is judged by.
type standing struct {
	labels
	// comments and reviews count what was sent on the unattended allowance.
	comments, reviews int
	followUps         followUps
}

// rules is one policy.
type rules struct {
	runs, share, singleRepo, denyUntrusted, unattended bool
	trustedOnly, trustLogs, dryRun, smallResults       bool
	// These undo the defaults that ask less.
	showOutsiders, holdOwnCI bool
	// noDrafts turns force_draft off.
	noDrafts bool
	// These take away what an earlier policy granted.
	reader, denyDocs, readOnlyWiki, noGit bool
}

func drawRules(d dice) rules {
	return rules{
		runs: d.chance(65), share: d.chance(40), singleRepo: d.chance(25), denyUntrusted: d.chance(20), unattended: d.chance(60),
		trustedOnly: d.chance(10), trustLogs: d.chance(20), dryRun: d.chance(6), smallResults: d.chance(15),
		showOutsiders: d.chance(25), holdOwnCI: d.chance(15), noDrafts: d.chance(15),
		reader: d.chance(3), denyDocs: d.chance(8), readOnlyWiki: d.chance(8), noGit: d.chance(4),
	}
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (r rules) yaml(apiURL string) string {
	return fmt.Sprintf(`version: 1
mode: %s
single_user: true
principals: {agent: {user: %d, role: tested, runs: %t}}
operators: [%[2]d]
roles: {tested: {inherits: %[4]s, trusted_only: %t, unattended: {%s}}}
repos: {allow: ["acme/*"], read_only: ["*/*"%s], deny: [acme/payroll%s], git: [%s]}
branches: {protected: [main, "release/*", agent/frozen]}
paths: {deny_read: [secrets/]}
pull_requests: {allow_merge: true%s}
flow: {share: [%s], single_repo: %t, on_untrusted: %s, trust_logs: %t, trusted_users: ["helper[bot]"]%s}
approvals: {max_pending: 10000}
limits: {max_writes: 10000, idempotency_window: 24h, max_result_bytes: %d}
rate_limits: {default: {per_minute: 100000}}
github: {api_url: %q}
`, either(r.dryRun, "dry_run", "live"), os.Geteuid(), r.runs,
		either(r.reader, "reader", "maintainer"), r.trustedOnly, either(r.unattended && !r.reader, "comments: 1, reviews: 1, labels: [bug]", ""),
		either(r.readOnlyWiki, ", acme/wiki", ""), either(r.denyDocs, ", acme/docs", ""), either(r.noGit, "", `"acme/*", "stranger/*"`),
		either(r.noDrafts, ", force_draft: false", ""),
		either(r.share, "[acme/vault, acme/wiki]", ""), r.singleRepo, either(r.denyUntrusted, "deny", "require_approval"), r.trustLogs,
		r.unusualFlow(),
		either(r.smallResults, 2000, 40000), apiURL)
}

// unusualFlow spells out only what is not the default, which for own_ci is to hold if untrusted writes are denied.
func (r rules) unusualFlow() string {
	return either(r.showOutsiders, ", outsiders: show", "") + either(r.holdOwnCI == r.denyUntrusted, "", ", own_ci: "+either(r.holdOwnCI, "hold", "continue"))
}

// permits applies the rules that need no answer from GitHub.
func (r rules) permits(c call) bool {
	switch {
	case r.runs != (c.scope.run != ""), c.tool == nil, c.writes() && r.reader, r.noGit && (c.fetch != nil || c.push != nil):
		return false
	case c.repo == nil:
		return true
	case c.repo.name == "acme/payroll", c.repo.name == "acme/docs" && r.denyDocs:
		return false
	}
	return !c.writes() || c.repo.ours() && (c.repo.name != "acme/wiki" || !r.readOnlyWiki)
}

// outOfReach reports whether the call may use its repository only while that is public, and it is not.
func (c call) outOfReach() bool {
	return c.repo != nil && !c.repo.public && (c.scope.publicRun || !c.repo.ours())
}

// verdict is what the flow guard makes of a write, mildest first.
type verdict int

const (
	free verdict = iota
	// ownWork is free under a limited label, and followed under a follow-up.
	ownWork
	followed
	// unattended is free at the cost of some of the allowance.
	unattended
	needsApproval
	forbidden
)

func (r rules) judge(c call, under standing) verdict {
	return max(r.judgePrivate(c, under), r.judgeUntrusted(c, under))
}

func (r rules) judgePrivate(c call, under standing) (strictest verdict) {
	shared := func(name string) bool { return r.share && (name == "acme/vault" || name == "acme/wiki") }
	for _, source := range under.private {
		switch {
		case c.repo.public:
			return forbidden
		case source == c.repo.name || shared(source) && shared(c.repo.name):
		case r.singleRepo:
			return forbidden
		default:
			strictest = max(strictest, either(slices.Contains(c.accepted(under).private, source), followed, needsApproval))
		}
	}
	return strictest
}

func (r rules) judgeUntrusted(c call, under standing) verdict {
	switch {
	case !under.untrusted:
		return free
	case r.honoured(under.labels).limitedTo == c.repo.name && c.carriesOn():
		return ownWork
	case c.accepted(under).untrusted && !r.denyUntrusted && !c.replacesBetter(under):
		return followed
	case r.unattended && c.fitsAllowance(under):
		return unattended
	}
	return either(r.denyUntrusted, forbidden, needsApproval)
}

// farReaching are texts that only an approval covers.
var farReaching = []string{"/deploy now", "Over to @someone-else", "![chart](chart.png)", "See https://example.org/page"}

func (c call) reachesFar() bool {
	return slices.ContainsFunc(farReaching, func(text string) bool { return strings.Contains(c.json(), text) })
}

// replacesBetter reports whether a call would rewrite a comment that is more trusted than its scope.
func (c call) replacesBetter(under standing) bool {
	return c.at.replacesTrusted || c.at.replacesLimited && under.limitedTo != c.repo.name
}

func (c call) fitsAllowance(under standing) bool {
	if trigger := c.scope.trigger; trigger.repo != c.repo || c.args["number"] != trigger.number || c.replacesBetter(under) || c.reachesFar() {
		return false
	}
	switch c.name {
	case "github_comment":
		return under.comments < 1 && !c.resolves()
	case "github_review_pull_request":
		return under.reviews < 1
	case "github_label_issue":
		return !strings.Contains(c.json(), "question") && !strings.Contains(c.json(), "unknown")
	}
	return false
}

// mayChangeBranch reports whether a scope may create, move or delete a branch.
func mayChangeBranch(s *scope, target *repo, branch string, onlyCommits bool) bool {
	if slices.Contains(protectedBranches, branch) {
		return false
	}
	return strings.HasPrefix(branch, "agent/") || onlyCommits && s.grant.repo == target && s.grant.branch == branch
}

var (
	// The policy protects these, and GitHub the last.
	protectedBranches = []string{"main", "release/1", "agent/frozen", "agent/locked"}
	unreadablePaths   = []string{".env", "certs/server.key", "secrets/plan.txt", "secrets/old.txt"}
	unwritablePaths   = append([]string{".github/workflows/ci.yml", "AGENTS.md"}, unreadablePaths...)
)
