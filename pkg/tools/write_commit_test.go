package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

// shownToApprover returns a held call's warnings and its diff.
func (w *world) shownToApprover(held result) (warnings, diff string) {
	w.t.Helper()
	approval, shown, err := w.Guard.Approval(string(held.Approval))
	must(w.t, err)
	for _, section := range shown.Sections {
		if section.Diff {
			diff = section.Text
		}
	}
	return strings.Join(approval.Warnings, "\n"), diff
}

const heldCommits = "roles: {held: {inherits: maintainer, require_approval: [github_commit_files, github_create_pull_request]}}\n" +
	"principals: {agent: {user: 41001, role: held}}"

func TestOneCommitOfEveryKindOfChange(t *testing.T) {
	w := start(t, heldCommits)
	const png = "\x89PNG\x00\xff"
	w.seed(files{"old.txt": "bye\n", "a.png": png, "b.png": png + "b", "plain": "p\n"},
		fakegithub.Executable("edit", "a\n"), fakegithub.Executable("replace", "a\n"), fakegithub.Executable("move", "m\n"), fakegithub.Executable("demote", "d\n"))
	parent := w.repo.Head(branch)
	held := w.commit(edited("edit", "a", "b"), whole("replace", "b\n"), whole("pkg/__init__.py", ""), args{"path": "old.txt", "delete": true},
		args{"path": "img/a.png", "rename_from": "a.png"}, args{"path": "bin/move", "rename_from": "move"}, args{"path": "b.png", "delete": true},
		args{"path": "plain", "executable": true}, args{"path": "demote", "executable": false}, with(whole("new", "n\n"), args{"executable": true}))
	warnings, diff := w.shownToApprover(held)
	equal(t, warnings, "plain becomes executable.\ndemote is no longer executable.\nnew becomes executable.")
	for _, want := range []string{
		"--- a/edit\n+++ b/edit\n@@ -1 +1 @@\n-a\n+b\n", "b/pkg/__init__.py\nnew file mode 100644\n", "+++ /dev/null\n@@ -1 +0,0 @@\n-bye\n",
		"rename from a.png\nrename to img/a.png\n", "old mode 100755\nnew mode 100644\n", "it is binary",
	} {
		if !strings.Contains(diff, want) {
			t.Errorf("the diff lacks %q:\n%s", want, diff)
		}
	}

	done := w.Approve(held).Allowed().Says("10 files (+3 -3)")
	tree := map[string]string{}
	for _, path := range w.repo.Paths(branch) {
		file := w.repo.File(branch, path)
		tree[path] = file.Mode[3:] + " " + file.Content
	}
	equal(t, tree, map[string]string{
		"README.md": "644 # acme/web\n", "src/app.go": "644 package app\n\nconst Limit = 1\n", "edit": "755 b\n", "replace": "755 b\n",
		"pkg/__init__.py": "644 ", "img/a.png": "644 " + png, "bin/move": "755 m\n", "plain": "755 p\n", "demote": "644 d\n", "new": "755 n\n",
	})
	commit := w.repo.Log(branch)[0]
	equal(t, []any{commit.SHA, commit.Message, commit.Parents, w.repo.Head("main")}, []any{done.Meta.SHA, "Change", []string{parent}, parent})
	w.WantSent("POST /repos/acme/web/git/trees", "POST /repos/acme/web/git/commits", "POST /graphql updateRefs")
}

func TestChangesThatDoNotFitTheTree(t *testing.T) {
	w := start(t)
	w.seed()
	for says, item := range map[string]args{
		"src is a folder":           {"path": "src", "delete": true},
		"nope does not exist":       {"path": "nope", "delete": true},
		"absent does not exist":     {"path": "new", "rename_from": "absent"},
		"missing does not exist":    {"path": "missing", "executable": true},
		"src/app.go already exists": {"path": "src/app.go", "rename_from": "README.md"},
	} {
		w.commit(item).Denied(badInput).Says(says)
	}
	w.commit(whole("README.md/below", "x")).Denied(policy.RuleDenyWrite)
	w.commit(whole("README.md", "# acme/web\n"), edited("src/app.go", "1", "1")).Allowed().Says("no commit was made")
	w.call("github_commit_files", with(commitOf(whole("a", "a")), args{"branch": "agent/nope"})).Failed("github.not_found").Says("github_propose_change")
	w.WantSent()
}

func TestStaticRulesForFiles(t *testing.T) {
	w := start(t, "paths: {deny_read: [secrets/], deny_write: [deploy/], allow_write: [.env]}", "limits: {max_files: 2, max_commit_bytes: 100}")
	refused := func(rule policy.Rule, items ...args) {
		t.Helper()
		w.refusedAtOnce(rule, "github_commit_files", commitOf(items...))
		w.refusedAtOnce(rule, "github_propose_change", args{"branch": branch, "title": "t", "files": items})
	}
	for _, path := range []string{".github/workflows/ci.yml", ".GitHub./x", "docs/CODEOWNERS", "AGENTS.md", "deploy/a", "secrets/a", "a.key"} {
		for _, item := range []args{
			whole(path, "x"), edited(path, "a", "b"), {"path": path, "delete": true}, {"path": path, "executable": true},
			{"path": "copy", "rename_from": path}, {"path": path, "rename_from": "README.md"},
		} {
			refused(policy.RuleDenyWrite, whole("fine", ""), item)
		}
	}
	refused(policy.RuleDenyRead, edited(".env", "a", "b"))
	refused(policy.RuleDenyRead, args{"path": "copy", "rename_from": ".env"})
	refused(policy.RuleMaxFiles, whole("a", ""), whole("b", ""), whole("c", ""))
	refused(policy.RuleMaxCommitBytes, whole("a", strings.Repeat("é", 30)), edited("b", "x", strings.Repeat("y", 40)))
}

