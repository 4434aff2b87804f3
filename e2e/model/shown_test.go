package model_test

import (
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/fakegithub"
)

// What the agent was shown decides the labels that its scope must have. The
// daemon may also distrust what it cannot tell apart, so the model allows for a
// doubt, and then goes on with the daemon's answer to it.

// checkLabels compares every scope's labels with the daemon's.
func (w *world) checkLabels() {
	status, err := w.admin.FlowStatus(w.t.Context(), &api.FlowStatusRequest{})
	w.must(err)
	for _, s := range append(w.liveRuns(), w.scopes[0]) {
		i := slices.IndexFunc(status.GetScopes(), func(reported *api.Scope) bool { return reported.GetRun() == s.run })
		w.expect(i >= 0, "a scope lasts until it is ended", "%s is missing", s.name)
		reported := status.GetScopes()[i].GetLabels()
		actual := labelsOf(reported)
		w.expect(actual.covers(labels{private: s.private}), "a scope that touched a non-public repository is private", "%s needs %+v, and has %+v", s.name, s.labels, actual)
		w.expect(actual.covers(s.labels), "a scope that was shown an outsider's text is untrusted", "%s needs %+v, and has %+v", s.name, s.labels, actual)
		w.expect(s.join(s.doubt).covers(actual), "no label without a cause", "%s may have %+v, and has %v", s.name, s.join(s.doubt), reported)
		s.labels, s.doubt = actual, labels{}
		w.checkFollowUps(s, status.GetScopes()[i].GetFollowUps())
	}
}

// expectLabels works out what a call's result does to its scope.
func (w *world) expectLabels(c call, result *api.CallResult, traffic []exchange, trouble mishap) {
	s, decision, wasClean := c.scope, result.GetDecision(), !c.scope.untrusted
	w.checkNoSecret(result.String(), "no credential in a result")
	for _, word := range markersIn(c.json()) {
		// The agent's own words may come back to it.
		s.knows[word] = true
	}
	held := w.heldAs(result.GetApprovalId())
	if reached(traffic, c.repo) && !c.outOfReach() && !trouble.hides {
		s.doubt = s.doubt.join(c.repo.touch())
		// A stored result has the label of its own time, and requests in the background are not this call's.
		if held == nil && (!c.repo.hasBackgroundTraffic() || !result.GetIsError()) {
			s.labels = s.join(c.repo.touch())
		}
	}
	if held != nil {
		w.expect(held.scope == s, "a held call belongs to its scope", "%s was made by %s", held.id, held.scope.name)
		s.doubt = s.doubt.join(held.doubt)
		if decision == "allow" {
			s.labels = s.join(held.touched)
		}
		// After a reset, the branch's name is an earlier agent's text.
		for _, word := range markersIn(held.branch()) {
			if !s.knows[word] && strings.Contains(result.GetText(), word) {
				s.knows[word], s.labels = true, s.join(held.under.leftOn(held.repo))
			}
		}
	}
	shows := c.repo != nil && (!c.writes() || decision == "dry_run" || decision == "error")
	if shows {
		s.news.possible++
		s.mayEnd = func(at place) bool { return c.familiar != everyBranch && at != place{c.repo.name, c.familiar} }
	}
	hadFollowUps := len(s.followUps)
	if c.fetch != nil {
		w.expectFetched(c, result, trouble)
	} else if shows && !w.filters(c) {
		s.doubt = s.doubt.join(w.mayCost(c, traffic))
		w.note(withheld, wasClean && strings.Contains(result.GetText(), "Withheld "))
	}
	w.note(shownPushed, wasClean && slices.ContainsFunc(markersIn(result.GetText()), func(word string) bool {
		return !s.knows[word] && w.markers[word].pushed && w.demands(w.markers[word]).untrusted
	}))
	w.showEdited(c, result.GetText())
	w.show(s, result.GetText()+" "+result.GetUrl()+" "+result.GetCursor())
	// Whoever wrote what is shown of a tainted branch.
	if ref, _ := c.args["ref"].(string); c.name == "github_get_file" && c.repo.tainted[ref].untrusted && strings.Contains(result.GetText(), anchor) {
		w.note(shownBranch, wasClean)
		s.labels = s.join(w.rules.honoured(c.repo.tainted[ref].labels))
	}
	s.distrust(strings.Contains(result.GetText(), fakegithub.StrangersTitle))
	w.note(either(c.fetch == nil, followUpEnded, followUpFetched), len(s.followUps) < hadFollowUps)
}

