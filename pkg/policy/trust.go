package policy

import (
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
)

// Origin says who could have written a piece of a result. Its JSON form is a stored format.
type Origin struct {
	Kind OriginKind `json:"kind"`
	// What is in repoward's words, such as "a comment on #7".
	What string `json:"what"`

	// TitleOnly says that an issue or pull request is only listed.
	TitleOnly bool `json:"-"`
	// Entry says how the text came to be in the result, unless it is what the caller named.
	Entry Entry `json:"entry,omitzero"`
	// CheckOf is set for a check's name at the tip of that branch.
	CheckOf name.Branch `json:"-"`
	// Names are the repository's own branches whose names the text shows.
	Names [2]name.Branch `json:"-"`

	// Author wrote the text, or started the job that printed it.
	Author Author `json:"author,omitzero"`
	// OwnJob says that the job ran for a change of the repository's own Branch, and for no outsider's pull request.
	OwnJob bool `json:"own_job,omitzero"`

	Commit name.SHA `json:"commit,omitzero"`
	// OnBranch says that Commit is known to be on a branch or tag of the
	// repository, rather than only in a fork.
	OnBranch bool `json:"on_branch,omitzero"`
	// Branch is set if Commit was read as part of that branch.
	Branch name.Branch `json:"branch,omitzero"`

	// Posting finds the text among those that repoward wrote, to learn its Provenance.
	Posting    flow.Posting    `json:"-"`
	Provenance flow.Provenance `json:"provenance,omitzero"`
	// Limited says that a scope with a limited label had a part in the text.
	Limited bool `json:"limited,omitzero"`
	// By is set if one untrusted scope wrote all of it that is not trusted.
	By flow.Writer `json:"-"`
}

// AddTaint notes that an untrusted scope had a part in the text.
func (o *Origin) AddTaint(added flow.Taint) {
	taint := o.Taint().And(added)
	if o.By, o.Limited = taint.By, taint.Level == flow.Limited; taint.Level == flow.Untrusted {
		o.Provenance = flow.Tainted
	}
}

// Taint returns what untrusted scopes have left on the text.
func (o Origin) Taint() flow.Taint {
	switch {
	case o.Provenance == flow.Tainted:
		return flow.Taint{Level: flow.Untrusted, By: o.By}
	case o.Limited:
		return flow.Taint{Level: flow.Limited, By: o.By}
	}
	return flow.Taint{}
}

// OriginKind says how an Origin is judged.
type OriginKind string

// The kinds of origin.
const (
	// FromRepo is text that only the repository's maintainers can set, such as a branch's name.
	FromRepo OriginKind = "repo"
	// FromAuthor is an issue, pull request, comment or review.
	FromAuthor OriginKind = "author"
	// FromCommit is a file, diff, commit message or check name.
	FromCommit OriginKind = "commit"
	// FromFork is anything at the head of a pull request from a fork, which can change at any moment.
	FromFork OriginKind = "fork"
	// FromLog is the output of a CI job.
	FromLog OriginKind = "log"
)

// Author is a GitHub account's standing in one repository. The zero Author is
// a deleted or unknown account.
type Author struct {
	Login       string `json:"login,omitzero"`
	Association string `json:"association,omitzero"`
	// Permission is empty until GitHub has been asked.
	Permission Permission `json:"permission,omitzero"`
	// Self says that one of repoward's own writes started a job.
	Self bool `json:"self,omitzero"`
}

// Permission is an account's role in a repository.
type Permission string

// permissionOrder runs from least to most.
var permissionOrder = []Permission{"none", "read", "triage", "write", "maintain", "admin"}

// AtLeast reports whether p is least or more. An unknown permission is less than any.
func (p Permission) AtLeast(least Permission) bool {
	have := slices.Index(permissionOrder, p)
	return have >= 0 && have >= slices.Index(permissionOrder, least)
}

// OwnsRepo reports whether the repository's owner is one of ours. In anyone
// else's, the stranger is the OWNER and nothing is trusted.
func (p *Policy) OwnsRepo(repo name.Repo) bool { return p.Repos.Allow.NamesOwner(repo.Owner()) }

// Trusts reports whether text of this origin can be shown without labelling the scope untrusted.
func (p *Policy) Trusts(repo name.Repo, visibility Visibility, origin Origin) bool {
	return p.LevelOf(repo, visibility, origin) == flow.Trusted
}

// LevelOf returns how far text of this origin is from being trusted.
func (p *Policy) LevelOf(repo name.Repo, visibility Visibility, origin Origin) flow.Level {
	level := flow.Untrusted
	switch kind := origin.Kind; {
	case !p.OwnsRepo(repo):
	case kind == FromRepo,
		kind == FromAuthor && (origin.Provenance == flow.Clean || p.TrustsAuthor(origin.Author)),
		kind == FromCommit && origin.OnBranch,
		kind == FromLog && origin.OnBranch && p.Flow.TrustLogs && visibility != Public:
		level = flow.Trusted
	case p.IsOwnCI(origin):
		level = flow.Limited
	}
	if level = max(level, origin.Taint().Level); level == flow.Limited && p.Flow.OwnCI != OwnCIContinues {
		return flow.Untrusted
	}
	return level
}

// IsOwnCI reports whether a text is the output of a job that a trusted actor's change of a branch started.
func (p *Policy) IsOwnCI(origin Origin) bool {
	return origin.Kind == FromLog && origin.OwnJob && (origin.Author.Self || p.TrustsAuthor(origin.Author))
}

// TrustsAuthor reports whether an account is listed, associated or may write.
func (p *Policy) TrustsAuthor(author Author) bool {
	return author.Login != "" && (slices.Contains(p.Flow.TrustedUsers, strings.ToLower(author.Login)) ||
		slices.Contains(p.Flow.TrustedAssociations, author.Association) ||
		author.Permission.AtLeast("write"))
}

// Distinct keeps the first of the origins that every policy would judge alike.
func Distinct(origins []Origin) []Origin {
	var kept []Origin
	seen := map[Origin]bool{}
	for _, origin := range origins {
		standing := origin
		standing.What, standing.Posting, standing.Names, standing.By, standing.CheckOf = "", flow.Posting{}, [2]name.Branch{}, "", name.Branch{}
		if !seen[standing] {
			seen[standing], kept = true, append(kept, origin)
		}
	}
	return kept
}
