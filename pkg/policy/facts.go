package policy

import (
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
)

// Facts is what is known around a call. A nil pointer is a fact that has not
// been gathered. Its JSON form is a stored format.
type Facts struct {
	Caller
	Labels *flow.Labels `json:"labels,omitempty"`
	Usage  *Usage       `json:"usage,omitempty"`
	// FollowUps are the scope's live ones.
	FollowUps []FollowUp `json:"follow_ups,omitempty"`

	Repo *RepoFacts `json:"repo,omitempty"`
	// RepoMissing says that GitHub knows no such repository, or hides it.
	RepoMissing bool `json:"repo_missing,omitzero"`
	// LargestFile is the size of the largest file that the call reads or edits. The tool stops at one past the limit.
	LargestFile int `json:"largest_file,omitzero"`
	// Opened is set once the tool has finished. It is not recorded, since under other path rules the tool would open other files.
	Opened *Opened `json:"-"`
	Change *Change `json:"change,omitempty"`
	// Approved says that an operator has approved this very call.
	Approved bool `json:"approved,omitzero"`
}

// Caller is what is known of the caller before anything else.
type Caller struct {
	// RecentCalls counts this principal's admitted calls of this tool in the last minute.
	RecentCalls int `json:"recent_calls,omitzero"`
	// LoggedBytes is how much this principal has added to the audit log today.
	LoggedBytes int `json:"logged_bytes,omitzero"`
	// Run is set for a live token of this principal, and BadToken for any other.
	Run      *RunFacts    `json:"run,omitempty"`
	BadToken TokenProblem `json:"bad_token,omitzero"`
}

// Opened has the paths of the files whose content a call has had from GitHub.
type Opened struct{ Paths []string }

// TokenProblem is what is wrong with a run token.
type TokenProblem string

// The problems.
const (
	TokenUnknown TokenProblem = "unknown"
	TokenExpired TokenProblem = "expired"
	TokenForeign TokenProblem = "foreign"
)

// RunFacts is what a launcher granted a run.
type RunFacts struct {
	Trigger *Trigger `json:"trigger,omitempty"`
	Grant   *Grant   `json:"grant,omitempty"`
	// Job is set for a remote run.
	Job *Job `json:"job,omitempty"`
	// CheckoutID is that of the repository whose files the agent has on disk.
	CheckoutID int64 `json:"checkout_id,omitzero"`
	// Drawn, in a held call's copy, is what the run had by then used of its unattended allowance.
	Drawn Usage `json:"drawn,omitzero"`
}

// Trigger is the issue or pull request that a run answers.
type Trigger struct {
	Repo   name.Repo `json:"repo"`
	RepoID int64     `json:"repo_id"`
	Number int       `json:"number"`
	Public bool      `json:"public,omitzero"`
	// Author is the lower-case login of whoever opened the thread, if that is a person.
	Author string `json:"author,omitzero"`
}

// Grant is a person's branch that a run may commit to.
type Grant struct {
	Repo   name.Repo   `json:"repo"`
	RepoID int64       `json:"repo_id"`
	Branch name.Branch `json:"branch"`
}

// Job is the repository of a remote job, whose log anyone who can see it can read.
type Job struct {
	Repo   name.Repo `json:"repo"`
	Public bool      `json:"public,omitzero"`
}

// IsRemote reports whether the run is a remote job's. Like the next two, it is false outside runs.
func (r *RunFacts) IsRemote() bool { return r != nil && r.Job != nil }

// IsPublic reports whether the run answers, or logs, in public.
func (r *RunFacts) IsPublic() bool {
	return r != nil && (r.Trigger != nil && r.Trigger.Public || r.Job != nil && r.Job.Public)
}

// StartedIn reports whether a repository is that of the run's trigger or job.
func (r *RunFacts) StartedIn(repo name.Repo) bool {
	return r != nil && (r.Trigger != nil && r.Trigger.Repo == repo || r.Job != nil && r.Job.Repo == repo)
}

// RateKey names the count that a call of a tool adds to, among its principal's.
// Each remote run has counts of its own, so that a busy job cannot stop the others.
func (r *RunFacts) RateKey(runID, tool string) string {
	if r.IsRemote() {
		return runID + "/" + tool
	}
	return tool
}

// Visibility is who can see a repository.
type Visibility string

// Public is the one visibility that is safe to read before writing anywhere.
// Every other value, known today or not, counts as non-public.
const Public Visibility = "public"

// RepoFacts is what GitHub said about the repository during the call.
type RepoFacts struct {
	ID            int64       `json:"id"`
	Visibility    Visibility  `json:"visibility"`
	DefaultBranch name.Branch `json:"default_branch,omitzero"`
}

