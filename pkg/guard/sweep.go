package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// Sweep settles writes whose outcome is unknown and drops what has expired.
// No guarantee waits for it: every call checks the times for itself.
func (g *Guard) Sweep(ctx context.Context) {
	g.RecordFloods()
	due, err := g.ledger.Sweep()
	for _, key := range due.Open {
		g.withLock(ctx, key, callTimeout, func(ctx context.Context) { _, _ = g.resolveUnknownWrite(ctx, key) }) // or else next time
	}
	for _, held := range due.Over {
		// The lock, because an operator may have begun to approve it just in time.
		g.withLock(ctx, held.Key, callTimeout, func(context.Context) { g.expire(held) })
	}
	for _, run := range due.Runs {
		_ = g.endRun(run, &audit.Record{Phase: audit.PhaseSystem, Rule: audit.EventRunExpired}) // a failure is logged there
	}
	if err := errors.Join(err, g.origins.Sweep(ctx, g.github)); err != nil && ctx.Err() == nil {
		g.log.Error("cannot tidy the state", "error", err)
	}
}

func (g *Guard) expire(held state.Approval) {
	entry := ledger.Entry{Subject: held.Subject(), Event: state.TimedOut{}}
	if now, err := g.Load(entry.Subject); err == nil && now.Held != nil && now.Held.Status == state.Expired {
		entry.Record = &audit.Record{Phase: audit.PhaseSystem, Rule: audit.EventHeldExpired, Principal: held.Principal, Run: string(held.Run), Approval: string(held.ID)}
	}
	_, _ = g.commit(entry) // a failure is logged there
}

// RecordFloods records how many refusals got no record of their own.
func (g *Guard) RecordFloods() {
	g.recordJobFloods()
	for uid, n := range g.limiter.TakeUnrecorded() {
		principal, _ := g.Policy().Identify(policy.UserOf(uid))
		_, _ = g.commit(ledger.Entry{Record: &audit.Record{ // nothing depends on it
			Phase: audit.PhaseSystem, Rule: audit.EventFlood, UID: &uid, Principal: principal.Name,
			Result: fmt.Appendf(nil, `{"refused":%d}`, n), Detail: fmt.Sprintf("%d further calls were refused", n),
		}})
	}
}

func (g *Guard) withLock(ctx context.Context, key state.CallKey, timeout time.Duration, work func(context.Context)) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if unlock, err := g.calls.Lock(ctx, key); err == nil {
		defer unlock()
		work(ctx)
	}
}
