package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const labelColor = "ededed"

func (i *issue) url() string { return fmt.Sprintf("%s/issues/%d", i.repo.url(), i.Number) }

func (i *issue) htmlURL() string {
	if i.pull != nil {
		return fmt.Sprintf("%s/pull/%d", i.repo.htmlURL(), i.Number)
	}
	return fmt.Sprintf("%s/issues/%d", i.repo.htmlURL(), i.Number)
}

func (r *Repo) labelJSON(name string) object {
	id := r.labelIDs[name]
	return object{
		"id": id, "node_id": nodeID("LA", id), "url": r.url() + "/labels/" + url.PathEscape(name), "name": name,
		"color": labelColor, "description": "", "default": false, "archived_at": nil, "archived_by": nil,
	}
}

// sharedJSON holds the fields that an issue and a pull request have in common.
func (i *issue) sharedJSON() object {
	s := i.repo.s
	o := object{
		"number": i.Number, "title": i.Title, "body": orNull(i.Body), "state": i.state(), "locked": false,
		"user": s.userOrNull(i.Author), "author_association": i.repo.association(i.Author),
		"labels": each(i.Labels, i.repo.labelJSON), "milestone": nil,
		"assignee": nil, "assignees": each(i.Assignees, s.userJSON),
		"html_url": i.htmlURL(), "comments_url": i.url() + "/comments",
		"created_at": i.created, "updated_at": i.updated, "closed_at": orNull(i.closedAt),
	}
	if i.Milestone != "" {
		self := i.repo.url() + "/milestones/1"
		o["milestone"] = object{
			"id": 1, "node_id": nodeID("MI", i.repo.id), "number": 1, "title": i.Milestone, "description": i.Milestone, "state": "open",
			"url": self, "html_url": i.repo.htmlURL() + "/milestone/1", "labels_url": self + "/labels", "creator": s.userJSON(i.repo.owner),
			"open_issues": 1, "closed_issues": 0, "created_at": i.created, "updated_at": i.created, "closed_at": nil, "due_on": nil,
		}
	}
	if len(i.Assignees) > 0 {
		o["assignee"] = s.userJSON(i.Assignees[0])
	}
	return o
}

func (i *issue) json() object {
	o := merged(i.sharedJSON(), object{
		"id": i.id, "node_id": nodeID("I", i.id), "state_reason": orNull(i.Reason), "comments": len(i.comments),
		"url": i.url(), "repository_url": i.repo.url(), "events_url": i.url() + "/events", "labels_url": i.url() + "/labels",
	})
	if i.pull != nil {
		html := i.htmlURL()
		o["draft"] = i.pull.draft
		o["pull_request"] = object{
			"url": i.pullURL(), "html_url": html, "diff_url": html + ".diff", "patch_url": html + ".patch",
			"merged_at": orNull(i.pull.mergedAt),
		}
	}
	return o
}

func (c *call) inState(i *issue) bool {
	want := cmp.Or(c.Query.Get("state"), "open")
	return want == "all" || want == i.state()
}

// sortIssues orders by the query's "sort", newest or greatest first unless direction is "asc".
func (c *call) sortIssues(issues []*issue, direction string) []*issue {
	slices.SortFunc(issues, func(a, b *issue) int {
		order := 0
		switch c.Query.Get("sort") {
		case "updated":
			order = a.updated.Compare(b.updated)
		case "comments", "popularity":
			order = cmp.Compare(len(a.comments), len(b.comments))
		}
		return cmp.Or(order, cmp.Compare(a.id, b.id))
	})
	if direction != "asc" {
		slices.Reverse(issues)
	}
	return issues
}

func (i *issue) assignedTo(login string) bool {
	switch login {
	case "":
		return true
	case "*":
		return len(i.Assignees) > 0
	case "none":
		return len(i.Assignees) == 0
	}
	return indexFold(i.Assignees, login) >= 0
}

func (c *call) listIssues() reply {
	labels := strings.FieldsFunc(c.Query.Get("labels"), func(r rune) bool { return r == ',' })
	issues := filter(c.repo.liveIssues(), func(i *issue) bool {
		lacks := func(label string) bool { return indexFold(i.Labels, strings.TrimSpace(label)) < 0 }
		return c.inState(i) && c.inPeriod(i.updated) && !slices.ContainsFunc(labels, lacks) &&
			i.assignedTo(c.Query.Get("assignee")) && strings.EqualFold(cmp.Or(c.Query.Get("creator"), i.Author), i.Author)
	})
	return list(c, c.sortIssues(issues, c.Query.Get("direction")), (*issue).json)
}

