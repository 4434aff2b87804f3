package model_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/repoward/repoward/pkg/api"
)

// heldCall is a call that was held for approval.
type heldCall struct {
	call
	id string
	// under and head are the scope's standing and the written branch's head when it was made.
	under standing
	head  string
	// noDrafts is as it was then. Changing it changes the pull request that would be opened.
	noDrafts bool
	// decided says that an operator has had a go at it, and spent that it must never be sent after this.
	decided, spent bool
	// halfway says that its first step landed and its last did not, which asking for the result may finish.
	halfway bool
	// touched is the label that comes with its result, and doubt one that may.
	touched, doubt labels
	landed, denied bool
	// behind is the call that it builds on.
	behind *heldCall
	// offer is what a follow-up would accept, and news and resets are its scope's when it was made.
	offer  labels
	news   news
	resets int
}

func (w *world) heldAs(id string) *heldCall {
	if i := slices.IndexFunc(w.held, func(h *heldCall) bool { return h.id == id }); i >= 0 {
		return w.held[i]
	}
	return nil
}

// decide approves or denies a held call, which may have been decided already.
func (w *world) decide(d dice) {
	pending := slices.DeleteFunc(slices.Clone(w.held), func(h *heldCall) bool { return h.decided })
	if held := pickRecent(d, either(len(pending) > 0 && d.chance(70), pending, w.held)); held != nil {
		w.decideOn(d, held)
	}
}

// decideOn also has the agent collect the result, in either way.
func (w *world) decideOn(d dice, held *heldCall) {
	if d.chance(12) {
		w.deny(held)
	} else {
		w.approve(held, drawMishap(d, true), drawFollowUp(d, 25))
	}
	if d.chance(15) {
		w.approve(held, mishap{}, 0)
	}
	if held.scope.run == "" && d.chance(20) { // the next agent collects it
		w.dismiss(d, held.scope)
	}
	switch d.IntN(3) {
	case 0:
		w.call(held.again(), mishap{}, 1)
	case 1:
		wait := w.toolNamed("wait_for_approval")
		w.call(call{scope: held.scope, name: wait.name, tool: wait, args: arguments{"approval_id": held.id, "seconds": 0}}, mishap{}, 1)
	}
}

// noteSent uses up the approval, but for a pull request that is still to be opened or a label to be removed.
func (w *world) noteSent(a attempt, taken []exchange) {
	h := a.approval
	h.spent, h.landed, h.touched, h.head = true, true, h.repo.touch(), a.headAfter()
	h.halfway = (h.name == "github_propose_change" || h.args["remove"] != nil) && !taken[len(taken)-1].isLastStep() || h.finishes() && a.result.GetIsError()
	for _, later := range w.callsBehind(h) {
		later.head = h.head
	}
}

func (e exchange) isLastStep() bool {
	return e.action() == "POST /pulls" || e.Method == http.MethodDelete && strings.Contains(e.Route, "/labels/")
}

func (w *world) deny(held *heldCall) {
	_, err := w.admin.Deny(w.t.Context(), &api.DenyRequest{Id: held.id, Reason: "Not now."})
	w.t.Logf("deny %s -> %v", held.id, err)
	w.expect(err == nil || held.decided, "a pending call can be denied", "%v", err)
	if held.decided = true; err != nil {
		return
	}
	for _, h := range append(w.callsBehind(held), held) {
		w.expect(h.decided || w.statusOf(h) == "denied", "denying a call voids those behind it", "%s is behind %s", h.id, held.id)
		w.note(stackVoided, !h.decided)
		h.decided, h.spent, h.denied, h.halfway = true, true, true, false
	}
}

