package policy

import "time"

// document is the policy file as written. Its json tags are the file's keys.
type document struct {
	Version    int                     `json:"version"`
	Mode       Mode                    `json:"mode"`
	SingleUser bool                    `json:"single_user"`
	Principals map[string]principalDoc `json:"principals"`
	Operators  []string                `json:"operators"`
	Launchers  []string                `json:"launchers"`
	Auditors   []string                `json:"auditors"`
	Approvers  map[string]struct {
		Repos []string `json:"repos"`
	} `json:"approvers"`
	Gateway struct {
		Users         []string `json:"users"`
		URL           string   `json:"url"`
		ActionsIssuer string   `json:"actions_issuer"`
	} `json:"gateway"`
	Roles map[string]roleDoc `json:"roles"`
	Repos struct {
		Allow    []string `json:"allow"`
		ReadOnly []string `json:"read_only"`
		Deny     []string `json:"deny"`
		Git      []string `json:"git"`
	} `json:"repos"`
	Branches struct {
		AgentPrefix oneOrMore `json:"agent_prefix"`
		Protected   []string  `json:"protected"`
	} `json:"branches"`
	Paths        pathsDoc        `json:"paths"`
	PullRequests pullRequestsDoc `json:"pull_requests"`
	Flow         struct {
		TrustedAssociations []string    `json:"trusted_associations"`
		TrustedUsers        []string    `json:"trusted_users"`
		OnUntrusted         OnUntrusted `json:"on_untrusted"`
		Outsiders           Outsiders   `json:"outsiders"`
		OwnCI               OwnCI       `json:"own_ci"`
		TrustLogs           bool        `json:"trust_logs"`
		SingleRepo          bool        `json:"single_repo"`
		Share               [][]string  `json:"share"`
		Window              string      `json:"window"`
	} `json:"flow"`
	Approvals struct {
		TTL          string `json:"ttl"`
		MaxPending   int    `json:"max_pending"`
		GitHubReview struct {
			Enabled       bool   `json:"enabled"`
			MinPermission string `json:"min_permission"`
		} `json:"github_review"`
		Notify struct {
			WebhookURLFile string `json:"webhook_url_file"`
		} `json:"notify"`
	} `json:"approvals"`
	Limits     limitsDoc               `json:"limits"`
	RateLimits map[string]rateLimitDoc `json:"rate_limits"`
	Content    struct {
		ExtraSecretPatterns []string `json:"extra_secret_patterns"`
	} `json:"content"`
	Receipts struct {
		Enabled bool `json:"enabled"`
	} `json:"receipts"`
	GitHub struct {
		APIURL   string   `json:"api_url"`
		LogHosts []string `json:"log_hosts"`
	} `json:"github"`
	GitHubAuth struct {
		Mode           AuthMode `json:"mode"`
		ClientID       string   `json:"client_id"`
		InstallationID int64    `json:"installation_id"`
	} `json:"github_auth"`
}

// oneOrMore is a list that may be written as its one item.
type oneOrMore []string

// A role may repeat these three sections. A key that is left out is nil, and the role then inherits its value.
type (
	pathsDoc struct {
		DenyRead   []string `json:"deny_read"`
		DenyWrite  []string `json:"deny_write"`
		AllowRead  []string `json:"allow_read"`
		AllowWrite []string `json:"allow_write"`
	}
	pullRequestsDoc struct {
		ForceDraft   *bool    `json:"force_draft"`
		AllowedBases []string `json:"allowed_bases"`
		AllowMerge   *bool    `json:"allow_merge"`
	}
	limitsDoc struct {
		MaxWrites         *int    `json:"max_writes"`
		MaxFiles          *int    `json:"max_files"`
		MaxCommitBytes    *int    `json:"max_commit_bytes"`
		MaxTextChars      *int    `json:"max_text_chars"`
		MaxFileBytes      *int    `json:"max_file_bytes"`
		MaxResultBytes    *int    `json:"max_result_bytes"`
		MaxLogBytes       *int    `json:"max_log_bytes"`
		IdempotencyWindow *string `json:"idempotency_window"`
		MaxPushBytes      *int    `json:"max_push_bytes"`
		MaxPushCommits    *int    `json:"max_push_commits"`
		MaxPushFiles      *int    `json:"max_push_files"`
		MaxGitCacheBytes  *int    `json:"max_git_cache_bytes"`
	}
)

type principalDoc struct {
	User    string      `json:"user"`
	Role    string      `json:"role"`
	Runs    *bool       `json:"runs"`
	Scope   string      `json:"scope"`
	Actions *actionsDoc `json:"actions"`
}

type actionsDoc struct {
	Repos     []string `json:"repos"`
	Workflows []string `json:"workflows"`
}

type roleDoc struct {
	Inherits        string          `json:"inherits"`
	Tools           []string        `json:"tools"`
	RequireApproval []string        `json:"require_approval"`
	Repos           []string        `json:"repos"`
	TrustedOnly     bool            `json:"trusted_only"`
	Unattended      *unattendedDoc  `json:"unattended"`
	Paths           pathsDoc        `json:"paths"`
	PullRequests    pullRequestsDoc `json:"pull_requests"`
	Limits          limitsDoc       `json:"limits"`
}

type unattendedDoc struct {
	Comments     int      `json:"comments"`
	Reviews      int      `json:"reviews"`
	Threads      int      `json:"threads"`
	Labels       []string `json:"labels"`
	LinkHosts    []string `json:"link_hosts"`
	DenyPatterns []string `json:"deny_patterns"`
}

type rateLimitDoc struct {
	PerMinute *int `json:"per_minute"`
}

const defaultPerMinute = 120

// defaultLimits and defaultPullRequests are what the top-level sections inherit.
var (
	defaultLimits = Limits{
		MaxWrites: 25, MaxFiles: 50, MaxCommitBytes: 200_000, MaxTextChars: 20_000, MaxFileBytes: 1_000_000, MaxResultBytes: 30_000,
		MaxLogBytes: 500_000_000, IdempotencyWindow: 10 * time.Minute,
		MaxPushBytes: 50_000_000, MaxPushCommits: 250, MaxPushFiles: 3000, MaxGitCacheBytes: 10_000_000_000,
	}
	defaultPullRequests = PullRequests{ForceDraft: true}
)

// defaultDocument holds the other defaults that are not the zero value. The file is decoded over it.
func defaultDocument() document {
	var d document
	d.Mode = ModeLive
	d.Branches.AgentPrefix = oneOrMore{"agent/"}
	d.Branches.Protected = []string{"main", "master", "release/*"}
	d.Gateway.ActionsIssuer = "https://token.actions.githubusercontent.com"
	d.Flow.Outsiders = OutsidersWithheld
	d.Flow.TrustedAssociations = []string{"OWNER", "MEMBER", "COLLABORATOR"}
	d.Flow.OnUntrusted = UntrustedNeedsApproval
	d.Flow.Window = "0s"
	d.Approvals.TTL = "24h"
	d.Approvals.MaxPending = 20
	d.Approvals.GitHubReview.MinPermission = "write"
	d.GitHub.APIURL = "https://api.github.com/"
	d.GitHubAuth.Mode = AuthToken
	return d
}
