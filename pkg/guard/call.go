package guard

import (
	"cmp"
	"context"
	"sync"

	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// Request is a tools/call as it arrived. Only User can be believed.
type Request struct {
	User      policy.User
	Tool      string
	Arguments []byte
	Agent     string
	RunToken  string
	Workspace checkout.Checkout
	// OversizedBytes stands in for arguments that were too large to relay.
	OversizedBytes int64
	Git            *tools.Git
	// AsData asks for a read's items as JSON rather than as text.
	AsData bool
	// Stopping is closed when a read should stop waiting, and answer with what it has.
	Stopping <-chan struct{}
}

// call is one call on its way through the five steps.
type call struct {
	*tools.Call
	g      *Guard
	rules  *rules
	caller state.Caller
	role   policy.Role
	// held is set while a held call is carried out, under the labels that it was made with.
	held   *state.Approval
	git    *tools.Git
	asData bool

	// scope is as a write last found it.
	scope state.Scope
	// stack has the held calls that this one could build on, latest first.
	stack []state.Approval
	facts policy.Facts
	stage policy.Stage
	// overtaken says that the scope gained a label while the call was with GitHub.
	overtaken bool
	repo      *inspect.Repo
	report    *tools.Report
	file      state.FileVersion
	proposal  *inspect.Proposal
	verdict   policy.Verdict

	// before is loadScope, for a call that needs it at all.
	before func() (flow.Labels, flow.Writer)
	// shown is made durable before anything is returned or sent.
	shown             ledger.Shown
	origins, withheld []policy.Origin
}

// Call serves one tools/call. Every answer, a refusal included, is a Result.
func (g *Guard) Call(ctx context.Context, req Request) Result {
	ctx, cancel := context.WithTimeout(ctx, tools.TimeFor(req.Tool))
	defer cancel()
	c := g.newCall(g.Identify(req.User, req.Workspace.Dir))
	c.caller.Agent, c.git, c.asData = c.rules.Label(req.Agent), req.Git, req.AsData && req.Git == nil
	return c.rules.fit(c.serve(github.ForPrincipal(ctx, c.caller.Principal), req))
}

// Identify returns who an OS user is, when it works in a folder.
func (g *Guard) Identify(who policy.User, workspace string) state.Caller {
	principal, _ := g.Policy().Identify(who)
	caller := state.Caller{UID: who.UID, Group: principal.Group}
	if principal.Workspaces {
		caller.Workspace = workspace
	}
	return caller
}

func (g *Guard) newCall(caller state.Caller) *call {
	c := &call{g: g, rules: g.rules.Load(), caller: caller, stage: policy.StageCaller}
	c.before = sync.OnceValues(c.loadScope)
	if principal, listed := c.rules.PrincipalOf(caller.UID, caller.Group); listed {
		c.caller.Principal, c.role = cmp.Or(caller.Principal, principal.Name), principal.Role
		c.rules = &rules{c.rules.For(c.role), c.rules.Inspector}
	}
	return c
}

func (c *call) serve(ctx context.Context, req Request) Result {
	release, refused := c.admit(ctx, req)
	if release == nil {
		return refused
	}
	release = sync.OnceFunc(release)
	defer release()
	if err := c.readRemotes(ctx, req.Workspace.Remotes); err != nil {
		return c.fail(err)
	}
	switch action := c.Action.(type) {
	case *tools.Wait:
		return c.wait(ctx, action)
	case *tools.Describe:
		return c.describe()
	}
	if c.Patience() > 0 {
		return c.watch(ctx, req.Stopping, release)
	}
	if c.Request.Write && !c.rules.Previews(c.Request) {
		unlock, err := c.g.calls.Lock(ctx, c.key())
		if err != nil {
			return c.fail(err)
		}
		defer unlock()
		if result, answered := c.answerRepeat(ctx); answered {
			return result
		}
	}
	return c.run(ctx)
}

// run is the five steps, for a read, a new write and an approved one alike.
func (c *call) run(ctx context.Context) Result {
	leave, err := c.lockBranch(ctx)
	if err != nil {
		return c.refuse(ctx, err)
	}
	defer leave()
	unlock, err := c.judge(ctx) // precheck, gather, decide
	if err != nil {
		return c.refuse(ctx, err)
	}
	permit, result := c.commit(ctx)
	if unlock(); permit == nil {
		return result
	}
	return c.g.act(ctx, c.repo.Repo, permit)
}

// judge takes the first three steps. Unless it fails, a write's scope stays locked until its budget has been charged.
func (c *call) judge(ctx context.Context) (unlock func(), err error) {
	if err := c.loadLabels(); err != nil {
		return nil, err
	}
	if err := c.precheck(); err != nil {
		return nil, err
	}
	if err := c.gather(ctx, c.work); err != nil {
		return nil, err
	}
	unlock = func() {}
	if c.Request.Write {
		if unlock, err = c.g.scopes.Lock(ctx, c.caller.Scope()); err != nil {
			return nil, err
		}
	}
	if err := c.decide(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// precheck denies the call if the facts so far are enough for that.
func (c *call) precheck() error {
	c.Request.UID, c.Request.Group, c.verdict = c.caller.UID, c.caller.Group, policy.Verdict{Decision: policy.Allow}
	if denial := policy.Precheck(c.rules.Policy, c.Request, c.facts); denial != nil {
		c.verdict = policy.Verdict{Decision: policy.Deny, Reasons: denial}
		return policy.Denial(denial)
	}
	return nil
}

// decide judges the call with every fact, and the scope as it is at this moment.
func (c *call) decide() (err error) {
	before := c.facts.Labels
	if c.facts.Usage, err = c.loadUsage(); err != nil {
		return err
	} else if now := c.facts.Labels; now != nil {
		c.overtaken = now.IsUntrusted() != before.IsUntrusted() || now.LimitedTo != before.LimitedTo || len(now.Private) > len(before.Private)
	}
	if c.verdict = policy.Decide(c.rules.Policy, c.Request, c.facts); c.verdict.Decision == policy.Deny {
		return policy.Denial(c.verdict.Reasons)
	}
	return c.checkPins()
}

// commit makes the verdict durable. It returns a permit if there is something to send, and otherwise the answer.
func (c *call) commit(ctx context.Context) (*ledger.Permit, Result) {
	switch {
	case !c.Request.Write:
		return nil, c.show(ctx, state.Result{Decision: policy.Allow, Meta: c.report.Meta}, c.report)
	case c.verdict.Decision == policy.DryRun:
		return nil, c.preview(ctx)
	case c.verdict.Decision == policy.ApprovalRequired && c.held != nil: // nothing stands in for an operator yet
		return nil, Result{}
	case c.verdict.Decision == policy.ApprovalRequired:
		return nil, c.hold(ctx)
	case c.facts.Change.Nothing:
		return nil, c.settle(state.Done, c.proposal.Existing.Result(c.proposal.Done))
	}
	return c.intend()
}

// act is the only place from which a write reaches GitHub.
func (g *Guard) act(ctx context.Context, repo *github.Repo, permit *ledger.Permit) Result {
	// Neither a client that leaves nor its share of the quota may cut a write short, or its outcome record.
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(context.WithoutCancel(github.MustFinish(ctx)), deadline)
	defer cancel()
	sent := g.github.Apply(ctx, repo, permit)
	return g.recordOutcome(ctx, sent.Entry, sent.Err, state.Ended{Landed: sent.Landed, Steps: sent.Steps, Refused: sent.Entry.Step > sent.Steps})
}

func (c *call) key() state.CallKey { return c.caller.Scope().Calls() + state.CallKey(c.Identity()) }
