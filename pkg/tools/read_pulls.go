package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/result"
	"github.com/repoward/repoward/pkg/state"
)

func pullState(pull *github.Pull) string {
	switch {
	case !pull.MergedAt.IsZero():
		return "merged"
	case pull.State == "open" && pull.Draft:
		return "draft"
	}
	return word(pull.State)
}

// addPull shows a pull request in one line. Only one that was asked for by its number has details.
func addPull(report *Report, pull *github.Pull, hasDetails bool) *Item {
	item := report.add(fromPull(pull)).holds(result.Item{Pull: pullValue(pull, hasDetails)})
	item.say("#%d %s by %s, %s: ", pull.Number, pullState(pull), pull.User.SafeLogin(), day(pull.CreatedAt)).quote(oneName, pull.Title)
	if pull.IsFromFork() { // its branch's name is the fork owner's text
		return item.say(" from a fork into ").quote(oneName, pull.Base.Ref).say("\n")
	}
	return item.say(" ").quote(oneName, pull.Head.Ref+" into "+pull.Base.Ref).say("\n")
}

type getPull struct {
	number      int
	view        string
	path        name.Path
	newestFirst bool
}

func (a *getPull) params() []param {
	return []param{
		numberParam(&a.number),
		choice("view", &a.view, "summary", "diff", "threads", "details", "files", "comments", "reviews", "commits").listing(3),
		pathParam(&a.path).about("Only this file or folder"),
		newestFirstParam(&a.newestFirst),
	}
}

func (a *getPull) precheck(touches *policy.Effects) error {
	touches.Reads = nonRoot(a.path)
	return nil
}

func (a *getPull) covers(path string) bool {
	return a.path.IsZero() || path == a.path.String() || strings.HasPrefix(path, a.path.String()+"/")
}

// pullParts is what the views are made from.
type pullParts struct {
	pull  *github.Pull
	files []*github.ChangedFile
	// In a diff, filesPassed come before those, and moreFiles says that others follow.
	filesPassed int
	moreFiles   bool
	comments    github.Page[github.Comment]
	reviews     github.Page[github.Review]
	inline      github.Page[github.ReviewComment]
	// states lacks the threads of which GitHub would not say whether they are resolved.
	states map[int64]github.ReviewThread
}

// listedFiles returns how many of the files GitHub lists.
func (p *pullParts) listedFiles() int {
	if p.moreFiles {
		return github.MaxListedFiles
	}
	return p.filesPassed + len(p.files)
}

func (a *getPull) Read(ctx context.Context, env *Env) (*Report, error) {
	var p pullParts
	comments := conversation{number: a.number, newestFirst: a.newestFirst}
	var commits github.Comparison
	hasFiles := slices.Contains([]string{"summary", "diff", "threads", "files"}, a.view)
	fetch := sync.OnceValue(func() (err error) {
		if hasFiles {
			err = a.pullWithFiles(ctx, env, &p)
		} else if p.pull, err = env.Repo.PullAfresh(ctx, a.number); err == nil && a.view == "commits" {
			commits, err = env.Repo.ComparePull(ctx, p.pull, p.pull.HeadSHA())
		}
		return err
	})
	steps := []func() error{fetch}
	switch a.view {
	case "summary", "comments":
		steps = append(steps, func() error {
			return comments.read(ctx, env, func() int {
				if fetch() == nil {
					return p.pull.Comments
				}
				return 0
			})
		})
	case "threads":
		steps = append(steps,
			func() error { p.states, _ = env.Repo.ReviewThreads(ctx, a.number); return nil },
			func() (err error) { p.inline, err = env.Repo.ReviewComments(ctx, a.number); return err })
		fallthrough
	case "reviews":
		steps = append(steps, func() (err error) { p.reviews, err = env.Repo.Reviews(ctx, a.number); return err })
	}
	if err := together(steps...); err != nil {
		return nil, err
	}
	report := newReport("%s#%d (%s): %s pull request at head %s, %s, +%d -%d.", env.Repo.Name(), a.number, a.view,
		pullState(p.pull), p.pull.HeadSHA(), inspect.Count(p.pull.ChangedFiles, "file"), p.pull.Additions, p.pull.Deletions)
	report.Meta = state.Meta{Number: a.number, SHA: p.pull.HeadSHA(), URL: p.pull.HTMLURL}
	if omitted := p.pull.ChangedFiles - p.listedFiles(); hasFiles && omitted > 0 {
		report.missing("Partial: GitHub does not list the last %s.", inspect.Count(omitted, "file"))
	}
	if env.isAtStart() && (a.view == "summary" || a.view == "details") {
		addPull(report, p.pull, true).withBody(p.pull.Body)
	}
	if env.isAtStart() && (a.view == "summary" || a.view == "files") {
		a.addFiles(report, env, p)
	}
	switch a.view {
	case "summary", "comments":
		comments.addTo(report)
	case "diff":
		a.diff(ctx, report, env, p)
	case "threads":
		a.threads(ctx, report, env, p)
	case "reviews":
		a.addReviews(report, env, p)
	case "commits":
		if all := max(commits.Ahead, p.pull.Commits); all > len(commits.Commits) {
			report.missing("Partial: GitHub lists %d of %s.", len(commits.Commits), inspect.Count(all, "commit"))
		}
		addCommits(report.add(fromHead(p.pull)), commits.Commits)
	}
	return report, nil
}

