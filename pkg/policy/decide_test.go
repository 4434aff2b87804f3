package policy

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
)

const decidePolicy = versionLine + `
principals: {bot: {user: 61001, role: bot}, ci: {user: 61002, role: bot, runs: true}}
roles: {bot: {inherits: maintainer, unattended: {comments: 1}}}
repos: {allow: ["acme/*"], read_only: ["*/*"], git: ["acme/*"]}
pull_requests: {allow_merge: true}
approvals: {github_review: {enabled: true}}
`

type testWrite effect.Footprint

func (w testWrite) Footprint() effect.Footprint    { return effect.Footprint(w) }
func (w testWrite) Marked(flow.Level) effect.Write { return w }

func parsed[T any](parse func(string) (T, error), text string) T {
	value, _ := parse(text)
	return value
}

// mostly draws the first value four times as often as each other, so that a call has few things wrong with it.
func mostly[T any](t *rapid.T, usual T, others ...T) T {
	return rapid.SampledFrom(append([]T{usual, usual, usual, usual}, others...)).Draw(t, "value")
}

func drawCall(t *rapid.T) (Request, Facts) {
	web, main, own := parsed(name.ParseRepo, "acme/web"), parsed(name.ParseBranch, "main"), parsed(name.ParseBranch, "agent/x")
	branch := mostly(t, own, main)
	commit := &effect.Commit{Files: []effect.File{{Path: parsed(name.ParsePath, mostly(t, "a.txt", ".github/workflows/ci.yml"))}}}
	pushed := []effect.PushedPath{{Path: commit.Files[0].Path.String()}}
	write := rapid.SampledFrom([]testWrite{
		{Branch: branch, Push: &effect.Push{Paths: pushed}}, {Branch: branch, Push: &effect.Push{Paths: pushed, Forced: true, Drops: 2}},
		{Thread: 7, Answer: effect.AnswerComment}, {Thread: 7, Answer: effect.AnswerComment, Replaces: 1}, {Branch: branch, Commit: commit},
		{Branch: branch, Deletes: true}, {Branch: branch, Pull: &effect.Pull{Base: main}}, {Merge: &effect.Merge{Base: main}}, {Rerun: 1},
	}).Draw(t, "write")
	effects, _ := EffectsOf([]effect.Write{write})
	if effects.Answer != nil {
		effects.Answer.Triggers = &TextTriggers{Command: mostly(t, false, true)}
	}
	req := Request{UID: 61001, Tool: "github_comment", Repo: mostly(t, web, parsed(name.ParseRepo, "oss/lib")), Write: mostly(t, true, false)}
	facts := Facts{
		Labels: &flow.Labels{Private: mostly(t, nil, []flow.Source{{RepoID: 2}}), Untrusted: mostly(t, nil, []flow.Source{{}}, []flow.Source{{}})},
		Usage:  &Usage{Writes: mostly(t, 0, 99), Pending: mostly(t, 0, 99), Comments: mostly(t, 0, 1)},
		Repo:   &RepoFacts{ID: 1, Visibility: mostly(t, Public, "private"), DefaultBranch: mostly(t, main, own)},
		Opened: &Opened{Paths: mostly(t, nil, []string{".env"})}, Approved: mostly(t, false, true),
		Change: &Change{Effects: effects, Texts: mostly(t, nil, []Text{{Secret: "key"}})},
	}
	if rapid.Bool().Draw(t, "in a run") {
		req.UID, facts.Run = 61002, &RunFacts{Trigger: &Trigger{Repo: web, RepoID: 1, Number: 7, Public: rapid.Bool().Draw(t, "public")}}
	}
	change := facts.Change
	if !write.Branch.IsZero() {
		change.Branch = &BranchFacts{Protected: mostly(t, false, true), AutoMerges: (write.Commit != nil || write.Push != nil) && mostly(t, false, true)}
	}
	if effects.Merges || change.autoMerges() {
		approves := []Reviewer{{Approves: true, AtHead: true, Fresh: true, Permission: "admin"}}
		change.Merge = &MergeFacts{Base: mostly(t, main, own), Paths: mostly(t, nil, []string{".github/workflows/ci.yml"}), ReviewsRead: true, Reviewers: mostly(t, approves, nil)}
	}
	if effects.Reruns {
		change.Rerun = &RerunFacts{Branch: branch}
	}
	if effects.Replaces {
		change.Replaced = &ReplacedFacts{Untrusted: rapid.Bool().Draw(t, "replaces an untrusted comment")}
	}
	if write.Push != nil && write.Push.Drops > 0 {
		change.Dropped = &DroppedFacts{Others: mostly(t, 1, 0)}
	}
	if !req.Write {
		facts.Labels, facts.Usage, facts.Change = nil, nil, nil
	}
	return req, facts
}

// removals takes each fact away, as if nobody had gathered it.
var removals = []func(*Facts, *Change){
	func(f *Facts, _ *Change) { f.Labels = nil },
	func(f *Facts, _ *Change) { f.Usage = nil },
	func(f *Facts, _ *Change) { f.Repo = nil },
	func(f *Facts, _ *Change) { f.Opened = nil },
	func(f *Facts, _ *Change) { f.Change = nil },
	func(f *Facts, _ *Change) { f.Run = nil },
	func(f *Facts, _ *Change) { f.Approved = false },
	func(_ *Facts, c *Change) { c.Effects = nil },
	func(_ *Facts, c *Change) { c.Branch = nil },
	func(_ *Facts, c *Change) { c.Merge = nil },
	func(_ *Facts, c *Change) { c.Rerun = nil },
	func(_ *Facts, c *Change) { c.Replaced = nil },
	func(_ *Facts, c *Change) { c.Dropped = nil },
	func(_ *Facts, c *Change) {
		if c.Effects != nil && c.Effects.Answer != nil {
			c.Effects = new(*c.Effects)
			c.Effects.Answer = &Answer{Kind: c.Effects.Answer.Kind, Number: c.Effects.Answer.Number}
		}
	},
}

func TestTakingFactsAwayNeverMakesAnAllow(t *testing.T) {
	p, seen := loadText(t, decidePolicy), map[Decision]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			req, facts := drawCall(t)
			whole := Decide(p, req, facts)
			if seen[whole.Decision]++; whole.Rule() == RuleFactMissing {
				t.Fatalf("the call lacks a fact from the start: %v", whole.Reasons)
			} else if whole.Decision == Allow {
				continue
			}
			// Every pair of facts, and each alone.
			for i, first := range removals {
				for j, second := range removals[i:] {
					fewer, change := facts, &Change{}
					if facts.Change != nil {
						*change, fewer.Change = *facts.Change, change
					}
					first(&fewer, change)
					second(&fewer, change)
					if got := Decide(p, req, fewer); got.Decision == Allow || len(got.Writes()) > 0 {
						t.Fatalf("%s %s became %s without facts %d and %d", whole.Decision, whole.Rule(), got.Decision, i, i+j)
					}
				}
			}
		}
	})
	if seen[Allow] == 0 || seen[Deny] == 0 || seen[ApprovalRequired] == 0 {
		t.Errorf("the calls were decided so: %v", seen)
	}
}