// Change is what a call's writes touch, and what GitHub says about that.
type Change struct {
	Effects *Effects `json:"effects,omitempty"`
	// Nothing says that GitHub already is as the call asks.
	Nothing bool `json:"nothing,omitzero"`
	// Texts are the findings in what would be published, and in files as the commit would leave them.
	Texts []Text `json:"texts,omitempty"`

	// Each of these is needed if Effects has a branch, merges, re-runs, replaces a comment or drops commits.
	Branch   *BranchFacts   `json:"branch,omitempty"`
	Merge    *MergeFacts    `json:"merge,omitempty"`
	Rerun    *RerunFacts    `json:"rerun,omitempty"`
	Replaced *ReplacedFacts `json:"replaced,omitempty"`
	Dropped  *DroppedFacts  `json:"dropped,omitempty"`

	// Work is set for routine writes of a labelled scope, if they concern one of the repository's own branches.
	Work *WorkFacts `json:"work,omitempty"`
	// Behind is the id of a held call that the writes build on.
	Behind string `json:"behind,omitzero"`
}

// WorkFacts describes writes that carry on with one branch, its pull request or its CI.
type WorkFacts struct {
	Branch name.Branch `json:"branch"`
	// Triggers are those of its comments, titles and bodies. Mentions of people on the pull request are left out.
	Triggers TextTriggers `json:"triggers,omitzero"`
}

// FollowUp lets a scope carry on with one branch, despite labels that an approver has accepted.
type FollowUp struct {
	RepoID int64       `json:"repo_id"`
	Branch name.Branch `json:"branch"`
	// Untrusted says that it lifts that label's hold, and Private for which repositories it lifts the other's.
	Untrusted bool    `json:"untrusted,omitzero"`
	Private   []int64 `json:"private,omitempty"`
}

// DroppedFacts describes the commits that a forced push takes off its branch.
type DroppedFacts struct {
	// Others counts those that repoward did not write for this principal.
	Others int `json:"others,omitzero"`
}

// BranchFacts describes the written branch.
type BranchFacts struct {
	// Protected says that classic protection or a ruleset covers these writes.
	Protected bool `json:"protected,omitzero"`
	// AutoMerges says that GitHub would merge the commit by itself. Change.Merge then describes that merge.
	AutoMerges bool `json:"auto_merges,omitzero"`
}

// ReplacedFacts describes a comment that is overwritten.
type ReplacedFacts struct {
	// Untrusted says that it was written for an untrusted scope.
	Untrusted bool `json:"untrusted,omitzero"`
}

// MergeFacts describes a pull request at the head being merged.
type MergeFacts struct {
	Base name.Branch `json:"base"`
	// Paths has both names of a renamed file. They may be an outsider's words.
	Paths []string `json:"paths"`
	// Incomplete says that GitHub would not list every changed file.
	Incomplete bool `json:"incomplete,omitzero"`
	// ReviewsRead says that Reviewers has everyone who gave a verdict.
	ReviewsRead bool       `json:"reviews_read,omitzero"`
	Reviewers   []Reviewer `json:"reviewers,omitempty"`
}

// Reviewer is where one account stands on a pull request.
type Reviewer struct {
	Login           string `json:"login"`
	RequestsChanges bool   `json:"requests_changes,omitzero"`
	// Approves says that the account's last verdict is an approval, which the next two describe.
	Approves bool `json:"approves,omitzero"`
	AtHead   bool `json:"at_head,omitzero"`
	// Fresh says that it is newer than any force-push or change of base.
	Fresh bool `json:"fresh,omitzero"`
	// Interested says that the account is the pull request's author, or repoward's own.
	Interested bool       `json:"interested,omitzero"`
	Permission Permission `json:"permission,omitzero"`
}

// RerunFacts describes a workflow run.
type RerunFacts struct {
	// Branch is unset unless the run is of a branch of this repository.
	Branch name.Branch `json:"branch,omitzero"`
}

// Usage is how much of its limits the scope has used.
type Usage struct {
	Writes  int `json:"writes,omitzero"`
	Pending int `json:"pending,omitzero"`
	// Comments and Reviews count what a run has drawn from its unattended allowance on its trigger.
	Comments int `json:"comments,omitzero"`
	Reviews  int `json:"reviews,omitzero"`
	// Threads counts the threads, beside its trigger, on which it has drawn. Thread is the one that the call answers.
	Threads int         `json:"threads,omitzero"`
	Thread  ThreadUsage `json:"thread,omitzero"`
}

// ThreadUsage is what a run has done on one thread that is not its trigger.
type ThreadUsage struct {
	Read     bool `json:"read,omitzero"`
	Comments int  `json:"comments,omitzero"`
	Reviews  int  `json:"reviews,omitzero"`
	Labels   int  `json:"labels,omitzero"`
}

// BudgetPeriod names what limits.max_writes is counted over.
func (f Facts) BudgetPeriod() string {
	if f.Run != nil {
		return "run"
	}
	return "hour"
}
