package reliability

import (
	"errors"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// What format 3 added.
const (
	followedUID     = 41006
	fixtureKey      = "key_0123456789abcdef"
	fixtureInvite   = "0123"
	fixtureJob      = "job/1/2/3/4"
	followedBranch  = "agent/open"
	fixtureApprover = "maya"
)

func commitAsFollowed(w *guardtest.World, branch, path string) guardtest.Result {
	return w.As(followedUID).Call("github_commit_files", w.Vault, guardtest.Args{"branch": branch, "message": "Add", "files": []guardtest.Args{{"path": path, "content": "text\n"}}})
}

// writeFollowUp has a passkey grant one, and leaves a stack of two calls on another branch.
func writeFollowUp(t *testing.T, w *guardtest.World) (stacked state.ApprovalID) {
	key := state.Passkey{ID: fixtureKey, Approver: fixtureApprover, Site: "repoward.example", Created: time.Now().UTC(), PublicKey: []byte("public")}
	invitation := state.Invitation{Hash: fixtureInvite, Approver: fixtureApprover, Expires: time.Now().UTC(), Used: true}
	must(t, w.Guard.CommitKeys(nil, ledger.KeyChange{Enrolled: &key, Invitation: &invitation}))
	must(t, w.State.Update(func(tx *store.Tx) { store.Exchanged.Put(tx, fixtureJob, time.Now().UTC().Add(24*time.Hour)) }))

	agent := w.As(followedUID)
	agent.Call("github_get_issue", w.Vault, guardtest.Args{"number": 2}).Allowed()
	held := agent.Call("github_comment", w.Vault, guardtest.Args{"number": pull, "body": "Followed."}).Held(policy.RuleUntrusted)
	decided, err := w.Guard.Approve(t.Context(), guard.Operator{}.For(key), string(held.Approval), time.Hour)
	if err != nil || decided.FollowUp == nil {
		t.Fatal(err, decided.WhyNoFollowUp)
	}
	agent.Call("github_create_branch", w.Vault, guardtest.Args{"branch": "agent/stacked"}).Held(policy.RuleUntrusted)
	return commitAsFollowed(w, "agent/stacked", "stacked.txt").Held(policy.RuleUntrusted).Approval
}

func TestFixtureFollowUpPasskeyAndJob(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		if f.Stacked == "" {
			return
		}
		w := f.world(t)
		w.As(followedUID).Call("github_get_issue", w.Vault, guardtest.Args{"number": 2}).Allowed() // it has seen that
		commitAsFollowed(w, followedBranch, "second.txt").Allowed()

		stacked, _, stackErr := w.Guard.Approval(string(f.Stacked))
		invitation, _, inviteErr := w.Guard.Invitation(fixtureInvite)
		var hadRun bool
		must(t, errors.Join(stackErr, inviteErr, w.Guard.View(func(tx *store.Tx) { hadRun = store.Exchanged.Has(tx, fixtureJob) })))
		if stacked.Behind == "" || !invitation.Used || !hadRun {
			t.Errorf("it is behind %q, the invitation is %+v, and the job has had a run: %t", stacked.Behind, invitation, hadRun)
		}
		w.As(followedUID).Call("describe_permissions", nil, nil).Says("waiting for approval: 2.")

		must(t, w.Guard.CommitKeys(nil, ledger.KeyChange{Revoked: fixtureKey}))
		commitAsFollowed(w, followedBranch, "third.txt").Held(policy.RuleUntrusted)
	})
}
