package guard_test

import (
	"slices"
	"testing"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

func editLast(w *world, agent *guardtest.Agent, body string) guardtest.Result {
	return agent.Call("github_comment", w.Web, args{"number": 1, "body": body, "edit_last": true})
}

func wantBodies(t *testing.T, w *world, want ...string) {
	t.Helper()
	var got []string
	for _, comment := range w.Web.Comments(1) {
		got = append(got, comment.Body)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the comments are %q, want %q", got, want)
	}
}

func TestEditLastRewritesTheLatestOwnComment(t *testing.T) {
	w := guardtest.Start(t)
	editLast(w, w.Agent, "None yet.").Denied(policy.RuleInputInvalid).Says("has written no comment")
	w.Comment(w.Web, "One.").Allowed()
	w.Comment(w.Web, "Two.").Allowed()
	copied := flow.WithMark("Mine.", flow.Untrusted)
	w.Web.AddComment(1, "maya", copied)
	editLast(w, w.Agent, "Three.").Allowed()
	editLast(w, w.Agent, "Four.").Allowed()
	editLast(w, w.Agent, "Four.").Replayed()
	wantBodies(t, w, "One.", "Four.", copied)
	w.Comment(w.Web, "Another.").Allowed()
	editLast(w, w.Agent, "Four.").Allowed()
	wantBodies(t, w, "One.", "Four.", copied, "Four.")

	w.Call("github_comment", w.Web, args{"number": 1, "body": "Status.", "key": "ci"}).Allowed()
	w.GitHub.ClearRequests()
	editLast(w, w.As(guardtest.OtherUID), "Five.").Denied(policy.RuleInputInvalid).Says("has a key")
	w.WantSent()
}

func TestEditLastLeavesWhatTheTokensOwnerWrote(t *testing.T) {
	t.Setenv(guardtest.AppEnv, "")
	w := guardtest.Start(t)
	w.Comment(w.Web, "The agent's.").Allowed()
	w.Web.AddComment(1, w.Web.Comments(1)[0].Author, "By hand.")
	editLast(w, w.Agent, "Rewritten.").Allowed()
	wantBodies(t, w, "Rewritten.", "By hand.")
}

func TestAHeldEditLastRewritesOnlyTheCommentThatWasShown(t *testing.T) {
	w := guardtest.Start(t)
	w.Comment(w.Web, "One.").Allowed()
	distrust(w, w.Agent)
	held := editLast(w, w.Agent, "Rewritten.").Held(policy.RuleUntrusted)
	w.As(guardtest.OtherUID).Comment(w.Web, "Two.").Allowed()
	w.Approve(held).Denied(policy.RuleApprovalStale)
	wantBodies(t, w, "One.", "Two.")

	for _, body := range []string{"Three.", "Four."} {
		w.Approve(editLast(w, w.Agent, body).Held(policy.RuleUntrusted)).Allowed()
		wantBodies(t, w, "One.", flow.WithMark(body, flow.Untrusted))
	}
}
