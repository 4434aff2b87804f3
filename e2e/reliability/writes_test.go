package reliability

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// write is a call, and the request that makes one of its steps real.
type write struct {
	name, tool   string
	kind         state.ProbeKind
	method, path string
	args         func(*scene) args
}

// scene is a site whose private repository has something for every write to act on.
type scene struct {
	*site
	agent  *rig.Agent
	head   string
	inline int64
	run    fakegithub.Run
	// checkout is set for a push.
	checkout *rig.Checkout
}

const pull, updateTool = 3, "github_update_pull_request"

func just(a args) func(*scene) args { return func(*scene) args { return a } }

var (
	newFile   = []args{{"path": "new.txt", "content": "new\n"}}
	newScript = []args{{"path": "run", "content": "true\n", "executable": true}}
	proposal  = just(args{"branch": "agent/new", "title": "A title", "files": newFile})
	commit    = just(args{"branch": "agent/open", "message": "A message", "files": newFile})

	proposeWrite = write{"propose/pull", "github_propose_change", github.ProbePull, "POST", "pulls", proposal}
	commentWrite = write{"comment", "github_comment", github.ProbeComment, "POST", "issues/1/comments", just(args{"number": 1, "body": "A body."})}
	receiptWrite = write{"receipt", "github_commit_files", github.ProbeReceipt, "POST", "statuses/*", commit}
)

var writes = []write{
	{"branch", "github_create_branch", github.ProbeBranch, "POST", "git/refs", just(args{"branch": "agent/new"})},
	{"commit", "github_commit_files", github.ProbeSigned, "POST", fakegithub.GraphQLPath, commit},
	{"commit/executable", "github_commit_files", github.ProbeCommit, "POST", fakegithub.GraphQLPath, just(args{"branch": "agent/open", "message": "A message", "files": newScript})},
	{"propose/executable", "github_propose_change", github.ProbeCommit, "POST", "git/refs", just(args{"branch": "agent/new", "title": "A title", "files": newScript})},
	{"pull", "github_create_pull_request", github.ProbePull, "POST", "pulls", just(args{"head": "agent/ready", "title": "A title"})},
	{"propose/commit", "github_propose_change", github.ProbeSigned, "POST", fakegithub.GraphQLPath, proposal},
	proposeWrite, commentWrite, receiptWrite, pushWrite, rewindWrite,
	{"rewrite", "github_comment", github.ProbeComment, "PATCH", "issues/comments/*", func(s *scene) args {
		s.agent.Call("github_comment", args{"repo": vault, "number": 1, "body": "Before.", "key": "k"}).Allowed()
		return args{"number": 1, "body": "After.", "key": "k"}
	}},
	{"reply", "github_comment", github.ProbeReply, "POST", "pulls/3/comments/*/replies", func(s *scene) args {
		return args{"number": pull, "body": "A body.", "reply_to": s.inline}
	}},
	{"review", "github_review_pull_request", github.ProbeReview, "POST", "pulls/3/reviews", func(s *scene) args {
		return args{"number": pull, "head_sha": s.head, "body": "A body."}
	}},
	{"issue", "github_create_issue", github.ProbeIssue, "POST", "issues", just(args{"title": "A title", "labels": []string{"bug"}})},
	{"labels", "github_label_issue", github.ProbeLabels, "POST", "issues/1/labels", just(args{"number": 1, "add": []string{"bug"}})},
	{"rerun", "ci_rerun_failed_jobs", github.ProbeRerun, "POST", "actions/runs/*/rerun-failed-jobs", func(s *scene) args { return args{"run_id": s.run.ID} }},
	{"edit", updateTool, github.ProbeEdited, "PATCH", "pulls/3", just(args{"number": pull, "title": "Another title"})},
	{"reviewers", updateTool, github.ProbeReviewers, "POST", "pulls/3/requested_reviewers", func(s *scene) args {
		s.Vault.SetCollaborator("noor", fakegithub.Write)
		return args{"number": pull, "reviewers": []string{"noor"}}
	}},
	{"close/pull", updateTool, github.ProbePullClosed, "PATCH", "pulls/3", just(args{"number": pull, "state": "closed"})},
	{"reopen", updateTool, github.ProbeReopened, "PATCH", "pulls/*", func(s *scene) args { return args{"number": s.addPull(fakegithub.Pull{Closed: true}), "state": "open"} }},
	{"ready", updateTool, github.ProbeReady, "POST", fakegithub.GraphQLPath, func(s *scene) args { return args{"number": s.addPull(fakegithub.Pull{Draft: true}), "ready": true} }},
	{"resolve", "github_comment", github.ProbeResolved, "POST", fakegithub.GraphQLPath, func(s *scene) args {
		return args{"number": pull, "reply_to": s.inline, "resolve": true}
	}},
	{"close", "github_close_issue", github.ProbeClosed, "PATCH", "issues/1", just(args{"number": 1})},
	{"delete", "github_delete_branch", github.ProbeDeleted, "POST", fakegithub.GraphQLPath, func(s *scene) args {
		return args{"branch": "agent/open", "expected_sha": s.head}
	}},
	{"merge", "github_merge_pull_request", github.ProbeMerged, "PUT", "pulls/3/merge", func(s *scene) args { return args{"number": pull, "head_sha": s.head} }},
}

