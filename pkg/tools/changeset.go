package tools

import (
	"context"
	"slices"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
)

// changeset is a files argument worked out against one commit, less the items that change nothing.
type changeset []change

type change struct {
	effect.File
	// before and after are the ids of the file's content; zero where it is absent.
	before, after name.SHA
	// readable is the id that a read finds, which is before unless a held call changes the file.
	readable name.SHA
	// replaces says that the item discards the content, rather than edit or keep it.
	replaces bool
}

func (s changeset) files() []effect.File {
	files := make([]effect.File, len(s))
	for i, c := range s {
		files[i] = c.File
	}
	return files
}

// fetchFilesAhead is a step that prepares for a changeset on a branch, or on the default one.
func fetchFilesAhead(ctx context.Context, env *Env, branch name.Branch, items []fileArg) func() error {
	var ref name.Ref
	if !branch.IsZero() {
		var err error
		if ref, err = name.ParseRef("refs/heads/" + branch.String()); err != nil { // in full, the name is too long
			return func() error { return nil }
		}
	}
	var paths []name.Path
	for _, item := range items {
		for _, p := range append(inspect.AttributeFiles(item.File), item.Source()) {
			if !slices.Contains(paths, p) {
				paths = append(paths, p)
			}
		}
	}
	return env.fetchAhead(ctx, ref, paths...)
}

func newChangeset(ctx context.Context, env *Env, parent github.Commit, items []fileArg) (set changeset, err error) {
	tree, err := env.Repo.Tree(ctx, parent.Tree)
	if err != nil {
		return nil, err
	}
	files := make([]effect.File, len(items))
	for i, item := range items {
		files[i] = item.File
	}
	sources, err := env.reader().Sources(ctx, tree, files)
	if err != nil {
		return nil, err
	}
	if tree.Assume(nil); len(env.Stack) > 0 {
		if tree, err = env.Repo.ReadableTree(ctx, parent.Tree); err != nil {
			return nil, err
		}
	}
	for i, item := range items {
		source := sources[i]
		found, err := tree.Find(ctx, item.Source())
		if err != nil {
			return nil, err
		}
		c := change{File: item.File, before: source.SHA, readable: found.Entry.SHA, replaces: item.Content != nil || item.Delete}
		if c.Executable = source.Mode == github.ModeExecutable; item.executable != nil {
			c.Executable = *item.executable
		}
		if len(item.edits) > 0 {
			if c.Content, err = edited(env, item, source); err != nil {
				return nil, err
			}
		}
		if c.Content != nil {
			c.after = github.BlobOf(*c.Content, parent.SHA)
		} else if !c.Delete {
			c.after = c.before
		}
		// Saying that an unreadable file is already so would confirm a guess at it.
		if c.after != c.before || !c.From.IsZero() || github.ModeOf(c.File) != source.Mode || c.Content != nil && !source.Known {
			set = append(set, c)
		}
	}
	return set, nil
}

// made reports whether commit holds these changes and no others.
func (s changeset) made(ctx context.Context, env *Env, commit github.Commit, own github.Comparison) (bool, error) {
	tree, err := env.Repo.Tree(ctx, commit.Tree)
	if err != nil {
		return false, err
	}
	changed := map[string]bool{"": true}
	for _, c := range s {
		want := map[name.Path]name.SHA{c.Source(): {}}
		want[c.Path] = c.after
		for path, blob := range want {
			found, err := tree.Find(ctx, path)
			if err != nil || found.Entry.SHA != blob || found.Exists() && found.Entry.Mode != github.ModeOf(c.File) {
				return false, err
			}
			changed[path.String()] = true
		}
	}
	return !own.MayLackFiles() && !slices.ContainsFunc(own.Files, func(file *github.ChangedFile) bool {
		return !changed[file.Filename] || !changed[file.PreviousFilename]
	}), nil
}
