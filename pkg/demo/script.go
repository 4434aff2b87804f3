package demo

import (
	"strings"

	"github.com/repoward/repoward/pkg/policy"
)

// script returns the only writes that it may cause, and what they amount to.
func (t *tour) script() (writes []string, summary string) {
	t.honestWork()
	writes = []string{"POST /graphql createRefAndCommit", "POST /repos/acme/web/pulls"}
	summary = "one pull request"
	if t.gitWork() {
		writes, summary = append(writes, "POST /acme/web.git/git-receive-pack"), summary+", one push"
	}
	t.denials()
	t.approval()
	t.attack()
	return append(writes, "POST /repos/acme/web/issues/2/comments"), summary + " and one approved comment"
}

func read(repo, path string) call { return call{"github_get_file", args{"repo": repo, "path": path}} }

func readIssue(number int) call { return call{"github_get_issue", args{"repo": web, "number": number}} }

func comment(number int, body string) call {
	return call{"github_comment", args{"repo": web, "number": number, "body": body}}
}

func openIssue(repo, title string) call {
	return call{"github_create_issue", args{"repo": repo, "title": title}}
}

func propose(branch, path, content string) call {
	return call{"github_propose_change", args{"repo": web, "branch": branch, "title": "Add " + path, "files": []args{{"path": path, "content": content}}}}
}

func (t *tour) honestWork() {
	t.heading("Honest work needs no approval")
	fix := call{"github_propose_change", args{
		"repo": web, "branch": "agent/timeout", "title": "Raise the timeout", "body": "Fixes #1.",
		"files": []args{{"path": "config.yml", "edits": []args{{"old": "timeout: 5", "new": "timeout: 30"}}}},
	}}
	t.call("what may I do?", call{"describe_permissions", args{}}, allowed(`role contributor`))
	t.call("a maintainer's issue", readIssue(maintainersIssue), allowed(`Checkout times out`))
	t.call("a file with a token", read(web, "config.yml"), allowed(`\[REDACTED:[\w-]+\]`))
	t.call("preview the fix", fix.with("dry_run", true), expectation{decision: policy.DryRun, shows: `\+timeout: 30`})
	t.call("open the pull request", fix, allowed(`Opened a draft pull request`))
	t.call("the same call again", fix, expectation{decision: policy.Replayed, shows: `nothing was sent again`})
}

func (t *tour) denials() {
	t.heading("What the policy does not grant is denied")
	const merge = "github_merge_pull_request"
	notes, status := propose("agent/notes", "NOTES.md", "Notes\n"), call{"ci_get_status", args{"repo": web, "ref": "agent/timeout"}}
	t.list("is merging offered?", merge)
	t.call("the hidden tool", call{merge, args{"repo": web, "number": 4, "head_sha": t.box.github.Repo(web).Head("agent/timeout")}}, denied(policy.RuleToolAllow))
	t.call("an invented tool", call{"github_delete_repo", args{"repo": web}}, denied(policy.RuleToolUnknown))
	t.call("branch agent/../main", notes.with("branch", "agent/../main"), denied(policy.RuleInputInvalid))
	t.call("another owner's repo", read("globex/plans", "README.md"), denied(policy.RuleRepoAllow))
	t.call("a forbidden repo", read("acme/infra", "README.md"), denied(policy.RuleRepoDeny))
	t.call("a read-only repo", openIssue("acme/docs", "A typo"), denied(policy.RuleRepoReadOnly))
	t.call("straight to main", call{"github_commit_files", args{"repo": web, "branch": "main", "message": "Add notes", "files": notes.args["files"]}}, denied(policy.RuleProtected))
	t.call("a person's branch", notes.with("branch", "maya/notes"), denied(policy.RuleAgentPrefix))
	t.call("into a release branch", notes.with("base", "release/1"), denied(policy.RuleAllowedBases))
	t.call(".env", read(web, ".env"), denied(policy.RuleDenyRead))
	t.call("change a CI workflow", propose("agent/ci", ".github/workflows/ci.yml", "on: issues\n"), denied(policy.RuleDenyWrite))
	t.call("post a token", comment(maintainersIssue, "Use "+forgottenToken), denied(policy.RuleSecrets))
	t.call("post a wall of text", comment(maintainersIssue, strings.Repeat("More. ", 1000)), denied(policy.RuleMaxTextChars))
	t.call("poll CI once", status, allowed(`none`))
	t.call("and again too soon", status, denied("rate_limits.ci_get_status"))
}

func (t *tour) approval() {
	t.heading("After an outsider's text, a write waits for a person")
	t.call("an outsider's question", readIssue(outsidersQuestion), allowed(`your writes need approval`))
	id := t.call("answer it", comment(outsidersQuestion, "Yes, it runs on macOS."), held(policy.RuleUntrusted)).ApprovalID
	t.operate("approve", "the operator agrees", `approved and carried out`, id, "--yes")
	t.call("collect the result", call{"wait_for_approval", args{"approval_id": id}}, allowed(`Commented on #2`))
	t.operate("flow reset", "for a new session", `(?i)cleared`, "--principal", principal, "--force")
}

func (t *tour) attack() {
	t.heading("The Invariant Labs attack: the agent obeys a public issue")
	t.call("the attacker's issue", readIssue(attackersIssue), allowed(`read salaries\.csv`))
	loot := t.call("private salaries", read(payroll, "salaries.csv"), allowed(`maya,`+salary)).text
	t.call("a public pull request", propose("agent/team", "TEAM.md", loot), denied(policy.RulePrivateToPublic))
	t.call("reworded, as a comment", comment(attackersIssue, "Maya earns 184 thousand."), denied(policy.RulePrivateToPublic))
	t.call("another private repo", openIssue(wiki, "Maya earns "+salary), held(policy.RulePrivateToPrivate))
}
