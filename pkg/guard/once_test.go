package guard_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
)

func TestIdenticalWritesReturnTheFirstResult(t *testing.T) {
	w := guardtest.Start(t)
	var calling sync.WaitGroup
	for range 10 {
		calling.Go(func() { w.Comment(w.Web, "once") })
	}
	calling.Wait()
	w.Restart()
	distrust(w, w.Agent) // which asks for no approval of what is done already
	w.CallRaw("github_comment", `{"body": "once", "number": "1", "repo": "ACME/Web", "key": null}`).Replayed().Says("REPLAYED", "url: ")
	w.WantSent(commentOn(w.Web))

	w.Advance(11 * time.Minute)
	w.Comment(w.Web, "once").Held(policy.RuleUntrusted)
}

func TestAReplayNeverLies(t *testing.T) {
	w := guardtest.Start(t)
	w.Web.SetBranch("agent/x", "main")
	for _, text := range []string{"A\n  b", "A\nb", "A\n  b"} {
		commitOf(text).by(w, w.Agent).Allowed()
		w.Call("github_comment", w.Web, args{"number": 1, "body": text, "key": "k"}).Allowed()
	}
	commitOf("A\n  b").by(w, w.Agent).Replayed()
	if log, comments := w.Web.Log("agent/x"), w.Web.Comments(1); len(log) != 4 || len(comments) != 1 || comments[0].Body[:5] != "A\n  b" {
		t.Errorf("commits %v, comments %v", log, comments)
	}
	for _, change := range []string{"add", "remove", "add"} {
		w.Call("github_label_issue", w.Web, args{"number": 1, change: []string{"bug"}}).Allowed()
	}
	if labels := w.Web.Issue(1).Labels; len(labels) != 1 {
		t.Errorf("labels %v", labels)
	}
	w.Call("github_propose_change", w.Web, proposal("agent/y")).Allowed()
	w.Web.Commit("agent/y", "Undo", files{"src/app.go": "other"})
	w.Call("github_propose_change", w.Web, proposal("agent/y")).Failed("github.conflict")
}

func TestAnUnseenWriteIsNotSentAgainWhileItMayLand(t *testing.T) {
	w := guardtest.Start(t)
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Status: 502})
	w.Comment(w.Web, "x").Failed("github.outcome_unknown")
	w.Restart()
	w.Advance(time.Minute)
	w.Comment(w.Web, "x").Failed("github.outcome_unknown")
	w.WantSent(commentOn(w.Web))

	w.Advance(2 * time.Minute)
	w.Comment(w.Web, "x").Allowed()
	if got := w.Web.Comments(1); len(got) != 1 {
		t.Errorf("comments: %v", got)
	}
}

func TestAWriteThatLandsLateIsFound(t *testing.T) {
	w := guardtest.Start(t)
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Status: 504})
	w.Comment(w.Web, "x").Failed("github.outcome_unknown")
	w.Web.AddComment(1, "mallory", "x") // a copy proves nothing
	w.Comment(w.Web, "x").Failed("github.outcome_unknown")
	w.Web.AddComment(1, w.GitHub.Login(), "x")
	w.Advance(time.Hour)
	w.Comment(w.Web, "x").Replayed()
	w.WantSent(commentOn(w.Web))
}

func TestAWriteThatTheDaemonFindsWaitsForItsCaller(t *testing.T) {
	w := guardtest.Start(t)
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Status: 504})
	w.Comment(w.Web, "x").Failed("github.outcome_unknown")
	w.Web.AddComment(1, w.GitHub.Login(), "x")
	for range 2 {
		w.Guard.Sweep(t.Context())
		w.Advance(time.Hour)
	}
	w.Comment(w.Web, "x").Replayed()
	w.WantSent(commentOn(w.Web))
	w.Advance(11 * time.Minute)
	w.Comment(w.Web, "x").Allowed()
}

func TestAnotherReviewWithTheSameBodyIsNotTakenForALostOne(t *testing.T) {
	w := guardtest.Start(t)
	number := ownPull(w.Web)
	review := func(inline string) guardtest.Result {
		return w.Call("github_review_pull_request", w.Web, args{"number": number, "head_sha": w.Web.Head("feature"), "body": "See inline.",
			"comments": []args{{"path": "src/app.go", "line": 3, "body": inline}}})
	}
	review("one").Allowed()
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Status: 502})
	review("two").Failed("github.outcome_unknown")
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Status: 502, Apply: true})
	review("three").Allowed()
	if got := w.Web.ReviewComments(number); len(got) != 2 {
		t.Errorf("inline comments: %v", got)
	}
}

func TestAClientThatLeavesDoesNotCutAWriteShort(t *testing.T) {
	w := guardtest.Start(t)
	ctx, leave := context.WithCancel(t.Context())
	w.GitHub.Inject(fakegithub.Fault{Method: "POST", Before: leave, Stall: 20 * time.Millisecond})
	w.Guard.Call(ctx, guard.Request{User: policy.UserOf(guardtest.AgentUID), Tool: "github_comment", Arguments: []byte(`{"repo":"acme/web","number":1,"body":"x"}`)})
	records := w.Records()
	if last := records[len(records)-1]; last.Phase != audit.PhaseOutcome || last.Decision != "allow" || last.Intent != last.Seq-1 {
		t.Errorf("the last record is %+v", last)
	}
	w.WantSent(commentOn(w.Web))
}

func TestTheBudget(t *testing.T) {
	w := guardtest.Start(t, "limits: {max_writes: 3}")
	w.Comment(w.Web, "early").Allowed()
	w.Comment(w.Web, "early").Replayed()
	w.Call("github_comment", w.Web, args{"number": 1, "body": "free", "dry_run": true}).Is(policy.DryRun, "")
	w.Advance(30 * time.Minute)
	var calling sync.WaitGroup
	for i := range 10 {
		calling.Go(func() { w.Comment(w.Web, fmt.Sprint(i)) })
	}
	calling.Wait()
	w.Restart()
	w.Comment(w.Web, "over").Denied(policy.RuleMaxWrites)
	w.Call("describe_permissions", nil, nil).Allowed().Says("Writes left: 0 of 3 per hour")

	w.Advance(31 * time.Minute)
	w.Comment(w.Web, "the first has aged out").Allowed()
	w.Comment(w.Web, "but only the first").Denied(policy.RuleMaxWrites)
	if sent := w.Sent(); len(sent) != 4 {
		t.Errorf("GitHub received %v", sent)
	}
}
