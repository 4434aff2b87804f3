package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/replay"
	"github.com/repoward/repoward/pkg/state"
)

const (
	heldUntrusted = "approval_required flow.untrusted_author"
	bots          = "principals: {agent: {user: 41001, role: bot}, ci: {user: 41003, role: bot, runs: true}}"
)

func bot(settings string) string {
	return bots + "\nroles: {bot: {inherits: contributor, " + settings + "}}"
}

func readOutsider(w *world) {
	w.Call("github_get_issue", w.Web, args{"number": w.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Hi"})})
}

func label(a *guardtest.Agent, repo *fakegithub.Repo) {
	a.Call("github_label_issue", repo, args{"number": 1, "add": []string{"bug"}})
}

func comments(w *world, n int) {
	for i := range n {
		w.Comment(w.Web, fmt.Sprint("Note ", i))
	}
}

func triggered(w *world) *guardtest.Agent {
	return w.StartRun(launch.Spec{Trigger: nameOf(w.Web), Number: 1, Actor: "mallory"})
}

func merge(w *world) {
	head := w.Web.Commit("feature", "Raise", files{"a": "a"})
	number := w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "feature", Title: "Raise"})
	w.Call("github_merge_pull_request", w.Web, args{"number": number, "head_sha": head})
}

type example struct {
	before, after string
	play          func(*world)
	// Each of want is a finding as show words it; an unknown one may be cut short.
	want []string
}

