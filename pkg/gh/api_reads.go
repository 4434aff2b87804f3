package gh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/result"
)

const (
	paging     = " page per_page"
	pullRoute  = "GET pulls/{number}"
	filesRoute = "GET contents/{path}"
)

// mediaRoutes have another form than JSON.
var mediaRoutes = map[string]string{pullRoute: "diff", filesRoute: "raw"}

var readRoutes = []route{
	{"GET", "", func(r *request) (any, error) { return r.one(repoQuery("details"), restRepo) }},
	{"GET labels", paging, func(r *request) (any, error) { return r.page(repoQuery("labels"), restLabelItem) }},
	{"GET branches", paging, func(r *request) (any, error) { return r.page(repoQuery("branches"), restBranch) }},
	{filesRoute, "ref", (*request).contents},
	{"GET commits", "sha path" + paging, func(r *request) (any, error) {
		return r.limited("github_list_commits", r.arguments("sha:ref", "path"), restCommit)
	}},
	{"GET commits/{ref}/check-runs", paging, (*request).checkRuns},
	{"GET commits/{ref}/status", "", (*request).combinedStatus},

	{"GET issues", "state labels assignee creator sort direction" + paging, (*request).issues},
	{"GET issues/{number}", "", func(r *request) (any, error) { return r.one(r.thread().asIssue(false), restIssue) }},
	{"GET issues/{number}/labels", "", (*request).issueLabels},
	{"GET issues/{number}/comments", paging, func(r *request) (any, error) {
		q := r.thread().asIssue(true)
		q.ignores = result.KindIssue
		return r.page(q, restComment)
	}},

	{"GET pulls", "state head base sort direction" + paging, (*request).pulls},
	{pullRoute, "", (*request).pull},
	{"GET pulls/{number}/files", paging, func(r *request) (any, error) { return r.page(r.thread().view("diff"), restFile) }},
	{"GET pulls/{number}/commits", paging, func(r *request) (any, error) { return r.page(r.thread().view("commits"), restCommit) }},
	{"GET pulls/{number}/reviews", paging, func(r *request) (any, error) { return r.page(r.thread().view("reviews"), restReview) }},
	{"GET pulls/{number}/comments", paging, (*request).reviewComments},

	{"GET actions/runs", "branch event status head_sha" + paging, (*request).runs},
	{"GET actions/workflows/{name}/runs", "branch event status head_sha" + paging, (*request).runs},
	{"GET actions/runs/{id}", "", func(r *request) (any, error) { return r.one(r.runQuery(result.KindJob), restRun) }},
	{"GET actions/runs/{id}/jobs", paging, func(r *request) (any, error) {
		jobs, err := r.page(r.runQuery(result.KindRun), restJob)
		return counted("jobs", jobs), err
	}},
	{"GET actions/jobs/{id}/logs", "", func(r *request) (any, error) {
		return r.joined(query{tool: "ci_get_job_logs", args: object{"job_id": r.id(0), "whole": true}}, func(item result.Item) string { return item.Log.Text })
	}},

	{"GET search/issues", "q per_page", func(r *request) (any, error) {
		return r.hits("github_search_issues", object{"with_body": true}, mostPerCall, restIssue)
	}},
	{"GET search/code", "q per_page", func(r *request) (any, error) {
		return r.hits("github_search_code", object{}, mostCodeHits, r.restCodeHit)
	}},
}

func repoQuery(view string) query { return query{tool: "github_get_repo", args: object{"view": view}} }

func (r *request) runQuery(ignores result.Kind) query {
	return query{tool: "ci_get_status", args: object{"view": "run", "run_id": r.id(0)}, ignores: ignores}
}

func (r *request) newestFirst() error {
	return cmp.Or(r.only("sort", "created"), r.only("direction", "desc"))
}

func (r *request) issues() (any, error) {
	if err := r.newestFirst(); err != nil {
		return nil, err
	}
	args := r.arguments("state", "assignee", "creator:author")
	args["with_body"], args["labels"] = true, strings.FieldsFunc(r.text("labels"), func(c rune) bool { return c == ',' })
	return r.limited("github_list_issues", args, restIssue)
}

