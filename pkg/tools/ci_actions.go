package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/result"
)

// maxRunsWithJobs bounds the requests for jobs. A further run counts by its own result.
const maxRunsWithJobs = 30

var (
	// changeEvents start a run because of the commit itself.
	changeEvents = []string{"push", "pull_request", "merge_group"}
	// branchEvents do so too, except on the default branch, whose head is only where they happen to run.
	branchEvents = []string{"pull_request_target", "workflow_dispatch"}
)

// isCIOf reports whether a run tests the commit, rather than serving an issue, a schedule or Dependabot.
func isCIOf(commit github.Resolved, run *github.Run, defaultBranch name.Branch) bool {
	if commit.OnBranch && run.IsFromFork() { // anybody can put our commit on a fork's branch
		return false
	}
	onDefault := !run.IsFromFork() && run.HeadBranch == defaultBranch.String()
	return slices.Contains(changeEvents, run.Event) || slices.Contains(branchEvents, run.Event) && !onDefault
}

// actionsChecks is what GitHub Actions has for one commit.
type actionsChecks struct {
	checks    []check
	otherRuns []*github.Run
	// incomplete says that runs or jobs of the commit's own CI may be missing.
	incomplete bool
	// othersLeftOut says that there were too many other runs to list.
	othersLeftOut bool
	// suites holds every listed run by its check suite, and finishedJobs the jobs of the finished ones among those that count.
	suites       map[int64]*github.Run
	finishedJobs map[int64][]*github.Job
}

// accountsFor reports whether a check run by Actions is in checks already, or is of a run that does not count.
func (a actionsChecks) accountsFor(run *github.CheckRun) bool {
	suite := run.CheckSuite.ID
	if jobs, finished := a.finishedJobs[suite]; finished { // a job can add checks of its own, such as a test report
		return slices.ContainsFunc(jobs, func(job *github.Job) bool { return job.ID == run.ID || job.Name == run.Name })
	}
	return a.suites[suite] != nil || a.othersLeftOut
}

// readActions returns what it could read, also beside an error.
func readActions(ctx context.Context, repo *github.Repo, commit github.Resolved, defaultBranch name.Branch) (actionsChecks, error) {
	runs, err := repo.Runs(ctx, commit.SHA)
	if err != nil {
		return actionsChecks{}, err
	}
	found := actionsChecks{othersLeftOut: runs.More, suites: map[int64]*github.Run{}, finishedJobs: map[int64][]*github.Job{}}
	if runs.More { // other runs can be thousands, so the commit's own are asked for by event
		var byEvent github.Page[github.Run]
		byEvent, err = repo.RunsOfEvents(ctx, commit.SHA, slices.Concat(changeEvents, branchEvents))
		runs.Items, found.incomplete = slices.Concat(runs.Items, byEvent.Items), byEvent.More
	}
	for _, run := range runs.Items {
		found.suites[run.CheckSuiteID] = run
	}
	var own []*github.Run
	for _, run := range latestRuns(runs.Items) {
		if isCIOf(commit, run, defaultBranch) {
			own = append(own, run)
		} else if !run.IsFromFork() {
			found.otherRuns = append(found.otherRuns, run)
		}
	}
	slices.SortStableFunc(own, func(x, y *github.Run) int { return cmp.Compare(wholeRun(x).verdict(), wholeRun(y).verdict()) })
	jobs, jobsErr := jobsOf(ctx, repo, own)
	for i, run := range own {
		found.checks, found.incomplete = append(found.checks, checksOf(run, jobs[i].Items)...), found.incomplete || jobs[i].More
		if run.Status == "completed" && len(jobs[i].Items) > 0 {
			found.finishedJobs[run.CheckSuiteID] = jobs[i].Items
		}
	}
	return found, cmp.Or(err, jobsErr)
}

// latestRuns takes runs newest first, and drops those that a newer one replaces.
func latestRuns(runs []*github.Run) []*github.Run {
	type kind struct {
		path, event, branch string
		repo                int64
	}
	seen := map[kind]bool{}
	var latest []*github.Run
	for _, run := range runs {
		if k := (kind{run.Path, run.Event, run.HeadBranch, run.HeadRepository.ID}); !seen[k] {
			seen[k], latest = true, append(latest, run)
		}
	}
	return latest
}

// jobsOf returns a page for each run, which is empty if its jobs were not read.
func jobsOf(ctx context.Context, repo *github.Repo, runs []*github.Run) ([]github.Page[github.Job], error) {
	jobs := make([]github.Page[github.Job], len(runs))
	var steps []func() error
	for i, run := range runs[:min(len(runs), maxRunsWithJobs)] {
		steps = append(steps, func() (err error) { jobs[i], err = repo.Jobs(ctx, run.ID); return err })
	}
	err := together(steps...)
	return jobs, err
}

// wholeRun is named for the workflow's file, because a run's own name can quote an outsider's issue title.
func wholeRun(run *github.Run) check {
	workflow, progress := workflowOf(run), runProgress(run)
	return check{
		state: word(run.State()), ids: fmt.Sprintf(" run_id=%d", run.ID), name: path.Base(run.Path), fromFork: run.IsFromFork(),
		value: result.Check{
			Name: workflow, Workflow: workflow, Event: word(run.Event), RunID: run.ID, Link: run.HTMLURL, StartedAt: progress.StartedAt, CompletedAt: progress.CompletedAt,
		},
	}
}

// showsNames is false where the event carries an outsider's text, which a job's name can quote. A fork's is labelled anyway.
func showsNames(run *github.Run) bool {
	return run.IsFromFork() || run.IsOfOwnBranch() || run.Event == "merge_group"
}

// workflowOf avoids a name that comes from run-name, which is also the run's title and often quotes a pull request's.
func workflowOf(run *github.Run) string {
	if showsNames(run) && run.Name != "" && run.Name != run.DisplayTitle {
		return run.Name
	}
	return path.Base(run.Path)
}

func checksOf(run *github.Run, jobs []*github.Job) (checks []check) {
	whole, worst := wholeRun(run), noChecks
	showNames := showsNames(run)
	for _, job := range jobs {
		c := whole
		c.state, c.ids = word(job.State()), fmt.Sprintf("%s job_id=%d", whole.ids, job.ID)
		c.context, c.value.JobID, c.value.Link, c.value.StartedAt, c.value.CompletedAt = job.Name, job.ID, job.HTMLURL, job.StartedAt, job.CompletedAt
		if showNames {
			c.name, c.value.Name = c.name+" / "+job.Name, job.Name
		}
		checks, worst = append(checks, c), min(worst, c.verdict())
	}
	if whole.verdict() < worst { // it failed to start, or has jobs that are still to come or were not read
		checks = append(checks, whole)
	}
	return checks
}
