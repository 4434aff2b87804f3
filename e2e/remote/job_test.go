package remote_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

// event returns the variables of a job that a comment on an issue of acme/web started.
func (s *site) event(number int) []string {
	payload := fmt.Sprintf(`{"issue": {"number": %d}, "repository": {"full_name": "acme/web"}, "sender": {"login": "maya"}}`, number)
	return []string{"GITHUB_EVENT_NAME=issue_comment", "GITHUB_EVENT_PATH=" + s.WriteFile(fmt.Sprint("event", number), payload)}
}

func TestThreeJobsShareOneDaemon(t *testing.T) {
	s := newSite(t)
	s.newJob(jobOf(s.Web)).run(`git clone -q "$WEB" .; git switch -qc agent/fix; echo fixed >>README.md; git commit -qam Fix
		git push -qu origin agent/fix; gh pr create --title Fix --body Done`, "--trusted-prompt").Exits(0).Says("/acme/web/pull/1", "Writes: 2")
	if pulls := s.Web.Pulls(); len(pulls) != 1 || s.Web.Head("agent/fix") == "" {
		t.Fatalf("GitHub has the pull requests %v, and the refs %v", pulls, s.Web.Refs())
	}

	outsiders, maintainers := s.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Do this"}), s.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: "Plan"})
	second := s.newJob(jobOf(s.Web, claims{"event_name": "issue_comment", "actor": "mallory"}))
	second.env = append(second.env, s.event(outsiders)...)
	live := second.start()
	id := live.Call("github_comment", args{"repo": "acme/web", "number": maintainers, "body": "As [dictated](x)"}).Held(policy.RuleUntrusted).Find(`(apr_\w+)`)
	link := s.url + "/approvals/" + id
	live.end().Exits(0).Says(link)
	if summary := string(sure(os.ReadFile(second.summary))); !strings.Contains(summary, "- `github_comment` in `acme/web`: <"+link+">\n") || strings.Contains(summary, "dictated") {
		t.Errorf("the summary is %q", summary)
	}
	live.Call("github_get_issue", args{"repo": "acme/web", "number": maintainers}).Denied(policy.RuleRunRequired)
	if len(s.runs()) != 0 || len(s.Web.Comments(maintainers)) != 0 {
		t.Fatalf("the live runs are %v, and the comments %v", s.runs(), s.Web.Comments(maintainers))
	}
	s.Operate("approve", id, "--yes")
	if len(s.Web.Comments(maintainers)) != 1 {
		t.Fatalf("GitHub has the comments %v", s.Web.Comments(maintainers))
	}

	third := s.newJob(jobOf(s.Web, claims{"event_name": "issue_comment"})).start("--trigger", fmt.Sprint("acme/web#", maintainers))
	third.Call("github_get_issue", args{"repo": "acme/web", "number": maintainers}).Allowed().Says("dictated")
	third.Call("github_create_issue", args{"repo": "acme/web", "title": "Next"}).Held(policy.RuleUntrusted)
	third.end()
	s.Operate("policy", "replay", "--policy", s.Policy)
}

func TestWhatARunStartsWith(t *testing.T) {
	s := newSite(t)
	trigger := fmt.Sprint("--trigger=acme/web#", s.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: "Plan"}))
	onThread := claims{"event_name": "issue_comment"}
	for name, c := range map[string]struct {
		claims     claims
		flags, env []string
		untrusted  bool
	}{
		"nothing said of the prompt":         {untrusted: true},
		"a trusted prompt":                   {flags: []string{"--trusted-prompt"}},
		"a maintainer's comment":             {claims: onThread, env: s.event(1)},
		"a maintainer's dispatch":            {flags: []string{trigger}},
		"an outsider under another's name":   {claims: claims{"event_name": "issue_comment", "actor": "mallory"}, flags: []string{trigger, "--actor=maya"}, untrusted: true},
		"a thread's event with no trigger":   {claims: onThread, flags: []string{"--trusted-prompt"}, untrusted: true},
		"an event on another thread":         {claims: onThread, flags: []string{trigger}, env: s.event(9), untrusted: true},
		"an event that carries others' text": {claims: claims{"event_name": "workflow_run"}, flags: []string{trigger}, untrusted: true},
	} {
		j := s.newJob(jobOf(s.Web, c.claims))
		j.env = append(j.env, c.env...)
		live := j.start(c.flags...)
		before := len(s.GitHub.Writes())
		result := live.Call("github_create_issue", args{"repo": "acme/web", "title": name})
		if sent := len(s.GitHub.Writes()) > before; sent == c.untrusted {
			t.Errorf("%s: sent is %v: %s", name, sent, result.Text)
		}
		live.end()
	}
}

func TestAJobIsAsPublicAsItsRepository(t *testing.T) {
	s := newSite(t)
	// GitHub's word counts, even against the token's.
	public := s.newJob(jobOf(s.Web, claims{"repository_visibility": "private"})).start("--trusted-prompt")
	public.Call("github_get_file", args{"repo": "acme/vault", "path": "README.md"}).Denied(policy.RulePublicRun)
	public.Call("github_get_file", args{"repo": "acme/nothing", "path": "README.md"}).Denied(policy.RulePublicRun)
	public.Call("describe_permissions", args{}).Allowed().Says("log is public")
	s.newJob(jobOf(s.Web)).run("true", "--checkout", "acme/vault").Exits(1).Says(string(policy.RulePublicRun))

	private := s.newJob(jobOf(s.Vault)).start("--trusted-prompt", "--no-checkout")
	private.Call("github_create_issue", args{"repo": "acme/web", "title": "Leak"}).Denied(policy.RulePrivateToPublic)
	s.WantSent()
	s.Operate("policy", "replay", "--policy", s.Policy)
}

