package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestAgentsTextStaysText(t *testing.T) {
	s := newSite(t)
	s.enrol()
	const hostile = `</div></code><script>document.title = "owned"</script><a href="/x" id="owned">[a](/x) **b**</a><button>Approve</button>`
	wantInert := func() {
		t.Helper()
		if evaluate[bool](s.browser, `document.querySelector("#owned, main script, .content a") !== null || document.title === "owned"`) {
			t.Error("the agent's text became markup")
		}
		if evaluate[bool](s.browser, `/[\u202e\u200b\x1b]/.test(document.body.textContent)`) {
			t.Error("an invisible character is in the page")
		}
		if evaluate[bool](s.browser, `[...document.querySelectorAll("html, .text, .lines")].some((e) => e.scrollWidth > 390)`) {
			t.Error("some of the text is out of sight to the right")
		}
	}
	// An agent may not write invisible characters, but they can be in what it answers or replaces.
	s.Web.EditIssue(s.issue, "Raise \u202ethe limit", "")
	s.Web.Commit("main", "Add notes", fakegithub.Files{"notes.txt": "zero\u200bwidth \x1b[2J" + strings.Repeat("\u200b", 50) + "\n"})
	s.openRequest(s.holdComment(hostile))
	s.sees(hostile, "Raise U+202Ethe limit")
	wantInert()

	checkout := s.Clone(s.Web)
	checkout.Commit(hostile, fakegithub.Files{
		`<b id="owned">.html`: hostile + "\n",
		"notes.txt":           "diff --git a/safe.md b/safe.md\n++ b/safe.md\n@@ -1 +1 @@\n" + strings.Repeat(" ", 300) + strings.Repeat("far", 100) + "\n",
	})
	s.openRequest(checkout.Push("agent/notes").Says("APPROVAL REQUIRED").AsResult().ApprovalID)
	s.sees(hostile, "zeroU+200Bwidth U+001B[2J")
	wantInert()
	names := evaluate[[]string](s.browser, `[...document.querySelectorAll(".file .name")].map((e) => e.textContent)`)
	if want := []string{`<b id="owned">.html`, "notes.txt"}; !slices.Equal(names, want) {
		t.Errorf("the page shows the files %q, want %q", names, want)
	}
}

func TestLongDiffStaysUsable(t *testing.T) {
	s := newSite(t)
	s.enrol()
	files := fakegithub.Files{}
	for file := range 10 {
		var code strings.Builder
		for line := range 500 {
			fmt.Fprintf(&code, "func step%d(n int) string { return fmt.Sprint(\"step\", n+%d) } // file %d\n", line, line, file)
		}
		files[fmt.Sprintf("src/part%d.go", file)] = code.String()
	}
	checkout := s.Clone(s.Web)
	checkout.Commit("Add steps", files)
	s.openRequest(checkout.Push("agent/long").AsResult().ApprovalID)
	s.await(`document.querySelectorAll("ins").length === 5000 && document.querySelector("ins .k")`)
	t.Log(evaluate[string](s.browser, `(async () => {
		const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
		await frame();
		const load = performance.getEntriesByType("navigation")[0], start = performance.now();
		[...document.querySelectorAll("ins")].at(-1).scrollIntoView();
		await frame();
		return [load.decodedBodySize, "bytes; first byte after", load.responseStart | 0, "ms; loaded after", load.loadEventEnd | 0, "ms; jump to the end", performance.now() - start | 0, "ms"].join(" ");
	})()`))

	const inSight = `((e) => e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().bottom <= innerHeight)`
	for _, where := range []string{"0", "document.body.scrollHeight / 2"} {
		s.await(`scrollTo(0, ` + where + `), ` + inSight + `(document.querySelector("#approve"))`)
	}
	s.press("Fold all")
	s.await(`document.querySelectorAll(".file:not([open])").length === 10 && document.body.scrollHeight < 3000`)
}
