package asking_test

import (
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

func TestEachMemberOfAGroupHasAScopeOfTheirOwn(t *testing.T) {
	rig.NeedRoot(t)
	t.Parallel()
	const engineers = 42100
	r := rig.New(t, fakegithub.Options{})
	serve(r, `principals: {engineers: {user: "%42100", role: contributor}}`)
	agentOf := func(uid, gid uint32) *rig.Agent {
		shim := r.Command(rig.User{UID: uid}, rig.Program(t, "repoward-shim"))
		shim.SysProcAttr.Credential.Gid = gid
		return r.Connect(shim)
	}
	ann, bob := agentOf(42101, engineers), agentOf(42102, engineers)

	readVault(ann)
	openIssue(ann, web, "Ann's").Denied(policy.RulePrivateToPublic)
	openIssue(agentOf(42103, 42103), web, "Not a member's").Denied(policy.RulePrincipalUnknown)
	openIssue(agentOf(r.Users.Operator.UID, engineers), web, "An operator's").Denied(policy.RulePrincipalUnknown)
	r.WantSent()
	openIssue(bob, web, "Bob's").Allowed()

	readOutsidersIssue(r, bob)
	id := heldID(openIssue(bob, web, "Bob's second"))
	ann.Call("wait_for_approval", args{"approval_id": id, "seconds": 1}).Denied(policy.RuleApprovalUnknown)
	r.Operate("approve", "--yes", id)
	r.Operate("flow", "status").Says("42101", "42102")
	r.Ctl(r.Users.Operator, "flow", "reset", "--principal", "engineers", "--force").Exits(1).Says("--user")
	r.Operate("flow", "reset", "--principal", "engineers", "--user", "42101", "--force")
	openIssue(ann, web, "Ann's").Allowed()
	heldID(openIssue(bob, web, "Bob's third"))
	wantCount(t, r.Web.Issues(), 4)
}
