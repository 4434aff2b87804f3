package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/calls"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

func TestAnAuditorReadsTheLogAndDoesNothingElse(t *testing.T) {
	rig.NeedRoot(t)
	const uid = 42004
	r, _ := rig.Start(t, fmt.Sprintf("auditors: [%d]", uid))
	auditor := rig.User{UID: uid, Groups: r.Users.Operator.Groups}
	issue := r.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Hello"})
	agent := r.Agent()
	agent.Call("github_get_issue", args{"repo": web, "number": issue, "trusted_only": false}).Allowed()
	id := agent.Call("github_comment", args{"repo": web, "number": issue, "body": "Hi"}).Held(policy.RuleUntrusted).ApprovalID

	r.Run(r.Command(auditor, "ls", r.StateDir)).Says("Permission denied")
	r.Ctl(auditor, "audit", "search", "--since", "1h", "--decision", "pending").Exits(0).Says("github_comment", "acme/web#1", id)
	r.Ctl(auditor, "audit", "tail").Exits(0).Says(id)
	checkpoint := r.WriteFile("checkpoint", r.Ctl(auditor, "audit", "checkpoint").Exits(0).Stdout)
	r.Ctl(auditor, "audit", "verify", "--checkpoint", checkpoint).Exits(0).Says("intact", "matches")
	for _, command := range [][]string{
		{"status"}, {"approvals", "list"}, {"approvals", "show", id}, {"approve", "--yes", id}, {"deny", id}, {"flow", "status"},
		{"flow", "reset", "--principal", rig.Principal, "--force"}, {"run", "list"}, {"run", "start", "--no-checkout", "--principal", rig.Principal},
		{"policy", "reload"}, {"policy", "replay", "--policy", r.Policy},
	} {
		r.Ctl(auditor, command...).Exits(1).Says("is an auditor")
	}
	r.WantSent()
	r.Ctl(rig.User{UID: uid}, "audit", "search").Exits(1).Says("permission denied", "auditors")
	r.Ctl(rig.User{UID: r.Users.Agent.UID, Groups: auditor.Groups}, "audit", "search").Exits(1).Says("is not an operator or an auditor")
	r.Ctl(r.Users.Launcher, "audit", "search").Exits(1).Says("is a launcher")
}

func TestTheAgentTheWebhookAndASearchAreToldWhoDecided(t *testing.T) {
	const pages = "https://repoward.example/approvals/"
	messages := make(chan string, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		messages <- string(body)
	}))
	defer hook.Close()
	r := rig.New(t, fakegithub.Options{})
	file := r.WriteFile("webhook", hook.URL)
	must(t, os.Chmod(file, 0o600))
	must(t, os.Chown(file, int(r.Users.Daemon.UID), -1))
	r.WritePolicy("gateway: {url: 'https://repoward.example', users: [42005]}", "approvals: {notify: {webhook_url_file: "+file+"}}")
	daemon := r.StartDaemon()
	issue := r.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Hello"})
	r.Web.SetBranch("agent/a", r.Web.Head("main"))
	r.Web.SetBranch("agent/b", r.Web.Head("main"))
	agent := r.Agent()
	commit := func(branch, path string) rig.Result {
		return agent.Call("github_commit_files", args{"repo": web, "branch": branch, "message": "Add", "files": []args{{"path": path, "content": "x\n"}}})
	}
	wait := func(id string) rig.Result {
		return agent.Call("wait_for_approval", args{"approval_id": id, "seconds": 0})
	}
	agent.Call("github_get_issue", args{"repo": web, "number": issue, "trusted_only": false}).Allowed()

	commit("agent/a", "1.txt").Held(policy.RuleUntrusted)
	top := commit("agent/a", "2.txt").Held(policy.RuleUntrusted).ApprovalID
	wait(top).Says(pages + top)
	r.Operate("approve", "--yes", "--follow-up", top)
	by := wait(top).Allowed().Find(`Approved by (.+)\.`)
	commit("agent/a", "3.txt").Allowed()

	refused := commit("agent/b", "1.txt").Held(policy.RuleUntrusted).Says(pages).ApprovalID
	commit("agent/b", "2.txt").Held(policy.RuleUntrusted)
	r.Operate("deny", refused)
	wait(refused).Denied(policy.RuleApprovalDenied).Says("Denied by " + by)

	var got []string
	for line := range strings.Lines(r.Operate("audit", "search", "--json").Stdout) {
		var c calls.Call
		must(t, json.Unmarshal([]byte(line), &c))
		got = append(got, fmt.Sprintf("%s|%s|%s|%s|%t", c.Target, c.Outcome, c.Approver, c.Via, c.URL != ""))
	}
	if want := []string{
		"agent/a|done|" + by + "||true", "agent/a|done|" + by + "||true", "agent/a|done|" + by + "|follow_up|true",
		"agent/b|denied|" + by + "||false", "agent/b|void|" + by + "|stack|false",
	}; len(got) == 0 || !strings.HasPrefix(got[0], "#1|done") || !slices.Equal(got[1:], want) {
		t.Errorf("found %q, want a read and %q", got, want)
	}
	t.Log("\n" + r.Operate("audit", "search").Says("follow-up="+top).Stdout)
	r.Operate("audit", "tail").Says("acme/web agent/a")

	agent.Close()
	daemon.Stop()
	close(messages)
	var all string
	for message := range messages {
		all += message + "\n"
	}
	for part, want := range map[string]int{"Approved by `" + by + "`, and done": 2, "Denied by `" + by: 1, "Void, since `" + by: 1, "\\u003c" + pages + top: 2} {
		if strings.Count(all, part) != want {
			t.Errorf("want %q %d times in:\n%s", part, want, all)
		}
	}
}

func TestASearchNamesWhoStandsBehindACallThatOnlyWaited(t *testing.T) {
	r := rig.New(t, fakegithub.Options{})
	r.WritePolicy("roles: {careful: {inherits: contributor, require_approval: [github_commit_files]}}",
		fmt.Sprintf("principals: {agent: {user: %d, role: careful}}", r.Users.Agent.UID))
	r.StartDaemon()
	r.Web.SetBranch("agent/a", r.Web.Head("main"))
	agent := r.Agent()
	first := agent.Call("github_commit_files", args{"repo": web, "branch": "agent/a", "message": "Add", "files": []args{{"path": "a.txt", "content": "x\n"}}})
	agent.Call("github_create_pull_request", args{"repo": web, "head": "agent/a", "title": "Add"}).Held(policy.RuleBehind)
	r.Operate("approve", "--yes", first.ApprovalID)

	commit := rig.Decode[calls.Call](r.Operate("audit", "search", "--json", "--tool", "github_commit_files"))
	pull := rig.Decode[calls.Call](r.Operate("audit", "search", "--json", "--tool", "github_create_pull_request", "--decision", "approved"))
	if !strings.HasSuffix(commit.URL, "/acme/web/commit/"+r.Web.Head("agent/a")) || pull.Approver != commit.Approver || pull.Via != calls.ViaStack ||
		pull.String() != "agent/a #1" || !strings.HasSuffix(pull.URL, "/pull/1") {
		t.Errorf("found %+v and %+v", commit, pull)
	}
}
