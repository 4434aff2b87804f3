package guard

import (
	"context"
	"fmt"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// Explanation is how a call would be decided now.
type Explanation struct {
	Decision policy.Decision
	Reasons  []policy.Reason
	// Labels are those that it was judged under, and Gained those that it would add.
	Labels, Gained flow.Labels
	Summary        string
	Notes          []string
}

// Explain takes a call as far as its decision. It reads from
// GitHub as the call would, but shows no content, sets no label and sends no write.
func (g *Guard) Explain(ctx context.Context, by Operator, named ScopeName, runPrefix, tool string, arguments []byte) (Explanation, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c, e, err := g.impersonate(named, runPrefix)
	if err != nil {
		return e, err
	}
	c.git = &tools.Git{}
	defer c.git.Close()
	failure := c.parse(Request{Tool: tool, Arguments: arguments})
	record := by.Did(audit.ActionExplain)
	record.Principal, record.Run, record.Repo = c.caller.Principal, string(c.caller.Run), c.Request.Repo.String()
	record.Args, record.Detail = c.logged().Args, c.Request.Tool
	if _, err := g.commit(ledger.Entry{Record: record}); err != nil {
		return e, err
	}
	if failure == nil && !c.Tool.Local() {
		var unlock func()
		if unlock, failure = c.judge(ctx); failure == nil {
			if unlock(); c.report != nil {
				_, failure = c.render(ctx, c.report)
			}
		}
	}
	if e.Decision, e.Reasons, e.Gained = c.verdict.Decision, c.verdict.Reasons, c.shown.Labels; c.facts.Change != nil {
		e.Summary = c.proposal.Summary
	}
	if failure != nil && e.Decision != policy.Deny { // only GitHub's data shows it
		result := g.resultOf(failure)
		e.Decision, e.Reasons = result.Decision, []policy.Reason{{Rule: result.Rule, Message: failure.Error()}}
	}
	switch c.verdict.Waiver {
	case policy.WaiverOwnCI:
		e.Notes = append(e.Notes, "The untrusted label is limited to this repository, and covers the call.")
	case policy.WaiverFollowUp:
		e.Notes = append(e.Notes, "A follow-up covers the call.")
	case policy.WaiverUnattended, policy.WaiverThreads:
		e.Notes = append(e.Notes, "The role's unattended allowance lifts "+string(policy.RuleUntrusted)+".")
	case policy.WaiverReview:
		e.Notes = append(e.Notes, "A review on GitHub approves the merge.")
	}
	return e, nil
}

func (g *Guard) impersonate(named ScopeName, runPrefix string) (c *call, e Explanation, err error) {
	principal, caller, err := named.resolve(g.Policy())
	if err != nil {
		return nil, e, err
	}
	c, e.Notes = g.newCall(caller), []string{"Rate limits and earlier identical calls are left aside."}
	if runPrefix != "" {
		run, _, err := g.Run(runPrefix)
		if err == nil && run.Principal != principal.Name && run.UID != principal.UID {
			err = fmt.Errorf("%s is a run of %s", run.ID, run.Principal)
		}
		c.caller.Run, c.facts.Run, e.Labels = run.ID, &run.Facts, run.Labels
		return c, e, err
	} else if principal.Runs {
		// Like a held call, it has labels of its own and no scope.
		e.Labels, e.Notes = c.rules.LabelsAt(policy.Start{}), append(e.Notes, "It is judged as the first call of a run with no trigger; --run picks a live one.")
		c.held, c.facts.Run = &state.Approval{Labels: e.Labels}, &policy.RunFacts{}
		return c, e, nil
	}
	now, err := g.Load(state.Subject{Scope: c.caller.Scope()})
	e.Labels = now.Scope.Labels
	return c, e, err
}
