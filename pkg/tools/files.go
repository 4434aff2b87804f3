package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// fileArg is one item of a files argument.
type fileArg struct {
	// File lacks the edits and the mode, which depend on the file as it is.
	effect.File
	edits      []edit
	executable *bool
}

// rewrites reports whether the item gives the file new content.
func (f fileArg) rewrites() bool { return f.Content != nil || len(f.edits) > 0 }

// These only keep parsing quick; limits.max_files is the policy's limit.
const (
	maxFileArgs = 1000
	maxEdits    = 100
)

func filesParam(into *[]fileArg) param {
	return list("files", into, maxFileArgs, fileItem).about("Each has content, edits or delete; or rename_from, alone or with content or edits").required()
}

func fileItem(f *fileArg) param {
	item := object(
		fileParam("path", &f.Path).required(),
		fileText("content", &f.Content).about("The whole file"),
		list("edits", &f.edits, maxEdits, func(e *edit) param {
			return object(replacedText("old", &e.old).required(), fileText("new", &e.new).required())
		}).about("Applied in order; each old must match exactly once"),
		boolean("delete", &f.Delete),
		fileParam("rename_from", &f.From),
		flag("executable", &f.executable).about("Omit to keep the mode"),
	)
	takeFields := item.decode
	item.decode = func(field string, raw json.RawMessage, seen *inspection) (value, error) {
		problems := len(seen.problems)
		v, err := takeFields(field, raw, seen)
		if err != nil || len(seen.problems) > problems {
			return v, err
		}
		renames := !f.From.IsZero()
		if f.Content != nil && *f.Content == "" && (len(f.edits) > 0 || f.Delete || renames) { // some models fill every field
			f.Content, v = nil, v.without("content")
		}
		switch {
		case f.Content != nil && len(f.edits) > 0, f.Delete && (f.rewrites() || renames), !f.rewrites() && !f.Delete && !renames && f.executable == nil:
			return v, errors.New("must have exactly one of content, edits, delete and rename_from, except that rename_from may go with content or edits")
		case renames && f.From == f.Path:
			return v, errors.New("rename_from must differ from path; leave it out to keep the name")
		}
		return v, nil
	}
	return item
}

func precheckFiles(touches *policy.Effects, files []fileArg) error {
	for _, f := range files {
		touches.Writes = append(touches.Writes, f.Path)
		if !f.From.IsZero() {
			touches.Reads, touches.Writes = append(touches.Reads, f.From), append(touches.Writes, f.From)
		}
		if len(f.edits) > 0 || f.Content != nil && !f.From.IsZero() {
			touches.Reads = append(touches.Reads, f.Path)
		}
	}
	touches.Files = len(files)
	return checkDisjoint(touches.Writes)
}

func checkDisjoint(paths []name.Path) error {
	named := map[string]bool{}
	for _, p := range paths {
		if named[p.String()] {
			return fmt.Errorf("files: %s appears twice; put all its edits, and any rename_from, in one item", p)
		}
		named[p.String()] = true
	}
	for _, p := range paths {
		for folder := path.Dir(p.String()); folder != "."; folder = path.Dir(folder) {
			if named[folder] {
				return fmt.Errorf("files: %s is used both as a file and as a folder", folder)
			}
		}
	}
	return nil
}