func (r *request) issueLabels() (any, error) {
	found, err := r.read(r.repo, r.thread().asIssue(false))
	return each(issueOf(found.one(result.KindIssue)).Labels, restLabel), failIfWithheld(found, err)
}

func (r *request) pulls() (any, error) {
	head, err := r.repo.ownBranch(r.text("head"))
	if err := cmp.Or(err, r.newestFirst()); err != nil {
		return nil, err
	}
	args := r.arguments("state", "base")
	args["with_body"], args["head"] = true, head
	return r.limited("github_list_pull_requests", args, r.restPull)
}

func (r *request) pull() (any, error) {
	if r.media == "diff" {
		return r.joined(r.thread().view("diff"), func(item result.Item) string { return item.Diff.Patch })
	}
	return r.one(r.thread().view("details"), r.restPull)
}

func (r *request) reviewComments() (any, error) {
	q := r.thread().view("threads")
	q.ignores = result.KindReview
	found, err := r.read(r.repo, q)
	if err != nil {
		return nil, err
	}
	comments := []object{}
	var in result.Item
	for _, item := range found.items {
		if item.Kind == result.KindThread {
			in = item
		} else {
			comments = append(comments, marked(restReviewComment(orZero(in.Thread), item), item.Withheld || in.Withheld))
		}
	}
	return r.cut(comments, false)
}

func (r *request) runs() (any, error) {
	args := r.arguments("branch", "event", "status", "head_sha:ref")
	args["view"], args["workflow"] = "runs", strings.Join(r.operands, "")
	runs, err := r.limited("ci_get_status", args, restRun)
	return counted("workflow_runs", runs), err
}

// checks returns a commit's statuses, or else its check runs. Withheld ones could be either.
func (r *request) checks(statuses bool) (answer, []result.Item, error) {
	found, err := r.read(r.repo, query{tool: "ci_get_status", args: object{"ref": r.operands[0]}, ignores: result.KindReason})
	return found, slices.DeleteFunc(found.of(result.KindCheck), func(item result.Item) bool { return !item.Withheld && item.Check.IsStatus != statuses }), err
}

func (r *request) checkRuns() (any, error) {
	_, items, err := r.checks(false)
	if err != nil {
		return nil, err
	}
	runs, err := r.cut(shape(restCheckRun).all(items), false)
	return counted("check_runs", runs), err
}

func (r *request) combinedStatus() (any, error) {
	found, items, err := r.checks(true)
	c, state := checksOf(answer{items: items}), "success"
	if c.has("failure") {
		state = "failure"
	} else if len(items) == 0 || c.has("pending") || anyWithheld(items) {
		state = "pending"
	}
	return object{"sha": found.first.GetSha(), "state": state, "total_count": len(items), "statuses": shape(restStatus).all(items)}, err
}

func (r *request) contents() (any, error) {
	found, err := r.read(r.repo, query{tool: "github_get_file", args: object{"path": cmp.Or(r.operands[0], "."), "ref": r.text("ref")}})
	if err := failIfWithheld(found, err); err != nil {
		return nil, err
	}
	switch file := found.one(result.KindFile).File; {
	case file == nil:
		return restFolder(orZero(found.one(result.KindFolder).Folder)), nil
	case file.Binary:
		return nil, fmt.Errorf("%s is not text, so it cannot be read here. Use git", file.Path)
	case r.media == "raw":
		return rawText(file.Content), nil
	default:
		return restContent(*file), nil
	}
}

func (r *request) hits(tool string, args object, most int, f shape) (any, error) {
	_, limit, err := r.window()
	if err != nil {
		return nil, err
	}
	if r.repo, args["query"], err = r.searched(r.text("q")); err != nil {
		return nil, err
	}
	items, err := r.search(r.repo, tool, args, cmp.Or(limit, most+1), most)
	return counted("items", f.all(items)), err
}
