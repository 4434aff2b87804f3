package github

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/name"
)

// maxCheckPages bounds each source of CI results to 1,000 entries.
const maxCheckPages = 10

// silentLimit is how many workflow runs, or check suites' runs, GitHub lists. It does not say when there are more.
const silentLimit = 1000

// ForCI returns a handle for reading CI during a call of another tool. An App gets
// a token of its own for it, so that a write does not fail for want of these permissions.
func (r *Repo) ForCI() *Repo {
	if r.client.app == nil {
		return r
	}
	reader := r.SharingInfo(ActionsRead, ChecksRead, StatusesRead, ContentsRead)
	return reader
}

// GitHub wraps each of these lists in an object.
type (
	statusesReply struct {
		Statuses []*Status `json:"statuses"`
	}
	checkRunsReply struct {
		CheckRuns []*CheckRun `json:"check_runs"`
	}
	runsReply struct {
		WorkflowRuns []*Run `json:"workflow_runs"`
	}
	jobsReply struct {
		Jobs []*Job `json:"jobs"`
	}
)

func getAllWrapped[W, T any](ctx context.Context, r *Repo, what, path string, query url.Values, unwrap func(*W) []*T) (Page[T], error) {
	return allPages(maxCheckPages, func(page PageRequest) (Page[T], error) {
		return getWrappedPage(ctx, r, what, path, query, page, unwrap)
	})
}

// Statuses returns the latest commit status of each context. GitHub's combined
// state is of no use: it is "pending" when there are none.
func (r *Repo) Statuses(ctx context.Context, sha name.SHA) (Page[Status], error) {
	return getAllWrapped(ctx, r, "commit statuses", r.path("commits", sha.String(), "status"), nil,
		func(reply *statusesReply) []*Status { return reply.Statuses })
}

// CheckRuns returns a commit's latest check runs.
func (r *Repo) CheckRuns(ctx context.Context, sha name.SHA) (Page[CheckRun], error) {
	// Every job of every workflow run is among them, so the list can be long.
	runs, err := allPages(3*maxCheckPages, func(page PageRequest) (Page[CheckRun], error) {
		return getWrappedPage(ctx, r, "check runs", r.path("commits", sha.String(), "check-runs"), nil, page,
			func(reply *checkRunsReply) []*CheckRun { return reply.CheckRuns })
	})
	suites := map[int64]bool{}
	for _, run := range runs.Items {
		suites[run.CheckSuite.ID] = true
	}
	runs.More = runs.More || len(suites) >= silentLimit
	return runs, err
}

func workflowRuns(reply *runsReply) []*Run { return reply.WorkflowRuns }

// Runs returns the first page of a commit's workflow runs, newest first.
func (r *Repo) Runs(ctx context.Context, sha name.SHA) (Page[Run], error) {
	return r.RunsWith(ctx, RunFilter{Commit: sha}, PageRequest{1, pageSize})
}

// RunFilter narrows a list of workflow runs. Empty fields do not filter.
type RunFilter struct {
	Commit name.SHA
	Branch name.Branch
	// Status is a status or a conclusion.
	Event, Status string
}

// MayEndAt reports whether GitHub may have stopped listing after this many runs, though there are more.
func (f RunFilter) MayEndAt(listed int) bool { return f != RunFilter{} && listed >= silentLimit }

// RunsWith lists workflow runs, newest first.
func (r *Repo) RunsWith(ctx context.Context, filter RunFilter, page PageRequest) (Page[Run], error) {
	query := url.Values{"head_sha": {filter.Commit.String()}, "branch": {filter.Branch.String()}, "event": {filter.Event}, "status": {filter.Status}}
	return getWrappedPage(ctx, r, "workflow runs", r.path("actions", "runs"), query, page, workflowRuns)
}

