package guardtest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// Args are a call's arguments. They are encoded as JSON.
type Args map[string]any

// Agent makes calls as one OS user, in one run if it has a Token.
type Agent struct {
	t     testing.TB
	w     *World
	UID   uint32
	Run   state.RunID
	Token string
}

func (a *Agent) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// As returns the agent of another OS user.
func (w *World) As(uid uint32) *Agent { return &Agent{t: w.t, w: w, UID: uid} }

// StartRun starts a run, by default of principal "ci" for an hour, and returns its agent.
func (w *World) StartRun(spec launch.Spec) *Agent {
	w.t.Helper()
	if spec.Principal == "" {
		spec.Principal = "ci"
	}
	if spec.TTL == 0 {
		spec.TTL = time.Hour
	}
	run, token, err := w.Guard.StartRun(w.t.Context(), Operator, spec)
	w.must(err)
	return &Agent{t: w.t, w: w, UID: run.UID, Run: run.ID, Token: token}
}

// Result is a guard.Result that can check itself.
type Result struct {
	guard.Result
	t testing.TB
}

// Call calls a tool. Unless repo is nil, its name is added to the arguments.
func (a *Agent) Call(tool string, repo *fakegithub.Repo, args Args) Result {
	a.t.Helper()
	all := Args{}
	if repo != nil {
		all["repo"] = repo.Name()
	}
	for key, value := range args {
		all[key] = value
	}
	encoded, err := json.Marshal(all)
	a.must(err)
	return a.CallRaw(tool, string(encoded))
}

// CallRaw calls a tool with exactly these bytes as its arguments.
func (a *Agent) CallRaw(tool, arguments string) Result {
	return Result{a.w.Guard.Call(a.t.Context(), guard.Request{User: policy.UserOf(a.UID), Tool: tool, Arguments: []byte(arguments), Agent: "test", RunToken: a.Token}), a.t}
}

// Comment comments on issue 1.
func (a *Agent) Comment(repo *fakegithub.Repo, body string) Result {
	a.t.Helper()
	return a.Call("github_comment", repo, Args{"number": 1, "body": body})
}

// Labels returns the labels of the agent's scope.
func (a *Agent) Labels() flow.Labels {
	a.t.Helper()
	var scope state.Scope
	a.must(a.w.State.View(func(tx *store.Tx) { scope, _ = store.Scopes.Get(tx, state.Caller{UID: a.UID, Run: a.Run}.Scope()) }))
	return scope.Labels
}

// Is ends the test unless the result has this decision and rule.
func (r Result) Is(decision policy.Decision, rule policy.Rule) Result {
	r.t.Helper()
	if r.Decision != decision || r.Rule != rule {
		r.t.Fatalf("got %s %s, want %s %s:\n%.2000s", r.Decision, r.Rule, decision, rule, r.Text)
	}
	return r
}

// Allowed ends the test unless the call was allowed.
func (r Result) Allowed() Result {
	r.t.Helper()
	return r.Is(policy.Allow, "")
}

// Replayed ends the test unless the call was answered with an earlier result.
func (r Result) Replayed() Result {
	r.t.Helper()
	return r.Is(policy.Replayed, "")
}

// Denied ends the test unless this rule denied the call.
func (r Result) Denied(rule policy.Rule) Result {
	r.t.Helper()
	return r.Is(policy.Deny, rule)
}

// Held ends the test unless this rule held the call for approval.
func (r Result) Held(rule policy.Rule) Result {
	r.t.Helper()
	return r.Is(policy.ApprovalRequired, rule)
}

// Failed ends the test unless the call failed with this rule.
func (r Result) Failed(rule policy.Rule) Result {
	r.t.Helper()
	return r.Is(policy.Failed, rule)
}

// Says fails the test unless the text has each of these.
func (r Result) Says(parts ...string) Result {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			r.t.Errorf("the result lacks %q:\n%.2000s", part, r.Text)
		}
	}
	return r
}

// Omits fails the test if the text has any of these.
func (r Result) Omits(parts ...string) Result {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Text, part) {
			r.t.Errorf("the result has %q:\n%.2000s", part, r.Text)
		}
	}
	return r
}

// Approve approves a held call, and returns what the operator is told.
func (w *World) Approve(held Result) Result {
	w.t.Helper()
	decided, err := w.Guard.Approve(w.t.Context(), Operator, string(held.Approval), 0)
	w.must(err)
	return Result{decided.Result, w.t}
}

// Sent returns the writes that GitHub has received, such as "POST /repos/acme/web/issues".
func (w *World) Sent() []string {
	var sent []string
	for _, request := range w.GitHub.Writes() {
		sent = append(sent, request.String())
	}
	return sent
}

// WantSent fails the test unless GitHub has received exactly these writes.
func (w *World) WantSent(want ...string) {
	w.t.Helper()
	if got := w.Sent(); !slices.Equal(got, want) {
		w.t.Errorf("GitHub received the writes %q, want %q", got, want)
	}
}

// WantNoRequests fails the test if GitHub has received anything since ClearRequests.
func (w *World) WantNoRequests() {
	w.t.Helper()
	if got := w.GitHub.Requests(); len(got) > 0 {
		w.t.Errorf("GitHub received %v, want nothing", got)
	}
}

// Records returns the audit log, which must verify.
func (w *World) Records() (records []audit.Record) {
	w.t.Helper()
	_, err := audit.Verify(layout.AuditDir(w.StateDir), audit.VerifyOptions{Visit: func(record audit.Record) error {
		records = append(records, record)
		return nil
	}})
	w.must(err)
	return records
}
