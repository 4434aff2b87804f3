package gh

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

const pullOperand = " [<number> | <url> | <branch>]"

func (s *session) prView() *cobra.Command {
	cmd := command("view"+pullOperand, "Show a pull request; by default the current branch's", 1)
	comments := cmd.Flags().BoolP("comments", "c", false, "Also show its comments and reviews")
	e := exportFlags(cmd, pullFields)
	return running(cmd, func(args []string) error {
		t, err := s.pull(args)
		if err != nil {
			return err
		}
		if e.wantsOnly("number", "url", "headRefOid") { // none is anybody's text, so no label is needed
			q := t.view("details")
			q.lookup = true
			found, err := s.read(t.repo, q)
			if err != nil {
				return err
			}
			p := &pullData{}
			p.Number, p.URL, p.HeadSHA = t.number, found.first.GetUrl(), found.first.GetSha()
			return e.print(s, p.json(e))
		}
		views := []string{"details"}
		if *comments && !e.on() {
			views = append(views, "comments", "reviews")
		}
		var found [3]answer
		if err := together(views, func(i int, view string) (err error) { found[i], err = s.read(t.repo, t.view(view)); return err }); err != nil {
			return err
		}
		item := found[0].one(result.KindPull)
		p := &pullData{Pull: pullOf(item), repo: t.repo, withheld: item.Withheld}
		if p.URL, p.HeadSHA = found[0].first.GetUrl(), found[0].first.GetSha(); e.on() {
			if err := s.complete(p, e, false); err != nil {
				return err
			}
			return e.print(s, p.json(e))
		}
		s.printPull(p)
		if *comments {
			s.out.line("--")
			s.printPosts(slices.Concat(found[1].items, found[2].items))
			s.sayf("Comments on lines of code are listed by: gh api repos/%s/pulls/%d/comments", t.repo, t.number)
		}
		return nil
	})
}

func pullState(p result.Pull) string {
	if p.Draft && p.State == "open" {
		return "DRAFT"
	}
	return strings.ToUpper(p.State)
}

func (s *session) printPull(p *pullData) {
	if p.withheld {
		s.out.row("title:", withheldText)
		s.out.row("number:", p.Number)
		s.out.row("url:", p.URL)
		return
	}
	requested := append(each(p.Reviewers, func(u result.User) string { return u.Login }), p.Teams...)
	s.out.row("title:", p.Title)
	s.out.row("state:", pullState(p.Pull))
	s.out.row("author:", authorLogin(p.Author))
	s.out.row("labels:", labelNames(p.Labels))
	s.out.row("assignees:", logins(p.Assignees))
	s.out.row("reviewers:", strings.Join(each(requested, func(name string) string { return name + " (Requested)" }), ", "))
	s.out.row("milestone:", orZero(p.Milestone).Title)
	s.out.row("number:", p.Number)
	s.out.row("url:", p.URL)
	s.out.row("additions:", orZero(p.Details).Additions)
	s.out.row("deletions:", orZero(p.Details).Deletions)
	s.out.line("--\n" + p.Body)
}

func (s *session) prList() *cobra.Command {
	cmd := aliased(command("list", "List pull requests, newest first", 0), "ls")
	f := listFlags(cmd, "open", "closed", "merged", "all")
	head := cmd.Flags().StringP("head", "H", "", "Only those from this `branch`")
	base := cmd.Flags().StringP("base", "B", "", "Only those into this `branch`")
	draft := cmd.Flags().BoolP("draft", "d", false, "Only drafts, or with =false no drafts")
	e := exportFlags(cmd, pullFields)
	return running(cmd, func([]string) error {
		repo, err := s.repo()
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("draft") {
			f.qualify("draft", fmt.Sprint(*draft))
		}
		args := f.arguments(cmd)
		args["base"], args["with_body"], args["with_details"] = *base, e.wants("body"), e.wants(detailFields...)
		if args["head"], err = repo.ownBranch(*head); err != nil {
			return err
		}
		items, err := s.list(repo, "github_list_pull_requests", args, f.limit)
		if err != nil {
			return err
		}
		pulls := each(items, func(item result.Item) *pullData {
			return &pullData{Pull: pullOf(item), repo: repo, withheld: item.Withheld}
		})
		if e.on() {
			if err := together(pulls, func(_ int, p *pullData) error { return s.complete(p, e, true) }); err != nil {
				return err
			}
			return e.print(s, each(pulls, func(p *pullData) object { return p.json(e) }))
		}
		for _, p := range pulls {
			if p.withheld {
				s.out.row(p.Number, withheldText, "", "", "")
			} else {
				s.out.row(p.Number, p.Title, cmp.Or(p.HeadRef, "(a fork)"), pullState(p.Pull), stampText(p.CreatedAt))
			}
		}
		return nil
	})
}

func (s *session) prDiff() *cobra.Command {
	cmd := command("diff"+pullOperand, "Show a pull request's changes", 1)
	nameOnly := cmd.Flags().Bool("name-only", false, "Show only the names of the files")
	exclude := cmd.Flags().StringSliceP("exclude", "e", nil, "Leave out files that match these glob `patterns`")
	allow := sequencesFlag(cmd)
	choiceFlag(cmd, "color", "", "The diff is never coloured", "auto", "auto", "never")
	return running(cmd, func(args []string) error {
		for _, pattern := range *exclude {
			if _, err := path.Match(pattern, ""); err != nil {
				return fmt.Errorf("--exclude %q: %w", pattern, err)
			}
		}
		shown := func(file string) bool {
			return !slices.ContainsFunc(*exclude, func(pattern string) bool {
				whole, _ := path.Match(pattern, file)
				last, _ := path.Match(pattern, path.Base(file))
				return whole || last
			})
		}
		t, err := s.pull(args)
		if err != nil {
			return err
		} else if !*nameOnly {
			return s.printDiff(t, shown, *allow)
		}
		found, err := s.read(t.repo, t.view("files"))
		for _, change := range orZero(found.one(result.KindFiles).Files).Changes {
			if shown(change.Path) {
				s.out.row(change.Path)
			}
		}
		return failIfWithheld(found, err)
	})
}

func sequencesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("allow-escape-sequences", false, "Pass terminal escape sequences on to a pipe or a file")
}

func (s *session) printDiff(t thread, shown func(path string) bool, allowSequences bool) error {
	found, err := s.read(t.repo, t.view("diff"))
	if err != nil {
		return err
	}
	for _, item := range found.items {
		if item.Diff != nil && shown(item.Diff.Path) {
			s.exact(item.Diff.Patch, allowSequences)
		}
	}
	return failIfWithheld(found, nil)
}

// failIfWithheld is for output that has no place for a mark, and would seem to be whole.
func failIfWithheld(found answer, err error) error {
	if err == nil && anyWithheld(found.items) {
		return exitFailed
	}
	return err
}
