package gh

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func (t thread) update(args object) step { return step{"github_update_pull_request", t.with(args)} }

func (t thread) labelSteps(add, remove []string) []step {
	if len(add)+len(remove) == 0 {
		return nil
	}
	return []step{{"github_label_issue", t.with(object{"add": add, "remove": remove})}}
}

func labelFlags(cmd *cobra.Command) (add, remove *[]string) {
	return cmd.Flags().StringSlice("add-label", nil, "Add these `labels`"), cmd.Flags().StringSlice("remove-label", nil, "Remove these `labels`")
}

func (s *session) prEdit() *cobra.Command {
	cmd := command("edit"+pullOperand, "Change a pull request", 1)
	title, readBody := cmd.Flags().StringP("title", "t", "", "The new `title`"), s.bodyFlags(cmd)
	add, remove := labelFlags(cmd)
	reviewers := cmd.Flags().StringSlice("add-reviewer", nil, "Ask these `logins` or teams for a review")
	return running(cmd, func(args []string) error {
		body, err := readBody()
		if err != nil {
			return err
		}
		changes := object{}
		if strings.TrimSpace(*title) != "" {
			changes["title"] = *title
		} else if cmd.Flags().Changed("title") {
			return errors.New("the title cannot be blank")
		}
		if body != nil {
			changes["body"] = *body
		}
		if len(*reviewers) > 0 {
			changes["reviewers"] = *reviewers
		}
		if len(changes)+len(*add)+len(*remove) == 0 {
			return errors.New("--title, --body, --body-file, --add-reviewer, --add-label or --remove-label is required, since nothing prompts")
		}
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		var steps []step
		if len(changes) > 0 {
			steps = append(steps, t.update(changes))
		}
		return s.edit(t, "pull", append(steps, t.labelSteps(*add, *remove)...))
	})
}

// edit prints the thread's link once all of its changes are made.
func (s *session) edit(t thread, kind string, steps []step) error {
	err := s.writeAll(t.repo, steps...)
	if err == nil {
		s.out.line(fmt.Sprintf("%s/%s/%d", t.repo.url(), kind, t.number))
	}
	return err
}

func (s *session) prReady() *cobra.Command {
	return running(command("ready"+pullOperand, "Mark a draft as ready for review", 1), func(args []string) error {
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		return s.writeAll(t.repo, t.update(object{"ready": true}))
	})
}

func commentFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("comment", "c", "", "Also leave this `comment`")
}

// thenComment puts a comment after the change that it explains, so that none is left if that is denied.
func (t thread) thenComment(change step, comment string) []step {
	if comment == "" {
		return []step{change}
	}
	return []step{change, {"github_comment", t.with(object{"body": comment})}}
}

func (s *session) prReopen() *cobra.Command {
	cmd := command("reopen {<number> | <url> | <branch>}", "Reopen a pull request", 1)
	comment := commentFlag(cmd)
	return running(cmd, func(args []string) error {
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		return s.writeAll(t.repo, t.thenComment(t.update(object{"state": "open"}), *comment)...)
	})
}

// comment is both "pr comment" and "issue comment".
func (s *session) comment(operand string, find func(args []string) (thread, error)) *cobra.Command {
	cmd := command("comment"+operand, "Add a comment", 1)
	readBody := s.bodyFlags(cmd)
	editLast := cmd.Flags().Bool("edit-last", false, "Rewrite your latest comment")
	orCreate := cmd.Flags().Bool("create-if-none", false, "With --edit-last, add a comment if you have none")
	return running(cmd, func(args []string) error {
		body, err := requireBody(readBody)
		if err != nil {
			return err
		} else if *orCreate && !*editLast {
			return errors.New("`--create-if-none` can only be used with `--edit-last`")
		}
		t, err := find(args)
		if err != nil {
			return err
		}
		if *editLast {
			_, err = s.writeAndLink(t.repo, "github_comment", t.with(object{"body": body, "edit_last": true}))
			if !*orCreate || !refusedWith(err, "has written no comment") {
				return err
			}
		}
		_, err = s.writeAndLink(t.repo, "github_comment", t.with(object{"body": body}))
		return err
	})
}

func requireBody(read func() (*string, error)) (string, error) {
	body, err := read()
	if err == nil && strings.TrimSpace(orZero(body)) == "" {
		err = errors.New("a body is required, and cannot be blank. " + giveTheText)
	}
	return orZero(body), err
}

func (s *session) prReview() *cobra.Command {
	cmd := command("review"+pullOperand, "Review a pull request, without approving it", 1)
	isComment, readBody := cmd.Flags().BoolP("comment", "c", false, "Only comment; this is required"), s.bodyFlags(cmd)
	return running(cmd, func(args []string) error {
		if !*isComment {
			return errors.New("--comment is required, since only a person can approve or request changes")
		}
		body, err := requireBody(readBody)
		if err != nil {
			return err
		}
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		sha, _, err := s.head(t)
		if err != nil {
			return err
		}
		return s.writeAll(t.repo, step{"github_review_pull_request", t.with(object{"head_sha": sha, "body": body})})
	})
}