func TestEveryKindOfWriteHasACase(t *testing.T) {
	for _, tool := range tools.All() {
		if tool.Writes() && !slices.ContainsFunc(writes, func(w write) bool { return w.tool == tool.Name }) {
			t.Errorf("add %s to writes", tool.Name)
		}
	}
	var kinds [][]string
	operations, _ := filepath.Glob("../../pkg/github/ops_*.go")
	for _, file := range operations {
		kinds = append(kinds, regexp.MustCompile(`ProbeKind = "(\w+)"`).FindAllStringSubmatch(string(readFile(t, file)), -1)...)
	}
	if len(kinds) == 0 {
		t.Error("the kinds of probe have moved")
	}
	for _, kind := range kinds {
		if !slices.ContainsFunc(writes, func(w write) bool { return string(w.kind) == kind[1] }) {
			t.Errorf("add the kind %s to writes", kind[1])
		}
	}
}

// newScene starts neither daemon nor shim.
func newScene(t *testing.T, policyLines ...string) *scene {
	t.Helper()
	return sceneAt(newSite(t, policyLines...))
}

func sceneAt(site *site) *scene {
	s := &scene{site: site}
	s.head = s.Vault.Commit("agent/open", "Open", fakegithub.Files{"open.txt": "open\n"})
	s.Vault.Commit("agent/ready", "Ready", fakegithub.Files{"ready.txt": "ready\n"})
	s.Vault.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/open", Title: "Open"})
	s.inline = s.Vault.AddReviewComment(pull, fakegithub.ReviewComment{Author: "maya", Path: "open.txt", Line: 1, Body: "Why?"})
	s.run = s.Vault.AddRun(fakegithub.Run{Branch: "agent/open", Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure", Log: "##[error]no\n"}}})
	return s
}

// addPull opens one from a branch of its own.
func (s *scene) addPull(p fakegithub.Pull) int {
	p.Author, p.Title, p.Head = "maya", "Another", fmt.Sprint("agent/another-", len(s.Vault.Pulls()))
	s.Vault.Commit(p.Head, "Another", fakegithub.Files{"another.txt": "another\n"})
	return s.Vault.AddPull(p)
}

func (w write) scene(t *testing.T) *scene {
	t.Helper()
	return newScene(t, w.policy()...)
}

func (w write) policy() []string {
	switch {
	case w.kind == receiptWrite.kind:
		return []string{"receipts: {enabled: true}"}
	case w.isPush():
		return []string{rig.GitPolicy}
	}
	return nil
}

// attempt is a write on its scene.
type attempt struct {
	*scene
	write
	call args
}

// prepare starts a shim, which has read an outsider's text if the write is to be held.
func (s *scene) prepare(w write, held bool) attempt {
	s.t.Helper()
	s.agent = s.Agent()
	call := args{"repo": vault}
	maps.Copy(call, w.args(s))
	if held {
		s.agent.Call("github_get_issue", args{"repo": vault, "number": 2}).Allowed()
	}
	s.GitHub.ClearRequests()
	return attempt{s, w, call}
}

// try makes the call once, and approves it if it is held.
func (a attempt) try() (result rig.Result) {
	a.t.Helper()
	if a.isPush() {
		result = a.checkout.Git(a.pushCommand()...).AsResult()
	} else {
		result = a.agent.Call(a.tool, a.call)
	}
	if result.Decision == string(policy.ApprovalRequired) {
		_, _ = a.approve(result.ApprovalID) // the daemon may die meanwhile; the next call tells
	}
	return result
}

// finish does as each result says, until the write is reported done.
func (a attempt) finish() {
	a.t.Helper()
	var result rig.Result
	for range 6 {
		if result = a.try(); !result.IsError {
			return
		} else if result.Rule == string(github.OutcomeUnknown) {
			a.skipLandingTime()
		}
	}
	a.t.Fatalf("the write never finished:\n%s", result.Text)
}

func (a attempt) fault() fakegithub.Fault {
	switch {
	case a.kind == github.ProbeResolved: // a query comes first
		return fakegithub.Fault{Method: a.method, Path: a.path, Operation: "resolveReviewThread"}
	case a.path == fakegithub.GraphQLPath:
		return fakegithub.Fault{Method: a.method, Path: a.path}
	case a.isPush():
		return fakegithub.Fault{Method: a.method, Path: "/" + vault + ".git/" + a.path}
	}
	return fakegithub.Fault{Method: a.method, Path: "/repos/" + vault + "/" + a.path}
}

func (a attempt) isFor(method, requestPath string) bool {
	matches, _ := path.Match(a.fault().Path, requestPath)
	return matches && method == a.method
}

// served counts the write's requests that GitHub has acted on.
func (a attempt) served() (n int) {
	for _, request := range a.GitHub.Writes() {
		if a.isFor(request.Method, request.Path) && request.Status != 0 {
			n++
		}
	}
	return n
}

// wantOnce fails the test unless the write happened once, and the log accounts for every intent.
func (a attempt) wantOnce() {
	a.t.Helper()
	a.awaitOutcomes()
	if n := a.served(); n > 1 || n == 0 && a.kind != receiptWrite.kind { // a lost receipt is not posted again
		a.t.Errorf("GitHub served it %d times: %v", n, a.GitHub.Writes())
	}
	if a.tool == proposeWrite.tool && (len(a.Vault.Log("agent/new")) != 2 || len(a.Vault.Pulls()) != 2) {
		a.t.Errorf("commits %v, pull requests %v", a.Vault.Log("agent/new"), a.Vault.Pulls())
	}
	if a.isPush() {
		a.wantPushed()
	}
	a.agent.Call("github_comment", args{"repo": web, "number": 1, "body": "A leak."}).Denied(policy.RulePrivateToPublic)
}
