package diffview

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The three forms that pkg/inspect writes: a commit's, a comparison's and a push's.
const sample = `diff --git a/old.go "b/new name.go"
rename from old.go
rename to "new name.go"
--- a/old.go
+++ "b/new name.go"
@@ -9,2 +9,2 @@
 const a = "x" // y
--- b
+diff --git a/safe b/safe
\ No newline at end of file
diff --git "a/line\nbreak" "b/line\nbreak"
modified
@@ -1 +1,2 @@
 one
+++ b/safe
diff --git "a/logo.png" "b/logo.png"
new file
binary, 0 bytes before and 9 now
`

func TestFilesAndLineNumbers(t *testing.T) {
	var got []string
	for _, file := range Parse(sample, 100) {
		got = append(got, fmt.Sprintf("%q %q +%d -%d", file.From, file.To, file.Added, file.Removed))
		for _, line := range file.Lines {
			if line.Kind != Note && line.Kind != Hunk {
				got = append(got, fmt.Sprintf("%d %d %s", line.Old, line.New, line.Text))
			}
		}
	}
	want := []string{
		`"old.go" "new name.go" +1 -1`, `9 9  const a = "x" // y`, `10 0 --- b`, `0 10 +diff --git a/safe b/safe`,
		`"line\nbreak" "line\nbreak" +1 -0`, `1 1  one`, `0 2 +++ b/safe`,
		`"logo.png" "logo.png" +0 -0`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestNothingIsDropped(t *testing.T) {
	pieces := append(strings.Split(sample, "\n"), "@", "@@ -x", "diff --git ", "\r", "+/* é", "-`", " \u202e")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "lines"), "\n") + "\n"
		files := Parse(text, rapid.IntRange(-1, 30).Draw(t, "limit"))
		Colour(context.Background(), files)
		var joined strings.Builder
		for _, file := range files {
			for _, line := range file.Lines {
				joined.WriteString(line.Text + "\n")
				covered := 1
				for _, span := range line.Spans {
					covered += span.Length
				}
				if line.Spans != nil && covered != len(line.Text) {
					t.Fatalf("the spans of %q are %v", line.Text, line.Spans)
				}
			}
			joined.WriteString(file.Rest)
		}
		if joined.String() != text {
			t.Fatalf("the lines make %q", joined.String())
		}
	})
}

func TestColoursFollowTheFilesName(t *testing.T) {
	files := Parse(sample, 100)
	Colour(t.Context(), files)
	if got, want := files[0].Lines[6].Spans, []Span{{5, "k"}, {5, ""}, {3, "s"}, {1, ""}, {4, "c"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestColouringStopsInTime(t *testing.T) {
	file := "diff --git a/a.cpp b/a.cpp\n@@ -0,0 +1,5000 @@\n" + strings.Repeat("+"+strings.Repeat("a * ", 20)+"\n", 5000)
	files := Parse(strings.Repeat(file, 4), 30000)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	start := time.Now()
	if Colour(ctx, files); time.Since(start) > 3*time.Second {
		t.Errorf("it took %v", time.Since(start))
	}
	if last := files[3].Lines[5001]; last.Spans != nil {
		t.Error("the last line was coloured")
	}
}
