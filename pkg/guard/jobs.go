package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/identity"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

const (
	// longestJob is past the five days for which GitHub lets a job run, and ask for tokens.
	longestJob = 7 * 24 * time.Hour
	// ruleJobFailed is that of a valid token's exchange that fails for another reason than a claim.
	ruleJobFailed = "identity.launch"
)

// ErrNoJob refuses a token that is not that of a live remote run.
var ErrNoJob = errors.New("the run token is wrong, or its run has ended or expired")

// StartJob trades a remote job's identity token for a run. Of the gateway's words, nothing is believed.
func (g *Guard) StartJob(ctx context.Context, gateway Operator, tokens *identity.Verifier, token string, spec launch.Spec) (run ledger.LiveRun, runToken string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	p, record := g.Policy(), gateway.Did(audit.ActionRunStart)
	if p.Gateway.URL == "" {
		err = identity.Refuse("aud", "the policy has no gateway.url, which is the audience (aud) of identity tokens")
		return run, "", g.refuseJob(record, err)
	}
	job, err := tokens.Verify(ctx, token, p.Gateway.ActionsIssuer, p.Gateway.URL, g.now())
	if err != nil {
		return run, "", g.refuseJob(record, err)
	}
	spec.Job, spec.Actor = &job, job.Actor
	l, err := g.admitJob(ctx, p, spec)
	if err != nil {
		const mostLogged = 8 << 10
		record.Principal, record.Repo, record.Args = p.Principals[spec.Principal].Name, job.Repo.String(), audit.Bounded(audit.JSON(spec), mostLogged)
		return run, "", g.refuseJob(record, err)
	}
	return g.startRun(p, Operator{UID: gateway.UID, Name: fmt.Sprintf("%s/actions/runs/%d", job.Repo, job.RunID)}, spec, l)
}

// admitJob uses up the job's one run, before that exists. A second would shed the labels and refill the budget.
func (g *Guard) admitJob(ctx context.Context, p *policy.Policy, spec launch.Spec) (*launch.Launch, error) {
	job := spec.Job
	if err := job.MayBe(p, spec.Principal); err != nil {
		return nil, err
	}
	unlock, err := g.calls.Lock(ctx, state.CallKey(job.Key()))
	if err != nil {
		return nil, err
	}
	defer unlock()
	var tokenUsed, jobUsed bool
	switch err := g.View(func(tx *store.Tx) {
		tokenUsed, jobUsed = store.Exchanged.Has(tx, job.TokenKey()), store.Exchanged.Has(tx, job.Key())
	}); {
	case err != nil:
		return nil, err
	case tokenUsed:
		return nil, identity.Refuse("jti", "this identity token (jti) has already been used, and a job gets one run")
	case jobUsed:
		return nil, identity.Refuse("run_id", "this job (run_id %d, run_attempt %d, check_run_id %d) has already had its one run", job.RunID, job.Attempt, job.CheckRunID)
	}
	l, err := launch.Prepare(ctx, p, g.github, g.origins, spec)
	if err != nil {
		return nil, err
	}
	return l, g.ledger.NoteExchanged(job.Expires.Add(longestJob), job.TokenKey(), job.Key())
}

// JobOf returns the live remote run that has this token. A local run's token is refused like any other.
func (g *Guard) JobOf(gateway Operator, token string) (state.Run, error) {
	run, found, err := g.runOf(token)
	if err == nil && (!found || !run.Facts.IsRemote() || !g.now().Before(run.Expires)) {
		return state.Run{}, g.refuseJob(gateway.Did(audit.ActionRelay), ErrNoJob)
	}
	return run, err
}

// refuseJob records a refusal, at a bounded rate, and returns it.
func (g *Guard) refuseJob(record *audit.Record, err error) error {
	record.Decision, record.Rule, record.Detail = string(policy.Deny), ruleJobFailed, err.Error()
	if refusal, ok := errors.AsType[identity.Refusal](err); ok {
		record.Rule = refusal.Rule()
	} else if errors.Is(err, ErrNoJob) {
		record.Rule = string(policy.RuleRunRequired)
	}
	if g.limiter.MayRecordCause(record.Rule, g.now()) {
		_, _ = g.commit(ledger.Entry{Record: record}) // nothing depends on it
	}
	return err
}

func (g *Guard) recordJobFloods() {
	for rule, n := range g.limiter.TakeUnrecordedCauses() {
		_, _ = g.commit(ledger.Entry{Record: &audit.Record{ // nothing depends on it
			Phase: audit.PhaseSystem, Rule: audit.EventFlood,
			Result: fmt.Appendf(nil, `{"refused":%d}`, n), Detail: fmt.Sprintf("%d further remote requests were refused: %s", n, rule),
		}})
	}
}
