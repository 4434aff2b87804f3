package gh

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

// runData is a workflow run, with its jobs unless it is in a list.
type runData struct {
	result.Run
	withheld bool
	jobs     []result.Item
}

var runFields = fields[runData]{
	"attempt":            func(r runData) any { return r.Attempt },
	"conclusion":         func(r runData) any { return r.Conclusion },
	"createdAt":          func(r runData) any { return stamp(r.CreatedAt) },
	"databaseId":         func(r runData) any { return r.ID },
	"displayTitle":       func(r runData) any { return r.Title },
	"event":              func(r runData) any { return r.Event },
	"headBranch":         func(r runData) any { return r.Branch },
	"headSha":            func(r runData) any { return r.SHA },
	"jobs":               func(r runData) any { return each(r.jobs, jobJSON) },
	"name":               func(r runData) any { return r.Workflow },
	"number":             func(r runData) any { return r.Number },
	"startedAt":          func(r runData) any { return stamp(r.StartedAt) },
	"status":             func(r runData) any { return r.Status },
	"updatedAt":          func(r runData) any { return stamp(r.UpdatedAt) },
	"url":                func(r runData) any { return r.URL },
	"workflowDatabaseId": func(r runData) any { return r.WorkflowID },
	"workflowName":       func(r runData) any { return r.Workflow },
}

func progressJSON(name string, p result.Progress) object {
	return object{"name": name, "status": p.Status, "conclusion": p.Conclusion, "startedAt": stamp(p.StartedAt), "completedAt": stamp(p.CompletedAt)}
}

func jobJSON(item result.Item) object {
	job := orZero(item.Job)
	shape := progressJSON(job.Name, job.Progress)
	shape["databaseId"], shape["url"], shape["steps"] = job.ID, job.URL, each(job.Steps, func(step result.Step) object {
		shape := progressJSON(step.Name, step.Progress)
		shape["number"] = step.Number
		return shape
	})
	return marked(shape, item.Withheld)
}

func hasFailed(p result.Progress) bool {
	return slices.Contains([]string{"failure", "startup_failure", "timed_out", "action_required"}, p.Conclusion)
}

func (s *session) runList() *cobra.Command {
	cmd := aliased(command("list", "List workflow runs, newest first", 0), "ls")
	var limit int
	limitFlag(cmd, &limit, 20)
	filters := map[string]*string{
		"branch":   cmd.Flags().StringP("branch", "b", "", "Only those of this `branch`"),
		"ref":      cmd.Flags().StringP("commit", "c", "", "Only those of this commit's full `SHA`"),
		"event":    cmd.Flags().StringP("event", "e", "", "Only those for this `event`"),
		"status":   cmd.Flags().StringP("status", "s", "", "Only those with this `status` or conclusion"),
		"workflow": cmd.Flags().StringP("workflow", "w", "", "Only those of this `workflow`: its name, file or id"),
	}
	e := exportFlags(cmd, runFields.without("jobs"))
	return running(cmd, func([]string) error {
		repo, err := s.repo()
		if err != nil {
			return err
		}
		args := object{"view": "runs"}
		for key, value := range filters {
			args[key] = *value
		}
		items, err := s.list(repo, "ci_get_status", args, limit)
		runs := each(items, func(item result.Item) runData { return runData{Run: orZero(item.Run), withheld: item.Withheld} })
		if err != nil {
			return err
		} else if e.on() {
			return e.print(s, each(runs, func(r runData) object { return e.pick(r, r.withheld) }))
		}
		for _, r := range runs {
			s.out.row(r.Status, r.Conclusion, titleOr(r.Title, r.withheld), r.Workflow, r.Branch, r.Event, r.ID, elapsed(r.StartedAt, r.UpdatedAt), stampText(r.CreatedAt))
		}
		return nil
	})
}

var runURL = regexp.MustCompile(`^(https?://[^/]+/[^/]+/[^/]+)/actions/runs/(\d+)(?:[/?#].*)?$`)

