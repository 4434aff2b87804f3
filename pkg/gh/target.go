package gh

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/result"
)

// thread is an issue or a pull request.
type thread struct {
	repo   repository
	number int
}

var (
	numberSyntax = regexp.MustCompile(`^#?(\d+)$`)
	threadURL    = regexp.MustCompile(`^(https?://[^/]+/[^/]+/[^/]+)/(pull|issues)/(\d+)(?:[/?#].*)?$`)
	pullRef      = regexp.MustCompile(`^refs/pull/(\d+)/head$`)
)

// issue reads a number or a URL.
func (s *session) issue(given string) (t thread, err error) {
	repo, digits := "", strings.TrimPrefix(given, "#")
	if match := threadURL.FindStringSubmatch(given); match != nil {
		repo, digits = match[1], match[3]
	} else if !numberSyntax.MatchString(given) {
		return t, fmt.Errorf("invalid issue format: %q. Give a number or a URL", given)
	}
	if t.number, err = strconv.Atoi(digits); err != nil || t.number == 0 {
		return t, fmt.Errorf("no issue or pull request has the number %s", digits)
	}
	t.repo, err = s.repoOr(repo)
	return t, err
}

// pull reads a number, a URL or a branch. With no argument, it is the current branch's pull request.
func (s *session) pull(args []string) (thread, error) {
	if len(args) == 0 {
		return s.currentPull()
	}
	given := args[0]
	switch match := threadURL.FindStringSubmatch(given); {
	case match != nil && match[2] == "pull", numberSyntax.MatchString(given):
		return s.issue(given)
	case given == "", strings.Contains(given, "://"):
		return thread{}, fmt.Errorf("%q is not the number, URL or branch of a pull request", given)
	}
	repo, err := s.repo()
	if err == nil {
		given, err = repo.ownBranch(given)
	}
	if err != nil {
		return thread{}, err
	}
	return s.pullFrom(repo, given)
}

// ownBranch reads BRANCH or OWNER:BRANCH.
func (r repository) ownBranch(given string) (string, error) {
	owner, branch, hasOwner := strings.Cut(given, ":")
	if !hasOwner {
		return given, nil
	} else if !strings.EqualFold(owner, r.Owner()) {
		return "", fmt.Errorf("%q is a fork's branch. Name a branch of %s, or a fork's pull request by its number", given, r)
	}
	return branch, nil
}

func (s *session) currentPull() (thread, error) {
	go s.branch() //nolint:errcheck // asked again below
	repo, err := s.repo()
	if err != nil {
		return thread{}, err
	}
	branch, err := s.branch()
	if err != nil {
		return thread{}, fmt.Errorf("%w\nName the pull request by its number, URL or branch", err)
	}
	match := pullRef.FindStringSubmatch(s.branchSetting(branch.local, "merge"))
	if match == nil {
		return s.pullFrom(repo, branch.name)
	}
	// The number means nothing in another repository.
	remote := s.branchSetting(branch.local, "remote")
	if from, _ := checkout.ParseRemote(remote).On(repo.hostname()); from != repo.Repo && remote != s.remoteOf(repo) {
		return thread{}, fmt.Errorf("this branch follows a pull request of another repository than %s. Name that with --repo", repo)
	}
	return s.issue(match[1])
}

// pullFrom returns a branch's open pull request, or else its latest.
func (s *session) pullFrom(repo repository, branch string) (thread, error) {
	for _, state := range []string{"open", "all"} {
		found, err := s.read(repo, query{tool: "github_list_pull_requests", args: object{"head": branch, "state": state}, limit: 2, lookup: true})
		switch pulls := each(found.items, pullOf); {
		case err != nil:
			return thread{}, err
		case len(pulls) > 1 && state == "open":
			return thread{}, fmt.Errorf("branch %q has several open pull requests, such as #%d and #%d. Name one by its number", branch, pulls[0].Number, pulls[1].Number)
		case len(pulls) > 0:
			return thread{repo, pulls[0].Number}, nil
		}
	}
	return thread{}, fmt.Errorf("no pull requests found for branch %q", branch)
}

func pullOf(item result.Item) result.Pull {
	pull := orZero(item.Pull)
	pull.Number = max(pull.Number, item.Number)
	return pull
}

func issueOf(item result.Item) result.Issue {
	issue := orZero(item.Issue)
	issue.Number = max(issue.Number, item.Number)
	return issue
}

func (t thread) view(view string) query {
	return query{tool: "github_get_pull_request", args: object{"number": t.number, "view": view}}
}

// head returns a pull request's head commit, and the rest of it unless that is withheld.
func (s *session) head(t thread) (sha string, pull *result.Pull, err error) {
	q := t.view("details")
	q.lookup = !s.outsiders
	found, err := s.read(t.repo, q)
	return found.first.GetSha(), found.one(result.KindPull).Pull, err
}

// with adds the thread's number to a call's arguments.
func (t thread) with(args object) object {
	args["number"] = t.number
	return args
}
