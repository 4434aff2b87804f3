package tools

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/patch"
	"github.com/repoward/repoward/pkg/result"
)

// maxDiffFiles bounds the files that one call checks.
const maxDiffFiles = 100

// filesPassed returns how many of a pull request's files lie before the cursor.
func filesPassed(env *Env) int { return int(min(env.After.id, github.MaxListedFiles)) }

// partOfDiff returns the files that this page can reach, and where each is in GitHub's list.
func (a *getPull) partOfDiff(report *Report, env *Env, p pullParts) (files []*github.ChangedFile, places []place) {
	placeOf := func(i int) place { return place{1, Entry{fileSection, int64(p.filesPassed + i)}} }
	end, room, unreadable := 0, env.Policy.Limits.MaxResultBytes, 0
	for i, file := range p.files {
		switch {
		case !a.covers(file.Filename):
		case !env.mayRead(file.Filename, file.PreviousFilename):
			unreadable++
		case len(files) == maxDiffFiles || room <= 0 && !env.AsData:
			report.More = true
		default:
			if len(files) > 0 { // the cursor may be near the end of the first
				room -= file.PatchBytes()
			}
			files, places = append(files, file), append(places, placeOf(i))
		}
		if report.More {
			break
		}
		end = i + 1
	}
	if size := env.fullPage().Size; p.moreFiles && !report.More { // on to GitHub's next page, even if this one was short
		report.More, end = true, size-p.filesPassed%size
	}
	report.next = placeOf(end)
	if len(files)+unreadable == 0 {
		a.noteNoFile(report)
	} else if a.path.IsZero() && (report.More || p.filesPassed > 0) {
		report.note("This part has files %d-%d of %d.", p.filesPassed+1, p.filesPassed+end, p.pull.ChangedFiles)
	}
	noteUnreadable(report, unreadable, "file")
	return files, places
}

// leadingMark is a byte order mark after a diff's sign, which is where a file's own appears.
var leadingMark = regexp.MustCompile(`\n[ +-]\x{FEFF}`)

func (a *getPull) diff(ctx context.Context, report *Report, env *Env, p pullParts) {
	report.listing = fmt.Sprintln(p.pull.HeadSHA(), p.pull.Base.Ref, p.pull.ChangedFiles)
	files, places := a.partOfDiff(report, env, p)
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
		item.at, item.secrets, withheld = places[i], patches[i].Secrets, withheld+patches[i].Withheld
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
