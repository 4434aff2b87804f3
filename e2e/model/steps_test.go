package model_test

import (
	"slices"
	"strings"
	"time"
)

// steps are all that can happen next, each with its weight.
var steps = []struct {
	weight int
	take   func(*world, dice)
}{
	{12, (*world).read},
	{22, (*world).write},
	{10, (*world).writePlainly},
	{2, (*world).launder},
	{5, (*world).answerTrigger},
	{8, (*world).repeat},
	{2, (*world).readBack},
	{1, (*world).callBadly},
	{6, (*world).decide},
	{4, func(w *world, d dice) { w.newScope(d, false) }},
	{1, (*world).endRun},
	{5, (*world).reload},
	{1, (*world).restart},
	{8, (*world).outsiderActs},
	{3, (*world).maintainerActs},
	{2, (*world).changeVisibility},
	{1, (*world).changeHost},
	{1, (*world).overtake},
	{1, (*world).reuseKey},
	{1, (*world).lag},
	{1, (*world).delayPermissions},
	{1, (*world).addUnrelatedRuns},
	{1, (*world).changeRuleset},
	{1, (*world).enableAutoMerge},
	{4, (*world).useGit},
	{2, (*world).fixCI},
	{2, (*world).carryOn},
	{2, (*world).pileUp},
	{3, (*world).finishPull},
}

func (w *world) step(d dice) {
	w.github.Advance(5 * time.Second)
	total := 0
	for _, step := range steps {
		total += step.weight
	}
	left := d.IntN(total)
	for _, step := range steps {
		if left -= step.weight; left < 0 {
			step.take(w, d)
			return
		}
	}
}

func (w *world) drawHome(d dice) *repo { return pick(d, w.repos[:4]...) }

// drawRepo seldom returns the denied repository or the stranger's.
func (w *world) drawRepo(d dice) *repo {
	return either(d.chance(60), w.drawHome(d), pick(d, w.repos...))
}

func (w *world) liveRuns() []*scope {
	return slices.DeleteFunc(slices.Clone(w.scopes[1:]), func(s *scope) bool { return s.ended })
}

// drawScope mostly returns a scope that the policy serves.
func (w *world) drawScope(d dice) *scope {
	switch {
	case d.chance(2):
		return pick(d, w.scopes...)
	case !w.rules.runs:
		return w.scopes[0]
	case len(w.liveRuns()) == 0:
		return w.newScope(d, false)
	}
	return pickRecent(d, w.liveRuns())
}

func (w *world) drawTool(d dice, writes bool) *tool {
	return pick(d, slices.DeleteFunc(slices.Clone(w.tools), func(t *tool) bool { return t.writes != writes })...)
}

func (w *world) toolNamed(name string) *tool {
	return w.tools[slices.IndexFunc(w.tools, func(t *tool) bool { return t.name == name })]
}

func (w *world) drawCall(d dice, s *scope, t *tool, about subject) call {
	if about.repo == nil {
		wantsPull := strings.Contains(t.name, "pull_request") || t.schema.has("head_sha")
		about = w.drawSubject(d, either(d.chance(75), s.home, w.drawRepo(d)), d.chance(either(wantsPull, 95, 35)))
	}
	f := &filler{w: w, dice: d, tool: t, subject: about, scope: s}
	c := call{scope: s, name: t.name, tool: t, args: f.object(t.schema), repo: either(t.schema.has("repo"), about.repo, nil)}
	if !t.writes && c.repo != nil && d.chance(35) {
		return drawData(d, c)
	}
	return c
}

// newCall returns a plain call.
func (w *world) newCall(s *scope, r *repo, name string, args arguments) call {
	return call{scope: s, name: name, tool: w.toolNamed(name), repo: r, args: args, plain: true}.with("repo", r.name)
}

func (w *world) plainRead(s *scope, about subject) call {
	return w.newCall(s, about.repo, "github_get_file", arguments{"path": sharedFile, "ref": about.branch})
}

func (w *world) read(d dice) {
	c := w.drawCall(d, w.drawScope(d), w.drawTool(d, false), subject{})
	w.readOn(d, c)
	if d.chance(40) {
		pull := w.toolNamed("github_get_pull_request")
		w.readOn(d, w.drawCall(d, c.scope, pull, subject{c.scope.home, rotationPull, "rotate"}))
	}
}

// readOn makes a read, and may follow its cursor.
func (w *world) readOn(d dice, c call) {
	for range 4 {
		cursor := w.call(c, drawMishap(d, false), 1).GetCursor()
		if cursor == "" || d.chance(20) {
			return
		}
		c = c.with("cursor", cursor)
	}
}

// readBack has a clean scope read around the latest change, until it is no longer clean.
func (w *world) readBack(d dice) {
	s, about := w.newScope(d, true), w.latest
	for i := 0; i < 6 && !s.untrusted; i++ {
		t := w.drawTool(d, d.chance(10))
		if aim := either(d.chance(either(about.branch != "", 75, 35)), "ref", "number"); d.chance(60) {
			t = pick(d, slices.DeleteFunc(slices.Clone(w.tools), func(t *tool) bool { return t.writes || !t.schema.has(aim) })...)
		}
		c := w.drawCall(d, s, t, about)
		if w.readOn(d, either(t.writes, c.with("dry_run", true), c)); !w.rules.permits(c) {
			return
		}
	}
}

func (w *world) callBadly(d dice) {
	c := w.drawCall(d, w.drawScope(d), pick(d, w.tools...), subject{})
	c = c.with("surplus", w.text(unsent, c.repo, "unknown argument"))
	if d.chance(50) {
		c.name, c.tool = "github_unheard_of", nil
	}
	result := w.call(c, mishap{}, 1)
	w.expect(result.GetDecision() == "deny", "a malformed call is denied", "%s", result.GetText())
}
