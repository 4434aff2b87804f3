package tools_test

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/tools"
)

// A script lists a call's requests, with " | " between those in sequence. GitHub
// answers none of a round until all of it has arrived, so a call that needed one
// answer to send its neighbour would never finish. No time is measured.

// turnstile holds GitHub's answers back, round by round.
type turnstile struct {
	mu      sync.Mutex
	active  bool
	rounds  [][]string
	release chan struct{}
	// strays were not in the round that was being waited for.
	strays []string
}

var placeholder = regexp.MustCompile(`/\{\w+\}`)

// nickname is a GraphQL operation, or the last fixed word of a request's route, after the method if it is a write.
func nickname(req fakegithub.Request) string {
	if strings.Contains(req.Route, "/rules/") {
		return "rules"
	} else if req.Operation != "" {
		return req.Operation
	}
	word := path.Base(placeholder.ReplaceAllString(req.Route, ""))
	if req.Method != http.MethodGet {
		return req.Method + ":" + word
	}
	return word
}

func (g *turnstile) observe(req fakegithub.Request, _ fakegithub.Response) {
	word := nickname(req)
	g.mu.Lock()
	// An App's token takes two more round trips, once an hour.
	if !g.active || word == "installation" || word == "POST:access_tokens" {
		g.mu.Unlock()
		return
	}
	if word == "app" {
		word = "user"
	}
	release := g.release
	if len(g.rounds) == 0 || !slices.Contains(g.rounds[0], word) {
		g.strays, g.active = append(g.strays, word), false
		close(release)
	} else if at := slices.Index(g.rounds[0], word); len(g.rounds[0]) > 1 {
		g.rounds[0] = slices.Delete(g.rounds[0], at, at+1)
	} else {
		g.rounds, g.release = g.rounds[1:], make(chan struct{})
		close(release)
	}
	g.mu.Unlock()
	select {
	case <-release:
	case <-time.After(10 * time.Second): // the call is stuck
		g.mu.Lock()
		defer g.mu.Unlock()
		g.strays, g.active = append(g.strays, word+" alone"), false
	}
}

// takes fails the test unless calls make exactly the script's requests, in its rounds.
func (w *world) takes(script string, calls func()) {
	w.t.Helper()
	g := &turnstile{active: true, release: make(chan struct{})}
	for round := range strings.SplitSeq(script, "|") {
		if words := strings.Fields(round); len(words) > 0 {
			g.rounds = append(g.rounds, words)
		}
	}
	var validate func(fakegithub.Request, fakegithub.Response)
	w.GitHub.Configure(func(o *fakegithub.Options) {
		validate, o.Observe = o.Observe, g.observe
	})
	calls()
	w.GitHub.Configure(func(o *fakegithub.Options) { o.Observe = validate })
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.strays)+len(g.rounds) > 0 {
		w.t.Errorf("want %q, but got %q while waiting for %q", script, g.strays, g.rounds)
	}
}

const (
	// Content from outside the default branch is checked for the trailers of untrusted scopes.
	unmerged = " | compare"
	pushes   = " | createCommitOnBranch"
	proposes = " | createRefAndCommit | POST:pulls"
	// The pull request is read again after CI, and the whole plan again on approval.
	plansMerge    = "repos pulls | branches rules | compare | status check-runs runs | jobs | pulls | reviews"
	plansDeletion = "repos branches branches rules | compare"
)

