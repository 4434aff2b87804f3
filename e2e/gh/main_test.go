// Package gh_test runs gh and git under "repoward exec", with the built programs.
package gh_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestMain(m *testing.M) { rig.Main(m) }

type files = fakegithub.Files

// world is an agent's checkout of acme/web.
type world struct {
	*rig.Rig
	t    *testing.T
	work *rig.Checkout
}

// start gives the agent these settings, such as "role: contributor".
func start(t *testing.T, principal string, policyLines ...string) world {
	t.Helper()
	t.Parallel()
	r := rig.New(t, fakegithub.Options{})
	r.WritePolicy(append(policyLines, rig.GitPolicy, fmt.Sprintf("principals: {%s: {user: %d, %s}}", rig.Principal, r.Users.Agent.UID, principal))...)
	r.StartDaemon()
	return world{r, t, r.Clone(r.Web)}
}

const contributor = "role: contributor"

func (w world) sh(script string) rig.Output {
	w.t.Helper()
	return w.Run(w.work.Command("sh", "-ec", script))
}

// prints fails the test unless a script succeeds with this on stdout, but for the last line break.
func (w world) prints(script, want string) rig.Output {
	w.t.Helper()
	out := w.sh(script)
	if got := strings.TrimSuffix(out.Stdout, "\n"); out.Status != 0 || got != want {
		w.t.Errorf("%s\nexited with %d, and printed\n%q, want\n%q\n%s", script, out.Status, got, want, out.Stderr)
	}
	return out
}

// ends fails the test unless a script has this status, and says these.
func (w world) ends(status int, script string, parts ...string) rig.Output {
	w.t.Helper()
	out := w.sh(script)
	if out.Status != status {
		w.t.Errorf("%s\nexited with %d, want %d:\n%s%s", script, out.Status, status, out.Stdout, out.Stderr)
	}
	return out.Says(parts...)
}

// openPull opens #1 from agent/fix, which it leaves checked out.
func (w world) openPull() (head string) {
	w.t.Helper()
	return w.work.Sh(`git switch -qc agent/fix; echo fixed >>README.md; git commit -qam "Fix the README"; git push -qu origin agent/fix
		gh pr create -t WIP -b Soon >/dev/null; git rev-parse HEAD`)
}

func (w world) link(path string) string { return w.GitHub.WebURL() + "/acme/web/" + path }

func (w world) wantUntrusted(want bool) {
	w.t.Helper()
	if status := w.sh("gh auth status").Exits(0).Stdout; strings.Contains(status, "Label untrusted") != want {
		w.t.Errorf("the untrusted label should be %v:\n%s", want, status)
	}
}

func (w world) pending() (ids []string) {
	for _, held := range w.Approvals() {
		if held.Status == "pending" {
			ids = append(ids, held.ID)
		}
	}
	return ids
}

// approve approves the held call that a command named first.
func (w world) approve(held rig.Output) { w.Operate("approve", "--yes", held.AsResult().ApprovalID) }

func credential() string { return "ghp" + "_" + strings.Repeat("aB3dE6gH9", 4) }