var examples = map[string]example{
	"a denied read no longer labels": {
		after: `repos: {allow: ["acme/*"], deny: [acme/vault]}`,
		play:  func(w *world) { w.Call("github_get_repo", w.Vault, nil); w.Comment(w.Web, "x") },
		want:  []string{"allow > deny repos.deny", "deny flow.private_to_public > allow"},
	},
	"a withheld read no longer labels, nor does its approval count": {
		after: bot("trusted_only: true"),
		play:  func(w *world) { readOutsider(w); w.Approve(w.Comment(w.Web, "x")) },
		want:  []string{"allow", heldUntrusted + " > allow", "allow"},
	},
	"a read that is no longer withheld": {
		before: bot("trusted_only: true"),
		play:   func(w *world) { readOutsider(w); w.Comment(w.Web, "x") },
		want:   []string{"allow", "allow > " + heldUntrusted},
	},
	"an author is no longer trusted, until a reset": {
		before: "flow: {trusted_associations: [NONE]}", after: "flow: {on_untrusted: deny}",
		play: func(w *world) {
			readOutsider(w)
			w.Comment(w.Web, "x")
			_, _ = w.Guard.Reset(guardtest.Operator, guard.ScopeName{Principal: "agent"}, true)
			w.Comment(w.Web, "y")
		},
		want: []string{"allow", "allow > ? it depends on seq 2: the permission of mallory was never looked up", "allow"},
	},
	"a held call is denied when approved too": {
		after: "flow: {on_untrusted: deny}",
		play:  func(w *world) { readOutsider(w); w.Approve(w.Comment(w.Web, "x")) },
		want:  []string{"allow", heldUntrusted + " > deny flow.untrusted_author", "allow > deny flow.untrusted_author"},
	},
	"a held call would have expired": {
		after: "approvals: {ttl: 10m}",
		play: func(w *world) {
			readOutsider(w)
			held := w.Comment(w.Web, "x")
			w.advance(time.Hour)
			w.Approve(held)
		},
		want: []string{"allow", heldUntrusted, "allow > deny approvals.expired"},
	},
	"a read that was never made": {
		before: `repos: {allow: [acme/web]}`, after: `repos: {allow: [acme/web, acme/vault]}`,
		play: func(w *world) { w.Call("github_get_repo", w.Vault, nil); label(w.Agent, w.Web) },
		want: []string{"deny repos.allow > allow", "allow > ? it depends on seq 2: GitHub was never asked about acme/vault"},
	},
	"a repository that the log saw earlier": {
		before: bot("repos: [acme/web]"),
		play: func(w *world) {
			w.StartRun(launch.Spec{Checkout: nameOf(w.Vault)})
			w.Call("github_get_repo", w.Vault, nil)
			label(w.Agent, w.Web)
		},
		want: []string{"deny repos.allow > allow", "allow > deny flow.private_to_public"},
	},
	"a repository that must be public": {
		after: `repos: {allow: [acme/web], read_only: ["*/*"]}`,
		play: func(w *world) {
			w.Call("github_get_repo", w.Vault, nil)
			w.CallRaw("github_get_repo", `{"repo": "acme/missing"}`)
			w.CallRaw("github_get_repo", `{"repo": "oss/lib"}`)
		},
		want: []string{"allow > deny repos.allow", "allow > deny repos.allow", "deny repos.allow > ? GitHub was never asked about oss/lib"},
	},
	"a failure and a duplicate stay as they were": {
		after: "limits: {max_writes: 1}",
		play: func(w *world) {
			w.Comment(w.Web, "x")
			w.Comment(w.Web, "x").Replayed()
			w.Call("github_comment", w.Web, args{"number": 99, "body": "x"})
			w.Comment(w.Web, "y")
		},
		want: []string{"allow", "allow", "allow", "allow > deny limits.max_writes"},
	},
	"the duplicate of a denied call is no duplicate": {
		after: "flow: {on_untrusted: deny}",
		play:  func(w *world) { readOutsider(w); w.Comment(w.Web, "x"); w.Comment(w.Web, "x") },
		want:  []string{"allow", heldUntrusted + " > deny flow.untrusted_author", "allow > deny flow.untrusted_author"},
	},
	"a refused call may have been a duplicate": {
		before: "rate_limits: {default: {per_minute: 1}}",
		play:   func(w *world) { readOutsider(w); w.Comment(w.Web, "x"); w.Comment(w.Web, "x") },
		want:   []string{"allow", heldUntrusted, "deny rate_limits.default > ? it may have been answered with an identical call"},
	},
	"a denied write leaves its budget to the next, for an hour": {
		before: "limits: {max_writes: 2}", after: "limits: {max_writes: 2, max_text_chars: 10}",
		play: func(w *world) {
			w.Comment(w.Web, "Far too long by now")
			comments(w, 3)
			w.advance(2 * time.Hour)
			w.Comment(w.Web, "Later")
		},
		want: []string{"allow > deny limits.max_text_chars", "allow", "deny limits.max_writes > allow", "deny limits.max_writes", "allow"},
	},
	"a refused call does not count towards the rate": {
		before: "rate_limits: {default: {per_minute: 1}}", after: "rate_limits: {default: {per_minute: 2}}",
		play: func(w *world) {
			for range 3 {
				w.Call("github_get_repo", w.Web, nil)
			}
			w.Restart()
			w.Call("github_get_repo", w.Web, nil)
		},
		want: []string{"allow", "deny rate_limits.default > allow", "deny rate_limits.default", "allow"},
	},
	"nobody knows when new holds would be decided": {
		after: bot("require_approval: [github_comment]") + "\napprovals: {max_pending: 1}",
		play:  func(w *world) { comments(w, 2) },
		want:  []string{"allow > approval_required tools.require_approval", "allow > ? the log cannot say how many held calls would still be waiting"},
	},
	"a new allowance covers one answer": {
		before: bot("repos: [acme/web]"), after: bot("unattended: {comments: 1}"),
		play: func(w *world) { run := triggered(w); run.Comment(w.Web, "x"); run.Comment(w.Web, "y") },
		want: []string{heldUntrusted + " > allow", heldUntrusted},
	},
	"a rejected answer gives its allowance back": {
		before: bot("unattended: {comments: 2}"), after: bot("unattended: {comments: 1, labels: [bug]}"),
		play: func(w *world) {
			run := triggered(w)
			label(run, w.Web)
			w.GitHub.Inject(fakegithub.Fault{Method: "POST", Status: 422})
			run.Comment(w.Web, "x")
			run.Comment(w.Web, "y")
			run.Comment(w.Web, "z")
		},
		want: []string{heldUntrusted + " > allow", "allow", "allow", "allow > " + heldUntrusted},
	},
	"a new deny pattern": {
		before: bot("unattended: {comments: 1, labels: [bug]}"), after: bot("unattended: {comments: 1, labels: [bug], deny_patterns: [refund]}"),
		play: func(w *world) { run := triggered(w); label(run, w.Web); run.Comment(w.Web, "x") },
		want: []string{"allow", "allow > ? a new deny pattern"},
	},
	"a new secret pattern": {
		after: "content: {extra_secret_patterns: ['TICKET-[0-9]+']}",
		play: func(w *world) {
			w.Comment(w.Web, "x")
			label(w.Agent, w.Web)
			w.Call("github_create_branch", w.Web, args{"branch": "agent/TICKET-7"})
		},
		want: []string{"allow > ? a new secret pattern", "allow", "allow > ? a new secret pattern may match one of its arguments"},
	},
	"a new secret pattern for a tool that is gone": {
		after: "principals: {agent: {user: 41001, role: reader}}\ncontent: {extra_secret_patterns: ['TICKET-[0-9]+']}",
		play:  func(w *world) { w.Comment(w.Web, "x") },
		want:  []string{"allow > deny tools.allow"},
	},
	"a dropped secret pattern": {
		before: "content: {extra_secret_patterns: ['TICKET-[0-9]+']}",
		play: func(w *world) {
			w.Comment(w.Web, "TICKET-7")
			w.Call("github_create_branch", w.Web, args{"branch": "agent/TICKET-7"})
		},
		want: []string{"deny content.block_secrets > ? it matched", "deny content.block_secrets > ? it matched"},
	},
	"reviews that were never fetched": {
		after: "approvals: {github_review: {enabled: true}}",
		play:  func(w *world) { merge(w) },
		want:  []string{"approval_required tools.require_approval > ? the pull request's reviews were never fetched"},
	},
	"a merge that was never planned": {
		before: "pull_requests: {}",
		play:   func(w *world) { merge(w) },
		want:   []string{"deny pull_requests.allow_merge > ? the write was never planned"},
	},
	"changes of a pull request that were never planned": {
		before: "flow: {on_untrusted: deny}",
		play: func(w *world) {
			readOutsider(w)
			w.Call("github_update_pull_request", w.Web, args{"number": 1, "state": "closed"})
			w.Call("github_comment", w.Web, args{"number": 1, "reply_to": 1, "resolve": true})
		},
		want: []string{"allow", "deny flow.untrusted_author > ? the write was never planned", "deny flow.untrusted_author > ? the write was never planned"},
	},
	"a new flow.window": {
		after: "flow: {window: 30m}",
		play: func(w *world) {
			readOutsider(w)
			w.Comment(w.Web, "x")
			w.advance(time.Hour)
			w.Comment(w.Web, "y")
		},
		want: []string{"allow", heldUntrusted, heldUntrusted + " > ? it depends on seq 4: flow.window may have passed"},
	},
	"no more flow.window": {
		before: "flow: {window: 30m}",
		play: func(w *world) {
			w.Guard.Connect(state.Caller{UID: w.UID})
			readOutsider(w)
			w.Guard.Disconnect(state.Caller{UID: w.UID})
			w.advance(time.Hour)
			w.Guard.Connect(state.Caller{UID: w.UID})
			w.Comment(w.Web, "x")
		},
		want: []string{"allow", "allow > " + heldUntrusted},
	},
	"what a clean scope wrote may now be tainted": {
		after: `repos: {allow: ["acme/*"], read_only: ["oss/*"]}`, before: `repos: {allow: ["acme/*", "oss/*"]}`,
		play: func(w *world) {
			w.Call("github_get_repo", w.AddRepo("oss/lib", fakegithub.Public), nil)
			w.Comment(w.Web, "x")
			other := w.As(guardtest.OtherUID)
			other.Call("github_get_issue", w.Web, args{"number": 1})
			label(other, w.Web)
		},
		want: []string{"allow", "allow > " + heldUntrusted, "allow", "allow > ? it depends on seq 3: what it wrote"},
	},
	"what an untrusted scope wrote is now clean": {
		after: "flow: {trusted_users: [mallory]}",
		play: func(w *world) {
			readOutsider(w)
			w.Approve(w.Comment(w.Web, "x"))
			w.Comment(w.Web, "x").Allowed()
			other := w.As(guardtest.OtherUID)
			other.Call("github_get_issue", w.Web, args{"number": 1, "trusted_only": false})
			label(other, w.Web)
		},
		want: []string{"allow", heldUntrusted + " > allow", "allow", "allow", "allow", heldUntrusted + " > allow"},
	},
	"an input too large to record": {
		before: "limits: {max_files: 10}", after: `repos: {allow: [acme/web]}`,
		play: func(w *world) {
			var many []args
			for i := range 700 {
				long := fmt.Sprint(strings.Repeat(strings.Repeat("d", 99)+"/", 9), i)
				many = append(many, args{"path": long, "rename_from": long + ".old"})
			}
			for _, repo := range []*fakegithub.Repo{w.Web, w.Wiki} {
				w.Call("github_commit_files", repo, args{"branch": "agent/x", "message": "Move", "files": many}).Denied(policy.RuleMaxFiles)
			}
		},
		want: []string{"deny limits.max_files > ? its input was too large to record", "deny limits.max_files > deny repos.allow"},
	},
	"a call that was too large to read": {
		after: "limits: {max_commit_bytes: 5000000}",
		play:  func(w *world) { w.Comment(w.Web, strings.Repeat("x", 3<<20)).Denied(policy.RuleMaxCallBytes) },
		want:  []string{"deny limits.max_call_bytes > ? its arguments were too large"},
	},
	"a held answer keeps the allowance that the new policy would have left": {
		before: bot("unattended: {comments: 2}"),
		after:  bot("require_approval: [github_comment], unattended: {comments: 1}") + "\nflow: {on_untrusted: deny}\nlimits: {max_text_chars: 10}",
		play: func(w *world) {
			run := triggered(w)
			run.Comment(w.Web, "Far too long by now").Allowed()
			w.Reload(bot("require_approval: [github_comment], unattended: {comments: 2}"))
			w.Approve(run.Comment(w.Web, "x")).Allowed()
		},
		want: []string{"allow > deny limits.max_text_chars", "approval_required tools.require_approval", "allow"},
	},
	"another machine's uids": {
		after: "principals: {agent: {user: 41002, role: maintainer}, renamed: {user: 41003, role: maintainer, runs: true}}",
		play: func(w *world) {
			label(w.Agent, w.Web)
			label(w.As(guardtest.OtherUID), w.Web)
			w.StartRun(launch.Spec{}).Call("describe_permissions", nil, nil)
		},
		want: []string{"allow", "allow > deny principal.unknown", "allow"},
	},
	"a log of several policies": {
		after: "mode: dry_run",
		play:  func(w *world) { w.Comment(w.Web, "x"); w.Reload("mode: dry_run"); w.Comment(w.Web, "y") },
		want:  []string{"allow > dry_run", "dry_run"},
	},
}

