package guard_test

import (
	"sync"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/policy"
)

// startSweep starts a run that may answer two threads of Web, which has the outsiders' issues 2 to 7.
func startSweep(t *testing.T, spec func(*world) launch.Spec) (*world, *guardtest.Agent) {
	t.Helper()
	w := guardtest.Start(t, "principals: {ci: {user: 41003, role: triager, runs: true}}",
		"roles: {triager: {inherits: contributor, unattended: {threads: 2, comments: 1, labels: [bug]}}}")
	w.Web.AddLabels("release")
	for range 6 {
		outsidersIssue(w)
	}
	return w, w.StartRun(spec(w))
}

func withCheckout(w *world) launch.Spec { return launch.Spec{Checkout: nameOf(w.Web)} }

func readAndAnswer(run *guardtest.Agent, repo *fakegithub.Repo, number int, body string) guardtest.Result {
	run.Call("github_get_issue", repo, args{"number": number})
	return run.Call("github_comment", repo, args{"number": number, "body": body})
}

func TestTheAllowanceHoldsPerThreadOnAsManyAsItNames(t *testing.T) {
	w, run := startSweep(t, withCheckout)
	label := func(number int, label string) guardtest.Result {
		return run.Call("github_label_issue", w.Web, args{"number": number, "add": []string{label}})
	}
	run.Call("describe_permissions", nil, nil).Says("2 more threads")
	run.Call("github_list_issues", w.Web, args{}).Allowed()
	label(2, "bug").Held(policy.RuleUntrusted) // a title in a list is not the thread
	readAndAnswer(run, w.Web, 2, "cc @maya").Held(policy.RuleUntrusted)
	readAndAnswer(run, w.Web, 2, "Thanks, @mallory").Allowed()
	readAndAnswer(run, w.Web, 2, "And more").Held(policy.RuleUntrusted).Says("comments beyond 1")
	label(2, "release").Held(policy.RuleUntrusted)
	run.Call("github_get_issue", w.Web, args{"number": 3}).Allowed()
	label(3, "bug").Allowed()
	w.Restart()
	readAndAnswer(run, w.Web, 4, "Thanks").Held(policy.RuleUntrusted).Says("threads beyond 2")
	readAndAnswer(run, w.Web, 3, "Thanks").Allowed()
	run.Call("github_create_issue", w.Web, args{"title": "New"}).Held(policy.RuleUntrusted)
	w.WantSent("POST /repos/acme/web/issues/2/comments", "POST /repos/acme/web/issues/3/labels", "POST /repos/acme/web/issues/3/comments")
}

func TestTheAllowanceCoversThreadsOnlyInTheRunsRepository(t *testing.T) {
	w, run := startSweep(t, withCheckout)
	readAndAnswer(run, w.AddRepo("acme/docs", fakegithub.Public), 1, "Thanks").Held(policy.RuleUntrusted)
	readAndAnswer(untrustedRun(w), w.Web, 2, "Thanks").Held(policy.RuleUntrusted)
	run.Call("github_comment", w.Web, args{"number": 2, "body": "Only another run has read this"}).Held(policy.RuleUntrusted)
	w.WantSent()
}

func TestTheTriggerIsNotAmongTheThreads(t *testing.T) {
	w, run := startSweep(t, func(w *world) launch.Spec { return launch.Spec{Trigger: nameOf(w.Web), Number: 2} })
	for number := 2; number <= 4; number++ {
		readAndAnswer(run, w.Web, number, "Thanks").Allowed()
	}
	readAndAnswer(run, w.Web, 5, "Thanks").Held(policy.RuleUntrusted)
	if len(w.Sent()) != 3 {
		t.Errorf("GitHub received %q", w.Sent())
	}
}

func TestParallelAnswersDoNotOverdrawTheThreads(t *testing.T) {
	w, run := startSweep(t, withCheckout)
	var calls sync.WaitGroup
	for number := 2; number <= 7; number++ {
		calls.Go(func() { readAndAnswer(run, w.Web, number, "Thanks") })
	}
	if calls.Wait(); len(w.Sent()) != 2 {
		t.Errorf("GitHub received %q", w.Sent())
	}
}
