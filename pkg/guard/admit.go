package guard

import (
	"cmp"
	"context"
	"fmt"

	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

// admit identifies the caller, applies its limits and parses the call. If any of that refuses it, release is nil.
func (c *call) admit(ctx context.Context, req Request) (release func(), refused Result) {
	c.Call = tools.Unparsed(req.Tool, req.Arguments, c.rules.Inspector)
	if err := c.joinRun(req.RunToken); err != nil {
		return nil, c.fail(err)
	}
	if !c.mayEnter() {
		return nil, c.turnAway(req)
	}
	release, err := func() {}, error(nil)
	if c.Tool == nil || !c.Tool.Local() {
		if release, err = c.takeTurn(ctx); err != nil {
			return nil, c.fail(err)
		}
	}
	if err := c.parseInTurn(ctx, req); err != nil {
		release()
		return nil, c.fail(err)
	}
	return release, Result{}
}

// takeTurn leaves others their share of the processor and of the connections to GitHub. Each remote
// run has turns of its own, since a job that waits for CI or uploads slowly holds one all the while.
func (c *call) takeTurn(ctx context.Context) (release func(), err error) {
	const perPrincipal, perRemoteRun = 32, 8
	if c.facts.Run.IsRemote() {
		return c.g.limiter.TakeTurn(ctx, string(c.caller.Run), perRemoteRun)
	}
	return c.g.limiter.TakeTurn(ctx, fmt.Sprint(c.caller.UID), perPrincipal)
}

// mayEnter judges the caller before any work is spent on its arguments.
func (c *call) mayEnter() (admitted bool) {
	judge := func(recentCalls, loggedBytes int) bool {
		c.facts.RecentCalls, c.facts.LoggedBytes = recentCalls, loggedBytes
		admitted = c.precheck() == nil || !c.verdict.Rule().TurnsAway()
		return admitted
	}
	if c.caller.Principal == "" {
		return judge(0, 0)
	}
	var tool string // made-up names share one count
	if c.Tool != nil {
		tool = c.Tool.Name
	}
	c.g.limiter.Admit(c.caller.UID, c.facts.Run.RateKey(string(c.caller.Run), tool), c.g.now(), judge)
	return admitted
}

func (c *call) turnAway(req Request) Result {
	const worthParsing = 4 << 10
	refused := c.g.resultOf(policy.Denial(c.verdict.Reasons))
	if !c.g.limiter.MayRecordRefusal(c.caller.UID, c.caller.Principal != "", c.g.now()) {
		return Result{Result: refused}
	}
	if len(req.Arguments) <= worthParsing {
		_ = c.parse(req) // only to fill in the record; the verdict stays as it is
	}
	return c.answer(Result{Result: refused}, nil)
}

// parseInTurn takes a principal's large calls one at a time, since parsing can need fifty times their size.
func (c *call) parseInTurn(ctx context.Context, req Request) error {
	const large = 16 << 10
	if len(req.Arguments) > large {
		unlock, err := c.g.parsing.Lock(ctx, c.caller.UID)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return c.parse(req)
}

// parse reads the arguments and prechecks what they announce.
func (c *call) parse(req Request) error {
	if size := cmp.Or(req.OversizedBytes, int64(len(req.Arguments))); req.OversizedBytes == 0 && size <= c.rules.Limits.MaxCallBytes() {
		c.Call = tools.Parse(req.Tool, req.Arguments, c.rules.Inspector)
	} else if c.Tool != nil {
		message := fmt.Sprintf("The arguments have %d bytes, more than a call can carry. Split the work.", size)
		c.Request.Malformed = &policy.Reason{Rule: policy.RuleMaxCallBytes, Message: message}
	}
	c.stage = policy.StageStatic
	return c.precheck()
}
