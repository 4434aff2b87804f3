package ctl

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/state"
)

// errNoTerminal is the refusal of a call that was shown with nobody to ask.
var errNoTerminal = errors.New("not approved: there is no terminal to ask on, and --yes was not given")

func (a *app) approveCommand() *cobra.Command {
	var yes bool
	var followUp time.Duration
	cmd := a.decisionCommand("approve", "Show held calls, ask, and carry them out", stopAtFailure, func(ctx context.Context, admin api.AdminServiceClient, held approvalView) (decisionView, error) {
		if !yes {
			if err := a.confirm(ctx, held, followUp); err != nil {
				return decisionView{Approval: &held}, err
			}
		}
		return a.approve(ctx, admin, &api.ApproveRequest{Id: held.ID, FollowUp: durationpb.New(followUp)})
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not show the calls and ask first; needed where there is no terminal")
	cmd.Flags().Func("follow-up", "let the call's branch and pull request carry on, for `TIME` such as 30m", func(text string) (err error) {
		if followUp, err = time.ParseDuration(text); err != nil || followUp < time.Second || followUp > state.MaxFollowUp {
			return fmt.Errorf("must be from 1s to %.0fh, such as --follow-up=30m", state.MaxFollowUp.Hours())
		}
		return nil
	})
	cmd.Flag("follow-up").NoOptDefVal = "2h"
	return cmd
}

func (a *app) approve(ctx context.Context, admin api.AdminServiceClient, request *api.ApproveRequest) (decisionView, error) {
	reply, err := admin.Approve(ctx, request)
	if code := status.Code(err); code == codes.Unavailable || code == codes.Canceled {
		err = fmt.Errorf("%w\nIt may have been carried out. Check with: %s", a.explain(err), a.commandLine("approvals", "show", request.GetId()))
	}
	if err != nil {
		return decisionView{}, err
	}
	result := viewResult(reply.GetResult())
	view := decisionView{
		OK: !result.IsError, Approval: new(viewApproval(reply.GetApproval())), Result: &result,
		WhyNoFollowUp: reply.GetWhyNoFollowUp(), Settled: mapSlice(reply.GetSettled(), viewApproval),
	}
	if followUp := reply.GetFollowUp(); followUp != nil {
		view.FollowUp = new(viewFollowUp(followUp))
	}
	return view, nil
}

// confirm shows the call and returns nil only if the person says yes.
func (a *app) confirm(ctx context.Context, held approvalView, followUp time.Duration) error {
	if held.Status != statusPending {
		return fmt.Errorf("its status is %s, not pending", held.Status)
	}
	// The question must be seen, wherever the report goes.
	p := a.out
	if a.asJSON || a.answers != nil && p.columns == 0 {
		p = a.err
	}
	a.printApproval(p, held)
	p.line()
	if a.answers == nil {
		return errNoTerminal
	}
	question := fmt.Sprintf("Approve %s (%s on %s)", held.ID, held.Tool, held.Repo)
	if len(held.Ahead) > 0 {
		question += " with the " + count(len(held.Ahead), "call") + " ahead of it"
	}
	if followUp > 0 && held.FollowUpBranch != "" {
		question += fmt.Sprintf(", and let %s carry on unseen for %v", held.FollowUpBranch, followUp)
	}
	p.prompt(question + "? [y/N]")

	answers := make(chan string, 1)
	go func() {
		answer, _ := a.answers.ReadString('\n') // The end of input is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		p.line()
	}
	return errors.New("not approved; it is still pending")
}
