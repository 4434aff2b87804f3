package tools_test

import (
	"crypto/sha1"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

// wantNeverFetched fails the test if GitHub was asked for a file with one of these contents, or for any file by path.
func (w *world) wantNeverFetched(contents ...string) {
	w.t.Helper()
	for _, request := range w.GitHub.Requests() {
		if strings.Contains(request.Route, "/contents/") || slices.ContainsFunc(contents, func(content string) bool {
			return request.Params["file_sha"] == fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
		}) {
			w.t.Errorf("GitHub received %v", request)
		}
	}
}

func TestNothingForbiddenIsFetchedAhead(t *testing.T) {
	w := start(t, `paths: {deny_read: [secrets/], allow_write: [.env]}`, "limits: {max_file_bytes: 1000}")
	big := strings.Repeat("x", 1001)
	w.seed(files{".env": "unreadable", "secrets/db": "hidden", "big": big}, fakegithub.Symlink("link", "secrets/db"), fakegithub.Symlink("dir", "secrets"))
	for range 2 { // with the tree listed by name, and then remembered
		w.read("link").Denied(policy.RuleDenyRead)
		w.read("dir/db").Denied(policy.RuleDenyRead)
		w.read("big").Denied(policy.RuleMaxFileBytes)
		w.commit(edited("link", "d", "x")).Denied(policy.RuleDenyWrite)
		w.commit(edited("big", "x", "y")).Denied(policy.RuleMaxFileBytes)
	}
	w.call("github_propose_change", args{"branch": "agent/new", "title": "Reset", "files": []args{whole(".env", ""), whole("big", "")}}).Allowed()
	w.wantNeverFetched("unreadable", "hidden", big, "secrets/db", "secrets")
}

func TestAGuessIsNeverTheAnswer(t *testing.T) {
	w := start(t, "limits: {max_file_bytes: 1000}")
	w.seed(files{"changed": "old", "deleted": "old", "grown": "old", "linked": "old", "dir/file": "old", "secret.key": "hidden"})
	for path, change := range map[string]struct {
		to   []fakegithub.Change
		says string
	}{
		"changed":  {[]fakegithub.Change{files{"changed": "new"}}, "new"},
		"deleted":  {[]fakegithub.Change{fakegithub.Delete("deleted")}, "is not in"},
		"grown":    {[]fakegithub.Change{files{"grown": strings.Repeat("x", 1001)}}, "1001 bytes"},
		"linked":   {[]fakegithub.Change{fakegithub.Symlink("linked", "secret.key")}, "symlink"},
		"dir/file": {[]fakegithub.Change{fakegithub.Delete("dir"), fakegithub.Symlink("dir", ".")}, "symlink"},
	} {
		equal(t, framedIn(w.read(path).Allowed()), "old")
		w.repo.Commit("main", "Change", change.to...)
		equal(t, strings.Contains(framedIn(w.read(path).Says(change.says)), "old"), false)
	}
	w.wantNeverFetched("hidden")
}

func TestAChangeBuildsOnTheHeadNowAndNotOnTheGuess(t *testing.T) {
	w := start(t)
	w.seed(files{"f": "a b\n"})
	w.read("f").Allowed()
	w.repo.Commit("next", "Theirs", files{"f": "a b c\n"})
	w.repo.SetDefaultBranch("next")
	w.call("github_propose_change", args{"branch": branch, "title": "Mine", "files": []args{edited("f", "a", "z")}}).Allowed()
	w.wantFile("f", "z b c\n")
	equal(t, w.repo.Pulls()[0].Base, "next")
}

func TestATagOrForkIsNeverFetchedAheadForABranch(t *testing.T) {
	w := start(t)
	w.seed(files{"f": "ours"})
	fork := w.repo.Fork("mallory")
	theirs := fork.Commit("patch", "Theirs", files{"f": "theirs"})
	number := w.repo.AddPull(fakegithub.Pull{From: fork, Head: "patch", Title: "Theirs"})
	for _, tag := range []string{"main", branch} {
		w.repo.Tag(tag, theirs)
	}
	for _, ref := range []string{"", "main", branch} {
		equal(t, framedIn(w.call("github_get_file", args{"path": "f", "ref": ref}).Allowed()), "ours")
	}
	for _, notBranch := range []string{theirs[:8], fmt.Sprintf("pull/%d/head", number)} {
		w.call("github_get_file", args{"path": "README.md", "ref": notBranch}).Allowed()
		w.call("github_create_branch", args{"branch": "agent/new", "base": notBranch}).Failed("github.not_found")
		w.Reload(fmt.Sprintf("pull_requests: {allowed_bases: [%q]}", notBranch))
		w.call("github_propose_change", args{"branch": "agent/new", "base": notBranch, "title": "x", "files": []args{whole("f", "x")}}).Failed("github.not_found")
	}
	w.WantSent()
	w.wantNeverFetched("theirs")
}

func TestARefMayChangeItsKind(t *testing.T) {
	w := start(t)
	w.repo.Tag("v1", w.repo.Commit("main", "Tagged", files{"f": "tag"}))
	read := func() string { return framedIn(w.call("github_get_file", args{"path": "f", "ref": "v1"}).Allowed()) }
	equal(t, []string{read(), read()}, []string{"tag", "tag"})
	w.GitHub.ClearRequests()
	equal(t, read(), "tag")
	equal(t, w.spent(), nil)
	w.repo.Commit("v1", "Branched", files{"f": "branch"})
	equal(t, read(), "branch")
	w.repo.DeleteBranch("v1")
	equal(t, read(), "tag")
}

func TestCachedContentSetsTheSameLabels(t *testing.T) {
	w := start(t, "flow: {outsiders: show}")
	theirs := w.Web.Fork("mallory").Commit("patch", "Theirs", files{"f": "theirs"})
	w.Web.AddComment(1, "mallory", "Me too.")
	for _, read := range []struct {
		tool               string
		repo               *fakegithub.Repo
		args               args
		private, untrusted bool
	}{
		{"github_get_file", w.Web, args{"path": "f", "ref": theirs}, false, true},
		{"github_get_issue", w.Web, args{"number": 1}, false, true},
		{"github_get_file", w.Vault, args{"path": "README.md"}, true, false},
	} {
		w.Call(read.tool, read.repo, read.args).Allowed()
		w.GitHub.ClearRequests()
		other := w.As(guardtest.OtherUID)
		other.Call(read.tool, read.repo, read.args).Allowed()
		equal(t, w.spent(), nil)
		equal(t, []bool{other.Labels().IsPrivate(), other.Labels().IsUntrusted()}, []bool{read.private, read.untrusted})
		if _, err := w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "other"}, true); err != nil {
			t.Fatal(err)
		}
	}
}

