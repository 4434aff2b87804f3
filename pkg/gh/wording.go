package gh

import (
	"errors"
	"strings"
)

// The daemon's words for causes that share a rule with others.
const (
	saysNoBranch  = "does not exist. Use github_propose_change, or create the branch first; a dry run does not create it."
	saysNoComment = "has written no comment"
)

func refusedWith(err error, words string) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && strings.Contains(r.GetText(), words)
}

// rewordings are pairs: the daemon's advice, which names tools and their arguments, and the same for gh.
// A rule of the policy keeps its tool's name, since that is what an operator would change.
var rewordings = []string{
	"call wait_for_approval or repeat the identical call", "run the same command again",
	"pass trusted_only: false", "add --outsiders",
	"with trusted_only: false", "with --outsiders",
	"; trusted_only withholds such text", "",
	"github_get_repo lists the labels", "`gh label list` lists the labels",
	"when ci_get_status shows", "when `gh run view` shows",
	"edit it with github_update_pull_request", "edit it with `gh pr edit`",
	"this tool closes only issues. github_update_pull_request closes", "not an issue. `gh pr close` closes",
	"is a draft. Ask a person to mark it ready.", "is a draft. Use `gh pr ready` first.",
	"Comment without edit_last.", "Leave out --edit-last, or add --create-if-none.",
	"Add state: open to reopen it.", "Use `gh pr reopen` first.",
	"read them with github_get_file at the head", "read them after `gh pr checkout`",
	"read those with github_get_file", "search those with `git grep`",
	"Preview the whole change with github_propose_change.", "Preview the commits with `git push --dry-run`.",
	saysNoBranch, "does not exist. Push it first.",
}

var inGhTerms = strings.NewReplacer(rewordings...)
