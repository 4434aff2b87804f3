package policy

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var loadCatalog = Catalog{
	{Name: "describe_permissions", Role: "any"},
	{Name: "github_get_issue", Role: "reader"},
	{Name: "github_comment", Role: "contributor"},
	{Name: "github_label_issue", Role: "contributor"},
	{Name: "github_close_issue", Role: "maintainer", RoleApproval: true},
	{Name: "github_merge_pull_request", Role: "maintainer"},
}

// The three lines of the smallest policy. What a test appends starts on line 4.
const (
	versionLine    = "version: 1\n"
	principalsLine = "principals: {bot: {user: 61001, role: reader}}\n"
	reposLine      = "repos: {allow: [acme/web]}\n"
	smallestPolicy = versionLine + principalsLine + reposLine
)

const appAuth = "github_auth: {mode: app, client_id: a, installation_id: 1}\n"

func loadText(t testing.TB, text string) *Policy {
	t.Helper()
	p, err := Parse("p.yaml", []byte(text), loadCatalog)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func loadError(t *testing.T, text string) string {
	t.Helper()
	p, err := Parse("p.yaml", []byte(text), loadCatalog)
	if err == nil || p != nil {
		t.Fatalf("loaded:\n%.500s", text)
	}
	return err.Error()
}

func wantLoaded[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLoadFillsDefaults(t *testing.T) {
	file := filepath.Join(t.TempDir(), "policy.yaml")
	if _, err := Load(file, loadCatalog); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("missing file: %v", err)
	}
	if err := os.WriteFile(file, []byte(smallestPolicy), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := Load(file, loadCatalog)
	if err != nil {
		t.Fatal(err)
	}
	rules := RoleRules{
		PullRequests: PullRequests{ForceDraft: true},
		Limits:       Limits{25, 50, 200000, 20000, 1000000, 30000, 500_000_000, 10 * time.Minute, 50_000_000, 250, 3000, 10_000_000_000},
	}
	p.byRole = nil
	wantLoaded(t, *p, Policy{
		Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(smallestPolicy))),
		Mode: ModeLive,
		Principals: map[string]Principal{"bot": {
			Name: "bot", UID: 61001, Role: Role{Name: "reader", Tools: []string{"describe_permissions", "github_get_issue"}, RoleRules: rules},
		}},
		Repos:      Repos{Allow: RepoPatterns{{"acme", "web"}}},
		Branches:   Branches{[]string{"agent/"}, BranchPatterns{{"main", true}, {"master", true}, {"release/*", true}}},
		RoleRules:  rules,
		Approvers:  map[string]Approver{},
		Gateway:    Gateway{ActionsIssuer: "https://token.actions.githubusercontent.com"},
		Flow:       Flow{TrustedAssociations: []string{"OWNER", "MEMBER", "COLLABORATOR"}, OnUntrusted: UntrustedNeedsApproval, Outsiders: OutsidersWithheld, OwnCI: OwnCIContinues},
		Approvals:  Approvals{24 * time.Hour, 20, GitHubReview{MinPermission: "write"}, Notify{}},
		RateLimits: RateLimits{"default": 120},
		GitHub:     GitHub{APIURL: "https://api.github.com/"},
		GitHubAuth: GitHubAuth{Mode: AuthToken},
	})
}

func TestLoadIgnoresHowTheFileWasSaved(t *testing.T) {
	want := loadText(t, smallestPolicy)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(smallestPolicy, "\n", "\r\n"),
		"---\n" + smallestPolicy + "---\n",
		strings.Replace(smallestPolicy, "acme/web", "Acme/Web.git", 1),
		strings.Replace(smallestPolicy, "61001", `"61001"`, 1),
		smallestPolicy + "mode:\nlimits:\nbranches:\n  protected:\nrate_limits:\n  default:\n  github_comment: {}\n",
		smallestPolicy + "mode: LIVE\ngithub_auth: {mode: Token}\nsingle_user: no\nlimits: {max_commit_bytes: 200_000, max_files: \"50\"}\nflow: {window: 0}\n",
		`{"version": 1, "principals": {"bot": {"user": 61001, "role": "reader"}}, "repos": {"allow": ["acme/web"]}}`,
	} {
		got := loadText(t, text)
		got.Hash, got.For(got.Principals["bot"].Role).Hash = want.Hash, want.Hash
		wantLoaded(t, got, want)
	}
}

