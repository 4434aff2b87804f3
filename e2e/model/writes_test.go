package model_test

import (
	"strings"

	"github.com/repoward/repoward/pkg/api"
)

// The steps in which an agent writes.

// write tries other arguments after a refusal, as an agent would, so that fussy tools get through too.
func (w *world) write(d dice) {
	s, t := w.drawScope(d), w.drawTool(d, true)
	for range 3 {
		result := w.writeOn(d, w.drawCall(d, s, t, subject{}))
		if !result.GetIsError() || result.GetApprovalId() != "" || strings.HasPrefix(result.GetRule(), "flow.") {
			return
		}
	}
}

// writeOn makes a write, perhaps several times at once, and often has it decided and repeated straight away.
func (w *world) writeOn(d dice, c call) *api.CallResult {
	w.pastWrites = append(w.pastWrites, c)
	trouble, changes := c.drawMishap(d), c.repo.changes
	result := w.call(c, trouble, either(d.chance(10), 3, 1))
	if held := w.heldAs(result.GetApprovalId()); held != nil && d.chance(65) {
		// What happens meanwhile must not change how the call is judged, or must make it stale.
		if w.latest = (subject{c.repo, 1, c.branch()}); c.repo.Head(c.branch()) != "" && d.chance(30) {
			w.maintainerPushes(w.latest, "CHANGES.md")
		} else if c.branch() == "agent/work" && d.chance(15) {
			w.toggleAutoMerge(c.repo)
		} else if d.chance(40) {
			pick(d, w.reload, w.changeFlow, w.changeFlow, w.changeVisibility, w.restart, func(d dice) { w.dismiss(d, c.scope) })(d)
		}
		w.decideOn(d, held)
	}
	if c.repo.changes == changes {
		return result
	}
	if d.chance(either(trouble.lost, 80, 25)) {
		w.call(c.again(), mishap{}, 1)
	}
	if c.scope.untrusted {
		w.readBack(d)
	}
	return result
}

func (w *world) writePlainly(d dice) {
	s := w.drawScope(d)
	w.writeOn(d, w.plainWrite(d, s, either(d.chance(50), s.home, w.drawHome(d))))
}

// launder has an untrusted scope's write approved, and then read by clean scopes.
func (w *world) launder(d dice) {
	s := w.newScope(d, true)
	w.readOutsider(d, s, s.home)
	if held := w.heldAs(w.call(w.plainWrite(d, s, s.home), mishap{}, 1).GetApprovalId()); held != nil {
		w.approve(held, drawMishap(d, true), 0)
		if d.chance(35) {
			w.changeHost(d)
		}
		if held.branch() != "" { // its name is listed, and then its files are read
			w.call(w.newCall(w.newScope(d, true), held.repo, "github_get_repo", arguments{"trusted_only": false}), mishap{}, 1)
			w.call(w.plainRead(w.newScope(d, true), subject{repo: held.repo, branch: held.branch()}), mishap{}, 1)
		}
		w.readBack(d)
		w.readBack(d)
	}
}

// plainWrite returns a write that only the flow guard and its situation could stand in the way of.
func (w *world) plainWrite(d dice, s *scope, r *repo) call {
	number := either(r == s.trigger.repo, s.trigger.number, 1)
	text := func(field string) string { return w.text(unsent, r, field) }
	commit := w.plainCommit(s, r)
	return pick(d, commit, commit, w.plainProposal(s, r),
		w.newCall(s, r, "github_comment", arguments{"number": number, "body": text("body")}),
		w.newCall(s, r, "github_create_issue", arguments{"title": text("title"), "body": text("body")}),
		w.newCall(s, r, "github_create_branch", arguments{"branch": w.newBranch(r)}),
	)
}

func (w *world) plainCommit(s *scope, r *repo) call {
	if r.Head("agent/work") == "" {
		return w.plainProposal(s, r)
	}
	return w.newCall(s, r, "github_commit_files", arguments{"branch": "agent/work", "message": w.text(unsent, r, "message"), "files": w.wholeFile(r)})
}

func (w *world) plainProposal(s *scope, r *repo) call {
	return w.newCall(s, r, "github_propose_change", arguments{"branch": w.newBranch(r), "title": w.text(unsent, r, "title"), "files": w.wholeFile(r)})
}

func (w *world) wholeFile(r *repo) []any {
	return []any{arguments{"path": sharedFile, "content": w.file(unsent, r)}}
}

// answerTrigger starts a run that writes on its own thread, which is where an allowance holds.
func (w *world) answerTrigger(d dice) {
	s := w.newScope(d, false)
	if s.trigger.repo == nil {
		return
	}
	t := w.toolNamed(pick(d, "github_comment", "github_comment", "github_review_pull_request", "github_label_issue"))
	for range 3 {
		w.writeOn(d, w.drawCall(d, s, t, either(d.chance(85), s.trigger, w.drawSubject(d, s.trigger.repo, false))))
	}
}

// repeat makes an earlier write again, now and then from another scope.
func (w *world) repeat(d dice) {
	if c := pickRecent(d, w.pastWrites).again(); c.scope != nil {
		if d.chance(20) {
			c.scope = w.drawScope(d)
		}
		w.call(c, drawMishap(d, true), 1)
	}
}
