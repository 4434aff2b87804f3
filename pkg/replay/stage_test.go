package replay_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// rapidTB lets a World report to one of rapid's cases, and end with it.
type rapidTB struct {
	testing.TB
	t *rapid.T
}

func (r rapidTB) Cleanup(f func())               { r.t.Cleanup(f) }
func (r rapidTB) Fatal(args ...any)              { r.t.Fatal(args...) }
func (r rapidTB) Errorf(format string, a ...any) { r.t.Errorf(format, a...) }

// stage is a world in which a script is played.
type stage struct {
	*world
	t     *rapid.T
	lines []string
	sites []site
	heads map[string]string
	// agents has nil for a run that could not be started.
	agents [3 + maxRuns]*guardtest.Agent
	// approvals has the id that each step was given, and appended counts the records.
	approvals              map[int]state.ApprovalID
	decided                guard.Decided
	appended               atomic.Uint64
	auditFails, stateFails atomic.Int32
}

func newStage(t *testing.T, rt *rapid.T, s settings) *stage {
	w := guardtest.Start(rapidTB{t, rt}, s.lines()...)
	st := &stage{world: wrap(w), t: rt, lines: s.lines(), heads: map[string]string{}, approvals: map[int]state.ApprovalID{}}
	for _, repo := range []*fakegithub.Repo{w.Web, w.Vault, w.Wiki, w.AddRepo("oss/lib", fakegithub.Public)} {
		st.sites = append(st.sites, furnish(repo))
		for _, branch := range repo.Branches() {
			st.heads[repo.Name()+branch] = repo.Head(branch)
		}
	}
	copy(st.agents[:], []*guardtest.Agent{w.Agent, w.As(guardtest.OtherUID), w.As(guardtest.StrangerUID)})
	st.appended.Store(1)
	w.StateFails = func() bool { return st.stateFails.Add(-1) == 0 }
	w.AuditFails = func(audit.Record) bool {
		fails := st.auditFails.Add(-1) == 0
		if !fails {
			st.appended.Add(1)
		}
		return fails
	}
	return st
}

// firstHeld returns the first step that was given the same id as this one.
func (st *stage) firstHeld(step int) int {
	for first := range step {
		if id := st.approvals[step]; id != "" && st.approvals[first] == id {
			return first
		}
	}
	return step
}

// mirror takes the step that another stage has just taken. Its operator approves the same calls, and adds the same follow-up.
func (st *stage) mirror(other *stage, s step) state.ApprovalID {
	if s.do == "approve" || s.do == "follow up" {
		for _, ahead := range other.decided.Ahead {
			st.play(step{do: "approve", about: st.counterpart(other, ahead.ID, -1)})
		}
		if other.decided.FollowUp == nil {
			s.do = "approve"
		}
	}
	if s.do != "wait" {
		s.about = st.counterpart(other, other.approvals[s.about], s.about)
	}
	return st.play(s)
}

// counterpart returns the last step at which this stage held the call that has an id in the other, or else fallback.
func (st *stage) counterpart(other *stage, id state.ApprovalID, fallback int) int {
	for i := len(other.approvals) - 1; i >= 0 && id != ""; i-- {
		if other.approvals[i] == id && st.approvals[i] != "" {
			return i
		}
	}
	return fallback
}

func (st *stage) call(s step) state.ApprovalID {
	agent, at := st.agents[s.agent], st.sites[s.site%len(st.sites)]
	if agent == nil {
		agent = st.As(guardtest.RunnerUID)
	}
	filled := args{}
	if s.tool != "describe_permissions" && s.tool != "wait_for_approval" {
		filled["repo"] = siteNames[s.site]
	}
	for key, value := range s.args {
		switch value := value.(type) {
		case headOf:
			filled[key] = st.heads[at.Name()+string(value)]
		case jobID:
			filled[key] = at.run.Jobs[0].ID
		case runID:
			filled[key] = at.run.ID
		case threadOn:
			filled[key] = at.ReviewComments(int(value))[0].ID
		case triggerOf:
			if filled[key] = answered; s.agent >= 3 {
				filled[key] = firstTrigger + s.agent - 3
			}
		default:
			filled[key] = value
		}
	}
	caller := st.Guard.Identify(policy.UserOf(agent.UID), st.folder(s.folder).Dir)
	st.Guard.Connect(caller)
	defer st.Guard.Disconnect(caller)
	request := requestIn(st.folder(s.folder), agent, s.tool, filled)
	request.AsData = s.asData
	return st.Guard.Call(context.Background(), request).Approval
}

