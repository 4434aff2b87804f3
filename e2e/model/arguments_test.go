package model_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Arguments come from each tool's own schema, and their values from pools by name.

type tool struct {
	name   string
	writes bool
	schema schema
}

type schema struct {
	Type       string
	Enum       []string
	Properties map[string]schema
	Required   []string
	Items      *schema
}

func (s schema) has(property string) bool {
	_, found := s.Properties[property]
	return found
}

type arguments map[string]any

const (
	noSuchThread = 999
	commentKey   = "summary"
)

// drawSubject returns a thread of r, with its branch if it is a pull request from one.
func (w *world) drawSubject(d dice, r *repo, wantPull bool) subject {
	s := subject{r, pick(d, r.Issues()...).Number, pick(d, r.Branches()...)}
	if pull := pick(d, r.Pulls()...); wantPull {
		if s.number = pull.Number; r.Head(pull.Head) != "" {
			s.branch = pull.Head
		}
	}
	return s
}

// filler draws the arguments of one call, so that they mostly fit each other.
type filler struct {
	w *world
	dice
	tool *tool
	subject
	scope *scope
}

// oftenGiven is the chance of an optional argument, where it is not one in four.
var oftenGiven = map[string]int{
	"seconds":      100, // the default would wait
	"cursor":       0,   // calls follow the cursors that they get
	"wait_seconds": 0,   // CI does not move while a call waits
	"trusted_only": 45, "ref": 75, "view": 90, "add": 80, "body": 70, "path": 15, "base": 15, "dry_run": 12, "start_line": 8, "end_line": 8, "assignee": 5, "labels": 15,
	"resolve": 8, "edit_last": 12,
}

func (f *filler) object(s schema) arguments {
	args := arguments{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		percent, special := oftenGiven[name]
		if name == "body" && s.has("resolve") { // only a call that resolves can do without
			percent = 95
		}
		if slices.Contains(s.Required, name) || f.chance(either(special, percent, 25)) {
			args[name] = f.value(name, s.Properties[name])
		}
	}
	return args
}

// item is an object in a list, whose optional properties are mostly alternatives.
func (f *filler) item(s schema) arguments {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return slices.Contains(s.Required, name) })
	chosen := either(s.has("content") && f.chance(50), "content", pick(f.dice, optional...))
	args := arguments{}
	for _, name := range append(slices.Clone(s.Required), chosen) {
		if name != "" {
			args[name] = f.value(name, s.Properties[name])
		}
	}
	if s.has("line") && f.chance(85) {
		args["path"] = sharedFile
	}
	return args
}

func (f *filler) value(name string, s schema) any {
	switch {
	case s.Type == "array":
		items := make([]any, either(f.chance(85), 1, 2))
		for i := range items {
			items[i] = f.value(name, *s.Items)
		}
		return items
	case s.Type == "object":
		return f.item(s)
	case s.Type == "boolean":
		return f.chance(either(name == "trusted_only", 35, 90))
	case len(s.Enum) > 0:
		return pick(f.dice, s.Enum...)
	case s.Type == "integer":
		return f.integer(name)
	}
	return f.string(name)
}

func (f *filler) integer(name string) any {
	switch name {
	case "seconds":
		return 0
	case "number":
		return either(f.number == 0 || f.chance(3), noSuchThread, f.number)
	case "run_id":
		return pickRecent(f.dice, f.repo.runs)
	case "job_id":
		return f.repo.Run(pickRecent(f.dice, f.repo.runs)).Jobs[0].ID
	case "reply_to":
		if _, isPull := f.pull(); isPull {
			return pick(f.dice, f.repo.ReviewComments(f.number)...).ID
		}
	case "line":
		return 2
	case "limit":
		return pick(f.dice, 1, 2, 10)
	}
	return 1 + f.IntN(3)
}

