package fakegithub

import (
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

// Change is part of a commit: [Files], or the result of [Executable],
// [Symlink], [Submodule] or [Delete].
type Change interface {
	apply(store *git.Store, files git.Snapshot)
}

// Files writes ordinary files (mode 100644): content by path.
type Files map[string]string

func (f Files) apply(store *git.Store, files git.Snapshot) {
	for path, content := range f {
		fileChange{path, git.Regular, content}.apply(store, files)
	}
}

// Executable writes a file with mode 100755.
func Executable(path, content string) Change { return fileChange{path, git.Executable, content} }

// Symlink writes a symbolic link, whose target is relative to its directory.
func Symlink(path, target string) Change { return fileChange{path, git.Symlink, target} }

// Submodule writes a submodule at the commit with the given 40-digit id, which need not exist.
func Submodule(path, sha string) Change { return fileChange{path, git.Submodule, sha} }

// Delete removes a file or a whole directory.
func Delete(path string) Change { return fileChange{path: path} }

type fileChange struct {
	path    string
	mode    git.Mode
	content string
}

func (c fileChange) apply(store *git.Store, files git.Snapshot) {
	must(git.ValidPath(c.path), "%q is not a valid path", c.path)
	switch c.mode {
	case "":
		must(files.Remove(c.path), "no %s to delete", c.path)
	case git.Submodule:
		must(objectID.MatchString(c.content), "%q is not a commit id", c.content)
		files[c.path] = git.Entry{Mode: c.mode, SHA: c.content}
	default:
		files[c.path] = git.Entry{Mode: c.mode, SHA: store.PutBlob(c.content)}
	}
}

// Commit adds a commit by the repository's owner to branch, and returns its
// id. A new branch starts from the default branch, if that has commits.
func (r *Repo) Commit(branch, message string, changes ...Change) string {
	return r.CommitAs("", branch, message, changes...)
}

// CommitAs is [Repo.Commit] by another author.
func (r *Repo) CommitAs(author, branch, message string, changes ...Change) string {
	defer r.s.lock()()
	tip := r.tip(branch)
	if tip == nil {
		tip = r.tip(r.defaultBranch)
	}
	if tip == nil {
		return r.push(r.author(author), branch, git.Commit{Tree: git.EmptyTree, Message: message}, changes)
	}
	return r.push(r.author(author), branch, git.Commit{Tree: tip.Tree, Parents: []*git.Commit{tip}, Message: message}, changes)
}

// ForcePush amends the last commit of branch with a new message and further
// changes, and returns the new id. Pull requests from branch record a force-push.
func (r *Repo) ForcePush(branch, message string, changes ...Change) string {
	defer r.s.lock()()
	tip := r.mustResolve(branchPrefix + branch)
	return r.push(r.owner, branch, git.Commit{Tree: tip.Tree, Parents: tip.Parents, Message: message}, changes)
}

// push applies changes to commit's tree, stores it, and points branch at it.
func (r *Repo) push(author, branch string, commit git.Commit, changes []Change) string {
	files := r.store.Snapshot(commit.Tree)
	for _, change := range changes {
		change.apply(r.store, files)
	}
	tree, err := r.store.PutTree(files)
	must(err == nil, "%v", err)
	commit.Tree, commit.Author, commit.Committer = tree, r.s.signature(author), r.s.signature(author)
	sha := r.store.PutCommit(commit).SHA
	r.setRef(branchPrefix+branch, sha, author)
	return sha
}

// File is a file at some commit. The zero File means that there is none.
type File struct {
	// Content is the file's bytes, a symlink's target or a submodule's commit id.
	Content string
	// Mode is "100644", "100755", "120000" (symlink) or "160000" (submodule).
	Mode string
}

// File returns the file at path, without following symlinks. The ref, here and
// elsewhere, is a branch, tag, full ref name or commit id.
func (r *Repo) File(ref, path string) File {
	defer r.s.lock()()
	switch e := r.store.Lookup(r.mustResolve(ref).Tree, path); e.Mode {
	case git.Directory:
		return File{}
	case git.Submodule:
		return File{e.SHA, string(e.Mode)}
	default:
		return File{r.store.Blobs[e.SHA], string(e.Mode)}
	}
}

// Paths lists the files at ref, in git's order.
func (r *Repo) Paths(ref string) []string {
	defer r.s.lock()()
	files := filter(r.store.Walk(r.mustResolve(ref).Tree), func(e git.Entry) bool { return e.Mode != git.Directory })
	return each(files, func(e git.Entry) string { return e.Path })
}

// Commit describes a commit.
type Commit struct {
	SHA, Message, Author string
	Parents              []string
	Signed               bool
}

// Log lists the commits that ref reaches, newest first.
func (r *Repo) Log(ref string) []Commit {
	defer r.s.lock()()
	return each(r.mustResolve(ref).Log(), func(c *git.Commit) Commit {
		return Commit{c.SHA, messageOf(c), c.Author.Name, each(c.Parents, func(p *git.Commit) string { return p.SHA }), c.Signed}
	})
}

func messageOf(c *git.Commit) string { return strings.TrimRight(c.Message, "\n") }

func subjectOf(c *git.Commit) string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}
