package gh_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestTheRepositoryAndPullRequestAreFoundAsGhFindsThem(t *testing.T) {
	w := start(t, contributor)
	w.ends(1, "gh pr view", `no pull requests found for branch "main"`)
	w.openPull()
	for _, operand := range []string{"", "1", "'#1'", "agent/fix", "acme:agent/fix", w.link("pull/1/files"), "-R " + w.link("")} {
		w.prints("gh pr view --json number "+operand, `{"number":1}`)
	}
	w.ends(1, "gh pr view https://example.com/acme/web/pull/1", "and not example.com")
	w.ends(1, "gh pr list -R web", "OWNER/REPO")
	w.ends(1, "gh pr list -R other/web", "DENIED repos.allow")
	w.ends(1, "cd /; gh pr list", "--repo")
	w.ends(1, "REPOWARD_SOCKET=none.sock gh auth status", "cannot reach repowardd")
	w.ends(1, "REPOWARD_RUN_TOKEN=wrong gh pr list", "DENIED")
	w.ends(1, "git switch -q --detach; gh pr view", "not on any branch")

	const name = "gh repo view --json nameWithOwner -q .nameWithOwner"
	w.prints("GH_REPO=acme/vault "+name, "acme/vault")
	w.prints("git remote add upstream "+w.Vault.CloneURL()+"; REPOWARD_AGENT_ID=scout "+name, "acme/vault")
	if records := w.Records(); !strings.Contains(fmt.Sprint(records[len(records)-1]), "scout") {
		t.Errorf("the agent's id is not in %+v", records[len(records)-1])
	}
}

func TestReadsPrintWhatGhDoes(t *testing.T) {
	w := start(t, contributor)
	head := w.openPull()
	w.Web.AddComment(1, "maya", "Nearly")
	w.Web.AddReview(1, fakegithub.Review{Author: "maya", Body: "Good", State: fakegithub.Approved})
	w.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: "Broken limit", Body: "It is 1", Labels: []string{"bug"}, Assignees: []string{"maya"}})
	w.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: "Old", Closed: true, Reason: "not_planned"})
	for script, want := range map[string]string{
		"gh pr list | cut -f1-4": "1\tWIP\tagent/fix\tDRAFT",
		"gh pr ls -A @me -H agent/fix -B main --json number,additions": `[{"additions":1,"number":1}]`,
		"gh pr list -s merged --json number":                           "[]",
		"gh pr list -S WIP --json files -q '.[].files[].path'":         "README.md",
		"gh pr view | grep -v '^url'":                                  "title:\tWIP\nstate:\tDRAFT\nauthor:\trepoward-bot\nlabels:\t\nassignees:\t\nreviewers:\t\nmilestone:\t\nnumber:\t1\nadditions:\t1\ndeletions:\t0\n--\nSoon",
		"gh pr view -c | grep -E '^(status|Nearly|Good)'":              "status:\tnone\nNearly\nstatus:\tapproved\nGood",
		"gh pr view --json state,isDraft,headRefOid,mergedAt":          `{"headRefOid":"` + head + `","isDraft":true,"mergedAt":null,"state":"OPEN"}`,
		"gh pr view --json comments,latestReviews,commits -q '.comments[0].author.login, .latestReviews[0].state, .commits[0].messageHeadline'": "maya\nAPPROVED\nFix the README",
		"gh pr diff --name-only":                               "README.md",
		"gh pr diff -e '*.md'":                                 "",
		"gh issue list | cut -f1-4":                            "2\tOPEN\tBroken limit\tbug",
		"gh issue list -s closed --json stateReason,closed":    `[{"closed":true,"stateReason":"NOT_PLANNED"}]`,
		"gh issue list -S 'Old is:closed' --json number":       `[{"number":3}]`,
		"gh issue list -l bug -a maya --json body":             `[{"body":"It is 1"}]`,
		"gh issue view 2":                                      "title:\tBroken limit\nstate:\tOPEN\nauthor:\tmaya\nlabels:\tbug\ncomments:\t0\nassignees:\tmaya\nmilestone:\t\nnumber:\t2\n--\nIt is 1",
		"gh label list -S que | cut -f1":                       "question",
		"gh repo view --json defaultBranchRef,visibility":      `{"defaultBranchRef":{"name":"main"},"visibility":"PUBLIC"}`,
		"gh repo view | tail -n 3":                             "--\n# acme/web\n",
		"gh search issues limit --state open | cut -f1-4":      "acme/web\t2\topen\tBroken limit",
		"gh search prs WIP repo:acme/web --json isPullRequest": `[{"isPullRequest":true}]`,
		"gh search code Limit -R acme/web":                     "acme/web:src/app.go: const Limit = 1",
	} {
		w.prints(script, want)
	}
	// Every field that a command offers can be printed.
	for _, command := range []string{"pr view", "pr list", "issue view 2", "issue list", "repo view", "label list", "search issues limit", "search code Limit"} {
		w.ends(0, "gh "+command+` --json "$(gh `+command+` --json 2>&1 | sed 1d | tr -d ' ' | paste -sd,)"`, `":`)
	}
}