func (st *stage) folder(n int) checkout.Checkout { return st.cloneOf(st.sites[n].Repo) }

func (st *stage) startRun(s step) {
	at, n := nameOf(st.sites[s.site].Repo), s.agent-3
	spec := launch.Spec{Principal: "ci", TTL: 3 * time.Hour, Checkout: at, TrustedPrompt: s.n%4 == 0}
	if s.n > 1 {
		spec.Trigger, spec.Number, spec.Actor = at, firstTrigger+n, []string{"mallory", "maya", ""}[s.n%3]
	}
	if s.n == 5 {
		spec.BranchRepo = at
		spec.Branch, _ = name.ParseBranch("feature")
	}
	if run, token, err := st.Guard.StartRun(st.t.Context(), guardtest.Operator, spec); err == nil {
		agent := st.As(run.UID)
		agent.Run, agent.Token = run.ID, token
		st.agents[s.agent] = agent
	}
}

// play takes one step. An operator's action that is refused is as good a step as any.
func (st *stage) play(s step) (approval state.ApprovalID) {
	ctx, by, held, at := st.t.Context(), guardtest.Operator, string(st.approvals[s.about]), st.sites[s.site%len(st.sites)]
	switch s.do {
	case "call":
		return st.call(s)
	case "wait":
		s.sample = sample{tool: "wait_for_approval", args: args{"approval_id": "apr_aaaaaaaaaaaa", "seconds": 0}}
		if held != "" {
			s.args["approval_id"] = held
		}
		st.call(s)
	case "approve":
		st.decided, _ = st.Guard.Approve(ctx, by, held, 0)
	case "follow up":
		st.decided, _ = st.Guard.Approve(ctx, by, held, time.Hour)
	case "deny":
		_, _ = st.Guard.Deny(ctx, by, held, "")
	case "start":
		st.startRun(s)
	case "end":
		if agent := st.agents[s.agent]; agent != nil {
			_, _, _ = st.Guard.EndRun(by, string(agent.Run), false)
		}
	case "reset":
		_, _ = st.Guard.Reset(by, guard.ScopeName{Principal: "agent", Current: st.folder(0).Dir}, true)
	case "restart", "reload":
		st.auditFails.Store(0)
		if st.stateFails.Store(0); s.do == "restart" {
			st.Restart()
		} else {
			st.Reload(st.lines...)
		}
	case "advance":
		d := []time.Duration{21 * time.Second, 130 * time.Second, 11 * time.Minute, 41 * time.Minute, 62 * time.Minute, 25 * time.Hour}[s.n/2]
		st.jumps[st.appended.Load()] += d
		st.Advance(d)
	case "sweep":
		st.Guard.Sweep(ctx)
	case "review":
		if !at.Pull(merged).Merged {
			at.AddReview(merged, fakegithub.Review{Author: "rita", State: fakegithub.Approved})
		}
	case "flip":
		at.SetVisibility([]fakegithub.Visibility{fakegithub.Public, fakegithub.Private}[s.n%2])
	case "erase":
		for _, comment := range at.Comments(answered) {
			at.DeleteComment(comment.ID)
		}
	case "fault":
		st.GitHub.Inject([]fakegithub.Fault{
			{Path: "/repos/" + at.Name(), Status: 404}, {Path: "/repos/" + at.Name(), Status: 500, Times: 4}, {Path: "*/permission", Status: 403},
			{Method: "POST", Status: 502, Apply: true}, {Method: "POST", Status: 422}, {Path: "*/issues/*", Status: 403},
		}[s.n/2])
	case "audit fails":
		st.auditFails.Store(int32(1 + s.n%2))
	case "state fails":
		st.stateFails.Store(int32(1 + s.n%3))
	case "together":
		var playing sync.WaitGroup
		for _, each := range s.together {
			playing.Go(func() { st.play(each) })
		}
		playing.Wait()
	}
	return ""
}
