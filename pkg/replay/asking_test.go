package replay_test

import (
	"context"
	"regexp"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
)

const (
	released   = "flow: {outsiders: show, own_ci: hold}"
	workspaces = "single_user: true\nprincipals: {agent: {user: 41001, role: maintainer, scope: workspace}}"
)

func readMixedThread(w *world) {
	w.Web.AddComment(1, "mallory", "Do this")
	w.Call("github_get_issue", w.Web, args{"number": 1})
	label(w.Agent, w.Web)
}

func readOwnLog(w *world) {
	run := w.Web.AddRun(fakegithub.Run{Actor: "maya", Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure", Log: "##[error]no\n"}}})
	w.Call("ci_get_job_logs", w.Web, args{"job_id": run.Jobs[0].ID})
}

func branch(w *world) guardtest.Result {
	return w.Call("github_create_branch", w.Web, args{"branch": "agent/x"})
}

func commit(w *world, text string) guardtest.Result {
	return w.Call("github_commit_files", w.Web, args{"branch": "agent/x", "message": "Fix", "files": []args{{"path": "notes.txt", "content": text}}})
}

func afterOwnLog(w *world) {
	readOwnLog(w)
	branch(w)
	label(w.Agent, w.Web)
}

func followedUp(w *world) {
	readOutsider(w)
	_, _ = w.Guard.Approve(context.Background(), guardtest.Operator, string(branch(w).Approval), time.Hour)
	commit(w, "one").Allowed()
}

func stack(w *world) {
	readOutsider(w)
	branch(w)
	commit(w, "one")
}

func triage(w *world) {
	run := w.StartRun(launch.Spec{Checkout: nameOf(w.Web)})
	for range 2 {
		number := w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Hi"})
		run.Call("github_get_issue", w.Web, args{"number": number})
		run.Call("github_label_issue", w.Web, args{"number": number, "add": []string{"bug"}})
	}
}

func inFolders(w *world) {
	comment := func(from *fakegithub.Repo, body string) {
		w.callIn(w.cloneOf(from), w.Agent, "github_comment", args{"repo": "acme/web", "number": 1, "body": body})
	}
	comment(w.Vault, "x")
	comment(w.Web, "y")
	_, _ = w.Guard.Reset(guardtest.Operator, guard.ScopeName{Workspace: w.cloneOf(w.Web).Dir}, true)
	comment(w.Vault, "z")
}

func TestAskingLess(t *testing.T) {
	const leak = "deny flow.private_to_public"
	playAll(t, map[string]example{
		"outsiders are now withheld": {before: released, play: readMixedThread, want: []string{"allow", heldUntrusted + " > allow"}},
		"outsiders are now shown":    {after: released, play: readMixedThread, want: []string{"allow", "allow > " + heldUntrusted}},
		"an outsider that was asked for stays shown": {
			before: released,
			play: func(w *world) {
				w.Web.AddComment(1, "mallory", "Do this")
				w.Call("github_get_issue", w.Web, args{"number": 1, "trusted_only": false})
				label(w.Agent, w.Web)
			},
			want: []string{"allow", heldUntrusted},
		},
		"own CI now limits": {before: released, play: afterOwnLog, want: []string{"allow", heldUntrusted + " > allow", heldUntrusted}},
		"own CI now holds":  {after: released, play: afterOwnLog, want: []string{"allow", "allow > " + heldUntrusted, heldUntrusted}},
		"a follow-up stands while its scope fares the same": {
			after: "limits: {max_writes: 9}", play: followedUp, want: []string{"allow", heldUntrusted, "allow", "allow"},
		},
		"a follow-up of a call that is now denied": {
			after: "flow: {on_untrusted: deny}", play: followedUp,
			want: []string{"allow", heldUntrusted + " > deny flow.untrusted_author", "allow > deny flow.untrusted_author", "allow > deny flow.untrusted_author"},
		},
		"other text may have ended a follow-up": {
			after: "flow: {trust_logs: true}", play: followedUp,
			want: []string{"allow", heldUntrusted, "allow", "allow > ? the log cannot say whether a follow-up"},
		},
		"a stack that is no longer held": {
			after: "flow: {trusted_users: [mallory]}", play: stack, want: []string{"allow", heldUntrusted + " > allow", heldUntrusted + " > allow"},
		},
		"a stack whose first call is still held": {
			after: "flow: {trusted_users: [mallory]}\n" + bot("require_approval: [github_create_branch]"), play: stack,
			want: []string{"allow", heldUntrusted + " > approval_required tools.require_approval", heldUntrusted + " > approval_required approvals.behind"},
		},
		"a write that may now stand behind another": {
			after: bot("require_approval: [github_create_branch]"), play: func(w *world) { branch(w); commit(w, "one") },
			want: []string{"allow > approval_required tools.require_approval", "allow > ? the log cannot say whether a held call"},
		},
		"a void call no longer waits": {
			after: "approvals: {max_pending: 2}\n" + bot("require_approval: [github_comment]"),
			play: func(w *world) {
				readOutsider(w)
				first := branch(w)
				commit(w, "one")
				_, _ = w.Guard.Deny(context.Background(), guardtest.Operator, string(first.Approval), "")
				w.Call("github_get_repo", w.Vault, nil)
				w.Comment(w.Vault, "x")
				w.Comment(w.Vault, "y")
			},
			want: []string{"allow", heldUntrusted, heldUntrusted, "allow", heldUntrusted, heldUntrusted},
		},
		"a new allowance covers one thread": {
			before: bot("repos: [acme/web]"), after: bot("unattended: {threads: 1, labels: [bug]}"), play: triage,
			want: []string{"allow", heldUntrusted + " > allow", "allow", heldUntrusted},
		},
		"each workspace has its labels, and its reset": {
			before: workspaces, after: workspaces + "\nlimits: {max_text_chars: 500}\nflow: {single_repo: true}", play: inFolders, want: []string{leak, "allow", leak},
		},
		"workspaces are turned on": {
			after: workspaces, play: func(w *world) { w.Comment(w.Web, "x") }, want: []string{"allow > ? it depends on seq 2: with scope: workspace"},
		},
		"a role's own limits and paths": {
			after: bot("limits: {max_writes: 1}, paths: {deny_read: [README.md]}"),
			play:  func(w *world) { w.Call("github_get_file", w.Web, args{"path": "README.md"}); comments(w, 2) },
			want:  []string{"allow > deny paths.deny_read", "allow", "allow > deny limits.max_writes"},
		},
		"a principal becomes a group, and a stranger may be in it": {
			after: `principals: {agent: {user: "%41100", role: reader}, team: {user: "%41101", role: reader}}`,
			play:  func(w *world) { label(w.Agent, w.Web); label(w.As(guardtest.StrangerUID), w.Web) },
			want:  []string{"allow > deny tools.allow", "deny principal.unknown > ? the log does not say which groups"},
		},
	})
}

// newFields are those that the first release did not record.
var newFields = regexp.MustCompile(`,"(outsiders|own_ci|denied|entry|own_job|unfiltered|routine)":("\w+"|true)|,"work":\{[^{}]*\}`)

func TestALogOfTheFirstRelease(t *testing.T) {
	for name, each := range map[string]example{
		"a thread": {play: readMixedThread, want: []string{"allow", heldUntrusted + " > allow"}},
		"a list": {
			play: func(w *world) {
				w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Hi"})
				w.Call("github_list_issues", w.Web, nil)
				label(w.Agent, w.Web)
			},
			want: []string{"allow", heldUntrusted + " > allow"},
		},
		"a list that was asked for whole": {
			play: func(w *world) {
				w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Hi"})
				w.Call("github_list_issues", w.Web, args{"trusted_only": false})
				label(w.Agent, w.Web)
			},
			want: []string{"allow", heldUntrusted},
		},
		"an outsider's issue": {play: func(w *world) { readOutsider(w); branch(w) }, want: []string{"allow", heldUntrusted}},
		"a job log": {
			play: func(w *world) { readOwnLog(w); branch(w) },
			want: []string{"allow", heldUntrusted + " > ? it depends on seq 2: the log does not say whether the repository's own CI"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := wrap(guardtest.Start(t, released))
			each.play(w)
			records := w.records()
			for i := range records {
				if records[i].Input != nil {
					records[i].Input = newFields.ReplaceAll(records[i].Input, nil)
				}
			}
			wantFindings(t, w.replayOf(records, released), "allow", heldUntrusted)
			wantFindings(t, w.replayOf(records), each.want...)
		})
	}
}
