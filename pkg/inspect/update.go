package inspect

import (
	"context"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// examineUpdatedPull finds out whose pull request the writes change, and whether GitHub would merge it by itself.
func (r *review) examineUpdatedPull(ctx context.Context) error {
	update := r.Change.Effects.Update
	if update == nil {
		return nil
	}
	pull, err := r.Repo.Pull(ctx, update.Number)
	if err != nil {
		return err
	}
	base, _ := name.ParseBranch(pull.Base.Ref) // no rule allows the zero one
	update.Pull = &policy.PullFacts{Branch: pull.OwnBranch(), Base: base, AutoMerges: pull.AutoMerge != nil}
	if !update.BearsOnMerge() {
		return nil
	}
	if len(r.Held) > 0 && r.Held.Value(state.PinAutoMerge) == "" {
		return github.Errorf(github.Conflict, "Auto-merge is now on for pull request #%d, so the change could affect the merge.", pull.Number)
	}
	r.pin(state.PinAutoMerge, fmt.Sprintf("#%d into %s", pull.Number, base))
	r.warn("Auto-merge is on: GitHub may put the title and body into the commit, and merge once no thread is open.")
	return nil
}

// examineUpdate shows the part of an update that is no text.
func (r *review) examineUpdate(ctx context.Context, f effect.Footprint) error {
	switch f.Update.Kind {
	case effect.UpdateText:
		return r.showReplacedText(ctx, f)
	case effect.UpdateReviewers:
		r.show("Reviewers", strings.Join(f.Update.Reviewers, "\n"))
	case effect.UpdateReady:
		return r.examineReady(ctx, f)
	case effect.UpdateResolve:
		return r.showResolved(ctx, f)
	case effect.UpdateClose, effect.UpdateReopen, effect.UpdateNothing: // the summary says it all
	}
	return nil
}

func (r *review) showReplacedText(ctx context.Context, f effect.Footprint) error {
	pull, err := r.Repo.Pull(ctx, f.Thread)
	if err != nil {
		return err
	}
	old := map[string]string{"title": pull.Title, "body": pull.Body}
	for _, text := range f.Texts {
		if text.Body == "" {
			r.show(text.Title, "(empty)")
		}
		shown, _ := r.Scanner.Redact(old[text.Field])
		r.showOperator("It replaces the "+text.Field, shown)
	}
	return nil
}

// examineReady shows and pins all that reviewers would be asked to look at.
func (r *review) examineReady(ctx context.Context, f effect.Footprint) error {
	pull := r.Change.Effects.Update.Pull
	if pull.Branch.IsZero() { // the rules deny it
		return nil
	} else if pull.Base.IsZero() {
		return policy.Refuse(policy.RuleAllowedBases, "The pull request's base cannot be named here. Ask a person to mark it ready.")
	}
	// A pull request shows a push only after a while.
	head, err := r.Repo.Head(ctx, pull.Branch)
	if err != nil {
		return err
	} else if head.SHA != f.Update.Head {
		return github.MovedTo(fmt.Sprintf("pull request #%d", f.Thread), head.SHA)
	}
	_, changes, err := r.compare(ctx, pull.Base, head.SHA)
	if err != nil {
		return err
	}
	r.pin(state.PinHead, head.SHA.String())
	r.pin("base branch", pull.Base.String())
	r.showDiff("Diff", changes, true)
	return nil
}

func (r *review) showResolved(ctx context.Context, f effect.Footprint) error {
	comments, err := r.Repo.ReviewComments(ctx, f.Thread)
	var said []string
	for _, c := range comments.Items {
		if c.ID == f.Update.Comment || c.InReplyTo == f.Update.Comment {
			said = append(said, c.User.SafeLogin()+": "+c.Body)
		}
	}
	shown, _ := r.Scanner.Redact(Paragraphs(said...))
	r.showOperator("It resolves", shown)
	return err
}
