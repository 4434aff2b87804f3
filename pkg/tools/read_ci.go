package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
	"github.com/repoward/repoward/pkg/state"
)

// Limits of what a status shows beside the checks themselves.
const (
	maxReasons     = 10
	maxReasonBytes = 2000
	maxOtherRuns   = 5
)

func (a *getStatus) readChecks(ctx context.Context, env *Env) (_ *Report, err error) {
	if a.commit.SHA.IsZero() || !a.commit.Branch.IsZero() { // only a branch is followed as it moves
		if a.commit, err = env.Repo.Resolve(ctx, a.ref); err != nil {
			return nil, err
		}
	}
	if a.required == nil && !a.base.IsZero() {
		a.required = new(env.Repo.RequiredChecks(ctx, a.base))
	}
	commit := a.commit
	info, err := env.Repo.Info(ctx)
	if err != nil {
		return nil, err
	}
	ci := a.errs.readCI(ctx, env.Repo.Repo, commit, info.DefaultBranch)
	if slices.ContainsFunc(ci.checks, func(c check) bool { return c.fromFork }) {
		// A branch's head is ours also when it is named by its id, and then a fork's run does not count.
		tips, err := env.Repo.Tips(ctx)
		if err != nil {
			return nil, err
		}
		if commit.OnBranch = slices.Contains(slices.Collect(maps.Values(tips)), commit.SHA); commit.OnBranch {
			ci = a.errs.readCI(ctx, env.Repo.Repo, commit, info.DefaultBranch)
		}
	}
	// A failure is an answer whatever else is missing. Short of one, only a lack of some permissions is put up with.
	for _, err := range ci.errs {
		if ci.verdict() != failure && (!github.Is(err, github.Forbidden) || len(ci.errs) == ciSources) {
			return nil, err
		}
	}
	report := statusHeader(env, commit, ci)
	report.Pending = ci.verdict() == pending || len(ci.checks) == 0 || a.waitForAll && len(ci.having(pending)) > 0
	markRequired(ci.checks, a.required)
	failed := ci.having(failure)
	addChecks(report, commit, "", failed)
	addReasons(ctx, env, report, commit, failed)
	addChecks(report, commit, "", ci.checks[len(failed):])

	noteBranch(ctx, env, report, commit)

	others := ci.otherRuns[:min(len(ci.otherRuns), maxOtherRuns)]
	jobs, _ := jobsOf(ctx, env.Repo.Repo, others) // a run is listed without them
	for i, run := range others {
		checks := checksOf(run, jobs[i].Items)
		for i := range checks {
			checks[i].value.NotCounted = true
		}
		addChecks(report, commit, fmt.Sprintf("not counted (%s event): ", word(run.Event)), checks)
	}
	return report, nil
}

// noteBranch says whose checks the report so far names, so that those names do not end that branch's follow-up.
func noteBranch(ctx context.Context, env *Env, report *Report, commit github.Resolved) {
	if labels, _ := env.Scope(); commit.Branch.IsZero() && labels.IsUntrusted() {
		tips, _ := env.Repo.Tips(ctx) // without them, it counts as new
		for branch, tip := range tips {
			if tip == commit.SHA && env.Policy.Branches.IsAgents(branch) {
				commit.Branch = branch
			}
		}
	}
	for _, item := range report.Items {
		if origin := &item.Origin; origin.Kind == policy.FromCommit {
			origin.CheckOf = commit.Branch
		}
	}
}

func statusHeader(env *Env, commit github.Resolved, ci commitCI) *Report {
	report, overall := &Report{Meta: state.Meta{SHA: commit.SHA}}, ci.verdict().String()
	report.status = &result.Status{SHA: commit.SHA.String(), Verdict: overall}
	if len(ci.missing) > 0 {
		overall += " (partial)"
		report.missing("Partial: the credential may not read, or GitHub did not list all of: %s.", strings.Join(ci.missing, ", "))
	}
	if ci.verdict() == unknown && len(ci.checks) > 0 {
		report.note("Everything that could be read has passed, and asking again will show no more. If this repository's CI is all listed below, it has passed.")
	}
	if slices.Equal(ci.missing, []string{"check runs"}) && len(ci.errs) > 0 {
		report.note("Only checks by apps other than Actions are unseen. A fine-grained token can never read them.")
	}
	if len(ci.checks) == 0 {
		report.note("CI can take a minute to start on a new commit. If repoward writes with a workflow's GITHUB_TOKEN, its commits start no workflows at all.")
	}
	if slices.ContainsFunc(ci.checks, func(c check) bool { return c.state == awaitsPerson }) {
		report.note("%s waits for a person, as a run does for a pull request from a fork or by a workflow's GITHUB_TOKEN. Tell the user.", awaitsPerson)
	}
	report.Title = fmt.Sprintf("CI of %s at %s: %s; %s.", env.Repo.Name(), commit.SHA, overall, inspect.Count(len(ci.checks), "check"))
	return report
}

func addChecks(report *Report, commit github.Resolved, prefix string, checks []check) {
	for _, c := range checks {
		origin := fromCommit("check names", commit)
		if c.fromFork {
			origin.Kind = policy.FromFork
		}
		value := c.value
		value.Name, value.State, value.Verdict = cmp.Or(value.Name, c.name), c.state, c.verdict().String()
		report.add(origin).holds(result.Item{Check: &value}).say("%s%s%s ", prefix, c.state, c.ids).quote(oneName, c.name).say("\n")
	}
}

// addReasons gives each failed check's output an item of its own, so that trusted_only withholds nothing else.
func addReasons(ctx context.Context, env *Env, report *Report, commit github.Resolved, failed []check) {
	failed = slices.DeleteFunc(slices.Clone(failed), func(c check) bool {
		return !slices.ContainsFunc(c.output, func(part span) bool { return part.text != "" })
	})
	origin := policy.Origin{Kind: policy.FromLog, What: fmt.Sprintf("the output of a failed check at %.12s", commit.SHA)}
	if env.Policy.Flow.TrustLogs && len(failed) > 0 {
		if origin.Commit, origin.OnBranch = commit.SHA, commit.OnBranch; !origin.OnBranch {
			origin.OnBranch, _ = env.Repo.IsOnBranch(ctx, commit.SHA) // what is not known is untrusted
		}
	}
	if len(failed) > maxReasons {
		report.note("The reasons of %d more failed checks are not shown.", len(failed)-maxReasons)
		failed = failed[:maxReasons]
	}
	for _, c := range failed {
		from := origin
		if c.run != nil {
			from = fromJob(ctx, env, origin.What, c.run)
		}
		reason := reasonOf(env, c)
		report.add(from).holds(result.Item{Reason: &result.Reason{Check: c.name, Text: reason}}).
			say("Why ").quote(oneName, c.name).say(" failed:\n").quote(redacted, reason)
	}
}

// reasonOf cleans and redacts before it cuts, since half of a credential would not be recognised.
func reasonOf(env *Env, c check) string {
	var parts []string
	for _, part := range c.output {
		if text, _ := sanitize(part); text != "" {
			parts = append(parts, strings.TrimSpace(text))
		}
	}
	reason, _ := env.Scanner.Redact(strings.Join(parts, "\n"))
	if len(reason) > maxReasonBytes {
		reason = inspect.Clip(reason, maxReasonBytes) + "[cut]"
	}
	return reason + "\n"
}
