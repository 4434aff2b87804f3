package tools

import (
	"context"
	"errors"
	"slices"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

type getStatus struct {
	view        string
	ref         name.Ref
	waitSeconds int
	waitForAll  bool
	base        name.Branch
	runID       int64
	runs        runList

	// These are kept while the call waits, since asking again could spend quota.
	commit   github.Resolved
	errs     ciErrors
	required *github.RequiredChecks
}

func (a *getStatus) params() []param {
	return slices.Concat(
		unlisted(choice("view", &a.view, "checks", "runs", "run")),
		[]param{
			refParam(&a.ref).requiredUnless(func() bool { return a.view != "checks" }),
			integer("wait_seconds", &a.waitSeconds, 0, maxWaitSeconds).about("Wait while CI is pending or has not started"),
		},
		unlisted(boolean("wait_for_all", &a.waitForAll), branchParam("base", &a.base), idParam("run_id", &a.runID).requiredUnless(func() bool { return a.view != "run" })),
		unlisted(a.runs.params()...),
	)
}

func (a *getStatus) precheck(*policy.Effects) error {
	switch {
	case a.view != "checks" && !a.base.IsZero():
		return errors.New("base: goes only with view checks")
	case a.view != "run" && a.runID != 0:
		return errors.New("run_id: goes only with view run")
	case a.view == "run" && !a.ref.IsZero():
		return errors.New("ref: does not go with view run")
	case a.view != "runs" && a.runs != runList{}:
		return errors.New("branch, event, status, workflow and limit go only with view runs")
	case a.view == "runs" && a.waitSeconds > 0:
		return errors.New("wait_seconds: does not go with view runs")
	}
	return nil
}

func (a *getStatus) Read(ctx context.Context, env *Env) (report *Report, err error) {
	switch a.view {
	case "runs":
		return a.runs.read(ctx, env, a.ref)
	case "run":
		report, err = readRun(ctx, env, a.runID)
	default:
		report, err = a.readChecks(ctx, env)
	}
	if err == nil && report.Pending && a.waitSeconds > 0 {
		report.note("The wait is over before CI is. Repeat the call to wait again.")
	}
	return report, err
}
