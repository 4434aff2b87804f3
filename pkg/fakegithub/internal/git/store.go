// Package git is an in-memory git object store with git's own SHA-1 object
// ids, and the history, diff and merge operations that GitHub offers on top.
// A Store is not safe for concurrent use.
package git

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Signature says who made a commit or tag, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

func (s Signature) encode() string {
	return fmt.Sprintf("%s <%s> %d %s", s.Name, s.Email, s.When.Unix(), s.When.Format("-0700"))
}

// Commit is a commit object.
type Commit struct {
	SHA, Tree         string
	Parents           []*Commit
	Author, Committer Signature
	Message           string
	// Signed says that GitHub signed it. The object has no signature.
	Signed bool

	// order rises with each stored commit, so it sorts parents before
	// children even when they share a timestamp.
	order int
}

// Tag is an annotated tag of a commit.
type Tag struct {
	SHA, Name, Message string
	Target             *Commit
	Tagger             Signature
}

// Store holds objects by id. Add to it only through its methods.
type Store struct {
	Blobs   map[string]string
	Trees   map[string][]Entry
	Commits map[string]*Commit
	Tags    map[string]*Tag

	// kinds has every object, even those that the maps above cannot describe.
	kinds   map[string]string
	unsaved []Object
	diffs   map[[2]string][]Change
}

// NewStore returns a store that holds only the empty tree.
func NewStore() *Store {
	return &Store{
		Blobs:   map[string]string{},
		Trees:   map[string][]Entry{EmptyTree: nil},
		Commits: map[string]*Commit{},
		Tags:    map[string]*Tag{},
		kinds:   map[string]string{EmptyTree: "tree"},
		unsaved: []Object{{ID: EmptyTree, Kind: "tree"}},
		diffs:   map[[2]string][]Change{},
	}
}

// add returns an object's id, and keeps a new one for [Store.TakeUnsaved].
func (s *Store) add(o Object) string {
	sum := sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", o.Kind, len(o.Content), o.Content))
	if o.ID = hex.EncodeToString(sum[:]); !s.Has(o.ID) {
		s.kinds[o.ID], s.unsaved = o.Kind, append(s.unsaved, o)
	}
	return o.ID
}

// PutBlob stores content and returns its id.
func (s *Store) PutBlob(content string) string {
	sha := s.add(Object{Kind: "blob", Content: content})
	s.Blobs[sha] = content
	return sha
}

// PutCommit stores c and returns it with its id set.
func (s *Store) PutCommit(c Commit) *Commit {
	text := "tree " + c.Tree + "\n"
	for _, parent := range c.Parents {
		text += "parent " + parent.SHA + "\n"
	}
	text += fmt.Sprintf("author %s\ncommitter %s\n\n%s", c.Author.encode(), c.Committer.encode(), c.Message)
	c.SHA, c.order = s.add(Object{Kind: "commit", Content: text}), len(s.Commits)
	if s.Commits[c.SHA] == nil {
		s.Commits[c.SHA] = &c
	}
	return s.Commits[c.SHA]
}

// PutTag stores t and returns its id.
func (s *Store) PutTag(t Tag) string {
	t.SHA = s.add(Object{Kind: "tag", Content: fmt.Sprintf("object %s\ntype commit\ntag %s\ntagger %s\n\n%s",
		t.Target.SHA, t.Name, t.Tagger.encode(), t.Message)})
	s.Tags[t.SHA] = &t
	return t.SHA
}

// Peel returns the commit that the id of a commit or tag leads to, or nil.
func (s *Store) Peel(sha string) *Commit {
	if tag := s.Tags[sha]; tag != nil {
		return tag.Target
	}
	return s.Commits[sha]
}

// Expand returns the only commit whose id begins with prefix, or nil.
func (s *Store) Expand(prefix string) *Commit {
	const shortest = 4
	if len(prefix) < shortest || strings.Trim(prefix, "0123456789abcdef") != "" {
		return nil
	}
	var found *Commit
	for sha, c := range s.Commits {
		if strings.HasPrefix(sha, prefix) {
			if found != nil {
				return nil
			}
			found = c
		}
	}
	return found
}

// ParentTree returns the tree that c is a change to.
func (c *Commit) ParentTree() string {
	if len(c.Parents) == 0 {
		return EmptyTree
	}
	return c.Parents[0].Tree
}

// ValidRef reports whether git accepts name as the full name of a ref.
func ValidRef(name string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	if strings.ContainsFunc(name, forbidden) || strings.Contains(name, "..") ||
		strings.Contains(name, "@{") || strings.HasSuffix(name, ".") {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	})
}
