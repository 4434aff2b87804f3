package fakegithub

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

// Run is an Actions workflow run. Its status and conclusion follow from its jobs.
type Run struct {
	Name  string // "CI" by default
	Path  string // ".github/workflows/ci.yml" by default
	Event string // "push" by default, or "pull_request" if From is set
	// Branch is the head branch, by default the default branch, and SHA the
	// commit, by default that branch's head.
	Branch, SHA string
	// From is the fork that Branch is in; nil for the repository itself.
	From *Repo
	// Actor defaults to the owner of the repository that Branch is in.
	Actor string
	// Jobs are those of the latest attempt.
	Jobs []Job

	// The rest is set by the server.
	ID      int64
	Attempt int
}

// Job is a job of a [Run]. It is also a check run with the same id.
type Job struct {
	ID   int64 // set by the server
	Name string
	// Status is "queued", "in_progress" or, by default, "completed". Only then
	// is there a Conclusion, by default "success", and a log to download.
	Status, Conclusion string
	Steps              []Step
	// Log is served exactly as given.
	Log string
	// LogExpired makes asking for the log answer 410, and LogForbidden 403.
	LogExpired, LogForbidden bool
}

// Step is a step of a [Job], with the same defaults.
type Step struct{ Name, Status, Conclusion string }

type run struct {
	Run               // without Jobs
	repo              *Repo
	number            int
	suite, workflowID int64
	commit            *git.Commit
	created, started  time.Time
	jobs              []*job // of all attempts
}

type job struct {
	Job
	run     *run
	attempt int
	started time.Time
}

// AddRun adds a workflow run, and returns it with its defaults and ids filled in.
func (r *Repo) AddRun(in Run) Run {
	defer r.s.lock()()
	return r.addRun(in)
}

func (r *Repo) addRun(in Run) Run {
	from, jobs := cmp.Or(in.From, r), in.Jobs
	if from != r {
		in.Event = cmp.Or(in.Event, "pull_request")
	}
	in.Name, in.Path, in.Event = cmp.Or(in.Name, "CI"), cmp.Or(in.Path, ".github/workflows/ci.yml"), cmp.Or(in.Event, "push")
	in.Branch, in.Actor = cmp.Or(in.Branch, from.defaultBranch), from.author(in.Actor)
	commit := from.mustResolve(cmp.Or(in.SHA, in.Branch))
	in.ID, in.Attempt, in.SHA, in.Jobs = r.s.newID(), 1, commit.SHA, nil
	added := &run{
		Run: in, repo: r, number: len(r.runs) + 1, suite: r.s.newID(), workflowID: r.s.newID(),
		commit: commit, created: r.s.now(), started: r.s.now(),
	}
	if earlier := find(r.runs, func(other *run) bool { return other.Path == in.Path }); earlier != nil {
		added.workflowID = earlier.workflowID
	}
	for _, j := range jobs {
		added.addJob(j)
	}
	r.runs = append(r.runs, added)
	return added.snapshot()
}

// Run returns a workflow run as it is now. Re-running it raises Attempt, gives
// every job a new id, and queues those that failed.
func (r *Repo) Run(id int64) Run {
	defer r.s.lock()()
	found := r.findRun(id)
	must(found != nil, "%s has no run %d", r.fullName(), id)
	return found.snapshot()
}

// AddRunCheck adds a check that one of a run's jobs has created, such as a test report.
func (r *Repo) AddRunCheck(id int64, in CheckRun) {
	defer r.s.lock()()
	found := r.findRun(id)
	must(found != nil, "%s has no run %d", r.fullName(), id)
	in.Status, in.Conclusion = outcome(in.Status, in.Conclusion)
	r.checkRuns = append(r.checkRuns, &checkRun{CheckRun: in, id: r.s.newID(), suite: found.suite, sha: found.SHA, app: "github-actions", started: r.s.now()})
}

// FinishJob completes a job with the given conclusion and log.
func (r *Repo) FinishJob(id int64, conclusion, log string) {
	defer r.s.lock()()
	j := r.findJob(id)
	must(j != nil, "%s has no job %d", r.fullName(), id)
	j.Status, j.Conclusion = outcome(completed, conclusion)
	j.Log = log
}

func (r *Repo) findRun(id int64) *run {
	return find(r.runs, func(candidate *run) bool { return candidate.ID == id })
}

func (r *Repo) findJob(id int64) *job { return find(r.jobs(), func(j *job) bool { return j.ID == id }) }

func (r *Repo) jobs() []*job {
	return slices.Concat(each(r.runs, func(owner *run) []*job { return owner.jobs })...)
}

func (r *run) addJob(in Job) {
	s := r.repo.s
	in.ID, in.Steps = s.newID(), slices.Clone(in.Steps)
	in.Status, in.Conclusion = outcome(in.Status, in.Conclusion)
	r.jobs = append(r.jobs, &job{Job: in, run: r, attempt: r.Attempt, started: s.now()})
}

func (r *run) latestJobs() []*job {
	return filter(r.jobs, func(j *job) bool { return j.attempt == r.Attempt })
}

func (r *run) snapshot() Run {
	out := r.Run
	out.Jobs = each(r.latestJobs(), func(j *job) Job {
		copied := j.Job
		copied.Steps = slices.Clone(j.Steps)
		return copied
	})
	return out
}

func (r *run) outcome() (status, conclusion string) {
	jobs := r.latestJobs()
	if slices.ContainsFunc(jobs, func(j *job) bool { return j.Status != completed }) {
		return "in_progress", ""
	}
	if failed := find(jobs, (*job).failed); failed != nil {
		return completed, failed.Conclusion
	}
	return completed, "success"
}

func (j *job) failed() bool {
	return slices.Contains(strings.Fields("failure cancelled timed_out action_required"), j.Conclusion)
}

func (j *job) checkRun() *checkRun {
	return &checkRun{
		CheckRun: CheckRun{Name: j.Name, Status: j.Status, Conclusion: j.Conclusion},
		id:       j.ID, suite: j.run.suite, sha: j.run.SHA, app: "github-actions", started: j.started,
	}
}
