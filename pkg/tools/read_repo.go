package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
)

// fullPage is the page of a list that the cursor points into, at GitHub's largest size.
func (e *Env) fullPage() github.PageRequest { return github.PageRequest{Number: e.Page, Size: 100} }

// isAtStart reports whether the call has yet to reach the list that follows a result's first items.
func (e *Env) isAtStart() bool { return e.Page == 1 && e.After == Entry{} }

type getRepo struct{ view string }

func (a *getRepo) params() []param {
	return unlisted(choice("view", &a.view, "summary", "details", "labels", "branches"))
}

func (a *getRepo) shows(part string) bool { return a.view == "summary" || a.view == part }

func (a *getRepo) Read(ctx context.Context, env *Env) (*Report, error) {
	var info github.Info
	var branches github.Page[github.ListedBranch]
	var labels []github.Label
	var moreLabels bool
	var labelsErr error
	steps := []func() error{func() (err error) { info, err = env.Repo.Info(ctx); return err }}
	if a.shows("branches") {
		steps = append(steps, func() (err error) { branches, err = env.Repo.Branches(ctx, env.fullPage()); return err })
	}
	if a.shows("labels") {
		steps = append(steps, func() error { labels, moreLabels, labelsErr = env.Repo.Labels(ctx); return unlessForbidden(labelsErr) })
	}
	if err := together(steps...); err != nil {
		return nil, err
	}
	report := newReport("Repository %s: %s.", env.Repo.Name(), info.Visibility)
	report.More, report.Meta.URL = branches.More, info.URL
	if info.Archived {
		report.note("It is archived, so GitHub refuses writes.")
	}
	if labelsErr != nil || moreLabels {
		report.missing("Partial: not all labels could be read.")
	}
	item := report.add(fromRepo("the description and labels"))
	if env.Page == 1 && a.shows("details") {
		item.holds(result.Item{Repo: repoValue(info)}).say("Default branch: ").quote(oneName, info.DefaultBranch.String()).say("\n")
		if info.Description != "" {
			item.say("Description: ").quote(oneName, info.Description).say("\n")
		}
	}
	if env.Page == 1 && a.shows("labels") {
		for _, label := range labels {
			item.holds(result.Item{Label: new(labelValue(label))})
		}
		if item.say("Labels: ").quote(oneName, labelNames(labels)); len(labels) == 0 && labelsErr == nil {
			item.say("none")
		}
		item.say("\n")
	}
	if a.shows("branches") {
		if item.say("Branches:"); len(branches.Items) == 0 {
			item.say(" none")
		}
		item.say("\n")
	}
	for _, branch := range branches.Items {
		origin := fromRepo("the name of a branch")
		origin.Names[0] = branchNamed(branch.Name)
		report.add(origin).holds(result.Item{Branch: &result.Branch{Name: branch.Name, SHA: branch.Commit.SHA}}).
			quote(oneName, branch.Commit.SHA+" "+branch.Name).say("\n")
	}
	return report, nil
}

// unlessForbidden lets a result be partial when the credential may not read one of its sources.
func unlessForbidden(err error) error {
	if github.Is(err, github.Forbidden) {
		return nil
	}
	return err
}

type listCommits struct {
	ref   name.Ref
	path  name.Path
	limit int
}

func (a *listCommits) params() []param {
	return []param{refParam(&a.ref), pathParam(&a.path).about("Only commits that change this path"), limitParam(&a.limit, 20, 100)}
}

func (a *listCommits) precheck(touches *policy.Effects) error {
	touches.Reads = nonRoot(a.path)
	return nil
}

func nonRoot(path name.Path) []name.Path {
	if path.IsZero() {
		return nil
	}
	return []name.Path{path}
}

func (a *listCommits) Read(ctx context.Context, env *Env) (*Report, error) {
	head, err := env.Repo.Resolve(ctx, a.ref)
	if err != nil {
		return nil, err
	}
	commits, err := env.Repo.History(ctx, head.SHA, a.path, github.PageRequest{Number: env.Page, Size: a.limit})
	if err != nil {
		return nil, err
	}
	report := newReport("%s in %s, back from %s.", inspect.Count(len(commits.Items), "commit"), env.Repo.Name(), head.SHA)
	report.More, report.Meta.SHA = commits.More, head.SHA
	addCommits(report.add(fromCommit("commit messages", head)), commits.Items)
	return report, nil
}

func addCommits(item *Item, commits []*github.ListedCommit) {
	lines := make([]string, len(commits))
	for i, entry := range commits {
		commit := entry.Commit
		lines[i] = fmt.Sprintf("%s %s %s: %s", entry.SHA, day(commit.Author.Date), commit.Author.Name, subjectOf(commit.Message))
		item.holds(result.Item{Commit: commitValue(entry)})
	}
	item.list(lines)
}

func subjectOf(message string) string {
	subject, _, _ := strings.Cut(message, "\n")
	return subject
}
