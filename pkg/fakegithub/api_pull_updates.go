package fakegithub

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// Reviewers lists the logins, and the teams as org/slug, whose review of pull request n is requested.
func (r *Repo) Reviewers(n int) []string {
	defer r.s.lock()()
	p := r.mustPull(n).pull
	return slices.Concat(p.reviewers, each(p.teams, func(slug string) string { return r.owner + "/" + slug }))
}

func (r *Repo) teamJSON(slug string) object {
	self := r.url() + "/teams/" + slug
	return object{
		"id": 1, "node_id": "T_" + slug, "name": slug, "slug": slug, "description": nil, "permission": "pull", "type": "organization", "parent": nil,
		"url": self, "html_url": self, "members_url": self + "/members", "repositories_url": self + "/repos",
	}
}

func (c *call) updatePull() reply {
	i, actor := c.issue, c.opts.Login
	in := struct{ Title, Body, State string }{Title: i.Title, Body: i.Body}
	if !c.decode(&in) {
		return badJSON()
	}
	if refusal := checkText("PullRequest", in.Title, in.Body); refusal != nil {
		return *refusal
	}
	reopening := in.State == "open" && i.Closed
	switch {
	case !c.canPush() && i.Author != actor:
		return c.forbidden()
	case !slices.Contains([]string{"", "open", "closed"}, in.State):
		return invalid("PullRequest", "state", "state must be open or closed")
	case reopening && !i.canReopen():
		return invalid("PullRequest", "state", "state cannot be changed")
	case reopening:
		i.Closed, i.closedAt, i.pull.autoMerge = false, time.Time{}, false
		i.record(event{kind: "reopened", actor: actor})
	case in.State == "closed":
		i.close(actor, "")
	}
	i.edit(actor, in.Title, in.Body)
	return ok(i.pullJSON())
}

func (c *call) requestReviewers() reply {
	var in struct {
		Reviewers []string
		Teams     []string `json:"team_reviewers"`
	}
	i, p := c.issue, c.issue.pull
	switch {
	case !c.decode(&in):
		return badJSON()
	case !c.mayTriage():
		return c.forbidden()
	case indexFold(in.Reviewers, i.Author) >= 0:
		return failure(http.StatusUnprocessableEntity, "Review cannot be requested from pull request author.")
	case slices.ContainsFunc(in.Reviewers, func(login string) bool { return c.repo.role(strings.ToLower(login)) < Triage }):
		return failure(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators.")
	}
	add := func(have, added []string) []string {
		return slices.Concat(have, filter(added, func(name string) bool { return indexFold(have, name) < 0 }))
	}
	p.reviewers, p.teams, i.updated = add(p.reviewers, in.Reviewers), add(p.teams, in.Teams), c.now()
	return created(i.pullSummaryJSON())
}
