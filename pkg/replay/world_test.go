package replay_test

import (
	"context"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/replay"
)

type (
	args  = guardtest.Args
	files = fakegithub.Files
)

// world is a guardtest.World whose log can be replayed.
type world struct {
	*guardtest.World
	// jumps has how far the clock was moved after each record, which the log's own clock misses.
	jumps map[uint64]time.Duration
}

func wrap(w *guardtest.World) *world { return &world{w, map[uint64]time.Duration{}} }

func (w *world) advance(d time.Duration) {
	w.jumps[uint64(len(w.Records()))] += d
	w.Advance(d)
}

func (w *world) records() []audit.Record {
	records, offset := w.Records(), time.Duration(0)
	for i := range records {
		records[i].TS = records[i].TS.Add(offset)
		offset += w.jumps[records[i].Seq]
	}
	return records
}

func (w *world) replay(policyLines ...string) []replay.Finding {
	return w.replayOf(w.records(), policyLines...)
}

func (w *world) replayOf(records []audit.Record, policyLines ...string) (findings []replay.Finding) {
	r := replay.New(w.ParsePolicy(policyLines...))
	for _, record := range records {
		if finding, isDecision := r.Add(record); isDecision {
			findings = append(findings, finding)
		}
	}
	return findings
}

func (w *world) cloneOf(repo *fakegithub.Repo) checkout.Checkout {
	return checkout.Checkout{Dir: "/src/" + repo.Name(), Remotes: []checkout.Remote{{Name: "origin", Host: "localhost", Path: repo.Name()}}}
}

func (w *world) callIn(folder checkout.Checkout, agent *guardtest.Agent, tool string, arguments args) guard.Result {
	return w.Guard.Call(context.Background(), requestIn(folder, agent, tool, arguments))
}

func requestIn(folder checkout.Checkout, agent *guardtest.Agent, tool string, arguments args) guard.Request {
	return guard.Request{User: policy.UserOf(agent.UID), Tool: tool, Arguments: audit.JSON(arguments), RunToken: agent.Token, Workspace: folder}
}

func nameOf(repo *fakegithub.Repo) name.Repo {
	parsed, _ := name.ParseRepo(repo.Name())
	return parsed
}

// show words a finding as "allow > deny tools.allow", or "allow > ?" and the reasons.
func show(f replay.Finding) string {
	word := func(v replay.Verdict) string { return strings.TrimSpace(string(v.Decision) + " " + string(v.Rule)) }
	switch f.Status {
	case replay.Unchanged:
		return word(f.Old)
	case replay.Changed:
		return word(f.Old) + " > " + word(*f.New)
	default:
		return word(f.Old) + " > ? " + strings.Join(f.Reasons, "; ")
	}
}
