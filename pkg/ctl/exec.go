package ctl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/launcher"
)

const (
	// startGrace lets an interrupted StartRun finish, since only its reply says which run to end.
	startGrace = 5 * time.Second
	// endTimeout outlasts a restart of the daemon.
	endTimeout = 30 * time.Second
)

func (a *app) runExecCommand() *cobra.Command {
	var flags launcher.Flags
	cmd := &cobra.Command{
		Use:   "exec --principal NAME [flags] -- COMMAND [ARG...]",
		Short: "Run a command inside a run of its own",
		Long: "Start a run, give COMMAND its token in REPOWARD_RUN_TOKEN, and end the run when\n" +
			"COMMAND ends. Signals and the exit status are passed on. GitHub tokens and the\n" +
			"Actions job's own tokens are left out of its environment.\n\n" +
			"Unless flags say otherwise, the checkout comes from this folder's git remotes,\n" +
			"and the trigger and the actor from the GitHub Actions event.",
		Example: "  # With REPOWARD_RUN_TOKEN under env_keep in sudoers:\n  repowardctl run exec --principal ci-bot -- sudo -u agent /usr/local/bin/triage",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.runExec(cmd.Context(), flags, args) },
	}
	addRunFlags(cmd, &flags)
	cmd.Flags().SetInterspersed(false) // Flags after the command's name are the command's.
	return cmd
}

func (a *app) runExec(ctx context.Context, flags launcher.Flags, args []string) error {
	if len(args) == 0 {
		return usagef("name the command to run, after --")
	}
	if err := flags.TakeCheckout(ctx); err != nil {
		return usageError{err}
	}
	if err := flags.TakeEvent(); err != nil {
		return err
	}
	request, err := flags.Request()
	if err != nil {
		return usageError{err}
	}
	if _, err := exec.LookPath(args[0]); err != nil {
		return a.passOn(launcher.CannotExecute(err))
	}
	command := exec.Command(args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = a.streams.In, a.streams.Out, a.streams.Err
	return a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
		return a.insideRun(ctx, admin, request, command)
	})(ctx, nil)
}

// insideRun starts the run, runs command and ends the run, whatever became of it.
func (a *app) insideRun(ctx context.Context, admin api.AdminServiceClient, request *api.StartRunRequest, command *exec.Cmd) error {
	signals, release := launcher.CatchSignals()
	defer release()

	starting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(startGrace, cancel) })()
	reply, err := admin.StartRun(starting, request)
	if err != nil {
		return err
	}
	run := viewRun(reply.GetRun())
	a.err.prose(plain, "Started %s: %s.", run.ID, run.purpose())

	command.Env = append(launcher.WithoutCredentials(os.Environ()), api.RunTokenVariable+"="+reply.GetToken())
	outcome := a.passOn(launcher.Supervise(ctx, command, signals))

	if err := a.endRun(context.WithoutCancel(ctx), admin, run.ID); err != nil {
		a.err.problem(fmt.Errorf("cannot end %s: %w\nIts token works until it expires. End it with:\n%s",
			run.ID, a.explain(err), a.commandLine("run", "end", run.ID)))
		if outcome == exitStatus(exitDone) {
			return errReported
		}
	}
	return outcome
}

func (a *app) passOn(status int, problem error) exitStatus {
	if problem != nil {
		a.err.problem(problem)
	}
	return exitStatus(status)
}

func (a *app) endRun(ctx context.Context, admin api.AdminServiceClient, id string) error {
	ctx, cancel := context.WithTimeout(ctx, endTimeout)
	defer cancel()
	reply, err := admin.EndRun(ctx, &api.EndRunRequest{Id: id}, grpc.WaitForReady(true))
	switch status.Code(err) {
	case codes.OK:
		a.printEnded(a.err, viewEnded(reply))
		return nil
	case codes.NotFound:
		a.err.prose(yellow, "%s had already expired or been ended. Calls that it left held are in: %s", id, a.commandLine("approvals", "list"))
		return nil
	case codes.DeadlineExceeded:
		return errors.New("repowardd did not answer")
	default:
		return err
	}
}
