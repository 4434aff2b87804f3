// Package agentcli is the repoward command. It makes the environment in which
// unchanged git reaches the daemon's GitHub host through pkg/githelper, and
// in which gh is pkg/gh.
package agentcli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/gh"
	"github.com/repoward/repoward/pkg/githelper"
	"github.com/repoward/repoward/pkg/remoterun"
	"github.com/repoward/repoward/pkg/termsafe"
	"github.com/repoward/repoward/pkg/version"
)

const usage = `Usage: repoward exec [--socket PATH] [--agent-id NAME] -- COMMAND [ARG...]
       repoward env  [--socket PATH] [--agent-id NAME]
       repoward gh   [--socket PATH] [--agent-id NAME] ARG...
       repoward run  --url URL --principal NAME [flags] -- COMMAND [ARG...]

Sends git and gh through repowardd. They need no credential, and remotes keep
their usual HTTPS or SSH URLs.

Commands:
  exec   run COMMAND, such as an agent or git itself, and exit as it does
  env    print the same environment for a POSIX shell: eval "$(repoward env)"
  gh     what "gh" is in that environment; see "repoward gh --help"
  run    exec for a remote GitHub Actions job; see "repoward run --help"

Flags:
  --socket PATH     the daemon's agent socket
                    (default %s)
  --agent-id NAME   a label for the audit log; it grants nothing
  --version         print the version

Environment:
  REPOWARD_RUN_TOKEN   the run's token, for a principal with "runs: true"
  REPOWARD_URL         the gateway, in a remote job, unless --socket is given
  REPOWARD_SOCKET      the agent socket, unless either of those is given
  REPOWARD_AGENT_ID    the label, unless --agent-id is given
  REPOWARD_HOME        moves the default socket below this folder
`

// invocation is a parsed command line.
type invocation struct {
	action, agentID string
	at              api.Endpoint
	command         []string
	showVersion     bool
}

// Main runs the command line, and returns the exit status.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	call, err := parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(stdout, usage, api.AgentSocket())
		return 0
	case err != nil:
		fmt.Fprintf(stderr, "repoward: %s\nRun \"repoward --help\" for usage.\n", termsafe.Line(err.Error()))
		return 2
	case call.showVersion:
		fmt.Fprintln(stdout, "repoward", version.String())
		return 0
	case call.action == "run":
		return remoterun.Main(ctx, call.command, remoterun.Options{Stdout: stdout, Stderr: stderr, AgentID: call.agentID, Enter: enterRemote})
	case call.action == gh.Program:
		return gh.Main(ctx, call.command, gh.Options{
			Stdin: os.Stdin, Stdout: stdout, Stderr: stderr, AgentID: call.agentID, Connect: call.connect, RouteGit: call.enter,
		})
	}
	status, err := call.run(ctx, stdout)
	if err != nil {
		fmt.Fprintln(stderr, "repoward:", termsafe.Block(err.Error()))
	}
	return status
}

var (
	ownFlag     = regexp.MustCompile(`^--(socket|agent-id)(=|$)`)
	errNoSocket = errors.New("the socket's path is empty")
)

func parse(args []string) (call invocation, err error) {
	flags := flag.NewFlagSet("repoward", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	call.at = api.DefaultEndpoint()
	flags.Func("socket", "", call.at.SetSocket)
	flags.StringVar(&call.agentID, "agent-id", os.Getenv(githelper.AgentIDVariable), "")
	flags.BoolVar(&call.showVersion, "version", false, "")
	if err := flags.Parse(args); err != nil || call.showVersion {
		return call, err
	}
	switch call.action = flags.Arg(0); call.action {
	case "exec", "env":
	case "run":
		call.command = flags.Args()[1:]
		return call, nil
	case gh.Program:
		// Only the first flags are ours. The rest, --help included, are gh's.
		rest, ours := flags.Args()[1:], 0
		for ours < len(rest) && ownFlag.MatchString(rest[ours]) {
			if ours++; !strings.Contains(rest[ours-1], "=") {
				ours = min(ours+1, len(rest))
			}
		}
		if err, call.command = flags.Parse(rest[:ours]), rest[ours:]; err == nil && call.at.Socket == "" {
			err = errNoSocket
		}
		return call, err
	case "help":
		return call, flag.ErrHelp
	case "":
		return call, errors.New("name a command: exec, env, gh or run")
	default:
		return call, fmt.Errorf("unknown command %q; choose exec, env, gh or run", call.action)
	}
	if err := flags.Parse(flags.Args()[1:]); err != nil || call.showVersion {
		return call, err
	}
	switch call.command = flags.Args(); {
	case call.at.Socket == "":
		err = errNoSocket
	case call.action == "exec" && len(call.command) == 0:
		err = errors.New("name the command to run, after --")
	case call.action == "env" && len(call.command) > 0:
		err = fmt.Errorf("unexpected argument %q", call.command[0])
	}
	return call, err
}

// connect is the only way to the daemon.
func (call invocation) connect(ctx context.Context) (*githelper.Daemon, error) {
	socket, err := filepath.Abs(call.at.Socket)
	if err != nil {
		return nil, err
	}
	return githelper.Connect(ctx, api.Endpoint{Socket: socket, URL: call.at.URL})
}

// environment returns the variables under which git and gh reach the same daemon.
func (call invocation) environment(ctx context.Context, host string) ([]variable, error) {
	// They are started in other folders.
	socket, err := filepath.Abs(call.at.Socket)
	if err != nil {
		return nil, err
	}
	variables, err := gitEnvironment(ctx, host)
	if call.at.URL != os.Getenv(api.URLVariable) || call.at.URL != "" {
		variables = append(variables, variable{api.URLVariable, call.at.URL})
	}
	return append(variables, variable{api.SocketVariable, socket}, variable{githelper.AgentIDVariable, call.agentID}), err
}

// enter sets those variables, for the commands that this process starts.
func (call invocation) enter(ctx context.Context, host string) error {
	variables, err := call.environment(ctx, host)
	if err != nil {
		return err
	}
	for _, v := range variables {
		if err := os.Setenv(v.name, v.value); err != nil {
			return err
		}
	}
	return nil
}

func enterRemote(ctx context.Context, gatewayURL, host, agentID string) error {
	return invocation{at: api.Endpoint{Socket: api.AgentSocket(), URL: gatewayURL}, agentID: agentID}.enter(ctx, host)
}

func (call invocation) run(ctx context.Context, stdout io.Writer) (status int, err error) {
	daemon, err := call.connect(ctx)
	if err != nil {
		return 1, err
	}
	defer daemon.Close()
	if call.action == "exec" {
		if err := call.enter(ctx, daemon.Host); err != nil {
			return 1, err
		}
		return execute(ctx, daemon, call.command)
	}
	variables, err := call.environment(ctx, daemon.Host)
	if err != nil {
		return 1, err
	}
	var exports strings.Builder
	for _, v := range variables {
		fmt.Fprintf(&exports, "export %s='%s'\n", v.name, strings.ReplaceAll(v.value, "'", `'\''`))
	}
	if _, err := io.WriteString(stdout, exports.String()); err != nil {
		return 1, err
	}
	return 0, nil
}
