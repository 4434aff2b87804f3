package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/result"
)

// verdict is a check's result, worst first.
type verdict int

const (
	failure verdict = iota
	pending
	// unknown is no check's own result. It says that some checks could not be read.
	unknown
	success
	noChecks
)

func (v verdict) String() string {
	return [...]string{"failure", "pending", "unknown", "success", "none"}[v]
}

// awaitsPerson is the state of a check that goes on only once somebody acts.
const awaitsPerson = "action_required"

// check is one status, check run or Actions job.
type check struct {
	// state is the conclusion, or the status until there is one.
	state string
	ids   string
	name  string
	// fromFork says that a fork's workflow file could have chosen the name.
	fromFork bool
	// output is what the check says of itself. Like a log, it can quote anybody.
	output []span
	// run is set if a job of that workflow run added the check.
	run *github.Run
	// context is the name by which a rule requires the check. It is not shown.
	context string
	// value lacks what follows from the other fields.
	value result.Check
}

func (c check) verdict() verdict {
	switch c.state {
	case "success", "neutral", "skipped":
		return success
	case "pending", "queued", "in_progress", "waiting", "requested", awaitsPerson:
		return pending
	}
	return failure
}

// commitCI is what could be read of one commit's CI.
type commitCI struct {
	// checks decide the verdict. The worst come first.
	checks []check
	// otherRuns ran on the commit for some other reason, such as a new issue.
	otherRuns []*github.Run
	// missing names the sources that were not read in full, and errs holds the errors among the causes.
	missing []string
	errs    []error
}

// verdict is never success while a check may be unseen.
func (ci commitCI) verdict() verdict {
	worst := noChecks
	if len(ci.missing) > 0 {
		worst = unknown
	}
	for _, c := range ci.checks {
		worst = min(worst, c.verdict())
	}
	return worst
}

func (ci commitCI) having(v verdict) []check {
	return slices.DeleteFunc(slices.Clone(ci.checks), func(c check) bool { return c.verdict() != v })
}

// ciSources counts the lists that readCI reads.
const ciSources = 3

// ciErrors has an error for each source, since a failure in one stands without the others.
type ciErrors struct{ statuses, checkRuns, actions error }

// readCI reads a commit's statuses, check runs and workflow runs, as far as it can.
func readCI(ctx context.Context, repo *github.Repo, commit github.Resolved, defaultBranch name.Branch) commitCI {
	return new(ciErrors).readCI(ctx, repo, commit, defaultBranch)
}

// readCI does not ask again for a source that was forbidden last time, since every refusal spends quota.
func (errs *ciErrors) readCI(ctx context.Context, repo *github.Repo, commit github.Resolved, defaultBranch name.Branch) commitCI {
	unlessRefused := func(last *error, read func() error) func() error {
		return func() error {
			if !github.Is(*last, github.Forbidden) {
				*last = read()
			}
			return nil
		}
	}
	var statuses github.Page[github.Status]
	var checkRuns github.Page[github.CheckRun]
	var actions actionsChecks
	_ = together(
		unlessRefused(&errs.statuses, func() (err error) { statuses, err = repo.Statuses(ctx, commit.SHA); return err }),
		unlessRefused(&errs.checkRuns, func() (err error) { checkRuns, err = repo.CheckRuns(ctx, commit.SHA); return err }),
		unlessRefused(&errs.actions, func() (err error) { actions, err = readActions(ctx, repo, commit, defaultBranch); return err }),
	)
	ci := commitCI{checks: actions.checks, otherRuns: actions.otherRuns}
	ci.noteMissing("Actions jobs", actions.incomplete, errs.actions)
	ci.noteMissing("check runs", checkRuns.More, errs.checkRuns)
	ci.noteMissing("commit statuses", statuses.More, errs.statuses)
	for _, run := range checkRuns.Items {
		output := run.Output
		c := check{state: word(run.State()), name: run.Name, context: run.Name, output: []span{
			{kind: plain, text: output.Title}, {kind: markdown, text: output.Summary}, {kind: markdown, text: output.Text},
		}}
		c.value = result.Check{Link: cmp.Or(run.DetailsURL, run.HTMLURL), StartedAt: run.StartedAt, CompletedAt: run.CompletedAt}
		if run.App.Slug == "github-actions" {
			if actions.accountsFor(run) {
				continue
			}
			c.run, c.name = actions.suites[run.CheckSuite.ID], "a check by GitHub Actions" // its own name may quote an outsider's issue
			c.value.Link = run.HTMLURL
		}
		ci.checks = append(ci.checks, c)
	}
	for _, status := range statuses.Items {
		if !strings.EqualFold(status.Context, github.ReceiptContext) { // a receipt would pass for CI that has not started
			c := check{state: word(status.State), name: status.Context, context: status.Context, output: []span{{kind: plain, text: status.Description}}}
			if c.value = (result.Check{IsStatus: true, Link: status.TargetURL, StartedAt: status.CreatedAt}); c.verdict() != pending {
				c.value.CompletedAt = status.UpdatedAt
			}
			ci.checks = append(ci.checks, c)
		}
	}
	slices.SortStableFunc(ci.checks, func(x, y check) int { return cmp.Compare(x.verdict(), y.verdict()) })
	return ci
}

func (ci *commitCI) noteMissing(source string, cut bool, err error) {
	if cut || err != nil {
		ci.missing = append(ci.missing, source)
	}
	if err != nil {
		ci.errs = append(ci.errs, err)
	}
}
