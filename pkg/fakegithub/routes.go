package fakegithub

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Permission is a permission of an App or fine-grained token, spelled as in
// the X-Accepted-GitHub-Permissions header.
type Permission string

// The permissions that the routes need.
const (
	MetadataRead  Permission = "metadata=read"
	ContentsRead  Permission = "contents=read"
	ContentsWrite Permission = "contents=write"
	IssuesRead    Permission = "issues=read"
	IssuesWrite   Permission = "issues=write"
	PullsRead     Permission = "pull_requests=read"
	PullsWrite    Permission = "pull_requests=write"
	ActionsRead   Permission = "actions=read"
	ActionsWrite  Permission = "actions=write"
	StatusesRead  Permission = "statuses=read"
	StatusesWrite Permission = "statuses=write"
	ChecksRead    Permission = "checks=read"
)

// Route is an operation that the server offers.
type Route struct {
	Method string
	// Pattern is the path as GitHub's OpenAPI description spells it. Every
	// /repos/{owner}/{repo} is also served as /repositories/{id}.
	Pattern string
	// Needs lists permissions of which a token must have one; none means that
	// any token will do, or that the route takes the App's JWT.
	Needs []Permission
}

// Routes lists the operations that the server offers.
func Routes() []Route {
	return each(routes, func(r route) Route { return Route{r.method, r.pattern, slices.Clone(r.needs)} })
}

type route struct {
	method, pattern string
	handle          func(*call) reply
	needs           []Permission
}

func anyOf(permissions ...Permission) []Permission { return permissions }

const repoPath = "/repos/{owner}/{repo}"

