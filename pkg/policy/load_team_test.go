package policy

import (
	"strings"
	"testing"
)

const teamStart = "version: 1\nrepos: {allow: [acme/web]}\n"

func TestLoadNamesWhatIsWrongWithATeamsKeys(t *testing.T) {
	const bot, remote = "principals: {bot: {user: 61001, role: reader}}\n", "gateway: {url: https://g.example, users: [61009]}\n"
	for text, want := range map[string]string{
		"principals: {me: {user: 61001, role: reader, scope: workspace}}":                                "needs single_user",
		"single_user: true\nprincipals: {me: {user: 61001, role: reader, scope: workspace, runs: true}}": "without runs",
		"principals: {me: {user: 61001, role: reader, scope: folder}}":                                   "must be one of",
		`principals: {eng: {user: "%0", role: reader}}`:                                                  "root's group",
		`principals: {eng: {user: "%no-such-group", role: reader}}`:                                      "no such group",
		`principals: {a: {user: "%61500", role: reader}, b: {user: "%61500", role: reader}}`:             "also principal a",
		"operators: [\"%61500\"]\nprincipals: {eng: {user: \"%61500\", role: reader}}":                   "also in operators",
		bot + "auditors: [61001]":                                                                                  "also in auditors",
		bot + "gateway: {users: [61001]}":                                                                          "also in gateway.users",
		bot + "gateway: {users: [0]}":                                                                              "root is always",
		bot + "gateway: {url: https://g.example}":                                                                  "gateway.users",
		bot + "gateway: {url: http://g.example, users: [61009]}":                                                   "must use https",
		bot + "gateway: {url: https://g.example/path, users: [61009]}":                                             "no path",
		bot + "gateway:\n  actions_issuer:":                                                                        "has no value",
		bot + "approvers: {maya: {repos: []}}":                                                                     "empty list",
		bot + "approvers:\n  maya:\n    repos:":                                                                    "empty list",
		bot + "branches: {agent_prefix: []}":                                                                       "must not be empty",
		bot + "branches: {agent_prefix: [agent/, release/]}":                                                       "protected by",
		bot + "roles: {r: {limits: {max_git_cache_bytes: 5}}}":                                                     "share one cache",
		bot + "roles: {r: {limits: {max_files: 0}}}":                                                               "roles.r.limits.max_files",
		bot + "flow: {outsiders: hide}":                                                                            "flow.outsiders",
		remote + "principals: {ci: {role: reader, actions: {repos: [acme/web]}}}":                                  "actions.workflows",
		remote + "principals: {ci: {role: reader, actions: {repos: [acme/web], workflows: [agent.yml]}}}":          "one workflow file",
		remote + "principals: {ci: {user: 61001, role: reader, actions: {repos: [acme/web], workflows: [a.yml]}}}": "no OS user",
	} {
		if _, err := Parse("p.yaml", []byte(teamStart+text), loadCatalog); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}

func TestARoleInheritsTheRulesThatItLeavesOut(t *testing.T) {
	p := loadText(t, teamStart+`
principals: {a: {user: 61001, role: child}, b: {user: 61002, role: reader}}
paths: {deny_write: [top/], allow_write: [.vscode/]}
limits: {max_writes: 7, max_files: 9}
pull_requests: {allow_merge: true}
roles:
  parent: {paths: {deny_write: [parent/]}, limits: {max_writes: 0}, pull_requests: {force_draft: false}}
  child: {inherits: parent, paths: {deny_write: [child/], allow_write: []}, limits: {max_files: null}}
`)
	child, plain := p.For(p.Principals["a"].Role), p.For(p.Principals["b"].Role)
	wantLoaded(t, []int{child.Limits.MaxWrites, child.Limits.MaxFiles, plain.Limits.MaxWrites}, []int{0, 9, 7})
	wantLoaded(t, []PullRequests{child.PullRequests, plain.PullRequests}, []PullRequests{{AllowMerge: true}, {AllowMerge: true, ForceDraft: true}})
	for path, want := range map[string][2]bool{"top/a": {true, true}, "parent/a": {true, false}, "child/a": {true, false}, ".vscode/a": {true, false}} {
		_, forChild := child.Paths.WriteDeniedBy(path)
		_, forPlain := plain.Paths.WriteDeniedBy(path)
		wantLoaded(t, [2]bool{forChild, forPlain}, want)
	}
}

func TestAGroupCoversOnlyItsOrdinaryMembers(t *testing.T) {
	p := loadText(t, teamStart+`
principals: {eng: {user: "%61500", role: reader}, ops: {user: "%61501", role: reader}, lead: {user: 61001, role: reader}}
operators: [61002]
`)
	for _, c := range []struct {
		who  User
		want string
	}{
		{UserOf(61005, 61500), "eng"}, {UserOf(61001, 61500), "lead"}, {UserOf(61005, 61502), ""},
		{UserOf(61002, 61500), ""}, {UserOf(61005, 61500, 61501), ""}, {UserOf(0, 61500), ""},
	} {
		if got, _ := p.Identify(c.who); got.Name != c.want || c.want != "" && got.UID != c.who.UID {
			t.Errorf("uid %d in %v is %+v, want %q", c.who.UID, c.who.Groups(), got.Name, c.want)
		}
	}
}
