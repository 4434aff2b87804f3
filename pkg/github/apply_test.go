package github_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/effect"
	fake "github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/state"
)

// write is one operation, set up in a world.
type write struct {
	op effect.Write
	// done reads from the fake whether the write has happened exactly once.
	done func() bool
	// undo makes its result untrue; nil if nothing can.
	undo func(state.Landed)
}

func (w *world) push(to string, isNew bool) github.PushCommit {
	return github.PushCommit{
		Branch: branch(to), NewBranch: isNew, Parent: must(w.repo().Head(ctx, branch("main"))).Commit, Message: "Add",
		Files: []effect.File{{Path: path("new"), Content: new("new\n")}},
	}
}

// executable makes a commit go through REST.
func executable(push github.PushCommit) github.PushCommit {
	push.Files[0].Executable = true
	return push
}

// writes has, for each operation, the route that makes it real.
var writes = []struct {
	name, method, path string
	setUp              func(w *world) write
}{
	{"branch", "POST", "/git/refs", func(w *world) write {
		main := w.web.Head("main")
		return write{github.CreateBranch{Branch: branch("agent/x"), At: sha(main)},
			func() bool { return w.web.Head("agent/x") == main }, func(state.Landed) { w.web.DeleteBranch("agent/x") }}
	}},
	{"commit", "POST", "/graphql", func(w *world) write {
		w.web.SetBranch("agent/x", "main")
		return write{w.push("agent/x", false), func() bool { return len(w.web.Log("agent/x")) == 2 },
			func(state.Landed) { w.web.Commit("agent/x", "Later", fake.Delete("new")) }}
	}},
	{"commit of an executable", "POST", "/graphql", func(w *world) write {
		w.web.SetBranch("agent/x", "main")
		return write{executable(w.push("agent/x", false)), func() bool { return len(w.web.Log("agent/x")) == 2 },
			func(state.Landed) { w.web.Commit("agent/x", "Later", fake.Delete("new")) }}
	}},
	{"commit of an executable on a new branch", "POST", "/git/refs", func(w *world) write {
		return write{executable(w.push("agent/x", true)), func() bool { return w.web.Head("agent/x") != "" && len(w.web.Log("agent/x")) == 2 },
			func(state.Landed) { w.web.SetBranch("agent/x", "main") }}
	}},
	{"commit on a new branch", "POST", "/graphql", func(w *world) write {
		return write{w.push("agent/x", true), func() bool { return w.web.Head("agent/x") != "" && len(w.web.Log("agent/x")) == 2 },
			func(state.Landed) { w.web.SetBranch("agent/x", "main") }}
	}},
	{"delete", "POST", "/graphql", func(w *world) write {
		w.web.SetBranch("agent/x", "main")
		return write{github.DeleteBranch{Branch: branch("agent/x"), At: sha(w.web.Head("main"))},
			func() bool { return w.web.Head("agent/x") == "" }, func(state.Landed) { w.web.SetBranch("agent/x", "main") }}
	}},
	{"pull", "POST", "/pulls", func(w *world) write {
		w.web.Commit("agent/x", "Work", fake.Files{"a": "a"})
		return write{github.OpenPull{Head: branch("agent/x"), Base: branch("main"), Title: "Work", Draft: true},
			func() bool { return len(w.web.Pulls()) == 1 && w.web.Pull(1).Draft }, func(l state.Landed) { w.web.CloseIssue(l.Number) }}
	}},
	{"merge", "PUT", "/merge", func(w *world) write {
		n := w.pull()
		return write{github.Merge{Number: n, Head: sha(w.web.Head("agent/fix")), Base: branch("main"), Method: "squash"}, func() bool { return w.web.Pull(n).Merged }, nil}
	}},
	{"comment", "POST", "/comments", func(w *world) write {
		n := w.issue()
		w.web.AddComment(n, "mallory", "Hello") // the same text by someone else is not ours
		return write{github.PostComment{Number: n, Body: "Hello"},
			func() bool { return len(w.web.Comments(n)) == 2 }, func(l state.Landed) { w.web.DeleteComment(l.ID) }}
	}},
	{"rewritten comment", "PATCH", "", func(w *world) write {
		n := w.issue()
		id := w.web.AddComment(n, w.gh.Login(), "First")
		return write{github.PostComment{Number: n, Body: "Second", Replaces: id}, func() bool { return w.web.Comments(n)[0].Body == "Second" },
			func(state.Landed) { mustLand(w.apply(github.PostComment{Number: n, Body: "Third", Replaces: id})) }}
	}},
	{"reply", "POST", "/replies", func(w *world) write {
		n := w.pull()
		to := w.web.AddReviewComment(n, fake.ReviewComment{Body: "Why?", Path: "a", Line: 1})
		return write{github.PostReply{Number: n, To: to, Body: "Because"}, func() bool { return len(w.web.ReviewComments(n)) == 2 },
			func(state.Landed) {
				w.gh.Inject(fake.Fault{Path: "*/pulls/comments/*", Status: 404, Times: fake.Always})
			}}
	}},
	{"review", "POST", "/reviews", func(w *world) write {
		n := w.pull()
		op := github.PostReview{Number: n, Head: sha(w.web.Head("agent/fix")), Body: "Fine", Comments: []github.LineComment{{Path: path("a"), Line: 1, Body: "Nit"}}}
		return write{op, func() bool { return len(w.web.ReviewComments(n)) == 1 && w.web.Reviews(n)[0].State == fake.Commented }, nil}
	}},
	{"issue", "POST", "/issues", func(w *world) write {
		return write{github.OpenIssue{Title: "Bug", Body: "Steps", Labels: []string{"bug"}},
			func() bool { return len(w.web.Issues()) == 1 }, func(l state.Landed) { w.web.DeleteIssue(l.Number) }}
	}},
	{"add label", "POST", "/labels", func(w *world) write {
		n := w.issue()
		return write{github.SetLabels(n, []string{"bug"}, nil)[0], func() bool { return len(w.web.Issue(n).Labels) == 2 },
			func(state.Landed) { mustLand(w.apply(github.SetLabels(n, nil, []string{"BUG", "absent"})...)) }}
	}},
	{"remove label", "DELETE", "/labels/old", func(w *world) write {
		n := w.issue()
		return write{github.SetLabels(n, nil, []string{"old"})[0], func() bool { return len(w.web.Issue(n).Labels) == 0 },
			func(state.Landed) { mustLand(w.apply(github.SetLabels(n, []string{"old"}, nil)...)) }}
	}},
	{"close", "PATCH", "/issues/1", func(w *world) write {
		n := w.issue()
		return write{github.CloseIssue{Number: n, Reason: "not_planned"},
			func() bool { return w.web.Issue(n).Reason == "not_planned" }, func(state.Landed) { w.web.DeleteIssue(n) }}
	}},
	{"rerun", "POST", "/rerun-failed-jobs", func(w *world) write {
		run := w.web.AddRun(fake.Run{Jobs: []fake.Job{{Name: "test", Conclusion: "failure"}}})
		return write{github.RerunFailed{Run: run.ID, Attempt: 1}, func() bool { return w.web.Run(run.ID).Attempt == 2 },
			func(state.Landed) { w.web.FinishJob(w.web.Run(run.ID).Jobs[0].ID, "failure", "") }}
	}},
}

