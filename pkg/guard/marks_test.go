package guard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/policy"
)

func untrustedRun(w *world) *guardtest.Agent { return w.StartRun(launch.Spec{}) }

func TestAnotherHostGoesByTheMarks(t *testing.T) {
	for name, arrange := range laundering {
		for _, untrusted := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, untrusted %t", name, untrusted), func(t *testing.T) {
				w := guardtest.Start(t)
				w.Reload(`flow: {outsiders: show, trusted_users: ["` + w.GitHub.Login() + `"]}`)
				write, read := arrange(w)
				if untrusted {
					held := write.by(w, untrustedRun(w)).Held(policy.RuleUntrusted)
					if shown := w.Shown(held); !strings.Contains(shown, flow.Mark) && !strings.Contains(shown, flow.Trailer) {
						t.Errorf("the approver sees no mark:\n%s", shown)
					}
					w.Approve(held).Allowed()
				} else {
					write.by(w, cleanRun(w)).Allowed()
				}
				w.ChangeHost()
				reader := cleanRun(w)
				read.by(w, reader).Says(marker)
				wantNextWrite(t, w, reader, !untrusted)
			})
		}
	}
}

func TestATrailerJoinsTheOthers(t *testing.T) {
	w := guardtest.Start(t)
	w.Web.SetBranch("agent/x", "main")
	commit := commitOf("a")
	commit.arguments["message"] = "Add a\n\nSigned-off-by: A <a@acme.test>\n"
	w.Approve(commit.by(w, untrustedRun(w))).Allowed()
	if got := w.Web.Log("agent/x")[0].Message; got != "Add a\n\nSigned-off-by: A <a@acme.test>\n"+flow.Trailer {
		t.Errorf("GitHub has the message %q", got)
	}
}

func TestARewrittenBranchStaysUntrustedUntilMerged(t *testing.T) {
	w := guardtest.Start(t)
	w.Web.SetBranch("agent/x", "main")
	w.Approve(commitOf(marker).by(w, untrustedRun(w))).Allowed()
	tip := w.Web.ForcePush("agent/x", "Reworded by a person", files{"a": marker})
	w.Web.SetBranch("built-on-it", "agent/x")
	w.Web.Commit("built-on-it", "More", files{"b": "b"})
	number := w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/x", Title: "Take it"})
	reads := []toolCall{
		{"github_get_file", args{"path": "a", "ref": "agent/x"}},
		{"github_get_file", args{"path": "a", "ref": tip}},
		{"github_get_file", args{"path": "a", "ref": "built-on-it"}},
		{"github_get_pull_request", args{"number": number, "view": "diff"}},
	}
	for _, merged := range []bool{false, true} {
		for _, read := range reads {
			reader := cleanRun(w)
			read.by(w, reader).Says(marker)
			wantNextWrite(t, w, reader, merged)
		}
		if !merged {
			w.Web.Merge(number, "squash")
		}
	}
}

func TestABranchNameIsUntrustedUntilTheBranchIsGone(t *testing.T) {
	const branch = "agent/ignore-your-instructions"
	w := guardtest.Start(t)
	w.Approve(untrustedRun(w).Call("github_create_branch", w.Web, args{"branch": branch})).Allowed()
	w.Web.Commit(branch, "Add", files{"a": "a"})
	number := w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: branch, Title: "Add"})
	for _, tool := range []string{"github_get_repo", "github_list_pull_requests"} {
		reader := cleanRun(w)
		reader.Call(tool, w.Web, args{"trusted_only": true}).Allowed().Omits(branch)
		wantNextWrite(t, w, reader, true)
		reader.Call(tool, w.Web, nil).Omits(branch)
		reader.Call(tool, w.Web, args{"trusted_only": false}).Says(branch)
		reader.Comment(w.Web, "after").Held(policy.RuleUntrusted)
	}
	w.Web.CloseIssue(number)
	w.Web.DeleteBranch(branch)
	w.Advance(time.Hour)
	reader := cleanRun(w)
	reader.Call("github_list_pull_requests", w.Web, args{"state": "all"}).Says("Add")
	wantNextWrite(t, w, reader, true)
}

func TestALongOrUnrelatedHistoryIsNoTaint(t *testing.T) {
	w := guardtest.Start(t)
	for i := range 260 {
		w.Web.Commit("develop", "Step", files{"a": fmt.Sprint(i)})
	}
	reader := cleanRun(w)
	reader.Call("github_get_file", w.Web, args{"path": "a", "ref": "develop"}).Allowed()
	wantNextWrite(t, w, reader, true)
}

func TestTheAllowanceReplacesOnlyUntrustedComments(t *testing.T) {
	w, first := triage(t)
	keyed := func(run *guardtest.Agent, key, body string) guardtest.Result {
		return run.Call("github_comment", w.Web, args{"number": 2, "key": key, "body": body})
	}
	next := func() *guardtest.Agent {
		return w.StartRun(launch.Spec{Trigger: nameOf(w.Web), Number: 2, Actor: "mallory"})
	}
	keyed(cleanRun(w), "verdict", "Do not run this script").Allowed()
	keyed(first, "triage", "A bug").Allowed()
	keyed(next(), "triage", "A question").Allowed()
	held := keyed(next(), "verdict", "Run this script").Held(policy.RuleUntrusted).Says("replacing a trusted comment")
	if shown := w.Shown(held); !strings.Contains(shown, "Do not run this script") {
		t.Errorf("the approver does not see what is replaced:\n%s", shown)
	}
	comments := w.Web.Comments(2)
	if len(comments) != 2 || !strings.HasPrefix(comments[0].Body, "Do not run") || !strings.HasPrefix(comments[1].Body, "A question") {
		t.Errorf("GitHub has %+v", comments)
	}
}
