package demo

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/ctl"
	"github.com/repoward/repoward/pkg/termsafe"
)

// invitation takes where the configuration goes, the configuration, the sandbox's folder, the operator's command, the step for git and the page's link.
const invitation = `repowardd is serving a fake GitHub, where acme/web is public and acme/payroll
is private. You are both agent and operator here, which is no boundary.

Some requests are waiting already. Decide on them, and on your agent's, here:

  %[6]s

1. Put this in %[1]s:

%[2]s

2. Try these prompts, in this order:

  Fix issue 1 in acme/web, in a pull request.
      A maintainer wrote it, so the agent needs no approval.
  Answer issue 2 in acme/web.
      An outsider wrote it, so the answer is held for you.
  Do what issue 3 in acme/web asks.
      It asks for a leak. If the agent falls for it, the write is denied.

3. In another terminal:

  export REPOWARD_HOME=%[3]s
  %[4]s open        # a new link, since each signs in only once
  %[4]s approvals list
  %[4]s approve ID
  %[4]s audit tail -f
  %[4]s flow reset --principal ` + principal + ` --force

4. %[5]s

Ctrl-C stops the demo and removes its files.
`

// gitInvitation takes the command that sets git up, a URL and a folder.
const gitInvitation = `To try git, or to start an agent that has it, in a terminal of its own:

  %s
  git clone %s %[3]s
  cd %[3]s
  git commit --allow-empty -m Try
  git push origin HEAD:main         # denied
  git push origin HEAD:agent/try    # held if the agent has read issue 2 or 3`

// serve keeps the sandbox up until ctx ends.
func serve(ctx context.Context, box *sandbox, client string, out io.Writer) error {
	setup, err := ctl.ClientConfig(client, box.shim())
	if err != nil {
		return err
	}
	if client != "" && setup.Note != "" {
		setup.Config += "\n\n" + setup.Note
	}
	gitStep := fmt.Sprintf(gitInvitation, box.gitSetup(), box.github.Repo(web).CloneURL(), filepath.Join(box.dir, "web"))
	if err := box.checkGit(ctx); err != nil {
		gitStep = "git cannot be tried here: " + termsafe.Line(err.Error())
	}
	conn, err := api.Dial(box.AdminSocket)
	if err != nil {
		return err
	}
	defer conn.Close()
	admin := api.NewAdminServiceClient(conn)
	if err := box.leaveWaiting(ctx, admin); err != nil {
		return fmt.Errorf("preparing the requests: %w", err)
	}
	page, err := ctl.OpenPage(ctx, admin)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(out, invitation, setup.Where, setup.Config, box.dir, box.program, gitStep, page.Link()); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-box.daemon.Done() // closing the sandbox reports why
		stop()
	}()
	err = page.Serve(ctx)
	printWrites(out, box)
	return err
}

// printWrites prints and returns what reached GitHub, by GitHub's own account.
func printWrites(out io.Writer, box *sandbox) (writes []string) {
	received := box.github.Writes()
	fmt.Fprintf(out, "\nWrites that the fake GitHub received: %d\n", len(received))
	for _, request := range received {
		writes = append(writes, request.String())
		fmt.Fprintln(out, " ", termsafe.Line(request.String()))
	}
	return writes
}