// forEveryWrite gives test a fault that matches the write's request, and a count of those requests.
func forEveryWrite(t *testing.T, test func(w *world, c write, fault fake.Fault, sent func() int)) {
	for _, c := range writes {
		t.Run(c.name, func(t *testing.T) {
			inBothModes(t, func(w *world) {
				test(w, c.setUp(w), fake.Fault{Method: c.method, Path: "*" + c.path}, func() int { return w.count(c.method, c.path) })
			})
		})
	}
}

func TestWritesLandAndStandUntilUndone(t *testing.T) {
	forEveryWrite(t, func(w *world, c write, _ fake.Fault, sent func() int) {
		landed, journalled, err := w.apply(c.op)
		w.equal([]any{err, c.done(), sent()}, []any{nil, true, 1})
		var probe state.Probe // as after a restart
		w.equal(json.Unmarshal(must(json.Marshal(journalled)), &probe), nil)
		seen := must(w.repo().FindWrite(ctx, probe))
		w.equal([]any{seen.Found, seen.Current, seen.Number, seen.ID, seen.SHA}, []any{true, true, landed.Number, landed.ID, landed.SHA})
		w.equal(must(w.repo().StillApplies(ctx, probe, landed)), true)

		elsewhere := probe
		elsewhere.RepoID++
		w.equal(must(w.repo().FindWrite(ctx, elsewhere)).Found, false)
		w.equal(must(w.repo().StillApplies(ctx, elsewhere, landed)), false)
		if c.undo != nil {
			c.undo(landed)
			w.equal(must(w.repo().StillApplies(ctx, probe, landed)), false)
		}
	})
}

