package gh

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	askAPerson   = "Ask a person to do it."
	noLogin      = "No login is needed: repowardd holds the credential, and `gh auth status` shows what you may do."
	giveTheText  = "Nothing prompts. Give the text with --body or --body-file."
	commentOnIt  = "Say it in a comment, with `gh issue comment`, or ask a person."
	defaultMerge = "The commit is worded by the repository's settings, from the pull request. Change that with `gh pr edit`."
)

// insteadOfCommand says what to do in place of gh's other commands.
var insteadOfCommand = map[string]string{
	"auth":             noLogin,
	"browse":           "For an address, use `gh pr view --json url` or `gh repo view --json url`.",
	"issue develop":    "Use `git switch -c`, and `git push`.",
	"issue reopen":     commentOnIt,
	"issue status":     "Use `gh issue list`.",
	"label":            "Only existing labels can be used; `gh label list` shows them.",
	"pr status":        "Use `gh pr view` and `gh pr checks` for this branch, or `gh pr list`.",
	"pr update-branch": "Use `git pull origin BASE`, and `git push`.",
	"release":          "Tags can be read with `git fetch --tags`. For anything else, ask a person.",
	"repo fork":        "No fork is needed: push an agent branch to the repository itself.",
	"repo list":        "`gh auth status` shows the repositories that you may use.",
	"repo set-default": "Set GH_REPO, or pass --repo.",
	"repo sync":        "Use `git pull`.",
	"run download":     "Artifacts cannot be read. For a log, use `gh run view --log-failed`.",
	"search commits":   "Use `git log --grep`.",
	"status":           "Use `gh issue list` and `gh pr list`.",
	"workflow":         "For workflows' results, use `gh run list`. Their files are in .github/workflows.",
	"workflow run":     "Workflows cannot be started by hand. Push a commit, use `gh run rerun --failed`, or ask a person.",
}

// insteadOfFlag does the same for flags, of one command or of all.
var insteadOfFlag = map[string]string{
	"--editor": giveTheText, "-e": giveTheText,
	"--template": "Use --json with --jq.",
	"--web":      "No browser is opened. For an address, use --json url.", "-w": "No browser is opened. For an address, use --json url.",
	"--assignee": askAPerson, "--add-assignee": askAPerson, "--remove-assignee": askAPerson,
	"--milestone": askAPerson, "--project": askAPerson, "--add-project": askAPerson,

	"auth status --show-token":    noLogin,
	"issue create --template":     giveTheText,
	"issue edit --body":           "Only an issue's labels can be changed. " + commentOnIt,
	"issue edit --body-file":      "Only an issue's labels can be changed. " + commentOnIt,
	"issue edit --title":          "Only an issue's labels can be changed. " + commentOnIt,
	"pr create --template":        giveTheText,
	"pr diff --patch":             "Leave it out for the diff, or use `gh pr checkout` and `git format-patch`.",
	"pr edit --base":              "Close the pull request, and open another with `gh pr create --base`.",
	"pr merge --admin":            "The repository's rules are never bypassed. Merge without it.",
	"pr merge --auto":             "It would merge commits that nobody has approved. Use `gh pr checks --watch`, and then `gh pr merge`.",
	"pr merge --body":             defaultMerge,
	"pr merge --subject":          defaultMerge,
	"pr ready --undo":             "A pull request cannot be made a draft again. " + askAPerson,
	"run rerun --job":             "Use `gh run rerun RUN --failed`.",
	"pr review --approve":         "Only a person can approve. Use `gh pr review --comment`.",
	"pr review --request-changes": "Use `gh pr review --comment`, and say what must change.",
	"search code --owner":         "A search covers one repository. Use --repo.",
	"search issues --owner":       "A search covers one repository. Use --repo.",
	"search prs --owner":          "A search covers one repository. Use --repo.",
}

// insteadOfField does the same for JSON fields.
var insteadOfField = map[string]string{
	"closingIssuesReferences": ". Look for them in body.",
	"reviewDecision":          ". Use latestReviews and mergeStateStatus.",
	"reviewThreads":           ". Use `gh api repos/{owner}/{repo}/pulls/N/comments`.",
}

func unsupportedCommand(parent *cobra.Command, args []string) error {
	words := append(strings.Fields(parent.CommandPath())[1:], args...)
	if words = words[:min(len(words), 2)]; len(words) == 2 && strings.HasPrefix(words[1], "-") {
		words = words[:1]
	}
	var supported []string
	for _, cmd := range parent.Commands() {
		supported = append(supported, cmd.Name())
	}
	name := strings.Join(words, " ")
	return fmt.Errorf("`gh %s` is not supported by repoward. %s\nThe commands of `%s`: %s", name,
		cmp.Or(insteadOfCommand[name], insteadOfCommand[words[0]], "Use one of those below, or ask a person."), parent.CommandPath(), strings.Join(supported, ", "))
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok && missing.GetFlag().Name == "json" {
		return errNoFields(cmd)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	flag := "--" + unknown.GetSpecifiedName()
	if unknown.GetSpecifiedShortnames() != "" {
		flag = flag[1:]
	}
	path := strings.TrimPrefix(cmd.CommandPath(), "gh ")
	return fmt.Errorf("`%s %s` is not supported by repoward. %s\n%s", cmd.CommandPath(), flag,
		cmp.Or(insteadOfFlag[path+" "+flag], insteadOfFlag[flag], "Use the flags below."), cmd.UsageString())
}
