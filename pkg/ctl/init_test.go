package ctl

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

func TestInit(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(layout.HomeVariable, "new home")
	t.Setenv("GITHUB_TOKEN", "must-not-be-printed")
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	shim := writeFile(t, filepath.Join(bin, "repoward-shim"), "")
	if err := os.Chmod(shim, 0o700); err != nil {
		t.Fatal(err)
	}
	socket, err := filepath.Abs(layout.Default().AgentSocket)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Umask(syscall.Umask(0o077))

	o := run(t, "init", "--repo", "https://github.com/Acme/Web/pull/3", "--repo", "acme/api", "--single-user", "--client", "claude-code").
		want(exitDone, `claude mcp add-json repoward '{"type":"stdio","command":"`+shim+`","args":["--socket","`+socket+`"]`, `"mcpServers"`, "GITHUB_TOKEN")
	if strings.Contains(o.stdout, "must-not-be-printed") {
		t.Error("the token was printed")
	}
	got := decode[policyView](run(t, "policy", "check", "--json"))
	if !got.SingleUser || got.Principals[0].Role != "reader" || !slices.Equal(got.Repos.Allow, []string{"acme/web", "acme/api"}) {
		t.Errorf("wrote %+v", got)
	}
	for path, want := range map[string]fs.FileMode{"new home": 0o755, layout.Default().Policy: 0o644} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}

	run(t, "init", "--repo", "acme/other", "--single-user").want(exitFailed, "never overwrites")
	run(t, "policy", "check").want(exitDone, got.PolicyHash)

	view := decode[initView](run(t, "init", "--repo", "acme/web", "--single-user", "--policy", "other.yaml", "--json"))
	var config map[string]map[string]Launch
	if err := json.Unmarshal([]byte(view.Client.Config), &config); err != nil {
		t.Fatal(err)
	}
	if launch := config["mcpServers"]["repoward"]; launch.Command != shim || !slices.Equal(launch.Args, []string{"--socket", socket}) {
		t.Errorf("the client would start %+v", launch)
	}
	if !strings.Contains(view.DaemonCommand, "--policy") {
		t.Errorf("the daemon would not find the policy: %s", view.DaemonCommand)
	}
}

func TestInitListsRepositoriesForGitOnlyIfAsked(t *testing.T) {
	paths := home(t)
	t.Setenv("PATH", t.TempDir())
	flags, both := []string{"init", "--repo", "acme/web", "--repo", "acme/docs-*", "--single-user"}, []string{"acme/web", "acme/docs-*"}
	listed := func(file string) []string {
		return decode[policyView](run(t, "policy", "check", "--json", "--policy", file)).Repos.Git
	}
	if o := run(t, flags...).want(exitDone); strings.Contains(o.stdout, "repoward exec") || len(listed(paths.Policy)) > 0 {
		t.Errorf("without --git, git reaches %q and init says:\n%s", listed(paths.Policy), o.stdout)
	}
	text, err := os.ReadFile(paths.Policy)
	if err != nil {
		t.Fatal(err)
	}
	if got := listed(writeFile(t, paths.Policy+".edited", strings.Replace(string(text), "# git:", "git:", 1))); !slices.Equal(got, both) {
		t.Errorf("after following the hint, git reaches %q", got)
	}

	command := "repoward exec --socket " + paths.AgentSocket + " -- COMMAND"
	for role, step := range map[string]string{"contributor": command, roleTriager: "run exec --principal agent -- " + command} {
		file := paths.Policy + "." + role
		run(t, append(flags, "--git", "--role", role, "--policy", file)...).want(exitDone, step, "repoward is not beside this program")
		if got := listed(file); !slices.Equal(got, both) {
			t.Errorf("for a %s, git reaches %q", role, got)
		}
	}
}

func TestInitMistakesLeaveNoFile(t *testing.T) {
	file := home(t).Policy
	for want, args := range map[string][]string{
		"name a repository":  {"--single-user"},
		"a user of its own":  {"--repo", "a/b"},
		"choose which":       {"--repo", "a/b", "--single-user", "--agent-user", "4242"},
		"unknown role":       {"--repo", "a/b", "--single-user", "--role", "admin"},
		"unknown client":     {"--repo", "a/b", "--single-user", "--client", "emacs"},
		"must be owner/name": {"--repo", "a/b\"]\nmode: live", "--single-user"},
		"add --api-url":      {"--repo", "https://git.example/a/b", "--single-user"},
		"no such user":       {"--repo", "a/b", "--agent-user", "x\", role: maintainer} #"},
		"api_url":            {"--repo", "a/b", "--single-user", "--api-url", "http://git.example/"},
	} {
		run(t, append([]string{"init"}, args...)...).want(exitUsage, want)
		if _, err := os.Stat(file); err == nil {
			t.Fatalf("%q wrote a policy", args)
		}
	}
	if got := cannotCreate(file, fs.ErrPermission).Error(); !strings.Contains(got, "sudo") || !strings.Contains(got, "REPOWARD_HOME") {
		t.Errorf("a folder that is not writable: %s", got)
	}
}

