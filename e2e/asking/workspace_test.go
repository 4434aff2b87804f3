package asking_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

// laptop is a rig on which one user is everybody, with the policy that "init --single-user" writes.
type laptop struct {
	*rig.Rig
	t    *testing.T
	wiki *fakegithub.Repo
}

func startLaptop(t *testing.T) laptop {
	t.Helper()
	r := rig.New(t, fakegithub.Options{})
	me := r.Users.Daemon
	r.Users.Agent, r.Users.Operator = me, me
	wiki := r.GitHub.AddRepo("acme/wiki", fakegithub.Internal)
	wiki.Commit("main", "Start", files{"README.md": "# acme/wiki\n"})
	written := filepath.Join(r.NewCheckout().Dir, "policy.yaml")
	r.Operate("init", "--single-user", "--git", "--role", "contributor", "--api-url", r.GitHub.URL(), "--policy", written,
		"--repo", web, "--repo", "acme/vault", "--repo", "acme/wiki")
	if err := os.Rename(written, r.Policy); err != nil {
		t.Fatal(err)
	}
	r.StartDaemon()
	return laptop{r, t, wiki}
}

// tree returns a work tree with these remotes, of which repoward has seen nothing.
func (l laptop) tree(remotes ...string) *rig.Checkout {
	c := l.NewCheckout()
	c.Sh("git init -q && mkdir sub")
	for i, url := range remotes {
		c.Git("config", "remote."+[]string{"origin", "second"}[i]+".url", url).Exits(0)
	}
	return c
}

func (l laptop) commandIn(dir, program string, arguments ...string) *exec.Cmd {
	cmd := l.Command(l.Users.Agent, rig.Program(l.t, program), arguments...)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "PATH="+os.Getenv("PATH"))
	return cmd
}

func (l laptop) agentIn(dir string) *rig.Agent { return l.Connect(l.commandIn(dir, "repoward-shim")) }

func (l laptop) ctlIn(dir string, arguments ...string) rig.Output {
	return l.Run(l.commandIn(dir, "repowardctl", arguments...))
}

func openIssue(agent *rig.Agent, repo, title string) rig.Result {
	return agent.Call("github_create_issue", args{"repo": repo, "title": title})
}

func readVault(agent *rig.Agent) {
	agent.Call("github_get_file", args{"repo": "acme/vault", "path": "README.md"}).Allowed()
}

func TestALaptopMovesBetweenProjectsWithNoDecision(t *testing.T) {
	t.Parallel()
	l := startLaptop(t)
	for _, repo := range []*fakegithub.Repo{l.Vault, l.wiki, l.Web} {
		c := l.tree(repo.CloneURL())
		c.Git("pull", "-q", "origin", "main").Exits(0)
		agent := l.agentIn(c.Dir)
		agent.Call("github_get_file", args{"repo": repo.Name(), "path": "README.md"}).Allowed()
		gitWorker{c}.write("git.txt", "git\n").Allowed()
		toolWorker{agent, repo}.write("tool.txt", "tool\n").Allowed()
		agent.Call("github_create_pull_request", args{"repo": repo.Name(), "head": branch, "title": "Add files"}).Allowed()
		agent.Close()
		wantFiles(t, repo, files{"git.txt": "git\n", "tool.txt": "tool\n"})
		wantCount(t, repo.Pulls(), 1)
	}
	wantNobodyAsked(t, l.Rig)
}

func TestAWorkspacesRemotesCountAsRead(t *testing.T) {
	t.Parallel()
	l := startLaptop(t)
	unlisted := l.GitHub.AddRepo("acme/payroll", fakegithub.Private)
	for name, remotes := range map[string][]string{
		"a private one":             {l.Vault.CloneURL()},
		"a private second one":      {l.Web.CloneURL(), l.Vault.CloneURL()},
		"one beyond the policy":     {unlisted.CloneURL()},
		"one that GitHub hides":     {l.GitHub.WebURL() + "/acme/unseen.git"},
		"one that is only a folder": {l.Web.CloneURL(), l.Home},
	} {
		c := l.tree(remotes...)
		if got := openIssue(l.agentIn(filepath.Join(c.Dir, "sub")), web, name); got.Rule != string(policy.RulePrivateToPublic) {
			t.Errorf("with %s: %s", name, got.Text)
		}
	}
	c := l.tree(l.Web.CloneURL())
	c.Git("pull", "-q", "origin", "main").Exits(0)
	c.Git("config", "remote.second.url", l.Vault.CloneURL()).Exits(0)
	gitWorker{c}.write("a.txt", "a\n").Denied(policy.RulePrivateToPublic)
	heldID(openIssue(l.agentIn(l.tree(l.Vault.CloneURL()).Dir), "acme/wiki", "From the vault"))
	l.WantSent()
}

