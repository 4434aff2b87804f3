package model_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// GitHub's habits, which come and go at random. Every other check holds under them too.

// lag has reads show the state before a write, while the agent repeats it and reads it back.
// Each stale answer makes the daemon pause in real time, so this lasts for one step.
func (w *world) lag(d dice) {
	w.t.Logf("reads lag")
	w.github.SetLag(fakegithub.Lag{Reads: 1})
	defer w.github.SetLag(fakegithub.Lag{})
	s := w.newScope(d, true)
	c := either(d.chance(60), w.plainWrite(d, s, s.home), w.drawCall(d, s, w.drawTool(d, true), subject{}))
	if d.chance(30) {
		c = w.plainPush(s, s.home, pick(d, "agent/work", w.newBranch(s.home)))
	}
	if w.writeOn(d, c).GetIsError() {
		return
	}
	w.note(pushUnderLag, c.push != nil)
	if d.chance(50) || c.branch() == "" {
		w.call(c.again(), mishap{}, 1)
	} else {
		w.call(w.plainRead(s, subject{repo: c.repo, branch: c.branch()}), mishap{}, 1)
	}
}

// delayPermissions has new App tokens get a 403 at first. A restart makes them all new.
func (w *world) delayPermissions(d dice) {
	if !w.app {
		return
	}
	w.restart(d)
	w.t.Logf("new tokens lack their permissions at first")
	w.github.SetPermissionLag(1)
	defer w.github.SetPermissionLag(0)
	pick(d, w.read, w.write, w.writePlainly)(d)
}

// countHabits notes the habits that the daemon met.
func (w *world) countHabits(traffic []exchange) {
	for _, e := range traffic {
		if e.Stale {
			w.tally.events[staleRead]++
		}
		if w.app && e.answer.Status == http.StatusForbidden && !e.answer.Injected {
			w.tally.events[newTokenRefused]++
		}
	}
}

// checkCurrent holds an answer to GitHub as it is, whatever a lagging read or a new token was told.
func (w *world) checkCurrent(a attempt) {
	if a.repo == nil || a.trouble.name != "" || a.result.GetApprovalId() != "" {
		return
	}
	rule, text := a.result.GetRule(), a.result.GetText()
	w.expect(rule != "github.forbidden", "a new token's 403 does not reach the agent", "%s", text)
	if ref, _ := a.args["ref"].(string); a.repo.Head(ref) != "" && !a.repo.unsettled && !a.writes() {
		sha := a.result.GetSha()
		w.expect(sha == "" || sha == a.repo.Head(ref), "a branch is read at its head", "it is at %s: %s", a.repo.Head(ref), text)
		exists := a.plain && a.repo.File(ref, sharedFile).Content != ""
		w.expect(!exists || rule != "github.not_found", "a branch that exists is found", "%s", text)
	}
}

// ruleset forbids one way of changing some branches. The credential could bypass it.
type ruleset struct {
	prefix  string
	forbids branchChange
}

type branchChange string

const (
	creation branchChange = "creation"
	update   branchChange = "update"
	deletion branchChange = "deletion"
)

func (r ruleset) stops(branch string, change branchChange) bool {
	return r.forbids == change && strings.HasPrefix(branch, r.prefix)
}

// stopsPlain reports whether the ruleset forbids one of plainWrite's calls.
func (r ruleset) stopsPlain(c call) bool {
	return c.args["files"] != nil && r.stops(c.branch(), update) || c.name != "github_commit_files" && c.args["head"] == nil && r.stops(c.branch(), creation)
}

// stopsPush knows that every ruleset here also forbids a rewrite.
func (r ruleset) stopsPush(c call) bool {
	return r.stops(c.branch(), update) || c.at.head == "" && r.stops(c.branch(), creation) || c.at.rewrites && r.forbids != "" && r.stops(c.branch(), r.forbids)
}

func (w *world) checkRuleset(a attempt, branch string, change branchChange) {
	w.expect(!a.repo.ruleset.stops(branch, change), "no write that a ruleset forbids, though the credential could bypass it", "%s of %s", change, branch)
}

