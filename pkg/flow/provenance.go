package flow

import "time"

// Provenance is what is known of a text because repoward itself wrote it. It
// overrides the author's standing, so that a bot's comment cannot launder an
// outsider's words for the next run. It is empty for everyone else's text.
type Provenance string

// The provenances.
const (
	// Clean text was written for a scope with no untrusted label.
	Clean Provenance = "clean"
	// Tainted text was written for an untrusted scope.
	Tainted Provenance = "tainted"
)

// PostingKind is a series of ids on GitHub. Its values are a stored format.
type PostingKind string

// The kinds of posting.
const (
	// Thread is the title and body of an issue or pull request; its id is the number.
	Thread        PostingKind = "thread"
	Comment       PostingKind = "comment"
	Review        PostingKind = "review"
	ReviewComment PostingKind = "review_comment"
)

// Posting identifies one text in a repository.
type Posting struct {
	Kind PostingKind
	ID   int64
	// Review is the id of the review that a ReviewComment came with.
	Review int64
	// Thread is the number of the thread that the text is on; zero for a Thread itself.
	Thread int
	// At is when it was posted, by GitHub's clock.
	At time.Time
	// Digest is set for a Comment, the one kind that repoward rewrites.
	Digest string
	// Marked is the level of any mark that the text holds.
	Marked Level
}

// Number returns that of the thread that the text is, or is on.
func (p Posting) Number() int {
	if p.Kind == Thread {
		return int(p.ID)
	}
	return p.Thread
}