func (c *call) getIssue() reply { return ok(c.issue.json()) }

// checkText validates the title and body of an issue or pull request.
func checkText(resource, title, body string) *reply {
	const maxTitleChars = 256
	switch {
	case blank(title):
		return new(invalid(resource, "title", "title can't be blank"))
	case utf8.RuneCountInString(title) > maxTitleChars:
		return new(invalid(resource, "title", "title is too long (maximum is 256 characters)"))
	case tooLong(body):
		return new(invalid(resource, "body", bodyTooLong))
	}
	return nil
}

func (c *call) mayTriage() bool { return c.repo.role(c.opts.Login) >= Triage }

func (c *call) createIssue() reply {
	var in struct {
		Title, Body       string
		Labels, Assignees []string
	}
	if !c.decode(&in) {
		return badJSON()
	}
	if refusal := checkText("Issue", in.Title, in.Body); refusal != nil {
		return *refusal
	}
	if c.repo.dropLabels || !c.canPush() {
		in.Labels = nil
	}
	i := c.repo.addIssue(Issue{Author: c.opts.Login, Title: in.Title, Body: in.Body, Labels: in.Labels, Assignees: in.Assignees})
	return created(i.json()).with("Location", i.url())
}

func (c *call) updateIssue() reply {
	i, actor := c.issue, c.opts.Login
	in := struct {
		Title, Body, State string
		Reason             string `json:"state_reason"`
		Labels, Assignees  []string
	}{Title: i.Title, Body: i.Body}
	if !c.decode(&in) {
		return badJSON()
	}
	if refusal := checkText("Issue", in.Title, in.Body); refusal != nil {
		return *refusal
	}
	reopening := in.State == "open" && i.Closed
	switch {
	case !c.mayTriage() && i.Author != actor:
		return c.forbidden()
	case !slices.Contains([]string{"", "open", "closed"}, in.State):
		return invalid("Issue", "state", "state must be open or closed")
	case !slices.Contains([]string{"", "completed", "not_planned", "duplicate", "reopened"}, in.Reason):
		return invalid("Issue", "state_reason", "state_reason is not valid")
	case reopening && i.pull != nil && !i.canReopen():
		return invalid("Issue", "state", "state cannot be changed")
	case reopening:
		i.Closed, i.Reason, i.closedAt = false, "reopened", time.Time{}
		i.record(event{kind: "reopened", actor: actor})
	case in.State == "closed":
		i.close(actor, in.Reason)
	}
	i.edit(actor, in.Title, in.Body)
	if in.Assignees != nil {
		i.Assignees = in.Assignees
	}
	if in.Labels != nil && !c.repo.dropLabels && c.canPush() {
		for _, name := range filter(i.Labels, func(name string) bool { return indexFold(in.Labels, name) < 0 }) {
			i.removeLabel(actor, name)
		}
		i.addLabels(actor, in.Labels)
	}
	return ok(i.json())
}

func (c *call) listLabels() reply { return list(c, c.repo.labels, c.repo.labelJSON) }

func (c *call) addLabels() reply {
	var in struct{ Labels []string }
	switch {
	case !c.decode(&in) && !c.decode(&in.Labels): // GitHub also takes a bare array
		return badJSON()
	case len(in.Labels) == 0 || slices.ContainsFunc(in.Labels, blank):
		return invalid("Label", "name", "labels can't be blank")
	case !c.mayTriage():
		return c.forbidden()
	case !c.repo.dropLabels:
		c.issue.addLabels(c.opts.Login, in.Labels)
	}
	return ok(each(c.issue.Labels, c.repo.labelJSON))
}

func (c *call) removeLabel() reply {
	if !c.mayTriage() {
		return c.forbidden()
	}
	if !c.issue.removeLabel(c.opts.Login, c.Params["name"]) {
		return failure(http.StatusNotFound, "Label does not exist")
	}
	return ok(each(c.issue.Labels, c.repo.labelJSON))
}
