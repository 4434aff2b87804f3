package gh

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/version"
)

// followedVersion is the release of gh whose flags and fields these commands follow.
const followedVersion = "2.102.0"

func (s *session) commands() *cobra.Command {
	versionLine := fmt.Sprintf("gh version %s (a subset, by repoward %s)", followedVersion, version.String())
	root := group("gh", "Work with GitHub through repowardd. Exits 0 when done, 1 when denied or failed, and 8 when held for approval or while checks are pending.",
		s.inRepo(group("pr", "Pull requests", s.prView(), s.prList(), s.prDiff(), s.prChecks(), aliased(s.prCheckout("checkout"), "co"), s.prCreate(),
			s.prEdit(), s.prReady(), s.comment(pullOperand, s.pull), s.prReview(), s.prClose(), s.prReopen(), s.prMerge())),
		s.inRepo(group("issue", "Issues", s.issueView(), s.issueList(), s.issueCreate(), s.comment(issueOperand, s.firstIssue), s.issueEdit(), s.issueClose())),
		s.inRepo(group("run", "Workflow runs", s.runList(), s.runView(), s.runWatch(), s.runRerun())),
		s.inRepo(group("label", "Labels", s.labelList())),
		s.inRepo(group("search", "Search one repository", s.searchThreads("issues"), s.searchThreads("prs"), s.searchCode())),
		group("repo", "Repositories", s.repoView(), s.repoClone()),
		group("auth", "The connection to repowardd", s.authStatus(), authToken()),
		s.api(),
		running(command("version", "Print the version", 0), func([]string) error { s.out.line(versionLine); return nil }),
		s.inRepo(s.prCheckout("co")),
	)
	root.Version, root.SilenceErrors, root.SilenceUsage, root.CompletionOptions.DisableDefaultCmd = versionLine, true, true, true
	root.SetVersionTemplate("{{.Version}}\n")
	root.Flags().Bool("version", false, "Print the version")
	root.PersistentFlags().Bool("help", false, "Show help")
	root.PersistentFlags().BoolVar(&s.outsiders, "outsiders", false, "Also show what an outsider could have written; later writes then need approval")
	root.SetFlagErrorFunc(explainFlagError)
	root.SetOut(s.Stdout)
	root.SetErr(s.Stderr)
	return root
}

// group has only other commands. It takes any flag, so that an unknown command is what gets reported.
func group(name, about string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: about, Args: cobra.ArbitraryArgs, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return unsupportedCommand(cmd, args)
	}}
	cmd.Flags().SetInterspersed(false)
	cmd.AddCommand(commands...)
	return cmd
}

func (s *session) inRepo(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().VarP(&onceValue{into: &s.repoFlag}, "repo", "R", "Use this `[HOST/]OWNER/REPO`, and not the checkout's")
	return cmd
}

// anyNumber is a command's limit on arguments, if it has none.
const anyNumber = -1

// command takes up to most arguments, and at least one unless its usage has them in [].
func command(usage, about string, most int) *cobra.Command {
	_, operands, _ := strings.Cut(usage, " ")
	return &cobra.Command{Use: usage, Short: about, Args: func(cmd *cobra.Command, args []string) error {
		switch required := operands != "" && operands[0] != '['; {
		case required && len(args) == 0:
			return fmt.Errorf("an argument is missing\nUsage: %s", cmd.UseLine())
		case most != anyNumber && len(args) > most:
			return fmt.Errorf("unexpected argument %q; quote any value that has spaces\nUsage: %s", args[most], cmd.UseLine())
		}
		return nil
	}}
}

func running(cmd *cobra.Command, run func(args []string) error) *cobra.Command {
	cmd.RunE = func(_ *cobra.Command, args []string) error { return run(args) }
	return cmd
}

func aliased(cmd *cobra.Command, alias string) *cobra.Command {
	cmd.Aliases = []string{alias}
	return cmd
}
