package model_test

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/fakegithub"
)

// place is a branch, by its repository's name and its own.
type place struct{ repo, branch string }

// followUps has, for each branch that a scope may carry on with, the labels that its approver accepted.
type followUps map[place]labels

// without leaves f alone, since a standing is copied.
func (f followUps) without(ends func(place) bool) followUps {
	left := followUps{}
	maps.Copy(left, f)
	maps.DeleteFunc(left, func(at place, _ labels) bool { return ends(at) })
	return left
}

// accepted returns the labels that do not hold a call, thanks to a follow-up.
func (c call) accepted(under standing) labels {
	return either(c.carriesOn(), under.followUps[place{c.repo.name, c.at.work}], labels{})
}

// news is what a scope has been shown from outside. Its zero value is that of a new agent.
type news struct {
	// certain has an entry for each new text: the branch whose own CI printed it, if any.
	certain []place
	// possible counts the results that the daemon may take for new.
	possible int
}

// noteNews follows the first sight of an untrusted text.
func (s *scope) noteNews(m *marker) {
	var spared place
	if m.run != nil && isOwnCI(m.repo, *m.run) {
		spared = place{m.repo.name, m.run.Branch}
	}
	s.news.certain = append(slices.Clip(s.news.certain), spared)
	s.followUps = s.followUps.without(func(at place) bool { return at != spared })
}

// checkFollowUps compares a scope's with the daemon's, which may have ended them over anything that it cannot tell from news.
func (w *world) checkFollowUps(s *scope, reported []*api.FollowUp) {
	live := map[place]bool{}
	for _, f := range reported {
		at := place{f.GetRepo(), f.GetBranch()}
		_, known := s.followUps[at]
		live[at] = true
		w.expect(known, "a follow-up needs an approver, and ends with news or a reset", "%s has %v", s.name, f)
	}
	for at := range s.followUps {
		w.expect(live[at] || s.mayEnd != nil && s.mayEnd(at), "a follow-up ends early only with news", "%s has lost %v", s.name, at)
		w.note(followUpSurvived, live[at] && s.mayEnd != nil && !s.mayEnd(at))
	}
	s.followUps, s.mayEnd = s.followUps.without(func(at place) bool { return !live[at] }), nil
}

// offer returns the labels that a follow-up of a held call would accept.
func (r rules) offer(c call, under standing) (offered labels) {
	if c.at.work != "" {
		offered.untrusted = r.judgeUntrusted(c, under) == needsApproval
		offered.private = either(r.judgePrivate(c, under) == needsApproval, under.private, nil)
	}
	return offered
}

// expectFollowUp works out whether approving a held call has added the follow-up that was asked for.
func (w *world) expectFollowUp(h *heldCall, length time.Duration, reply *api.ApproveResponse) {
	s, at, added := h.scope, place{h.repo.name, h.at.work}, reply.GetFollowUp() != nil
	may := length > 0 && !(labels{}).covers(h.offer) && !s.ended && s.resets == h.resets && reply.GetApproval().GetStatus() == "done" &&
		!slices.ContainsFunc(s.news.certain[len(h.news.certain):], func(spared place) bool { return spared != at })
	w.expect(may || !added, "a follow-up covers only a branch's work, and what its approver was told of", "%+v", reply)
	w.expect(added || !may || s.news.possible > h.news.possible, "an approver can add a follow-up", "%s", reply.GetWhyNoFollowUp())
	w.note(followUpRefused, length > 0 && !added && h.landed && len(s.news.certain) > len(h.news.certain))
	if !added {
		return
	}
	if s.followUps = s.followUps.without(func(other place) bool { return other == at }); length > instant {
		s.followUps[at] = h.offer
		// The approver accepted this branch, so its name is no news. Any other scope would still need the name's label.
		for _, word := range markersIn(at.branch) {
			s.knows[word] = s.knows[word] || s.isFull()
		}
	}
}

// instant is a follow-up that is over before the next call.
const instant = time.Nanosecond

func drawFollowUp(d dice, percent int) time.Duration {
	return either(d.chance(percent), either(d.chance(92), 2*time.Hour, instant), 0)
}

// carryOn has an approver add a follow-up, and its scope then write and read in and around it.
func (w *world) carryOn(d dice) {
	s := w.newScope(d, true)
	r, branch := s.home, "agent/work"
	issue := w.newCall(s, w.repos[3], "github_get_issue", arguments{"number": 2})
	if d.chance(70) {
		issue = w.readOutsider(d, s, r)
	} else { // from one non-public repository to another
		next := w.rules
		next.share, next.singleRepo, r = false, false, w.repos[2]
		w.enforce(next)
		w.call(issue, mishap{}, 1)
	}
	first := pick(d, w.plainCommit(s, r), w.plainProposal(s, r), w.plainPush(s, r, branch))
	held := w.heldAs(w.call(first, mishap{}, 1).GetApprovalId())
	if held == nil {
		return
	}
	if d.chance(15) {
		w.readOutsider(d, s, r)
	}
	w.approve(held, mishap{}, drawFollowUp(d, 100))
	branch = first.branch()
	for range 5 {
		switch choice := d.IntN(100); {
		case choice < 20:
			w.readLog(s, r, fakegithub.Run{Branch: either(d.chance(80), branch, "feature"), Actor: "maya"})
		case choice < 30:
			issue.familiar = everyBranch
			w.call(issue, mishap{}, 1)
		case choice < 38:
			w.readOutsider(d, s, r)
		case choice < 46:
			w.fetchRef(s, r, "refs/pull/"+strconv.Itoa(w.addForkPull(d, r).number)+"/head", d.chance(50))
		case choice < 52:
			pick(d, w.restart, w.changeFlow, func(d dice) { w.dismiss(d, s) })(d)
		}
		w.call(w.drawWork(d, s, r, either(d.chance(85), branch, "agent/spare")), mishap{}, 1)
	}
	w.readLog(w.newScope(d, true), r, fakegithub.Run{Branch: branch, Actor: "maya"})
}
