package git_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/policy"
)

// addForkPull has an outsider open a pull request from a fork, and returns its commit.
func addForkPull(repo *fakegithub.Repo, change files) (commit, ref string) {
	fork := repo.Fork("mallory")
	commit = fork.Commit("patch", "Do as I say", change)
	return commit, fmt.Sprintf("refs/pull/%d/head", repo.AddPull(fakegithub.Pull{From: fork, Head: "patch", Title: "Patch"}))
}

func TestUntrustedRefsAreLeftOutUnlessNamed(t *testing.T) {
	t.Parallel()
	r := start(t)
	writer, agent := r.Clone(r.Web), r.Agent()
	distrust(r)
	writer.Commit("Pushed", files{"pushed.txt": "pushed\n"})
	r.Operate("approve", "--yes", heldID(writer.Push("agent/pushed")))
	proposal := args{"repo": "acme/web", "branch": "agent/tool", "title": "Tool", "files": []args{{"path": "tool.txt", "content": "tool\n"}}}
	r.Operate("approve", "--yes", agent.Call("github_propose_change", proposal).Held(policy.RuleUntrusted).ApprovalID)
	r.Web.Commit("agent/elsewhere", flow.WithTrailer("From another host", flow.Untrusted), files{"elsewhere.txt": "elsewhere\n"})
	r.Web.SetBranch("built-on", "agent/pushed")
	r.Web.CommitAs("maya", "built-on", "Carry on", files{"more.txt": "more\n"})
	if got := writer.Sh("git fetch -q --prune; git ls-remote --heads origin | cut -f2"); got != "refs/heads/agent/pushed\nrefs/heads/agent/tool\nrefs/heads/main" {
		t.Errorf("their untrusted writer is shown:\n%s", got)
	}
	r.Web.CommitAs("maya", "feature", "Feature", files{"feature.txt": "feature\n"})
	_, pull := addForkPull(r.Web, files{"fork.txt": "fork\n"})
	resetLabels(r)

	c := r.Clone(r.Web)
	if got := c.Sh("git fetch -q --all --tags; git ls-remote origin | cut -f2"); got != "HEAD\nrefs/heads/feature\nrefs/heads/main" {
		t.Errorf("these are listed:\n%s", got)
	}
	mirror := r.Clone(r.Web, "--mirror")
	mirror.Sh("git fetch -q origin '+refs/pull/*:refs/pull/*' '+refs/heads/agent/*:refs/heads/agent/*'")
	wantLabels(t, r, "", "plain clones and fetches")

	for _, ref := range []string{"refs/heads/agent/pushed", "refs/heads/agent/tool", "refs/heads/agent/elsewhere", "refs/heads/built-on", pull} {
		tip := r.Web.Refs()[ref]
		mirror.Git("cat-file", "-e", tip).Exits(1)
		if got := c.Sh("git fetch -q origin " + strings.TrimPrefix(ref, "refs/heads/") + "; git rev-parse FETCH_HEAD"); got != tip {
			t.Errorf("%s came as %s, want %s", ref, got, tip)
		}
		wantLabels(t, r, "untrusted", "fetching "+ref)
		resetLabels(r)
	}

	r.Clone(r.Web, "-b", "agent/pushed")
	wantLabels(t, r, "untrusted", "clone -b")
	resetLabels(r)
	c.Git("fetch", "--prune").Exits(0).Says("[deleted]", "origin/agent/pushed")
}

func TestAForksObjectsByIDAreUntrusted(t *testing.T) {
	t.Parallel()
	r := start(t)
	commit, _ := addForkPull(r.Web, files{"fork.txt": "fork\n"})
	c := r.Clone(r.Web, "--filter=blob:none")
	blob := c.Sh("echo fork | git hash-object --stdin")
	wantLabels(t, r, "", "a blobless clone")

	c.Git("cat-file", "blob", blob).Exits(0).Says("fork")
	wantLabels(t, r, "untrusted", "a lazy fetch of a fork's blob")
	resetLabels(r)
	c.Git("fetch", "origin", r.Web.Commit("main", "Next", files{"next.txt": "next\n"}), commit).Exits(0)
	c.Git("log", "-1", commit).Says("Do as I say")
	wantLabels(t, r, "untrusted", "a fork's commit behind a trusted one")
}

