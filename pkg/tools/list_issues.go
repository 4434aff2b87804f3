package tools

import (
	"context"
	"fmt"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
)

type listIssues struct{ threadFilter }

func (a *listIssues) params() []param {
	return append([]param{
		choice("state", &a.state, "open", "closed", "all"), labelsParam("labels", &a.labels), a.assigneeParam(), limitParam(&a.limit, 30, 100),
	}, a.unlistedParams()...)
}

func (a *listIssues) Read(ctx context.Context, env *Env) (*Report, error) {
	if err := a.resolveMe(ctx, env); err != nil {
		return nil, err
	}
	report := &Report{HasBodies: a.withBody}
	issues, err := a.find(ctx, env, report)
	if err != nil {
		return nil, err
	}
	report.Title = fmt.Sprintf("%s in %s (%s).", inspect.Count(len(issues), "issue"), env.Repo.Name(), a.state)
	if report.More && len(issues) < a.limit {
		report.note("Partial: GitHub lists pull requests among the issues, and more issues may be further on.")
	}
	for _, issue := range issues {
		listIssue(report, issue.entry).at = issue.at
	}
	return report, nil
}

func (a *listIssues) find(ctx context.Context, env *Env, report *Report) ([]placed[github.Issue], error) {
	if a.search != nil {
		hits, err := searchThreads(ctx, env, report, a.terms("is:issue"), a.limit, func(hit *github.Issue) bool { return !hit.IsPullRequest() && a.admits(&hit.Thread) })
		return valuesOf(hits, func(hit *github.Issue) placed[github.Issue] { return placed[github.Issue]{entry: hit} }), err
	}
	filter := github.IssueFilter{State: a.state, Assignee: a.assignee, Creator: a.author, Labels: a.labels}
	byAuthor := threadFilter{author: a.author}
	return scan[github.Issue]{
		fetch: func(page github.PageRequest) (github.Page[github.Issue], error) {
			return env.Repo.Issues(ctx, filter, page)
		},
		entryOf: func(issue *github.Issue) Entry { return entryAt(issue.CreatedAt, int64(issue.Number)) },
		wanted:  func(issue *github.Issue) bool { return !issue.IsPullRequest() && byAuthor.admits(&issue.Thread) },
		limit:   a.limit, pageSize: env.fullPage().Size,
	}.from(env, report)
}

func listIssue(report *Report, issue *github.Issue) *Item {
	item := addIssue(report, issue, ", "+inspect.Count(issue.Comments, "comment"))
	if report.HasBodies {
		item.withBody(issue.Body)
	}
	return item
}
