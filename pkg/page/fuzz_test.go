package page

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/diffview"
)

// A diff of any text brings no markup of its own into the page.
func FuzzDiffStaysText(f *testing.F) {
	f.Add("diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -1,2 +1,2 @@\n package a\n-var s = \"<x\"\n+var s = \"\u202e<x>\"\n")
	f.Fuzz(func(t *testing.T, diff string) {
		files := diffview.Parse(diff, maxNumberedLines)
		diffview.Colour(t.Context(), files)
		for _, file := range files {
			if html := string(showLine(file.To) + showDiffLines(file.Lines) + showBlock(file.Rest)); strings.Contains(html, "<x") || strings.Contains(html, "\u202e") {
				t.Errorf("got %q", html)
			}
		}
	})
}

func FuzzDecision(f *testing.F) {
	f.Add([]byte(`{"id":"apr_a","digest":"d","verdict":"approve","follow_up":"2h","reason":"","credential":{}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		decision, _, err := readDecision(httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body)))
		if err == nil && (decision.GetVerdict() == api.Verdict_VERDICT_UNSPECIFIED || decision.GetFollowUp().AsDuration() < 0) {
			t.Errorf("got %v", decision)
		}
	})
}
