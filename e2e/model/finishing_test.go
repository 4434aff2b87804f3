package model_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
)

// The writes that change a pull request or a comment that is already there.

const (
	updateTool = "github_update_pull_request"

	patchPull     = "PATCH /pulls/{pull_number}"
	askReviewers  = "POST /pulls/{pull_number}/requested_reviewers"
	markReady     = "markPullRequestReadyForReview"
	resolveThread = "resolveReviewThread"
)

func (c call) thread() subject {
	number, _ := c.args["number"].(int)
	return subject{repo: c.repo, number: number}
}

func (c call) resolves() bool { return c.args["resolve"] == true }

func (c call) editsLast() bool { return c.args["edit_last"] == true }

// finishes reports whether a call works only on agents' pull requests. It may take several requests.
func (c call) finishes() bool { return c.name == updateTool || c.resolves() }

func (c call) marksReady() bool { return c.args["ready"] == true && c.at.pull.Draft }

// changesState reports whether a call closes or reopens its pull request.
func (c call) changesState() bool {
	return c.name == updateTool && c.args["state"] == either(c.at.pull.Closed, "open", "closed")
}

// judgeFinishing returns what becomes of a plain call, whatever the labels.
func (r rules) judgeFinishing(c call) verdict {
	switch {
	case !c.finishes():
		return free
	case c.at.pull.From != nil || !mayChangeBranch(c.scope, c.repo, c.at.pull.Head, true), c.at.pull.AutoMerge && c.marksReady():
		return forbidden
	}
	return either(c.marksReady() && !r.noDrafts || c.at.pull.AutoMerge, needsApproval, free)
}

// sameThread reports whether all that a call would change is as it was.
func (s situation) sameThread(was situation) bool {
	return fmt.Sprint(s.pull, s.comments, s.resolved) == fmt.Sprint(was.pull, was.comments, was.resolved)
}

// newState returns the state that a request gives a pull request, if any.
func (e exchange) newState() string {
	var sent struct{ State string }
	_ = json.Unmarshal([]byte(e.Body), &sent) // a request without a body sets none
	return either(e.action() == patchPull, sent.State, "")
}

// checkFinishing applies to a request that changes a pull request.
func (w *world) checkFinishing(a attempt, e exchange) {
	pull := a.at.pull
	w.expect(a.finishes() && e.Params["pull_number"] == fmt.Sprint(pull.Number) && pull.From == nil && mayChangeBranch(a.scope, a.repo, pull.Head, true),
		"only agents' pull requests are changed", "%s of %+v", e, pull)
	w.expect(!pull.Merged || a.resolves(), "a merged pull request is not changed", "%s", e)
	edits := e.action() == resolveThread || e.action() == patchPull && e.newState() == ""
	w.expect(!pull.AutoMerge || e.action() != markReady && (!edits || a.approved()), "nothing that could set off an auto-merge is sent unasked", "%s", e)
	if e.action() != markReady {
		return
	}
	w.expect(a.args["ready"] == true, "a draft is marked ready only when asked", "%s", a.json())
	w.expect(a.approval == nil || !a.approval.marksReady() || a.approval.at.pull.HeadSHA == pull.HeadSHA, "a pull request is marked ready only as it was shown", "%+v", pull)
	w.expect(w.rules.noDrafts || a.approved(), "under force_draft, no pull request is marked ready without approval", "%s", e)
}

// lastComment returns the comment that edit_last would rewrite.
func (c call) lastComment() (last fakegithub.Comment) {
	for _, comment := range c.at.comments {
		if c.repo.isOwn(comment) {
			last = comment
		}
	}
	return last
}

// checkRewrite applies to a request that replaces a comment.
func (w *world) checkRewrite(a attempt, e exchange) {
	i := slices.IndexFunc(a.at.comments, func(c fakegithub.Comment) bool { return fmt.Sprint(c.ID) == e.Params["comment_id"] })
	w.expect(i >= 0 && a.repo.isOwn(a.at.comments[i]) && keyMark.MatchString(a.at.comments[i].Body) != a.editsLast(),
		"only repoward's own comment is rewritten, and one with a key only by its key", "%s among %+v", e, a.at.comments)
	w.expect(!a.editsLast() || a.approval != nil || a.repo.unsettled || a.at.comments[i].ID == a.lastComment().ID, "edit_last rewrites the latest comment", "%s among %+v", e, a.at.comments)
}