func TestWriteWhoseAnswerIsLostIsFound(t *testing.T) {
	for _, status := range []int{0, 502} {
		forEveryWrite(t, func(w *world, c write, fault fake.Fault, sent func() int) {
			fault.Apply, fault.Drop, fault.Status = true, status == 0, status
			w.gh.Inject(fault)
			_, _, err := w.apply(c.op)
			w.equal([]any{err, c.done(), sent(), w.gh.ClearFaults()}, []any{nil, true, 1, 0})
		})
	}
}

func TestWriteThatMayHaveLandedIsNotSentAgain(t *testing.T) {
	forEveryWrite(t, func(w *world, c write, fault fake.Fault, sent func() int) {
		fault.Drop = true
		w.gh.Inject(fault)
		_, probe, err := w.apply(c.op)
		w.fails(err, github.OutcomeUnknown)
		w.equal([]any{c.done(), sent(), must(w.repo().FindWrite(ctx, probe)).Found}, []any{false, 1, false})
	})
}

func TestNothingIsSentWithoutAJournal(t *testing.T) {
	full := errors.New("disk full")
	forEveryWrite(t, func(w *world, c write, _ fake.Fault, sent func() int) {
		_, err := github.ApplyOne(w.repo(), ctx, c.op, func(state.Probe) error { return full })
		w.equal([]any{err, c.done(), sent()}, []any{full, false, 0})
	})
}

func TestWriteIsRetriedOnlyIfGitHubDidNotTakeIt(t *testing.T) {
	t.Parallel()
	w := start(t, fake.Options{})
	comment := github.PostComment{Number: w.issue(), Body: "Hello"}
	w.gh.Inject(fake.Fault{Method: "POST", Status: 429, Header: map[string]string{"Retry-After": "1"}})
	mustLand(w.apply(comment))
	w.equal([]int{len(w.gh.Writes()), len(w.web.Comments(1))}, []int{2, 1})

	_, err := github.ApplyOne(w.repo(), ctx, comment, func(state.Probe) error {
		w.client.Close()
		w.gh.Close()
		return nil
	})
	w.fails(err, github.Unavailable) // no connection, so certainly not sent
}

func TestWriteThatTimesOutIsFoundLater(t *testing.T) {
	w := start(t, fake.Options{})
	n := w.issue()
	brief, giveUp := context.WithCancel(ctx)
	w.gh.Inject(fake.Fault{Method: "POST", After: giveUp, StallAfter: time.Minute})
	var probe state.Probe
	_, err := github.ApplyOne(w.repo(), brief, github.PostComment{Number: n, Body: "Hello"}, func(p state.Probe) error { probe = p; return nil })
	w.fails(err, github.OutcomeUnknown)
	w.equal(must(w.repo().FindWrite(ctx, probe)).ID, w.web.Comments(n)[0].ID)
}

func TestLookIgnoresAnEarlierTwin(t *testing.T) {
	w := start(t, fake.Options{})
	comment := github.PostComment{Number: w.issue(), Body: "Hello"}
	mustLand(w.apply(comment))
	w.gh.Advance(time.Minute)
	w.gh.Inject(fake.Fault{Method: "POST", Drop: true})
	_, _, err := w.apply(comment)
	w.fails(err, github.OutcomeUnknown)
}

