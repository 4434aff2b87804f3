package git_test

import (
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestAHeldPushHasALinkAndThenOneLineInASearch(t *testing.T) {
	t.Parallel()
	r, _ := rig.Start(t, rig.GitPolicy, "gateway: {url: 'https://repoward.example', users: [42005]}")
	c := r.Clone(r.Web)
	issue := r.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Do this"})
	r.Agent().Call("github_get_issue", args{"repo": "acme/web", "number": issue, "trusted_only": false}).Allowed()
	tip := c.Commit("Change", files{"a.txt": "a\n"})
	id := heldID(c.Push("agent/x").Says("https://repoward.example/approvals/apr_"))
	heldID(c.Push("agent/x"))
	r.Operate("approve", "--yes", id)

	r.Operate("audit", "tail").Says("git_push acme/web agent/x ")
	got := rig.Decode[struct{ Branch, Outcome, Approval, SHA string }](r.Operate("audit", "search", "--json", "--decision", "held"))
	if got.Branch != "agent/x" || got.Outcome != "done" || got.Approval != id || got.SHA != tip {
		t.Errorf("found %+v", got)
	}
}