func TestLoadKeepsValuesAsMeant(t *testing.T) {
	p := loadText(t, versionLine+principalsLine+`
repos: {read_only: ["*/*"]}
branches: {protected: &old [no, 1.10, 010]}
pull_requests: {allowed_bases: *old, force_draft: off, allow_merge: true}
flow: {trusted_associations: [], trusted_users: ["@Alice", "Dependabot[bot]"], share: [[a/b, "c/*"]], window: 1h30m}
limits: {max_writes: 0}
rate_limits: {github_comment: {per_minute: 3}}
content: {extra_secret_patterns: ['ACME-\d{8}']}
github: {api_url: "https://GHE.example:8443/api/v3", log_hosts: ["*.Logs.example:8443"]}
github_auth: {mode: app, client_id: Iv1.abc, installation_id: 9007199254740993}
`)
	wantLoaded(t, p.Branches.Protected.Strings(), []string{"no", "1.10", "010"})
	wantLoaded(t, p.PullRequests, PullRequests{AllowMerge: true, AllowedBases: BranchPatterns{{"no", false}, {"1.10", false}, {"010", false}}})
	wantLoaded(t, p.Flow, Flow{
		Outsiders: OutsidersWithheld, OwnCI: OwnCIContinues,
		TrustedUsers: []string{"alice", "dependabot[bot]"}, OnUntrusted: UntrustedNeedsApproval,
		Share: []RepoPatterns{{{"a", "b"}, {"c", "*"}}}, Window: 90 * time.Minute,
	})
	wantLoaded(t, p.Limits.MaxWrites, 0)
	wantLoaded(t, p.RateLimits, RateLimits{"default": 120, "github_comment": 3})
	wantLoaded(t, p.Content.ExtraSecretPatterns[0].FindString("x ACME-12345678"), "ACME-12345678")
	wantLoaded(t, p.GitHub, GitHub{"https://ghe.example:8443/api/v3/", []string{"*.logs.example:8443"}})
	wantLoaded(t, p.GitHubAuth, GitHubAuth{AuthApp, "Iv1.abc", 9007199254740993})

	for _, url := range []string{"http://127.0.0.1:8080", "http://localhost:1", "http://[::1]:8080", "https://api.acme.ghe.com"} {
		wantLoaded(t, loadText(t, smallestPolicy+"github:\n  api_url: "+url).GitHub.APIURL, url+"/")
	}
}

func TestLoadFlattensRoles(t *testing.T) {
	p := loadText(t, versionLine+reposLine+`
principals:
  a: {user: 61001, role: child, runs: true}
  b: {user: 61002, role: quiet}
  c: {user: 61003, role: bare}
  d: {user: 61004, role: maintainer}
roles:
  child: {inherits: parent, tools: [github_label_issue, github_comment], require_approval: [github_label_issue], repos: ["*/web"]}
  parent:
    inherits: reader
    tools: [github_comment]
    require_approval: [github_comment]
    repos: ["acme/*"]
    trusted_only: true
    unattended: {comments: 1, labels: [no], link_hosts: [Docs.example]}
  quiet: {inherits: parent, unattended: {}}
  bare:
`)
	child, _ := p.PrincipalOf(61001, 0)
	wantLoaded(t, child, Principal{Name: "a", UID: 61001, Runs: true, Role: Role{
		Name:            "child",
		Tools:           []string{"describe_permissions", "github_get_issue", "github_comment", "github_label_issue"},
		RequireApproval: []string{"github_comment", "github_label_issue"},
		Repos:           []RepoPatterns{{{"acme", "*"}}, {{"*", "web"}}},
		TrustedOnly:     true,
		RoleRules:       p.RoleRules,
		Unattended:      Unattended{Comments: 1, Labels: []string{"no"}, LinkHosts: []string{"docs.example"}},
	}})
	wantLoaded(t, p.Principals["b"].Role.Unattended, Unattended{})
	wantLoaded(t, p.Principals["c"].Role.Tools, []string{"describe_permissions"})
	wantLoaded(t, p.Principals["d"].Role, Role{Name: "maintainer", RoleRules: p.RoleRules, Tools: loadCatalog.names(), RequireApproval: []string{"github_close_issue"}})
	if _, ok := p.PrincipalOf(0, 0); ok {
		t.Error("an unlisted uid is a principal")
	}
}

