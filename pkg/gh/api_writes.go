package gh

import (
	"errors"
	"regexp"
	"strconv"
)

var writeRoutes = []route{
	{"POST issues", "title body labels", func(r *request) (any, error) {
		return r.send("github_create_issue", r.arguments("title", "body", "labels"))
	}},
	{"PATCH issues/{number}", "state state_reason", func(r *request) (any, error) {
		if r.text("state") != "closed" {
			return nil, errors.New("an issue can only be closed, with state=closed. For labels, use `gh issue edit`")
		}
		return r.sendTo("github_close_issue", r.arguments("state_reason:reason"))
	}},
	{"POST issues/{number}/comments", "body", func(r *request) (any, error) { return r.sendTo("github_comment", r.arguments("body")) }},
	{"POST issues/{number}/labels", "labels", func(r *request) (any, error) { return r.sendTo("github_label_issue", r.arguments("labels:add")) }},
	{"DELETE issues/{number}/labels/{name}", "", func(r *request) (any, error) {
		return r.sendTo("github_label_issue", object{"remove": r.operands[1:]})
	}},

	{"POST pulls", "title body head base draft", func(r *request) (_ any, err error) {
		args := r.arguments("title", "body", "base", "draft")
		if args["head"], err = r.repo.ownBranch(r.text("head")); err != nil {
			return nil, err
		}
		return r.send(createPullTool, args)
	}},
	{"PATCH pulls/{number}", "title body state", func(r *request) (any, error) {
		return r.sendTo("github_update_pull_request", r.arguments("title", "body", "state"))
	}},
	{"POST pulls/{number}/requested_reviewers", "reviewers team_reviewers", (*request).requestReviewers},
	{"POST pulls/{number}/reviews", "event body commit_id comments", func(r *request) (any, error) {
		if r.text("event") != "COMMENT" {
			return nil, errors.New("a review needs event=COMMENT, since only a person can approve or request changes")
		}
		return r.sendAtHead("github_review_pull_request", r.arguments("body", "comments", "commit_id:head_sha"))
	}},
	{"POST pulls/{number}/comments", "body in_reply_to commit_id path line side start_line", func(r *request) (any, error) {
		if r.params["in_reply_to"] == nil {
			return nil, errors.New("this route only replies, with in_reply_to. For a new comment on a line, POST pulls/N/reviews with event=COMMENT, a body and comments")
		}
		return r.sendTo("github_comment", r.arguments("body", "in_reply_to:reply_to")) // as on GitHub, a reply takes its thread's place
	}},
	{"POST pulls/{number}/comments/{id}/replies", "body resolve", func(r *request) (any, error) {
		return r.sendTo("github_comment", extended(r.arguments("body", "resolve"), object{"reply_to": r.id(1)}))
	}},
	{"PUT pulls/{number}/merge", "sha merge_method", func(r *request) (any, error) {
		merged, err := r.sendAtHead("github_merge_pull_request", r.arguments("sha:head_sha", "merge_method:method"))
		if err != nil {
			return nil, err
		}
		return extended(merged, object{"merged": merged["dry_run"] == nil}), nil
	}},

	{"POST actions/runs/{id}/rerun-failed-jobs", "", func(r *request) (any, error) {
		return r.send("ci_rerun_failed_jobs", object{"run_id": r.id(0)})
	}},
}

// anchorID is the id at the end of a link to a comment or a review.
var anchorID = regexp.MustCompile(`#\D+(\d+)$`)

// send answers with what the daemon says of a write, which is less than GitHub does.
func (r *request) send(tool string, args object) (object, error) {
	done, err := r.write(r.repo, tool, args)
	if done.GetDecision() == decisionDryRun {
		return object{"dry_run": true}, nil
	}
	shape := object{}
	if match := anchorID.FindStringSubmatch(done.GetUrl()); match != nil {
		shape["id"], _ = strconv.ParseInt(match[1], 10, 64)
	}
	for key, value := range (object{"number": orNull(done.GetNumber()), "sha": orNull(done.GetSha()), "html_url": orNull(done.GetUrl())}) {
		if value != nil {
			shape[key] = value
		}
	}
	return shape, err
}

func (r *request) sendTo(tool string, args object) (object, error) {
	return r.send(tool, r.thread().with(args))
}

// sendAtHead takes the pull request's present head, unless the request names one.
func (r *request) sendAtHead(tool string, args object) (_ object, err error) {
	if args["head_sha"] == nil {
		if args["head_sha"], _, err = r.head(r.thread()); err != nil {
			return nil, err
		}
	}
	return r.sendTo(tool, args)
}

func (r *request) requestReviewers() (any, error) {
	var reviewers []string
	for _, key := range []string{"reviewers", "team_reviewers"} {
		list, isList := r.params[key].([]any)
		for _, item := range list {
			name, isText := item.(string)
			if isList = isList && isText; key == "team_reviewers" {
				name = r.repo.Owner() + "/" + name
			}
			reviewers = append(reviewers, name)
		}
		if !isList && r.params[key] != nil {
			return nil, errors.New(key + " must be a list of names, as in -f '" + key + "[]=NAME'")
		}
	}
	return r.sendTo("github_update_pull_request", object{"reviewers": reviewers})
}
