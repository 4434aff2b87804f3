package replay

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

var (
	// These tools show the default branch unless they are given a ref.
	ofDefaultBranch = []string{"github_get_file", "github_list_commits", "github_search_code"}
	// All that these can show of an outsider's is an entry in a list.
	listing = []string{"github_get_repo", "github_list_issues", "github_search_issues", "github_list_pull_requests"}
)

// readArgs are the arguments that say what a read shows.
type readArgs struct {
	Ref, View   string
	TrustedOnly *bool `json:"trusted_only"`
}

// show gains the untrusted label for a read or a preview.
func (c *call) show() {
	var args readArgs
	_ = json.Unmarshal(c.Args, &args) // the guard wrote them
	in, known, smaller := c.in, c.r.repos[c.req.Repo], min(c.was.MaxResultBytes, c.basis.MaxResultBytes)
	shown := !c.stopped() && (!c.req.Write || in.Decision == policy.DryRun)
	if shown && !c.scope.differs && known.better == "" && known.worse == "" && c.showsAlike() {
		c.gained, _ = c.gained.Join(in.Gained)
		return
	}
	c.scope.otherNews = true
	filter := c.r.policy.FilterFor(c.role, c.asked(args), c.scope.Scope.Labels)
	harmless := args.Ref == "" && slices.Contains(ofDefaultBranch, c.Tool) || c.req.Write && c.req.Files == 0 ||
		filter == policy.FilterDefault && slices.Contains(listing, c.Tool) || c.Tool == "github_get_repo" && !known.tainted && known.worse == ""
	mayBeCut := in.More || in.PageBytes > smaller/2
	switch {
	case filter == policy.FilterUntrusted || harmless && c.r.policy.OwnsRepo(c.req.Repo):
	case !shown:
		c.doubtTrust("it never showed its result, which may have held an outsider's text")
	case c.was.ReadRules != c.basis.ReadRules && args.View != "" || c.was.MaxResultBytes != c.basis.MaxResultBytes && mayBeCut:
		c.doubtTrust("other path rules or another limits.max_result_bytes may change what its result holds")
	default:
		reading := policy.Reading{Repo: c.req.Repo, Facts: *c.facts.Repo, Origins: c.origins()}
		withholds := c.r.policy.Withholds(filter, c.scope.Scope.Labels, reading)
		if mayBeCut && slices.ContainsFunc(in.Withheld, func(origin policy.Origin) bool { return !withholds(origin) }) {
			c.doubtTrust("the log does not say whether the text that was withheld fits on the page")
		} else if c.read(reading, filter); in.More && slices.ContainsFunc(reading.Origins[:len(in.Shown)], withholds) {
			c.doubtTrust("the log does not say what takes the place of the text that is now withheld")
		}
	}
}

// showsAlike reports whether both policies put the same text in a result, and trust it alike.
func (c *call) showsAlike() bool {
	was, now := c.was, c.basis
	return was.PrincipalBasis == now.PrincipalBasis && was.Outsiders == now.Outsiders && was.OwnCI == now.OwnCI && was.Authors == now.Authors &&
		was.TrustLogs == now.TrustLogs && was.Protected == now.Protected && slices.Contains(was.Owners, c.req.Repo.Owner()) == c.r.policy.OwnsRepo(c.req.Repo)
}

// asked returns the filter that the caller chose. Older records have trusted_only: false only among their arguments.
func (c *call) asked(args readArgs) policy.Filter {
	switch {
	case c.in.TrustedOnly:
		return policy.FilterUntrusted
	case c.in.Unfiltered || args.TrustedOnly != nil && !*args.TrustedOnly:
		return policy.FilterNothing
	}
	return policy.FilterDefault
}

// origins returns those that were shown, and then those that were withheld. In older records, only their words tell the entries.
func (c *call) origins() []policy.Origin {
	origins := slices.Concat(c.in.Shown, c.in.Withheld)
	for i, origin := range origins {
		switch byAuthor := origin.Kind == policy.FromAuthor; {
		case c.was.Outsiders != "":
		case byAuthor && slices.Contains(listing, c.Tool):
			origins[i].Entry = policy.InList
		case byAuthor && (strings.HasPrefix(origin.What, "a comment") || strings.HasPrefix(origin.What, "a review")),
			origin.Kind == policy.FromLog && c.Tool == "ci_get_status":
			origins[i].Entry = policy.Attached
		}
	}
	return origins
}

// doubtTrust says that the call may have set the untrusted label, which matters only if its scope lacks some of that.
func (c *call) doubtTrust(fact string) {
	if labels, _ := c.scope.Scope.Labels.Join(c.gained); !labels.IsFullyUntrusted() {
		c.doubtLabels(fact)
	}
}

// threadRead returns the thread that the log shows a run reading by its number, if its allowance could cover that.
func (c *call) threadRead() state.ThreadKey {
	var meta state.Meta
	if repo := c.in.Facts.Repo; !c.req.Write && repo != nil && c.in.Facts.Run.IsIn(repo.ID) && json.Unmarshal(c.Result, &meta) == nil && meta.Number != 0 {
		return state.ThreadIn(repo.ID, meta.Number)
	}
	return ""
}

// noteThread follows a read that the new policy allows.
func (c *call) noteThread() {
	switch thread := c.threadRead(); {
	case !c.basis.Threads:
	case thread != "":
		c.now.read, c.scope.threads[thread] = thread, true
	case c.stopped() && c.facts.Run.IsIn(c.facts.Repo.ID):
		c.scope.unsureUsage = dependsOn(c.Record, "it may have read a thread that the unattended allowance then covers")
	}
}
