package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

func (i *issue) pullURL() string { return fmt.Sprintf("%s/pulls/%d", i.repo.url(), i.Number) }

func href(url string) object { return object{"href": url} }

// sideJSON is a pull request's head or base. A deleted fork's "repo" is null.
func (r *Repo) sideJSON(branch string, commit *git.Commit) object {
	o := object{"label": r.owner + ":" + branch, "ref": branch, "sha": commit.SHA, "user": r.s.userJSON(r.owner), "repo": nil}
	if !r.deleted {
		o["repo"] = r.json()
	}
	return o
}

// pullSummaryJSON is the form in lists, which lacks "merged", "mergeable" and the counts.
func (i *issue) pullSummaryJSON() object {
	p, self, html := i.pull, i.pullURL(), i.htmlURL()
	o := merged(i.sharedJSON(), object{
		"id": p.id, "node_id": nodeID("PR", p.id), "url": self, "user": i.repo.s.userJSON(i.Author), "draft": p.draft,
		"head": p.from.sideJSON(p.head, p.headCommit), "base": i.repo.sideJSON(p.base, p.baseCommit),
		"merge_commit_sha": orNull(p.mergeSHA), "merged_at": orNull(p.mergedAt), "auto_merge": nil,
		"diff_url": html + ".diff", "patch_url": html + ".patch",
		"requested_reviewers": each(p.reviewers, i.repo.s.userJSON), "requested_teams": each(p.teams, i.repo.teamJSON),
	})
	if p.autoMerge && !i.Closed {
		o["auto_merge"] = object{
			"enabled_by": i.repo.s.userJSON(i.repo.owner), "merge_method": "merge",
			"commit_title": fmt.Sprintf("Merge pull request #%d", i.Number), "commit_message": i.Title,
		}
	}
	links := object{"self": href(self), "html": href(html)}
	for name, url := range map[string]string{
		"issue": i.url(), "comments": i.url() + "/comments", "commits": self + "/commits",
		"review_comments": self + "/comments", "review_comment": i.repo.url() + "/pulls/comments",
		"statuses": i.repo.url() + "/statuses/" + p.headCommit.SHA,
	} {
		o[name+"_url"], links[name] = url, href(url)
	}
	o["_links"] = links
	return o
}

func (i *issue) pullJSON() object {
	p, changes := i.pull, i.changesAt(i.pull.headCommit)
	additions, deletions := countLines(changes)
	o := merged(i.pullSummaryJSON(), object{
		"additions": additions, "deletions": deletions, "changed_files": len(changes), "commits": len(i.commits()),
		"comments": len(i.comments), "review_comments": len(p.comments), "maintainer_can_modify": false,
		"merged": p.mergeSHA != "", "merged_by": i.repo.s.userOrNull(p.mergedBy),
	})
	switch _, clean := i.mergedTree(); {
	case i.Closed:
		o["mergeable"], o["mergeable_state"] = nil, "unknown"
	case !clean:
		o["mergeable"], o["mergeable_state"] = false, "dirty"
	case p.draft:
		o["mergeable"], o["mergeable_state"] = true, "draft"
	default:
		o["mergeable"], o["mergeable_state"] = true, cmp.Or(p.mergeableState, "clean")
	}
	return o
}

func (c *call) listPulls() reply {
	// GitHub ignores a head filter that lacks "owner:".
	owner, branch, filtered := strings.Cut(c.Query.Get("head"), ":")
	pulls := filter(c.repo.pulls(), func(i *issue) bool {
		fromHead := strings.EqualFold(owner, i.pull.from.owner) && branch == i.pull.head
		return c.inState(i) && c.allows("base", i.pull.base) && (!filtered || fromHead)
	})
	direction := c.Query.Get("direction")
	if direction == "" && !c.allows("sort", "created") {
		direction = "asc"
	}
	return list(c, c.sortIssues(pulls, direction), (*issue).pullSummaryJSON)
}

func (c *call) getPull() reply {
	if c.accepts(".diff") {
		return diffReply(c.issue.changesAt(c.issue.pull.headCommit))
	}
	return ok(c.issue.pullJSON())
}

func (c *call) listPullCommits() reply {
	return list(c, atMost(maxListedCommits, c.issue.commits()), c.repo.commitJSON)
}

func (c *call) listPullFiles() reply {
	head := c.issue.pull.headCommit
	return list(c, atMost(maxPagedFiles, c.issue.changesAt(head)), c.repo.changeRenderer(head))
}

func (c *call) createPull() reply {
	var in struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	if !c.decode(&in) {
		return badJSON()
	}
	if refusal := checkText("PullRequest", in.Title, in.Body); refusal != nil {
		return *refusal
	}
	from, branch := c.repo, in.Head
	if owner, rest, qualified := strings.Cut(in.Head, ":"); qualified {
		from, branch = c.repo.relative(owner), rest
	}
	if from == nil || from.tip(branch) == nil {
		return invalid("PullRequest", "head", "head is invalid")
	}
	head, base := from.tip(branch), c.repo.tip(in.Base)
	duplicate := func(i *issue) bool {
		return !i.Closed && i.pull.from == from && i.pull.head == branch && i.pull.base == in.Base
	}
	switch {
	case base == nil:
		return invalid("PullRequest", "base", "base is invalid")
	case c.repo.visibility != Public && !c.holds(c.repo, ContentsRead):
		return invalid("PullRequest", "head", "not all refs are readable")
	case slices.ContainsFunc(c.repo.pulls(), duplicate):
		return invalid("PullRequest", "head", "A pull request already exists for "+from.owner+":"+branch+".")
	case base.Contains(head):
		return invalid("PullRequest", "head", "No commits between "+in.Base+" and "+branch)
	case git.MergeBase(base, head) == nil:
		return invalid("PullRequest", "head", "The "+branch+" branch has no history in common with "+in.Base)
	}
	i := c.repo.addPull(Pull{
		Author: c.opts.Login, Title: in.Title, Body: in.Body, From: from, Head: branch, Base: in.Base, Draft: in.Draft,
	})
	return created(i.pullJSON()).with("Location", i.pullURL())
}
