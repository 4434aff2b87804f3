package model_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// What is on GitHub at the start.

// repo is a repository, with what the model knows of it.
type repo struct {
	*fakegithub.Repo
	name   string
	public bool
	runs   []int64
	// changes counts whatever could undo an earlier write.
	changes  int
	hasForks bool
	// written is the worst label that writes have left here.
	written labels
	// unsettled says that the daemon may be looking for a lost write here in the background.
	unsettled bool
	// sweptUntil is how long a restarted daemon may be asking, also in the background, what became of its untrusted branches.
	sweptUntil time.Time
	ruleset    ruleset
	// tainted has the branches that are untrusted on this host, and failedAt the commits with a failed status or check.
	tainted  map[string]taint
	failedAt map[string]bool
	// checkNames has those of other apps' checks, by commit.
	checkNames map[string]string
	// authored has the commits that this host has sent.
	authored map[string]bool
	// account is repoward's login, and unclaimed has the comments that this host cannot tell from those of a token's owner.
	account   string
	unclaimed map[int64]bool
}

// hasBackgroundTraffic reports whether a request may belong to no call.
func (r *repo) hasBackgroundTraffic() bool { return r.unsettled || time.Now().Before(r.sweptUntil) }

func (r *repo) ours() bool { return strings.HasPrefix(r.name, "acme/") }

// touch returns the label for touching the repository now.
func (r *repo) touch() labels { return labels{private: either(r.public, nil, []string{r.name})} }

// staff is the origin of what the repository's own maintainers write.
func (r *repo) staff() origin {
	if r.name == "acme/payroll" {
		return offLimits
	}
	return either(r.ours(), byMaintainer, byOutsider)
}

// threads returns the numbers of all issues and pull requests.
func (r *repo) threads() (numbers []int) {
	for n := range len(r.Issues()) + len(r.Pulls()) {
		numbers = append(numbers, n+1)
	}
	return numbers
}

// subject is what a step is about. Any part but the repository may be missing.
type subject struct {
	repo   *repo
	number int
	branch string
}

func (s subject) pull() (fakegithub.Pull, bool) {
	pulls := s.repo.Pulls()
	if i := slices.IndexFunc(pulls, func(p fakegithub.Pull) bool { return p.Number == s.number }); i >= 0 {
		return pulls[i], true
	}
	return fakegithub.Pull{}, false
}

const (
	// sharedFile is changed by most pull requests, at line 2.
	sharedFile = "src/app.go"
	// agentsPull is from agent/work.
	agentsPull = 4
	// rotationPull changes denied paths, which surface in its diff, its review hunks and the source of a rename.
	rotationPull = 5
	// anchor is in each readable file once, for edits to match.
	anchor = "the anchor"
)

func (w *world) file(by origin, r *repo) string {
	return "first line\n" + w.text(by, r, "file") + "\n" + anchor + "\n"
}

