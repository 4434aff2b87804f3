// Repoward-shim is the MCP server that an agent's client starts. It relays
// every call to repowardd.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/shim"
	"github.com/repoward/repoward/pkg/version"
)

const usage = `Usage: repoward-shim [--socket PATH] [--agent-id NAME]
                     [--http ADDR --http-token-file FILE]

An MCP server on standard input and output that relays every call to repowardd.
Your MCP client starts it; "repowardctl init" prints the configuration.

Flags:
  --socket PATH            the daemon's agent socket
                           (default %s)
  --agent-id NAME          a label for the audit log; it grants nothing
  --http ADDR              serve http://ADDR/mcp instead; loopback only, such as
                           127.0.0.1:8765
  --http-token-file FILE   the bearer token that HTTP clients must send: at
                           least 32 characters, in a file with mode 600
  --version                print the version

Environment:
  REPOWARD_RUN_TOKEN   the run's token, for a principal with "runs: true"
  REPOWARD_URL         the gateway, in a remote job, unless --socket is given
  REPOWARD_SOCKET      the agent socket, unless either of those is given
  REPOWARD_HOME        moves the default socket below this folder
`

func main() {
	// There is a shim for every agent, and it only relays. More threads would cost memory and wake-ups.
	runtime.GOMAXPROCS(1)
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	shim.DropPlaceholders()
	opts := shim.Options{RunToken: api.RunToken(), Workspace: api.FindWorkspace(context.Background()), Log: slog.New(slog.NewTextHandler(stderr, nil))}
	endpoint := api.DefaultEndpoint()
	flags := flag.NewFlagSet("repoward-shim", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("socket", "", endpoint.SetSocket)
	flags.StringVar(&opts.AgentID, "agent-id", "", "")
	var address *shim.LoopbackAddress
	flags.Func("http", "", func(value string) error {
		parsed, err := shim.ParseLoopbackAddress(value)
		address = &parsed
		return err
	})
	tokenFile := flags.String("http-token-file", "", "")
	showVersion := flags.Bool("version", false, "")

	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if err == nil && (address == nil) != (*tokenFile == "") {
		err = errors.New("--http and --http-token-file go together")
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(stdout, usage, api.AgentSocket())
		return 0
	case err != nil:
		fmt.Fprintf(stderr, "repoward-shim: %v\nRun \"repoward-shim --help\" for usage.\n", err)
		return 2
	case *showVersion:
		fmt.Fprintln(stdout, "repoward-shim", version.String())
		return 0
	}
	if opts.Socket, opts.URL = endpoint.Socket, endpoint.URL; opts.URL != "" {
		debug.SetGCPercent(25) // Reading the system's roots leaves megabytes of garbage.
	}
	if err := serve(context.Background(), opts, address, *tokenFile); err != nil {
		fmt.Fprintln(stderr, "repoward-shim:", err)
		return 1
	}
	return 0
}

func serve(ctx context.Context, opts shim.Options, address *shim.LoopbackAddress, tokenFile string) error {
	if address == nil {
		return shim.Serve(ctx, opts, shim.Stdio())
	}
	token, err := shim.ReadBearerToken(tokenFile)
	if err != nil {
		return err
	}
	return shim.ServeHTTP(ctx, opts, *address, token)
}
