package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
)

// Decision is how a call was answered.
type Decision string

// The decisions. Decide returns the first four; the guard adds the others.
const (
	Allow            Decision = "allow"
	DryRun           Decision = "dry_run"
	ApprovalRequired Decision = "approval_required"
	Deny             Decision = "deny"
	Replayed         Decision = "replayed"
	Failed           Decision = "error"
)

// IsError reports whether an MCP client should treat the result as a failure.
func (d Decision) IsError() bool { return d != Allow && d != DryRun && d != Replayed }

// Rule names why a call was refused or held. Most are the policy key that decides.
type Rule string

// The rules. Users' scripts depend on these names.
const (
	RulePrincipalUnknown Rule = "principal.unknown"
	RuleRunRequired      Rule = "run.required"
	RuleToolUnknown      Rule = "tools.unknown"
	RuleToolAllow        Rule = "tools.allow"
	RuleRequireApproval  Rule = "tools.require_approval"
	RuleInputInvalid     Rule = "input.invalid"

	RuleRepoAllow    Rule = "repos.allow"
	RuleRepoDeny     Rule = "repos.deny"
	RuleRepoReadOnly Rule = "repos.read_only"
	RuleRepoGit      Rule = "repos.git"
	RuleAgentPrefix  Rule = "branches.agent_prefix"
	RuleProtected    Rule = "branches.protected"
	RuleDenyRead     Rule = "paths.deny_read"
	RuleDenyWrite    Rule = "paths.deny_write"
	RuleAllowedBases Rule = "pull_requests.allowed_bases"
	RuleAllowMerge   Rule = "pull_requests.allow_merge"
	RuleForceDraft   Rule = "pull_requests.force_draft"

	RuleSecrets      Rule = "content.block_secrets"
	RulePlaceholder  Rule = "content.redaction_placeholder"
	RuleInvisible    Rule = "content.invisible_characters"
	RuleForeignImage Rule = "content.external_images"

	RuleMaxWrites      Rule = "limits.max_writes"
	RuleMaxFiles       Rule = "limits.max_files"
	RuleMaxCommitBytes Rule = "limits.max_commit_bytes"
	RuleMaxTextChars   Rule = "limits.max_text_chars"
	RuleMaxFileBytes   Rule = "limits.max_file_bytes"
	RuleMaxCallBytes   Rule = "limits.max_call_bytes"
	RuleMaxLogBytes    Rule = "limits.max_log_bytes"

	RuleMaxPushBytes     Rule = "limits.max_push_bytes"
	RuleMaxPushCommits   Rule = "limits.max_push_commits"
	RuleMaxPushFiles     Rule = "limits.max_push_files"
	RuleMaxGitCacheBytes Rule = "limits.max_git_cache_bytes"

	RuleGitOneBranch      Rule = "git.one_branch"
	RuleGitPushOptions    Rule = "git.push_options"
	RuleGitNonFastForward Rule = "git.non_fast_forward"
	RuleGitStaleLease     Rule = "git.stale_lease"
	RuleGitRewrite        Rule = "git.rewrite"
	RuleGitStaleWorkflow  Rule = "git.stale_workflow"
	RuleGitLFS            Rule = "git.lfs"
	RuleGitMalformed      Rule = "git.malformed"
	RuleGitMissingObjects Rule = "git.missing_objects"
	RuleGitExpansion      Rule = "git.expansion"
	RuleGitTrustedOnly    Rule = "git.trusted_only"

	RulePrivateToPublic  Rule = "flow.private_to_public"
	RulePrivateToPrivate Rule = "flow.private_to_private"
	RuleSingleRepo       Rule = "flow.single_repo"
	RulePublicRun        Rule = "flow.public_run"
	RuleUntrusted        Rule = "flow.untrusted_author"

	RuleMaxPending      Rule = "approvals.max_pending"
	RuleTooLargeToHold  Rule = "approvals.too_large"
	RuleBehind          Rule = "approvals.behind"
	RuleApprovalVoid    Rule = "approvals.void"
	RuleApprovalDenied  Rule = "approvals.denied"
	RuleApprovalExpired Rule = "approvals.expired"
	RuleApprovalStale   Rule = "approvals.stale"
	RuleApprovalUnknown Rule = "approvals.unknown"

	RuleFactMissing       Rule = "facts.missing"
	RuleAuditUnavailable  Rule = "audit.unavailable"
	RuleDaemonUnavailable Rule = "daemon.unavailable"

	// rateLimitRules is followed by a tool's name or "default".
	rateLimitRules = "rate_limits."
)

// TurnsAway reports whether the rule refuses a caller whatever the call is.
func (r Rule) TurnsAway() bool {
	return r == RulePrincipalUnknown || r == RuleRunRequired || r == RuleMaxLogBytes || strings.HasPrefix(string(r), rateLimitRules)
}

// Reason is one rule that matched, with what to tell the agent.
type Reason struct {
	Rule    Rule   `json:"rule"`
	Message string `json:"message"`
}

// Denial is an error that refuses a call for these reasons.
type Denial []Reason

// Refuse returns a Denial that only GitHub's data or the state could show, such as an edit that does not match.
func Refuse(rule Rule, format string, args ...any) Denial {
	return Denial{{Rule: rule, Message: fmt.Sprintf(format, args...)}}
}

func (d Denial) Error() string { return d[0].Message }

// List returns a line for each reason, with its rule in front.
func (d Denial) List() string {
	lines := make([]string, len(d))
	for i, reason := range d {
		lines[i] = string(reason.Rule) + ": " + reason.Message
	}
	return strings.Join(lines, "\n")
}

// Verdict is Decide's answer.
type Verdict struct {
	Decision Decision
	// Reasons are every rule that denies the call, or else every rule that
	// holds it for approval (or would, in a dry run), strictest first.
	Reasons []Reason
	// Waiver is what stands in for an operator's approval, if anything does.
	Waiver Waiver
	// FollowUp is the one that the approver of a held call could add.
	FollowUp *FollowUp

	writes []effect.Write
}

// Writes returns the writes that have been allowed. No other package can put any into a Verdict.
func (v Verdict) Writes() []effect.Write { return slices.Clone(v.writes) }

// Waiver is a way for a write to go ahead that would otherwise be held.
type Waiver string

// The waivers.
const (
	WaiverUnattended Waiver = "unattended"
	WaiverReview     Waiver = "github_review"
	WaiverThreads    Waiver = "unattended_threads"
	WaiverOwnCI      Waiver = "own_ci"
	WaiverFollowUp   Waiver = "follow_up"
)

// Rule returns the rule that decided, if any.
func (v Verdict) Rule() Rule {
	if len(v.Reasons) == 0 {
		return ""
	}
	return v.Reasons[0].Rule
}
