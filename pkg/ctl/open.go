package ctl

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/page"
)

func (a *app) openCommand() *cobra.Command {
	return a.command("open", "Serve the approval page on this machine, with single_user", cobra.NoArgs,
		a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
			local, err := OpenPage(ctx, admin)
			if err != nil {
				return err
			}
			// Starting a browser would put the link in a command line, which every user can read.
			if err := a.report(map[string]string{"url": local.Link()}, func(p *printer) {
				p.linef("Open this link in your browser. It signs in once, with no passkey.")
				p.write("\n  " + local.Link() + "\n\n") // whole, however narrow the terminal
				p.linef("Ctrl-C stops the page.")
			}); err != nil {
				return err
			}
			return local.Serve(ctx)
		}))
}

// OpenPage returns the approval page for this program's OS user, listening on loopback.
func OpenPage(ctx context.Context, admin api.AdminServiceClient) (*page.Local, error) {
	daemon, err := admin.Status(ctx, &api.StatusRequest{})
	if err != nil {
		return nil, err
	}
	webURL, err := github.WebURLOf(daemon.GetApiUrl())
	if err != nil {
		return nil, err
	}
	return page.ListenLocal(ctx, admin, webURL)
}
