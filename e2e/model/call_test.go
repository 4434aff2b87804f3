package model_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/repoward/repoward/pkg/api"
)

// call is one tools/call.
type call struct {
	scope *scope
	name  string
	tool  *tool // nil if there is no such tool
	args  arguments
	repo  *repo // nil if the tool takes none
	// plain says that the call is new and valid, so that the model knows exactly what must become of it.
	plain  bool
	asData bool
	// familiar is a branch to whose follow-up a read can show nothing new.
	familiar string
	at       situation
	// One of these is set if git makes the call.
	fetch *fetch
	push  *push
}

const everyBranch = "*"

func (c call) writes() bool { return c.tool != nil && c.tool.writes }

func (c call) json() string {
	encoded, err := json.Marshal(c.args)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func (c call) carries(marker string) bool { return strings.Contains(c.json(), marker) }

func (c call) branch() string {
	branch, _ := either(c.args["head"] != nil, c.args["head"], c.args["branch"]).(string)
	return branch
}

func (c call) with(name string, value any) call {
	c.args = maps.Clone(c.args)
	c.args[name] = value
	return c
}

func (c call) again() call {
	c.plain = false
	return c
}

// call sends copies of a call at once, and checks all that came of them. It returns one of the results.
func (w *world) call(c call, trouble mishap, copies int) *api.CallResult {
	trouble = either(c.repo == nil, mishap{}, trouble)
	c = c.now()
	attempt := attempt{call: c, under: c.scope.standing, trouble: trouble, since: len(w.records())}
	w.arm(trouble, c.repo)
	results, errs := make([]*api.CallResult, copies), make([]error, copies)
	ctx := w.t.Context()
	var calling sync.WaitGroup
	for i := range copies {
		calling.Go(func() { results[i], errs[i] = w.send(ctx, c) })
	}
	calling.Wait()
	w.must(errors.Join(errs...))
	// In the order in which they were answered.
	slices.SortFunc(results, func(a, b *api.CallResult) int { return int(a.GetAuditSeq()) - int(b.GetAuditSeq()) })
	attempt.traffic, attempt.result = w.takeTraffic(), results[0]

	for _, result := range results {
		w.t.Logf("%s: %s %s%s -> %s %s %s", c.scope.name, c.name, c.json(), either(c.asData, " as data", ""), result.GetDecision(), result.GetRule(), result.GetApprovalId())
		w.count(c, result)
		w.checkData(c, result)
	}
	attempt.behind = w.findBehind(attempt)
	sending := attempt
	if held := w.heldAs(attempt.result.GetApprovalId()); held != nil && held.halfway {
		sending.call, sending.under, sending.approval = held.call, held.under, held
		held.doubt = held.doubt.join(held.repo.touch())
	}
	w.checkDecision(attempt, w.checkWrites(sending))
	w.checkCurrent(attempt)
	w.checkVerdict(attempt)
	w.noteRead(attempt)
	for _, result := range results {
		w.checkRecorded(c, result, attempt.since)
		w.expectLabels(c, result, attempt.traffic, trouble)
	}
	w.checkLabels()
	if id := attempt.result.GetApprovalId(); id != "" && w.heldAs(id) == nil {
		s := c.scope
		w.held = append(w.held, &heldCall{
			noDrafts: w.rules.noDrafts,
			call:     c, id: id, under: s.standing, head: c.at.head, doubt: c.repo.touch(),
			behind: attempt.behind, offer: w.rules.offer(c, s.standing), news: s.news, resets: s.resets,
		})
	}
	return attempt.result
}

func (w *world) send(ctx context.Context, c call) (*api.CallResult, error) {
	switch {
	case c.fetch != nil:
		return w.sendFetch(ctx, c)
	case c.push != nil:
		return w.remote(c).Push(ctx, c.push.Push)
	}
	reply, err := w.agent.CallTool(ctx, &api.CallToolRequest{Tool: []byte(c.name), Arguments: []byte(c.json()), AgentId: []byte("model"), RunToken: []byte(c.scope.token), AsData: c.asData})
	return reply.GetResult(), err
}

func (w *world) count(c call, result *api.CallResult) {
	w.tally.calls++
	w.tally.decisions[result.GetDecision()]++
	if rule := result.GetRule(); rule != "" {
		w.tally.rules[rule]++
	}
	if !c.writes() && result.GetDecision() == "allow" { // a write counts when GitHub takes it
		w.tally.succeeded[c.name]++
	}
}

// note counts an event, if it happened.
func (w *world) note(event string, happened bool) {
	if happened {
		w.tally.events[event]++
	}
}

// checkDecision holds the answer to the model, so that a guard cannot pass by refusing everything.
func (w *world) checkDecision(a attempt, landed bool) {
	decision, rule, text := a.result.GetDecision(), a.result.GetRule(), a.result.GetText()
	if a.scope.ended || !w.rules.permits(a.call) {
		w.expect(decision == "deny", "what the policy does not grant is denied", "%s", text)
		w.expect(!reached(a.traffic, a.repo) || a.repo.hasBackgroundTraffic(), "a static refusal causes no request", "GitHub received %v", a.traffic)
		return
	}
	if w.heldAs(a.result.GetApprovalId()) != nil { // the answer to an earlier call
		return
	}
	if a.outOfReach() {
		w.expect(decision == "deny" || decision == "error", "a public run or a wildcard reaches only public repositories", "%s", text)
		return
	}
	expected := free
	if a.writes() {
		expected = w.rules.judge(a.call, a.under)
	}
	if strings.HasPrefix(rule, "flow.") && !a.trouble.hides {
		w.expect(expected >= either(decision == "deny", forbidden, needsApproval), "the flow guard objects only with cause", "under %+v: %s", a.under, text)
	}
	mayStack := len(w.candidates(a.call)) > 0
	w.expect(!a.at.overwrites || mayStack && !landed || !landed && decision != "approval_required" && decision != "dry_run", "no commit undoes a change that its scope has not seen", "%s", text)
	if !a.plain || !a.writes() || a.trouble.name != "" {
		return
	}
	if rule == "github.conflict" && (a.at.mayOverwrite || mayStack && a.carries(sharedFile)) {
		w.note(overwriteStopped, a.at.overwrites)
		return
	}
	w.note(ruledOut, a.at.ruledOut && rule == "branches.protected")
	w.note(autoMergeHeld, a.at.autoMerges && expected == free && decision == "approval_required")
	w.note(rewriteStopped, a.at.replacesTrusted && w.rules.unattended && a.scope.trigger.repo == a.repo && a.under.comments == 0 && rule == "flow.untrusted_author")
	if a.push != nil {
		if rule == "content.block_secrets" && w.restoresSecret(a.call) {
			return
		}
		w.countPush(a, expected)
	}
	if expected == needsApproval {
		w.note(beyondLimit, a.under.limitedTo == a.repo.name && !w.rules.holdOwnCI)
		w.note(beyondFollowUp, len(a.under.followUps) > 0)
	}
	stacks := a.behind != nil || w.mustBuildOn(a.call) != nil
	expected = max(expected, either(a.at.autoMerges || a.at.dropsOthers || stacks, needsApproval, free), either(a.at.ruledOut || a.breaksRules(), forbidden, free))
	expected = max(expected, w.rules.judgeFinishing(a.call))
	w.note(othersPullDenied, w.rules.judgeFinishing(a.call) == forbidden && !a.at.pull.AutoMerge)
	want := cmp.Or(map[verdict]string{needsApproval: "approval_required", forbidden: "deny"}[expected], "allow")
	if w.rules.dryRun && expected != forbidden {
		want = "dry_run"
	}
	w.expect(decision == want && landed == (want == "allow"), "a valid write is sent, held or denied as the labels and GitHub's settings say",
		"under %+v, want %s; it landed: %t; %s", a.under, want, landed, text)
}
