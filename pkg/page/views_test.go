package page

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/api"
)

func TestEveryStringStaysVisibleText(t *testing.T) {
	const x = "\"'><x>\u202e\u200b\x1b\u00a0\U000e0041"
	call := func(id, status string) *api.Approval {
		sources := []*api.Source{{Repo: x, What: x, Tool: x, Thread: 1}, {Repo: "acme/web", What: x, Thread: 7}}
		return &api.Approval{
			Id: id, Status: status, Principal: x, Agent: x, Run: x, Tool: x, Repo: x, Visibility: x, Summary: x, DecidedBy: x, Outcome: x, FollowUpBranch: x,
			Url: "javascript:alert(1)", Warnings: []string{x}, Reasons: []*api.Reason{{Rule: x, Message: x}}, Pins: []*api.Pin{{Name: x, Value: x}},
			Labels: &api.Labels{Private: sources, Untrusted: sources, LimitedTo: x},
			Sections: []*api.Section{
				{Title: x, Text: x},
				{Title: x, IsDiff: true, Text: fmt.Sprintf("%[1]s\ndiff --git %[1]q %[2]q\n%[1]s\n@@ -1 +1 @@%[1]s\n-%[1]s\n+%[1]s\n", x, x+".html")},
				{Title: x, IsDiff: true, Text: strings.Repeat("\n", maxNumberedLines) + x},
			},
		}
	}
	first, second := call("apr_1", statusPending), call("apr_2", statusPending)
	second.Behind, second.Ahead = "apr_1", []*api.Approval{first}
	page := New(&daemon{held: []*api.Approval{call("apr_3", "done"), second, first}})
	for _, path := range []string{"/", "/history", "/approvals/apr_1", "/approvals/apr_2", "/approvals/apr_3"} {
		ask(t, page, "GET "+path, signedIn).is(http.StatusOK, "<mark>U+202E</mark><mark>U+200B</mark><mark>U+001B</mark><mark>U+00A0</mark><mark>U+E0041</mark>").
			omits("<x", `'>`, "\u202e", "\u200b", "\x1b", "\u00a0", "\U000e0041", "javascript:", "/issues/1")
	}
	ask(t, page, "GET /approvals/apr_2", signedIn).is(http.StatusOK, `href="https://github.example/acme/web/issues/7"`)
}

func TestHugeDiffIsShownWholeInAPageOfBoundedSize(t *testing.T) {
	text := "diff --git a/a b/a\n@@ -0,0 +1 @@\n" + strings.Repeat("+a\n", 1<<20) + "diff --git a/b b/b\n@@ -0,0 +1 @@\n+the end\n"
	page := New(&daemon{held: []*api.Approval{{Id: "apr_1", Sections: []*api.Section{{Text: text, IsDiff: true}}}}})
	got := ask(t, page, "GET /approvals/apr_1", signedIn).is(http.StatusOK, "no line numbers or colours", "+the end", "2 files").Body.String()
	if lines := strings.Count(got, "+a\n") + strings.Count(got, "<ins "); lines != 1<<20 || len(got) > 2*len(text) {
		t.Errorf("the page has %d of the lines, in %d bytes", lines, len(got))
	}
}

func TestInboxIsGroupedByRunAndStack(t *testing.T) {
	var got []string
	for _, g := range groupsOf([]*api.Approval{
		{Id: "e", Principal: "ci", Run: "1", Behind: "b"},
		{Id: "d", Principal: "ci", Run: "2", Behind: "decided"},
		{Id: "c", Principal: "ci", Run: "1"},
		{Id: "b", Principal: "ci", Run: "1"},
		{Id: "a", Principal: "me"},
	}) {
		line := g.Principal + g.Run
		for _, calls := range g.Stacks {
			line += " "
			for _, held := range calls {
				line += held.GetId()
			}
		}
		got = append(got, line)
	}
	if want := []string{"ci1 be c", "ci2 d", "me a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkDiffOf5000Lines(b *testing.B) {
	text := "diff --git a/a.go b/a.go\n@@ -0,0 +1,5000 @@\n" + strings.Repeat("+func step(n int) string { return fmt.Sprint(\"step\", n+1) } // a step\n", 5000)
	page := New(&daemon{held: []*api.Approval{{Id: "apr_1", Sections: []*api.Section{{Text: text, IsDiff: true}}}}})
	for b.Loop() {
		ask(nil, page, "GET /approvals/apr_1", signedIn)
	}
}
