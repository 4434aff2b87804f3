package guard

import (
	"context"
	"time"

	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

const (
	// The pause between two looks grows from the first of these to the second.
	firstPause, longestPause = time.Second, 3 * time.Second
	// timeToLook and timeToAnswer are kept free at the end of a call's time.
	timeToLook, timeToAnswer = time.Second, 2 * time.Second
)

// watch repeats a read while its report is pending, and shows only the last. Every
// look is judged afresh. Its requests are conditional, so it is free until something changes.
func (c *call) watch(ctx context.Context, stopping <-chan struct{}, giveUpTurn func()) Result {
	deadline, _ := ctx.Deadline()
	end := time.Now().Add(min(c.Patience(), time.Until(deadline)-timeToLook-timeToAnswer))
	_, err := c.judge(ctx) // a read locks nothing
	looking, cancel := context.WithDeadline(ctx, deadline.Add(-timeToAnswer))
	defer cancel()
	for pause := firstPause; err == nil && c.report.Pending && time.Now().Before(end); pause = min(pause+firstPause, longestPause) {
		giveUpTurn() // the principal's other calls must not queue behind one that idles
		select {
		case <-time.After(min(pause, time.Until(end))):
			err = c.lookAgain(looking)
		case <-stopping:
			end = time.Time{}
		case <-ctx.Done():
			return c.answer(Result{Result: state.Failure(policy.RuleDaemonUnavailable, "The wait was cut short. Wait again.")}, nil)
		}
	}
	if err != nil {
		return c.refuse(ctx, err)
	}
	_, result := c.commit(ctx)
	return result
}

// lookAgain keeps the last report if time runs out first.
func (c *call) lookAgain(ctx context.Context) error {
	repo, report := c.repo, c.report
	c.repo = nil // a handle asks for the repository's visibility only once
	_, err := c.judge(ctx)
	if ctx.Err() != nil && c.verdict.Decision != policy.Deny {
		c.repo, c.report, err = repo, report, nil
	}
	return err
}
