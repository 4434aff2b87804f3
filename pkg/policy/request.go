package policy

import (
	"crypto/sha256"
	"fmt"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/name"
)

// Request is what a call asks for, as data. It holds no bodies or file
// content, so audit records keep it whole; its JSON form is a stored format.
type Request struct {
	UID uint32 `json:"uid"`
	// Group is the one through which the user is a principal, if any.
	Group uint32 `json:"group,omitzero"`
	Tool  string `json:"tool"`
	// Malformed is set when the tool or its arguments could not be taken; the
	// fields below are then empty.
	Malformed *Reason `json:"malformed,omitempty"`

	Repo name.Repo `json:"repo,omitzero"`

	Write  bool `json:"write,omitzero"`
	DryRun bool `json:"dry_run,omitzero"`
	// Effects are what the arguments announce, so that a call can be refused before
	// GitHub is asked anything. They can only deny: a write is allowed by Change.Effects.
	Effects
	// CommitBytes and Texts are measured and found in the arguments as they are parsed.
	CommitBytes int    `json:"commit_bytes,omitzero"`
	Texts       []Text `json:"texts,omitempty"`
}

// Text is what was found in one piece of text that the agent wants to write.
type Text struct {
	Field string `json:"field"`
	// Chars is counted for prose; file content counts towards CommitBytes instead.
	Chars int `json:"chars,omitzero"`
	// Secret names the detection rule that matched.
	Secret       string `json:"secret,omitzero"`
	Placeholder  bool   `json:"placeholder,omitzero"`
	Invisible    rune   `json:"invisible,omitzero"`
	ForeignImage bool   `json:"foreign_image,omitzero"`
}

// Answer is a comment, review or change of labels on one thread.
type Answer struct {
	Kind   effect.AnswerKind `json:"kind"`
	Number int               `json:"number"`
	// Labels are those added and those removed.
	Labels []string `json:"labels,omitempty"`
	// Triggers is set once the texts of an answer in a run have been examined.
	Triggers *TextTriggers `json:"reach,omitempty"`
}

// TextTriggers is what an answer's text could do beyond being read.
type TextTriggers struct {
	Command bool `json:"command,omitzero"`
	Image   bool `json:"image,omitzero"`
	// Mentions leave out the thread's human author, unless the thread is the run's trigger.
	Mentions []Fingerprint `json:"mentions,omitempty"`
	// LinkHosts are those of the links that lead beyond the repository.
	LinkHosts []Fingerprint `json:"link_hosts,omitempty"`
	// Matches says, for each of the role's deny_patterns, whether it matched.
	Matches map[Fingerprint]bool `json:"matches,omitempty"`
}

// Fingerprint stands for a word that Decide compares but the log may not hold.
type Fingerprint string

// OtherWord is the fingerprint of any mention or host that the allowance did not cover.
const OtherWord Fingerprint = "other"

// FingerprintOf returns a word's fingerprint.
func FingerprintOf(word string) Fingerprint {
	return Fingerprint(fmt.Sprintf("%.16x", sha256.Sum256([]byte(word))))
}
