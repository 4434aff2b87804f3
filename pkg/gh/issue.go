package gh

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

const issueOperand = " {<number> | <url>}"

// issueData is an issue, with its comments if they were asked for.
type issueData struct {
	result.Issue
	withheld bool
	comments []result.Item
}

func issueDataOf(item result.Item) *issueData {
	return &issueData{Issue: issueOf(item), withheld: item.Withheld}
}

var issueFields = withTopicFields(func(i *issueData) result.Topic { return i.Topic }, fields[*issueData]{
	"comments":    func(i *issueData) any { return each(i.comments, commentJSON) },
	"stateReason": func(i *issueData) any { return strings.ToUpper(i.StateReason) },
})

func (s *session) firstIssue(args []string) (thread, error) { return s.issue(args[0]) }

func (t thread) asIssue(withComments bool) query {
	if withComments {
		return query{tool: "github_get_issue", args: t.with(object{})}
	}
	return query{tool: "github_get_issue", args: t.with(object{"view": "details"})}
}

func (s *session) issueView() *cobra.Command {
	cmd := command("view"+issueOperand, "Show an issue", 1)
	comments := cmd.Flags().BoolP("comments", "c", false, "Also show its comments")
	e := exportFlags(cmd, issueFields)
	return running(cmd, func(args []string) error {
		t, err := s.issue(args[0])
		if err != nil {
			return err
		}
		found, err := s.read(t.repo, t.asIssue(*comments && !e.on() || e.wants("comments")))
		if err != nil {
			return err
		}
		issue := issueDataOf(found.one(result.KindIssue))
		if issue.URL, issue.comments = found.first.GetUrl(), found.of(result.KindComment); e.on() {
			return e.print(s, e.pick(issue, issue.withheld))
		}
		if s.printIssue(issue); *comments {
			s.out.line("--")
			s.printPosts(issue.comments)
		}
		return nil
	})
}

func (s *session) printIssue(i *issueData) {
	if i.withheld {
		s.out.row("title:", withheldText)
		s.out.row("number:", i.Number)
		return
	}
	s.out.row("title:", i.Title)
	s.out.row("state:", strings.ToUpper(i.State))
	s.out.row("author:", authorLogin(i.Author))
	s.out.row("labels:", labelNames(i.Labels))
	s.out.row("comments:", i.Comments)
	s.out.row("assignees:", logins(i.Assignees))
	s.out.row("milestone:", orZero(i.Milestone).Title)
	s.out.row("number:", i.Number)
	s.out.line("--\n" + i.Body)
}

func (s *session) issueList() *cobra.Command {
	cmd := aliased(command("list", "List issues, newest first", 0), "ls")
	f, e := listFlags(cmd, "open", "closed", "all"), exportFlags(cmd, issueFields)
	mention := cmd.Flags().String("mention", "", "Only those that mention this `login`")
	milestone := cmd.Flags().StringP("milestone", "m", "", "Only those in the milestone with this `title`")
	return running(cmd, func([]string) error {
		repo, err := s.repo()
		if err != nil {
			return err
		}
		f.qualify("mentions", *mention)
		f.qualify("milestone", *milestone)
		args := f.arguments(cmd)
		args["with_body"] = e.wants("body")
		items, err := s.list(repo, "github_list_issues", args, f.limit)
		if err != nil {
			return err
		}
		issues := each(items, issueDataOf)
		if !e.on() {
			for _, i := range issues {
				s.out.row(i.Number, strings.ToUpper(i.State), titleOr(i.Title, i.withheld), labelNames(i.Labels), stampText(i.UpdatedAt))
			}
			return nil
		}
		if err := together(issues, func(_ int, i *issueData) error {
			if !e.wants("comments") || i.Comments == 0 {
				return nil
			}
			found, err := s.read(repo, thread{repo, i.Number}.asIssue(true))
			i.comments = found.of(result.KindComment)
			return err
		}); err != nil {
			return err
		}
		return e.print(s, each(issues, func(i *issueData) object { return e.pick(i, i.withheld) }))
	})
}

func titleOr(title string, withheld bool) string {
	if withheld {
		return withheldText
	}
	return title
}

func (s *session) issueCreate() *cobra.Command {
	cmd := aliased(command("create", "Open an issue", 0), "new")
	title, readBody := cmd.Flags().StringP("title", "t", "", "The `title`"), s.bodyFlags(cmd)
	labels := cmd.Flags().StringSliceP("label", "l", nil, "Add these `labels`")
	return running(cmd, func([]string) error {
		if *title == "" {
			return errors.New("must provide `--title` and `--body`, since nothing prompts")
		}
		body, err := readBody()
		if err != nil {
			return err
		}
		repo, err := s.repo()
		if err == nil {
			_, err = s.writeAndLink(repo, "github_create_issue", object{"title": *title, "body": orZero(body), "labels": *labels})
		}
		return err
	})
}

func (s *session) issueEdit() *cobra.Command {
	cmd := command("edit {<numbers> | <urls>}", "Change the labels of issues", anyNumber)
	add, remove := labelFlags(cmd)
	return running(cmd, func(args []string) (err error) {
		if len(*add)+len(*remove) == 0 {
			return errors.New("--add-label or --remove-label is required, since nothing prompts")
		}
		threads := make([]thread, len(args))
		for i, arg := range args {
			if threads[i], err = s.issue(arg); err != nil {
				return err
			}
		}
		var held error
		for _, t := range threads {
			if err := s.edit(t, "issues", t.labelSteps(*add, *remove)); errors.Is(err, exitPending) {
				held = err
			} else if err != nil {
				return err
			}
		}
		return held
	})
}

func (s *session) issueClose() *cobra.Command {
	cmd := command("close"+issueOperand, "Close an issue", 1)
	comment, reason := commentFlag(cmd), choiceFlag(cmd, "reason", "r", "Why", "completed", "completed", "not planned")
	return running(cmd, func(args []string) error {
		t, err := s.issue(args[0])
		if err != nil {
			return err
		}
		closing := step{"github_close_issue", t.with(object{"reason": strings.ReplaceAll(*reason, " ", "_")})}
		return s.writeAll(t.repo, t.thenComment(closing, *comment)...)
	})
}
