package page

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
)

const printedLink = `(http://127.0.0.1:\d+/open#\w+)\n`

func startDemo(t *testing.T) (*rig.Rig, *rig.Process) {
	t.Helper()
	r := rig.New(t, fakegithub.Options{})
	tmpdir := filepath.Join(r.Home, "tmp")
	r.Mkdir(r.Users.Agent, tmpdir)
	cmd := r.Command(r.Users.Agent, rig.Program(t, "repowardctl"), "demo", "--serve")
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "TMPDIR="+tmpdir)
	return r, r.Spawn(cmd)
}

func TestDemoHasRequestsWaitingBehindItsLink(t *testing.T) {
	b := newBrowser(t)
	r, demo := startDemo(t)
	link := demo.Await(printedLink)[1]
	b.open(link)
	b.sees("Comment on", "Merge pull request", "2 warnings", "2 steps, one approval")
	b.press("2 steps, one approval")
	b.sees("Approve both steps")
	if *update {
		writeScreenshot(t, b)
	}
	b.press("Approve both steps")
	b.sees("Approved and carried out")

	b.press("Sign out")
	b.sees("repowardctl open")
	b.open(link)
	b.sees("This link does not work")

	home := demo.Await(`export REPOWARD_HOME=(\S+)`)[1]
	open := r.Spawn(r.Command(r.Users.Agent, rig.Program(t, "repowardctl"), "--socket", filepath.Join(home, "run-admin", "admin.sock"), "open"))
	b.open(open.Await(printedLink)[1])
	b.press("Merge pull request")
	b.press("Approve and merge")
	b.sees("Approved and carried out")
	open.Stop()
	demo.Stop().Says("POST /graphql createCommitOnBranch", "POST /repos/acme/shop/pulls\n", "PUT /repos/acme/shop/pulls/4/merge")
}

func TestOpenNeedsSingleUser(t *testing.T) {
	rig.NeedRoot(t)
	r, _ := rig.Start(t)
	r.Ctl(r.Users.Operator, "open").Exits(1).Says("needs single_user")
}
