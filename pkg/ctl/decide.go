package ctl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
)

// decisionView is what became of one id given to approve or deny.
type decisionView struct {
	ID       string        `json:"id"`
	OK       bool          `json:"ok"`
	Error    string        `json:"error"`
	Approval *approvalView `json:"approval"`
	Result   *resultView   `json:"result"`
	// One of these is set if --follow-up was given.
	FollowUp      *followUpView `json:"follow_up"`
	WhyNoFollowUp string        `json:"why_no_follow_up"`
	// Settled are the calls behind it that are void now, or needed no approval of their own.
	Settled []approvalView `json:"settled"`
}

// covers reports whether the decision has dealt with a call.
func (d decisionView) covers(id string) bool {
	isIt := func(v approvalView) bool { return v.ID == id }
	return d.ID == id || d.OK && slices.ContainsFunc(slices.Concat(d.Approval.Ahead, d.Settled), isIt)
}

func (a *app) denyCommand() *cobra.Command {
	var reason string
	cmd := a.decisionCommand("deny", "Refuse held calls", goOnAfterFailure, func(ctx context.Context, admin api.AdminServiceClient, held approvalView) (decisionView, error) {
		reply, err := admin.Deny(ctx, &api.DenyRequest{Id: held.ID, Reason: reason})
		if err != nil {
			return decisionView{}, err
		}
		return decisionView{OK: true, Approval: new(viewApproval(reply.GetApproval())), Settled: mapSlice(reply.GetSettled(), viewApproval)}, nil
	})
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` that the agent is told")
	return cmd
}

// onFailure is what becomes of the calls after one that fails.
type onFailure int

const (
	goOnAfterFailure onFailure = iota
	// stopAtFailure is for approvals, since a later call may rely on an earlier one.
	stopAtFailure
)

// decideEach resolves each prefix once and hands decide that very approval, so
// that a call held meanwhile cannot take its place.
func (a *app) decideEach(ctx context.Context, admin api.AdminServiceClient, prefixes []string, then onFailure, decide decideFunc) error {
	var decisions []decisionView
	var stoppedAt string
	var onlyShown, leftPending []string
	stopped := false
	for _, id := range prefixes {
		var decision decisionView
		held, err := getApproval(ctx, admin, id)
		if err == nil {
			id = held.ID
		}
		switch {
		case slices.ContainsFunc(decisions, func(d decisionView) bool { return d.covers(id) }):
			continue
		case stopped:
			err = fmt.Errorf("not tried, since %s did not succeed", stoppedAt)
			if held.Status == statusPending {
				leftPending = append(leftPending, id)
			}
		case err == nil:
			decision, err = decide(ctx, admin, held)
		}
		if errors.Is(err, errNoTerminal) {
			onlyShown = append(onlyShown, id)
		} else if !decision.OK && !stopped && then == stopAtFailure {
			stopped, stoppedAt = true, id
		}
		decisions = append(decisions, a.reportDecision(id, decision, err))
	}
	if len(leftPending) > 0 {
		a.err.linef("Left pending: %s", strings.Join(leftPending, " "))
	} else if len(onlyShown) > 0 && !stopped {
		a.err.linef("To approve what is shown:  %s", a.commandLine(append([]string{"approve", "--yes"}, onlyShown...)...))
	}
	if a.asJSON {
		if err := a.out.json(decisions); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(decisions, func(d decisionView) bool { return !d.OK }) {
		return errReported
	}
	return nil
}

// reportDecision prints what became of one id, and returns its entry for --json.
func (a *app) reportDecision(id string, decision decisionView, err error) decisionView {
	decision.ID, decision.Settled = id, append([]approvalView{}, decision.Settled...)
	if err != nil {
		err = a.explain(err)
		decision.Error = err.Error()
		a.err.problem(fmt.Errorf("%s: %w", id, err))
	} else if !a.asJSON {
		a.printDecision(a.out, decision)
	}
	return decision
}

func (a *app) printDecision(p *printer, d decisionView) {
	others := func(calls []approvalView) {
		for _, v := range calls {
			p.line(span{bold, v.ID}, span{statusStyle(v.Status), " " + v.Status}, span{plain, ": " + v.Summary})
		}
	}
	switch others(d.Approval.Ahead); {
	case d.Result == nil:
		p.line(span{bold, d.ID}, span{plain, " denied: " + d.Approval.Summary})
	case d.OK:
		p.line(span{bold, d.ID}, span{green, " approved and carried out"})
	default:
		p.line(span{bold, d.ID}, span{red, " approved, but the call did not succeed"})
	}
	if d.Result != nil {
		p.quote(d.Result.Text, false)
	}
	if others(d.Settled); d.FollowUp != nil {
		a.printFollowUps(p, []followUpView{*d.FollowUp})
	} else if d.WhyNoFollowUp != "" {
		p.line(span{yellow, "No follow-up was added: " + d.WhyNoFollowUp + "."})
	}
}
