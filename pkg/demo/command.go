// Package demo is "repowardctl demo": the real daemon, sockets and shim against
// the fake GitHub, in a temporary folder. It needs no token and no network.
package demo

import (
	"context"
	"errors"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/ctl"
	"github.com/repoward/repoward/pkg/shim"
)

// Command returns the demo command, for the top level of repowardctl.
func Command() *cobra.Command {
	var serving bool
	var client string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See repoward at work on a fake GitHub, with no token or network",
		Long: "Run the real daemon and shim against a fake GitHub, make a tour of calls and\n" +
			"git commands, and check every answer. Nothing is left behind.\n\n" +
			"Clients: " + strings.Join(ctl.ClientNames(), ", "),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withSandbox(cmd.Context(), func(ctx context.Context, box *sandbox) error {
				if serving || client != "" {
					return serve(ctx, box, client, cmd.OutOrStdout())
				}
				return runTour(ctx, box, cmd.OutOrStdout())
			})
		},
	}
	cmd.Flags().BoolVar(&serving, "serve", false, "stay up instead, with the approval page, for your own MCP client and git")
	cmd.Flags().StringVar(&client, "client", "", "serve, and print the configuration for client `NAME`")
	cmd.AddCommand(shimCommand(), envCommand())
	return cmd
}

// shimCommand stands in for repoward-shim, which "go run" does not build.
func shimCommand() *cobra.Command {
	return &cobra.Command{
		Use: "shim SOCKET", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := shim.Serve(cmd.Context(), shim.Options{Socket: args[0], AgentID: "demo"}, shim.Stdio())
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
}

// withSandbox removes the sandbox even if the terminal or a pipe closes during use.
func withSandbox(ctx context.Context, use func(context.Context, *sandbox) error) error {
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	box, err := openSandbox()
	if err != nil {
		return err
	}
	return errors.Join(use(ctx, box), box.close())
}