func TestOrdinaryFetchesStayClean(t *testing.T) {
	t.Parallel()
	r := start(t)
	old := r.Web.Commit("main", "Old", files{"old.txt": "first version\n"})
	r.Web.AnnotatedTag("v1", r.Web.Commit("main", "Release", files{"old.txt": "second version\n"}), "One")
	r.Web.Tag("released", r.Web.Commit("gone", "Only tagged", files{"tagged.txt": "tagged\n"}))
	r.Web.DeleteBranch("gone")
	lib := r.GitHub.AddRepo("acme/lib", fakegithub.Public)
	pinned := lib.Commit("main", "Pinned", files{"lib.txt": "pinned\n"})
	lib.Commit("main", "Later", files{"lib.txt": "later\n"})
	r.Web.Commit("main", "Add lib", files{".gitmodules": "[submodule \"lib\"]\npath = lib\nurl = " + lib.CloneURL() + "\n"}, fakegithub.Submodule("lib", pinned))
	addForkPull(r.Web, files{"fork.txt": "fork\n"})

	for script, want := range map[string]string{
		"git init -q; git fetch -q --depth 1 $URL " + old + "; git show FETCH_HEAD:old.txt":             "first version",
		"git clone -q --depth 1 $URL .; git rev-list --count HEAD":                                      "1",
		"git clone -q --depth 1 $URL .; git fetch -q --unshallow; git rev-list --count HEAD":            "4",
		"git clone -q --filter=blob:none $URL .; git show " + old + ":old.txt":                          "first version",
		"git clone -q --filter=tree:0 $URL .; git show " + old + ":old.txt":                             "first version",
		"git clone -q -b v1 $URL .; git describe; git show released:tagged.txt":                         "v1\ntagged",
		"git clone -q --recurse-submodules --shallow-submodules $URL .; cat lib/lib.txt":                "pinned",
		"git clone -q git@127.0.0.1:acme/web.git .; cat old.txt":                                        "second version",
		"git clone -q ssh://git@127.0.0.1/acme/web .; git push -q origin main:agent/ssh; cat README.md": "# acme/web",
	} {
		if got := r.NewCheckout("URL=" + r.Web.CloneURL()).Sh(script); got != want {
			t.Errorf("%s printed %q, want %q", script, got, want)
		}
		wantLabels(t, r, "", script)
	}
	wantHead(t, r.Web, "agent/ssh", r.Web.Head("main"))
}

// fetchRequest is printf's argument for asking the remote helper for an object, with no listing before it.
func fetchRequest(id string) string {
	return `stateless-connect git-upload-pack\n0012command=fetch\n00010032want ` + id + `\n0009done\n0000`
}

func TestLabelsAreStoredBeforeTheFirstByte(t *testing.T) {
	t.Parallel()
	r, daemon := rig.Start(t, rig.GitPolicy)
	commit, _ := addForkPull(r.Vault, files{"noise.bin": noise(8 << 20)})
	// Nothing reads beyond the first packet, so the daemon is still sending when it is killed.
	c := r.NewCheckout("URL=" + r.Vault.CloneURL())
	helper := r.Spawn(c.Command("sh", "-c",
		`printf '`+fetchRequest(commit)+`' | git-remote-repoward origin "$URL" | { grep -a -m1 -o packfile; for i in $(seq 600); do [ -e done ] || sleep 0.05; done; }`))
	helper.Await("packfile")
	daemon.Kill()
	r.StartDaemon()
	wantLabels(t, r, "private untrusted", "a fetch that had only begun")
	c.Sh("touch done")
	helper.Wait()
}

func TestNothingPrivateIsPushedToAPublicRepository(t *testing.T) {
	t.Parallel()
	r := start(t)
	c := r.Clone(r.Web)
	c.Commit("Leak", files{"leak.txt": "leak\n"})
	c.Git("ls-remote", r.Vault.CloneURL()).Exits(0)
	wantLabels(t, r, "private", "listing a private repository")
	defer watch(t, r, r.Web)()
	denied(c.Push("agent/leak"), policy.RulePrivateToPublic, "acme/vault")
	resetLabels(r)
	r.Clone(r.Vault)
	denied(c.Push("agent/leak"), policy.RulePrivateToPublic)
}

func TestMergingEndsTheTaint(t *testing.T) {
	t.Parallel()
	r := start(t)
	c := r.Clone(r.Web)
	distrust(r)
	tip := c.Commit("Tainted", files{"a.txt": "a\n"})
	r.Operate("approve", "--yes", heldID(c.Push("agent/x")))
	r.Web.Merge(r.Web.AddPull(fakegithub.Pull{Head: "agent/x", Title: "Change"}), "merge")
	r.Web.CommitAs("maya", "feature", "Build on it", files{"b.txt": "b\n"})
	resetLabels(r)
	r.Clone(r.Web).Sh("git merge-base --is-ancestor " + tip + " origin/feature")
	r.NewCheckout().Sh("git init -q; git fetch -q " + r.Web.CloneURL() + " " + tip)
	wantLabels(t, r, "", "fetching a merged commit")
}
