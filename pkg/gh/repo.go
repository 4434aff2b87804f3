package gh

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

var repoFields = fields[result.Repo]{
	"defaultBranchRef": func(r result.Repo) any { return object{"name": r.DefaultBranch} },
	"description":      func(r result.Repo) any { return r.Description },
	"isArchived":       func(r result.Repo) any { return r.Archived },
	"isFork":           func(r result.Repo) any { return r.Fork },
	"isPrivate":        func(r result.Repo) any { return r.Visibility != "public" },
	"name":             func(r result.Repo) any { return path.Base(r.Name) },
	"nameWithOwner":    func(r result.Repo) any { return r.Name },
	"owner":            func(r result.Repo) any { return object{"id": "", "login": path.Dir(r.Name)} },
	"url":              func(r result.Repo) any { return r.URL },
	"visibility":       func(r result.Repo) any { return strings.ToUpper(r.Visibility) },
}

func (s *session) repoView() *cobra.Command {
	cmd := command("view [<repository>]", "Show a repository's description and README", 1)
	branch := cmd.Flags().StringP("branch", "b", "", "Take the README from this `branch`")
	e := exportFlags(cmd, repoFields)
	return running(cmd, func(args []string) error {
		repo, err := s.repoOr(strings.Join(args, ""))
		if err != nil {
			return err
		}
		found, err := s.read(repo, query{tool: "github_get_repo", args: object{"view": "details"}})
		item := found.one(result.KindRepo)
		if err != nil {
			return err
		} else if e.on() {
			return e.print(s, e.pick(orZero(item.Repo), item.Withheld))
		}
		s.out.row("name:", titleOr(orZero(item.Repo).Name, item.Withheld))
		s.out.row("description:", orZero(item.Repo).Description)
		return s.printReadme(repo, *branch)
	})
}

func (s *session) printReadme(repo repository, branch string) error {
	root, err := s.read(repo, query{tool: "github_get_file", args: object{"path": ".", "ref": branch}})
	if r, refused := errors.AsType[refusal](err); refused && branch == "" { // such as in an empty repository
		s.say("No README is shown. " + r.Error())
		return nil
	}
	entries := orZero(root.one(result.KindFolder).Folder).Entries
	at := slices.IndexFunc(entries, func(e result.Entry) bool {
		return e.Type == "file" && strings.EqualFold(strings.TrimSuffix(e.Name, path.Ext(e.Name)), "readme")
	})
	if at < 0 {
		return err
	}
	found, err := s.read(repo, query{tool: "github_get_file", args: object{"path": entries[at].Name, "ref": branch}})
	if item := found.one(result.KindFile); err == nil {
		s.out.line("--\n" + titleOr(orZero(item.File).Content, item.Withheld))
	}
	return err
}

func (s *session) repoClone() *cobra.Command {
	cmd := command("clone <repository> [<directory>] [-- <gitflags>...]", "Clone a repository with git", anyNumber)
	return running(cmd, func(args []string) error {
		var flags []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, flags = args[:dash], args[dash:]
		}
		if len(args) < 1 || len(args) > 2 || args[0] == "" {
			return fmt.Errorf("name a repository, and perhaps a directory\nUsage: %s", cmd.UseLine())
		}
		repo, err := s.repoOr(args[0])
		if err != nil {
			return err
		}
		dir := strings.TrimSuffix(path.Base(args[0]), ".git") // with its capitals, which the URL has lost
		if len(args) == 2 {
			dir = args[1]
		}
		return s.runGit(repo, slices.Concat([]string{"clone"}, flags, []string{"--", repo.url() + ".git", dir}))
	})
}

var labelFields = fields[result.Label]{
	"color":       func(l result.Label) any { return l.Color },
	"description": func(l result.Label) any { return l.Description },
	"id":          func(l result.Label) any { return l.NodeID },
	"name":        func(l result.Label) any { return l.Name },
}

func (s *session) labelList() *cobra.Command {
	cmd := aliased(command("list", "List a repository's labels", 0), "ls")
	var limit int
	limitFlag(cmd, &limit, 30)
	search := cmd.Flags().StringP("search", "S", "", "Only those with this `text` in their name or description")
	e := exportFlags(cmd, labelFields)
	return running(cmd, func([]string) error {
		if limit < 1 {
			return errLimit(limit)
		}
		repo, err := s.repo()
		if err != nil {
			return err
		}
		found, err := s.read(repo, query{tool: "github_get_repo", args: object{"view": "labels"}})
		if err != nil {
			return err
		}
		items := slices.DeleteFunc(found.items, func(item result.Item) bool {
			return !item.Withheld && !strings.Contains(strings.ToLower(item.Label.Name+"\n"+item.Label.Description), strings.ToLower(*search))
		})
		if len(items) > limit {
			items = items[:limit]
			s.sayLimited(limit)
		}
		if e.on() {
			return e.print(s, each(items, func(item result.Item) object { return e.pick(orZero(item.Label), item.Withheld) }))
		}
		for _, item := range items {
			label := orZero(item.Label)
			s.out.row(titleOr(label.Name, item.Withheld), label.Description, "#"+label.Color)
		}
		return nil
	})
}
