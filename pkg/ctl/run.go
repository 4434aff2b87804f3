package ctl

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/launcher"
)

type runView struct {
	ID        string     `json:"id"`
	Principal string     `json:"principal"`
	Launcher  string     `json:"launcher"`
	Checkout  string     `json:"checkout"`
	Trigger   string     `json:"trigger"`
	Branch    string     `json:"branch"`
	Labels    labelsView `json:"labels"`
	Writes    uint32     `json:"writes"`
	Started   *time.Time `json:"started"`
	Expires   *time.Time `json:"expires"`
}

type startedView struct {
	runView
	Token string `json:"token"`
}

type endedView struct {
	runView
	PendingApprovals []string `json:"pending_approvals"`
}

func viewRun(r *api.Run) runView {
	return runView{
		ID:        r.GetId(),
		Principal: r.GetPrincipal(),
		Launcher:  r.GetLauncher(),
		Checkout:  r.GetCheckout(),
		Trigger:   r.GetTrigger(),
		Branch:    r.GetBranch(),
		Labels:    viewLabels(r.GetLabels()),
		Writes:    r.GetWrites(),
		Started:   viewTime(r.GetStarted()),
		Expires:   viewTime(r.GetExpires()),
	}
}

func viewEnded(reply *api.EndRunResponse) endedView {
	return endedView{viewRun(reply.GetRun()), append([]string{}, reply.GetPendingApprovals()...)}
}

func addRunFlags(cmd *cobra.Command, flags *launcher.Flags) {
	flags.AddTo(cmd.Flags())
	cmd.MarkFlagsOneRequired("principal")
}

// Launchers may call only StartRun and EndRun, so start, exec and end use no other RPC.

func (a *app) runStartCommand() *cobra.Command {
	var flags launcher.Flags
	cmd := a.command("start --principal NAME (--checkout R | --no-checkout)", "Start a run and print its token", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			request, err := flags.Request()
			if err != nil {
				return usageError{err}
			}
			return a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
				reply, err := admin.StartRun(ctx, request)
				if err != nil {
					return err
				}
				view := startedView{viewRun(reply.GetRun()), reply.GetToken()}
				return a.report(view, func(p *printer) { p.linef("%s", view.Token) })
			})(ctx, nil)
		})
	cmd.Long = "Start a run and print its token, which the agent's shim takes from\nREPOWARD_RUN_TOKEN. --json also gives the id that \"run end\" needs."
	addRunFlags(cmd, &flags)
	return cmd
}

func (a *app) runEndCommand() *cobra.Command {
	cmd := a.command("end ID", "End a run; its held calls stay", cobra.ExactArgs(1),
		a.online(func(ctx context.Context, admin api.AdminServiceClient, args []string) error {
			// An unset shell variable must not select whichever run happens to be live.
			if args[0] == "" {
				return usagef("a run's id cannot be empty")
			}
			reply, err := admin.EndRun(ctx, &api.EndRunRequest{Id: args[0]})
			if err != nil {
				return err
			}
			view := viewEnded(reply)
			return a.report(view, func(p *printer) { a.printEnded(p, view) })
		}))
	cmd.ValidArgsFunction = firstArgument(a.complete(liveRuns))
	return cmd
}

func (a *app) printEnded(p *printer, v endedView) {
	if len(v.PendingApprovals) == 0 {
		p.prose(plain, "Ended %s after %s.", v.ID, count(v.Writes, "write"))
		return
	}
	p.prose(yellow, "Ended %s with %s held for approval:", v.ID, count(len(v.PendingApprovals), "call"))
	for _, id := range v.PendingApprovals {
		p.line(span{plain, "  "}, span{cyan, id})
	}
	p.linef("To review and approve:  %s", a.commandLine("approve", "--run", v.ID))
}

func (a *app) runListCommand() *cobra.Command {
	return a.command("list", "List the live runs", cobra.NoArgs,
		a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
			reply, err := admin.ListRuns(ctx, &api.ListRunsRequest{})
			if err != nil {
				return err
			}
			runs := mapSlice(reply.GetRuns(), viewRun)
			return a.report(runs, func(p *printer) { a.printRuns(p, runs) })
		}))
}

func (a *app) printRuns(p *printer, runs []runView) {
	if len(runs) == 0 {
		p.linef("No runs are live.")
		return
	}
	rows := []row{header("ID", "PRINCIPAL", "LABELS", "WRITES", "STARTED", "EXPIRES", "FOR")}
	for _, v := range runs {
		rows = append(rows, row{
			{cyan, v.ID}, {plain, v.Principal}, {yellow, cmp.Or(v.Labels.names(), "-")}, {plain, fmt.Sprint(v.Writes)},
			{faint, a.relative(v.Started)}, {faint, a.relative(v.Expires)}, {plain, v.purpose()},
		})
	}
	p.table("", rows...)
}

// purpose says what the launcher declared.
func (v runView) purpose() string {
	text := "no checkout"
	if v.Checkout != "" {
		text = "checkout " + v.Checkout
	}
	if v.Trigger != "" {
		text = "trigger " + v.Trigger + ", " + text
	}
	if v.Branch != "" {
		text += ", branch " + v.Branch
	}
	if strings.Contains(v.Launcher, "/") { // a remote job
		text += ", job " + v.Launcher
	}
	return text
}
