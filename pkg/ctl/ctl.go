// Package ctl is repowardctl, the operator's command line. Replies from the
// daemon carry agents' and strangers' text, so all output goes through printer.
package ctl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/version"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In  io.Reader
	Out io.Writer
	Err io.Writer
}

// Main runs repowardctl with args, which exclude the program's name, and returns
// its exit status. The extra commands join the top level; they must use RunE.
func Main(ctx context.Context, args []string, streams Streams, extra ...*cobra.Command) int {
	return newApp(streams).run(ctx, args, extra)
}

// app is what the commands share.
type app struct {
	streams  Streams
	out, err *printer
	// answers is nil unless a person is at the keyboard.
	answers *bufio.Reader
	now     func() time.Time

	socket string
	asJSON bool
}

func newApp(streams Streams) *app {
	a := &app{streams: streams, out: newPrinter(streams.Out), err: newPrinter(streams.Err), now: time.Now}
	if in, ok := streams.In.(descriptor); ok && isTerminal(in) {
		a.answers = bufio.NewReader(streams.In)
	}
	return a
}

// usageError is a mistake in the command line that only the command can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

// exitStatus ends a command with another program's status, and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func (a *app) run(ctx context.Context, args []string, extra []*cobra.Command) int {
	root := a.rootCommand(extra)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra reads os.Args.
	started := false
	prepare(root, &started)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil && a.out.failure != nil {
		err = fmt.Errorf("cannot write the output: %w", a.out.failure)
	}
	var passedOn exitStatus
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &passedOn):
		return int(passedOn)
	case errors.Is(err, errReported):
		return exitFailed
	case !started || errors.As(err, new(usageError)):
		a.err.problem(err)
		a.err.linef("Run \"%s --help\" for usage.", cmd.CommandPath())
		return exitUsage
	default:
		a.err.problem(err)
		return exitFailed
	}
}

func (a *app) rootCommand(extra []*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:           "repowardctl",
		Short:         "Set up repoward, decide held calls and read its audit log",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("repowardctl {{.Version}}\n")
	root.SetIn(a.streams.In)
	root.SetOut(a.streams.Out)
	root.SetErr(a.streams.Err)
	root.PersistentFlags().StringVar(&a.socket, "socket", layout.Default().AdminSocket, "`PATH` of the daemon's admin socket")
	root.AddCommand(
		a.initCommand(),
		a.doctorCommand(),
		a.statusCommand(),
		a.approveCommand(),
		a.denyCommand(),
		a.openCommand(),
		group("approvals", "List, inspect and decide held calls", a.listCommand(), a.showCommand(), a.approveCommand(), a.denyCommand()),
		a.passkeyCommands(),
		group("flow", "See and clear what agents have read", a.flowStatusCommand(), a.flowResetCommand()),
		group("run", "Start, end and list runs", a.runStartCommand(), a.runExecCommand(), a.runEndCommand(), a.runListCommand()),
		group("audit", "Read and verify the audit log", a.searchCommand(), a.tailCommand(), a.checkpointCommand(), a.verifyCommand()),
		group("policy", "Check, reload, explain and replay the policy", a.checkCommand(), a.reloadCommand(), a.explainCommand(), a.replayCommand()),
	)
	root.AddCommand(extra...)
	root.InitDefaultCompletionCmd()
	return root
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(commands...)
	return cmd
}

// command returns a command that reports, and so takes --json.
func (a *app) command(use, short string, args cobra.PositionalArgs, run func(ctx context.Context, args []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		return run(cmd.Context(), args)
	}}
	cmd.Flags().BoolVar(&a.asJSON, "json", false, "print JSON")
	return cmd
}

// prepare makes wrong usage recognisable throughout the tree. Cobra's own errors
// have no type, but all come before a command starts; and it would answer an
// unknown subcommand with help and success.
func prepare(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	} else if !cmd.Runnable() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, needSubcommand
		cmd.SuggestionsMinimumDistance = 2
	}
	for _, sub := range cmd.Commands() {
		prepare(sub, started)
	}
}

func needSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		cmd.PrintErr(cmd.UsageString())
		return usagef("a command is needed")
	}
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
	}
	return usagef("unknown command %q", args[0])
}

// report prints view under --json, and otherwise calls text.
func (a *app) report(view any, text func(p *printer)) error {
	if a.asJSON {
		return a.out.json(view)
	}
	text(a.out)
	return nil
}

// checkFailed returns err, which under --json is also the check's report.
func (a *app) checkFailed(err error) error {
	if !a.asJSON {
		return err
	}
	return errors.Join(err, a.out.json(struct {
		OK    bool   `json:"ok"`
		Error string `json:"error"`
	}{Error: err.Error()}))
}