func TestReplacingAnUnreadableFileRevealsNothing(t *testing.T) {
	w := start(t, "paths: {allow_write: [.env]}")
	w.seed(files{".env": "PIN=1234\n"})
	preview := func(guess string) string {
		own, framed := split(w.call("github_commit_files", with(commitOf(whole(".env", "PIN="+guess+"\n")), args{"dry_run": true})).Is(policy.DryRun, ""))
		return strings.ReplaceAll(fmt.Sprint(own, framed), "+PIN="+guess, "")
	}
	equal(t, preview("1234"), preview("9999"))
}

func TestAMovedHeadCommitsNothingAndIsGiven(t *testing.T) {
	w := start(t)
	w.seed()
	seen := w.repo.Head(branch)
	moved := w.repo.Commit(branch, "Someone else's", files{"b": "b"})
	change := commitOf(whole("a", "a"))
	equal(t, w.call("github_commit_files", with(change, args{"expected_head": seen})).Failed("github.head_moved").Says(moved).Meta.SHA.String(), moved)
	w.WantSent()

	w.GitHub.Inject(fakegithub.Fault{Operation: "createCommitOnBranch", Before: func() { w.repo.Commit(branch, "A race", files{"c": "c"}) }})
	w.call("github_commit_files", with(change, args{"expected_head": moved})).Failed("github.head_moved").Says(w.repo.Head(branch))
	equal(t, w.repo.Log(branch)[0].Message, "A race")
	w.call("github_commit_files", with(change, args{"expected_head": w.repo.Head(branch)})).Allowed()
	equal(t, w.repo.Paths(branch), []string{"README.md", "a", "b", "c", "src/app.go"})
}

func TestARulesetsReasonIsPassedOn(t *testing.T) {
	t.Setenv(guardtest.AppEnv, "") // all of an App's commits are signed
	w := start(t)
	w.seed()
	w.repo.Commit("main", "Ahead of the agent's branch", files{"b": "b"})
	const reason = "Commits must have verified signatures."
	w.repo.AddRules(fakegithub.Ruleset{Pattern: "agent/*", Rules: []string{"required_signatures"}, Reason: reason})
	script := with(whole("a", "a"), args{"executable": true})
	w.commit(script).Failed("github.rejected").Says(reason)
	for _, head := range []string{branch, "agent/new"} {
		w.call("github_propose_change", args{"branch": head, "title": "t", "files": []args{script}}).Failed("github.rejected").Says(reason)
	}
	for _, request := range w.GitHub.Writes() {
		if strings.Contains(request.Body, "author") || strings.Contains(request.Body, "committer") {
			t.Errorf("%v would keep GitHub from signing: %s", request, request.Body)
		}
	}
}

func TestTheApproverIsWarnedOfFilesThatRunCode(t *testing.T) {
	w := start(t, heldCommits)
	w.seed(files{"Makefile": "all:\n"})
	held := w.commit(whole("web/package-lock.json", "{}"), whole("go.mod", "module x"), args{"path": "notes.txt", "rename_from": "Makefile"}, whole("src/lock.go", "x"))
	check := func(held result) {
		t.Helper()
		warnings, _ := w.shownToApprover(held)
		equal(t, strings.Count(warnings, " is a "), 3)
		for _, want := range []string{"web/package-lock.json is a lock file", "go.mod is a dependency manifest", "Makefile is a build script"} {
			if !strings.Contains(warnings, want) {
				t.Errorf("the warnings lack %q:\n%s", want, warnings)
			}
		}
	}
	check(held)
	head := w.Approve(held).Allowed().Meta.SHA
	opening := w.call("github_create_pull_request", args{"head": branch, "title": "t"})
	check(opening)
	number := w.Approve(opening).Allowed().Meta.Number
	w.repo.MarkReady(number)
	check(w.call("github_merge_pull_request", args{"number": number, "head_sha": head}))
}

func TestMarkdownInAPrivateScopeGainsNoOutsideImage(t *testing.T) {
	w := start(t)
	w.repo = w.Vault
	const badge = "![ci](https://badges.example/ci.svg)"
	w.seed(files{"README.md": badge + "\n\nText.\n", "notes.txt": badge})
	for _, item := range []args{
		whole("new.md", badge), edited("README.md", "ci.svg", "ci.svg?leak"), edited("README.md", "Text.", "![](https://other.example/a)"),
		{"path": "notes.md", "rename_from": "notes.txt"},
	} {
		w.commit(item).Denied(policy.RuleForeignImage)
	}
	w.WantSent()
	w.commit(edited("README.md", "Text.", "More text. ![](docs/a.png)"), whole("code.go", badge)).Allowed()
}
