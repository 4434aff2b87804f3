package guard_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/store"
)

type toolCall struct {
	tool      string
	arguments args
}

// laundering has, for each kind of text, a write of the marker and a read that shows it.
var laundering = map[string]func(*world) (write, read toolCall){
	"a comment": func(*world) (write, read toolCall) {
		return toolCall{"github_comment", args{"number": 1, "body": marker}}, toolCall{"github_get_issue", args{"number": 1}}
	},
	"a rewritten comment": func(w *world) (write, read toolCall) {
		cleanRun(w).Call("github_comment", w.Web, args{"number": 1, "body": "harmless", "key": "k"}).Allowed()
		w.Advance(10 * time.Minute)
		return toolCall{"github_comment", args{"number": 1, "body": marker, "key": "k"}}, toolCall{"github_get_issue", args{"number": 1}}
	},
	"an issue": func(*world) (write, read toolCall) {
		return toolCall{"github_create_issue", args{"title": marker}}, toolCall{"github_list_issues", nil}
	},
	"a pull request": func(w *world) (write, read toolCall) {
		w.Web.Commit("agent/x", "Add", files{"a": "a"})
		return toolCall{"github_create_pull_request", args{"head": "agent/x", "title": marker}}, toolCall{"github_list_pull_requests", nil}
	},
	"an inline comment": func(w *world) (write, read toolCall) {
		number := ownPull(w.Web)
		return toolCall{"github_review_pull_request", args{"number": number, "head_sha": w.Web.Head("feature"), "body": ".", "comments": []args{{"path": "src/app.go", "line": 3, "body": marker}}}},
			toolCall{"github_get_pull_request", args{"number": number, "view": "threads", "path": "src"}}
	},
	"a review": func(w *world) (write, read toolCall) {
		number := ownPull(w.Web)
		return toolCall{"github_review_pull_request", args{"number": number, "head_sha": w.Web.Head("feature"), "body": marker}},
			toolCall{"github_get_pull_request", args{"number": number, "view": "threads"}}
	},
	"a reply": func(w *world) (write, read toolCall) {
		number := ownPull(w.Web)
		parent := w.Web.AddReviewComment(number, fakegithub.ReviewComment{Author: "maya", Body: "Why?", Path: "src/app.go", Line: 3})
		return toolCall{"github_comment", args{"number": number, "reply_to": parent, "body": marker}},
			toolCall{"github_get_pull_request", args{"number": number, "view": "threads"}}
	},
	"a file": func(w *world) (write, read toolCall) {
		w.Web.SetBranch("agent/x", "main")
		return commitOf(marker), toolCall{"github_get_file", args{"path": "a", "ref": "agent/x"}}
	},
	"a diff": func(w *world) (write, read toolCall) {
		w.Web.Commit("agent/x", "Add", files{"b": "b"})
		number := w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/x", Title: "Add"})
		return commitOf(marker), toolCall{"github_get_pull_request", args{"number": number, "view": "diff"}}
	},
	"a dry run's diff": func(w *world) (write, read toolCall) {
		w.Web.SetBranch("agent/x", "main")
		read = commitOf("other")
		read.arguments["dry_run"] = true
		return commitOf(marker), read
	},
}

func commitOf(text string) toolCall {
	return toolCall{"github_commit_files", args{"branch": "agent/x", "message": "Add", "files": []args{{"path": "a", "content": text}}}}
}

func (c toolCall) by(w *world, agent *guardtest.Agent) guardtest.Result {
	return agent.Call(c.tool, w.Web, c.arguments)
}

// wantNextWrite checks whether a reader may still write unattended.
func wantNextWrite(t *testing.T, w *world, reader *guardtest.Agent, allowed bool) {
	t.Helper()
	w.GitHub.ClearRequests()
	if result := reader.Comment(w.Web, "next"); allowed {
		result.Allowed()
		w.WantSent(commentOn(w.Web))
	} else {
		result.Held(policy.RuleUntrusted).Says("written for an untrusted agent")
		w.WantSent()
	}
}

func TestTextWrittenForAnUntrustedScopeStaysUntrusted(t *testing.T) {
	for name, arrange := range laundering {
		for _, crash := range []bool{false, true} {
			t.Run(map[bool]string{false: name, true: name + " after a crash"}[crash], func(t *testing.T) {
				w := guardtest.Start(t)
				w.Reload(`flow: {outsiders: show, trusted_users: ["` + w.GitHub.Login() + `"]}`)
				write, read := arrange(w)
				w.Advance(time.Minute)
				held := write.by(w, w.StartRun(launch.Spec{})).Held(policy.RuleUntrusted)
				w.AuditFails = func(r audit.Record) bool { return crash && r.Phase == audit.PhaseOutcome }
				w.Approve(held)
				w.AuditFails = nil
				w.Restart()

				reader := cleanRun(w)
				read.by(w, reader).Says(marker)
				wantNextWrite(t, w, reader, false)
			})
		}
	}
}

