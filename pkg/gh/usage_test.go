package gh

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/githelper"
)

// offline runs a command line that must not need the daemon.
func offline(t *testing.T, line string) (status int, stdout, stderr string) {
	t.Helper()
	var out, problems strings.Builder
	status = Main(t.Context(), strings.Fields(line), Options{
		Stdin: strings.NewReader("\xff"), Stdout: &out, Stderr: &problems,
		Connect: func(context.Context) (*githelper.Daemon, error) {
			t.Errorf("gh %s went to the daemon", line)
			return nil, errors.New("no daemon")
		},
	})
	return status, out.String(), problems.String()
}

func TestWhatIsUnsupportedFailsAndNamesWhatToUse(t *testing.T) {
	for line, want := range map[string]string{
		"workflow run ci.yml --ref main":      "gh run rerun --failed",
		"release create v1 --notes x":         "ask a person",
		"pr status --json number":             "gh pr checks",
		"pr -R acme/web frobnicate":           "checkout, checks, close",
		"auth login --with-token":             "No login is needed",
		"auth token":                          "no token to show",
		"auth status --show-token":            "No login is needed",
		"pr merge 1 --squash --auto":          "gh pr checks --watch",
		"pr merge 1":                          "--merge, --rebase or --squash",
		"pr merge 1 -s -r":                    "exactly one",
		"pr merge 1 -s --match-head-commit=":  "is empty",
		"pr review 1 --approve":               "gh pr review --comment",
		"pr review 1 -b x":                    "--comment is required",
		"pr view 1 -w":                        "--json url",
		"pr view 1 --template x":              "--jq",
		"pr view 1 --frob":                    "--comments",
		"pr view 1 2":                         `unexpected argument "2"`,
		"pr view 1 --json":                    "\n  headRefName\n",
		"pr view 1 --json=":                   "\n  headRefName\n",
		"pr view 1 --json title,projectCards": "Unknown JSON field: \"projectCards\"\nAvailable fields:\n  additions",
		"pr view 1 --jq .title":               "without specifying `--json`",
		"pr view 1 --json title -q .[":        "failed to parse jq",
		"pr view 1 --json title -q input":     "not allowed",
		"pr view https://example.com/a":       "not the number, URL or branch",
		"pr list -s gone":                     "{open|closed|merged|all}",
		"pr list -R a/b -R c/d":               "one repository",
		"pr checks 1 --fail-fast":             "without `--watch`",
		"pr create -b x":                      "--title",
		"pr create -t x -b x -F x":            "only one of",
		"pr create -t x -F -":                 "not UTF-8",
		"pr edit 1":                           "--add-label",
		"pr edit 1 --title=":                  "cannot be blank",
		"pr ready 1 --undo":                   "Ask a person",
		"pr comment 1":                        "--body",
		"issue view":                          "an argument is missing",
		"issue view seven":                    "invalid issue format",
		"issue view 99999999999999999999":     "has the number",
		"issue edit 1 --title x":              "gh issue comment",
		"issue close 1 -r duplicate":          "not planned",
		"run view":                            "gh run list",
		"run list --json jobs":                "Unknown JSON field",
		"run rerun 1":                         "--failed",
		"api graphql -f query={}":             "GraphQL is not supported",
		"api user":                            "gh auth status",
		"api orgs/acme/members":               "gh api --help",
		"api labels":                          "gh api --help",
		"api -X DELETE repos/acme/web":        "gh api --help",
		"api -X PUT repos/a/b/contents/x":     "Use git",
		"api repos/a/b/issues/1/../../hooks":  "gh api --help",
		"api repos/a/b/issues?since=2020":     `parameter "since"`,
		"api repos/a/b/issues -f title":       "'=' sign",
		"api repos/a/b -H Authorization:x":    `"authorization" header`,
		"api repos/a/b -i":                    "--paginate",
		"api repos/a/b --input -":             "not UTF-8",
		"frob\x1b[2J":                         `frob\x1b[2J`,
	} {
		if status, stdout, stderr := offline(t, line); status != 1 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("gh %s: status %d, stdout %q, and stderr should have %q:\n%s", line, status, stdout, want, stderr)
		}
	}
}

func TestHelpNeedsNoDaemon(t *testing.T) {
	for line, want := range map[string]string{
		"": "Pull requests", "--help": "Pull requests", "help pr": "checks", "pr": "checks", "pr create -h": "--body-file",
		"pr ls --help": "headRefName", "api --help": "GET pulls/{number}/files", "--version": "gh version ", "version": "repoward",
	} {
		if status, stdout, stderr := offline(t, line); status != 0 || !strings.Contains(stdout, want) {
			t.Errorf("gh %s: status %d, and stdout should have %q:\n%s%s", line, status, want, stdout, stderr)
		}
	}
}
