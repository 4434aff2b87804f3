package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/result"
)

// addHeaders turns each file's hunks into a patch that git applies. GitHub gives no modes with them, so those come from the trees.
func addHeaders(ctx context.Context, report *Report, env *Env, pull *github.Pull, diffs []*result.Diff) {
	if len(diffs) == 0 {
		return
	}
	var before, after *github.Tree
	_ = together( // a tree that cannot be had makes the patches partial
		func() error { after = treeAt(ctx, env, pull.HeadSHA()); return nil },
		func() error {
			own, _ := env.Repo.ComparePull(ctx, pull, pull.HeadSHA())
			before = treeAt(ctx, env, own.MergeBase)
			return nil
		})
	incomplete := 0
	for _, diff := range diffs {
		clean := func(path string) string { return new(tally).clean(span{kind: oneName, text: path}, env.Scanner) }
		from, to := diffSide{path: clean(cmp.Or(diff.OldPath, diff.Path))}, diffSide{path: clean(diff.Path)}
		whole := diff.Status == "added" || from.find(ctx, before)
		whole = (diff.Status == "removed" || to.find(ctx, after)) && whole && to.path == diff.Path && (diff.OldPath == "" || from.path == diff.OldPath)
		lacksHunks := diff.Patch == "" && from.SHA != to.SHA && from.Size+to.Size > 0
		changesType := from.Mode != "" && to.Mode != "" && from.Mode != to.Mode && (!from.Mode.IsFile() || !to.Mode.IsFile()) // which git writes as two patches
		if !whole || lacksHunks || changesType {
			diff.Partial, incomplete = true, incomplete+1
		}
		diff.Patch = gitPatch(diff, from, to, lacksHunks)
	}
	if incomplete > 0 {
		report.partial = append(report.partial, fmt.Sprintf("Partial: the patch is incomplete for %s, such as one that is binary or too large.", inspect.Count(incomplete, "file")))
	}
}

func treeAt(ctx context.Context, env *Env, sha name.SHA) *github.Tree {
	if sha.IsZero() {
		return nil
	}
	commit, err := env.Repo.Commit(ctx, sha)
	if err != nil {
		return nil
	}
	tree, err := env.Repo.Tree(ctx, commit.Tree)
	if err != nil {
		return nil
	}
	return tree
}

// diffSide is a file before or after a change. Its entry is zero if it is absent.
type diffSide struct {
	github.Entry
	path string
}

// find looks the file up. If that fails, it is taken for a plain one.
func (s *diffSide) find(ctx context.Context, tree *github.Tree) bool {
	s.Mode = github.ModeFile
	path, err := name.ParsePath(s.path)
	if err != nil || tree == nil {
		return false
	}
	found, err := tree.Find(ctx, path)
	if err != nil || !found.Exists() {
		return false
	}
	s.Entry = found.Entry
	return true
}

// name returns the path as git writes it.
func (s diffSide) name(prefix string) string {
	if !strings.ContainsAny(s.path, `"\`) {
		return prefix + s.path
	}
	return `"` + prefix + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(s.path) + `"`
}

// label is name for the lines before the hunks, where a tab ends a path that has spaces.
func (s diffSide) label(prefix string) string {
	switch {
	case s.Mode == "":
		return "/dev/null"
	case strings.Contains(s.path, " "):
		return s.name(prefix) + "\t"
	}
	return s.name(prefix)
}

// gitPatch writes no index line, since the id of a blob would confirm a guess at a credential in it.
func gitPatch(diff *result.Diff, from, to diffSide, lacksHunks bool) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("diff --git %s %s", from.name("a/"), to.name("b/"))
	switch {
	case from.Mode == "":
		line("new file mode %s", to.Mode)
	case to.Mode == "":
		line("deleted file mode %s", from.Mode)
	case from.Mode != to.Mode:
		line("old mode %s\nnew mode %s", from.Mode, to.Mode)
	}
	if verb := map[string]string{"renamed": "rename", "copied": "copy"}[diff.Status]; verb != "" {
		line("%s from %s\n%[1]s to %[3]s", verb, from.name(""), to.name(""))
	}
	if lacksHunks {
		line("Binary files %s and %s differ", strings.TrimSuffix(from.label("a/"), "\t"), strings.TrimSuffix(to.label("b/"), "\t"))
	} else if diff.Patch != "" {
		line("--- %s\n+++ %s\n%s", from.label("a/"), to.label("b/"), strings.TrimSuffix(diff.Patch, "\n"))
	}
	return text.String()
}