// run reads a run's id or URL.
func (s *session) run(args []string) (repo repository, id int64, err error) {
	if len(args) == 0 {
		return repo, 0, errors.New("a run's id is required, since nothing prompts. `gh run list` and `gh pr checks` show the ids")
	}
	address, digits := "", args[0]
	if match := runURL.FindStringSubmatch(digits); match != nil {
		address, digits = match[1], match[2]
	}
	if id, err = parseID(digits); err == nil {
		repo, err = s.repoOr(address)
	}
	return repo, id, err
}

func parseID(digits string) (int64, error) {
	id, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || id < 1 {
		return 0, fmt.Errorf("%q is not the id of a run or job. `gh run list` and `gh pr checks` show the ids", digits)
	}
	return id, nil
}

func (s *session) readRun(repo repository, id int64, wait int) (runData, error) {
	found, err := s.read(repo, query{tool: "ci_get_status", args: object{"view": "run", "run_id": id, "wait_seconds": wait}})
	item := found.one(result.KindRun)
	return runData{orZero(item.Run), item.Withheld, found.of(result.KindJob)}, err
}

func (s *session) printRun(run runData, allSteps bool) {
	state := func(p result.Progress) string { return cmp.Or(p.Conclusion, p.Status) }
	s.out.row(state(run.Progress), run.Branch, titleOr(run.Workflow, run.withheld), run.ID)
	s.out.line("Triggered via " + run.Event + "\n\nJOBS")
	for _, item := range run.jobs {
		job := orZero(item.Job)
		s.out.row(state(job.Progress), fmt.Sprintf("%s in %s (ID %d)", titleOr(job.Name, item.Withheld), elapsed(job.StartedAt, job.CompletedAt), job.ID))
		for _, step := range job.Steps {
			if allSteps || hasFailed(job.Progress) {
				s.out.row("  "+state(step.Progress), step.Name)
			}
		}
	}
	if s.out.line(""); hasFailed(run.Progress) {
		s.out.line(fmt.Sprintf("To see what failed, try: gh run view %d --log-failed", run.ID))
	}
	s.out.line("View this run on GitHub: " + run.URL)
}

// exitLike is --exit-status.
func exitLike(p result.Progress) error {
	switch {
	case p.Status == "": // withheld
		return exitFailed
	case p.Status != "completed":
		return exitPending
	case !slices.Contains([]string{"success", "skipped", "neutral"}, p.Conclusion):
		return exitFailed
	}
	return nil
}

func exitStatusFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("exit-status", false, "Exit 1 if the run failed, and 8 while it has not finished")
}

func (s *session) runWatch() *cobra.Command {
	cmd := command("watch <run-id>", "Wait until a run has finished", 1)
	exit, interval := exitStatusFlag(cmd), intervalFlag(cmd, 3)
	compact := cmd.Flags().Bool("compact", false, "Show only the steps of failed jobs")
	return running(cmd, func(args []string) error {
		repo, id, err := s.run(args)
		if err != nil {
			return err
		}
		var run runData
		if err := s.poll(*interval, func() (bool, error) {
			run, err = s.readRun(repo, id, waitSeconds)
			return run.Status == "completed" || run.withheld, err
		}); err != nil {
			return err
		}
		if s.printRun(run, !*compact); *exit || run.withheld {
			return exitLike(run.Progress)
		}
		return nil
	})
}

func (s *session) runRerun() *cobra.Command {
	cmd := command("rerun <run-id>", "Run a finished run's failed jobs again", 1)
	failed := cmd.Flags().Bool("failed", false, "Only the failed jobs; this is required")
	return running(cmd, func(args []string) error {
		if !*failed {
			return errors.New("only failed jobs can be run again. Add --failed")
		}
		repo, id, err := s.run(args)
		if err != nil {
			return err
		}
		return s.writeAll(repo, step{"ci_rerun_failed_jobs", object{"run_id": id}})
	})
}