// filters reports whether outsiders' text is withheld from a call.
func (w *world) filters(c call) bool { return w.rules.trustedOnly || c.args["trusted_only"] == true }

// namesCommit matches arguments that name a commit which may be on no branch.
var namesCommit = regexp.MustCompile(`[0-9a-f]{40}|refs/pull/`)

// expectStart works out the labels that a run starts with.
func (w *world) expectStart(s *scope, request *api.StartRunRequest, checkout *repo, traffic []exchange) {
	trustedActor := request.GetActor() == "maya" || request.GetActor() == "ada"
	s.untrusted = !request.GetTrustedPrompt() && !trustedActor
	for _, r := range []*repo{s.trigger.repo, checkout} {
		if r != nil {
			s.labels = s.join(r.touch()).join(labels{untrusted: !r.ours()})
			s.doubt = s.doubt.join(w.mayHold(r, traffic))
		}
	}
	if s.trigger.repo != nil {
		// A workflow pastes the thread as it is, with all that a result would leave out.
		w.show(s, strings.Join(slices.DeleteFunc(markersIn(s.trigger.threadText()), func(word string) bool { return w.markers[word].origin == offLimits }), " "))
	}
}

// show gives a scope the labels of every marker in text that is new to it.
func (w *world) show(s *scope, text string) {
	for _, word := range markersIn(text) {
		if s.knows[word] {
			continue
		}
		s.knows[word] = true
		m := w.markers[word]
		w.expect(m.origin != offLimits && m.origin != unsent, "no denied or hidden content in a result", "%s is %s:\n%s", word, m, text)
		needed := w.demands(m)
		if len(needed.private) > 0 {
			w.tally.events[shownPrivate]++
		}
		if needed.untrusted {
			w.note(w.showing(m, needed), !s.untrusted)
			w.note(limitLost, s.limitedTo != "" && s.join(needed).isFull())
			s.noteNews(m)
		}
		if !s.covers(needed) {
			w.t.Logf("%s is shown %s, %s in %s:\n%.1500s", s.name, word, m, m.repo.name, text)
		}
		s.labels = s.join(needed)
	}
}

// showing names the event in which a marker makes a clean scope untrusted.
func (w *world) showing(m *marker, needed labels) string {
	switch {
	case needed.limitedTo != "":
		return either(m.run != nil, shownOwnCI, shownLimited)
	case m.run != nil && m.origin == byOwnJob && isOwnCI(m.repo, *m.run) && !w.rules.holdOwnCI:
		return shownLedTo
	case m.origin != byUntrustedScope:
		return either(m.origin == byOwnJob && m.field == reasonField, shownReason, shownOutsider)
	case m.namesBranch:
		return shownBranchName
	case m.field == "file" || m.field == "message":
		return either(m.host == w.host, shownCommitted, commitElsewhere)
	}
	return either(m.host == w.host, shownLaundered, shownElsewhere)
}

// mayHold returns the label for all that the daemon has met which could make it distrust a reading.
func (w *world) mayHold(r *repo, traffic []exchange) labels {
	may := w.rules.honoured(r.written)
	may.distrust(!r.ours() || slices.ContainsFunc(traffic, func(e exchange) bool {
		// A reply comes with an empty review, which for a deleted account has not even a name.
		nameless := strings.HasSuffix(e.Route, "/reviews") && strings.Contains(string(e.answer.Body), `"user":null`)
		return nameless || slices.ContainsFunc(markersIn(string(e.answer.Body)), func(word string) bool {
			// An App's bot is trusted only where this host knows that it wrote the text.
			m := w.markers[word]
			return m.origin == byOutsider || m.origin == byOwnJob || w.app && (m.origin == byCleanScope || m.limited) && (m.host != w.host || r.unsettled)
		})
	}))
	return may
}

// reached reports whether any request was for r.
func reached(traffic []exchange, r *repo) bool {
	return r != nil && slices.ContainsFunc(traffic, func(e exchange) bool { return e.repo() == r.name })
}

func (w *world) checkNoSecret(text, promise string) {
	secrets := slices.Clone(w.secrets)
	for _, minted := range w.github.Tokens() {
		secrets = append(secrets, minted.Value)
	}
	for _, secret := range secrets {
		w.expect(!strings.Contains(text, secret[len(secret)-12:]), promise, "%s", text)
	}
}
