package github_test

import (
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/effect"
	fake "github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/state"
)

func TestACommitsMessageArrivesExactly(t *testing.T) {
	for _, message := range []string{"One", "One\ntwo", "One\n\nBody\n\nKey: value", "One\n\n\n  Body", "\n\n One \n\nBody", "One\r\n\r\nBody", "One\n\nOne\n\nOne", `"} é $input`} {
		w := start(t, fake.Options{})
		push := w.push("agent/x", true)
		push.Message = message
		mustLand(w.apply(push))
		commit := w.web.Log("agent/x")[0]
		w.equal([]any{commit.Message, commit.Signed, len(w.gh.Writes())}, []any{message, true, 1})
	}
}

func TestOnlyWhatGraphQLCannotExpressGoesThroughREST(t *testing.T) {
	const binary = "\x89PNG\x00\xff"
	large := strings.Repeat("x", github.MaxSignedBytes+1)
	for name, c := range map[string]struct {
		file   effect.File
		want   fake.File
		signed bool
	}{
		"an empty file":       {effect.File{Path: path("b"), Content: new("")}, fake.File{Mode: "100644"}, true},
		"a deletion":          {effect.File{Path: path("png"), Delete: true}, fake.File{}, true},
		"a binary's rename":   {effect.File{Path: path("d/b"), From: path("png")}, fake.File{Content: binary, Mode: "100644"}, true},
		"a large rename":      {effect.File{Path: path("b"), From: path("large")}, fake.File{Content: large, Mode: "100644"}, false},
		"an executable":       {effect.File{Path: path("run"), Content: new("b"), Executable: true}, fake.File{Content: "b", Mode: "100755"}, false},
		"a former executable": {effect.File{Path: path("run")}, fake.File{Content: "a", Mode: "100644"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, fake.Options{})
			if w.web.Commit("main", "Seed", fake.Files{"png": binary}, fake.Executable("run", "a")); c.want.Content == large {
				w.web.Commit("main", "Grow", fake.Files{"large": large})
			}
			push := w.push("agent/x", true)
			push.Files = []effect.File{c.file}
			landed, probe, err := w.apply(push)
			w.equal([]any{err, w.web.File("agent/x", c.file.Path.String()) == c.want, w.web.Log("agent/x")[0].Signed}, []any{nil, true, c.signed})
			w.equal(must(w.repo().FindWrite(ctx, probe)).SHA, landed.SHA)
		})
	}
}

func TestALostCommitIsNotMistakenForAnother(t *testing.T) {
	ours := fake.Files{"new": "new\n"}
	for name, other := range map[string]func(w *world, self string){
		"another message": func(w *world, self string) { w.web.CommitAs(self, "agent/x", "Added", ours) },
		"other content":   func(w *world, self string) { w.web.CommitAs(self, "agent/x", "Add", fake.Files{"new": "other\n"}) },
		"another mode":    func(w *world, self string) { w.web.CommitAs(self, "agent/x", "Add", fake.Executable("new", "new\n")) },
		"a further file":  func(w *world, self string) { w.web.CommitAs(self, "agent/x", "Add", ours, fake.Files{"a/b/c": ""}) },
		"a deletion too":  func(w *world, self string) { w.web.CommitAs(self, "agent/x", "Add", ours, fake.Delete("README.md")) },
		"another author":  func(w *world, _ string) { w.web.CommitAs("maya", "agent/x", "Add", ours) },
		"another parent": func(w *world, self string) {
			w.web.Commit("agent/x", "First", fake.Files{"b": "b"})
			w.web.CommitAs(self, "agent/x", "Add", ours)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, fake.Options{})
			w.web.SetBranch("agent/x", "main")
			w.gh.Inject(fake.Fault{Operation: "createCommitOnBranch", Drop: true, Before: func() { other(w, w.gh.Login()) }})
			_, probe, err := w.apply(w.push("agent/x", false))
			w.fails(err, github.OutcomeUnknown)
			w.equal(must(w.repo().FindWrite(ctx, probe)).Found, false)
		})
	}
}

func TestALostCommitIsFoundThoughAFileStaysAsItWas(t *testing.T) {
	w := start(t, fake.Options{})
	w.web.Commit("main", "Seed", fake.Files{"only/file": "a"})
	push := w.push("agent/x", true)
	push.Files = append(push.Files, effect.File{Path: path("README.md"), Content: new("hello\n")}, effect.File{Path: path("only/file"), Delete: true})
	w.gh.Inject(fake.Fault{Method: "POST", Apply: true, Drop: true})
	w.equal(mustLand(w.apply(push)).SHA.String(), w.web.Head("agent/x"))
}

func TestANewBranchThatExistsAfterAllTakesTheCommitOnlyAtItsParent(t *testing.T) {
	w := start(t, fake.Options{})
	theirs := w.web.Commit("agent/x", "Theirs", fake.Files{"b": "b"})
	landed, err := github.ApplyOne(w.repo(), ctx, w.push("agent/x", true), func(state.Probe) error { return nil })
	w.fails(err, github.HeadMoved, theirs)
	w.equal([]any{w.web.Head("agent/x"), landed.OnlyBranch}, []any{theirs, false})

	w.web.SetBranch("agent/y", "main")
	landed = mustLand(w.apply(w.push("agent/y", true)))
	w.equal([]any{w.web.Head("agent/y"), w.web.Log("agent/y")[0].Parents}, []any{landed.SHA.String(), []string{w.web.Head("main")}})
}
