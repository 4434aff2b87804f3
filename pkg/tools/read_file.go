package tools

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/lfs"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
	"github.com/repoward/repoward/pkg/state"
)

type getFile struct {
	path        name.Path
	ref         name.Ref
	first, last int
}

func (a *getFile) params() []param {
	return []param{pathParam(&a.path).required(), refParam(&a.ref), positive("start_line", &a.first), positive("end_line", &a.last)}
}

func (a *getFile) precheck(touches *policy.Effects) error {
	if a.last != 0 && a.last < a.first {
		return errors.New("end_line: must not be before start_line")
	}
	touches.Reads = nonRoot(a.path)
	return nil
}

func (a *getFile) Read(ctx context.Context, env *Env) (*Report, error) {
	var commit github.Resolved
	if err := together(
		func() (err error) { commit, err = env.Repo.Resolve(ctx, a.ref); return err },
		env.fetchAhead(ctx, a.ref, a.path),
	); err != nil {
		return nil, err
	}
	tree, err := env.Repo.Tree(ctx, commit.Tree)
	if err != nil {
		return nil, err
	}
	found, err := tree.Find(ctx, a.path)
	if err == nil && found.Entry.Mode != github.ModeFolder {
		env.Read = state.FileVersion{Path: a.path, Branch: commit.Branch, Blob: found.Entry.SHA}
	}
	switch {
	case err != nil:
		return nil, err
	case found.Blocked:
		return nil, policy.Refuse(policy.RuleDenyRead, "%s leads through a symlink, submodule or file. Those are never followed; use the real path.", a.path)
	case !found.Exists():
		return nil, github.Errorf(github.NotFound, "%s is not in %s at %s. List its folder to find the name.", a.path, env.Repo.Name(), commit.SHA)
	case found.Entry.Mode == github.ModeFolder:
		return a.listFolder(ctx, env, commit, tree, found.Entry)
	case !found.Entry.Mode.IsFile():
		return nil, policy.Refuse(policy.RuleDenyRead, "%s is a symlink or submodule. Those are never followed; use the real path.", a.path)
	}
	if err := env.opens(found.Entry); err != nil {
		return nil, err
	}
	data, err := env.Repo.Blob(ctx, found.Entry)
	if err != nil {
		return nil, err
	}
	return a.showFile(env, commit, found.Entry.SHA, data)
}

func (a *getFile) showFile(env *Env, commit github.Resolved, blob name.SHA, data string) (*Report, error) {
	report := newReport("%s in %s at %s: ", a.path, env.Repo.Name(), commit.SHA)
	report.Meta.SHA = commit.SHA
	value := &result.File{Path: a.path.String(), Size: len(data)}
	item := report.add(fromCommit("file "+a.path.String(), commit)).holds(result.Item{File: value})
	text, utf16 := env.DecodeUTF16(data)
	if !inspect.IsText(text) {
		report.Title += fmt.Sprintf("%d bytes, not UTF-8 text.", len(data))
		value.Binary, report.partial = true, []string{"The file is not UTF-8 text, so its content is left out."}
		return report, nil
	}
	view, secrets := env.Scanner.Redact(text)
	if secrets == 0 { // the id would confirm a guess at what is redacted
		value.SHA = blob.String()
	}
	lines := slices.Collect(strings.Lines(view))
	first, last := max(a.first, 1), len(lines)
	if a.last != 0 {
		last = min(a.last, last)
	}
	env.Read.Partial = first > 1 || last < len(lines)
	switch {
	case len(lines) == 0:
		report.Title += "empty."
		return report, nil
	case first > len(lines):
		return nil, invalid("start_line: %s has only %s.", a.path, inspect.Count(len(lines), "line"))
	}
	report.Title += fmt.Sprintf("lines %d-%d of %d.", first, last, len(lines))
	switch {
	case lfs.IsPointer(text):
		report.missing("This is a Git LFS pointer, not the file's content, which can be neither read nor written here.")
	case utf16:
		report.cleaned = append(report.cleaned, "Converted from UTF-16.")
		report.note("This file is UTF-16. It cannot be edited, and whole content would replace it with UTF-8.")
		if secrets > 0 {
			report.note("Redacted %s.", inspect.Count(secrets, "credential"))
		}
	case secrets > 0:
		report.note("Redacted %s; change this file with edits, not content.", inspect.Count(secrets, "credential"))
	}
	noteInvisible(report, view)
	report.cleaned = append(report.cleaned, tally{secrets: secrets}.notes()...)
	value.Content = strings.Join(lines[first-1:last], "")
	item.quote(redacted, value.Content)
	return report, nil
}

func (a *getFile) listFolder(ctx context.Context, env *Env, commit github.Resolved, tree *github.Tree, folder github.Entry) (*Report, error) {
	shownName := path.Clean(a.path.String()) + "/"
	if !a.path.IsZero() && !env.mayRead(shownName) {
		return nil, policy.Refuse(policy.RuleDenyRead, "%s may not be read. Work without it.", shownName)
	}
	entries, err := tree.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	var lines []string
	value := &result.Folder{Path: a.path.String(), Entries: []result.Entry{}}
	for _, entry := range entries {
		kind, suffix, detail := "file", "", ""
		switch entry.Mode {
		case github.ModeFolder:
			kind, suffix = "dir", "/"
		case github.ModeSymlink:
			kind, detail = "symlink", " (symlink)"
		case github.ModeSubmodule:
			kind, detail = "submodule", " (submodule)"
		case github.ModeExecutable:
			detail = fmt.Sprintf(" (%d bytes, executable)", entry.Size)
		default:
			detail = fmt.Sprintf(" (%d bytes)", entry.Size)
		}
		if env.mayRead(path.Join(a.path.String(), entry.Name) + suffix) {
			lines = append(lines, entry.Name+suffix+detail)
			value.Entries = append(value.Entries, result.Entry{Name: entry.Name, Type: kind, Size: entry.Size})
		}
	}
	report := newReport("Folder %s in %s at %s: %s.", shownName, env.Repo.Name(), commit.SHA, inspect.Count(len(lines), "name"))
	report.Meta.SHA = commit.SHA
	noteUnreadable(report, len(entries)-len(lines), "name")
	report.add(fromCommit("folder "+shownName, commit)).holds(result.Item{Folder: value}).list(lines)
	return report, nil
}

// noteInvisible is for code, which is shown exactly as it is.
func noteInvisible(report *Report, code string) {
	if r, hidden := content.FirstInvisible(code); hidden {
		report.note("This code holds invisible characters, such as %U, that people may not have seen.", r)
	}
}

func noteUnreadable(report *Report, n int, noun string) {
	if n > 0 {
		report.missing("Left out by paths.deny_read: %s.", inspect.Count(n, noun))
	}
}
