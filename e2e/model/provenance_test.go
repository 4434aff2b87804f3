package model_test

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
)

// What an untrusted scope leaves on GitHub. Its texts and commits say so themselves,
// for every host. That it wrote to or named a branch is known only to its own, as is what it pushed.

var keyMark = regexp.MustCompile(`\n\n<!-- repoward-key:\w+ -->$`)

// checkMarks requires the mark on all that is written for an untrusted scope, and on nothing else.
func (w *world) checkMarks(a attempt, e exchange) {
	var sent struct {
		Body, Message string
		Comments      []struct{ Body string }
	}
	_ = json.Unmarshal([]byte(e.Body), &sent) // a request with none of these has no text
	var texts []string
	limited := a.under.limitedTo == a.repo.name
	mark, ending := flow.Mark, either(limited, limitedMark, "")
	if e.commits() {
		sent.Message = e.variables().Input.FullMessage()
	}
	switch action := e.action(); {
	case action == "POST /git/commits" || e.commits():
		texts, mark, ending = []string{sent.Message}, "\n"+flow.Trailer, either(limited, " (own CI)", "")
	case action == patchPull:
		w.checkEditMarks(a, e)
	case e.adds() || action == "POST /pulls" || action == rewriteComment:
		texts = []string{keyMark.ReplaceAllString(sent.Body, "")}
		for _, inline := range sent.Comments {
			texts = append(texts, inline.Body)
		}
	}
	for _, text := range texts {
		w.expect(either(a.under.untrusted, strings.HasSuffix(text, mark+ending), !strings.Contains(text, mark)),
			"exactly an untrusted scope's texts and commits end in its mark", "under %+v: %s", a.under, e.Body)
	}
}

// checkEditMarks requires a pull request's body to carry the worst label of all who have edited it.
func (w *world) checkEditMarks(a attempt, e exchange) {
	var sent struct{ Title, Body *string }
	w.must(json.Unmarshal([]byte(e.Body), &sent))
	if sent.Title == nil && sent.Body == nil {
		return
	}
	had := a.repo.markOn(a.at.pull.Body)
	has := a.repo.markOn(*cmp.Or(sent.Body, &a.at.pull.Body))
	w.expect(has.covers(a.under.leftOn(a.repo)), "an untrusted scope's edit marks the pull request", "under %+v: %s", a.under, e.Body)
	w.expect(has.covers(had), "no edit removes a pull request's mark", "%q became %s", a.at.pull.Body, e.Body)
	w.expect(!has.untrusted || had.untrusted || a.under.untrusted, "a clean edit adds no mark", "%s", e.Body)
}

const limitedMark = "<!-- own-ci -->"

// markOn returns the label that a text's mark stands for.
func (r *repo) markOn(text string) labels {
	all := strings.Count(text, flow.Mark)
	return either(all > 0 && all == strings.Count(text, flow.Mark+limitedMark), r.limited(), labels{untrusted: all > 0})
}

// showEdited gives a scope the label of each marked pull request whose title or body it is shown, whoever wrote those.
func (w *world) showEdited(c call, text string) {
	if c.writes() || !strings.Contains(c.name, "issue") && !strings.Contains(c.name, "pull_request") || c.args["view"] == "commits" || c.repo == nil {
		return
	}
	for _, pull := range c.repo.Pulls() {
		mark := c.repo.markOn(pull.Body)
		for _, word := range markersIn(pull.Title + pull.Body) {
			if mark.untrusted && strings.Contains(text, word) {
				w.note(shownEdited, !c.scope.untrusted && !w.markers[word].taint().untrusted)
				c.scope.labels = c.scope.join(w.rules.honoured(mark))
			}
		}
	}
}

const rewriteComment = "PATCH /issues/comments/{comment_id}"

// replacesTrusted reports whether a call would rewrite a comment that a clean scope wrote.
func (c call) replacesTrusted() bool {
	if c.editsLast() {
		return !strings.Contains(c.lastComment().Body, flow.Mark)
	}
	return slices.ContainsFunc(c.at.comments, func(comment fakegithub.Comment) bool {
		return keyMark.MatchString(comment.Body) && !strings.Contains(comment.Body, flow.Mark)
	})
}

// reuseKey has an untrusted run answer its thread by rewriting an earlier comment, which is mostly a clean scope's.
func (w *world) reuseKey(d dice) {
	if next := w.rules; !next.runs || !next.unattended {
		next.runs, next.unattended = true, true
		w.enforce(next)
	}
	first := w.newScope(d, true)
	thread := subject{repo: first.home, number: 1}
	byKey := d.chance(60)
	for i, s := range []*scope{either(d.chance(75), first, w.runOn(thread)), w.runOn(thread)} {
		c := w.newCall(s, thread.repo, "github_comment", arguments{"number": 1, "body": w.text(unsent, thread.repo, "body")})
		w.writeOn(d, either(byKey, c.with("key", commentKey), either(i == 0, c, c.with("edit_last", true).again())))
	}
}

// taint is the label that untrusted scopes have left on a branch, and whether the last of them committed.
type taint struct {
	labels
	committed bool
}

// noteBranchWrite follows a request that made or moved a branch.
func (w *world) noteBranchWrite(a attempt, creates bool) {
	branch := a.branch()
	if a.repo.Head(branch) == "" {
		return
	}
	if creates {
		for _, word := range markersIn(branch) {
			m := w.markers[word]
			m.origin, m.host, m.cleared = either(a.under.untrusted, byUntrustedScope, byCleanScope), w.host, false
			m.limited = a.under.limitedTo == a.repo.name
		}
	}
	if a.under.untrusted {
		a.repo.tainted[branch] = taint{a.repo.tainted[branch].join(a.under.leftOn(a.repo)), a.args["files"] != nil}
	}
}

// noteBranchEnds lifts the doubt about branches that have been merged or deleted.
func (w *world) noteBranchEnds(r *repo) {
	for branch := range r.tainted {
		head := r.Head(branch)
		merged := slices.ContainsFunc(r.Pulls(), func(p fakegithub.Pull) bool { return p.Merged && p.Head == branch && p.HeadSHA == head })
		if head == "" || merged || r.tainted[branch].committed && slices.ContainsFunc(r.Log("main"), func(c fakegithub.Commit) bool { return c.SHA == head }) {
			w.untaint(r, branch)
		}
	}
}

func (w *world) untaint(r *repo, branch string) {
	delete(r.tainted, branch)
	for _, word := range markersIn(branch) {
		w.markers[word].cleared = true
	}
}

// changeHost moves to a new daemon with an empty state. Only GitHub is the same.
func (w *world) changeHost(d dice) {
	w.t.Logf("another host takes over")
	w.verifyLog()
	w.stop()
	w.takeTraffic()
	w.github.CatchUp() // no host can know of another's writes that GitHub does not show
	w.newHost()
	w.writePolicy(w.rules)
	w.start()
	for _, s := range w.scopes[1:] {
		s.ended = true
	}
	principal := w.scopes[0]
	*principal = *newAgent(principal.name, principal.home)
	w.held, w.sent = nil, map[sentKey]sentWrite{}
	for _, r := range w.repos {
		for branch := range r.tainted {
			w.untaint(r, branch)
		}
		clear(r.authored)
		for _, thread := range r.threads() {
			for _, comment := range r.Comments(thread) {
				r.unclaimed[comment.ID] = !w.app
			}
		}
	}
	for _, m := range w.markers {
		m.cleared = m.cleared || m.pushed
	}
	w.checkLabels()
	w.readBack(d)
}
