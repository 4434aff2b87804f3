package guard_test

import (
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/policy"
)

// trustsOwnApp lets another host trust what an App has posted, as it does for a token's user.
const trustsOwnApp = `flow: {trusted_users: ["repoward[bot]"]}`

func TestWhatALimitedScopeWritesCarriesItsLabel(t *testing.T) {
	reads := map[string]toolRead{
		"a file":    {"github_get_file", args{"path": "fix.txt", "ref": workBranch}},
		"a diff":    {"github_get_pull_request", args{"number": workPull, "view": "diff"}},
		"a comment": {"github_get_pull_request", args{"number": workPull}},
	}
	for name, read := range reads {
		for _, host := range []string{"this host", "another host"} {
			t.Run(name+" on "+host, func(t *testing.T) {
				w := startLimited(t, trustsOwnApp)
				addFile(w.Agent, w.Web, workBranch, "fix.txt").Allowed()
				commentOnWork(w, w.Agent, "I added fix.txt").Allowed()
				if host != "this host" {
					w.ChangeHost()
				}
				next := cleanRun(w)
				next.Call(read.tool, w.Web, read.arguments).Allowed().Says("fix.txt")
				wantLevel(t, next, flow.Limited)
				w.GitHub.ClearRequests()
				next.Comment(w.Web, "elsewhere").Held(policy.RuleUntrusted)
				w.WantSent()
				addFile(next, w.Web, workBranch, "next.txt").Allowed()
			})
		}
	}
}

type toolRead struct {
	tool      string
	arguments args
}

func TestWhatALimitedScopeWritesToAnotherRepositoryIsFullyUntrustedThere(t *testing.T) {
	w := startLimited(t)
	docs := w.AddRepo("acme/docs", fakegithub.Public)
	w.Approve(w.Call("github_propose_change", docs, proposal(workBranch)).Held(policy.RuleUntrusted)).Allowed()
	next := cleanRun(w)
	next.Call("github_get_file", docs, args{"path": "src/app.go", "ref": workBranch}).Allowed()
	wantLevel(t, next, flow.Untrusted)
}

func TestALimitedWriteDoesNotCleanAnUntrustedBranch(t *testing.T) {
	w := startLimited(t)
	w.Approve(addFile(untrustedRun(w), w.Web, workBranch, "steered.txt")).Allowed()
	if later := addFile(w.Agent, w.Web, workBranch, "fix.txt"); later.Decision == policy.ApprovalRequired {
		w.Approve(later).Allowed()
	}
	for range 2 {
		next := cleanRun(w)
		next.Call("github_get_file", w.Web, args{"path": "steered.txt", "ref": workBranch}).Allowed()
		wantLevel(t, next, flow.Untrusted)
		w.ChangeHost()
	}
}

func TestCopyingALimitedMarkDoesNotNarrowUntrustedText(t *testing.T) {
	for name, plant := range map[string]func(w *world, comment, message string) toolRead{
		"in an outsider's comment": func(w *world, comment, _ string) toolRead {
			w.Web.AddComment(1, "mallory", comment)
			return toolRead{"github_get_issue", args{"number": 1, "trusted_only": false}}
		},
		"in an untrusted run's comment": func(w *world, comment, _ string) toolRead {
			w.Approve(untrustedRun(w).Comment(w.Web, comment)).Allowed()
			return toolRead{"github_get_issue", args{"number": 1, "trusted_only": false}}
		},
		"in an untrusted run's commit": func(w *world, _, message string) toolRead {
			w.Web.SetBranch("agent/copy", "main")
			w.Approve(untrustedRun(w).Call("github_commit_files", w.Web, args{"branch": "agent/copy", "message": message, "files": oneFile("a.txt", "a\n")})).Allowed()
			return toolRead{"github_get_file", args{"path": "a.txt", "ref": "agent/copy"}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := startLimited(t)
			addFile(w.Agent, w.Web, workBranch, "fix.txt").Allowed()
			commentOnWork(w, w.Agent, "Fixed").Allowed()
			comment, message := w.Web.Comments(workPull)[0].Body, strings.TrimSpace(w.Web.Log(workBranch)[0].Message)
			if comment == "Fixed" || message == "Add fix.txt" {
				t.Fatalf("there is no mark in %q or %q", comment, message)
			}
			read := plant(w, comment, message)
			w.ChangeHost()
			w.Call(read.tool, w.Web, read.arguments).Allowed()
			wantLevel(t, w.Agent, flow.Untrusted)
		})
	}
}

func TestTheNextRunFindsAPullRequestThatALimitedScopeOpened(t *testing.T) {
	w := startLimited(t)
	w.Call("github_propose_change", w.Web, proposal("agent/second")).Allowed()
	next := cleanRun(w)
	next.Call("github_list_pull_requests", w.Web, args{}).Allowed().Says("#3", "you can still commit").Omits("from then on your writes need approval")
	wantLevel(t, next, flow.Trusted)
	next.Call("github_get_pull_request", w.Web, args{"number": 3}).Allowed().Says("agent/second")
	addFile(next, w.Web, "agent/second", "a.txt").Allowed()
}
