package gh

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

func (s *session) runView() *cobra.Command {
	cmd := command("view [<run-id>]", "Show a workflow run, or its logs", 1)
	job := cmd.Flags().StringP("job", "j", "", "Only the job with this `id`")
	whole := cmd.Flags().Bool("log", false, "Show the whole log")
	failed := cmd.Flags().Bool("log-failed", false, "Show the lines around each failed job's failure")
	verbose := cmd.Flags().BoolP("verbose", "v", false, "Show every job's steps")
	exit, e := exitStatusFlag(cmd), exportFlags(cmd, runFields)
	cmd.MarkFlagsMutuallyExclusive("log", "log-failed", "json")
	return running(cmd, func(args []string) (err error) {
		var jobID int64
		if cmd.Flags().Changed("job") {
			if jobID, err = parseID(*job); err != nil {
				return err
			}
		}
		if len(args) == 0 && jobID != 0 && (*whole || *failed) && !*exit {
			repo, err := s.repo()
			if err != nil {
				return err
			}
			return s.printLogs(repo, []int64{jobID}, *whole)
		}
		repo, id, err := s.run(args)
		if err != nil {
			return err
		}
		run, err := s.readRun(repo, id, 0)
		if err != nil {
			return err
		}
		outcome := run.Progress
		if jobID != 0 {
			if run.jobs = slices.DeleteFunc(run.jobs, func(item result.Item) bool { return orZero(item.Job).ID != jobID }); len(run.jobs) == 0 {
				return fmt.Errorf("the latest attempt of run %d has no job %d. For a job's log, leave out the run's id", id, jobID)
			}
			outcome = run.jobs[0].Job.Progress
		}
		switch {
		case e.on():
			err = e.print(s, e.pick(run, run.withheld))
		case *whole || *failed:
			err = s.printRunLogs(repo, run, *whole)
		default:
			s.printRun(run, *verbose || jobID != 0)
		}
		if err == nil && *exit {
			return exitLike(outcome)
		}
		return err
	})
}

func (s *session) printRunLogs(repo repository, run runData, whole bool) error {
	var jobs []int64
	unfinished := false
	for _, item := range run.jobs {
		switch job := orZero(item.Job); {
		case item.Withheld:
			return exitFailed
		case job.Status != "completed":
			unfinished = true
		case hasFailed(job.Progress), whole && job.Conclusion != "skipped":
			jobs = append(jobs, job.ID)
		}
	}
	if err := s.printLogs(repo, jobs, whole); err != nil {
		return err
	} else if unfinished || len(run.jobs) == 0 && run.Status != "completed" {
		s.sayf("run %d is still in progress; the logs of its unfinished jobs will be available when it is complete", run.ID)
		return exitPending
	} else if len(jobs) == 0 {
		s.sayf("Run %d has no such log: its conclusion is %s.", run.ID, run.Conclusion)
	}
	return nil
}

// printLogs goes on after a log that cannot be read, such as that of a job which never started.
func (s *session) printLogs(repo repository, jobs []int64, whole bool) error {
	var problems []error
	for batch := range slices.Chunk(jobs, 4) {
		logs := make([]answer, len(batch))
		failures := make([]error, len(batch))
		_ = together(batch, func(i int, job int64) error {
			logs[i], failures[i] = s.read(repo, query{tool: "ci_get_job_logs", args: object{"job_id": job, "whole": whole}})
			return nil
		})
		for i, log := range logs {
			for _, item := range log.items {
				// A log does not say which step wrote a line. This is what gh prints then.
				prefix := oneCell.Replace(orZero(item.Log).Job) + "\tUNKNOWN STEP\t"
				for line := range strings.Lines(titleOr(orZero(item.Log).Text, item.Withheld)) {
					s.out.line(prefix + strings.TrimRight(line, "\r\n"))
				}
			}
			if problems = append(problems, failures[i]); failures[i] == nil && !whole {
				s.sayf("%s\nFor all of it: gh run view --job %d --log", log.first.GetText(), batch[i])
			}
		}
	}
	return errors.Join(problems...)
}
