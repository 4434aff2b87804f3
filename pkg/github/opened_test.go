package github_test

import (
	"strings"
	"testing"

	fake "github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/lfs"
	"github.com/repoward/repoward/pkg/name"
)

func TestBlobsAreRecordedUnderThePathWhereTheyWereFound(t *testing.T) {
	inBothModes(t, func(w *world) {
		w.web.Commit("main", "Twins", fake.Files{"a/key": "same\n", "b/key": "same\n", "c/.gitattributes": "* filter=lfs\n", "d": "findable\n"})
		r := w.repo()
		r.FetchAhead(ctx, name.Ref{}, []name.Path{path("README.md")}, 1000)
		attributes := must(r.LFSAttributes(ctx, entryAt(r, "c/.gitattributes")))
		w.equal(lfs.Tracks(map[string]lfs.Attributes{"c/.gitattributes": attributes}, "c/x"), true)
		hit := must(r.SearchCode(ctx, "findable")).Items[0]
		w.equal(len(r.Opened()), 0)

		file := entryAt(r, "a/key")
		file.Name, file.SHA, hit.Path = "README.md", entryAt(r, "README.md").SHA, "README.md" // none of which counts
		w.equal(must(r.Blob(ctx, file)), "same\n")
		w.equal(must(r.AskForBlob(ctx, hit)), "findable\n")
		tree := must(r.Tree(ctx, must(r.Resolve(ctx, name.Ref{})).Tree))
		must(r.ForCI().Blob(ctx, must(tree.List(ctx, entryAt(r, "b")))[0]))
		must(r.LFSAttributes(ctx, entryAt(r, "README.md")))
		w.equal(r.Opened(), []string{"README.md", "a/key", "b/key", "d"})
		w.equal(len(w.repo().Opened()), 0)
	})
}

func TestHunksAreRecordedUnderBothNames(t *testing.T) {
	w := start(t, fake.Options{})
	w.gh.Inject(fake.Fault{Path: "*/files", Status: 200, Body: `[{"filename":"new","previous_filename":"old","status":"renamed","patch":"@@ -3 +3,2 @@\n a\n+b"}]`})
	w.gh.Inject(fake.Fault{Path: "*/comments", Status: 200, Body: `[{"id":7,"path":"new","diff_hunk":"@@ -3 +3,2 @@\n a"}]`})
	r := w.repo()
	files, comment := must(r.PullFiles(ctx, 1, 1)).Items, must(r.ReviewComments(ctx, 1)).Items[0]
	w.equal([]any{files[0].LacksPatch(), comment.ID}, []any{false, int64(7)})
	for c, want := range map[github.LineComment]bool{
		{Line: 2}: false, {Line: 3}: true, {StartLine: 3, Line: 4}: true, {StartLine: 2, Line: 4}: false, {Line: 5}: false,
		{Old: true, Line: 3}: true, {Old: true, Line: 4}: false,
	} {
		c.Path = path("new")
		w.equal([]any{c, files[0].HasLinesOf(c)}, []any{c, want})
	}
	w.equal(len(r.Opened()), 0)

	files[0].Filename, files[0].PreviousFilename, comment.Path = "x", "y", "z" // none of which counts
	w.equal([]any{strings.HasSuffix(r.Patch(files[0]), "+b"), r.Opened()}, []any{true, []string{"new", "old"}})
	r = w.repo()
	w.equal([]any{strings.HasSuffix(r.DiffHunk(comment, files), " a"), r.Opened()}, []any{true, []string{"new", "old"}})
}
