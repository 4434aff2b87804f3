package tools_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
)

// largeDiff returns n new files, and the text of their diff.
func largeDiff(n, lines int) (many files, diff string) {
	many = files{}
	var text strings.Builder
	for i := range n {
		path, line := fmt.Sprintf("m/%04d", i), fmt.Sprintf("line %%d of file %d\n", i)
		many[path] = numbered(line, lines)
		fmt.Fprintf(&text, "added %s +%d -0@@ -0,0 +1,%[2]d @@\n%s", path, lines, strings.TrimSuffix(numbered("+"+line, lines), "\n"))
	}
	return many, text.String()
}

func TestAPageOfALargeDiffAsksOnlyForWhatItShows(t *testing.T) {
	t.Setenv(guardtest.AppEnv, "") // an App also asks for tokens
	w := start(t)
	many, want := largeDiff(1000, 30)
	a := args{"number": w.pull(many), "view": "diff"}
	var all strings.Builder
	for _, wantLists := range []int{10, 0} { // the second reader finds them all kept
		all.Reset()
		lists := 0
		for cursor, pages := "", 0; pages == 0 || cursor != "" && pages < 100; pages++ {
			w.GitHub.ClearRequests()
			page := w.call("github_get_pull_request", with(a, args{"cursor": cursor})).Allowed().Omits("does not list")
			cursor = page.Cursor
			all.WriteString(framedIn(page))
			asked := map[string]int{}
			for _, request := range w.GitHub.Requests() {
				asked[nickname(request)]++
				if pages > 0 && nickname(request) != "files" {
					equal(t, request.Status, http.StatusNotModified)
				}
			}
			lists += asked["files"]
			equal(t, asked["files"] <= 1, true)
			delete(asked, "files")
			equal(t, asked, map[string]int{"repos": 1, "pulls": 1, "compare": 1})
		}
		equal(t, []any{lists, all.String() == want}, []any{wantLists, true})
	}
}

func TestPathRulesAndRedactionHoldOnEveryPageOfADiff(t *testing.T) {
	w := start(t, "limits: {max_result_bytes: 4000}")
	many, _ := largeDiff(310, 2)
	key, _ := privateKey()
	for i := 95; i < 105; i++ { // around the end of GitHub's first page
		many[fmt.Sprintf("m/%04d.d/.env", i)] = "unreadable\n"
		many[fmt.Sprintf("m/%04d.txt", i)] = numbered("filler %d\n", 3*i) + key + "a=" + token + "\n"
	}
	number := w.pull(many)
	for _, a := range []args{{}, {"path": "m"}} {
		all := w.readAll("github_get_pull_request", with(a, args{"number": number, "view": "diff"}))
		for text, want := range map[string]int{"added m/": 320, "a=[REDACTED": 10, ".env": 0, "unreadable": 0, token: 0, strings.Split(key, "\n")[2]: 0} {
			equal(t, []any{text, strings.Count(all, text)}, []any{text, want})
		}
	}
}

func TestKeptFilesAreNotShownForALaterHead(t *testing.T) {
	w := start(t)
	a := args{"number": w.pull(manyFiles(320)), "view": "diff"}
	cursor := w.call("github_get_pull_request", a).Allowed().Cursor
	w.repo.Commit(branch, "More", files{"m/0000": "pushed\n"}) // which changes no count
	w.call("github_get_pull_request", with(a, args{"cursor": cursor})).Denied(badInput).Says("Start again")
	w.call("github_get_pull_request", a).Allowed().Says(w.repo.Head(branch), "+pushed")
}

func TestFilesWhoseLinksNameAnotherHeadAreNotKept(t *testing.T) {
	w := start(t)
	number := w.pull(manyFiles(320))
	w.GitHub.Inject(fakegithub.Fault{Path: "*/files", Status: http.StatusOK, Body: fmt.Sprintf(
		`[{"filename":"earlier","status":"added","contents_url":"/contents/earlier?ref=%s"}]`, w.repo.Head("main"))})
	w.view(number, "diff")
	w.view(number, "diff").Says("m/0000").Omits("earlier")
}

func TestALargeDiffAsDataIsWhole(t *testing.T) {
	w := start(t)
	many, _ := largeDiff(320, 40)
	a := args{"number": w.pull(many), "view": "diff"}
	paths, pages := map[string]int{}, 0
	for cursor := ""; pages == 0 || cursor != "" && pages < 100; pages++ {
		page := w.data("github_get_pull_request", with(a, args{"cursor": cursor}))
		equal(t, page.Partial, nil)
		for _, item := range page.Items {
			equal(t, strings.Count(item.Diff.Patch, "\n+line"), 40)
			paths[item.Diff.Path]++
			equal(t, paths[item.Diff.Path], 1)
		}
		cursor = page.cursor
	}
	equal(t, []int{len(paths), pages}, []int{320, 4})
}

func TestALargeComparisonIsDownloadedOnce(t *testing.T) {
	w := start(t)
	many := manyFiles(300)
	for path := range many {
		many[path] = path + strings.Repeat(" word", 4000) + "\n"
	}
	a := args{"number": w.pull(many), "view": "diff"}
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() { w.call("github_get_pull_request", a) })
	}
	readers.Wait()
	downloads := map[string]int{}
	for _, request := range w.GitHub.Requests() {
		if request.Status == http.StatusOK {
			downloads[nickname(request)]++
		}
	}
	equal(t, []int{downloads["compare"], downloads["files"]}, []int{1, 1})
}