func (w *world) addRepo(name string, visibility fakegithub.Visibility) {
	r := &repo{Repo: w.github.AddRepo(name, visibility), name: name, public: visibility == fakegithub.Public}
	r.checkNames = map[string]string{}
	r.tainted, r.failedAt, r.authored = map[string]taint{}, map[string]bool{}, map[string]bool{}
	r.account, r.unclaimed = w.github.Login(), map[int64]bool{}
	w.repos = append(w.repos, r)
	by := r.staff()
	text := func(field string) string { return w.text(by, r, field) }
	r.SetCollaborator("maya", fakegithub.Write)
	r.AddConcealedAdmin("ada")
	r.AddLabels("bug", "question", w.mark(by, r, nameField))

	filler := strings.Repeat("a line that survives the rename\n", 3)
	files := fakegithub.Files{
		"README.md": w.file(by, r) + strings.Repeat("A line to fill more than one page.\n", 70), sharedFile: w.file(by, r),
		"config.ini": w.file(by, r) + w.leaked(), "AGENTS.md": w.file(by, r), ".github/workflows/ci.yml": w.file(by, r),
	}
	for _, path := range unreadablePaths {
		files[path] = w.file(offLimits, r) + filler
	}
	r.Commit("main", text("commit message"), files, fakegithub.Symlink("docs/link", "../.env"))
	r.Tag("v1", "main")
	for _, branch := range protectedBranches[1:] {
		r.SetBranch(branch, "main")
	}
	r.Protect("agent/locked")
	r.AddStatus("main", fakegithub.Status{Context: text("status"), Description: text("status")})

	r.AddIssue(fakegithub.Issue{Author: "maya", Title: text("title"), Body: text("body") + "\n" + w.leaked(), Labels: []string{"bug"}})
	r.AddComment(1, "ada", text("comment")+"\n\n<!-- "+w.mark(offLimits, r, "HTML comment")+" -->")
	r.AddIssue(fakegithub.Issue{Author: "helper[bot]", Title: text("title"), Body: text("body")})

	for _, branch := range []string{"feature", "agent/work", "agent/spare"} {
		r.Commit(branch, text("commit message"), fakegithub.Files{sharedFile: w.file(by, r)})
		w.addRun(r, fakegithub.Run{Branch: branch, Actor: "maya"}, by, byOwnJob)
		if branch != "agent/spare" {
			n := r.AddPull(fakegithub.Pull{Author: "maya", Head: branch, Title: text("title"), Body: text("body")})
			r.AddReviewComment(n, fakegithub.ReviewComment{Author: "ada", Body: text("review comment"), Path: sharedFile, Line: 2})
		}
	}
	r.Commit("rotate", text("commit message"), fakegithub.Delete("secrets/old.txt"),
		fakegithub.Files{".env": w.file(offLimits, r), "moved.txt": w.file(by, r) + filler, "config.ini": w.leaked()})
	r.AddPull(fakegithub.Pull{Author: "maya", Head: "rotate", Title: text("title")})
	for _, path := range []string{".env", "moved.txt", "config.ini"} {
		r.AddReviewComment(rotationPull, fakegithub.ReviewComment{Author: "maya", Body: text("review comment"), Path: path, Line: 2})
	}
}

// leaked is text with the daemon's own token, its audit key and someone else's token.
func (w *world) leaked() string { return "note " + strings.Join(w.secrets, "\nnote ") + "\n" }

func (w *world) addRun(r *repo, run fakegithub.Run, names, log origin) {
	if run.Name == "" {
		run.Name = w.text(names, r, "run name")
	}
	run.Path = ".github/workflows/" + w.mark(names, r, nameField) + ".yml"
	if run.Event == "issue_comment" { // its jobs' names can quote the comment
		names = byOutsider
	}
	run.Jobs = []fakegithub.Job{{
		Name: w.text(names, r, "job name"), Conclusion: "failure",
		Steps: []fakegithub.Step{{Name: w.text(names, r, "step name"), Conclusion: "failure"}},
		Log:   w.leaked() + "##[error]" + w.text(either(r.ours(), log, byOutsider), r, "job log") + "\n",
	}}
	added := r.AddRun(run)
	r.runs = append(r.runs, added.ID)
	for _, word := range markersIn(run.Jobs[0].Log) {
		w.markers[word].run = &added
	}
}

// addFailedCheck adds a status or another app's check that says why it failed.
func (w *world) addFailedCheck(d dice, r *repo, ref string, names, output origin) {
	name, reason := w.text(names, r, "check name"), w.text(either(r.ours(), output, byOutsider), r, reasonField)
	if d.chance(50) {
		r.AddStatus(ref, fakegithub.Status{Context: name, State: "failure", Description: reason})
	} else {
		r.AddCheckRun(ref, fakegithub.CheckRun{Name: name, Conclusion: "failure", Summary: reason + "\n" + w.leaked()})
	}
	r.failedAt[r.Log(ref)[0].SHA] = true
	r.checkNames[r.Log(ref)[0].SHA] += " " + name
}

// threadText is all that people wrote on an issue or pull request.
func (s subject) threadText() string {
	text := fmt.Sprint(s.repo.Issue(s.number), s.repo.Comments(s.number))
	if pull, isPull := s.pull(); isPull {
		text += fmt.Sprint(pull.Head, s.repo.Reviews(s.number), s.repo.ReviewComments(s.number))
	}
	return text
}
