package gh

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func deleteFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("delete-branch", "d", false, "Then delete the branch on GitHub. A local one stays")
}

func (s *session) prMerge() *cobra.Command {
	cmd := command("merge"+pullOperand, "Merge a pull request. It always needs approval", 1)
	methods := map[string]*bool{}
	for _, method := range []string{"merge", "rebase", "squash"} {
		methods[method] = cmd.Flags().BoolP(method, method[:1], false, "Use the method "+method)
	}
	expected := cmd.Flags().String("match-head-commit", "", "Merge only if the head is this `SHA`")
	deleteBranch := deleteFlag(cmd)
	return running(cmd, func(args []string) error {
		var chosen []string
		for method, given := range methods {
			if *given {
				chosen = append(chosen, method)
			}
		}
		if len(chosen) != 1 {
			return errors.New("exactly one of --merge, --rebase or --squash is required")
		} else if *expected == "" && cmd.Flags().Changed("match-head-commit") {
			return errors.New("--match-head-commit is empty")
		}
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		sha, _, err := s.head(t)
		if err != nil {
			return err
		}
		return s.finish(t, *deleteBranch, step{"github_merge_pull_request", t.with(object{"head_sha": cmp.Or(*expected, sha), "method": chosen[0]})})
	})
}

func (s *session) prClose() *cobra.Command {
	cmd := command("close {<number> | <url> | <branch>}", "Close a pull request", 1)
	comment, deleteBranch := commentFlag(cmd), deleteFlag(cmd)
	return running(cmd, func(args []string) error {
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		return s.finish(t, *deleteBranch, t.thenComment(t.update(object{"state": "closed"}), *comment)...)
	})
}

// finish merges or closes a pull request. Its branch is deleted only once that is done.
func (s *session) finish(t thread, deleteBranch bool, steps ...step) error {
	if !deleteBranch {
		return s.writeAll(t.repo, steps...)
	}
	sha, pull, err := s.head(t)
	if err != nil {
		return err
	} else if pull == nil || pull.FromFork {
		return fmt.Errorf("the branch of #%d is a fork's, or its name is withheld. Leave out --delete-branch", t.number)
	}
	if err := s.writeAll(t.repo, steps...); errors.Is(err, exitPending) {
		s.say("The branch stays until you run the same command again, after the approval.")
		return err
	} else if err != nil {
		return err
	}
	s.say("A local branch is not deleted; use `git branch -D`.")
	return s.writeAll(t.repo, step{"github_delete_branch", object{"branch": pull.HeadRef, "expected_sha": sha}})
}
