// Repoward-gateway is the way in from other machines. It holds no credential and decides nothing.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/gateway"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/page"
	"github.com/repoward/repoward/pkg/relay"
	"github.com/repoward/repoward/pkg/version"
)

const usage = `Usage: repoward-gateway --listen ADDR [flags]

Serves the approval page and remote jobs at the policy's gateway.url. It holds no
credential and no state; repowardd checks all that it relays. Run it as an OS user
of its own, listed in the policy under gateway.users.

Flags:
  --listen ADDR         HOST:PORT, or the path of a Unix socket. Without TLS,
                        only loopback or a Unix socket, behind a proxy
  --tls-cert FILE       the certificate chain, in PEM; read again when renewed
  --tls-key FILE        its key
  --admin-socket PATH   default %s
  --agent-socket PATH   default %s
  --version             print the version

Environment:
  REPOWARD_HOME         moves the two default paths below this folder

Under systemd the socket comes from repoward-gateway.socket, in place of --listen.
`

type config struct {
	listen, certFile, keyFile string
	adminSocket, agentSocket  string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills it
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var c config
	defaults := layout.Default()
	flags := flag.NewFlagSet("repoward-gateway", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&c.listen, "listen", "", "")
	flags.StringVar(&c.certFile, "tls-cert", "", "")
	flags.StringVar(&c.keyFile, "tls-key", "", "")
	flags.StringVar(&c.adminSocket, "admin-socket", defaults.AdminSocket, "")
	flags.StringVar(&c.agentSocket, "agent-socket", defaults.AgentSocket, "")
	showVersion := flags.Bool("version", false, "")
	misused := func(err error) int {
		fmt.Fprintf(stderr, "repoward-gateway: %v\nRun \"repoward-gateway --help\" for usage.\n", err)
		return 2
	}

	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(stdout, usage, defaults.AdminSocket, defaults.AgentSocket)
		return 0
	case err != nil:
		return misused(err)
	case flags.NArg() > 0:
		return misused(fmt.Errorf("unexpected argument %q", flags.Arg(0)))
	case *showVersion:
		fmt.Fprintln(stdout, "repoward-gateway", version.String())
		return 0
	case (c.certFile == "") != (c.keyFile == ""):
		return misused(errors.New("--tls-cert and --tls-key go together"))
	}
	switch err := serve(ctx, c, slog.New(slog.NewTextHandler(stderr, nil))); {
	case errors.Is(err, gateway.ErrNoAddress):
		return misused(err)
	case err != nil:
		fmt.Fprintln(stderr, "repoward-gateway:", err)
		return 1
	}
	return 0
}

func serve(ctx context.Context, c config, log *slog.Logger) error {
	admin, err := api.Dial(c.adminSocket)
	if err != nil {
		return fmt.Errorf("--admin-socket: %w", err)
	}
	defer admin.Close()
	jobs, err := relay.New(c.adminSocket, c.agentSocket, page.New(api.NewGatewayServiceClient(admin)))
	if err != nil {
		return err
	}
	defer jobs.Close()
	server := gateway.Server{Handler: jobs, Log: log}
	if c.certFile != "" {
		if server.Certificate, err = gateway.LoadCertificate(c.certFile, c.keyFile, log); err != nil {
			return err
		}
	}
	listener, err := gateway.Listen(c.listen)
	if err != nil {
		return err
	}
	// The page says so too, and serves as soon as the daemon is back.
	if err := api.Await(ctx, admin, c.adminSocket); err != nil {
		log.Warn("cannot reach repowardd yet", "socket", c.adminSocket, "error", err)
	} else if _, err := api.NewGatewayServiceClient(admin).GatewayInfo(ctx, &api.GatewayInfoRequest{}); err != nil {
		log.Warn("repowardd refuses to serve the gateway", "socket", c.adminSocket, "error", status.Convert(err).Message())
	}
	return server.Serve(ctx, listener)
}
