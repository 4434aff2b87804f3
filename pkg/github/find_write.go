package github

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/state"
)

// finder answers two questions about one kind of write. To both, a 404 means no.
type finder struct {
	// find says whether the write landed.
	find func(context.Context, *Repo, state.Probe) (Sighting, error)
	// stillApplies says whether its result is still true. Without it, Sighting.Current does.
	stillApplies func(context.Context, *Repo, state.Probe, state.Landed) (bool, error)
}

// finders is filled in by each operation's file. Its keys are a stored format.
var finders = map[state.ProbeKind]finder{}

// Sighting is what GitHub shows of a write.
type Sighting struct {
	state.Landed
	// Found says that the write happened.
	Found bool
	// Current says that nothing has undone or replaced it since, so that
	// reporting it again would still be true.
	Current bool
}

func sighted(landed state.Landed) Sighting { return Sighting{landed, true, true} }

// FindWrite searches GitHub for a write whose answer was lost.
func (r *Repo) FindWrite(ctx context.Context, p state.Probe) (Sighting, error) {
	info, err := r.Info(ctx)
	if err != nil || info.ID != p.RepoID {
		return Sighting{}, err
	}
	seen, err := r.sight(ctx, p)
	if err == nil && seen.Found { // other reads may not show it yet
		r.client.Remember(r.name, p, seen.Landed, info.Now.Sub(p.Since)-time.Second)
	}
	return seen, err
}

func (r *Repo) sight(ctx context.Context, p state.Probe) (Sighting, error) {
	kind, known := finders[p.Kind]
	if !known {
		return Sighting{}, Errorf(Rejected, "This version cannot look for a write of kind %q.", p.Kind)
	}
	seen, err := kind.find(ctx, r, p)
	if isAbsent(err) {
		return Sighting{}, nil
	}
	return seen, err
}

func isAbsent(err error) bool { return answered(err, NotFound, Gone, Moved) }

// StillApplies reports whether repeating the first result of a write that is known
// to have landed would still be true.
func (r *Repo) StillApplies(ctx context.Context, p state.Probe, landed state.Landed) (bool, error) {
	info, err := r.Info(ctx)
	if err != nil || info.ID != p.RepoID {
		return false, err
	}
	stillApplies := finders[p.Kind].stillApplies
	if stillApplies == nil {
		seen, err := r.sight(ctx, p)
		return seen.Current && err == nil, err
	}
	applies, err := stillApplies(ctx, r, p, landed)
	if isAbsent(err) {
		return false, nil
	}
	return applies && err == nil, err
}

// posting is a piece of text that someone put on GitHub.
type posting struct {
	state.Landed
	author User
	at     time.Time
	digest string
}

// findPosting finds the newest text with the probe's digest that repoward itself
// wrote in time. The postings are oldest first, and more says that they are not all.
func (r *Repo) findPosting(ctx context.Context, p state.Probe, postings []posting, more bool) (Sighting, error) {
	self, err := r.Self(ctx)
	if err != nil {
		return Sighting{}, err
	}
	for _, post := range slices.Backward(postings) {
		if post.author.isSelf(self) && post.digest == p.Digest && !post.at.Before(p.Since) {
			return sighted(post.Landed), nil
		}
	}
	if more {
		return Sighting{}, tooMuchToSearch()
	}
	return Sighting{}, nil
}

// isSelf takes the answer of Repo.Self. A credential that cannot ask who it is belongs to an App.
func (u User) isSelf(self string) bool { return u.Login == self || self == "" && u.Type == "Bot" }

func tooMuchToSearch() *Error {
	return Errorf(TooLarge, "There is too much on GitHub to look through for an earlier write. Ask a person to check.")
}

func since(p state.Probe) url.Values {
	return url.Values{"since": {p.Since.UTC().Format(time.RFC3339)}}
}

// TextDigest identifies texts whatever GitHub does to their white space.
func TextDigest(texts ...string) string {
	sum := sha256.New()
	for _, text := range texts {
		sum.Write([]byte(strings.Join(strings.Fields(text), " ") + "\n"))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// exactDigest ignores only the line ends and the outer white space, which GitHub may change.
func exactDigest(text string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))))
	return hex.EncodeToString(sum[:])
}
