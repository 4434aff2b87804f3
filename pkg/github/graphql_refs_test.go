package github_test

import (
	"errors"
	"testing"

	"github.com/repoward/repoward/pkg/effect"
	fake "github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/github"
)

func asError(err error) *github.Error {
	e, _ := errors.AsType[*github.Error](err)
	return e
}

// refChanges are the writes to an existing branch. Each was checked against the head of agent/x, which has a parent.
var refChanges = map[string]func(w *world, head github.Commit) effect.Write{
	"commit": func(w *world, head github.Commit) effect.Write {
		push := w.push("agent/x", false)
		push.Parent = head
		return push
	},
	"commit of an executable": func(w *world, head github.Commit) effect.Write {
		push := executable(w.push("agent/x", false))
		push.Parent = head
		return push
	},
	"commit from behind": func(w *world, head github.Commit) effect.Write {
		w.web.Commit("main", "Ahead", fake.Files{"ahead": "ahead"})
		push := w.push("agent/x", false)
		push.Behind = head.SHA
		return push
	},
	"delete": func(_ *world, head github.Commit) effect.Write {
		return github.DeleteBranch{Branch: branch("agent/x"), At: head.SHA}
	},
}

func forEveryRefChange(t *testing.T, test func(w *world, op effect.Write, head github.Commit)) {
	for name, opOf := range refChanges {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(w *world) {
				w.web.SetBranch("agent/x", w.web.Commit("main", "Second", fake.Files{"b": "b"}))
				head := must(w.repo().Head(ctx, branch("agent/x"))).Commit
				test(w, opOf(w, head), head)
			})
		})
	}
}

func TestBranchChangesFromTheCheckedHead(t *testing.T) {
	forEveryRefChange(t, func(w *world, op effect.Write, _ github.Commit) {
		want := mustLand(w.apply(op)).SHA.String()
		if _, deletes := op.(github.DeleteBranch); deletes {
			want = ""
		}
		w.equal(w.web.Head("agent/x"), want)
	})
}

func TestBranchChangesFromNoOtherHead(t *testing.T) {
	for name, race := range map[string]func(*world, github.Commit){
		"push":     func(w *world, _ github.Commit) { w.web.Commit("agent/x", "Theirs", fake.Files{"c": "c"}) },
		"rollback": func(w *world, head github.Commit) { w.web.SetBranch("agent/x", head.Parents[0].String()) },
	} {
		// GitHub does not document its error for a mismatch.
		for _, errs := range [][]fake.GraphQLError{nil, errorsOf("STALE_DATA"), errorsOf("UNPROCESSABLE")} {
			t.Run(name, func(t *testing.T) {
				forEveryRefChange(t, func(w *world, op effect.Write, head github.Commit) {
					race(w, head)
					theirs := w.web.Head("agent/x")
					w.gh.Inject(fake.Fault{Errors: errs})
					_, _, err := w.apply(op)
					w.fails(err, github.HeadMoved, theirs)
					w.equal([]any{asError(err).Head, w.web.Head("agent/x"), w.count("POST", "/graphql")}, []any{sha(theirs), theirs, 1})
				})
			})
		}
	}
}

func TestBranchDeletedMeanwhileStaysDeleted(t *testing.T) {
	forEveryRefChange(t, func(w *world, op effect.Write, _ github.Commit) {
		w.web.DeleteBranch("agent/x")
		_, _, err := w.apply(op)
		if _, deletes := op.(github.DeleteBranch); deletes {
			w.equal(err, nil)
		} else {
			w.fails(err, github.NotFound, "deleted or renamed")
		}
		w.equal(w.web.Branches(), []string{"main"})
	})
}

func TestBranchStaysPutWhereGraphQLIsRefused(t *testing.T) {
	forEveryRefChange(t, func(w *world, op effect.Write, head github.Commit) {
		w.gh.Inject(fake.Fault{Path: "/graphql", Status: 404})
		_, _, err := w.apply(op)
		w.fails(err, github.NotFound)
		w.web.AddRuleset("agent/*", "Frozen.")
		_, _, err = w.apply(op)
		w.fails(err, github.Rejected)
		w.equal([]any{asError(err).Said, w.web.Head("agent/x")}, []any{"Repository rule violations found\n\nFrozen.\n\n", head.SHA.String()})
	})
}

func TestCommitUnderALaterPushHasLanded(t *testing.T) {
	w := start(t, fake.Options{})
	w.web.SetBranch("agent/x", "main")
	w.gh.Inject(fake.Fault{Errors: errorsOf(""), Apply: true, After: func() { w.web.Commit("agent/x", "Theirs", fake.Files{"b": "b"}) }})
	landed := mustLand(w.apply(w.push("agent/x", false)))
	w.equal(w.web.Log("agent/x")[1].SHA, landed.SHA.String())
}

func TestMismatchIsNotGuessedWithoutTheHead(t *testing.T) {
	forEveryRefChange(t, func(w *world, op effect.Write, _ github.Commit) {
		w.web.Commit("agent/x", "Theirs", fake.Files{"c": "c"})
		w.gh.Inject(fake.Fault{Path: "*/branches/*", Status: 500, Times: fake.Always})
		w.gh.Inject(fake.Fault{Errors: []fake.GraphQLError{fake.SomethingWentWrong}})
		_, _, err := w.apply(op)
		w.fails(err, github.OutcomeUnknown)
		w.equal(asError(err).Said, fake.SomethingWentWrong.Message)
	})
}
