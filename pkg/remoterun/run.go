// Package remoterun is "repoward run". It trades a GitHub Actions job's identity token
// for a run at the gateway, and keeps that run for the life of a command.
package remoterun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/launcher"
	"github.com/repoward/repoward/pkg/termsafe"
)

const usage = `Usage: repoward run --url URL --principal NAME [flags] -- COMMAND [ARG...]

In a GitHub Actions job with "id-token: write", trades the job's identity token for
a run, and runs COMMAND with git, gh and repoward-shim going to the gateway. GitHub
tokens and the job's own tokens are left out of its environment. When it ends, so
does the run, and the links of held calls go to the job's summary.

Unless flags say otherwise, the checkout comes from this folder's git remotes, and
the trigger from the event. The actor is always the identity token's.

Flags:
%s`

const exitFailed, exitUsage = 1, 2

// Options are what Main needs from the program.
type Options struct {
	Stdout, Stderr io.Writer
	AgentID        string
	// Enter sets the variables under which git and gh reach the gateway.
	Enter func(ctx context.Context, gatewayURL, gitURL, agentID string) error
}

// job is one invocation.
type job struct {
	Options
	flags   launcher.Flags
	gateway *url.URL
	command []string
}

// Main runs the command line, and returns the exit status.
func Main(ctx context.Context, args []string, opts Options) int {
	j := &job{Options: opts}
	request, err := j.parse(ctx, args)
	if errors.Is(err, pflag.ErrHelp) {
		return 0
	} else if err != nil {
		j.say("%s\nRun \"repoward run --help\" for usage.", err)
		return exitUsage
	}
	status, err := j.run(ctx, request)
	if err != nil {
		j.say("%s", err)
	}
	return status
}

func (j *job) say(format string, args ...any) {
	fmt.Fprintln(j.Stderr, "repoward:", termsafe.Block(fmt.Sprintf(format, args...)))
}

func (j *job) parse(ctx context.Context, args []string) (request *api.StartJobRequest, err error) {
	flags := pflag.NewFlagSet("repoward run", pflag.ContinueOnError)
	flags.SetInterspersed(false) // Flags after the command's name are the command's.
	flags.SetOutput(io.Discard)
	flags.Usage = func() { fmt.Fprintf(j.Stdout, usage, flags.FlagUsages()) }
	address := flags.String("url", "", "the gateway's `URL`, as the policy has it (default $"+api.URLVariable+")")
	flags.StringVar(&j.AgentID, "agent-id", j.AgentID, "a `NAME` for the audit log; it grants nothing")
	j.flags.AddTo(flags)
	flags.Lookup("actor").Usage = "ignored; the identity token gives the `LOGIN`"
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if !flags.Changed("url") {
		*address = os.Getenv(api.URLVariable)
	}
	if j.gateway, err = api.ParseGatewayURL(*address); err != nil {
		return nil, fmt.Errorf("--url %w", err)
	}
	if j.command = flags.Args(); !flags.Changed("principal") {
		return nil, errors.New("--principal is needed")
	} else if len(j.command) == 0 {
		return nil, errors.New("name the command to run, after --")
	} else if flags.Changed("actor") {
		j.say("--actor is ignored, since the identity token gives the actor.")
	}
	if err := j.flags.TakeJobCheckout(ctx); err != nil {
		return nil, err
	}
	request = &api.StartJobRequest{}
	if request.EventElsewhere, err = j.flags.TakeJobEvent(); err != nil {
		return nil, err
	}
	request.Run, err = j.flags.Request()
	return request, err
}

// run starts the run, runs the command and ends the run, whatever became of it.
func (j *job) run(ctx context.Context, request *api.StartJobRequest) (status int, err error) {
	// A job gets one run, so none is spent on a mistyped name. Enter provides gh.
	if _, err := exec.LookPath(j.command[0]); err != nil && j.command[0] != "gh" {
		return launcher.CannotExecute(err)
	}
	if request.IdentityToken, err = identityToken(ctx, j.gateway.String()); err != nil {
		return exitFailed, err
	}
	started, err := start(ctx, j.gateway, request)
	if err != nil {
		return exitFailed, err
	}
	signals, release := launcher.CatchSignals()
	defer release()
	j.say("Started %s%s.", started.GetRunId(), describe(request.GetRun(), started))

	status = exitFailed
	if err = j.enter(ctx, started); err == nil {
		command := exec.Command(j.command[0], j.command[1:]...)
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, j.Stdout, j.Stderr
		status, err = launcher.Supervise(ctx, command, signals)
	}
	if failure := j.finish(ctx, started); failure != nil {
		return max(status, exitFailed), errors.Join(err, failure)
	}
	return status, err
}

// enter makes this process's environment the command's.
func (j *job) enter(ctx context.Context, started *api.StartJobResponse) error {
	kept := launcher.WithoutCredentials(os.Environ())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(kept, variable) {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	if err := os.Setenv(api.RunTokenVariable, started.GetToken()); err != nil {
		return err
	}
	return j.Enter(ctx, j.gateway.String(), started.GetGitUrl(), j.AgentID)
}

func describe(asked *api.StartRunRequest, started *api.StartJobResponse) (text string) {
	if asked.GetTrigger() != "" {
		text = " for " + asked.GetTrigger()
	}
	if started.GetPublic() {
		text += ", in public"
	}
	if started.GetUntrusted() {
		text += ", untrusted from the start"
	}
	return text
}
