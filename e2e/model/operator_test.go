package model_test

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/repoward/repoward/pkg/api"
)

// What operators and launchers do, apart from deciding held calls.

func (w *world) reload(d dice) { w.enforce(drawRules(d)) }

// changeFlow reloads with one option of the flow guard changed, so that nothing else denies a held call.
func (w *world) changeFlow(d dice) {
	next := w.rules
	option := pick(d, &next.denyUntrusted, &next.denyUntrusted, &next.denyUntrusted, &next.singleRepo, &next.share, &next.holdOwnCI)
	*option = !*option
	w.enforce(next)
}

func (w *world) enforce(next rules) {
	w.writePolicy(next)
	_, err := w.admin.ReloadPolicy(w.t.Context(), &api.ReloadPolicyRequest{})
	w.must(err)
	w.checkLabels()
}

func (w *world) restart(dice) {
	w.t.Logf("restart")
	w.stop()
	w.start()
	for _, r := range w.repos {
		if r.written.untrusted {
			r.sweptUntil = time.Now().Add(time.Second)
		}
	}
	if slices.ContainsFunc(w.scopes, func(s *scope) bool { return !s.ended && !(labels{}).covers(s.labels) }) {
		w.tally.events[restartLabelled]++
	}
	w.note(pushHeldOverRestart, slices.ContainsFunc(w.held, func(h *heldCall) bool { return h.push != nil && !h.decided }))
	w.checkLabels()
}

// newScope starts a run, or if there are none resets the principal.
func (w *world) newScope(d dice, clean bool) *scope {
	if !w.rules.runs {
		w.dismiss(d, w.scopes[0])
		return w.scopes[0]
	}
	if live := w.liveRuns(); len(live) > 4 {
		w.dismiss(d, pick(d, live...))
	}
	s := newAgent(fmt.Sprint("run ", len(w.scopes)), w.drawHome(d))
	request := &api.StartRunRequest{Principal: "agent", TrustedPrompt: clean || d.chance(30), Ttl: durationpb.New(24 * time.Hour)}
	if clean {
		s.home = either(w.latest.repo.ours(), w.latest.repo, s.home)
		return w.startRun(s, request, nil)
	}
	if d.chance(80) {
		s.trigger = either(d.chance(30) && w.canSee(w.latest.repo), w.latest, w.drawSubject(d, s.home, d.chance(50)))
		s.home, s.publicRun = s.trigger.repo, s.trigger.repo.public
		request.Trigger, request.Actor = fmt.Sprintf("%s#%d", s.home.name, s.trigger.number), pick(d, "", "maya", "ada", "eve", "eve")
	}
	if d.chance(25) && w.rules.permits(call{scope: &scope{run: "any"}, tool: w.toolNamed("github_commit_files"), repo: s.home}) {
		s.grant, request.Branch = subject{repo: s.home, branch: "feature"}, s.home.name+":feature"
	}
	checkout := pick(d, nil, nil, s.home, s.home, s.home, pick(d, w.repos...))
	if checkout != nil && w.canSee(checkout) && (checkout.public || !s.publicRun) {
		request.Checkout = checkout.name
		return w.startRun(s, request, checkout)
	}
	return w.startRun(s, request, nil)
}

// canSee reports whether the credential is good for a repository. The App is installed only on ours.
func (w *world) canSee(r *repo) bool { return r.ours() || !w.app }

// runOn starts a run that an outsider set off on a thread.
func (w *world) runOn(thread subject) *scope {
	s := newAgent(fmt.Sprint("run ", len(w.scopes)), thread.repo)
	s.trigger, s.publicRun = thread, thread.repo.public
	trigger := fmt.Sprintf("%s#%d", thread.repo.name, thread.number)
	return w.startRun(s, &api.StartRunRequest{Principal: "agent", Trigger: trigger, Actor: "eve", Ttl: durationpb.New(24 * time.Hour)}, nil)
}

func (w *world) startRun(s *scope, request *api.StartRunRequest, checkout *repo) *scope {
	w.t.Logf("%s starts: %v", s.name, request)
	started, err := w.admin.StartRun(w.t.Context(), request)
	w.must(err)
	s.run, s.token = started.GetRun().GetId(), started.GetToken()
	w.scopes = append(w.scopes, s)
	w.expectStart(s, request, checkout, w.takeTraffic())
	w.checkLabels()
	return s
}

func (w *world) endRun(d dice) {
	if s := pick(d, w.liveRuns()...); s != nil {
		w.dismiss(d, s)
	}
}

// dismiss ends a run, or resets the principal for a new agent.
func (w *world) dismiss(d dice, s *scope) {
	var err error
	switch {
	case s.run != "" && !s.ended:
		w.t.Logf("%s ends", s.name)
		_, err = w.admin.EndRun(w.t.Context(), &api.EndRunRequest{Id: s.run})
		s.ended = true
	case s.run == "" && !w.rules.runs:
		w.t.Logf("the principal is reset")
		_, err = w.admin.FlowReset(w.t.Context(), &api.FlowResetRequest{Principal: "agent", Force: true})
		s.labels, s.knows, s.home = labels{}, map[string]bool{}, w.drawHome(d)
		s.followUps, s.resets = nil, s.resets+1
	}
	w.must(err)
	w.checkLabels()
}
