package inspect

import (
	"context"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
)

// examineCommit compares each of a commit's files with the parent's.
func (r *review) examineCommit(ctx context.Context, f effect.Footprint) error {
	files := f.Commit.Files
	tree, err := r.Repo.Tree(ctx, f.Commit.Tree)
	if err != nil {
		return err
	}
	sources, err := r.Sources(ctx, tree, files)
	if err != nil {
		return err
	}
	var changes diff
	var effects []string
	for i, file := range files {
		if file.Content == nil && changesMarkup(file) { // its images must be checked
			if r.LargestFile = max(r.LargestFile, sources[i].Size); r.LargestFile > r.Policy.Limits.MaxFileBytes {
				return ErrFileTooLarge
			}
		}
		shown := r.examineFile(file, sources[i])
		changes.add(shown)
		effects = append(effects, sideEffects(file, sources[i], shown)...)
	}
	if err := r.checkLFS(ctx, tree, files, sources); err != nil {
		return err
	}
	r.Origin = policy.Origin{Kind: policy.FromCommit, What: fmt.Sprintf("files at %.12s", f.Commit.Parent), Commit: f.Commit.Parent, OnBranch: true}
	r.Done = strings.Join(append([]string{r.Done}, effects...), "\n")
	r.Warnings = append(r.Warnings, effects...)
	r.show("Side effects", strings.Join(effects, "\n")) // a dry run shows no warnings
	r.showDiff("Diff", &changes, false)
	r.leaveCommit(f.Commit, sources)
	return nil
}

// examineFile notes what the commit newly brings into a file, and returns its change with credentials redacted.
func (r *review) examineFile(file effect.File, source Source) fileDiff {
	had := r.credentialsIn(source.Text)
	shown := fileDiff{
		from: file.Source(), to: file.Path, oldMode: source.Mode, newMode: github.ModeOf(file),
		before: had.view, after: had.view, hidesBefore: !source.Known, redacted: had.lines,
	}
	found := policy.Text{Field: file.Path.String()}
	switch {
	case file.Delete:
		shown.after, shown.newMode = "", ""
	case file.Content == nil: // a rename, or a change of mode
		shown.hidesBefore = false
	default:
		has := r.credentialsIn(*file.Content)
		shown.after = has.view
		found.Secret, _ = has.beyond(had)
		_, shown.lostCredentials = had.beyond(has)
		found.Invisible = newInvisible(source.Text, *file.Content)
		found.Placeholder = !content.HasPlaceholder(source.Text) && content.HasPlaceholder(*file.Content)
	}
	if found.ForeignImage = r.addsForeignImage(shown); found != (policy.Text{Field: found.Field}) {
		r.Change.Texts = append(r.Change.Texts, found)
	}
	return shown
}

// credentials are those in one version of a file.
type credentials struct {
	text  string
	found []content.Finding
	// view is the text with them redacted. lines has the first and last line of each, counted from 0.
	view  string
	lines [][2]int
}

func (in Inspector) credentialsIn(text string) credentials {
	c := credentials{text: text, found: in.Scanner.Find(text)}
	var view strings.Builder
	at, line := 0, 0
	for _, f := range c.found {
		view.WriteString(text[at:f.Start] + content.Placeholder(text, f))
		first := line + strings.Count(text[at:f.Start], "\n")
		at, line = f.End, first+strings.Count(text[f.Start:f.End], "\n")
		c.lines = append(c.lines, [2]int{first, line})
	}
	c.view = view.String() + text[at:]
	return c
}

// beyond counts the credentials that other lacks, and gives the rule of one. A second
// copy counts, or the answer would confirm a guess at a redacted credential.
func (c credentials) beyond(other credentials) (rule string, n int) {
	copies := map[string]int{}
	for _, f := range other.found {
		copies[other.text[f.Start:f.End]]++
	}
	for _, f := range c.found {
		if copies[c.text[f.Start:f.End]]--; copies[c.text[f.Start:f.End]] < 0 {
			rule, n = f.Rule, n+1
		}
	}
	return rule, n
}

// newInvisible returns an invisible character of after, unless before had as many.
func newInvisible(before, after string) rune {
	r, has := content.FirstInvisible(after)
	if !has {
		return 0
	}
	_, had := content.FirstInvisible(before)
	_, hiddenBefore := content.SanitizePlain(before)
	if _, hiddenAfter := content.SanitizePlain(after); had && hiddenAfter <= hiddenBefore {
		return 0
	}
	return r
}
