// Package flow holds the two labels of a scope and how they combine. Labels
// only grow: nothing here removes one.
package flow

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/name"
)

const (
	// NamedSources is how many of the untrusted label's sources an approver is shown.
	NamedSources = 5
	// MaxOtherSources is where counting the rest stops.
	MaxOtherSources = 200
)

// Source is one call's contribution to a label.
type Source struct {
	Repo name.Repo `json:"repo,omitzero"`
	// RepoID tells a repository from a later one of the same name.
	RepoID int64 `json:"repo_id,omitzero"`
	// What is in repoward's words, such as "issue #7 by mallory".
	What string    `json:"what,omitzero"`
	Tool string    `json:"tool,omitzero"`
	At   time.Time `json:"at,omitzero"`
	// TitleOnly says that the text was only seen in a list.
	TitleOnly bool `json:"title_only,omitzero"`
	// OwnCI says that the text is, or follows from, only the output of the repository's own CI.
	OwnCI bool `json:"own_ci,omitzero"`
	// Thread is the number of the issue or pull request that the text is on, if any.
	Thread int `json:"thread,omitzero"`
}

// SecondHand ends the What of a text that repoward itself wrote for an untrusted scope.
const SecondHand = " (written for an untrusted agent)"

// rank orders sources by how much they tell an approver, from 0.
func (s Source) rank() int {
	switch {
	case s.OwnCI:
		return 3
	case s.TitleOnly:
		return 2
	case strings.HasSuffix(s.What, SecondHand):
		return 1
	}
	return 0
}

func (s Source) checksum() uint32 { return crc32.ChecksumIEEE([]byte(s.String())) }

// String says what was read and where.
func (s Source) String() string {
	if s.Repo.IsZero() {
		return s.What
	}
	return s.What + " in " + s.Repo.String()
}

// Place names a source of the private label, which may be a remote that is no repository on GitHub.
func (s Source) Place() string { return cmp.Or(s.Repo.String(), s.What) }

// Labels is what a scope has seen.
type Labels struct {
	// Private has the first touch of each non-public repository.
	Private []Source `json:"private,omitempty"`
	// Untrusted has the outsiders' texts that were shown last, in the order of their rank.
	Untrusted []Source `json:"untrusted,omitempty"`
	// Others has a checksum for each of the rest, so that one shown twice counts once.
	Others []uint32 `json:"others,omitempty"`
	// LimitedTo is a repository's id while all of the untrusted label comes from that repository's own CI.
	LimitedTo int64 `json:"limited_to,omitzero"`
}

// IsZero reports whether the scope is clean.
func (l Labels) IsZero() bool { return !l.IsPrivate() && !l.IsUntrusted() }

// IsPrivate reports whether the scope has touched a non-public repository.
func (l Labels) IsPrivate() bool { return len(l.Private) > 0 }

// IsUntrusted reports whether the scope has been shown an outsider's text.
func (l Labels) IsUntrusted() bool { return len(l.Untrusted) > 0 }

// LevelIn returns what the untrusted label means for a write to a repository.
func (l Labels) LevelIn(repo int64) Level {
	switch {
	case !l.IsUntrusted():
		return Trusted
	case l.LimitedTo != 0 && l.LimitedTo == repo:
		return Limited
	}
	return Untrusted
}

// IsFullyUntrusted reports whether the scope has the untrusted label, limited to no repository.
func (l Labels) IsFullyUntrusted() bool { return l.IsUntrusted() && l.LimitedTo == 0 }

// Join returns l with added in it, and whether that is more than l. It leaves l unchanged.
func (l Labels) Join(added Labels) (joined Labels, grew bool) {
	joined, grew = l.joinUntrusted(added)
	joined.Private, joined.LimitedTo = slices.Clip(l.Private), l.LimitedTo
	if !l.IsUntrusted() {
		joined.LimitedTo = added.LimitedTo
	} else if added.IsUntrusted() && added.LimitedTo != l.LimitedTo {
		joined.LimitedTo = 0
	}
	grew = grew || joined.LimitedTo != l.LimitedTo
	for _, s := range added.Private {
		if !slices.ContainsFunc(joined.Private, func(have Source) bool { return have.RepoID == s.RepoID }) {
			joined.Private, grew = append(joined.Private, s), true
		}
	}
	return joined, grew
}

func (l Labels) joinUntrusted(added Labels) (joined Labels, grew bool) {
	latestFirst := slices.Concat(added.Untrusted, l.Untrusted)
	var named, rest []uint32
	for rank := range 4 {
		for _, s := range latestFirst {
			switch sum := s.checksum(); {
			case s.rank() != rank || slices.Contains(named, sum):
			case len(named) == NamedSources:
				rest = append(rest, sum)
			default:
				named, joined.Untrusted = append(named, sum), append(joined.Untrusted, s)
				grew = grew || !slices.ContainsFunc(l.Untrusted, func(have Source) bool { return have.checksum() == sum && have.rank() == rank })
			}
		}
	}
	for _, sum := range slices.Concat(l.Others, added.Others, rest) {
		if len(joined.Others) < MaxOtherSources && !slices.Contains(named, sum) && !slices.Contains(joined.Others, sum) {
			joined.Others = append(joined.Others, sum)
		}
	}
	if !grew && len(joined.Others) == len(l.Others) {
		return l, false
	}
	return joined, true
}

// From returns a copy of l whose sources name the call that set them.
func (l Labels) From(tool string, at time.Time) Labels {
	l.Private, l.Untrusted = slices.Clone(l.Private), slices.Clone(l.Untrusted)
	for _, sources := range [][]Source{l.Private, l.Untrusted} {
		for i := range sources {
			sources[i].Tool, sources[i].At = tool, at
		}
	}
	return l
}
