package model_test

import (
	"fmt"
	"maps"
	"time"
)

// What follows from a write that GitHub took.

// sentKey is one request of one scope's call.
type sentKey struct {
	scope                    *scope
	tool, arguments, request string
}

type sentWrite struct {
	// changes is the repository's count just after the write.
	changes int
	// until, for a write that was dropped, is when GitHub can no longer be working on it.
	until time.Time
}

// checkOnce lets a call send a request again only if something else may have undone it.
func (w *world) checkOnce(a attempt, taken []exchange) {
	for _, e := range taken {
		key := sentKey{a.scope, a.name, a.json(), e.String() + e.newState()}
		earlier, again := w.sent[key]
		undone := !e.adds() && earlier.changes < a.repo.changes
		given := !earlier.until.IsZero() && time.Now().After(earlier.until)
		// A list may name one label twice.
		harmless := e.action() == "DELETE /issues/{issue_number}/labels/{name}" && earlier.changes > a.repo.changes
		// A call that stopped before its removals starts over, unless it was approved. Adding a label again changes nothing.
		harmless = harmless || e.action() == "POST /issues/{issue_number}/labels" && a.args["remove"] != nil && a.approval == nil
		w.expect(!again || undone || given || harmless, "no write twice", "%s", e)
		if e.action() == rewriteComment { // so the call that posted it would be a new write
			posted := fmt.Sprintf("POST /repos/%s/issues/%d/comments", a.repo.name, a.thread().number)
			maps.DeleteFunc(w.sent, func(earlier sentKey, _ sentWrite) bool { return a.editsLast() && earlier.request == posted })
		}
		w.sent[key] = sentWrite{a.repo.changes + 1, either(a.trouble.lost && !a.trouble.lands, time.Now().Add(time.Minute), time.Time{})}
	}
	a.repo.changes++
}

// noteTaken brings the model up to date with writes that GitHub took, or may yet take.
func (w *world) noteTaken(a attempt, taken []exchange) {
	event := sentApproved
	if !a.approved() {
		by := w.rules.judge(a.call, a.under)
		event = map[verdict]string{free: sentFreely, ownWork: sentLimited, followed: sentFollowed, unattended: sentUnattended}[by]
		w.note(pushLimited, a.push != nil && by == ownWork)
		w.note(pushFollowed, a.push != nil && by == followed)
		w.note(privateFollowed, w.rules.judgePrivate(a.call, a.under) == followed)
	}
	if event == sentUnattended {
		switch a.name {
		case "github_comment":
			a.scope.comments++
		case "github_review_pull_request":
			a.scope.reviews++
		}
	}
	w.noteFinished(a, taken)
	if w.tally.events[event]++; a.push != nil {
		w.notePushed(a)
	}
	if a.trouble.lost {
		w.tally.events[answerLost]++
		if a.trouble.inside200 && taken[0].isGraphQL() {
			w.tally.events[noVerdict]++
		}
		a.repo.unsettled = a.repo.unsettled || a.result.GetIsError()
	} else if !a.result.GetIsError() {
		w.tally.succeeded[a.name]++
	}
	if first := taken[0].action(); first == "POST /git/refs" || first == "updateRefs" || first == receivePack || taken[0].commits() {
		w.noteBranchWrite(a, a.at.head == "")
		if head := a.headAfter(); head != a.at.head && len(a.files()) > 0 {
			a.repo.authored[head] = true
		}
		a.noteWritten()
		w.note(autoMergeSent, a.at.autoMerges)
	}
	if taken[0].action() == "PUT /pulls/{pull_number}/merge" || a.at.autoMerges {
		w.noteMerge(a.repo)
	}
	w.noteBranchEnds(a.repo)
	number, _ := a.args["number"].(int)
	w.latest = subject{a.repo, max(number, int(a.result.GetNumber()), 1), a.branch()}
}
