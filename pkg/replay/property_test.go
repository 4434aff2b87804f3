package replay_test

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/replay"
	"github.com/repoward/repoward/pkg/tools"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "25") // each case syncs a log and a state file; the command line can ask for more
	os.Exit(m.Run())
}

func TestScriptsUseEveryTool(t *testing.T) {
	for _, tool := range tools.All() {
		if tool.Name != tools.WaitTool && !slices.ContainsFunc(slices.Concat(reads, answers, changes, finishing), func(s sample) bool { return s.tool == tool.Name }) {
			t.Errorf("no sample calls %s", tool.Name)
		}
	}
}

func TestALogUnderItsOwnPolicyIsUnchanged(t *testing.T) {
	t.Parallel()
	met := map[string]int{}
	defer func() { t.Log(met) }()
	rapid.Check(t, func(rt *rapid.T) {
		own := settings{}.turned(rt, 0, 8)
		st := newStage(t, rt, own)
		for i, s := range drawScript(rt, unruly, false) {
			rt.Logf("%d, after seq %d: %v", i, st.appended.Load(), s)
			st.approvals[i] = st.play(s)
		}
		st.stateFails.Store(0)
		for _, record := range st.Records() {
			if in := policy.ParseInput(record.Input); in.Waiver != "" {
				met[string(in.Waiver)]++
			} else if in.Facts.Change != nil && in.Facts.Change.Behind != "" {
				met["stacked"]++
			} else if record.Phase == audit.PhaseSystem {
				met[record.Rule]++
			}
		}
		// The comment gives it another hash, so nothing can be taken on trust.
		for _, finding := range st.replay(append(own.lines(), "# the same")...) {
			if finding.Status != replay.Unchanged {
				rt.Fatalf("%s\n%s\nunder %v", show(finding), st.Records()[finding.Seq-1].Input, own)
			}
		}
	})
}

// part is a step's own call, which has no tool here, or a held call that it carried out.
type part struct{ resumedTool string }

// decided is what a step's records say: of its own call, and of held calls that it carried out.
type decided struct {
	seqs     map[part]uint64
	verdicts map[part]replay.Verdict
	// failed says that GitHub's data ended the call.
	sent, held, failed bool
}

func decidedIn(t *rapid.T, records []audit.Record) decided {
	d := decided{seqs: map[part]uint64{}, verdicts: map[part]replay.Verdict{}}
	for _, record := range records {
		if record.Input == nil || record.Phase != audit.PhaseDecision && record.Phase != audit.PhaseIntent {
			continue
		}
		var in policy.Input
		if err := json.Unmarshal(record.Input, &in); err != nil {
			t.Fatal(err)
		}
		var p part
		if in.Resumed {
			p.resumedTool = record.Tool
		}
		d.held = d.held || in.Decision == policy.ApprovalRequired
		d.seqs[p], d.verdicts[p] = record.Seq, replay.Verdict{Decision: in.Decision, Rule: in.Rule}
		d.sent = d.sent || record.Phase == audit.PhaseIntent
		d.failed = d.failed || in.Stage == policy.StageRepo && (in.Decision == policy.Allow || in.Rule == policy.RuleMaxFileBytes) || in.Stage == policy.StageStatic && record.Decision == string(policy.Failed)
	}
	return d
}

func TestAKnownVerdictIsWhatTheOtherPolicyReallyGives(t *testing.T) {
	t.Parallel()
	compared := map[replay.Status]int{}
	rapid.Check(t, func(rt *rapid.T) {
		before := settings{}.turned(rt, 0, 6)
		after := before.turned(rt, 1, 4)
		for _, knob := range knobNames {
			if before[knob] != knobs[knob][0] || after[knob] != before[knob] {
				rt.Logf("%s: %s, then %s", knob, before[knob], after[knob])
			}
		}
		a, b := newStage(t, rt, before), newStage(t, rt, after)
		script := drawScript(rt, orderly, true)
		ends := [][2]uint64{{1, 1}}
		for i, s := range script {
			// An operator decides the same held call in both, whichever of its repeats the script names.
			if a.approvals[s.about] == "" {
				s.about = b.firstHeld(s.about)
			}
			s.about = a.firstHeld(s.about)
			if script[i] = s; s.do == "wait" && a.approvals[s.about] == "" { // the same call in both
				s.about = -1
			}
			a.approvals[i] = a.play(s)
			b.approvals[i] = b.mirror(a, s)
			if (a.agents[s.agent] == nil) != (b.agents[s.agent] == nil) { // the job would have failed at its start
				break
			}
			ends = append(ends, [2]uint64{a.appended.Load(), b.appended.Load()})
		}

		findings := map[uint64]replay.Finding{}
		for _, finding := range a.replay(after.lines()...) {
			findings[finding.Seq] = finding
		}
		logA, logB, onlyBSent := a.Records(), b.Records(), false
		for i, end := range ends[1:] {
			if onlyBSent && script[i].seesWrites { // GitHub holds something that A's log cannot know of
				return
			}
			inA, inB := decidedIn(rt, logA[ends[i][0]:end[0]]), decidedIn(rt, logB[ends[i][1]:end[1]])
			// A call that A never made is taken to work, and one that failed to fail again, though a preview needs no branch.
			if inB.failed && !inA.failed || inA.failed && inB.verdicts[part{}].Decision == policy.DryRun {
				return
			}
			onlyBSent = onlyBSent || inB.sent && !inA.sent || inB.held && !inA.held && !inA.sent
			rt.Logf("%d: %v; A %v, B %v", i, script[i], inA, inB)
			for p, seq := range inA.seqs {
				finding, resumed := findings[seq], p != part{}
				really, made := inB.verdicts[p]
				if !made || resumed && (a.approvals[script[i].about] == "" || script[i].do != "approve" && script[i].do != "follow up") {
					continue
				}
				claimed := finding.Possible
				if finding.New != nil {
					claimed = []replay.Verdict{*finding.New}
				}
				compared[finding.Status]++
				if len(claimed) > 0 && !slices.ContainsFunc(claimed, func(v replay.Verdict) bool { return v.Decision == really.Decision && v.Rule == really.Rule }) {
					rt.Fatalf("step %d really got %v, but the replay says %s", i, really, show(finding))
				}
			}
		}
	})
	if t.Log(compared); compared[replay.Unchanged]+compared[replay.Changed] < 2*compared[replay.Unknown] {
		t.Errorf("too much is unknown: %v", compared)
	}
}