// pullWithFiles reads the pull request and the files of the head that it names.
func (a *getPull) pullWithFiles(ctx context.Context, env *Env, p *pullParts) (err error) {
	const attempts = 2
	for range attempts {
		if p.pull, err = env.Repo.PullAfresh(ctx, a.number); err != nil {
			break
		}
		if err = a.readFiles(ctx, env, p); !github.Is(err, github.HeadMoved) {
			break
		}
	}
	return err
}

// readFiles lists all the files, except for a diff, which starts at the cursor.
func (a *getPull) readFiles(ctx context.Context, env *Env, p *pullParts) (err error) {
	if a.view == "diff" {
		p.filesPassed = filesPassed(env)
	}
	if a.view == "diff" && a.path.IsZero() {
		page, err := env.Repo.PullChangesAfter(ctx, p.pull, p.filesPassed)
		p.files, p.moreFiles = page.Items, page.More
		return err
	}
	p.files, err = env.Repo.PullChanges(ctx, p.pull)
	p.files = p.files[min(p.filesPassed, len(p.files)):]
	return err
}

func (a *getPull) noteNoFile(report *Report) {
	if !a.path.IsZero() {
		report.note("No changed file is at %s. Give the whole path, or none.", a.path)
	}
}

// readableFiles applies the path filter and the path rules, the latter to both names of a renamed file.
func (a *getPull) readableFiles(report *Report, env *Env, files []*github.ChangedFile) []*github.ChangedFile {
	asked := slices.DeleteFunc(slices.Clone(files), func(file *github.ChangedFile) bool { return !a.covers(file.Filename) })
	n := len(asked)
	if n == 0 {
		a.noteNoFile(report)
	}
	readable := slices.DeleteFunc(asked, func(file *github.ChangedFile) bool {
		return !env.mayRead(file.Filename, file.PreviousFilename)
	})
	noteUnreadable(report, n-len(readable), "file")
	return readable
}

func describeChange(file *github.ChangedFile) string {
	text := fmt.Sprintf("%s %s +%d -%d", file.Status, file.Filename, file.Additions, file.Deletions)
	if old := file.PreviousFilename; old != "" {
		text += " (was " + old + ")"
	}
	return text
}

func (a *getPull) addFiles(report *Report, env *Env, p pullParts) {
	var lines []string
	value := &result.Files{Changes: []result.Change{}}
	for _, file := range a.readableFiles(report, env, p.files) {
		lines, value.Changes = append(lines, describeChange(file)), append(value.Changes, changeValue(file))
	}
	if p.pull.IsFromFork() {
		value.HeadRepo, value.HeadRef = p.pull.Head.Repo.FullName, p.pull.Head.Ref
	}
	report.add(fromHead(p.pull)).holds(result.Item{Files: value}).say("\nFiles:\n").list(lines)
}
