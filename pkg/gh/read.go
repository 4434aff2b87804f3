package gh

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/result"
)

// mostPerCall is the highest limit that a list's tool takes.
const mostPerCall = 100

// filteredTools take trusted_only.
var filteredTools = []string{
	"github_get_repo", "github_list_issues", "github_get_issue", "github_search_issues",
	"github_list_pull_requests", "github_get_pull_request", "ci_get_status",
}

// query is a read, with all of its pages.
type query struct {
	tool string
	args object
	// limit ends a list after this many items. Zero is no limit.
	limit int
	// guarded is for text that nobody asked for by number. It is withheld unless trusted, or there is --outsiders.
	guarded bool
	// lookup is for a number or a commit's id. It never sets the untrusted label, and says nothing of what is withheld.
	lookup bool
	// ignores is a kind of item that the command would not show anyway.
	ignores result.Kind
}

// answer is what a query found.
type answer struct {
	items []result.Item
	// first is the result of its first call.
	first *api.CallResult
	// more says that the limit left items out.
	more bool
}

func (s *session) read(repo repository, q query) (found answer, err error) {
	args := repo.in(q.args)
	switch {
	case !slices.Contains(filteredTools, q.tool):
	case q.lookup, q.guarded && !s.outsiders:
		args["trusted_only"] = true
	case s.outsiders:
		args["trusted_only"] = false
	}
	for {
		reply, err := s.call(q.tool, args)
		if err != nil {
			return found, err
		}
		var page result.Page
		if err := json.Unmarshal(reply.GetData(), &page); err != nil {
			return found, errors.New("repowardd's answer has no data that this program can read; they must be of the same release")
		}
		if s.say(inGhTerms.Replace(page.Notice)); !q.lookup {
			for _, note := range slices.Concat(page.Partial, page.Cleaned) {
				s.say(inGhTerms.Replace(note))
			}
		}
		page.Items = slices.DeleteFunc(page.Items, func(item result.Item) bool { return item.Kind == q.ignores })
		if found.items = append(found.items, page.Items...); found.first == nil {
			found.first = reply
		}
		if args["cursor"] = reply.GetCursor(); q.limit > 0 && len(found.items) >= q.limit {
			found.more, found.items = len(found.items) > q.limit || reply.GetCursor() != "", found.items[:q.limit]
			break
		} else if reply.GetCursor() == "" {
			break
		}
	}
	if !q.lookup {
		s.sayWithheld(found.items)
	}
	return found, nil
}

// list is read for a command with --limit.
func (s *session) list(repo repository, tool string, args object, limit int) ([]result.Item, error) {
	if limit < 1 {
		return nil, errLimit(limit)
	}
	args["limit"] = min(limit, mostPerCall)
	found, err := s.read(repo, query{tool: tool, args: args, limit: limit})
	if found.more {
		s.sayLimited(limit)
	}
	return found.items, err
}

func errLimit(limit int) error { return fmt.Errorf("invalid value for --limit: %d", limit) }

func (s *session) sayLimited(limit int) {
	s.sayf("Showing the first %d. For more, raise --limit.", limit)
}

func (s *session) sayWithheld(items []result.Item) {
	var parts []string
	counts := map[result.Kind]int{}
	for _, item := range items {
		if item.Withheld && item.Number != 0 {
			parts = append(parts, fmt.Sprintf("#%d", item.Number))
		} else if item.Withheld {
			counts[item.Kind]++
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", strings.NewReplacer("_", " ", "reason", "a failed check's reason").Replace(string(kind)), counts[kind]))
	}
	how := "To see it, add --outsiders. That restricts your later writes; `gh auth status` says how."
	if s.outsiders {
		how = "Your role is shown no such text."
	}
	if len(parts) > 0 {
		s.sayf("Withheld, since an outsider could have written it: %s. %s", strings.Join(parts, ", "), how)
	}
}

// withheldText stands for an item in text.
const withheldText = "[withheld: an outsider could have written this]"

// of returns the items of one kind, with those that are withheld.
func (a answer) of(kind result.Kind) []result.Item {
	return slices.DeleteFunc(slices.Clone(a.items), func(item result.Item) bool { return item.Kind != kind })
}

// one returns the first item of a kind, or a zero item.
func (a answer) one(kind result.Kind) result.Item {
	return append(a.of(kind), result.Item{})[0]
}

func anyWithheld(items []result.Item) bool {
	return slices.ContainsFunc(items, func(item result.Item) bool { return item.Withheld })
}

// orZero gives a withheld item's value the shape of any other, so that a jq expression works on both.
func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

// together runs independent reads, a few at a time.
func together[T any](items []T, read func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(6)
	for i, item := range items {
		group.Go(func() error { return read(i, item) })
	}
	return group.Wait()
}