func TestLoadNamesLineAndCause(t *testing.T) {
	appended := func(s string) string { return smallestPolicy + s }
	principals := func(s string) string { return versionLine + reposLine + "principals:\n" + s }
	repos := func(s string) string { return versionLine + principalsLine + "repos:\n" + s }
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"# nothing\n", 1, "empty"},
		{"- a\n", 1, "key: value"},
		{principalsLine + reposLine, 1, "version: is required"},
		{principalsLine + reposLine + "version: 2", 3, "only version 1"},
		{appended(strings.Repeat("#", MaxFileBytes)), 1, "at most 256 KiB"},
		{appended("---\nmode: live"), 4, "second YAML document"},
		{appended("limits:\n\tmax_files: 1"), 5, "not tabs"},
		{appended("limits:\n  max_files: 1\n\tmax_writes: 1"), 6, "not tabs"},
		{appended("mode:\u00a0live\nsingle_user: false"), 4, "no-break space"},
		{"```yaml\n" + smallestPolicy + "```", 1, "Markdown fence"},
		{appended("# caf\xe9\n"), 4, "UTF-8"},
		{appended("paths:\n  deny_read:\n    - *.pem"), 6, "put quotes"},
		{appended("paths:\n  deny_read:\n    - *secret"), 6, "put quotes"},
		{appended("operators: [%wheel]"), 4, "put quotes"},
		{appended("flow:\n  trusted_users: [dependabot[bot]]"), 5, "put quotes"},
		{appended(`content: {extra_secret_patterns: ["a\d"]}`), 4, "single quotes"},
		{appended(`content: {extra_secret_patterns: ["\bkey"]}`), 4, "single quotes"},
		{appended("limits:\n  max_write: 1"), 5, `nearest is "max_writes"`},
		{repos("  allow: [a/b]\n  deny: []\n  Deny: [a/b]"), 6, `nearest is "deny"`},
		{repos("  allow: [a/b]\n  deny: [a/b]\n  deny: []"), 6, "first is on line 5"},
		{appended("limits:\n  <<: {max_files: 1}"), 5, "merge keys"},
		{appended("limits: &a\n  max_files: *a"), 5, "single value"},
		{appended("paths:\n  deny_read:\n    - !keep.pem"), 6, "tags"},
		{appended("paths:\n  deny_read:\n    - a\n    - #b"), 7, "empty item"},
		{appended("paths:\n  deny_read:\n    - a\n    - '!b'"), 7, "allow_read"},
		{appended("paths: {deny_read: [\u201c*.p12\u201d]}"), 4, "straight quotes"},
		{appended(`paths: {deny_read: ['secrets\prod']}`), 4, "use /"},
		{appended(`paths: {deny_read: ['*.{a,b}']}`), 4, "one pattern per item"},
		{appended(`paths: {deny_read: ['../a']}`), 4, "no part"},
		{appended(`paths: {deny_read: ['']}`), 4, "no part"},
		{appended(`paths: {deny_read: ['a[']}`), 4, "unclosed"},
		{appended("single_user: maybe"), 4, "true or false"},
		{appended("mode: dry-run"), 4, "dry_run"},
		{appended("limits: {max_files: 010}"), 4, "whole number"},
		{appended("limits: {max_files: 99999999999999999999}"), 4, "too large"},
		{appended("limits: {max_writes: -1}"), 4, "from 0"},
		{appended("limits: {max_result_bytes: 1999}"), 4, "from 2000"},
		{appended("limits: {max_commit_bytes: 8000001}"), 4, "to 8000000"},
		{appended("approvals: {ttl: 24}"), 4, "unit"},
		{appended("approvals: {ttl: 0s}"), 4, "from 1s"},
		{appended("approvals: {github_review: {min_permission: read}}"), 4, "maintain"},
		{appended("rate_limits: {default: {per_minute: 0}}"), 4, "from 1"},
		{appended("rate_limits: {comment: {per_minute: 1}}"), 4, `nearest is "github_comment"`},
		{appended("content: {extra_secret_patterns: ['(']}"), 4, "missing closing )"},
		{appended("content: {extra_secret_patterns: ['key|']}"), 4, "empty string"},
		{appended(`content: {extra_secret_patterns: ['\b']}`), 4, "empty string"},
		{appended("branches: {agent_prefix: ''}"), 4, "not be empty"},
		{appended("branches: {agent_prefix: agent/*}"), 4, "start of a branch"},
		{appended("branches: {agent_prefix: Release/bot/}"), 4, `protected by "release/*"`},
		{appended("branches: {protected: ['*']}"), 4, `protected by "*"`},
		{appended("branches: {protected: [release/]}"), 4, "add *"},
		{appended("flow: {trusted_associations: [OWNERS]}"), 4, "one of OWNER"},
		{appended("flow: {share: [a/b]}"), 4, "expected a list"},
		{appended("flow: {share: [['*/*']]}"), 4, "name the owner"},
		{appended("github: {api_url: 'http://ghe.example/api/v3'}"), 4, "loopback"},
		{appended("github: {api_url: 'https://u:hunter2@ghe.example/'}"), 4, "credentials"},
		{appended("github: {api_url: }"), 4, "has no value"},
		{appended("github: {api_url: 'https://ghe.example/?'}"), 4, "query"},
		{appended("github: {api_url: 'https://github.com'}"), 4, "write https://api.github.com/"},
		{appended("github: {api_url: 'https://acme.ghe.com/api/v3'}"), 4, "write https://api.acme.ghe.com/"},
		{appended("github: {log_hosts: ['*.com']}"), 4, "must be a host"},
		{appended("github_auth: {mode: app, client_id: a}"), 4, "installation_id: is required"},
		{appended("github_auth: {mode: app, installation_id: 1}"), 4, "client_id: is required"},
		{repos("  allow:\n  - acme/web\n  - globex/web\n" + appAuth), 6, "one owner"},
		{repos("  allow: [acme/web]\n  read_only: [\"globex/*\"]\n" + appAuth), 5, "one owner"},
		{appended("limits: {max_file_bytes: 50000000}"), 4, "48000000"},
		{appended("github_auth: {installation_id: 1}"), 4, "mode: app"},
		{repos("  allow: []"), 4, "is required"},
		{repos("  allow: acme/web"), 4, `such as ["acme/web"]`},
		{repos("  allow: [acme]"), 4, "owner/name"},
		{repos("  allow: ['*/web']"), 4, "name the owner"},
		{repos("  read_only: ['acme*/web']"), 4, "part of an owner"},
		{repos("  allow: ['https://u:hunter2@github.com/acme/web.git']"), 4, "write acme/web,"},
		{repos("  allow: ['git@github.com:acme/web.git']"), 4, "write acme/web,"},
		{repos("  allow: ['github.com/acme/web/issues']"), 4, "write acme/web,"},
		{appended("roles:\n  reader: {}"), 5, "cannot be redefined"},
		{appended("roles:\n  a: {inherits: b}\n  b: {inherits: a}"), 6, "a -> b -> a"},
		{appended("roles:\n  a: {inherits: raeder}"), 5, `nearest is "reader"`},
		{appended("roles:\n  a: {tools: [github_coment]}"), 5, `nearest is "github_comment"`},
		{appended("roles:\n  a: {require_approval: [github_comment]}"), 5, "does not have"},
		{appended("roles:\n  a: {repos: []}"), 5, "remove the key"},
		{principals(""), 3, "is required"},
		{principals("  a: {role: reader}"), 4, "user: is required"},
		{principals("  a: reader"), 4, "key: value"},
		{principals("  a/b: {user: 61001, role: reader}"), 4, "a name is"},
		{principals("  a: {user: 61001, role: maintaner}"), 4, `nearest is "maintainer"`},
		{principals("  a: {user: -1, role: reader}"), 4, "from 0"},
		{principals("  a: {user: no-such-user-here, role: reader}"), 4, "no such user"},
		{principals("  a: {user: root, role: reader}"), 4, "root is always"},
		{principals("  a: {user: 61001, role: reader}\n  b: {user: 61001, role: reader}"), 5, "also principal a"},
		{appended("operators: ['%no-such-group-here']"), 4, "no such group"},
		{appended("operators: [61001]"), 2, "also in operators"},
		{appended("launchers: [61001]"), 2, "also in launchers"},
	} {
		t.Run(c.want, func(t *testing.T) {
			got := loadError(t, c.text)
			if !strings.HasPrefix(got, fmt.Sprintf("p.yaml:%d: ", c.line)) || !strings.Contains(got, c.want) ||
				strings.Contains(got, "\n") || strings.Contains(got, "hunter2") {
				t.Errorf("want one problem, on line %d, got:\n%s", c.line, got)
			}
		})
	}
}

