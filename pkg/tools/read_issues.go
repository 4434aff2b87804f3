package tools

import (
	"context"
	"sync"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/result"
	"github.com/repoward/repoward/pkg/state"
)

func kindOf(issue *github.Issue) string {
	if issue.IsPullRequest() {
		return "pull request"
	}
	return "issue"
}

// addIssue shows an issue in one line. Its body is left out of both forms until withBody adds it.
func addIssue(report *Report, issue *github.Issue, aside string) *Item {
	item := report.add(fromIssue(issue)).holds(result.Item{Issue: issueValue(issue)})
	item.say("#%d %s %s by %s, %s%s: ", issue.Number, word(issue.State), kindOf(issue), issue.User.SafeLogin(), day(issue.CreatedAt), aside).quote(oneName, issue.Title)
	if len(issue.Labels) > 0 {
		item.say(" labels: ").quote(oneName, labelNames(issue.Labels))
	}
	return item.say("\n")
}

// withBody adds the body of an issue or pull request.
func (it *Item) withBody(body string) {
	if value := it.values[0]; value.Issue != nil {
		value.Issue.Body = body
	} else {
		value.Pull.Body = body
	}
	it.quote(markdown, body)
}

type getIssue struct {
	number      int
	view        string
	newestFirst bool
}

func newestFirstParam(into *bool) param {
	return boolean("newest_first", into).about("Of the comments")
}

func (a *getIssue) params() []param {
	return append([]param{numberParam(&a.number), newestFirstParam(&a.newestFirst)}, unlisted(choice("view", &a.view, "summary", "details"))...)
}

func (a *getIssue) Read(ctx context.Context, env *Env) (*Report, error) {
	fetch := sync.OnceValues(func() (*github.Issue, error) { return env.Repo.Issue(ctx, a.number) })
	var issue *github.Issue
	comments := conversation{number: a.number, newestFirst: a.newestFirst}
	steps := []func() error{func() (err error) { issue, err = fetch(); return err }}
	if a.view == "summary" {
		steps = append(steps, func() error {
			return comments.read(ctx, env, func() int {
				if issue, err := fetch(); err == nil {
					return issue.Comments
				}
				return 0
			})
		})
	}
	if err := together(steps...); err != nil {
		return nil, err
	}
	report := newReport("%s#%d: %s %s with %s.", env.Repo.Name(), a.number, word(issue.State), kindOf(issue), inspect.Count(issue.Comments, "comment"))
	report.Meta = state.Meta{Number: a.number, URL: issue.HTMLURL}
	if env.isAtStart() {
		item := addIssue(report, issue, "") // with a count of comments, a new one would move a cursor into the body
		for _, assignee := range issue.Assignees {
			item.say("Assigned to %s.\n", assignee.SafeLogin())
		}
		item.withBody(issue.Body)
	}
	comments.addTo(report)
	return report, nil
}