// RunsOfEvents returns a commit's workflow runs for each event, newest first. Beside an error it returns those that were read.
func (r *Repo) RunsOfEvents(ctx context.Context, sha name.SHA, events []string) (Page[Run], error) {
	pages := make([]Page[Run], len(events))
	var group errgroup.Group
	for i, event := range events {
		group.Go(func() (err error) {
			pages[i], err = getAllWrapped(ctx, r, "workflow runs", r.path("actions", "runs"), url.Values{"head_sha": {sha.String()}, "event": {event}}, workflowRuns)
			return err
		})
	}
	err := group.Wait()
	var all Page[Run]
	for _, page := range pages {
		all = Page[Run]{append(all.Items, page.Items...), all.More || page.More || len(page.Items) >= silentLimit}
	}
	return all, err
}

// Run returns a workflow run.
func (r *Repo) Run(ctx context.Context, id int64) (*Run, error) {
	run, _, err := get[Run](ctx, r, "workflow run "+itoa(id), r.path("actions", "runs", itoa(id)), nil)
	return run, err
}

// Jobs returns the jobs of a run's latest attempt.
func (r *Repo) Jobs(ctx context.Context, run int64) (Page[Job], error) {
	return getAllWrapped(ctx, r, "workflow run "+itoa(run), r.path("actions", "runs", itoa(run), "jobs"), nil,
		func(reply *jobsReply) []*Job { return reply.Jobs })
}

// Job returns one job.
func (r *Repo) Job(ctx context.Context, id int64) (*Job, error) {
	job, _, err := get[Job](ctx, r, "job "+itoa(id), r.path("actions", "jobs", itoa(id)), nil)
	return job, err
}

// JobLog has read consume a job's log. The log lives on another host, which
// must be GitHub's, the API's own or one of extraHosts, and gets no token.
func (r *Repo) JobLog(ctx context.Context, job int64, extraHosts []string, read func(io.Reader) error) error {
	what := "the log of job " + itoa(job)
	_, resp, err := do[noReply](ctx, r, request{what: what, method: http.MethodGet, path: r.path("actions", "jobs", itoa(job), "logs")})
	if err == nil {
		return malformed(what)
	}
	if resp == nil || resp.StatusCode != http.StatusFound {
		return err
	}
	location, err := resp.Location()
	if err != nil {
		return malformed(what)
	}
	if !r.client.mayServeLogs(location, extraHosts) {
		return Errorf(LogHost, "GitHub keeps %s at %.100q, which is not a known log host. An operator can list it in github.log_hosts; it must use https.", what, location.Scheme+"://"+location.Host)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return malformed(what)
	}
	download, err := r.client.http.Do(req)
	if err != nil {
		return classify(what, nil, err, false)
	}
	defer download.Body.Close()
	switch download.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound, http.StatusGone:
		return byStatus(what, &gh.Response{Response: download}, "")
	default: // it says nothing about the credential, which the log host never saw
		return Errorf(Unavailable, "The host that keeps %s answered with status %d. Try again in a minute.", what, download.StatusCode)
	}
	if err := read(download.Body); err != nil {
		return classify(what, nil, err, false)
	}
	return nil
}

// githubLogHost matches the storage of github.com ("production") and of each region of GHE.com (such as "prodweu01").
var githubLogHost = regexp.MustCompile(`^(prod(uction|[a-z]+\d+)resultssa\d+\.blob\.core\.windows\.net|[a-z0-9.-]+\.actions\.githubusercontent\.com)$`)

func (c *Client) mayServeLogs(location *url.URL, extraHosts []string) bool {
	host := strings.ToLower(location.Hostname())
	loopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	if location.User != nil || location.Scheme != "https" && (location.Scheme != c.api.Scheme || !loopback) {
		return false
	}
	tenant := strings.ToLower(c.WebHost())
	return githubLogHost.MatchString(host) || strings.HasSuffix(tenant, ".ghe.com") && strings.HasSuffix(host, "."+tenant) ||
		host == strings.ToLower(c.api.Hostname()) ||
		slices.ContainsFunc(extraHosts, func(pattern string) bool {
			return slices.ContainsFunc([]string{host, strings.ToLower(location.Host)}, func(spelling string) bool {
				suffix, wild := strings.CutPrefix(pattern, "*")
				return spelling == pattern || wild && strings.HasSuffix(spelling, suffix)
			})
		})
}
