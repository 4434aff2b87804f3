package launch

import (
	"context"
	"fmt"
	"slices"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/identity"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// ownEvents carry no text but their actor's. Others, such as workflow_run, can carry an outsider's under a maintainer's name.
var ownEvents = []string{"workflow_dispatch", "schedule", "push"}

// asJob returns what can be believed of a remote launcher's words about the prompt.
func (s Spec) asJob() Spec {
	onThread := name.IsThreadEvent(s.Job.Event)
	s.Actor = ""
	if s.Trigger.IsZero() {
		// Leaving the trigger out must not hide the thread that caused the job.
		s.TrustedPrompt = s.TrustedPrompt && !onThread
	} else if onThread && !s.EventElsewhere || slices.Contains(ownEvents, s.Job.Event) {
		s.Actor = s.Job.Actor
	}
	return s
}

// readJob holds a remote job to its repository, and counts that as read: the workflow and the event come from there.
func (l *Launch) readJob(ctx context.Context) error {
	job := l.spec.Job
	switch {
	case job == nil:
		return nil
	case !l.spec.Trigger.IsZero() && l.spec.Trigger != job.Repo:
		return identity.Refuse("trigger", "the trigger, %s#%d, is not in the token's repository, %s", l.spec.Trigger, l.spec.Number, job.Repo)
	case !l.spec.BranchRepo.IsZero() && l.spec.BranchRepo != job.Repo:
		return identity.Refuse("branch", "--branch %s:%s is not in the token's repository, %s", l.spec.BranchRepo, l.spec.Branch, job.Repo)
	}
	repo, facts, err := l.openRepo(ctx, job.Repo, github.ContentsRead)
	switch {
	case github.Is(err, github.NotFound, github.Moved, github.Gone):
		return identity.Refuse("repository", "the token's repository, %s, is not one that repoward can see under that name", job.Repo)
	case err != nil:
		return fmt.Errorf("cannot ask GitHub about %s: %w", job.Repo, err)
	case facts.ID != job.RepoID:
		return identity.Refuse("repository_id", "the token's repository_id, %d, is not the id of %s", job.RepoID, job.Repo)
	case job.Public && facts.Visibility != policy.Public:
		return identity.Refuse("repository_visibility", "the token's repository_visibility is public, and %s is not", job.Repo)
	}
	l.Facts.Job, l.Facts.CheckoutID = &policy.Job{Repo: job.Repo, Public: facts.Visibility == policy.Public}, facts.ID
	return l.read(ctx, repo, facts, policy.Origin{Kind: policy.FromRepo, What: "the job's repository"})
}
