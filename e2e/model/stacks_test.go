package model_test

import (
	"cmp"
	"slices"
	"strings"

	"github.com/repoward/repoward/e2e/internal/gitagent"
	"github.com/repoward/repoward/pkg/api"
)

// A write that builds on a held one waits behind it.

// stack returns the calls that h stands behind, and then h.
func (h *heldCall) stack() []*heldCall {
	if h.behind == nil {
		return []*heldCall{h}
	}
	return append(h.behind.stack(), h)
}

// callsBehind returns all that stand behind h, directly or not.
func (w *world) callsBehind(h *heldCall) []*heldCall {
	return slices.DeleteFunc(slices.Clone(w.held), func(other *heldCall) bool { return other == h || !slices.Contains(other.stack(), h) })
}

// candidates returns the held calls that a write could build on, oldest first.
func (w *world) candidates(c call) []*heldCall {
	return slices.DeleteFunc(slices.Clone(w.held), func(h *heldCall) bool {
		return h.spent || h.scope != c.scope || h.resets != c.scope.resets || h.repo != c.repo || c.branch() == "" || h.branch() != c.branch()
	})
}

// mustBuildOn returns the held call that a plain write certainly builds on.
func (w *world) mustBuildOn(c call) *heldCall {
	all := w.candidates(c)
	if len(all) == 0 || slices.ContainsFunc(all, func(h *heldCall) bool { return h.decided || !h.plain || h.head != c.at.head }) {
		return nil
	}
	last := all[len(all)-1]
	if c.push != nil {
		return either(last.push != nil && len(c.push.history) > 1 && slices.Contains(c.push.history, last.push.ID) && last.push.path != "", last, nil)
	}
	return either(c.name == "github_commit_files" || c.name == "github_create_pull_request", last, nil)
}

// findBehind returns the call that a newly held one stands behind.
func (w *world) findBehind(a attempt) *heldCall {
	id := a.result.GetApprovalId()
	if id == "" || w.heldAs(id) != nil {
		return nil
	}
	shown, err := w.admin.GetApproval(w.t.Context(), &api.GetApprovalRequest{Id: id})
	w.must(err)
	ahead, must := w.heldAs(shown.GetApproval().GetBehind()), w.mustBuildOn(a.call)
	w.expect(ahead == nil || slices.Contains(w.candidates(a.call), ahead), "a call builds only on its own scope's, on its branch", "%v", shown)
	w.expect(!a.plain || must == nil || ahead == must, "a write that builds on a held one waits behind it", "%v", shown)
	return ahead
}

// share is the traffic of one held call, among several that one decision carried out.
type share struct {
	held    *heldCall
	traffic []exchange
}

// splitByApproval gives each write to the held call whose intent was recorded last before it.
func (w *world) splitByApproval(traffic []exchange) (shares []share) {
	for _, e := range traffic {
		if !e.writes() {
			continue
		}
		var held *heldCall
		for _, r := range w.records()[:e.logged] {
			if r.Phase == "intent" {
				held = w.heldAs(r.Approval)
			}
		}
		w.expect(held != nil, "an approval sends only held calls", "%s", e)
		if len(shares) == 0 || shares[len(shares)-1].held != held {
			shares = append(shares, share{held: held})
		}
		shares[len(shares)-1].traffic = append(shares[len(shares)-1].traffic, e)
	}
	return shares
}

// leaves returns the head that the share's requests gave a branch that was at head.
func (s share) leaves(head string) string {
	for _, e := range s.traffic {
		switch e.action() {
		case "updateRefs":
			head = e.variables().Input.RefUpdates[0].AfterOid
		case "POST /git/refs":
			_, after, _ := strings.Cut(e.Body, `"sha":"`)
			head = after[:40]
		case "createCommitOnBranch", "createRefAndCommit":
			head = cmp.Or(s.held.repo.childOn(s.held.branch(), e.variables().Input.ExpectedHeadOid), head)
		case receivePack:
			head = s.held.push.ID
		}
	}
	return head
}