func TestExamples(t *testing.T) { playAll(t, examples) }

func wantFindings(t *testing.T, findings []replay.Finding, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range findings {
		got = append(got, show(finding))
	}
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		return got == want || strings.Contains(want, "?") && strings.HasPrefix(got, want)
	}) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func playAll(t *testing.T, examples map[string]example) {
	for name, example := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := wrap(guardtest.Start(t, example.before))
			example.play(w)
			wantFindings(t, w.replay(example.after), example.want...)
			if w.Guard.Policy().Hash == w.ParsePolicy(example.before).Hash {
				w.wantUnchanged(t, example.before)
			}
		})
	}
}

func (w *world) wantUnchanged(t *testing.T, policyLines ...string) {
	t.Helper()
	for _, finding := range w.replay(policyLines...) {
		if got := show(finding); strings.Contains(got, ">") {
			t.Errorf("under its own policy, seq %d is %s", finding.Seq, got)
		}
	}
}

// These races are too narrow for the generated scripts to hit often.
func TestRacesDoNotMakeALogDifferFromItself(t *testing.T) {
	const strict = "flow: {on_untrusted: deny}"
	taint := func(w *world) { readOutsider(w); w.Call("github_get_repo", w.Vault, nil) }
	during := func(w *world, meanwhile func()) {
		w.GitHub.Inject(fakegithub.Fault{Path: "/repos/acme/web/issues/1", Before: meanwhile})
	}
	for name, play := range map[string]func(*world){
		"reads overtake a write": func(w *world) {
			during(w, func() { taint(w) })
			w.Comment(w.Web, "x").Denied(policy.RulePrivateToPublic)
		},
		"a run ends during a write": func(w *world) {
			run := w.StartRun(launch.Spec{TrustedPrompt: true})
			during(w, func() { _, _, _ = w.Guard.EndRun(guardtest.Operator, string(run.Run), false) })
			run.Comment(w.Web, "x").Denied(policy.RuleRunRequired)
		},
		"a duplicate no longer stands": func(w *world) {
			w.Comment(w.Web, "x").Allowed()
			w.Web.DeleteComment(w.Web.Comments(1)[0].ID)
			taint(w)
			w.Comment(w.Web, "x").Denied(policy.RuleUntrusted)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := wrap(guardtest.Start(t, strict))
			play(w)
			w.wantUnchanged(t, strict)
		})
	}
}
