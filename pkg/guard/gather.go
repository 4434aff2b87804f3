package guard

import (
	"cmp"
	"context"
	"sync"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/origin"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
	"github.com/repoward/repoward/pkg/tools"
)

// visibilityError marks the failure to learn a repository's visibility, after which nothing sets a label.
type visibilityError struct{ error }

func (e visibilityError) Unwrap() error { return e.error }

// loadLabels gives a new write the labels of its scope, which may deny it before GitHub is asked anything.
func (c *call) loadLabels() error {
	_, err := c.loadUsage()
	return err
}

// loadUsage also brings a write's labels up to date. The run is checked in the
// same transaction, since an ended run's missing labels must not pass for clean ones.
func (c *call) loadUsage() (*policy.Usage, error) {
	if !c.Request.Write {
		return nil, nil
	}
	now, usage, err := c.g.Standing(c.caller.Scope(), c.thread())
	if c.scope, c.facts.FollowUps = now.Scope, nil; c.held == nil || c.held.Writer == c.writer() {
		for _, f := range c.g.inForce(now.Scope.FollowUps) {
			c.facts.FollowUps = append(c.facts.FollowUps, f.FollowUp)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case c.held != nil:
		c.addLabels(c.held.Labels)
		return new(cmp.Or(c.facts.Run, &policy.RunFacts{}).Drawn), nil
	case c.caller.Run != "" && now.Run == nil:
		c.facts.Run, c.facts.BadToken = nil, policy.TokenUnknown
	}
	c.addLabels(now.Scope.Labels)
	return &usage, nil
}

// thread names the one that a run's write answers, once that is known.
func (c *call) thread() state.ThreadKey {
	if change := c.facts.Change; c.facts.Run != nil && change != nil && change.Effects.Answer != nil {
		return state.ThreadIn(c.facts.Repo.ID, change.Effects.Answer.Number)
	}
	return ""
}

func (c *call) writer() flow.Writer { return c.scope.Writer(c.caller.Scope()) }

// addLabels makes the call's labels these, with what the call itself has touched.
func (c *call) addLabels(labels flow.Labels) {
	labels, _ = labels.Join(c.shown.Labels)
	c.facts.Labels = &labels
}

// gather runs work beside the question of visibility. A denial outranks the work's own error.
func (c *call) gather(ctx context.Context, work func(context.Context) error) error {
	if c.repo == nil {
		c.repo = inspect.NewRepo(c.g.github.Repo(c.Request.Repo, c.Tool.Permissions))
	}
	// Such a call may not so much as touch a non-public repository.
	mustBePublic := c.rules.PublicOnly(c.Request.Repo) || c.facts.Run.IsPublic()
	var workErr error
	var working sync.WaitGroup
	if !mustBePublic {
		working.Go(func() { workErr = work(ctx) })
	}
	facts, err := origin.RepoFacts(ctx, c.repo.Repo)
	working.Wait()
	isTrigger := c.facts.Run.IsPublic() && c.facts.Run.StartedIn(c.Request.Repo) // whose name is no secret
	switch {
	case err == nil:
		c.facts.Repo = &facts
	case mustBePublic && !isTrigger && github.Is(err, github.NotFound, github.Moved, github.Forbidden, github.Gone):
		c.facts.RepoMissing = true
	default:
		return visibilityError{err}
	}
	if c.stage = policy.StageRepo; mustBePublic && facts.Visibility != policy.Public {
		return cmp.Or(c.precheck(), error(visibilityError{err})) // a denial that reveals nothing, and so sets no label
	}
	if c.gain(nil); mustBePublic {
		workErr = work(ctx)
	}
	if c.facts.Labels != nil {
		c.addLabels(*c.facts.Labels)
	}
	if workErr != nil {
		return cmp.Or(c.precheck(), workErr)
	}
	if c.facts.Opened != nil {
		c.stage = policy.StageFull
	}
	return nil
}

// work has the tool read, or plan its writes. What those would touch is found from the writes themselves.
func (c *call) work(ctx context.Context) (err error) {
	env := &tools.Env{
		Inspector: c.rules.Inspector, Repo: c.repo, Policy: c.rules.Policy, Principal: c.caller.Principal,
		Page: c.Cursor.Page(), After: c.Cursor.After(), AsData: c.asData, Seen: c.versionsSeen, Git: c.git, Cache: c.g.cache, Origins: c.g.origins,
		Scope: c.before, TrustedOnly: c.role.TrustedOnly,
	}
	if c.held != nil {
		env.Held = c.held.Pins
	}
	switch action := c.Action.(type) {
	case tools.Reader:
		c.report, err = action.Read(ctx, env)
	case tools.Writer:
		var plan *inspect.Plan
		if env.Stack, err = c.findStack(ctx); err != nil {
			return err
		}
		if plan, err = action.Plan(ctx, env); err == nil {
			c.proposal, err = inspect.Review(ctx, inspect.Call{
				Inspector: env.Inspector, Repo: c.repo, Policy: env.Policy, Role: c.role, Run: c.facts.Run, Labels: *c.facts.Labels, Held: env.Held,
				Authored: c.g.origins.AuthoredFor(c.caller.UID),
			}, plan)
		}
	}
	if c.facts.LargestFile, c.file = env.LargestFile, env.Read; c.proposal != nil {
		c.facts.LargestFile = max(env.LargestFile, c.proposal.LargestFile)
	}
	if err != nil {
		return err
	}
	if c.facts.Opened = (&policy.Opened{Paths: c.repo.Opened()}); c.proposal != nil {
		c.facts.Change = &c.proposal.Change
	}
	return nil
}

// loadScope returns the scope's labels and its name as a writer. If they cannot be read, it is shown the least and wrote nothing.
func (c *call) loadScope() (flow.Labels, flow.Writer) {
	scope, err := c.g.Scope(c.caller.Scope())
	if err != nil {
		return flow.Labels{}, "unknown"
	}
	return scope.Labels, scope.Writer(c.caller.Scope())
}

func (c *call) versionsSeen(ctx context.Context, path name.Path) (versions []state.FileVersion, err error) {
	info, err := c.repo.Info(ctx)
	if err == nil {
		err = c.g.View(func(tx *store.Tx) { versions = store.VersionsSeen(tx, c.caller.Scope(), info.ID, path) })
	}
	return versions, err
}

// gain adds the labels for touching the repository and showing text of these origins.
func (c *call) gain(origins []policy.Origin) {
	gained := c.rules.LabelsOf(policy.Reading{Repo: c.Request.Repo, Facts: *c.facts.Repo, Origins: origins})
	c.shown.Labels, _ = c.shown.Labels.Join(gained.From(c.Request.Tool, c.g.now().UTC()))
	c.shown.RepoID, c.origins = c.facts.Repo.ID, append(c.origins, origins...)
}