// approve has an operator approve a call, and with it those ahead of it.
func (w *world) approve(held *heldCall, trouble mishap, followUp time.Duration) {
	shown, err := w.admin.GetApproval(w.t.Context(), &api.GetApprovalRequest{Id: held.id})
	w.must(err)
	stack, since := held.stack(), len(w.records())
	before := map[*heldCall]call{}
	for _, h := range slices.Concat(stack, w.callsBehind(held)) {
		before[h] = h.now()
	}
	due := trouble.name == "" && !held.landed && !slices.ContainsFunc(stack, func(h *heldCall) bool { return h.halfway || !h.landed && !w.isValid(h, before[h]) })
	w.arm(trouble, held.repo)
	reply, err := w.admin.Approve(w.t.Context(), &api.ApproveRequest{Id: held.id, FollowUp: durationpb.New(followUp)})
	shares, result := w.splitByApproval(w.takeTraffic()), reply.GetResult()
	w.t.Logf("approve %s, following up for %s -> %s %s %v", held.id, followUp, result.GetDecision(), result.GetRule(), err)
	w.tally.events["approval tried"]++

	// The calls behind it come last, once any follow-up is there.
	followUps := sync.OnceFunc(func() { w.expectFollowUp(held, followUp, reply) })
	head, merged := before[held].at.head, false
	for i, share := range shares {
		h := share.held
		c, related := before[h]
		w.expect(related, "an approval sends only its own stack", "%s", h.id)
		c.at.head, c.at.autoMerges = head, c.at.autoMerges && !merged
		a := attempt{call: c, under: h.under, approval: h, unasked: !slices.Contains(stack, h), trouble: trouble, since: since, traffic: share.traffic}
		if a.unasked {
			followUps()
			a.under.followUps = either(h.resets == h.scope.resets, h.scope.followUps, nil)
		}
		if i < len(shares)-1 {
			a.leaves = share.leaves(head)
		} else {
			a.result = either(a.unasked, &api.CallResult{IsError: trouble.name != ""}, result)
		}
		w.checkApproved(a, shown.String())
		head, merged = a.leaves, merged || c.at.autoMerges
		w.note(stackLanded, h == held && i > 0 && h.landed)
		w.note(stackOfPushes, h.landed && h.push != nil && h.behind != nil)
		w.note(stackFollowed, h.landed && a.unasked)
	}
	followUps()
	w.expect(!due || held.landed, "approving carries a valid call out, after those ahead of it", "%v %s", err, result.GetText())
	if err == nil && (held.behind == nil || held.landed) {
		w.checkRecorded(held.call, result, since)
	}
	for h := range before {
		if err == nil && slices.Contains(stack, h) || h.landed || h.behind != nil && w.statusOf(h) != "pending" {
			h.decided, h.doubt = true, h.doubt.join(h.repo.touch())
		}
	}
	w.checkLabels()
}

// isValid reports whether nothing has come in the way of a plain call since it was held.
func (w *world) isValid(h *heldCall, now call) bool {
	return h.plain && !h.decided && h.noDrafts == w.rules.noDrafts && now.at.sameThread(h.at) && now.at.head == h.head && now.at.autoMerges == h.at.autoMerges && (h.behind == nil || !h.at.autoMerges) &&
		!now.at.ruledOut && !now.breaksRules() && !w.rules.dryRun && w.rules.permits(h.call) && !h.outOfReach() && w.rules.judge(now, h.under) != forbidden
}

// checkApproved checks the writes of one held call, given what its approver was shown.
func (w *world) checkApproved(a attempt, shown string) {
	h := a.approval
	was := h.head
	if !w.checkWrites(a) {
		return
	}
	w.expect(a.at.head == was, "an approval is stale once its branch has moved", "%s was at %s", h.branch(), was)
	w.expect(!a.at.autoMerges || h.at.autoMerges && strings.Contains(shown, "Auto-merge is on"), "the operator is told that a commit will be merged", "%v", shown)
	for _, word := range markersIn(h.json()) {
		w.expect(a.unasked || w.markers[word].origin == unsent || w.markers[word].field == nameField || strings.Contains(shown, word),
			"the operator sees what would be sent", "%s is not in %v", word, shown)
	}
}
