package result

import "time"

// Status is the result of all of a commit's CI. It counts withheld checks too.
type Status struct {
	SHA string `json:"sha"`
	// Verdict is failure, pending, unknown (some checks could not be read), success or none.
	Verdict string `json:"verdict"`
}

// Progress is how far a check, a run, a job or a step has come.
type Progress struct {
	// Status is such as queued, in_progress or completed. Conclusion is empty until the last.
	Status      string    `json:"status"`
	Conclusion  string    `json:"conclusion"`
	StartedAt   time.Time `json:"started_at,omitzero"`
	CompletedAt time.Time `json:"completed_at,omitzero"`
}

// Check is a commit status, a check run, a job, or a workflow run that has no job to show for its state.
type Check struct {
	// Name is the workflow's where the job's own could quote an outsider.
	Name string `json:"name" text:"line"`
	// State is the conclusion, or the status until there is one. Verdict is failure, pending or success.
	State   string `json:"state"`
	Verdict string `json:"verdict"`
	// IsStatus says that it is a commit status.
	IsStatus bool `json:"is_status,omitempty"`
	// Workflow, Event, RunID and JobID are zero outside GitHub Actions.
	Workflow    string    `json:"workflow,omitempty" text:"line"`
	Event       string    `json:"event,omitempty"`
	RunID       int64     `json:"run_id,omitempty"`
	JobID       int64     `json:"job_id,omitempty"`
	Link        string    `json:"link" text:"line"`
	StartedAt   time.Time `json:"started_at,omitzero"`
	CompletedAt time.Time `json:"completed_at,omitzero"`
	// Required is nil if the call named no base, or GitHub did not tell.
	Required *bool `json:"required"`
	// NotCounted says that it ran on the commit for another reason, such as a new issue.
	NotCounted bool `json:"not_counted,omitempty"`
}

// Reason is the start of what a failed check says of itself.
type Reason struct {
	Check string `json:"check" text:"line"`
	Text  string `json:"text" text:"code"`
}

// Run is a workflow run.
type Run struct {
	Progress
	ID         int64 `json:"id"`
	Number     int   `json:"number"`
	Attempt    int   `json:"attempt"`
	WorkflowID int64 `json:"workflow_id"`
	// Workflow is the workflow's name, or its file's where the name could quote an outsider.
	Workflow string `json:"workflow" text:"line"`
	// Title is the run's own only for a push. Any other's could quote an outsider, and is the commit's subject or Workflow.
	Title     string    `json:"title" text:"line"`
	Event     string    `json:"event"`
	Branch    string    `json:"branch" text:"line"`
	SHA       string    `json:"sha"`
	URL       string    `json:"url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Job is a job of a run's latest attempt. Where its names could quote an outsider, they are "job ID" and "step NUMBER".
type Job struct {
	Progress
	ID    int64  `json:"id"`
	Name  string `json:"name" text:"line"`
	URL   string `json:"url"`
	Steps []Step `json:"steps,omitempty"`
}

// Step is a step of a job.
type Step struct {
	Progress
	Number int    `json:"number"`
	Name   string `json:"name" text:"line"`
}

// Log is a job's log, without times and colours. Of one past 16 MiB it has the end.
type Log struct {
	JobID int64  `json:"job_id"`
	RunID int64  `json:"run_id"`
	Job   string `json:"job" text:"line"`
	Text  string `json:"text" text:"code"`
}