func TestLoadReportsProblemsTogetherAndBounded(t *testing.T) {
	got := loadError(t, smallestPolicy+"limits: {max_files: 0}\nmod: live\nflow:\n  trusted_users:\n    - [a]\n    - b c\n")
	wantLoaded(t, regexp.MustCompile(`(?m)^p.yaml:\d+`).FindAllString(got, -1), []string{"p.yaml:4", "p.yaml:5", "p.yaml:8", "p.yaml:9"})

	got = loadError(t, smallestPolicy+strings.Repeat("x: 1\n", 5000))
	wantLoaded(t, strings.Count(got, "\n"), maxProblems)

	got = loadError(t, smallestPolicy+"flow:\n  share: [&a ["+strings.Repeat("a/b,", 10000)+"]"+strings.Repeat(",*a", 10000)+"]")
	if !strings.Contains(got, "alias") {
		t.Errorf("wide aliases: %.200s", got)
	}
}

func TestLoadResolvesAccounts(t *testing.T) {
	p := loadText(t, smallestPolicy+`operators: [61000, root, "%61500"]`)
	wantLoaded(t, []bool{
		p.Operators.Includes(UserOf(61000)), p.Operators.Includes(UserOf(0)), p.Operators.Includes(UserOf(7, 1, 61500)),
		p.Operators.Includes(UserOf(61500, 61000)), p.Launchers.Includes(UserOf(0, 0)),
	}, []bool{true, true, true, false, false})
	wantLoaded(t, len(groupsOf(4_000_000_123)), 0)

	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Skip("this machine has no user named nobody")
	}
	group, err := user.LookupGroupId(nobody.Gid)
	if err != nil {
		t.Skip("nobody's group has no name")
	}
	text := versionLine + reposLine + "principals: {a: {user: nobody, role: reader}}\noperators: ['%" + group.Name + "']\n"
	if got := loadError(t, text); !strings.Contains(got, "also in operators") {
		t.Error(got)
	}
	wantLoaded(t, fmt.Sprint(loadText(t, text+"single_user: true").Principals["a"].UID), nobody.Uid)
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(smallestPolicy + "paths: {deny_read: &a ['a/**/[b]'], allow_write: *a}\nroles: {a: {inherits: reader}}"))
	f.Add([]byte(readRepoFile(f, "policy.example.yaml")))
	located := regexp.MustCompile(`^p\.yaml:[1-9]\d*: \P{Cc}+$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse("p.yaml", data, loadCatalog)
		if err != nil {
			lines := strings.Split(err.Error(), "\n")
			if len(lines) > maxProblems+1 || slices.ContainsFunc(lines, func(s string) bool { return !located.MatchString(s) }) {
				t.Fatalf("malformed error %q", err)
			}
			return
		}
		for _, principal := range p.Principals {
			if !slices.Contains(principal.Role.Tools, "describe_permissions") || principal.UID == 0 && !p.SingleUser {
				t.Fatalf("loaded %+v", principal)
			}
		}
	})
}

func TestAnAppMayListOneOwnerAndAnyPublicRepository(t *testing.T) {
	p := loadText(t, versionLine+principalsLine+appAuth+`repos: {allow: [acme/web, ACME/api], read_only: ["*/*"], deny: [globex/web]}`)
	wantLoaded(t, p.Repos.Allow.Strings(), []string{"acme/web", "acme/api"})
}
