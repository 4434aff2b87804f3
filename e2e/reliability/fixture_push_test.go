package reliability

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"testing"

	"github.com/repoward/repoward/e2e/internal/gitagent"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/gitwire"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// The fixture's principals that push.
const (
	pusherUID = 41004
	misledUID = 41005
)

// rootCommit has no parent, since the ids of the fake's own commits differ from run to run.
func rootCommit(message string) gitagent.Commit {
	return gitagent.NewCommit(nil, "", message, fakegithub.Files{"pushed.txt": message + "\n"})
}

func pushAs(t *testing.T, w *guardtest.World, uid uint32, branch string, commit gitagent.Commit, decision policy.Decision, rule policy.Rule) state.ApprovalID {
	t.Helper()
	tool, arguments := tools.PushArguments(vault, []tools.RefUpdate{{Ref: gitwire.Branches + branch, New: commit.ID, Force: true}}, 0, false)
	git := &tools.Git{ReceivePack: func(to io.Writer) error { _, err := to.Write(commit.Pack); return err }}
	defer git.Close()
	result := w.Guard.Call(t.Context(), guard.Request{User: policy.UserOf(uid), Tool: tool, Arguments: arguments, Agent: "test", Git: git})
	if result.Decision != decision || result.Rule != rule {
		t.Fatalf("got %s, want %s %s", result.Text, decision, rule)
	}
	return result.Approval
}

// writePushes sends one push, and returns another that is held.
func writePushes(t *testing.T, w *guardtest.World) state.ApprovalID {
	pushAs(t, w, pusherUID, "agent/authored", rootCommit("Authored"), policy.Allow, "")
	w.As(misledUID).Call("github_get_issue", w.Vault, guardtest.Args{"number": 2}).Allowed()
	return pushAs(t, w, misledUID, "agent/held", rootCommit("Held"), policy.ApprovalRequired, policy.RuleUntrusted)
}

func eachFixtureWithPushes(t *testing.T, test func(*testing.T, fixture)) {
	eachFixture(t, func(t *testing.T, f fixture) {
		if f.stateVersion() != "1" {
			test(t, f)
		}
	})
}

func TestFixtureHeldPush(t *testing.T) {
	eachFixtureWithPushes(t, func(t *testing.T, f fixture) {
		w := f.world(t)
		if again := pushAs(t, w, misledUID, "agent/held", rootCommit("Held"), policy.ApprovalRequired, policy.RuleUntrusted); again != f.HeldPush {
			t.Errorf("the same push is held as %s and %s", f.HeldPush, again)
		}
		if decided, err := w.Guard.Approve(t.Context(), guardtest.Operator, string(f.HeldPush), 0); err != nil || w.Vault.Head("agent/held") != rootCommit("Held").ID {
			t.Errorf("approving it gave %s, %v", decided.Result.Text, err)
		}
		w.WantSent("POST /acme/vault.git/"+receivePack, "POST /repos/acme/vault/statuses/"+rootCommit("Held").ID) // and its receipt
		if packs, err := os.ReadDir(layout.PackDir(w.StateDir)); err != nil || len(packs) > 0 {
			t.Errorf("the packs are %v, %v", packs, err)
		}
	})
}

func TestFixtureAuthoredCommit(t *testing.T) {
	eachFixtureWithPushes(t, func(t *testing.T, f fixture) {
		w, authored := f.world(t), rootCommit("Authored")
		// The fake gets the commit back behind the guard, which must know it from its state alone.
		command := gitwire.AppendLine(nil, "0000000000000000000000000000000000000000 "+authored.ID+" refs/heads/agent/authored\x00report-status")
		body := append(append(command, gitwire.Flush...), authored.Pack...)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, w.Vault.CloneURL()+"/"+receivePack, bytes.NewReader(body))
		must(t, err)
		request.SetBasicAuth("x-access-token", w.GitHub.Token())
		request.Header.Set("Content-Type", "application/x-"+receivePack+"-request")
		reply, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, reply.Body.Close())

		pushAs(t, w, guardtest.OtherUID, "agent/authored", rootCommit("Another's"), policy.ApprovalRequired, policy.RuleGitRewrite)
		pushAs(t, w, pusherUID, "agent/authored", rootCommit("Amended"), policy.Allow, "")
	})
}
