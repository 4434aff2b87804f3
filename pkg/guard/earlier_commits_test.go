package guard_test

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard/guardtest"
)

func TestAnEarlierCommitIsTrustedAsFarAsItsBranch(t *testing.T) {
	buried := func(w *world, branch string) string {
		earlier := w.Web.Head(branch)
		w.Web.CommitAs("maya", branch, "Later", files{"later.txt": "later\n"})
		return earlier
	}
	for name, row := range map[string]struct {
		commit func(*world) string
		want   flow.Level
	}{
		"of the default branch": {func(w *world) string { return buried(w, "main") }, flow.Trusted},
		"of a person's branch":  {func(w *world) string { ownPull(w.Web); return buried(w, "feature") }, flow.Trusted},
		"of a fork": {func(w *world) string {
			fork := w.Web.Fork("mallory")
			earlier := fork.Commit("patch", "One", files{"a.txt": "a\n"})
			fork.Commit("patch", "Two", files{"b.txt": "b\n"})
			w.Web.AddPull(fakegithub.Pull{From: fork, Head: "patch", Title: "Patch"})
			return earlier
		}, flow.Untrusted},
		"that no branch has any more": {func(w *world) string {
			dropped := w.Web.Commit("feature", "One", files{"a.txt": "a\n"})
			w.Web.DeleteBranch("feature")
			return dropped
		}, flow.Untrusted},
		"that an untrusted run wrote": {func(w *world) string {
			w.Approve(untrustedRun(w).Call("github_propose_change", w.Web, proposal(workBranch))).Allowed()
			return buried(w, workBranch)
		}, flow.Untrusted},
		"that an untrusted run wrote on another host": {func(w *world) string {
			w.Approve(untrustedRun(w).Call("github_propose_change", w.Web, proposal(workBranch))).Allowed()
			w.ChangeHost()
			return buried(w, workBranch)
		}, flow.Untrusted},
		"that a limited run wrote": {func(w *world) string {
			run := cleanRun(w)
			readJob(run, w.Web, fakegithub.Run{Actor: "maya"})
			run.Call("github_propose_change", w.Web, proposal(workBranch)).Allowed()
			return buried(w, workBranch)
		}, flow.Limited},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.Start(t)
			readApp(w, row.commit(w)).Allowed()
			wantLevel(t, w.Agent, row.want)
		})
	}
}
