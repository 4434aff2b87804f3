package github

import (
	"cmp"
	"slices"
	"time"
)

// Status is a commit status.
type Status struct {
	Context     string    `json:"context"`
	State       string    `json:"state"`
	Description string    `json:"description"`
	TargetURL   string    `json:"target_url"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// Progress is how far a check run, a workflow run or a job has come.
type Progress struct {
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	// A workflow run has neither of these.
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
}

// State returns the conclusion, or the status until there is one.
func (p Progress) State() string { return cmp.Or(p.Conclusion, p.Status) }

// CheckRun is one check by an App. Every Actions job is also one.
type CheckRun struct {
	Progress
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	HTMLURL    string `json:"html_url"`
	DetailsURL string `json:"details_url"`
	App        struct {
		Slug string `json:"slug"`
	} `json:"app"`
	CheckSuite struct {
		ID int64 `json:"id"`
	} `json:"check_suite"`
	Output struct {
		Title   string `json:"title"`
		Summary string `json:"summary"`
		Text    string `json:"text"`
	} `json:"output"`
}

// Run is a workflow run.
type Run struct {
	Progress
	ID             int64     `json:"id"`
	RunAttempt     int       `json:"run_attempt"`
	CheckSuiteID   int64     `json:"check_suite_id"`
	Path           string    `json:"path"`
	Event          string    `json:"event"`
	Actor          User      `json:"actor"`
	HeadBranch     string    `json:"head_branch"`
	HeadSHA        string    `json:"head_sha"`
	HeadRepository RepoRef   `json:"head_repository"`
	Repository     RepoRef   `json:"repository"`
	HTMLURL        string    `json:"html_url"`
	RunNumber      int       `json:"run_number"`
	WorkflowID     int64     `json:"workflow_id"`
	CreatedAt      time.Time `json:"created_at"`
	RunStartedAt   time.Time `json:"run_started_at"`
	UpdatedAt      time.Time `json:"updated_at"`
	// Name and DisplayTitle can quote the event, and so an outsider.
	Name         string `json:"name"`
	DisplayTitle string `json:"display_title"`
	HeadCommit   struct {
		Message string `json:"message"`
	} `json:"head_commit"`
}

// IsFromFork reports whether the run's head is in another repository, or in a deleted one.
func (r *Run) IsFromFork() bool {
	return r.HeadRepository.ID == 0 || r.HeadRepository.ID != r.Repository.ID
}

// IsOfOwnBranch also rules out events that act on an outsider's issue or fork while running on our branch.
func (r *Run) IsOfOwnBranch() bool {
	return !r.IsFromFork() && slices.Contains([]string{"push", "pull_request", "workflow_dispatch", "schedule"}, r.Event)
}

// Job is one job of a workflow run.
type Job struct {
	Progress
	ID      int64  `json:"id"`
	RunID   int64  `json:"run_id"`
	Name    string `json:"name"`
	HTMLURL string `json:"html_url"`
	Steps   []Step `json:"steps"`
}

// Step is one step of a job.
type Step struct {
	Progress
	Number int    `json:"number"`
	Name   string `json:"name"`
}
