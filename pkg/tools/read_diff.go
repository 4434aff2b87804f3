package tools

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/patch"
	"github.com/repoward/repoward/pkg/result"
)

// partOf returns the hundred items that the cursor points into, so that one
// call checks a bounded number of files.
func partOf[T any](report *Report, env *Env, items []T, noun string) []T {
	size := env.fullPage().Size
	first, last := min((env.Page-1)*size, len(items)), min(env.Page*size, len(items))
	if report.More = last < len(items); len(items) > size {
		report.note("This part has %ss %d-%d of %d.", noun, first+1, last, len(items))
	}
	return items[first:last]
}

// leadingMark is a byte order mark after a diff's sign, which is where a file's own appears.
var leadingMark = regexp.MustCompile(`\n[ +-]\x{FEFF}`)

func (a *getPull) diff(ctx context.Context, report *Report, env *Env, p pullParts) {
	report.listing = fmt.Sprint(p.pull.HeadSHA(), p.pull.Base.Ref, len(p.files))
	files := partOf(report, env, a.readableFiles(report, env, p.files), "file")
	commits := patch.PullCommits(ctx, env.Repo.Repo, p.pull, p.pull.HeadSHA())
	patches := make([]*patch.Patch, len(files))
	for i, file := range files {
		patches[i] = patch.Of(env.Repo.Repo, file, commits)
	}
	env.reader().Redactor().Redact(ctx, patches)

	var shown strings.Builder
	missing, withheld := 0, 0
	diffs := make([]*result.Diff, len(files))
	for i, file := range files {
		text := patches[i].String()
		shown.WriteString(text)
		diffs[i] = &result.Diff{Change: changeValue(file), Patch: text, Partial: patches[i].Withheld > 0}
		item := report.add(fromHead(p.pull)).holds(result.Item{Diff: diffs[i]}).quote(oneName, describeChange(file)).say("\n").quote(redacted, text)
		item.secrets, withheld = patches[i].Secrets, withheld+patches[i].Withheld
		if file.LacksPatch() {
			missing++
			item.say("(no diff: binary, empty or too large)\n")
		}
	}
	if missing > 0 {
		report.note("Partial: GitHub gives no diff for %s; read them with github_get_file at the head.", inspect.Count(missing, "file"))
	}
	if withheld > 0 {
		report.missing("Partial: %s not shown, which %s.", inspect.Count(withheld, "hunk"), patch.WhyWithheld)
	}
	report.forData = func(ctx context.Context) { addHeaders(ctx, report, env, p.pull, diffs) }
	noteInvisible(report, leadingMark.ReplaceAllString(shown.String(), ""))
}