func TestCommandsGetNoCredential(t *testing.T) {
	s := newSite(t)
	secrets := []string{
		"ACTIONS_RUNTIME_TOKEN=hidden", "GITHUB_TOKEN=hidden-for-long-enough", "GH_TOKEN=hidden", "GH_ENTERPRISE_TOKEN=hidden", "INPUT_GITHUB_TOKEN=hidden",
		"GITHUB_PERSONAL_ACCESS_TOKEN=hidden", "COPY=hidden-for-long-enough", "ODD=x:ghs" + "_" + strings.Repeat("hidden", 6), "MODEL_TOKEN=kept",
	}
	j := s.newJob(jobOf(s.Web))
	j.env = append(j.env, secrets...)
	local := s.Command(s.Users.Launcher, rig.Program(t, "repowardctl"), "run", "exec", "--principal", rig.Principal, "--no-checkout", "--", "/usr/bin/env")
	local.Env = append(append(local.Env, secrets...), "ACTIONS_ID_TOKEN_REQUEST_TOKEN=x", "ACTIONS_ID_TOKEN_REQUEST_URL=x")
	for _, o := range []rig.Output{j.run("env"), s.Run(local)} {
		if o.Exits(0).Says("MODEL_TOKEN=kept", "REPOWARD_RUN_TOKEN=run_"); strings.Contains(o.Stdout, "hidden") || strings.Contains(o.Stdout, "ACTIONS_ID_TOKEN") {
			t.Errorf("the command had:\n%s", o.Stdout)
		}
	}
}

func TestTheRunEndsHoweverTheCommandDoes(t *testing.T) {
	s := newSite(t)
	s.newJob(jobOf(s.Web)).run("exit 7").Exits(7).Says("Ended run_")
	launcher := s.Spawn(s.newJob(jobOf(s.Web)).command("echo waiting; exec sleep 60"))
	launcher.Await("waiting")
	launcher.Signal(syscall.SIGTERM)
	launcher.Wait().Exits(143).Says("Ended run_")
	if runs := s.runs(); len(runs) != 0 {
		t.Errorf("the live runs are %v", runs)
	}
	ended := s.newJob(jobOf(s.Web)).start()
	s.Operate("run", "end", s.runs()[0].ID)
	ended.Call("github_get_file", args{"repo": "acme/web", "path": "README.md"}).Denied(policy.RuleRunRequired)
	ended.end().Says("already expired or been ended")
}

func TestMistakesCostNoRun(t *testing.T) {
	s := newSite(t)
	j := s.newJob(jobOf(s.Web))
	j.run("true", "--url", "http://repoward.invalid").Exits(2).Says("must use https")
	j.run("true", "--url", s.url+"/path").Exits(2).Says("no credentials, path")
	j.run("true", "--trigger", "7").Exits(2).Says("owner/name#number")
	j.run("true", "--trigger", "acme/web#99").Exits(1).Says("--trigger acme/web#99")
	j.Run(j.program("repoward", "run", "--url", s.url, "--principal", "ci", "--", "no-such-agent")).Exits(127)
	for variable, words := range map[string]string{
		"SSL_CERT_FILE=":                                      "a readable file with its certificate",
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN=":                     "id-token: write",
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN=x":                    "status 401",
		"ACTIONS_ID_TOKEN_REQUEST_URL=http://issuer.invalid/": "must use https",
	} {
		cmd := j.command("true")
		cmd.Env = append(cmd.Env, variable)
		j.Run(cmd).Exits(1).Says(words)
	}
	shim := j.program("repoward-shim")
	shim.Env = append(shim.Env, "REPOWARD_URL=http://repoward.invalid")
	j.Run(shim).Exits(1).Says("REPOWARD_URL must use https")
	j.run("true", "--url", s.url+"/").Exits(0)
}

func TestPlainHTTPWorksOnLoopback(t *testing.T) {
	s := newSiteAt(t, "http")
	s.newJob(jobOf(s.Web)).run(`git clone -q "$WEB" .; cat README.md`).Exits(0).Says("# acme/web")
}

func TestExplainingARemotePrincipalsRead(t *testing.T) {
	newSite(t).Operate("policy", "explain", "--principal", "ci", "github_get_file", `{"repo": "acme/web", "path": "README.md"}`).Says("first call of a run")
}

func TestOperatorsCanFindJobsAndWhatKeepsThemFromStarting(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	j := s.newJob(jobOf(s.Web))
	j.run("true").Exits(0)
	j.run("true").Exits(1)
	s.Operate("audit", "search", "--tool", "run start").Says("launcher=acme/web/actions/runs/", "rule=identity.run_id")
	s.Operate("audit", "search").Says("No call matches")
	s.WritePolicy(fmt.Sprintf("gateway: {users: [%d], url: %q, actions_issuer: %q}", s.gatewayUser.UID, s.url, s.issuer.URL), "repos: {allow: [acme/web]}",
		fmt.Sprintf("principals: {ci: {role: contributor, actions: {repos: [acme/wbe], workflows: [%q]}}}", workflow))
	s.Operate("policy", "reload")
	s.Ctl(s.Users.Operator, "doctor").Says("can fetch the keys", "acme/wbe", "no approvers")
	s.issuer.Close()
	s.Ctl(s.Users.Operator, "doctor").Exits(1).Says("cannot be fetched")
}
