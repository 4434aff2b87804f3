package ctl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/calls"
)

func (a *app) tailCommand() *cobra.Command {
	var request api.AuditTailRequest
	cmd := a.command("tail", "Print the last records, one to a line", cobra.NoArgs,
		a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
			return a.tail(ctx, admin, &request)
		}))
	cmd.Flags().Uint32VarP(&request.Count, "lines", "n", 20, "print the last `N` records")
	cmd.Flags().BoolVarP(&request.Follow, "follow", "f", false, "go on printing new records")
	return cmd
}

func (a *app) tail(ctx context.Context, admin api.AdminServiceClient, request *api.AuditTailRequest) error {
	stream, err := admin.AuditTail(ctx, request)
	if err != nil {
		return err
	}
	for a.out.failure == nil {
		reply, err := stream.Recv()
		switch {
		case request.GetFollow() && ctx.Err() != nil:
			return nil //nolint:nilerr // An interrupt is how following ends.
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case a.asJSON:
			a.out.jsonLine(string(reply.GetLine()))
		default:
			var record audit.Record
			if err := json.Unmarshal(reply.GetLine(), &record); err != nil {
				return fmt.Errorf("cannot read a record (--json prints it as stored): %w", err)
			}
			printRecord(a.out, record)
		}
	}
	return nil
}

// printRecord uses fixed widths, since records arrive one at a time. What an
// agent can choose, such as an unknown tool's name, comes after the decision.
func printRecord(p *printer, r audit.Record) {
	event := r.Decision
	if r.Phase == audit.PhaseIntent || event == "" {
		event = string(r.Phase)
	}
	details := []string{r.Tool, r.Repo, calls.TargetOf(r).String(), r.Rule, r.Approval, r.Passkey}
	if r.Intent != 0 {
		details = append(details, fmt.Sprintf("(outcome of %d)", r.Intent))
	}
	if r.Operator != "" && r.Principal != "" {
		details = append(details, "for "+r.Principal)
	} else if r.Approver != "" && !strings.HasPrefix(r.Operator, r.Approver+" ") {
		details = append(details, "for "+r.Approver)
	}
	if r.Phase == audit.PhaseOperator || r.Phase == audit.PhaseSystem {
		details = append(details, r.Detail)
	}
	who := cmp.Or(r.Operator, r.Principal)
	if who == "" && r.UID != nil {
		who = fmt.Sprintf("uid %d", *r.UID)
	}
	p.line(
		span{faint, fmt.Sprintf("%4d %s ", r.Seq, r.TS.Local().Format("Jan 02 15:04:05"))},
		span{plain, fmt.Sprintf("%-8s ", cmp.Or(who, "-"))},
		span{decisionStyle(event), fmt.Sprintf("%-8s ", event)},
		span{plain, strings.Join(slices.DeleteFunc(details, func(s string) bool { return s == "" }), " ")},
	)
}

func decisionStyle(decision string) style {
	switch decision {
	case "allow":
		return green
	case "deny", "error":
		return red
	case "approval_required":
		return yellow
	default:
		return plain
	}
}
