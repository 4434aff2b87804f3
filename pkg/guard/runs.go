package guard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// A token is the run's id, a dot and a secret.
func hashToken(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// runOf returns the run, expired or not, whose token this is.
func (g *Guard) runOf(token string) (run state.Run, found bool, err error) {
	id, _, _ := strings.Cut(token, ".")
	err = g.View(func(tx *store.Tx) { run, _ = store.Runs.Get(tx, state.RunID(id)) })
	return run, subtle.ConstantTimeCompare([]byte(hashToken(token)), []byte(run.TokenHash)) == 1, err
}

// joinRun puts the call into the run that its token names, or notes what is wrong with the token.
func (c *call) joinRun(token string) error {
	if token = strings.TrimSpace(token); token == "" || c.caller.Principal == "" {
		return nil
	}
	switch run, found, err := c.g.runOf(token); {
	case err != nil:
		return err
	case !found:
		c.facts.BadToken = policy.TokenUnknown
	case run.UID != c.caller.UID && (run.Group == 0 || run.Group != c.caller.Group):
		c.facts.BadToken = policy.TokenForeign
	case !c.g.now().Before(run.Expires):
		c.facts.BadToken = policy.TokenExpired
	default:
		c.caller.Run, c.facts.Run = run.ID, &run.Facts
	}
	return nil
}

// StartRun labels a new run with what its agent may have seen already, and returns its token.
func (g *Guard) StartRun(ctx context.Context, by Operator, spec launch.Spec) (run ledger.LiveRun, token string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	p := g.Policy()
	l, err := launch.Prepare(ctx, p, g.github, g.origins, spec)
	if err != nil {
		g.RecordRefusal(by, audit.ActionRunStart, err.Error())
		return run, "", err
	}
	return g.startRun(p, by, spec, l)
}

func (g *Guard) startRun(p *policy.Policy, by Operator, spec launch.Spec, l *launch.Launch) (run ledger.LiveRun, token string, err error) {
	id, now := state.RunID(newID("run_")), g.now().UTC()
	token, run.Labels = string(id)+"."+rand.Text(), p.LabelsAt(l.Start).From(audit.ActionRunStart, now)
	run.Run = state.Run{
		ID: id, UID: l.Principal.UID, Group: l.Principal.Group, Principal: l.Principal.Name, TokenHash: hashToken(token), Launcher: by.Name, LauncherUID: by.UID,
		Checkout: spec.Checkout, Facts: l.Facts, Started: now, Expires: now.Add(spec.TTL),
	}
	record := by.Did(audit.ActionRunStart)
	record.Policy, record.Principal, record.Run, record.Repo = p.Hash, l.Principal.Name, string(id), spec.Trigger.String()
	if spec.Job != nil {
		record.Repo = spec.Job.Repo.String()
	}
	record.Args, record.Input, record.Result = audit.JSON(spec), audit.Bounded(audit.JSON(l.Start), maxLoggedInput), audit.JSON(run.Labels)
	if _, err := g.commit(ledger.Entry{Subject: state.Subject{Scope: run.Scope()}, Record: record, Event: state.RunStarted{Run: run.Run, Labels: run.Labels}}); err != nil {
		return ledger.LiveRun{}, "", err
	}
	return run, token, nil
}

// EndRun makes a run's token useless, and returns its held calls, which stay.
// With ownOnly, the run must be one that this very user started.
func (g *Guard) EndRun(by Operator, prefix string, ownOnly bool) (run ledger.LiveRun, pending []state.ApprovalID, err error) {
	if run, pending, err = g.Run(prefix); err != nil {
		return ledger.LiveRun{}, nil, err
	}
	if ownOnly && run.LauncherUID != by.UID {
		g.RecordRefusal(by, audit.ActionRunEnd, "not the launcher of "+string(run.ID))
		return ledger.LiveRun{}, nil, errors.New("another user started that run; only that user or an operator can end it")
	}
	return run, pending, g.endRun(run.Run, by.Did(audit.ActionRunEnd))
}

func (g *Guard) endRun(run state.Run, record *audit.Record) error {
	record.Principal, record.Run = run.Principal, string(run.ID)
	_, err := g.commit(ledger.Entry{Subject: state.Subject{Scope: run.Scope()}, Record: record, Event: state.RunEnded{}})
	return err
}