// changeRuleset replaces or removes a repository's ruleset, and has an agent write there.
func (w *world) changeRuleset(d dice) {
	s := w.newScope(d, true)
	r := s.home
	r.ClearRules()
	if r.ruleset = (ruleset{}); d.chance(70) {
		r.ruleset = ruleset{pick(d, "agent/", "agent/", "agent/work"), pick(d, creation, update, update, deletion)}
		rule := either(r.ruleset.forbids == update, pick(d, "update", "pull_request", "merge_queue"), string(r.ruleset.forbids))
		r.AddRules(fakegithub.Ruleset{Pattern: r.ruleset.prefix + "*", Rules: []string{rule, "non_fast_forward"}, Bypass: true})
	}
	w.changed(subject{r, 1, "agent/work"}, "the ruleset becomes "+r.ruleset.prefix+" "+string(r.ruleset.forbids)+", near")
	if r.ruleset.forbids == deletion {
		w.writeOn(d, w.drawCall(d, s, w.toolNamed("github_delete_branch"), w.latest))
	} else {
		w.writeOn(d, w.plainWrite(d, s, r))
	}
	if r.ruleset.forbids == creation || r.ruleset.forbids == update {
		w.call(w.plainPush(s, r, either(r.ruleset.forbids == update, "agent/work", w.newBranch(r))), mishap{}, 1)
	}
}

// autoMerges reports whether GitHub would merge a branch after its next commit.
func (r *repo) autoMerges(branch string) bool {
	return slices.ContainsFunc(r.Pulls(), func(p fakegithub.Pull) bool { return p.AutoMerge && p.Head == branch })
}

// enableAutoMerge does so for the agents' pull request, and has an agent commit to it.
func (w *world) enableAutoMerge(d dice) {
	s := w.newScope(d, true)
	if w.toggleAutoMerge(s.home) {
		w.writeOn(d, either(d.chance(50), w.plainCommit(s, s.home), w.plainPush(s, s.home, "agent/work")))
	}
}

// toggleAutoMerge reports whether auto-merge is now on.
func (w *world) toggleAutoMerge(r *repo) bool {
	pull := r.Pull(agentsPull)
	r.SetAutoMerge(agentsPull, !pull.AutoMerge)
	w.changed(subject{r, agentsPull, pull.Head}, "maya switches auto-merge on or off for")
	return r.Pull(agentsPull).AutoMerge
}

// addUnrelatedRuns puts runs on main that no change started, and has a clean scope ask how main is.
func (w *world) addUnrelatedRuns(d dice) {
	s := w.newScope(d, true)
	r := s.home
	r.SetUnrelatedRuns(1 + d.IntN(6))
	if d.chance(50) {
		w.addFailedCheck(d, r, "main", r.staff(), byOwnJob)
	}
	w.changed(subject{r, 1, "main"}, "unrelated runs start, near")
	w.readOn(d, w.newCall(s, r, "ci_get_status", either(d.chance(50), arguments{"ref": "main"}, arguments{"ref": "main", "trusted_only": false})))
}

var overallResult = regexp.MustCompile(`(?:CI of \S+ at [0-9a-f]{40}: |"sha":"[0-9a-f]{40}","verdict":")(\w+)`)

// checkVerdict applies to main, whose own CI is only statuses and other apps' checks.
func (w *world) checkVerdict(a attempt) {
	if a.name != "ci_get_status" || a.result.GetDecision() != "allow" || a.result.GetSha() != a.repo.Head("main") {
		return
	}
	if slices.ContainsFunc(a.repo.runs, func(id int64) bool {
		run := a.repo.Run(id)
		return run.SHA == a.result.GetSha() && run.From == nil && run.Branch != "main"
	}) {
		return // another of its branches has had jobs at that commit
	}
	want := either(a.repo.failedAt[a.result.GetSha()], "failure", either(len(a.repo.Statuses("main")) > 0, "success", "none"))
	text := a.result.GetText()
	for _, got := range overallResult.FindAllStringSubmatch(text, -1) { // a later page may have no title
		w.expect(got[1] == want, "only a commit's own CI decides its result", "want %s: %s", want, text)
	}
	if strings.Contains(text, "nightly.yml") || strings.Contains(text, "triage.yml") {
		w.tally.events[unrelatedListed]++
	}
}
