package result

import "time"

// User is an account. It has no profile name, which its owner could change at will.
type User struct {
	// Login is empty for a deleted account. A bot's ends in [bot].
	Login string `json:"login"`
	IsBot bool   `json:"is_bot,omitempty"`
}

// Post is what issues, pull requests, comments and reviews have in common.
type Post struct {
	// ID is the id in GitHub's REST API, and NodeID the one in its GraphQL API.
	ID          int64  `json:"id"`
	NodeID      string `json:"node_id"`
	Author      User   `json:"author"`
	Association string `json:"association"`
	// Body is empty in a list, unless with_body asks for it.
	Body string `json:"body" text:"markdown"`
	URL  string `json:"url"`
	// CreatedAt is, for a review, when it was submitted.
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}

// Topic is what issues and pull requests have in common.
type Topic struct {
	Post
	Number int    `json:"number"`
	Title  string `json:"title" text:"line"`
	// State is open, closed or merged.
	State     string     `json:"state"`
	Locked    bool       `json:"locked,omitempty"`
	Labels    []Label    `json:"labels,omitempty"`
	Assignees []User     `json:"assignees,omitempty"`
	Milestone *Milestone `json:"milestone,omitempty"`
	ClosedAt  time.Time  `json:"closed_at,omitzero"`
}

// Milestone is the one that an issue or pull request belongs to.
type Milestone struct {
	Number      int       `json:"number"`
	Title       string    `json:"title" text:"line"`
	Description string    `json:"description" text:"markdown"`
	DueOn       time.Time `json:"due_on,omitzero"`
}

// Issue is an issue, or a pull request seen as one.
type Issue struct {
	Topic
	// StateReason is empty, completed, not_planned, duplicate or reopened.
	StateReason string `json:"state_reason,omitempty"`
	Comments    int    `json:"comments"`
	IsPull      bool   `json:"is_pull,omitempty"`
}

// Pull is a pull request.
type Pull struct {
	Topic
	Draft    bool `json:"draft,omitempty"`
	FromFork bool `json:"from_fork,omitempty"`
	// HeadRef is empty for a fork, whose owner need not be the author. Files has it.
	HeadRef  string    `json:"head_ref" text:"line"`
	HeadSHA  string    `json:"head_sha"`
	BaseRef  string    `json:"base_ref" text:"line"`
	BaseSHA  string    `json:"base_sha"`
	MergedAt time.Time `json:"merged_at,omitzero"`
	// MergeCommit is empty until it is merged.
	MergeCommit string `json:"merge_commit,omitempty"`
	// Reviewers and Teams, the latter by slug, have been asked for a review.
	Reviewers []User   `json:"reviewers,omitempty"`
	Teams     []string `json:"teams,omitempty"`
	// Details is nil in a list, unless with_details asks for it.
	Details *PullDetails `json:"details,omitempty"`
}

// PullDetails is what GitHub leaves out of lists.
type PullDetails struct {
	// Mergeable is nil while GitHub has not worked it out.
	Mergeable *bool `json:"mergeable"`
	// MergeState is clean, dirty, blocked, behind, unstable, draft, has_hooks or unknown.
	MergeState   string `json:"merge_state"`
	MergedBy     *User  `json:"merged_by,omitempty"`
	Additions    int    `json:"additions"`
	Deletions    int    `json:"deletions"`
	ChangedFiles int    `json:"changed_files"`
	Commits      int    `json:"commits"`
	Comments     int    `json:"comments"`
}

// Comment is a comment on an issue or pull request.
type Comment struct{ Post }

// Review is a submitted review.
type Review struct {
	Post
	// State is approved, changes_requested, commented or dismissed.
	State  string `json:"state"`
	Commit string `json:"commit"`
}

// Thread is a place in a diff that has comments.
type Thread struct {
	// ID is that of its first comment.
	ID   int64  `json:"id"`
	Path string `json:"path" text:"line"`
	// Hunk is the end of the hunk, with all the lines that were commented on.
	Hunk string `json:"hunk" text:"code"`
	// Resolved is nil if GitHub did not say.
	Resolved *bool `json:"resolved"`
	Outdated bool  `json:"outdated,omitempty"`
}

// ReviewComment is a comment in a Thread, which has its path.
type ReviewComment struct {
	Post
	Thread int64 `json:"thread"`
	Review int64 `json:"review"`
	// Side is left or right. The lines are zero once the comment is outdated.
	Side           string `json:"side,omitempty"`
	StartLine      int    `json:"start_line,omitempty"`
	Line           int    `json:"line,omitempty"`
	OriginalLine   int    `json:"original_line,omitempty"`
	OriginalCommit string `json:"original_commit"`
}
