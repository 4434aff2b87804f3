// Package launch finds what a run starts with: its trigger and grant, and all that its agent may have seen.
package launch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/identity"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/origin"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

const maxTTL = 30 * 24 * time.Hour

// Spec is what a launcher says about a run. Its JSON form is in the audit log.
type Spec struct {
	Principal string    `json:"-"`
	Checkout  name.Repo `json:"checkout,omitzero"`
	// Trigger and Number name the thread that the run answers, and Actor who caused the event.
	Trigger       name.Repo `json:"trigger,omitzero"`
	Number        int       `json:"number,omitzero"`
	Actor         string    `json:"actor,omitzero"`
	TrustedPrompt bool      `json:"trusted_prompt,omitzero"`
	// BranchRepo and Branch name a person's branch that the run may commit to.
	BranchRepo name.Repo     `json:"branch_repo,omitzero"`
	Branch     name.Branch   `json:"branch,omitzero"`
	TTL        time.Duration `json:"ttl"`
	// Job is set for a remote job, from its verified identity token.
	Job *identity.Job `json:"job,omitempty"`
	// EventElsewhere says that the job's event happened on another thread than the trigger.
	EventElsewhere bool `json:"event_elsewhere,omitzero"`
}

// Launch is a run that may start.
type Launch struct {
	Principal policy.Principal
	Facts     policy.RunFacts
	Start     policy.Start

	spec    Spec
	policy  *policy.Policy
	github  *github.Client
	origins *origin.Resolver
}

// Prepare checks a launcher's words against the policy and GitHub.
func Prepare(ctx context.Context, p *policy.Policy, client *github.Client, origins *origin.Resolver, spec Spec) (l *Launch, err error) {
	if spec.Job != nil {
		spec = spec.asJob()
	}
	l = &Launch{spec: spec, policy: p, github: client, origins: origins, Start: policy.Start{PromptVouched: spec.TrustedPrompt || spec.Actor != ""}}
	l.Principal, err = l.prepare(github.ForPrincipal(ctx, spec.Principal))
	return l, err
}

func (l *Launch) prepare(ctx context.Context) (policy.Principal, error) {
	principal, err := l.policy.PrincipalNamed(l.spec.Principal)
	switch {
	case err != nil:
		return principal, err
	case !principal.Runs:
		return principal, fmt.Errorf("principal %s has no runs; set runs: true for it in the policy", principal.Name)
	case principal.Actions != nil && l.spec.Job == nil:
		return principal, fmt.Errorf("principal %s is for remote jobs, which start their runs with \"repoward run\"", principal.Name)
	case l.spec.TTL < time.Second || l.spec.TTL > maxTTL:
		return principal, errors.New("--ttl must be from 1s to 720h")
	case l.spec.Actor != "" && l.spec.Trigger.IsZero():
		return principal, errors.New("--actor needs --trigger")
	}
	if err := l.readJob(ctx); err != nil {
		return principal, err
	}
	if err := l.readTrigger(ctx); err != nil {
		return principal, fmt.Errorf("--trigger %s#%d: %w", l.spec.Trigger, l.spec.Number, err)
	}
	if err := l.readCheckout(ctx); err != nil {
		return principal, fmt.Errorf("--checkout %s: %w", l.spec.Checkout, err)
	}
	if err := l.grantBranch(ctx, principal); err != nil {
		return principal, fmt.Errorf("--branch %s:%s: %w", l.spec.BranchRepo, l.spec.Branch, err)
	}
	return principal, nil
}

func (l *Launch) openRepo(ctx context.Context, named name.Repo, permissions ...github.Permission) (*github.Repo, policy.RepoFacts, error) {
	repo := l.github.Repo(named, permissions)
	facts, err := origin.RepoFacts(ctx, repo)
	if err == nil && l.Facts.IsPublic() && facts.Visibility != policy.Public {
		err = errors.New(string(policy.RulePublicRun) + ": it is not public, and a run with a public trigger or log could never answer after touching it")
	}
	return repo, facts, err
}

func (l *Launch) read(ctx context.Context, repo *github.Repo, facts policy.RepoFacts, origins ...policy.Origin) error {
	err := l.origins.Resolve(ctx, l.policy, repo, origins, flow.NamedSources)
	l.Start.Readings = append(l.Start.Readings, policy.Reading{Repo: repo.Name(), Facts: facts, Origins: policy.Distinct(origins)})
	return err
}

func (l *Launch) readTrigger(ctx context.Context) error {
	if l.spec.Trigger.IsZero() {
		return nil
	}
	repo, facts, err := l.openRepo(ctx, l.spec.Trigger, tools.ThreadPermissions...)
	if err != nil {
		return err
	}
	thread, err := tools.ReadThread(ctx, repo, l.spec.Number)
	if err != nil {
		return err
	}
	l.Facts.Trigger = &policy.Trigger{Repo: l.spec.Trigger, RepoID: facts.ID, Number: l.spec.Number, Public: facts.Visibility == policy.Public, Author: thread.Author}
	if l.spec.Actor != "" && !l.spec.TrustedPrompt {
		thread.Origins = append(thread.Origins, thread.SentBy(l.spec.Actor))
	}
	return l.read(ctx, repo, facts, thread.Origins...)
}

func (l *Launch) readCheckout(ctx context.Context) error {
	if l.spec.Checkout.IsZero() {
		return nil
	}
	repo, facts, err := l.openRepo(ctx, l.spec.Checkout, github.ContentsRead)
	if err != nil {
		return err
	}
	l.Facts.CheckoutID = facts.ID
	return l.read(ctx, repo, facts, policy.Origin{Kind: policy.FromRepo, What: "the checkout"})
}

func (l *Launch) grantBranch(ctx context.Context, principal policy.Principal) error {
	if l.spec.Branch.IsZero() {
		return nil
	}
	repo, facts, err := l.openRepo(ctx, l.spec.BranchRepo, github.ContentsRead)
	if err != nil {
		return err
	}
	head, err := repo.Head(ctx, l.spec.Branch)
	if err != nil {
		return err
	}
	rules, err := repo.BranchRules(ctx, l.spec.Branch)
	if err != nil {
		return err
	}
	l.Facts.Grant = &policy.Grant{Repo: l.spec.BranchRepo, RepoID: facts.ID, Branch: l.spec.Branch}
	// The same rules judge each commit; asking now fails the job at its start.
	commit := policy.Request{UID: principal.UID, Group: principal.Group, Tool: tools.CommitTool, Repo: l.spec.BranchRepo, Write: true, Effects: policy.Effects{Branch: l.spec.Branch, CommitOnly: true}}
	change := &policy.Change{Branch: &policy.BranchFacts{Protected: head.Protected || rules.Forbid(github.Committing)}}
	if denial := policy.Precheck(l.policy, commit, policy.Facts{Caller: policy.Caller{Run: &l.Facts}, Repo: &facts, Change: change}); denial != nil {
		return errors.New(policy.Denial(denial).List())
	}
	if l.spec.Checkout != l.spec.BranchRepo {
		return nil
	}
	return l.read(ctx, repo, facts, policy.Origin{Kind: policy.FromCommit, What: "the checked-out branch", Commit: head.SHA, OnBranch: true, Branch: l.spec.Branch})
}