// childOn returns the branch's commit that follows parent, or "". The answer that named it may have been lost.
func (r *repo) childOn(branch, parent string) string {
	if r.Head(branch) != "" {
		for _, commit := range r.Log(branch) {
			if slices.Equal(commit.Parents, []string{parent}) {
				return commit.SHA
			}
		}
	}
	return ""
}

// checkOrder applies to a held call that is being sent.
func (w *world) checkOrder(h *heldCall) {
	for _, ahead := range h.stack()[:len(h.stack())-1] {
		w.expect(!ahead.denied && (ahead.landed && !ahead.halfway || w.statusOf(ahead) == "done"), "a stack lands in order", "%s is behind %s", h.id, ahead.id)
	}
	w.expect(!slices.ContainsFunc(w.callsBehind(h), func(later *heldCall) bool { return later.landed }), "a stack lands in order", "%s is late", h.id)
}

func (w *world) statusOf(h *heldCall) string {
	shown, err := w.admin.GetApproval(w.t.Context(), &api.GetApprovalRequest{Id: h.id})
	w.must(err)
	return shown.GetApproval().GetStatus()
}

// drawSeries returns plain writes to one branch, each of which needs the one before.
func (w *world) drawSeries(d dice, s *scope, r *repo) (series []call) {
	branch := either(d.chance(50), "agent/work", w.newBranch(r))
	path, isNew := w.mark(unsent, r, nameField)+".txt", r.Head(branch) == ""
	commit := func() call {
		return w.newCall(s, r, "github_commit_files", arguments{
			"branch": branch, "message": w.text(unsent, r, "message"), "files": []any{arguments{"path": path, "content": w.file(unsent, r)}},
		})
	}
	switch {
	case d.chance(40):
		series = w.pushes(s, r, branch, path, 2+d.IntN(2))
	case isNew:
		series = append(series, w.newCall(s, r, "github_create_branch", arguments{"branch": branch}), commit())
	default:
		series = append(series, commit(), commit())
	}
	if d.chance(50) {
		series = append(series, commit())
	}
	if isNew && d.chance(70) {
		series = append(series, w.newCall(s, r, "github_create_pull_request", arguments{"head": branch, "title": w.text(unsent, r, "title")}))
	}
	return series
}

// pushes returns n plain pushes, each of one more commit.
func (w *world) pushes(s *scope, r *repo, branch, path string, n int) (series []call) {
	base := cmp.Or(r.Head(branch), r.Head("main"))
	history, versions := r.history(base), make([]gitagent.Version, n)
	for i := range versions {
		versions[i] = gitagent.Version{Message: w.text(unsent, r, "message"), Content: w.file(unsent, r)}
	}
	for i, commit := range gitagent.NewSeries(r.Repo, base, path, versions) {
		history = append(slices.Clip(history), commit.ID)
		c := w.newPush(s, r, branch, base, "", false)
		c.push = &push{gitagent.Push{Branch: branch, Commit: commit}, history, path}
		series = append(series, c.with("sha", commit.ID).with("message", versions[i].Message).with("files", []any{arguments{"path": path, "content": versions[i].Content}}))
	}
	return series
}

// pileUp has an untrusted scope make a series of writes, and an operator decide somewhere in it.
func (w *world) pileUp(d dice) {
	s := w.newScope(d, true)
	r := s.home
	w.readOutsider(d, s, r)
	var stack []*heldCall
	for _, c := range w.drawSeries(d, s, r) {
		held := w.heldAs(w.call(c, mishap{}, 1).GetApprovalId())
		if held == nil {
			return
		}
		stack = append(stack, held)
	}
	last := stack[len(stack)-1]
	switch choice := d.IntN(100); {
	case choice < 20:
		w.deny(pick(d, stack...))
	case choice < 45:
		w.approve(stack[0], mishap{}, drawFollowUp(d, 80))
	case choice < 55 && r.Head(last.branch()) != "":
		w.maintainerPushes(subject{r, 1, last.branch()}, "CHANGES.md")
	case choice < 65:
		pick(d, w.restart, w.changeFlow, func(d dice) { w.dismiss(d, s) })(d)
	}
	w.approve(last, drawMishap(d, true), drawFollowUp(d, 30))
	w.decideOn(d, pick(d, stack...))
}
