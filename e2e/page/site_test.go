package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

const web = "acme/web"

// site is a daemon and a gateway, an agent that has read an outsider's issue, and the approver maya's browser.
type site struct {
	*rig.Rig
	*browser
	daemon *rig.Process
	agent  *rig.Agent
	url    string
	issue  int
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{browser: newBrowser(t), Rig: rig.New(t, fakegithub.Options{})}
	user := s.Users.Operator // which may open the admin socket
	if user.UID != s.Users.Daemon.UID {
		user.UID = 42005
	}
	gateway := s.Spawn(s.Command(user, rig.Program(t, "repoward-gateway"), "--listen", "127.0.0.1:0"))
	s.url = "http://localhost:" + gateway.Await(`msg=serving address=127.0.0.1:(\d+) `)[1]
	s.WritePolicy(
		fmt.Sprintf("gateway: {url: %q, users: [%d]}", s.url, user.UID), "approvers: {maya: {}}",
		`repos: {allow: ["acme/*"], git: [acme/web]}`, "flow: {outsiders: show}",
	)
	s.daemon, s.agent = s.StartDaemon(), s.Agent()
	s.issue = s.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Raise the limit"})
	s.agent.Call("github_get_issue", rig.Args{"repo": web, "number": s.issue}).Allowed()
	return s
}

// enrol returns the link that it used up.
func (s *site) enrol() string {
	s.browser.t.Helper()
	link := rig.Decode[struct{ URL string }](s.Operate("passkey", "invite", "maya", "--json")).URL
	s.open(link)
	s.sees("as maya")
	s.press("Create a passkey")
	s.sees("Inbox", "Sign out")
	return link
}

func (s *site) holdComment(body string) (id string) {
	return s.agent.Call("github_comment", rig.Args{"repo": web, "number": s.issue, "body": body}).Held(policy.RuleUntrusted).ApprovalID
}

func (s *site) openRequest(id string) { s.open(s.url + "/approvals/" + id) }

func TestGatewayLinksNothingThatHoldsACredentialOrDecides(t *testing.T) {
	rig.Program(t, "repoward-gateway") // which ties the test's cached result to the source
	listed, err := rig.Go("list", "-deps", rig.Module+"/cmd/repoward-gateway")
	must(t, err)
	for pkg, want := range map[string]bool{"page": true, "github": false, "policy": false, "store": false, "passkey": false} {
		if got := slices.Contains(strings.Fields(listed), rig.Module+"/pkg/"+pkg); got != want {
			t.Errorf("it links pkg/%s: %t", pkg, got)
		}
	}
}
