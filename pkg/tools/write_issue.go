package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// checkLabelsExist stops a typing slip, or an agent's message, from becoming a
// new label: GitHub creates any that it does not know.
func checkLabelsExist(ctx context.Context, env *Env, wanted []string) error {
	if len(wanted) == 0 {
		return nil
	}
	labels, _, err := env.Repo.Labels(ctx)
	if err != nil {
		return err
	}
	if unknown := github.LabelsLacking(labels, wanted); len(unknown) > 0 {
		return invalid("%s has no label %s. Nothing was changed; github_get_repo lists the labels.", env.Repo.Name(), quoted(unknown))
	}
	return nil
}

func quoted(labels []string) string {
	words := make([]string, len(labels))
	for i, label := range labels {
		words[i] = strconv.Quote(label)
	}
	return strings.Join(words, ", ")
}

type createIssue struct{ github.OpenIssue }

func (a *createIssue) params() []param {
	return []param{titleParam(&a.Title), prose("body", &a.Body), labelsParam("labels", &a.Labels)}
}

func (a *createIssue) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	if err := checkLabelsExist(ctx, env, a.Labels); err != nil {
		return nil, err
	}
	return newPlan("Open an issue", "Opened an issue.", a.OpenIssue), nil
}

type labelIssue struct {
	number      int
	add, remove []string
}

func (a *labelIssue) params() []param {
	return []param{numberParam(&a.number), labelsParam("add", &a.add), labelsParam("remove", &a.remove)}
}

func (a *labelIssue) precheck(touches *policy.Effects) error {
	if len(a.add)+len(a.remove) == 0 {
		return errors.New("add, remove: at least one is required")
	}
	for _, label := range a.add {
		if slices.ContainsFunc(a.remove, func(other string) bool { return strings.EqualFold(label, other) }) {
			return fmt.Errorf("add, remove: %q is in both", label)
		}
	}
	touches.Answer = &policy.Answer{Kind: effect.AnswerLabels, Number: a.number, Labels: slices.Concat(a.add, a.remove)}
	return nil
}

func (a *labelIssue) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	var issue *github.Issue
	if err := together(
		func() (err error) { issue, err = env.Repo.Issue(ctx, a.number); return err },
		func() error { return checkLabelsExist(ctx, env, slices.Concat(a.add, a.remove)) },
	); err != nil {
		return nil, err
	}
	var parts []string
	if len(a.add) > 0 {
		parts = append(parts, "add "+quoted(a.add))
	}
	if len(a.remove) > 0 {
		parts = append(parts, "remove "+quoted(a.remove))
	}
	what := fmt.Sprintf("the labels of #%d: %s", a.number, strings.Join(parts, "; "))
	plan := newPlan("Change "+what, "Changed "+what+".", github.SetLabels(a.number, a.add, a.remove)...)
	plan.AddContext("Thread", describeIssue(issue))
	return plan, nil
}

type closeIssue struct{ github.CloseIssue }

func (a *closeIssue) params() []param {
	return []param{numberParam(&a.Number), choice("reason", &a.Reason, "completed", "not_planned")}
}

func (a *closeIssue) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	issue, err := env.Repo.Issue(ctx, a.Number)
	switch {
	case err != nil:
		return nil, err
	case issue.IsPullRequest():
		return nil, invalid("number: #%d is a pull request, and this tool closes only issues. github_update_pull_request closes those from agent branches.", a.Number)
	case issue.State == "closed":
		return alreadySo(state.Landed{Number: a.Number, URL: issue.HTMLURL}, "issue #%d is already closed", a.Number), nil
	}
	what := fmt.Sprintf("issue #%d as %s", a.Number, a.Reason)
	plan := newPlan("Close "+what, "Closed "+what+".", a.CloseIssue)
	plan.AddContext("Issue", describeIssue(issue))
	return plan, nil
}