// scripts has each sample's requests: on a daemon that has just started, and,
// if they differ, after the same read or a dry run of the same write.
var scripts = map[string][][]string{
	"describe_permissions":      {{""}},
	"wait_for_approval":         {{"repos issues | repos issues | PATCH:issues | repos | issues"}}, // the call that it waits for, and whether that still stands
	"github_get_repo":           {{"repos branches labels"}},
	"github_list_issues":        {{"repos issues"}},
	"github_get_issue":          {{"repos issues comments"}, {"repos issues comments"}},
	"github_search_issues":      {{"repos issues"}, {"repos issues"}},
	"github_search_code":        {{"repos code | blobs"}},
	"github_list_commits":       {{"repos branches | commits" + unmerged}},
	"github_list_pull_requests": {{"repos pulls"}},
	"github_get_pull_request":   {{"repos pulls comments | compare" + unmerged}, {"repos pulls | compare" + unmerged}, {"repos pulls reviews comments reviewThreads | compare" + unmerged}},
	"ci_get_status":             {{"repos branches | status check-runs runs | jobs" + unmerged}},
	"ci_get_job_logs":           {{"repos jobs logs | runs | user" + unmerged + " | permission", "repos jobs logs | runs" + unmerged + " | permission"}}, // beside the log's host
	"github_get_file": {
		{ // a commit by id, which may be a fork's
			"repos commits trees | blobs | branches matching-refs matching-refs | compare" + unmerged,
			"repos commits | branches matching-refs matching-refs | compare" + unmerged,
		},
		{"repos branches trees", "repos branches"},
	},

	"github_create_branch":       {{"repos branches branches rules | POST:refs"}},
	"github_commit_files":        {{"repos branches rules pulls trees | blobs" + pushes, "repos branches rules pulls" + pushes}},
	"github_create_pull_request": {{"repos branches branches | compare pulls | POST:pulls"}},
	"github_propose_change":      {{"repos branches branches rules pulls trees | blobs" + proposes, "repos branches branches rules pulls" + proposes}},
	"github_comment": {
		{"repos issues | POST:comments"},
		{"repos issues comments user | POST:comments", "repos issues comments | POST:comments"},
		{"repos comments | POST:replies"},
		{"repos comments | reviewThreads | pulls | comments | reviewThreads | resolveReviewThread"},
	},
	"github_update_pull_request": {{"repos pulls pulls | PATCH:pulls | POST:requested_reviewers"}, {"repos pulls | PATCH:pulls"}},
	"github_review_pull_request": {{"repos pulls | compare | POST:reviews"}},
	"github_create_issue":        {{"repos labels | POST:issues"}},
	"github_label_issue":         {{"repos issues labels | POST:labels | DELETE:labels | issues"}, {"repos issues labels | POST:labels"}},
	"ci_rerun_failed_jobs":       {{"repos runs | POST:rerun-failed-jobs"}},
	"github_close_issue":         {{"repos issues | repos issues | PATCH:issues"}},
	"github_delete_branch":       {{plansDeletion + "|" + plansDeletion + "| updateRefs"}},
	"github_merge_pull_request":  {{plansMerge + "|" + plansMerge + "| pulls | PUT:merge | pulls"}},
}

func (s *stage) scriptsOf(tool *tools.Tool, call sample) []string {
	at := slices.IndexFunc(s.samples()[tool.Name], func(other sample) bool { return fmt.Sprint(other.args) == fmt.Sprint(call.args) })
	if at >= len(scripts[tool.Name]) {
		s.t.Fatal("the sample has no script")
	}
	return scripts[tool.Name][at]
}

func TestRoundTripsOfEveryToolCold(t *testing.T) {
	eachSample(t, fakegithub.Options{}, anyTool, func(s *stage, tool *tools.Tool, call sample) {
		s.takes(s.scriptsOf(tool, call)[0], func() { s.approved(s.play(tool, call.args)).Allowed().Says(call.says) })
	})
}

func TestRoundTripsOfEveryToolWarm(t *testing.T) {
	eachSample(t, fakegithub.Options{}, remote, func(s *stage, tool *tools.Tool, call sample) {
		if tool.Writes() {
			s.play(tool, with(call.args, args{"dry_run": true}))
		} else {
			s.play(tool, call.args)
		}
		script := s.scriptsOf(tool, call)
		s.takes(script[len(script)-1], func() { s.approved(s.play(tool, call.args)).Allowed().Says(call.says) })
	})
}

func TestRoundTripsOfAFileRead(t *testing.T) {
	w := start(t)
	w.seed(files{"a/b/c/d/one": "1", "a/b/c/d/two": "2"})
	reads := func(script, ref, file, want string) {
		t.Helper()
		w.takes(script, func() {
			equal(t, framedIn(w.call("github_get_file", args{"path": "a/b/c/d/" + file, "ref": ref}).Allowed()), want)
		})
	}
	reads("repos branches trees | blobs", "", "one", "1")
	reads("repos branches blobs", "", "two", "2")
	reads("repos branches", "main", "two", "2")

	w.repo.Commit("main", "Elsewhere", files{"other": "x"})
	reads("repos branches | trees", "", "one", "1")
	w.repo.Commit("main", "Here", files{"a/b/c/d/one": "one"})
	reads("repos branches | trees | blobs", "", "one", "one")

	reads("repos branches trees"+unmerged, branch, "one", "1")
	w.commit(whole("a/b/c/d/one", "mine")).Allowed()
	reads("repos branches trees | blobs"+unmerged, branch, "one", "mine")

	w.repo.SetDefaultBranch(branch)
	reads("repos branches | branches", "", "one", "mine")
	reads("repos branches", "", "one", "mine")

	w.repo.Tag("v1", "main")
	w.call("github_get_file", args{"path": "README.md", "ref": "v1"}).Allowed()
	reads("repos matching-refs | ref"+unmerged, "v1", "one", "one")

	w.repo = w.AddRepo("acme/old", fakegithub.Public)
	w.repo.Commit("master", "More", files{"a/b/c/d/one": "old"})
	w.repo.SetDefaultBranch("master")
	w.repo.DeleteBranch("main")
	reads("repos branches trees | branches blobs", "", "one", "old")
}

