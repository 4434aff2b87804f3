package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/gitpush"
)

// maxPushDiffBytes leaves room for the rest of a held call.
const maxPushDiffBytes = 6 << 20

// showPush gives the approver a push's commits, all that its files publish, and what it drops.
func (r *review) showPush(ctx context.Context, push *gitpush.Push) error {
	if !push.FastForward {
		r.warn("This is a forced push. It takes %s off the branch.", Count(push.DroppedCount, "commit"))
	}
	if len(push.Dropped) > 0 {
		r.showOperator("Commits that it drops", r.listCommits(push.Dropped, push.DroppedCount))
	}
	if len(push.Commits) > 0 {
		r.showOperator("Commits, with the authors that they claim", r.listCommits(push.Commits, len(push.Commits)))
	}
	whole, err := push.Diff(ctx, maxPushDiffBytes)
	if err != nil {
		return err
	}
	title := "Diff"
	if whole.Against != push.Old() && !push.Old().IsZero() {
		title = "Diff of the whole branch, with its earlier pushes"
	}
	r.showDiff(title, r.pushDiff(whole.Files, func(gitpush.FileDiff) string { return "" }), true)
	if len(whole.Other) > 0 {
		r.warn("The push also publishes or undoes changes that the final diff does not show. They follow it.")
		r.showDiff("Other changes", r.pushDiff(whole.Other, func(file gitpush.FileDiff) string {
			if slices.ContainsFunc(push.Whole, func(change gitpush.Change) bool { return change.Path == file.Path }) {
				return "by moving the branch, and in no new commit\n"
			}
			return fmt.Sprintf("in commit %.12s\n", file.Commit)
		}), true)
	}
	r.Summary, r.Warnings = r.Summary+": "+r.size, slices.Compact(r.Warnings)
	return r.leavePush(ctx, push, whole)
}

func (r *review) listCommits(commits []gitpush.Commit, total int) string {
	var text strings.Builder
	indent := func(lines string) {
		for line := range strings.Lines(strings.TrimRight(lines, "\n")) {
			text.WriteString("    " + line)
		}
		text.WriteString("\n")
	}
	for _, c := range commits {
		fmt.Fprintf(&text, "commit %s\nAuthor: %s <%s>\n", c.ID, c.Author.Name, c.Author.Email)
		if c.Committer != c.Author {
			fmt.Fprintf(&text, "Committer: %s <%s>\n", c.Committer.Name, c.Committer.Email)
		}
		if len(c.Parents) > 1 {
			fmt.Fprintf(&text, "Merge of: %.12s\n", c.Parents)
		}
		// git log hides a signature and any header that it does not know, but they are published too.
		if rest := afterCommitter(string(c.Raw)); rest != "" {
			text.WriteString("Further headers:\n")
			indent(rest)
		}
		text.WriteString("\n")
		indent(c.Message)
		text.WriteString("\n")
	}
	if total > len(commits) {
		fmt.Fprintf(&text, "and %d more\n", total-len(commits))
	}
	shown, _ := r.Scanner.Redact(strings.TrimSpace(text.String())) // a dropped commit may hold one
	return shown
}

func afterCommitter(raw string) string {
	headers, _, _ := strings.Cut(raw, "\n\n")
	_, rest, _ := strings.Cut(headers, "\ncommitter ")
	_, rest, _ = strings.Cut(rest, "\n")
	return rest
}

func (r *review) pushDiff(files []gitpush.FileDiff, where func(gitpush.FileDiff) string) *diff {
	d := &diff{}
	for _, file := range files {
		from := cmp.Or(file.MovedFrom, file.Path)
		// Quoted, since a name in git can hold a line break.
		fmt.Fprintf(&d.text, "diff --git %q %q\n%s", "a/"+from, "b/"+file.Path, where(file))
		if from != file.Path {
			d.text.WriteString("moved\n")
		}
		text, redactions := r.redactDiff(file.Text)
		if r.isUnreadable(file.Path) || r.isUnreadable(from) { // it only comes along from a trusted branch
			text, redactions = "(no diff: paths.deny_read)\n", 0
		}
		d.text.WriteString(text)
		d.note(file.Added, file.Removed, from, file.Path)
		d.noteRedactions(file.Path, redactions)
		switch {
		case file.Deleted:
		case file.Binary:
			d.warnings = append(d.warnings, fmt.Sprintf("%q is binary, with %d bytes. Its content is not shown.", file.Path, file.Size))
		case file.Mode == gitpush.Symlink || file.Mode == gitpush.Submodule:
			d.warnings = append(d.warnings, fmt.Sprintf("%q is a %s.", file.Path, file.Mode))
		}
	}
	return d
}

func (r *review) isUnreadable(path string) bool {
	_, denied := r.Policy.Paths.WriteDeniedBy(path)
	return denied && !r.MayRead(path)
}