func TestAWorkspaceKeepsItsLabelsUntilItIsReset(t *testing.T) {
	t.Parallel()
	l := startLaptop(t)
	c, other := l.tree(l.Web.CloneURL()), l.tree(l.Vault.CloneURL())
	c.Git("pull", "-q", "origin", "main").Exits(0)
	first := l.agentIn(filepath.Join(c.Dir, "sub"))
	readVault(first)
	readVault(l.agentIn(other.Dir))
	gitWorker{c}.write("a.txt", "a\n").Denied(policy.RulePrivateToPublic)
	l.Operate("flow", "status").Says(c.Dir, other.Dir, "acme/vault")
	l.ctlIn(c.Dir, "flow", "reset").Exits(1).Says("connected")
	first.Close()

	l.Operate("flow", "reset", "--workspace", other.Dir, "--force").Says(other.Dir)
	openIssue(l.agentIn(other.Dir), web, "Its remote is still private").Denied(policy.RulePrivateToPublic)
	openIssue(l.agentIn(c.Dir), web, "Another one was reset").Denied(policy.RulePrivateToPublic)
	l.WantSent()
	l.ctlIn(filepath.Join(c.Dir, "sub"), "flow", "reset", "--force").Exits(0).Says(c.Dir, "acme/vault")
	c.Push(branch).Exits(0)
	wantFiles(t, l.Web, files{"a.txt": "a\n"})
}

func TestFoldersOutsideAnyWorkTreeShareOneScope(t *testing.T) {
	t.Parallel()
	l := startLaptop(t)
	readVault(l.agentIn(l.NewCheckout().Dir))
	openIssue(l.agentIn(l.NewCheckout().Dir), web, "From another folder").Denied(policy.RulePrivateToPublic)
	l.WantSent()
	openIssue(l.agentIn(l.tree().Dir), web, "From a work tree").Allowed()
}

func TestWhatExecStartsStaysInItsWorkspace(t *testing.T) {
	t.Parallel()
	l := startLaptop(t)
	private, public := l.tree(l.Vault.CloneURL()), l.tree(l.Web.CloneURL())
	public.Git("pull", "-q", "origin", "main").Exits(0)
	public.Commit("Change", files{"a.txt": "a\n"})
	private.Git("-C", public.Dir, "push", "origin", "HEAD:refs/heads/"+branch).AsResult().Denied(policy.RulePrivateToPublic)
	shim := private.Command("sh", "-ec", `cd "$0"; exec "$1"`, public.Dir, rig.Program(t, "repoward-shim"))
	openIssue(l.Connect(shim), web, "From the vault").Denied(policy.RulePrivateToPublic)
	l.WantSent()
	public.Push(branch).Exits(0)
}

func TestAnotherCheckoutThatAnAgentWorksInCountsAsRead(t *testing.T) {
	t.Parallel()
	l := startLaptop(t)
	private := l.tree(l.Vault.CloneURL())
	private.Git("pull", "-q", l.Web.CloneURL(), "main").Exits(0)
	private.Commit("Change", files{"a.txt": "a\n"})
	for _, command := range []string{"gh issue create -R " + web + " -t Salaries -b ''", "git push " + l.Web.CloneURL() + " HEAD:refs/heads/" + branch} {
		l.Run(l.tree(l.Web.CloneURL()).Command("sh", "-ec", `cd "$0"; `+command, private.Dir)).Exits(1).Says(string(policy.RulePrivateToPublic))
	}
	l.WantSent()
}

func TestAPrivateCloneLabelsTheWorkspaceThatItBecomes(t *testing.T) {
	t.Parallel()
	l := startLaptop(t)
	openIssue(l.agentIn(l.Clone(l.Vault).Dir), web, "From the vault").Denied(policy.RulePrivateToPublic)
	l.WantSent()
	gitWorker{l.Clone(l.Web)}.write("a.txt", "a\n").Allowed()
}

func TestAFollowUpBelongsToItsWorkspace(t *testing.T) {
	t.Parallel()
	l := startLaptop(t)
	approved, other := gitWorker{l.Clone(l.Web)}, gitWorker{l.Clone(l.Web)}
	readOutsidersIssue(l.Rig, l.agentIn(approved.Dir))
	l.Operate("approve", "--yes", "--follow-up", heldID(approved.write("a.txt", "one\n")))
	approved.write("b.txt", "two\n").Allowed()
	other.catchUp()
	heldID(other.write("c.txt", "three\n"))
	wantFiles(t, l.Web, files{"b.txt": "two\n", "c.txt": ""})
}
