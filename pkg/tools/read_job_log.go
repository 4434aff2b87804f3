package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/joblog"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
)

// maxWholeLogBytes bounds the memory that one log takes.
const maxWholeLogBytes = 16 << 20

type getJobLog struct {
	job    int64
	search string
	whole  bool
}

func (a *getJobLog) params() []param {
	return append([]param{idParam("job_id", &a.job).required(), needle("search", &a.search, func(text string) error {
		if len(text) > joblog.MaxSearchBytes || strings.ContainsAny(text, "\r\n") {
			return fmt.Errorf("must be one line of at most %d bytes", joblog.MaxSearchBytes)
		}
		return nil
	}).about("Literal text, any case")}, unlisted(boolean("whole", &a.whole))...)
}

func (a *getJobLog) precheck(*policy.Effects) error {
	if a.whole && a.search != "" {
		return errors.New("whole: does not go with search")
	}
	return nil
}

// room keeps the lines around failures to one page, since the one that matters tends to come last.
func (a *getJobLog) room(env *Env) int {
	if a.search != "" {
		return joblog.MaxBytes
	}
	const header, least = 1500, 20_000
	return max(env.Policy.Limits.MaxResultBytes-header, least)
}

func (a *getJobLog) Read(ctx context.Context, env *Env) (*Report, error) {
	var job *github.Job
	var excerpt joblog.Result
	cut := true
	origin := policy.Origin{Kind: policy.FromLog, What: fmt.Sprintf("the log of job %d", a.job)}
	err := together(
		func() (err error) {
			if job, err = env.Repo.Job(ctx, a.job); err != nil {
				return err
			}
			run, err := env.Repo.Run(ctx, job.RunID)
			if err == nil {
				origin = fromJob(ctx, env, origin.What, run)
			}
			return err
		},
		func() error {
			return env.Repo.JobLog(ctx, a.job, env.Policy.GitHub.LogHosts, func(log io.Reader) (err error) {
				if a.whole {
					excerpt, cut, err = joblog.Whole(log, maxWholeLogBytes, env.Scanner)
				} else {
					excerpt, err = joblog.Excerpt(log, a.search, a.room(env), env.Scanner)
				}
				return err
			})
		})
	switch {
	case job != nil && github.Is(err, github.NotFound) && job.Status != "completed":
		return nil, github.Errorf(github.LogPending, "Job %d is still running, and has no log yet. Try again when ci_get_status shows it finished.", a.job)
	case job != nil && github.Is(err, github.NotFound, github.Gone):
		return nil, github.Errorf(github.Gone, "The log of job %d has expired or was deleted, or the job never ran. Do not try again.", a.job)
	case err != nil:
		return nil, err
	}
	report := newReport("Log of job %d (%s) in run %d of %s. %s", a.job, word(job.State()), job.RunID, env.Repo.Name(), excerpt.Summary)
	if report.cleaned = (tally{secrets: excerpt.Redacted}).notes(); cut {
		report.partial = []string{excerpt.Summary}
	}
	report.add(origin).holds(result.Item{Log: &result.Log{JobID: a.job, RunID: job.RunID, Job: job.Name, Text: excerpt.Text}}).
		quote(oneName, job.Name).say("\n").quote(redacted, excerpt.Text)
	return report, nil
}
