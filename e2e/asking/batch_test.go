package asking_test

import (
	"fmt"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestAStackMayBeDecidedByAllOfItsIDsOrByItsRun(t *testing.T) {
	t.Parallel()
	r := rig.New(t, fakegithub.Options{})
	r.Web.SetBranch(branch, "main")
	serve(r, fmt.Sprintf("principals: {agent: {user: %d, role: contributor, runs: true}}", r.Users.Agent.UID))
	job := r.StartJob(nil, "--checkout", web)
	written := 0
	hold := func() string {
		written++
		return heldID(toolWorker{job.Agent, r.Web}.write("a.txt", fmt.Sprintln(written)))
	}
	r.Operate("deny", hold(), hold())
	r.WantSent()
	r.Operate("approve", "--yes", hold(), hold())
	first, second := hold(), hold()
	r.Operate("approve", "--yes", second, first)
	hold()
	hold()
	run := rig.Decode[[]struct{ ID string }](r.Operate("run", "list", "--json"))[0].ID
	job.End()
	r.Operate("approve", "--yes", "--run", run)
	wantFiles(t, r.Web, files{"a.txt": "8\n"})
	wantCount(t, r.Web.Log(branch), 7)
}

func TestAFollowUpGivenWithAllOfAStacksIDsHolds(t *testing.T) {
	t.Parallel()
	r, agent, w := startUntrusted(t)
	r.Operate("approve", "--yes", "--follow-up", heldID(w.write("a.txt", "one\n")), heldID(w.write("b.txt", "two\n")), heldID(openPull(agent)))
	w.write("c.txt", "three\n").Allowed()
	wantFiles(t, r.Web, files{"b.txt": "two\n", "c.txt": "three\n"})
	wantCount(t, r.Web.Pulls(), 1)
}