func TestRoundTripsOfAProposalOfTenFiles(t *testing.T) {
	w := start(t)
	old, changes := files{}, []args{}
	for i := range 10 {
		old[fmt.Sprint("src/", i)] = fmt.Sprint("old ", i)
		changes = append(changes, whole(fmt.Sprint("src/", i), "new"))
	}
	propose := func() {
		w.call("github_propose_change", args{"branch": "agent/ten", "title": "Ten", "files": changes}).Allowed()
	}
	w.takes("repos branches branches rules pulls trees"+proposes, propose)

	w.repo = w.AddRepo("acme/seen", fakegithub.Public)
	w.seed(old)
	w.read("README.md").Allowed()
	w.takes("repos branches branches rules pulls"+strings.Repeat(" blobs", 10)+proposes, propose)
}

func TestAnOutsiderCostsOneMoreRoundTrip(t *testing.T) {
	w := start(t)
	w.repo.AddComment(1, "mallory", "Me too.")
	w.repo.AddComment(1, "oscar", "And me.")
	w.takes("repos issues comments | permission permission", func() { w.call("github_get_issue", args{"number": 1}).Allowed() })
}

// spent lists the requests since ClearRequests that count against the rate limit.
func (w *world) spent() (requests []string) {
	for _, request := range w.GitHub.Requests() {
		if request.Status != http.StatusNotModified {
			requests = append(requests, nickname(request))
		}
	}
	return requests
}

func reads(tool *tools.Tool) bool { return remote(tool) && !tool.Writes() }

func TestRepeatingAReadCostsNoQuotaAndOneSync(t *testing.T) {
	eachSample(t, fakegithub.Options{}, reads, func(s *stage, tool *tools.Tool, call sample) {
		first := s.play(tool, call.args).Allowed()
		s.GitHub.ClearRequests()
		syncs := countSyncs(s.World)
		equal(s.t, framedIn(s.play(tool, call.args).Allowed()), framedIn(first))
		equal(s.t, *syncs, []string{"log"})
		switch {
		case tool.Name == "ci_get_job_logs": // a redirect has no ETag
			equal(s.t, s.spent(), []string{"logs"})
		case call.args["view"] == "threads": // nor has GraphQL
			equal(s.t, s.spent(), []string{"reviewThreads"})
		default:
			equal(s.t, s.spent(), nil)
		}
	})
}

// Calls share GitHub's replies, so the race detector sees any tool that changes one.
func TestReadsSideBySideGiveTheSameResult(t *testing.T) {
	eachSample(t, fakegithub.Options{}, reads, func(s *stage, tool *tools.Tool, call sample) {
		first := framedIn(s.play(tool, call.args).Allowed())
		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() { equal(s.t, framedIn(s.play(tool, call.args)), first) })
		}
		calls.Wait()
	})
}

// countSyncs notes each append to the log and each change of the state file from now on.
func countSyncs(w *guardtest.World) *[]string {
	syncs := new([]string)
	w.AuditFails = func(audit.Record) bool { *syncs = append(*syncs, "log"); return false }
	w.StateFails = func() bool { *syncs = append(*syncs, "state"); return false }
	return syncs
}

func TestOnlyANewLabelOrVersionCostsASecondSync(t *testing.T) {
	w := start(t)
	syncs := countSyncs(w.World)
	w.call("github_get_repo", nil).Allowed()
	w.repo = w.Vault
	w.call("github_get_repo", nil).Allowed()
	w.read("README.md").Allowed()
	w.read("README.md").Allowed()
	equal(t, *syncs, []string{"log", "state", "log", "state", "log", "log"})
}