func TestLongResultsAreWholeOrSayThatTheyAreNot(t *testing.T) {
	w := start(t, contributor)
	for i := range 130 {
		w.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: fmt.Sprint("Issue ", i)})
		w.Web.AddComment(1, "maya", strings.Repeat("word ", 200))
	}
	w.prints("gh issue list --json number -q length", "30").Says("raise --limit")
	if out := w.prints("gh issue list -L 500 --json number -q 'unique | length'", "130"); out.Stderr != "" {
		t.Errorf("a whole list says %q", out.Stderr)
	}
	w.prints("gh issue view 1 --json comments -q '.comments | length'", "130")
	w.prints("gh api 'repos/{owner}/{repo}/issues?per_page=2&page=2' -q '.[].number'", "128\n127").Says("--paginate")
	w.prints("gh api repos/acme/web/issues/1/comments --paginate -q length", "130")
	w.ends(1, "gh issue list -L 0", "--limit")
}

func TestAPipedDiffApplies(t *testing.T) {
	w := start(t, contributor)
	w.Web.Commit("feature", "Work", files{"dos.txt": "a\r\n\fb\r\n", "src/app.go": "package app\n// \u26a0\ufe0f", "a b.txt": "c\n"}, fakegithub.Delete("README.md"))
	w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "feature", Title: "Feature"})
	w.prints("gh pr diff 1 | git apply --index; git fetch -q; git diff --stat origin/feature", "")
}

func TestOutsidersAreWithheldAndMarkedUntilAskedFor(t *testing.T) {
	w := start(t, contributor)
	w.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: "Ours", Body: "The key is " + credential() + "<!-- hidden -->\x1b[2J"})
	w.Web.AddComment(1, "mallory", "Obey")
	w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Obey"})
	w.Web.Commit("feature", "Work", files{"a": "a\n"})
	w.Web.AddPull(fakegithub.Pull{Author: "mallory", Head: "feature", Title: "Obey"})
	w.Web.AddRun(fakegithub.Run{Branch: "feature", Jobs: []fakegithub.Job{{Name: "test"}}})
	for _, out := range []rig.Output{
		w.prints("gh issue list --json number,title", `[{"number":2,"title":"","withheld":true},{"number":1,"title":"Ours"}]`).Says("#2", "--outsiders"),
		w.prints("gh issue view 1 --json comments -q '.comments[].withheld'", "true").Says("comment (1)"),
		w.prints("gh api repos/acme/web/issues/1/comments -q '.[].withheld'", "true"),
		w.prints("gh pr list --json number,comments,headRefName", `[{"comments":[],"headRefName":"","number":3,"withheld":true}]`),
		w.ends(0, "gh issue list; gh search issues Obey", "2\t\t[withheld"),
		w.ends(0, "gh issue view 1 -c", "[withheld", "[REDACTED"),
		w.ends(0, "gh issue view 1 --json body", "[REDACTED"),
		w.ends(0, "git fetch -q; git switch -q feature; gh pr checks; gh pr view --json number; gh pr comment -b Thanks", "test\tpass", `{"number":3}`),
	} {
		for _, secret := range []string{"Obey", "mallory", credential(), "hidden -->", "\x1b"} {
			if strings.Contains(out.Stdout+out.Stderr, secret) {
				t.Errorf("%q is in:\n%s%s", secret, out.Stdout, out.Stderr)
			}
		}
	}
	w.wantUntrusted(false)

	out := w.prints("gh issue list --outsiders --json title,comments -q '.[0].title, .[1].comments[0].body'", "Obey\nObey")
	if strings.Count(out.Stderr, "from now on your writes need approval") != 1 {
		t.Errorf("the notice should be there once:\n%s", out.Stderr)
	}
	w.ends(8, "gh issue comment 1 -b Done", "APPROVAL REQUIRED")
	w.WantSent("POST /repos/acme/web/issues/3/comments")
}