func TestRepoFlag(t *testing.T) {
	for _, value := range []string{
		"Acme/Web", " acme/web.git ", "github.com/acme/web", "https://www.github.com/acme/web/", "https://github.com/acme/web?tab=readme#top",
		"https://me:secret@github.com/acme/web.git", "git@github.com:acme/web.git", "ssh://git@github.com/acme/web",
	} {
		if got, err := parseRepoFlag(value, false); got != "acme/web" {
			t.Errorf("%q: %q, %v", value, got, err)
		}
	}
}

func TestWhoOperates(t *testing.T) {
	me := account{name: "5000", uid: 5000}
	sudo := account{name: "5000", uid: 5000, viaSudo: true}
	for name, tc := range map[string]struct {
		flags    starter
		me       account
		operator bool
	}{
		"another agent user":        {starter{AgentUser: "4242"}, me, true},
		"single user":               {starter{SingleUser: true}, me, true},
		"my own agent, sudo's file": {starter{AgentUser: "5000"}, sudo, false},
		"root":                      {starter{AgentUser: "4242"}, account{name: "0"}, false},
	} {
		for _, role := range starterRoles {
			tc.flags.Repos, tc.flags.Role = []string{"acme/*"}, role
			_, text, err := planPolicy(tc.flags, tc.me)
			if err != nil {
				t.Fatalf("%s, %s: %v", name, role, err)
			}
			p, err := policy.Parse("starter", text, tools.Catalog())
			if err != nil {
				t.Fatal(err)
			}
			agent, triager := p.Principals["agent"], role == roleTriager
			if p.Operators.Includes(policy.UserOf(tc.me.uid)) != tc.operator || p.Launchers.Includes(policy.UserOf(tc.me.uid)) != (tc.operator && triager) ||
				agent.Role.Name != role || agent.Runs != triager || (agent.Role.Unattended.Comments == 1) != triager {
				t.Errorf("%s, %s:\n%s", name, role, text)
			}
		}
	}
	if _, _, err := planPolicy(starter{Repos: []string{"a/b"}, Role: "reader", AgentUser: "5000"}, me); err == nil {
		t.Error("an agent may own its policy file")
	}
}

func TestDaemonCommandUnderSudoLetsTheOperatorIn(t *testing.T) {
	t.Setenv(layout.HomeVariable, "")
	t.Setenv("PATH", "")
	got, err := daemonCommand(layout.Default().Policy, account{name: "ann", group: "ann", uid: 5000, viaSudo: true}, true)
	if want := "\n  repowardd --admin-group ann"; !strings.HasPrefix(got, "sudo bash -c 'read") || !strings.HasSuffix(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestInitTriager(t *testing.T) {
	file := home(t).Policy
	run(t, "init", "--repo", "acme/web", "--repo", "acme/api", "--role", "triager", "--agent-user", "4242", "--client", "claude-desktop").want(exitDone,
		"run exec --principal agent -- \\\n      sudo -u '#4242' COMMAND", "env_keep", "launchers: [runner]", "Claude Desktop cannot pass")
	p, err := policy.Load(file, tools.Catalog())
	if err != nil {
		t.Fatal(err)
	}
	agent := p.Principals["agent"]
	may := func(tool string) bool { return slices.Contains(agent.Role.Tools, tool) }
	if allowance := agent.Role.Unattended; !agent.Runs || !may("github_get_issue") || !may("github_comment") || !may("github_label_issue") ||
		may("github_create_issue") || allowance.Comments != 1 || allowance.Reviews != 0 || !slices.Equal(allowance.Labels, []string{"bug", "question"}) ||
		!slices.Equal(agent.Role.Repos[0].Strings(), []string{"acme/web", "acme/api"}) {
		t.Errorf("wrote %+v", agent)
	}
}