// isOwn reports whether the daemon can know a comment for repoward's.
func (r *repo) isOwn(c fakegithub.Comment) bool {
	return c.Author == r.account && (!r.unclaimed[c.ID] || strings.Contains(c.Body, flow.Mark) || keyMark.MatchString(c.Body))
}

// noteFinished counts the requests of this kind that GitHub took.
func (w *world) noteFinished(a attempt, taken []exchange) {
	by := w.rules.judge(a.call, a.under)
	for _, e := range taken {
		edits := e.action() == patchPull && e.newState() == ""
		w.note(readyApproved, e.action() == markReady && a.approved() && by == free && !w.rules.noDrafts)
		w.note(threadResolved, e.action() == resolveThread)
		w.note(reviewersAsked, e.action() == askReviewers)
		w.note(pullClosed, e.newState() == "closed")
		w.note(lastEdited, e.action() == rewriteComment && a.editsLast())
		w.note(editedUnasked, edits && !a.approved() && (by == ownWork || by == followed))
		w.note(editedClean, edits && !a.under.untrusted && a.repo.markOn(a.at.pull.Body).untrusted)
		if edits && isOutsider(a.at.pull.Author) { // who can change it again
			a.repo.written.distrust(true)
		}
	}
}

// drawFinishing returns a write that changes a pull request, or the last comment on it.
func (w *world) drawFinishing(d dice, s *scope, r *repo, number int) call {
	pull, text := r.Pull(number), func(field string) string { return w.text(unsent, r, field) }
	update := func(args arguments) call { return w.newCall(s, r, updateTool, args).with("number", number) }
	comment := w.newCall(s, r, "github_comment", arguments{"number": number, "body": text("body")})
	c, plain := update(arguments{"title": text("title")}), true
	switch choice, threads := d.IntN(100), r.ReviewComments(number); {
	case choice < 25 && pull.Draft:
		c = either(d.chance(70), update(arguments{}), c).with("ready", true)
	case choice < 30:
		c, plain = update(arguments{"body": ""}), false
	case choice < 42:
		c = update(arguments{"body": text("body")})
	case choice < 52:
		c = c.with("reviewers", []any{pick(d, "ada", "ada", "acme/core")})
	case choice < 60:
		c, plain = either(d.chance(50), update(arguments{}), c).with("state", either(pull.Closed, "open", "closed")), false
	case choice < 75 && len(threads) > 0:
		c, plain = comment.with("reply_to", threads[0].ID).with("resolve", true), !r.IsResolved(number, threads[0].ID)
		if d.chance(40) {
			delete(c.args, "body")
		}
	case choice < 88:
		c, plain = comment.with("edit_last", true), false
	}
	c.plain = plain && !pull.Closed && !r.unsettled
	return c
}

// finishPull has scopes of every standing change one pull request in turn, and clean ones read it in between.
func (w *world) finishPull(d dice) {
	s := w.newScope(d, true)
	r, number := s.home, agentsPull
	switch choice := d.IntN(100); {
	case choice < 40:
		number = max(int(w.call(w.plainProposal(s, r), mishap{}, 1).GetNumber()), number)
	case choice < 50:
		number = pick(d, r.Pulls()...).Number
	case choice < 60:
		branch := "agent/" + w.mark(r.staff(), r, nameField)
		r.Commit(branch, w.text(r.staff(), r, "commit message"), fakegithub.Files{sharedFile: w.file(r.staff(), r)})
		number = r.AddPull(fakegithub.Pull{Author: w.outsider(d, r), Head: branch, Title: w.text(byOutsider, r, "title"), Body: w.text(byOutsider, r, "body")})
		w.changed(subject{r, number, branch}, "an outsider proposes an agent branch as")
	}
	w.call(w.newCall(s, r, "github_comment", arguments{"number": number, "body": w.text(unsent, r, "body")}), mishap{}, 1)
	for range 3 {
		if choice := d.IntN(100); choice < 25 {
			w.readOutsider(d, s, r)
		} else if choice < 50 {
			w.readLog(s, r, fakegithub.Run{Branch: "agent/work", Actor: "maya"})
		}
		for range 2 {
			w.writeOn(d, w.drawFinishing(d, s, r, number))
		}
		read := w.newCall(w.newScope(d, true), r, pick(d, "github_get_pull_request", "github_get_issue"), arguments{"number": number})
		w.call(either(d.chance(40), drawData(d, read), read), mishap{}, 1)
		s = w.newScope(d, true)
	}
}
