package replay

import (
	"cmp"
	"slices"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// repo is what the log has shown of a repository so far.
type repo struct {
	facts policy.RepoFacts
	// tainted says that the log has an untrusted scope write there, and stays that such a write may still be tainted.
	tainted, stays bool
	// better names a tainted write that may now be less so, or unsent, and worse the reverse.
	better, worse string
}

func (r *Replayer) see(named name.Repo, facts *policy.RepoFacts) {
	if known := r.repos[named]; facts != nil {
		known.facts = *facts
		r.repos[named] = known
	}
}

func (c *call) noteProvenance() {
	if !c.old.sent {
		return
	}
	known, none, unsure := c.r.repos[c.req.Repo], &flow.Labels{}, len(c.lacks) > 0
	was, now := cmp.Or(c.in.Facts.Labels, none).LevelIn(known.facts.ID), flow.Trusted
	if c.now.sent || c.now.held {
		now = cmp.Or(c.facts.Labels, none).LevelIn(known.facts.ID)
	}
	why, tainted := dependsOn(c.Record, "what it wrote, which was read later, might have had another provenance"), was != flow.Trusted
	if now < was || tainted && unsure {
		known.better = why
	}
	if now > was || was != flow.Untrusted && unsure && c.scope.unsureLabels != "" {
		known.worse = why
	}
	known.tainted, known.stays = known.tainted || tainted, known.stays || tainted && (now != flow.Trusted || c.scope.unsureLabels != "")
	c.r.repos[c.req.Repo] = known
}

// read gains the labels of what a filter leaves of a reading, without each origin of which the log says too little.
func (c *call) read(reading policy.Reading, filter policy.Filter) {
	known := c.r.repos[reading.Repo]
	var doubt string
	var sure []policy.Origin
	for _, origin := range reading.Origins {
		if origin.Taint().Level != flow.Trusted && known.better != "" && !known.stays { // nothing there is tainted any more
			origin.Provenance, origin.Limited = flow.Clean, false
		}
		if lack := c.lackAbout(reading, origin); lack != "" {
			doubt = lack
		} else {
			sure = append(sure, origin)
		}
	}
	reading.Origins = sure
	reading.Origins = slices.DeleteFunc(sure, c.r.policy.Withholds(filter, c.scope.Scope.Labels, reading))
	if c.gained, _ = c.gained.Join(c.r.policy.LabelsOf(reading)); doubt != "" {
		c.doubtTrust(doubt)
	}
}

// lackAbout names what the log would have to say of an origin for the new policy to judge it.
func (c *call) lackAbout(reading policy.Reading, origin policy.Origin) string {
	known, researched := c.r.repos[reading.Repo], slices.Contains(c.was.Owners, reading.Repo.Owner())
	level, author := c.r.policy.LevelOf(reading.Repo, reading.Facts.Visibility, origin), origin.Author
	trusted, isLog, otherAuthors := level == flow.Trusted, origin.Kind == policy.FromLog, c.was.Authors != c.basis.Authors
	onOtherBranch := !origin.Commit.IsZero() && origin.Branch != reading.Facts.DefaultBranch
	switch {
	case !c.r.policy.OwnsRepo(reading.Repo) || origin.Kind == policy.FromFork:
	case origin.Taint().Level != flow.Trusted && known.better != "":
		return known.better
	case level != flow.Untrusted && known.worse != "" && (onOtherBranch || origin.Provenance != "" || origin.Limited || origin.Kind == policy.FromRepo && c.Tool == "github_get_repo"):
		return known.worse
	case !researched && (!trusted || known.tainted) || known.tainted && onOtherBranch && c.was.Protected != c.basis.Protected:
		return "the log does not say who wrote " + origin.What
	case trusted:
	case !isLog && origin.Provenance == "" && author.Login != "" && author.Permission == "" && otherAuthors:
		return "the permission of " + author.Login + " was never looked up"
	case isLog && !c.was.TrustLogs && c.basis.TrustLogs && reading.Facts.Visibility != policy.Public:
		return "GitHub was never asked which branch is behind " + origin.What
	case isLog && c.basis.OwnCI == policy.OwnCIContinues && (c.was.OwnCI == "" || otherAuthors && !origin.Commit.IsZero()):
		return "the log does not say whether the repository's own CI printed " + origin.What
	}
	return ""
}