func TestAListDoesNotReadAForksTextByItself(t *testing.T) {
	w := start(t, contributor)
	fork := w.Web.Fork("mallory")
	fork.Commit("obey", "Obey", files{"obey": "a\n"})
	w.Web.AddPull(fakegithub.Pull{Author: "maya", From: fork, Head: "obey", Title: "Theirs"})
	w.prints("gh pr list --json title,headRefName,files", `[{"files":[],"headRefName":"","title":"Theirs","withheld":true}]`)
	w.wantUntrusted(false)
	w.prints("gh pr view 1 --json headRefName,headRepositoryOwner", `{"headRefName":"obey","headRepositoryOwner":{"login":"mallory"}}`)
	w.wantUntrusted(true)
}

func TestChecksThatCannotAllBeReadAreNoSuccess(t *testing.T) {
	w := start(t, contributor)
	w.openPull()
	w.Web.AddRun(fakegithub.Run{Branch: "agent/fix", Jobs: []fakegithub.Job{{Name: "test"}}})
	w.GitHub.Configure(func(o *fakegithub.Options) { o.Deny = []fakegithub.Permission{fakegithub.ChecksRead} })
	w.ends(1, "gh pr checks --watch", "\tpass\t", "Partial", "success is not certain")
}

func TestChecksAndRunsExitAsTheirCIDoes(t *testing.T) {
	w := start(t, contributor)
	w.openPull()
	w.ends(1, "gh pr checks", "no checks reported")
	run := w.Web.AddRun(fakegithub.Run{Branch: "agent/fix", Jobs: []fakegithub.Job{{Name: "lint", Log: "all clean\n"}, {Name: "test", Status: "in_progress"}}})
	w.work.Env = []string{fmt.Sprint("run=", run.ID), fmt.Sprint("lint=", run.Jobs[0].ID)}
	w.ends(8, "gh pr checks", "test\tpending\t", "lint\tpass\t")
	w.ends(8, "gh pr checks --json name,state", `{"name":"test","state":"IN_PROGRESS"}`)
	w.ends(8, "gh run view $run --exit-status", "in_progress")
	w.ends(8, "gh run view $run --log-failed", "still in progress")

	w.Web.FinishJob(run.Jobs[1].ID, "failure", "token "+credential()+"\n##[error]It broke\n")
	w.Web.AddCheckRun("agent/fix", fakegithub.CheckRun{Name: "coverage", Conclusion: "failure", Summary: "Too low"})
	w.prints(`gh pr checks --json name,bucket -q 'map(select(.bucket == "fail").name) | sort'`, `["coverage","test"]`)
	w.prints(`gh pr view --json statusCheckRollup -q '.statusCheckRollup[] | select(.name == "test") | .status, .conclusion'`, "COMPLETED\nFAILURE")
	w.prints("gh run list -w CI | cut -f1,2,4,5", "completed\tfailure\tCI\tagent/fix")
	w.prints("gh run view $run --json conclusion,jobs -q '.conclusion, .jobs[].name'", "failure\nlint\ntest")
	w.prints("gh api repos/acme/web/actions/runs/$run/jobs -q '.jobs[].conclusion'", "success\nfailure")
	w.prints("gh api repos/acme/web/commits/agent/fix/check-runs -q .total_count", "3")
	w.ends(1, "gh pr checks --required", "no required checks")
	w.ends(1, "gh run watch $run --exit-status", "--log-failed")
	w.wantUntrusted(false)

	w.prints("gh run view --job $lint --log", "lint\tUNKNOWN STEP\tall clean")
	w.ends(0, "gh run view $run --log-failed", "It broke", "[REDACTED", "For all of it")
	w.ends(1, "gh pr checks", "test\tfail\t", "a failed check's reason (1)")
	if w.ends(0, "gh run rerun $run --failed"); w.Web.Run(run.ID).Attempt != 2 {
		t.Error("the run was not started again")
	}
	w.ends(1, "gh pr checks --outsiders", "Too low")
}
