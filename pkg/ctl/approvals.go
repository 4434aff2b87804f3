package ctl

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/layout"
)

const statusPending = "pending"

func (a *app) listCommand() *cobra.Command {
	var all bool
	cmd := a.command("list", "List the calls that wait for a decision", cobra.NoArgs,
		a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
			reply, err := admin.ListApprovals(ctx, &api.ListApprovalsRequest{All: all})
			if err != nil {
				return err
			}
			views := mapSlice(reply.GetApprovals(), viewApproval)
			return a.report(views, func(p *printer) { a.printApprovals(p, views, all) })
		}))
	cmd.Flags().BoolVar(&all, "all", false, "include those that are no longer pending")
	return cmd
}

func (a *app) printApprovals(p *printer, approvals []approvalView, all bool) {
	switch {
	case len(approvals) == 0 && all:
		p.linef("No approvals.")
		return
	case len(approvals) == 0:
		p.linef("No approvals are pending.")
		return
	}
	rows := []row{header("ID", "STATUS", "PRINCIPAL", "TOOL", "REPOSITORY", "HELD", "SUMMARY")}
	for _, v := range approvals {
		if slices.ContainsFunc(approvals, func(ahead approvalView) bool { return ahead.ID == v.Behind && ahead.Status == statusPending }) {
			v.Summary = "(after " + v.Behind + ") " + v.Summary
		}
		rows = append(rows, row{
			{cyan, v.ID}, {statusStyle(v.Status), v.Status}, {plain, v.Principal}, {plain, v.Tool},
			{plain, v.Repo}, {faint, a.relative(v.Created)}, {plain, v.Summary},
		})
	}
	if !all {
		rows = mapSlice(rows, func(r row) row { return slices.Delete(r, 1, 2) })
	}
	p.table("", rows...)
}

func statusStyle(status string) style {
	switch status {
	case statusPending, "running":
		return yellow
	case "done":
		return green
	default:
		return red
	}
}

func (a *app) showCommand() *cobra.Command {
	cmd := a.command("show ID", "Show why a call was held and exactly what it would send", cobra.ExactArgs(1),
		a.online(func(ctx context.Context, admin api.AdminServiceClient, args []string) error {
			view, err := getApproval(ctx, admin, args[0])
			if err != nil {
				return err
			}
			return a.report(view, func(p *printer) {
				a.printApproval(p, view)
				if view.Status == statusPending {
					p.line()
					p.linef("To approve:  %s", a.commandLine("approve", view.ID))
					if view.FollowUpBranch != "" {
						p.linef("To approve, and let %s carry on for 2 hours:  %s", view.FollowUpBranch, a.commandLine("approve", view.ID, "--follow-up"))
					}
					p.linef("To deny:     %s --reason TEXT", a.commandLine("deny", view.ID))
				}
			})
		}))
	cmd.ValidArgsFunction = firstArgument(a.complete(allApprovals))
	return cmd
}

func getApproval(ctx context.Context, admin api.AdminServiceClient, prefix string) (approvalView, error) {
	// An unset shell variable must not select whichever call happens to be held.
	if prefix == "" {
		return approvalView{}, usagef("an approval's id cannot be empty")
	}
	reply, err := admin.GetApproval(ctx, &api.GetApprovalRequest{Id: prefix})
	return viewApproval(reply.GetApproval()), err
}

// commandLine returns a repowardctl command that reaches the same daemon as this one.
func (a *app) commandLine(words ...string) string {
	program := []string{"repowardctl"}
	if a.socket != layout.Default().AdminSocket {
		program = append(program, "--socket", a.socket)
	}
	return shellLine(append(program, words...)...)
}

// printApproval shows all that approving a call would carry out, in order.
func (a *app) printApproval(p *printer, v approvalView) {
	if len(v.Ahead) > 0 {
		p.linef("%s builds on %s. Approving it carries out all %d, in this order.", v.ID, count(len(v.Ahead), "held call"), len(v.Ahead)+1)
		p.line()
	}
	for _, ahead := range v.Ahead {
		a.printApproval(p, ahead)
		p.line()
	}
	p.line(span{bold, v.ID}, span{plain, "  "}, span{statusStyle(v.Status), v.Status})
	p.table("  ", a.approvalFacts(v)...)

	if len(v.Reasons) > 0 {
		p.heading("Why it was held")
		printReasons(p, v.Reasons)
	}
	if !v.Labels.empty() {
		p.heading("What the agent had read")
		a.printLabels(p, v.Labels)
	}
	if len(v.Warnings) > 0 {
		p.heading("Warnings")
		for _, warning := range v.Warnings {
			p.hang("  ! ", "    ", span{yellow, warning})
		}
	}
	if len(v.Pins) > 0 {
		p.heading("Pinned to")
		p.table("  ", mapSlice(v.Pins, func(pin pinView) row { return field(pin.Name, pin.Value) })...)
	}
	for _, section := range v.Sections {
		// A title can be a file's name, which the agent chose.
		p.heading("Content: " + section.Title)
		p.quote(section.Text, section.IsDiff)
	}
	if v.Outcome != "" {
		p.heading("Outcome")
		p.quote(v.Outcome, false)
	}
}

func printReasons(p *printer, reasons []reasonView) {
	p.table("  ", mapSlice(reasons, func(r reasonView) row { return row{{yellow, r.Rule}, {plain, r.Message}} })...)
}

func (a *app) approvalFacts(v approvalView) []row {
	who, where, when := v.Principal, v.Repo, "held "+a.relative(v.Created)
	if v.Run != "" {
		who += ", run " + v.Run
	}
	if v.Agent != "" {
		who += fmt.Sprintf(" (calls itself %q)", v.Agent)
	}
	if v.Visibility != "" {
		where += " (" + v.Visibility + ")"
	}
	if v.Status == statusPending {
		when += ", expires " + a.relative(v.Expires)
	}
	if v.DecidedBy != "" {
		when += ", decided by " + v.DecidedBy
	}
	return []row{field("Who", who), field("What", v.Summary), field("Tool", v.Tool), field("Where", where), field("When", when)}
}
