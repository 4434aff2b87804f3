// Package gitpush finds exactly what a push would change, as data. It holds no
// policy. System git unpacks and checks objects and answers questions about
// history. Trees are compared here, so that neither rename detection nor a
// pushed .gitattributes affects what is reported, and all work is counted.
package gitpush

import (
	"context"
	"io"
	"os"

	"github.com/repoward/repoward/pkg/name"
)

// Git runs git in a temporary object directory whose alternate is a full copy of the repository.
// Run must stream both ways, and allow three calls at once that wait for each other. It must end
// the process when ctx ends or a write to stdout fails, return when the process ends even if
// stdin is a pipe that is still open, and put git's standard error in the text of its error.
type Git interface {
	Run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error
}

// Request is the move of one branch.
type Request struct {
	// Old is the branch's head on GitHub, or zero if the branch is new.
	Old, New name.SHA
	// Held are the heads that held pushes would leave, latest first. The first that New builds on takes the place of Old.
	Held []name.SHA
	// Bases are the tips of the branches that work may be based on, the default branch first.
	Bases []name.SHA
	// Trusted are the tips of all trusted branches and tags.
	Trusted []name.SHA
	// MaxBytes limits both the pack that is received and the one that would be sent.
	// MaxFiles limits the distinct paths that are reported, apart from directories.
	MaxBytes, MaxCommits, MaxFiles int
	// Outgoing is an empty file for the pack that would be sent.
	Outgoing *os.File
}

// Push is what a push would change. Its methods use the Git that was given to Inspect.
type Push struct {
	// Commits are on New, and neither on Old nor on a trusted branch. Parents come first.
	Commits []Commit
	// Whole has the paths that the push alters although no commit in Commits does.
	Whole []Change
	// Dropped are on Old, and neither on New nor on a base. They are the newest
	// MaxCommits of DroppedCount, newest first, and have no Changes.
	Dropped      []Commit
	DroppedCount int
	// FastForward is whether the branch is new, or Old is New or one of its ancestors.
	FastForward bool
	// Base is the one of Request.Bases that is nearest to New, or zero if there are none.
	Base name.SHA

	git Git
	req Request
	// against is the commit that Diff compares New with. Zero stands for no files.
	against name.SHA
	// objects are the ids that Pack has.
	objects   []name.SHA
	packBytes int64
	// versions are the changes in Commits and Whole, and the files that merged cleanly.
	versions []version
}

// Old is the head that the push was inspected against.
func (p *Push) Old() name.SHA { return p.req.Old }

// New is the head that it leaves.
func (p *Push) New() name.SHA { return p.req.New }

// Commit is one commit.
type Commit struct {
	ID                name.SHA
	Parents           []name.SHA
	Author, Committer Person
	Message           string
	// Raw is the whole object, which may have headers that git does not show.
	Raw []byte
	// Changes are the paths that differ from the parent's or, in a merge, from what
	// merging the parents would give by itself.
	Changes []Change

	tree name.SHA
}

// Person is an author or committer, as the commit claims.
type Person struct{ Name, Email string }

// Change is the new state of one path. A directory is listed only if it is empty,
// since any other shows in the paths below it.
type Change struct {
	// Path is raw bytes, and need not be UTF-8.
	Path string
	// Mode is the entry's new mode, or its last if it is deleted.
	Mode    Mode
	Deleted bool
	// ID is zero for a deletion. Size is set for files and symbolic links.
	ID   name.SHA
	Size int
	// Before are the ids of the earlier files or symbolic links at the path.
	Before []name.SHA
}

// Mode is the mode of a tree's entry.
type Mode uint32

// The modes that a push may introduce.
const (
	File       Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Directory  Mode = 0o040000
	Submodule  Mode = 0o160000
)

const typeBits = 0o170000

func (m Mode) isDirectory() bool { return m&typeBits == Directory }
func (m Mode) isFile() bool      { return m&typeBits == File&typeBits }
func (m Mode) isBlob() bool      { return m.isFile() || m&typeBits == Symlink }

// version is a Change with what Contents and Diff need to show it.
type version struct {
	Change
	// commit is the commit that made it, or New for a change in Whole.
	commit name.SHA
	// from is what it replaced.
	from entry
	// readable are those of Before that fit in memory together.
	readable []name.SHA
}
