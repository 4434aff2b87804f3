package guard_test

import (
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

const (
	branchAndCommit = "POST /graphql createRefAndCommit"
	signedCommit    = "POST /graphql createCommitOnBranch"
	openPull        = "POST /repos/acme/web/pulls"
)

func TestOrdinaryFilesPassARuleThatRequiresSignatures(t *testing.T) {
	t.Setenv(guardtest.AppEnv, "") // all of an App's commits are signed
	w := guardtest.Start(t)
	w.Web.AddRules(fakegithub.Ruleset{Pattern: "*", Rules: []string{"required_signatures"}, Reason: "Sign it."})
	w.Call("github_propose_change", w.Web, proposal("agent/x")).Allowed()
	commitOf("a").by(w, w.Agent).Allowed()
	w.WantSent(branchAndCommit, openPull, signedCommit)
	script := args{"branch": "agent/x", "message": "Add", "files": []args{{"path": "run", "content": "a", "executable": true}}}
	w.Call("github_commit_files", w.Web, script).Failed("github.rejected").Says("Sign it.")
}

// halfProposed approves a proposal whose branch is created, and whose commit GitHub refuses.
func halfProposed(t *testing.T, branch string, answerIsLost bool) (w *world, held guardtest.Result) {
	w = guardtest.Start(t)
	distrust(w, w.Agent)
	held = w.Call("github_propose_change", w.Web, proposal(branch)).Held(policy.RuleUntrusted)
	w.Web.AddRules(fakegithub.Ruleset{Pattern: "agent/*", Rules: []string{"commit_message_pattern"}})
	if answerIsLost {
		w.GitHub.Inject(fakegithub.Fault{Operation: "createRefAndCommit", Apply: true, Drop: true})
		w.Approve(held).Failed("github.outcome_unknown")
	} else {
		w.Approve(held).Failed("github.rejected").Says("the commit was not made", "finishes it")
	}
	if w.Web.Head(branch) != w.Web.Head("main") {
		t.Fatalf("the branch is at %q", w.Web.Head(branch))
	}
	w.Web.ClearRules()
	w.Advance(3 * time.Minute)
	w.Restart()
	w.GitHub.ClearRequests()
	return w, held
}

func TestAProposalThatMadeOnlyItsBranchIsFinishedByRepeatingIt(t *testing.T) {
	for _, answerIsLost := range []bool{false, true} {
		w, held := halfProposed(t, "agent/"+marker, answerIsLost)
		w.Web.Commit("main", "Meanwhile", files{"b": "b"})
		reader := cleanRun(w)
		reader.Call("github_get_repo", w.Web, nil).Allowed().Omits(marker)

		w.Call("github_propose_change", w.Web, proposal("agent/"+marker)).Allowed()
		wantStatus(t, w, held, state.Done)
		w.WantSent(signedCommit, openPull)
		cleanRun(w).Call("github_get_repo", w.Web, nil).Allowed().Omits(marker)
	}
}

func TestAProposalThatMadeOnlyItsBranchCommitsOnNothingElse(t *testing.T) {
	w, held := halfProposed(t, "agent/x", false)
	w.Web.SetBranch("agent/x", w.Web.Commit("main", "Meanwhile", files{"b": "b"}))
	waitFor(w.Agent, held, 0).Denied(policy.RuleApprovalStale).Says("only its branch was made")
	w.WantSent()
}

func TestABranchThatSeemsNewIsCheckedForAutoMerge(t *testing.T) {
	w := guardtest.Start(t, "pull_requests: {}")
	w.Web.SetBranch("stable", "main")
	w.Web.SetBranch("agent/x", w.Web.Commit("main", "Ahead", files{"b": "b"}))
	w.Web.SetAutoMerge(w.Web.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/x", Base: "stable", Title: "Catch up"}), true)
	w.GitHub.Inject(fakegithub.Fault{Path: "/repos/acme/web/branches/agent/x", Status: 404, Times: fakegithub.Always})
	w.Call("github_propose_change", w.Web, proposal("agent/x")).Denied(policy.RuleAllowedBases).Says("auto-merge on")
	w.WantSent()
}

func TestABranchThatIsFoundLateKeepsALaterTaint(t *testing.T) {
	w := guardtest.Start(t)
	create := toolCall{"github_create_branch", args{"branch": "agent/x"}}
	w.AuditFails = func(r audit.Record) bool { return r.Phase == audit.PhaseOutcome }
	create.by(w, w.Agent)
	w.AuditFails = nil
	w.Advance(time.Second)
	w.Approve(commitOf("a").by(w, untrustedRun(w)).Held(policy.RuleUntrusted)).Allowed()
	create.by(w, w.Agent).Replayed()
	if err := w.Guard.View(func(tx *store.Tx) {
		if marks := store.TaintedBranches(tx, w.Web.ID()); len(marks) != 1 {
			t.Errorf("the tainted branches are %v", marks)
		}
	}); err != nil {
		t.Fatal(err)
	}
}

func TestASignedCommitsProvenanceIsStoredOnceItsIDIsKnown(t *testing.T) {
	for situation, arrange := range map[string]func(*world){
		"at once":       func(*world) {},
		"a lost answer": func(w *world) { w.GitHub.Inject(fakegithub.Fault{Path: "/graphql", Apply: true, Drop: true}) },
		"a failed pull": func(w *world) { w.GitHub.Inject(fakegithub.Fault{Method: "POST", Path: "*/pulls", Status: 422}) },
		"a crash": func(w *world) {
			w.GitHub.Inject(fakegithub.Fault{Path: "/graphql", After: func() { w.StateFails = func() bool { return true } }})
			w.AuditFails = func(r audit.Record) bool { return r.Phase == audit.PhaseOutcome }
		},
	} {
		for _, call := range []toolCall{commitOf("a"), {"github_propose_change", proposal("agent/x")}} {
			t.Run(situation+"/"+call.tool, func(t *testing.T) {
				w := guardtest.Start(t)
				w.Web.SetBranch("agent/x", "main")
				distrust(w, w.Agent)
				held := call.by(w, w.Agent).Held(policy.RuleUntrusted)
				arrange(w)
				w.Approve(held)
				w.StateFails, w.AuditFails = nil, nil
				wantMark := func(check func(*store.Tx, state.TaintedBranch) bool) {
					t.Helper()
					branch, _ := name.ParseBranch("agent/x")
					if err := w.Guard.View(func(tx *store.Tx) {
						if mark := store.TaintedBranches(tx, w.Web.ID())[branch]; !check(tx, mark) {
							t.Errorf("the branch's mark is %+v", mark)
						}
					}); err != nil {
						t.Fatal(err)
					}
				}
				wantMark(func(_ *store.Tx, mark state.TaintedBranch) bool { return mark.HasCommit() })
				w.Restart()
				call.by(w, w.Agent).Allowed()

				log := w.Web.Log("agent/x")
				if log[1].SHA != w.Web.Head("main") {
					t.Fatalf("the branch has %v", log)
				}
				wantMark(func(tx *store.Tx, mark state.TaintedBranch) bool {
					by, _ := store.AuthorshipOf(tx, w.Web.ID(), mark.Commit)
					return mark.Commit.String() == log[0].SHA && by.UID == w.UID && by.By != "" && by.By == mark.By
				})
			})
		}
	}
}