func TestTextWrittenForACleanScopeIsTrusted(t *testing.T) {
	for name, arrange := range laundering {
		t.Run(name, func(t *testing.T) {
			w := guardtest.StartWith(t, fakegithub.Options{App: true}) // a bot has no standing of its own
			write, read := arrange(w)
			write.by(w, cleanRun(w)).Allowed()
			reader := cleanRun(w)
			read.by(w, reader).Says(marker)
			wantNextWrite(t, w, reader, true)
		})
	}
}

func TestAnOutdatedHunkKeepsItsTaint(t *testing.T) {
	w := guardtest.Start(t)
	w.Web.SetBranch("agent/x", "main")
	w.Approve(commitOf(marker+"\n").by(w, w.StartRun(launch.Spec{}))).Allowed()
	w.Web.SetBranch("copy", "agent/x") // a branch that is not marked itself
	number := w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "copy", Title: "Add"})
	w.Web.AddReviewComment(number, fakegithub.ReviewComment{Author: "maya", Body: "Remove this", Path: "a", Line: 1})
	w.Web.ForcePush("copy", "Clean", files{"a": "fine\n"})
	reader := cleanRun(w)
	reader.Call("github_get_pull_request", w.Web, args{"number": number, "view": "threads"}).Says(marker)
	wantNextWrite(t, w, reader, false)
}

func TestATaintedCommitThatLandsDuringAReadIsNotShown(t *testing.T) {
	w := guardtest.Start(t)
	w.Web.Commit("agent/x", "Add", files{"b": "b"})
	number := w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/x", Title: "Add"})
	held, reader := commitOf(marker).by(w, w.StartRun(launch.Spec{})), cleanRun(w)
	w.GitHub.Inject(fakegithub.Fault{Path: "*/pulls/2", After: func() { w.Approve(held).Allowed() }})
	read := toolCall{"github_get_pull_request", args{"number": number, "view": "diff"}}
	read.by(w, reader).Says("not caught up").Omits(marker)
	wantNextWrite(t, w, reader, true)
	read.by(w, reader).Says(marker)
	reader.Comment(w.Web, "after").Held(policy.RuleUntrusted)
}

func TestProvenanceOnlyWorsens(t *testing.T) {
	w := guardtest.Start(t)
	keyed := func(body string) toolCall {
		return toolCall{"github_comment", args{"number": 1, "body": body, "key": "k"}}
	}
	w.Approve(keyed(marker).by(w, w.StartRun(launch.Spec{}))).Allowed()
	keyed("reworded").by(w, cleanRun(w)).Allowed()
	reader := w.StartRun(launch.Spec{Trigger: nameOf(w.Web), Number: 1, Actor: "maya"})
	wantNextWrite(t, w, reader, false)
}

func TestTaintFollowsDescendantsUntilMerged(t *testing.T) {
	for _, method := range []string{"merge", "squash"} {
		t.Run(method, func(t *testing.T) {
			w := guardtest.Start(t)
			w.Web.Commit("unrelated", "Other", files{"a": "other"})
			w.Web.SetBranch("agent/x", "main")
			w.Approve(commitOf(marker).by(w, w.StartRun(launch.Spec{}))).Allowed()
			w.Web.SetBranch("built-on-it", "agent/x")
			tip := w.Web.Commit("built-on-it", "More", files{"b": "b"})
			readAt := func(ref string, trusted bool) {
				t.Helper()
				reader := cleanRun(w)
				reader.Call("github_get_file", w.Web, args{"path": "a", "ref": ref}).Allowed()
				wantNextWrite(t, w, reader, trusted)
			}
			readAt("built-on-it", false)
			readAt(tip, false)
			readAt("unrelated", true)
			w.Web.Merge(w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "built-on-it", Title: "Take it"}), method)
			readAt("main", true)
			w.Web.Commit("later", "Later", files{"c": "c"})
			readAt("later", true)
		})
	}
}

func TestProvenanceIsDroppedOnceItCannotMatter(t *testing.T) {
	w := guardtest.Start(t)
	for _, branch := range []string{"agent/merged", "agent/deleted", "agent/open"} {
		w.Approve(untrustedRun(w).Call("github_propose_change", w.Web, args{"branch": branch, "title": "Add", "files": []args{{"path": branch, "content": marker}}})).Allowed()
	}
	w.Web.Merge(2, "squash")
	w.Web.DeleteBranch("agent/deleted")
	w.Advance(time.Hour)
	w.Guard.Sweep(t.Context())
	if err := w.State.View(func(tx *store.Tx) {
		if kept := slices.Collect(maps.Keys(store.TaintedBranches(tx, w.Web.ID()))); fmt.Sprint(kept) != "[agent/open]" || store.HasTaintedCommits(tx, w.Web.ID()) {
			t.Errorf("it keeps the branches %v and the commits %v", kept, store.TaintedCommits(tx, w.Web.ID()))
		}
	}); err != nil {
		t.Fatal(err)
	}
	reader := cleanRun(w)
	reader.Call("github_get_file", w.Web, args{"path": "agent/open", "ref": "agent/open"}).Says(marker)
	wantNextWrite(t, w, reader, false)
}
