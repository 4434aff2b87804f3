package tools

import (
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
)

func needs(permissions ...github.Permission) []github.Permission { return permissions }

// Descriptions are for a model, and every byte is paid for in each of its turns.
var table = []*Tool{
	{
		Name: "describe_permissions", Role: "any", action: func() Action { return &Describe{} },
		Description: "Show your tools, repositories, limits, and how your reads restrict your writes. Call it first.",
	},
	{
		Name: "wait_for_approval", Role: "any", action: func() Action { return &Wait{} },
		Description: "Wait for a held call's approval and result.",
	},

	{
		Name: "github_get_repo", Role: "reader", action: func() Action { return &getRepo{} }, Filtered: true,
		Description: "Get a repository's visibility, default branch, branches and labels.",
		Permissions: needs(github.ContentsRead, github.IssuesRead),
	},
	{
		Name: "github_list_issues", Role: "reader", action: func() Action { return &listIssues{} }, Filtered: true, Lists: true,
		Description: "List issues, newest first.",
		Permissions: needs(github.IssuesRead),
	},
	{
		Name: "github_get_issue", Role: "reader", action: func() Action { return &getIssue{} }, Filtered: true,
		Description: "Read an issue with its comments. After an outsider's issue or pull request, writes need approval.",
		Permissions: needs(github.IssuesRead, github.PullsRead),
	},
	{
		Name: "github_search_issues", Role: "reader", action: func() Action { return &searchIssues{} }, Filtered: true, Lists: true,
		Description: "Search issues, or with is:pr pull requests.",
		Permissions: needs(github.IssuesRead, github.PullsRead),
	},
	{
		Name: "github_search_code", Role: "reader", action: func() Action { return &searchCode{} },
		Description: "Search the default branch. Returns paths and numbered lines.",
		Permissions: needs(github.ContentsRead),
	},
	{
		Name: "github_get_file", Role: "reader", action: func() Action { return &getFile{} },
		Description: "Read a text file, or list a folder (\".\" is the root). Credentials are redacted.",
		Permissions: needs(github.ContentsRead),
	},
	{
		Name: "github_list_commits", Role: "reader", action: func() Action { return &listCommits{} },
		Description: "List commits, newest first.",
		Permissions: needs(github.ContentsRead),
	},
	{
		Name: "github_list_pull_requests", Role: "reader", action: func() Action { return &listPulls{} }, Filtered: true, Lists: true,
		Description: "List pull requests, newest first.",
		Permissions: needs(github.PullsRead),
	},
	{
		Name: "github_get_pull_request", Role: "reader", action: func() Action { return &getPull{} }, Filtered: true,
		Description: "Read a pull request's summary (head id, files, comments), diff or review threads.",
		Permissions: needs(github.PullsRead, github.ContentsRead),
	},
	{
		Name: "ci_get_status", Role: "reader", action: func() Action { return &getStatus{} }, Filtered: true,
		Description: "Get a commit's CI results, with run and job ids. For a pull request, ref is its head id.",
		Permissions: needs(github.ActionsRead, github.ChecksRead, github.StatusesRead, github.ContentsRead),
	},
	{
		Name: "ci_get_job_logs", Role: "reader", action: func() Action { return &getJobLog{} },
		Description: "Read the lines around a job's failure or a search. Afterwards writes need approval, except on agent branches and their pull requests if it was this repository's own CI.",
		Permissions: needs(github.ActionsRead, github.ContentsRead),
	},

	{
		Name: "github_create_branch", Role: "contributor", action: func() Action { return &createBranch{} },
		Description: "Create a branch. github_propose_change also commits and opens a pull request.",
		Permissions: needs(github.ContentsWrite),
	},
	{
		Name: "github_commit_files", Role: "contributor", action: func() Action { return &commitFiles{} },
		Description: "Commit to an existing agent branch. Prefer edits to content.",
		Permissions: needs(github.ContentsWrite, github.PullsRead),
	},
	{
		Name: "github_create_pull_request", Role: "contributor", action: func() Action { return &createPull{} },
		Description: "Open a pull request from an agent branch.",
		Permissions: needs(github.PullsWrite, github.ContentsRead),
	},
	{
		Name: "github_propose_change", Role: "contributor", action: func() Action { return &proposeChange{} },
		Description: "Create a branch, commit and open a pull request. If it fails half-way, repeat it.",
		Permissions: needs(github.ContentsWrite, github.PullsWrite),
	},
	{
		Name: "github_update_pull_request", Role: "contributor", action: func() Action { return &updatePull{} }, Destructive: true,
		Description: "Change an agent branch's pull request.",
		Permissions: needs(github.PullsWrite, github.ContentsRead, github.IssuesRead),
	},
	{
		Name: "github_comment", Role: "contributor", action: func() Action { return &comment{} }, Destructive: true,
		Description: "Comment on an issue, pull request or review thread.",
		Permissions: needs(github.IssuesWrite, github.PullsWrite),
	},
	{
		Name: "github_review_pull_request", Role: "contributor", action: func() Action { return &review{} },
		Description: "Post a review with inline comments. It never approves.",
		Permissions: needs(github.PullsWrite, github.ContentsRead),
	},
	{
		Name: "github_create_issue", Role: "contributor", action: func() Action { return &createIssue{} },
		Description: "Open an issue.",
		Permissions: needs(github.IssuesWrite),
	},
	{
		Name: "github_label_issue", Role: "contributor", action: func() Action { return &labelIssue{} }, Destructive: true,
		Description: "Add or remove existing labels on an issue or pull request.",
		Permissions: needs(github.IssuesWrite, github.PullsWrite),
	},
	{
		Name: "ci_rerun_failed_jobs", Role: "contributor", action: func() Action { return &rerun{} },
		Description: "Re-run a finished workflow run's failed jobs.",
		Permissions: needs(github.ActionsWrite),
	},

	{
		Name: "github_close_issue", Role: "maintainer", RoleApproval: true, action: func() Action { return &closeIssue{} }, Destructive: true,
		Description: "Close an issue.",
		Permissions: needs(github.IssuesWrite),
	},
	{
		Name: "github_delete_branch", Role: "maintainer", action: func() Action { return &deleteBranch{} }, Destructive: true,
		Description: "Delete an agent branch. Always needs approval.",
		Permissions: needs(github.ContentsWrite),
	},
	{
		Name: "github_merge_pull_request", Role: "maintainer", action: func() Action { return &merge{} }, Destructive: true,
		Description: "Merge a pull request at exactly head_sha. Always needs approval.",
		Permissions: needs(github.ContentsWrite, github.PullsRead),
	},
}

// gitTable has what git's fetches and pushes count as. MCP does not list them.
var gitTable = []*Tool{
	{Name: policy.FetchTool, Role: "reader", action: func() Action { return &gitFetch{} }, Permissions: needs(github.ContentsRead)},
	{Name: policy.PushTool, Role: "contributor", action: func() Action { return &gitPush{} }, Permissions: needs(github.ContentsWrite, github.PullsRead)},
}

const (
	// MergeTool is the one tool that a policy switch hides, and that a review can approve.
	MergeTool = policy.MergeTool
	// WaitTool is the one tool that idles.
	WaitTool = "wait_for_approval"
	// CommitTool is the one MCP tool that can write to a branch granted to a run.
	CommitTool = "github_commit_files"
)