func TestStillAppliesDoesNotDependOnLists(t *testing.T) {
	w := start(t, fake.Options{})
	landed, probe, err := w.apply(github.PostComment{Number: w.issue(), Body: "Hello"})
	w.equal(err, nil)
	w.gh.Inject(fake.Fault{Path: "*/issues/1/comments", Status: 200, Body: "[]", Times: fake.Always})
	w.equal(must(w.repo().FindWrite(ctx, probe)).Found, false)
	w.equal(must(w.repo().StillApplies(ctx, probe, landed)), true)
	w.gh.Inject(fake.Fault{Path: "*/issues/comments/*", Status: 500, Times: fake.Always})
	w.fails(errOf(w.repo().StillApplies(ctx, probe, landed)), github.Unavailable)
}

func TestCommitIsNeverForcedOrAltered(t *testing.T) {
	w := start(t, fake.Options{})
	push := w.push("agent/x", false)
	theirs := w.web.Commit("agent/x", "Theirs", fake.Files{"b": "b"})
	_, _, err := w.apply(push)
	w.fails(err, github.HeadMoved, theirs)
	w.equal(w.web.Head("agent/x"), theirs)

	push = w.push("agent/y", true)
	push.Files = []effect.File{{Path: path("empty"), Content: new(""), Executable: true}, {Path: path("README.md"), Delete: true}}
	mustLand(w.apply(push))
	w.equal(w.web.Paths("agent/y"), []string{"empty"})

	w.gh.ClearRequests()
	push.Files[0].Content = new("caf\xe9")
	_, _, err = w.apply(push)
	w.fails(err, github.Rejected, "UTF-8")
	w.equal(len(w.gh.Writes()), 0)
}

func TestLabelsThatGitHubIgnoresAreNotReportedAsDone(t *testing.T) {
	w := start(t, fake.Options{})
	n := w.issue()
	w.web.DropLabels(true)
	_, _, err := w.apply(github.SetLabels(n, []string{"bug"}, []string{"old"})...)
	w.fails(err, github.LabelsDropped, "bug")
	w.gh.Inject(fake.Fault{Method: "DELETE", Status: 404})
	_, _, err = w.apply(github.SetLabels(n, nil, []string{"old"})...)
	w.fails(err, github.LabelsDropped, "old")
	w.equal(w.web.Issue(n).Labels, []string{"old"})
	w.equal(mustLand(w.apply(github.OpenIssue{Title: "Bug", Labels: []string{"bug"}})).Dropped, []string{"bug"})
}

func TestPostReceipt(t *testing.T) {
	inBothModes(t, func(w *world) {
		post := func(description string) error {
			receipt := github.Receipt{SHA: sha(w.web.Head("main")), Description: description}
			return errOf(github.ApplyOne(w.repo(github.ReceiptPermissions...), ctx, receipt, func(state.Probe) error { return nil }))
		}
		w.fails(post(strings.Repeat("x", 141)), github.Rejected)
		w.equal(post("audit 1-4"), nil)
		w.equal(w.web.Statuses("main"), []fake.Status{{Context: "repoward/receipt", State: "success", Description: "audit 1-4"}})
		for _, token := range w.gh.Tokens() {
			w.equal(token.Permissions, []fake.Permission{fake.MetadataRead, fake.StatusesWrite})
		}
	})
}

func TestTheLastProbeOfALabelChangeCoversAllOfIt(t *testing.T) {
	w := start(t, fake.Options{})
	n := w.issue()
	_, probe, err := w.apply(github.SetLabels(n, []string{"bug"}, []string{"old", "absent"})...)
	w.equal([]any{err, probe.Add, probe.Remove}, []any{nil, []string{"bug"}, []string{"old", "absent"}})
}

func TestOnlyAFileOfTheParentCanBeKept(t *testing.T) {
	w := start(t, fake.Options{})
	push := w.push("agent/x", true)
	push.Files = []effect.File{{Path: path("moved"), From: path("absent")}}
	_, _, err := w.apply(push)
	w.fails(err, github.Rejected, "absent is not a file")
	w.equal(len(w.gh.Writes()), 0)
	push.Files[0].From = path("README.md")
	mustLand(w.apply(push))
	w.equal([]any{w.web.Paths("agent/x"), w.web.File("agent/x", "moved").Content}, []any{[]string{"moved"}, "hello\n"})
}