// routes is searched in order, so a pattern comes before any that would swallow it.
var routes = []route{
	{"GET", "/app", (*call).getApp, nil},
	{"GET", installationPath, (*call).getInstallation, nil},
	{"POST", mintPath, (*call).mintToken, nil},
	{"DELETE", revokePath, (*call).revokeToken, nil},

	{"POST", GraphQLPath, (*call).graphQL, nil}, // each operation checks its own permission

	{"GET", "/user", (*call).getSelf, nil},
	{"GET", "/users/{username}", (*call).getUser, nil},
	{"GET", "/rate_limit", (*call).getRateLimit, nil},
	{"GET", "/search/code", (*call).searchCode, nil},
	{"GET", "/search/issues", (*call).searchIssues, nil},

	{"GET", repoPath, (*call).getRepo, anyOf(MetadataRead)},
	{"GET", repoPath + "/collaborators/{username}/permission", (*call).getPermission, anyOf(MetadataRead)},
	{"GET", repoPath + "/rules/branches/{branch}", (*call).listRules, anyOf(MetadataRead)},
	{"GET", repoPath + "/branches", (*call).listBranches, anyOf(ContentsRead)},
	{"GET", repoPath + "/branches/{branch}", (*call).getBranch, anyOf(ContentsRead)},
	{"GET", repoPath + "/contents/{path}", (*call).getContents, anyOf(ContentsRead)},

	{"GET", repoPath + "/commits/{ref}/status", (*call).getCombinedStatus, anyOf(StatusesRead)},
	{"GET", repoPath + "/commits/{ref}/check-runs", (*call).listCheckRuns, anyOf(ChecksRead)},
	{"POST", repoPath + "/statuses/{sha}", (*call).createStatus, anyOf(StatusesWrite)},
	{"GET", repoPath + "/commits", needsCommits((*call).listCommits), anyOf(ContentsRead)},
	{"GET", repoPath + "/commits/{ref}", needsCommits((*call).getCommit), anyOf(ContentsRead)},
	{"GET", repoPath + "/compare/{basehead}", (*call).compare, anyOf(ContentsRead)},

	{"GET", repoPath + "/git/blobs/{file_sha}", needsCommits((*call).getBlob), anyOf(ContentsRead)},
	{"POST", repoPath + "/git/blobs", needsCommits((*call).createBlob), anyOf(ContentsWrite)},
	{"GET", repoPath + "/git/trees/{tree_sha}", needsCommits((*call).getTree), anyOf(ContentsRead)},
	{"POST", repoPath + "/git/trees", needsCommits((*call).createTree), anyOf(ContentsWrite)},
	{"GET", repoPath + "/git/commits/{commit_sha}", needsCommits((*call).getGitCommit), anyOf(ContentsRead)},
	{"POST", repoPath + "/git/commits", needsCommits((*call).createCommit), anyOf(ContentsWrite)},
	{"GET", repoPath + "/git/tags/{tag_sha}", needsCommits((*call).getTag), anyOf(ContentsRead)},
	{"GET", repoPath + "/git/ref/{ref}", needsCommits((*call).getRef), anyOf(ContentsRead)},
	{"GET", repoPath + "/git/matching-refs/{ref}", needsCommits((*call).listRefs), anyOf(ContentsRead)},
	{"POST", repoPath + "/git/refs", needsCommits((*call).createRef), anyOf(ContentsWrite)},
	{"PATCH", repoPath + "/git/refs/{ref}", needsCommits((*call).updateRef), anyOf(ContentsWrite)},
	{"DELETE", repoPath + "/git/refs/{ref}", needsCommits((*call).deleteRef), anyOf(ContentsWrite)},

	{"GET", repoPath + "/issues", (*call).listIssues, anyOf(IssuesRead)},
	{"POST", repoPath + "/issues", (*call).createIssue, anyOf(IssuesWrite)},
	{"GET", repoPath + "/issues/{issue_number}", (*call).getIssue, anyOf(IssuesRead)},
	{"PATCH", repoPath + "/issues/{issue_number}", (*call).updateIssue, anyOf(IssuesWrite, PullsWrite)},
	{"GET", repoPath + "/issues/{issue_number}/comments", (*call).listComments, anyOf(IssuesRead, PullsRead)},
	{"POST", repoPath + "/issues/{issue_number}/comments", (*call).createComment, anyOf(IssuesWrite, PullsWrite)},
	{"GET", repoPath + "/issues/comments/{comment_id}", (*call).getComment, anyOf(IssuesRead, PullsRead)},
	{"PATCH", repoPath + "/issues/comments/{comment_id}", (*call).updateComment, anyOf(IssuesWrite, PullsWrite)},
	{"GET", repoPath + "/issues/{issue_number}/events", (*call).listEvents, anyOf(IssuesRead, PullsRead)},
	{"GET", repoPath + "/issues/{issue_number}/timeline", (*call).listTimeline, anyOf(IssuesRead, PullsRead)},
	{"GET", repoPath + "/labels", (*call).listLabels, anyOf(IssuesRead, PullsRead)},
	{"POST", repoPath + "/issues/{issue_number}/labels", (*call).addLabels, anyOf(IssuesWrite, PullsWrite)},
	{"DELETE", repoPath + "/issues/{issue_number}/labels/{name}", (*call).removeLabel, anyOf(IssuesWrite, PullsWrite)},

	{"GET", repoPath + "/pulls", (*call).listPulls, anyOf(PullsRead)},
	{"POST", repoPath + "/pulls", (*call).createPull, anyOf(PullsWrite)},
	{"GET", repoPath + "/pulls/{pull_number}", (*call).getPull, anyOf(PullsRead, ContentsRead)},
	{"PATCH", repoPath + "/pulls/{pull_number}", (*call).updatePull, anyOf(PullsWrite)},
	{"POST", repoPath + "/pulls/{pull_number}/requested_reviewers", (*call).requestReviewers, anyOf(PullsWrite)},
	{"GET", repoPath + "/pulls/{pull_number}/commits", (*call).listPullCommits, anyOf(PullsRead)},
	{"GET", repoPath + "/pulls/{pull_number}/files", (*call).listPullFiles, anyOf(PullsRead)},
	{"PUT", repoPath + "/pulls/{pull_number}/merge", (*call).mergePull, anyOf(ContentsWrite)},
	{"GET", repoPath + "/pulls/{pull_number}/reviews", (*call).listReviews, anyOf(PullsRead)},
	{"POST", repoPath + "/pulls/{pull_number}/reviews", (*call).createReview, anyOf(PullsWrite)},
	{"GET", repoPath + "/pulls/{pull_number}/comments", (*call).listReviewComments, anyOf(PullsRead)},
	{"GET", repoPath + "/pulls/comments/{comment_id}", (*call).getReviewComment, anyOf(PullsRead)},
	{"POST", repoPath + "/pulls/{pull_number}/comments/{comment_id}/replies", (*call).createReply, anyOf(PullsWrite)},

	{"GET", repoPath + "/actions/runs", (*call).listRuns, anyOf(ActionsRead)},
	{"GET", repoPath + "/actions/runs/{run_id}", (*call).getRun, anyOf(ActionsRead)},
	{"GET", repoPath + "/actions/runs/{run_id}/jobs", (*call).listJobs, anyOf(ActionsRead)},
	{"POST", repoPath + "/actions/runs/{run_id}/rerun-failed-jobs", (*call).rerunFailedJobs, anyOf(ActionsWrite)},
	{"GET", repoPath + "/actions/jobs/{job_id}", (*call).getJob, anyOf(ActionsRead)},
	{"GET", repoPath + "/actions/jobs/{job_id}/logs", (*call).getJobLog, anyOf(ActionsRead)},
}

// matchers holds the expression for each of routes.
var matchers = each(routes, func(r route) *regexp.Regexp {
	expr := strings.Replace(r.pattern, repoPath, "(?:"+repoPath+"|/repositories/{repository_id})", 1)
	expr = strings.Replace(expr, "/{path}", "(?:/{path})?", 1)
	expr = regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(expr, func(placeholder string) string {
		name, value := strings.Trim(placeholder, "{}"), "[^/]+"
		switch {
		case strings.HasSuffix(name, "_id"), strings.HasSuffix(name, "_number"):
			value = `\d+`
		case slices.Contains([]string{"path", "ref", "branch", "basehead", "tree_sha", "name"}, name):
			value = ".*"
		}
		return "(?P<" + name + ">" + value + ")"
	})
	return regexp.MustCompile("^" + expr + "$")
})

// findRoute matches before decoding, so that %2F and %23 stay inside their parameter.
func findRoute(method, escapedPath string) (*route, map[string]string) {
	for i, matcher := range matchers {
		if routes[i].method != method {
			continue
		}
		values := matcher.FindStringSubmatch(escapedPath)
		if values == nil {
			continue
		}
		params := map[string]string{}
		for j, name := range matcher.SubexpNames() {
			if name != "" && values[j] != "" {
				params[name], _ = url.PathUnescape(values[j]) // net/http has refused bad escapes
			}
		}
		return &routes[i], params
	}
	return nil, nil
}
