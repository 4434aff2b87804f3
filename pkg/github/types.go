package github

import (
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/name"
)

// These are the parts of GitHub's replies that repoward uses. A null or missing
// field is zero. Names and ids stay strings, so that an odd one does not fail a
// whole list. Calls share the values through the cache, so nobody may change one.

// User is an account. It is zero if the account was deleted.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

// SafeLogin returns the login, or words for an account that has none. Either can be shown as repoward's own.
func (u User) SafeLogin() string {
	// GitHub shows every deleted account as ghost.
	if name.IsLogin(u.Login) && u.Login != "ghost" {
		return u.Login
	}
	return "a deleted account"
}

// Person returns the lower-case login, or "" unless the account is a person's.
func (u User) Person() string {
	if u.Type != "User" || u.SafeLogin() != u.Login {
		return ""
	}
	return strings.ToLower(u.Login)
}

// Label is a label of issues and pull requests.
type Label struct {
	NodeID      string `json:"node_id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Color       string `json:"color"`
}

// Milestone is a goal that issues and pull requests belong to.
type Milestone struct {
	Number      int       `json:"number"`
	Title       string    `json:"title"`
	Description string    `json:"description"`
	DueOn       time.Time `json:"due_on"`
}

// Team is a team of an organisation.
type Team struct {
	Slug string `json:"slug"`
}

// Post is what issues, pull requests, comments and reviews have in common.
type Post struct {
	NodeID            string `json:"node_id"`
	User              User   `json:"user"`
	AuthorAssociation string `json:"author_association"`
	Body              string `json:"body"`
	HTMLURL           string `json:"html_url"`
}

// Thread is what issues and pull requests have in common.
type Thread struct {
	Post
	ID        int64      `json:"id"`
	Number    int        `json:"number"`
	State     string     `json:"state"`
	Title     string     `json:"title"`
	Labels    []Label    `json:"labels"`
	Assignees []User     `json:"assignees"`
	Milestone *Milestone `json:"milestone"`
	Locked    bool       `json:"locked"`
	CreatedAt time.Time  `json:"created_at"`
	UpdatedAt time.Time  `json:"updated_at"`
	ClosedAt  time.Time  `json:"closed_at"`
	// Comments is left out of lists of pull requests.
	Comments int `json:"comments"`
}

// Issue is an issue, or a pull request seen as one.
type Issue struct {
	Thread
	StateReason   string `json:"state_reason"`
	RepositoryURL string `json:"repository_url"`
	PullRequest   *struct {
		MergedAt time.Time `json:"merged_at"`
	} `json:"pull_request"`
}

// IsPullRequest reports whether the issue is a pull request.
func (i *Issue) IsPullRequest() bool { return i.PullRequest != nil }

// Comment is a comment on an issue or pull request.
type Comment struct {
	Post
	ID        int64     `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	IssueURL  string    `json:"issue_url"`
}

// Review is a review of a pull request.
type Review struct {
	Post
	ID          int64     `json:"id"`
	State       string    `json:"state"`
	CommitID    string    `json:"commit_id"`
	SubmittedAt time.Time `json:"submitted_at"`
}

// RepoRef names a repository within another object. It is zero if that was deleted.
type RepoRef struct {
	ID       int64  `json:"id"`
	FullName string `json:"full_name"`
}

// PullSide is the head or the base of a pull request.
type PullSide struct {
	Ref   string  `json:"ref"`
	SHA   string  `json:"sha"`
	Label string  `json:"label"`
	Repo  RepoRef `json:"repo"`
}

// Pull is a pull request.
type Pull struct {
	Thread
	Head               PullSide  `json:"head"`
	Base               PullSide  `json:"base"`
	Draft              bool      `json:"draft"`
	RequestedReviewers []User    `json:"requested_reviewers"`
	RequestedTeams     []Team    `json:"requested_teams"`
	MergedAt           time.Time `json:"merged_at"`
	MergeCommitSHA     string    `json:"merge_commit_sha"`
	AutoMerge          *struct{} `json:"auto_merge"`

	// GitHub leaves these out of lists.
	Merged         bool   `json:"merged"`
	MergedBy       User   `json:"merged_by"`
	Mergeable      *bool  `json:"mergeable"`
	Commits        int    `json:"commits"`
	MergeableState string `json:"mergeable_state"`
	ChangedFiles   int    `json:"changed_files"`
	Additions      int    `json:"additions"`
	Deletions      int    `json:"deletions"`
}

// HeadSHA returns the head commit, or zero if GitHub gave no valid id.
func (p *Pull) HeadSHA() name.SHA {
	head, _ := name.ParseSHA(p.Head.SHA)
	return head
}

// OwnBranch returns the head branch, or zero if that is a fork's or has a name that no agent can have given.
func (p *Pull) OwnBranch() (branch name.Branch) {
	if !p.IsFromFork() {
		branch, _ = name.ParseBranch(p.Head.Ref)
	}
	return branch
}

// IsFromFork reports whether the head is in another repository, or in a deleted one.
func (p *Pull) IsFromFork() bool { return p.Head.Repo.ID == 0 || p.Head.Repo.ID != p.Base.Repo.ID }

// Object names a git object.
type Object struct {
	SHA string `json:"sha"`
}

// GitCommit is what git itself records of a commit.
type GitCommit struct {
	Message string `json:"message"`
	Tree    Object `json:"tree"`
	Author  struct {
		Name  string    `json:"name"`
		Email string    `json:"email"`
		Date  time.Time `json:"date"`
	} `json:"author"`
	Committer struct {
		Date time.Time `json:"date"`
	} `json:"committer"`
}

// ListedCommit is a commit in a history or a comparison.
type ListedCommit struct {
	SHA     string    `json:"sha"`
	Commit  GitCommit `json:"commit"`
	HTMLURL string    `json:"html_url"`
	Parents []Object  `json:"parents"`
	// Author is the account that GitHub matched to the commit's author, if any.
	Author User `json:"author"`
}

// ListedBranch is a branch in the list of all.
type ListedBranch struct {
	Name   string `json:"name"`
	Commit Object `json:"commit"`
}
