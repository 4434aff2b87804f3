package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
	"github.com/repoward/repoward/pkg/state"
)

// runList is the arguments of a list of workflow runs.
type runList struct {
	filter   github.RunFilter
	workflow string
	limit    int
}

var (
	eventSyntax  = regexp.MustCompile(`^[a-z_]{1,40}$`)
	statusSyntax = regexp.MustCompile(`^(queued|completed|in_progress|requested|waiting|pending|` +
		`action_required|cancelled|failure|neutral|skipped|stale|startup_failure|success|timed_out)$`)
)

func (l *runList) params() []param {
	return []param{
		branchParam("branch", &l.filter.Branch),
		matching("event", &l.filter.Event, eventSyntax, "an event such as push"),
		matching("status", &l.filter.Status, statusSyntax, "a status such as in_progress, or a conclusion such as failure"),
		needle("workflow", &l.workflow, func(string) error { return nil }),
		integer("limit", &l.limit, 1, 100),
	}
}

func (l *runList) wants(run *github.Run) bool {
	return l.workflow == "" || slices.ContainsFunc([]string{run.Name, run.Path, path.Base(run.Path), strconv.FormatInt(run.WorkflowID, 10)},
		func(spelling string) bool { return strings.EqualFold(spelling, l.workflow) })
}

func (l *runList) read(ctx context.Context, env *Env, ref name.Ref) (*Report, error) {
	const usualLimit = 20
	filter, report, last := l.filter, &Report{}, 0
	if !ref.IsZero() {
		commit, err := env.Repo.Resolve(ctx, ref)
		if err != nil {
			return nil, err
		}
		filter.Commit = commit.SHA
	}
	runs, err := scan[github.Run]{
		fetch: func(request github.PageRequest) (github.Page[github.Run], error) {
			page, err := env.Repo.RunsWith(ctx, filter, request)
			last = (request.Number-1)*request.Size + len(page.Items)
			return page, err
		},
		entryOf: func(run *github.Run) Entry { return entryAt(run.CreatedAt, run.ID) },
		wanted:  l.wants, limit: cmp.Or(l.limit, usualLimit), pageSize: env.fullPage().Size,
	}.from(env, report)
	if err != nil {
		return nil, err
	}
	report.Title = fmt.Sprintf("%s in %s.", inspect.Count(len(runs), "workflow run"), env.Repo.Name())
	if !report.More && filter.MayEndAt(last) {
		report.missing("Partial: GitHub lists only the newest %d runs that meet a filter.", last)
	}
	for _, run := range runs {
		item := addRun(report, run.entry)
		item.at, item.Origin.Entry = run.at, policy.InList
	}
	return report, nil
}

func readRun(ctx context.Context, env *Env, id int64) (*Report, error) {
	// The jobs come second, so that those of a finished run are finished too.
	run, err := env.Repo.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	jobs, err := env.Repo.Jobs(ctx, id)
	if err != nil {
		return nil, err
	}
	report := newReport("Run %d of %s: %s; %s.", id, env.Repo.Name(), word(run.State()), inspect.Count(len(jobs.Items), "job"))
	if jobs.More {
		report.missing("Partial: only the first %d jobs.", len(jobs.Items))
	}
	origin := addRun(report, run).Origin
	report.Pending, report.Meta = run.Status != "completed", state.Meta{SHA: origin.Commit, URL: run.HTMLURL}
	for _, job := range jobs.Items {
		value := jobValue(job, showsNames(run))
		report.add(origin).holds(result.Item{Job: value}).say("%s job_id=%d ", word(job.State()), job.ID).quote(oneName, value.Name).say("\n")
	}
	return report, nil
}

// fromRun is the origin of the names that a run has from its branch, its commit and its workflow's file.
func fromRun(run *github.Run) policy.Origin {
	what := fmt.Sprintf("the names in workflow run %d", run.ID)
	commit, err := name.ParseSHA(run.HeadSHA)
	if err != nil || run.IsFromFork() {
		return policy.Origin{Kind: policy.FromFork, What: what + ", from a fork", Commit: commit}
	}
	branch := branchNamed(run.HeadBranch)
	return policy.Origin{Kind: policy.FromCommit, What: what, Commit: commit, OnBranch: true, Branch: branch, Names: [2]name.Branch{branch}}
}

func addRun(report *Report, run *github.Run) *Item {
	value := &result.Run{
		Progress: runProgress(run), ID: run.ID, Number: run.RunNumber, Attempt: run.RunAttempt, WorkflowID: run.WorkflowID, Workflow: workflowOf(run),
		Event: word(run.Event), Branch: run.HeadBranch, SHA: run.HeadSHA, URL: run.HTMLURL, CreatedAt: run.CreatedAt, UpdatedAt: run.UpdatedAt,
	}
	switch value.Title = value.Workflow; run.Event {
	case "push":
		value.Title = cmp.Or(run.DisplayTitle, value.Title)
	case "pull_request": // its own title is that of a pull request, which anybody can open
		value.Title = cmp.Or(subjectOf(run.HeadCommit.Message), value.Title)
	}
	return report.add(fromRun(run)).holds(result.Item{Run: value}).say("%s run_id=%d, %s event, %s: ", word(run.State()), run.ID, value.Event, day(run.CreatedAt)).
		quote(oneName, value.Workflow).say(" on ").quote(oneName, value.Branch).say(" for ").quote(oneName, value.Title).say("\n")
}

func runProgress(run *github.Run) result.Progress {
	progress := progressValue(run.Progress)
	if progress.StartedAt = run.RunStartedAt; run.Status == "completed" {
		progress.CompletedAt = run.UpdatedAt
	}
	return progress
}

func jobValue(job *github.Job, withNames bool) *result.Job {
	named := func(own, kind string, id int64) string {
		if withNames {
			return own
		}
		return fmt.Sprint(kind, " ", id)
	}
	return &result.Job{
		Progress: progressValue(job.Progress), ID: job.ID, Name: named(job.Name, "job", job.ID), URL: job.HTMLURL,
		Steps: valuesOf(job.Steps, func(step github.Step) result.Step {
			return result.Step{Progress: progressValue(step.Progress), Number: step.Number, Name: named(step.Name, "step", int64(step.Number))}
		}),
	}
}
