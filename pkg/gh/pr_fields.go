package gh

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/result"
)

// pullData is a pull request, with those of its other parts that the chosen fields need.
type pullData struct {
	result.Pull
	repo                               repository
	withheld                           bool
	files                              result.Item
	comments, reviews, commits, checks []result.Item
}

var pullFields = withTopicFields(func(p *pullData) result.Topic { return p.Topic }, fields[*pullData]{
	"additions":           func(p *pullData) any { return orZero(p.Details).Additions },
	"baseRefName":         func(p *pullData) any { return p.BaseRef },
	"baseRefOid":          func(p *pullData) any { return p.BaseSHA },
	"changedFiles":        func(p *pullData) any { return orZero(p.Details).ChangedFiles },
	"comments":            func(p *pullData) any { return each(p.comments, commentJSON) },
	"commits":             func(p *pullData) any { return each(p.commits, commitJSON) },
	"deletions":           func(p *pullData) any { return orZero(p.Details).Deletions },
	"files":               func(p *pullData) any { return each(orZero(p.files.Files).Changes, changeJSON) },
	"fullDatabaseId":      func(p *pullData) any { return strconv.FormatInt(p.ID, 10) },
	"headRefName":         func(p *pullData) any { return cmp.Or(p.HeadRef, orZero(p.files.Files).HeadRef) },
	"headRefOid":          func(p *pullData) any { return p.HeadSHA },
	"headRepository":      func(p *pullData) any { return repoNameJSON(p.headRepo()) },
	"headRepositoryOwner": func(p *pullData) any { owner, _, _ := strings.Cut(p.headRepo(), "/"); return object{"login": owner} },
	"isCrossRepository":   func(p *pullData) any { return p.FromFork },
	"isDraft":             func(p *pullData) any { return p.Draft },
	"latestReviews":       func(p *pullData) any { return each(p.latestReviews(), reviewJSON) },
	"mergeCommit":         (*pullData).mergeCommit,
	"mergeStateStatus":    func(p *pullData) any { return strings.ToUpper(cmp.Or(orZero(p.Details).MergeState, "unknown")) },
	"mergeable":           (*pullData).mergeable,
	"mergedAt":            func(p *pullData) any { return stamp(p.MergedAt) },
	"mergedBy":            (*pullData).mergedBy,
	"reviewRequests":      (*pullData).reviewRequests,
	"reviews":             func(p *pullData) any { return each(p.reviews, reviewJSON) },
	"statusCheckRollup":   func(p *pullData) any { return each(p.checks, rollupJSON) },
})

// detailFields are those that GitHub leaves out of lists.
var detailFields = []string{"additions", "changedFiles", "deletions", "mergeStateStatus", "mergeable", "mergedBy"}

// complete reads the parts that the chosen fields need. Those of a list's item are guarded, since nobody named it.
func (s *session) complete(p *pullData, e *export[*pullData], inList bool) error {
	if p.withheld {
		return nil
	}
	var views []string
	for view, wanted := range map[string]bool{
		"comments": e.wants("comments"), "reviews": e.wants("reviews", "latestReviews"), "commits": e.wants("commits"), "checks": e.wants("statusCheckRollup"),
		"files": e.wants("files") || p.FromFork && e.wants("headRefName", "headRepository", "headRepositoryOwner"),
	} {
		if wanted {
			views = append(views, view)
		}
	}
	return together(views, func(_ int, view string) error {
		q := thread{p.repo, p.Number}.view(view)
		if view == "checks" {
			q = query{tool: "ci_get_status", args: object{"ref": p.HeadSHA}, ignores: result.KindReason}
		}
		q.guarded = inList && view != "comments" && view != "reviews" // the daemon withholds those by itself
		found, err := s.read(p.repo, q)
		switch view {
		case "comments":
			p.comments = found.items
		case "reviews":
			p.reviews = found.items
		case "commits":
			p.commits = found.items
		case "checks":
			p.checks = countedChecks(found)
		case "files":
			p.files = found.one(result.KindFiles)
		}
		return err
	})
}

func (p *pullData) json(e *export[*pullData]) object {
	return e.pick(p, p.withheld || p.files.Withheld)
}

func (p *pullData) headRepo() string {
	if p.FromFork || p.withheld {
		return orZero(p.files.Files).HeadRepo
	}
	return p.repo.String()
}

func repoNameJSON(fullName string) object {
	_, name, _ := strings.Cut(fullName, "/")
	return object{"name": name, "nameWithOwner": fullName}
}

// latestReviews has the last of each person but the author, and any that are withheld.
func (p *pullData) latestReviews() (latest []result.Item) {
	for _, item := range p.reviews {
		if author := orZero(item.Review).Author; item.Withheld || author != p.Author {
			latest = append(slices.DeleteFunc(latest, func(earlier result.Item) bool {
				return !item.Withheld && !earlier.Withheld && earlier.Review.Author == author
			}), item)
		}
	}
	return latest
}

func (p *pullData) mergeCommit() any {
	if p.MergeCommit == "" {
		return nil
	}
	return object{"oid": p.MergeCommit}
}

func (p *pullData) mergeable() any {
	if known := orZero(p.Details).Mergeable; known == nil {
		return "UNKNOWN"
	} else if !*known {
		return "CONFLICTING"
	}
	return "MERGEABLE"
}

func (p *pullData) mergedBy() any {
	if by := orZero(p.Details).MergedBy; by != nil {
		return authorJSON(*by)
	}
	return nil
}

func (p *pullData) reviewRequests() any {
	return append(each(p.Reviewers, func(u result.User) object { return object{"__typename": "User", "login": u.Login} }),
		each(p.Teams, func(slug string) object {
			return object{"__typename": "Team", "name": slug, "slug": p.repo.Owner() + "/" + slug}
		})...)
}

func changeJSON(c result.Change) object {
	return object{"path": c.Path, "additions": c.Additions, "deletions": c.Deletions, "changeType": strings.ToUpper(strings.Replace(c.Status, "removed", "deleted", 1))}
}

func commitJSON(item result.Item) object {
	c := orZero(item.Commit)
	headline, body, _ := strings.Cut(c.Message, "\n")
	return marked(object{
		"oid": c.SHA, "messageHeadline": headline, "messageBody": strings.TrimSpace(body), "authoredDate": stamp(c.AuthoredAt), "committedDate": stamp(c.CommittedAt),
		"authors": []object{{"id": "", "email": c.AuthorEmail, "login": c.Author.Login, "name": c.AuthorName}},
	}, item.Withheld)
}

func rollupJSON(item result.Item) object {
	c := orZero(item.Check)
	if c.IsStatus {
		return object{"__typename": "StatusContext", "context": c.Name, "state": strings.ToUpper(c.State), "targetUrl": c.Link, "startedAt": stamp(c.StartedAt)}
	}
	status, conclusion := progressOf(c)
	return marked(object{
		"__typename": "CheckRun", "name": c.Name, "workflowName": c.Workflow, "status": strings.ToUpper(status), "conclusion": strings.ToUpper(conclusion),
		"startedAt": stamp(c.StartedAt), "completedAt": stamp(c.CompletedAt), "detailsUrl": c.Link,
	}, item.Withheld)
}

// progressOf splits a check's state.
func progressOf(c result.Check) (status, conclusion string) {
	if slices.Contains([]string{"", "queued", "in_progress", "waiting", "requested", "pending"}, c.State) {
		return c.State, ""
	}
	return "completed", c.State
}