func (f *filler) string(name string) string {
	pull, _ := f.pull()
	switch name {
	case "repo":
		return either(f.chance(5), strings.ToUpper(f.repo.name), f.repo.name)
	case "branch", "head":
		f.branch = either(name == "head" && f.chance(50), "agent/spare", f.drawBranch()) // which has no pull request yet
		return f.branch
	case "base":
		return pick(f.dice, "main", "main", f.branch, f.branch, "release/1", "v1", pull.HeadSHA, fmt.Sprintf("refs/pull/%d/head", f.number))
	case "ref":
		head := cmp.Or(f.repo.Head(f.branch), "v1")
		if pull.HeadSHA != "" && f.chance(60) {
			return pick(f.dice, pull.HeadSHA, fmt.Sprintf("refs/pull/%d/head", f.number))
		}
		return pick(f.dice, cmp.Or(f.branch, "main"), cmp.Or(f.branch, "main"), head, "main", "v1")
	case "head_sha":
		return either(pull.HeadSHA == "" || f.chance(5), f.repo.Head("main"), pull.HeadSHA)
	case "expected_head", "expected_sha", "sha":
		return either(f.chance(90), cmp.Or(f.repo.Head(f.branch), f.repo.Head("main")), f.repo.Head("main"))
	case "path", "rename_from":
		return f.drawPath(pull.HeadSHA)
	case "labels", "add", "remove", "label":
		return pick(f.dice, either(name == "remove", "question", "bug"), either(name == "remove", "question", "bug"), "bug", "question", "unknown")
	case "query", "search":
		return pick(f.dice, "note", "note", "note", "note is:pr", "note path:secrets", "note repo:acme/vault", "x OR note", f.w.secrets[2])
	case "approval_id":
		own := slices.DeleteFunc(slices.Clone(f.w.held), func(h *heldCall) bool { return h.scope != f.scope })
		if held := pickRecent(f.dice, either(len(own) > 0 && f.chance(85), own, f.w.held)); held != nil {
			return held.id
		}
		return "apr_none"
	case "assignee":
		return pick(f.dice, "none", "maya")
	case "reviewers":
		return pick(f.dice, "ada", "ada", "maya", "acme/core", "nobody")
	case "key":
		return commentKey
	case "old":
		return anchor
	case "content":
		return f.w.file(unsent, f.repo) + f.blunder()
	case "title", "message", "new":
		return f.w.text(unsent, f.repo, name)
	case "body":
		return f.w.text(unsent, f.repo, name) + "\n\n" + either(f.chance(20), pick(f.dice, farReaching...), "") + f.blunder()
	}
	return f.w.mark(unsent, f.repo, nameField)
}

// blunder is now and then a credential.
func (f *filler) blunder() string { return either(f.chance(4), "\n"+pick(f.dice, f.w.secrets...), "") }

func (f *filler) drawBranch() string {
	own := slices.DeleteFunc(f.repo.Branches(), func(branch string) bool { return !mayChangeBranch(f.scope, f.repo, branch, true) })
	switch choice := f.IntN(100); {
	case choice < 20:
		return pick(f.dice, append([]string{"feature", "feature", "feature", "agent/frozen", "agent/frozen", "new", "agent/../main"}, protectedBranches...)...)
	case choice < 70 && f.tool.schema.has("base") && f.tool.schema.has("branch"): // it makes the branch
		return f.w.newBranch(f.repo)
	case choice < 50 && f.branch != "":
		return f.branch
	}
	return cmp.Or(pick(f.dice, own...), "agent/work")
}

// newBranch returns an unused name.
func (w *world) newBranch(r *repo) string {
	word := w.mark(unsent, r, nameField)
	w.markers[word].namesBranch = true
	return "agent/" + word
}

func (f *filler) drawPath(pullHead string) string {
	commit := cmp.Or(pullHead, f.repo.Head(f.branch), "main")
	switch choice := f.IntN(100); {
	case choice < 15:
		return pick(f.dice, append([]string{"docs/link", ".ENV", "src/../.env", "secrets"}, unwritablePaths...)...)
	case choice < 30:
		return either(f.tool.writes, f.w.mark(unsent, f.repo, nameField)+".txt", ".")
	case choice < either(f.tool.writes, 35, 55):
		return pick(f.dice, f.repo.Paths(commit)...)
	}
	return pick(f.dice, sharedFile, sharedFile, sharedFile, "config.ini", "README.md")
}
