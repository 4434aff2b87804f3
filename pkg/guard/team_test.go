package guard_test

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

func TestEachOfSeveralPrefixesMakesAnAgentBranch(t *testing.T) {
	w := guardtest.Start(t, "branches: {agent_prefix: [agent/, bot/]}")
	create := func(branch string) guardtest.Result {
		return w.Call("github_create_branch", w.Web, args{"branch": branch})
	}
	create("bots/x").Denied(policy.RuleAgentPrefix).Says("agent/", "bot/")
	w.WantSent()
	create("agent/x").Allowed()
	readJob(w.Agent, w.Web, fakegithub.Run{Actor: "maya"})
	create("bot/x").Allowed()
}

func TestARolesRulesHoldForItAlone(t *testing.T) {
	w := guardtest.Start(t,
		"principals: {agent: {user: 41001, role: writer}, other: {user: 41002, role: maintainer}}",
		`paths: {deny_write: ["legal/**"]}`,
		`roles:
  base:
    inherits: maintainer
    paths: {deny_write: ["src/**"], deny_read: [README.md]}
    limits: {max_files: 1}
  writer:
    inherits: base
    paths: {deny_write: ["build/**"]}
    limits: {max_writes: 1}
    pull_requests: {force_draft: false, allow_merge: false, allowed_bases: [docs]}`)
	w.Web.SetBranch("docs", "main")
	other := w.As(guardtest.OtherUID)
	propose := func(agent *guardtest.Agent, branch, base string, paths ...string) guardtest.Result {
		var items []args
		for _, path := range paths {
			items = append(items, args{"path": path, "content": "x\n"})
		}
		return agent.Call("github_propose_change", w.Web, args{"branch": branch, "base": base, "title": "Change", "files": items})
	}
	for _, path := range []string{"legal/a.md", "src/a.md", "build/a.md", ".github/workflows/a.yml"} {
		propose(w.Agent, "agent/a", "docs", path).Denied(policy.RuleDenyWrite)
	}
	readme(w.Agent, w.Web).Denied(policy.RuleDenyRead)
	propose(w.Agent, "agent/a", "docs", "a.md", "b.md").Denied(policy.RuleMaxFiles)
	propose(w.Agent, "agent/a", "main", "a.md").Denied(policy.RuleAllowedBases)
	w.Call("github_merge_pull_request", w.Web, args{"number": ownPull(w.Web), "head_sha": w.Web.Head("feature")}).Denied(policy.RuleAllowMerge)
	propose(other, "agent/b", "main", "legal/a.md").Denied(policy.RuleDenyWrite)
	w.WantSent()

	w.Call("describe_permissions", nil, nil).Says("src/**", "build/**", "legal/**", "1 of 1").Omits("drafts")
	other.Call("describe_permissions", nil, nil).Says("legal/**", "25 of 25").Omits("src/**")
	w.Call("github_propose_change", w.Web, args{"branch": "agent/a", "base": "docs", "title": "Change", "files": oneFile("a.md", "a\n")}).Allowed()
	w.Comment(w.Web, "One more").Denied(policy.RuleMaxWrites)
	readme(other, w.Web).Allowed()
	propose(other, "agent/b", "main", "src/a.md", "build/a.md").Allowed()
	other.Comment(w.Web, "One more").Allowed()
	if pulls := w.Web.Pulls(); len(pulls) != 3 || pulls[1].Draft || !pulls[2].Draft {
		t.Errorf("the pull requests are %+v", pulls)
	}
}

func TestAHeldCallIsApprovedUnderItsOwnRolesRules(t *testing.T) {
	principals := "principals: {agent: {user: 41001, role: writer}}"
	w := guardtest.Start(t, principals, "roles: {writer: {inherits: contributor}}")
	distrust(w, w.Agent)
	held := w.Call("github_propose_change", w.Web, proposal(workBranch)).Held(policy.RuleUntrusted)
	w.Reload(principals, `roles: {writer: {inherits: contributor, paths: {deny_write: ["src/**"]}}}`)
	w.Approve(held).Denied(policy.RuleDenyWrite)
	w.WantSent()
}

func TestDescribePermissionsSaysWhatAReadWouldCost(t *testing.T) {
	w := guardtest.Start(t)
	describe := func() guardtest.Result { return w.Call("describe_permissions", nil, nil).Allowed() }
	describe().Says("trusted_only: false", "own CI", "non-public").Omits(".github/workflows", ".env", "id_rsa")
	readJob(w.Agent, w.Web, fakegithub.Run{Actor: "maya"})
	describe().Says("limited to acme/web", "agent branches", "slash command").Omits(marker)
	distrust(w, w.Agent)
	describe().Says("your writes need approval").Omits("limited to", marker)
}
