package gh

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/result"
)

// mostCodeHits is the highest limit that github_search_code takes.
const mostCodeHits = 30

var (
	repoTerm      = regexp.MustCompile(`(?:^|\s)repo:(\S+)`)
	withQualifier = regexp.MustCompile(`(^|\s)-?[a-z-]+:\S|"`)
)

// searched returns the one repository that a search covers, and its query without that.
func (s *session) searched(text string) (repository, string, error) {
	named := onceValue{into: &s.repoFlag}
	for _, match := range repoTerm.FindAllStringSubmatch(text, -1) {
		if err := named.Set(match[1]); err != nil {
			return repository{}, "", err
		}
	}
	repo, err := s.repo()
	if err == nil && s.repoFlag == "" {
		s.sayf("Only %s is searched. For another repository, use --repo.", repo)
	}
	return repo, strings.TrimSpace(repoTerm.ReplaceAllString(text, "")), err
}

// keywords joins a search's arguments. As in gh, one with spaces is a phrase.
func keywords(args []string) string {
	return strings.Join(each(args, func(arg string) string {
		if strings.Contains(arg, " ") && !withQualifier.MatchString(arg) {
			return `"` + arg + `"`
		}
		return arg
	}), " ")
}

// qualifierFlags adds a flag for each qualifier, and returns the terms of those that were given.
func qualifierFlags(cmd *cobra.Command, names ...string) func() string {
	values := map[string]*[]string{}
	for _, name := range names {
		values[name] = cmd.Flags().StringSliceP(name, map[string]string{"base": "B", "head": "H"}[name], nil, "Add the qualifier "+name+":`VALUE`")
	}
	return func() (terms string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			for _, value := range *values[name] {
				terms += qualifier(name, value)
			}
		}
		return terms
	}
}

// search returns up to limit hits, of which a tool gives only so many.
func (s *session) search(repo repository, tool string, args object, limit, most int) ([]result.Item, error) {
	if limit < 1 {
		return nil, errLimit(limit)
	}
	args["limit"] = min(limit, most)
	found, err := s.read(repo, query{tool: tool, args: args})
	if limit > most && len(found.items) == most {
		s.sayf("A search gives at most %d hits. For others, narrow the query.", most)
	}
	return found.items, err
}

// threadHit is an issue or pull request that a search found.
type threadHit struct {
	result.Issue
	repo repository
}

func searchUserJSON(u result.User) object {
	return object{"id": "", "login": u.Login, "is_bot": u.IsBot, "type": accountType(u)}
}

func accountType(u result.User) string {
	if u.IsBot {
		return "Bot"
	}
	return "User"
}

var threadHitFields = withTopicFields(func(h threadHit) result.Topic { return h.Topic }, fields[threadHit]{
	"assignees":         func(h threadHit) any { return each(h.Assignees, searchUserJSON) },
	"author":            func(h threadHit) any { return searchUserJSON(h.Author) },
	"authorAssociation": func(h threadHit) any { return strings.ToUpper(h.Association) },
	"commentsCount":     func(h threadHit) any { return h.Comments },
	"isLocked":          func(h threadHit) any { return h.Locked },
	"isPullRequest":     func(h threadHit) any { return h.IsPull },
	"repository":        func(h threadHit) any { return repoNameJSON(h.repo.String()) },
	"state":             func(h threadHit) any { return h.State },
}).without("closed", "milestone")

// searchThreads is "search issues" and "search prs".
func (s *session) searchThreads(use string) *cobra.Command {
	cmd := command(use+" [<query>]", "Search one repository's "+use, anyNumber)
	kind, names := "is:issue", []string{"assignee", "author", "closed", "commenter", "created", "involves", "label", "mentions", "milestone", "updated"}
	if use == "prs" {
		kind, names = "is:pr", append(names, "base", "head", "review", "review-requested", "reviewed-by")
	}
	var limit int
	limitFlag(cmd, &limit, 30)
	terms, e := qualifierFlags(cmd, names...), exportFlags(cmd, threadHitFields)
	match := cmd.Flags().StringSlice("match", nil, "Search only these `parts`: title, body, comments")
	state := choiceFlag(cmd, "state", "", "Only those in this state", "", "open", "closed")
	sort := choiceFlag(cmd, "sort", "", "Sort by", "", "comments", "created", "interactions", "reactions", "updated")
	order := choiceFlag(cmd, "order", "", "The order under --sort", "desc", "asc", "desc")
	return running(cmd, func(args []string) error {
		text := keywords(args) + terms() + qualifier("state", *state) + qualifier("in", strings.Join(*match, ","))
		if *sort != "" {
			text += qualifier("sort", *sort+"-"+*order)
		}
		if text == "" {
			return errors.New("specify search keywords or flags")
		}
		repo, text, err := s.searched(text + " " + kind)
		if err != nil {
			return err
		}
		items, err := s.search(repo, "github_search_issues", object{"query": text, "with_body": e.wants("body")}, limit, mostPerCall)
		if err != nil {
			return err
		} else if e.on() {
			return e.print(s, each(items, func(item result.Item) object { return e.pick(threadHit{issueOf(item), repo}, item.Withheld) }))
		}
		for _, item := range items {
			i := issueOf(item)
			s.out.row(repo, i.Number, i.State, titleOr(i.Title, item.Withheld), labelNames(i.Labels), stampText(i.UpdatedAt))
		}
		return nil
	})
}

// codeHit is a file that a search found.
type codeHit struct {
	result.CodeHit
	repo repository
}

func (h codeHit) url() string { return h.repo.url() + "/blob/HEAD/" + escapePath(h.Path) }

// fragments are the lines that match, without their numbers.
func (h codeHit) fragments() (lines []string) {
	for line := range strings.Lines(h.Lines) {
		_, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		lines = append(lines, text)
	}
	return lines
}

var codeHitFields = fields[codeHit]{
	"path":       func(h codeHit) any { return h.Path },
	"repository": func(h codeHit) any { return object{"nameWithOwner": h.repo.String(), "url": h.repo.url()} },
	"textMatches": func(h codeHit) any {
		return each(h.fragments(), func(line string) object {
			return object{"fragment": line, "property": "content", "type": "FileContent"}
		})
	},
	"url": func(h codeHit) any { return h.url() },
}

func (s *session) searchCode() *cobra.Command {
	cmd := command("code <query>", "Search one repository's default branch", anyNumber)
	var limit int
	limitFlag(cmd, &limit, mostCodeHits)
	terms, e := qualifierFlags(cmd, "extension", "filename", "language", "size"), exportFlags(cmd, codeHitFields)
	match := cmd.Flags().StringSlice("match", nil, "Search only these `parts`: file, path")
	return running(cmd, func(args []string) error {
		repo, text, err := s.searched(keywords(args) + terms() + qualifier("in", strings.Join(*match, ",")))
		if err != nil {
			return err
		}
		items, err := s.search(repo, "github_search_code", object{"query": text}, limit, mostCodeHits)
		if err != nil {
			return err
		} else if e.on() {
			return e.print(s, each(items, func(item result.Item) object { return e.pick(codeHit{orZero(item.CodeHit), repo}, item.Withheld) }))
		}
		for _, item := range items {
			hit := codeHit{orZero(item.CodeHit), repo}
			place := fmt.Sprintf("%s:%s", repo, titleOr(hit.Path, item.Withheld))
			if hit.Lines == "" {
				s.out.row(place)
			}
			for _, line := range hit.fragments() {
				s.out.row(place + ": " + strings.TrimSpace(line))
			}
		}
		return nil
	})
}
