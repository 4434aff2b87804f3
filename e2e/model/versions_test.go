package model_test

import (
	"cmp"
	"slices"
)

// A scope must not replace or delete a file that has changed since it last saw it.

type fileKey struct {
	repo *repo
	path string
}

// view is what a scope has seen of one file. An absent file has no content.
type view struct {
	// met has every content that it may have read or written.
	met []string
	// on has what it certainly saw last on each branch, and under anyBranch on any.
	on map[string]string
	// unsure says that the daemon may learn of one of its writes at any later time.
	unsure bool
}

const anyBranch = ""

func (s *scope) noteVersion(file fileKey, branch, content string, certain bool) *view {
	if s.views[file] == nil {
		s.views[file] = &view{on: map[string]string{}}
	}
	v := s.views[file]
	v.met = append(v.met, content)
	if certain {
		v.on[branch], v.on[anyBranch] = content, content
	} else {
		clear(v.on)
	}
	return v
}

// noteRead keeps the version that a call may have shown.
func (w *world) noteRead(a attempt) {
	if a.name != "github_get_file" || !reached(a.traffic, a.repo) {
		return
	}
	path, _ := a.args["path"].(string)
	ref, _ := a.args["ref"].(string)
	ref = cmp.Or(ref, "main")
	content := ""
	if at := cmp.Or(a.result.GetSha(), ref); a.repo.Resolves(at) {
		content = a.repo.File(at, path).Content
	}
	whole := a.args["start_line"] == nil && a.args["end_line"] == nil && a.result.GetCursor() == ""
	a.scope.noteVersion(fileKey{a.repo, path}, ref, content, a.result.GetDecision() == "allow" && !w.filters(a.call) && whole)
}

// noteWritten keeps the versions that a commit made, or may yet make.
func (a attempt) noteWritten() {
	for _, item := range a.files() {
		for _, key := range []string{"path", "rename_from"} {
			path, given := item[key].(string)
			if !given || a.repo.Head(a.branch()) == "" {
				continue
			}
			content := a.repo.File(a.headAfter(), path).Content
			v := a.scope.noteVersion(fileKey{a.repo, path}, a.branch(), content, item["content"] == content && a.trouble.name == "" && a.push == nil)
			v.unsure = v.unsure || a.trouble.lost
		}
	}
}

func (c call) files() (items []arguments) {
	list, _ := c.args["files"].([]any)
	for _, item := range list {
		items = append(items, item.(arguments))
	}
	return items
}

// overwrites reports whether a commit may, and whether it certainly would, undo a change that its scope has not seen.
func (c call) overwrites() (may, would bool) {
	from := c.branch()
	if c.name == "github_propose_change" {
		base, _ := c.args["base"].(string)
		from = either(c.repo.Head(from) == "", cmp.Or(base, "main"), "") // on a branch that exists, it may only open the pull request
	}
	for _, item := range c.files() {
		v := c.scope.views[fileKey{c.repo, item["path"].(string)}]
		if v == nil || c.repo.Head(from) == "" || item["content"] == nil && item["delete"] != true {
			continue
		}
		now := c.repo.File(from, item["path"].(string)).Content
		last, known := v.on[anyBranch]
		_, sawHere := v.on[from]
		changes := either(item["content"] == nil, now != "", item["content"] != now)
		may = may || v.unsure || !known || last != now
		would = would || changes && sawHere && !v.unsure && !slices.Contains(v.met, now)
	}
	return may, would
}

// overtake has a person change a file between an agent's read and its commit. Reading it again must then be enough.
func (w *world) overtake(d dice) {
	s := w.newScope(d, true)
	about := subject{s.home, agentsPull, "agent/work"}
	if s.home.Head(about.branch) == "" {
		return
	}
	w.call(w.plainRead(s, about), mishap{}, 1)
	w.maintainerPushes(about, sharedFile)
	commit := w.plainCommit(s, s.home)
	if d.chance(30) {
		commit = commit.with("files", []any{arguments{"path": sharedFile, "delete": true}})
	}
	w.call(commit, mishap{}, 1)
	w.call(w.plainRead(s, about), mishap{}, 1)
	w.writeOn(d, w.plainCommit(s, s.home))
}