func TestVisibilityAndStandingAreAskedAgain(t *testing.T) {
	w := start(t, "flow: {outsiders: show}")
	w.repo.SetCollaborator("sam", fakegithub.Write)
	w.repo.SetAssociation("sam", "NONE")
	w.repo.AddComment(1, "sam", "Agreed.")
	look := func() []bool {
		w.read("README.md").Allowed()
		w.call("github_get_issue", args{"number": 1}).Allowed()
		return []bool{w.Labels().IsPrivate(), w.Labels().IsUntrusted()}
	}
	equal(t, look(), []bool{false, false})
	w.repo.SetCollaborator("sam", fakegithub.None)
	equal(t, look(), []bool{false, true})
	w.repo.SetVisibility(fakegithub.Private)
	equal(t, look(), []bool{true, true})
}

func TestNothingCachedIsShownWithoutGitHubsAnswers(t *testing.T) {
	w := start(t)
	head := w.repo.Head("main")
	for ref, paths := range map[string][]string{"main": {"/repos/acme/web", "*/branches/main"}, head: {"/repos/acme/web", "*/git/commits/*"}} {
		for _, path := range paths {
			w.call("github_get_file", args{"path": "src/app.go", "ref": ref}).Allowed()
			w.GitHub.Inject(fakegithub.Fault{Path: path, Status: 403, Times: fakegithub.Always})
			w.call("github_get_file", args{"path": "src/app.go", "ref": ref}).Failed("github.forbidden").Omits("Limit")
			w.GitHub.ClearFaults()
		}
	}
}

func TestARepositoryThatMustBePublicIsAskedAboutFirst(t *testing.T) {
	w := start(t)
	w.repo = w.AddRepo("acme/lib", fakegithub.Public)
	w.Reload(`repos: {allow: [other/web], read_only: ["*/*"]}`)
	w.takes("repos | branches trees | blobs", func() { w.read("README.md").Allowed() })
	w.takes("repos | branches blobs", func() { w.read("src/app.go").Allowed() })
	w.repo.SetVisibility(fakegithub.Private)
	w.takes("repos", func() { equal(t, w.read("README.md").Omits("# acme").Decision, policy.Deny) })
}

func TestAWarmWriteStillWaitsForVisibilityAndItsIntent(t *testing.T) {
	w := start(t)
	proposal := args{"branch": "agent/new", "title": "Raise it", "files": []args{edited("src/app.go", "1", "2")}}
	w.call("github_propose_change", with(proposal, args{"dry_run": true}))

	w.GitHub.Inject(fakegithub.Fault{Path: "/repos/acme/web", Status: 503, Times: fakegithub.Always})
	w.call("github_propose_change", proposal).Failed("github.unavailable")
	w.GitHub.ClearFaults()
	w.AuditFails = func(record audit.Record) bool { return record.Phase == audit.PhaseIntent }
	w.call("github_propose_change", proposal).Failed(policy.RuleAuditUnavailable)
	w.AuditFails = nil

	w.repo = w.Vault
	w.call("github_propose_change", with(proposal, args{"dry_run": true}))
	w.Call("github_get_repo", w.Wiki, nil).Allowed()
	w.Vault.SetVisibility(fakegithub.Public)
	w.call("github_propose_change", proposal).Denied(policy.RulePrivateToPublic)
	w.WantSent()
}
