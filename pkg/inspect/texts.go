package inspect

import (
	"context"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
)

// examineTexts notes the findings in the agent's words in a write, and returns those words.
func (r *review) examineTexts(f effect.Footprint) (texts []string) {
	for _, text := range f.Texts {
		if body := github.WithoutKey(text.Body); body != "" {
			r.Change.Texts, texts = append(r.Change.Texts, r.Prose(text.Field, body)), append(texts, body)
		}
	}
	for _, label := range f.Labels {
		if secret := r.Code("labels", label).Secret; secret != "" {
			r.Change.Texts = append(r.Change.Texts, policy.Text{Field: "labels", Secret: secret})
		}
	}
	return texts
}

func (r *review) showTexts(_ context.Context, f effect.Footprint) error {
	for _, text := range f.Texts {
		r.show(text.Title, text.Body)
	}
	return nil
}

// examineReplaced reads the comment that a write overwrites.
func (r *review) examineReplaced(ctx context.Context, f effect.Footprint) error {
	old, err := r.Repo.Comment(ctx, f.Replaces)
	if err != nil {
		return err
	}
	self, err := r.Repo.Self(ctx)
	if err != nil {
		return err
	}
	// GitHub takes only the comment's id, and lets a maintainer's token edit anybody's.
	if old.User.Login != self || !strings.HasSuffix(old.IssueURL, fmt.Sprintf("/issues/%d", f.Thread)) {
		return invalid("Comment %d is not repoward's own on #%d, so it cannot be rewritten.", f.Replaces, f.Thread)
	}
	_, marked := flow.CutMark(github.WithoutKey(strings.TrimSpace(strings.ReplaceAll(old.Body, "\r", ""))))
	r.Change.Replaced = &policy.ReplacedFacts{Untrusted: marked >= max(r.marks, flow.Limited)}
	shown, _ := r.Scanner.Redact(old.Body)
	r.showOperator("It replaces", shown)
	return nil
}
