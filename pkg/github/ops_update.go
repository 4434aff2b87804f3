package github

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
)

// PullUpdate is all that one call asks of a pull request. Each of its steps is a write of its own.
type PullUpdate struct {
	// Pull is as the call found it.
	Pull *Pull
	// Title and Body are nil if they stay.
	Title, Body *string
	// Reviewers are logins, and teams as org/slug. Unasked are those of them whose review is not requested yet.
	Reviewers, Unasked []string
	Ready              bool
	// State is open, closed or "".
	State string
}

// pullSteps are in the order in which they can be sent.
var pullSteps = []effect.UpdateKind{effect.UpdateReopen, effect.UpdateText, effect.UpdateReviewers, effect.UpdateReady, effect.UpdateClose}

// Needed returns the steps that would change something.
func (u PullUpdate) Needed() []effect.UpdateKind {
	return slices.DeleteFunc(slices.Clone(pullSteps), func(step effect.UpdateKind) bool { return !u.needs(step) })
}

func (u PullUpdate) needs(step effect.UpdateKind) bool {
	return map[effect.UpdateKind]bool{
		effect.UpdateReopen:    u.State == "open" && u.Pull.State != "open",
		effect.UpdateText:      u.ChangesTitle() || u.ChangesBody(),
		effect.UpdateReviewers: len(u.Unasked) > 0,
		effect.UpdateReady:     u.Ready && u.Pull.Draft,
		effect.UpdateClose:     u.State == "closed" && u.Pull.State != "closed",
	}[step]
}

// Writes returns a write for each of the steps. One that is not needed sends nothing.
func (u PullUpdate) Writes(steps []effect.UpdateKind) (writes []effect.Write) {
	for _, step := range pullSteps {
		if slices.Contains(steps, step) {
			writes = append(writes, updatePull{PullUpdate: u, step: step})
		}
	}
	return writes
}

// updatePull is one step of an update.
type updatePull struct {
	PullUpdate
	step effect.UpdateKind
	mark flow.Level
}

// The probes of the steps. Each has the Digest and Add of the whole update, since the journal keeps only the last one.
const (
	ProbeReopened   state.ProbeKind = "reopened"
	ProbeEdited     state.ProbeKind = "edited"
	ProbeReviewers  state.ProbeKind = "reviewers"
	ProbeReady      state.ProbeKind = "ready"
	ProbePullClosed state.ProbeKind = "pull_closed"
)

var stepProbes = map[effect.UpdateKind]state.ProbeKind{
	effect.UpdateReopen: ProbeReopened, effect.UpdateText: ProbeEdited, effect.UpdateReviewers: ProbeReviewers,
	effect.UpdateReady: ProbeReady, effect.UpdateClose: ProbePullClosed,
}

func init() {
	for _, kind := range stepProbes {
		finders[kind] = finder{findUpdate, updateStillApplies}
	}
}

func (op updatePull) Footprint() effect.Footprint {
	f := effect.Footprint{Thread: op.Pull.Number, Update: &effect.Update{Kind: op.step}}
	switch op.step {
	case effect.UpdateText:
		f.Posts, f.Replaces, f.Texts = flow.Thread, int64(op.Pull.Number), op.texts()
	case effect.UpdateReviewers:
		f.Update.Reviewers = op.Reviewers
	case effect.UpdateReady:
		f.Update.Head = op.Pull.HeadSHA()
	default:
	}
	return f
}

func (op updatePull) Marked(level flow.Level) effect.Write {
	op.mark = level
	return op
}

func (op updatePull) stage(_ context.Context, r *Repo) (staged, error) {
	after := op.after()
	probe := state.Probe{Kind: stepProbes[op.step], Number: after.Number, Digest: after.digest(), Add: op.Reviewers}
	if op.step == effect.UpdateText {
		probe.Exact, probe.Remove = after.textDigest(), []string{op.Pull.textDigest()}
	}
	return staged{probe, func(ctx context.Context) (state.Landed, error) {
		return state.Landed{Number: after.Number, URL: after.HTMLURL}, op.send(ctx, r)
	}}, nil
}

func (op updatePull) send(ctx context.Context, r *Repo) error {
	switch {
	case !op.needs(op.step):
		return nil
	case op.step == effect.UpdateText:
		return op.patch(ctx, r, op.editedFields())
	case op.step == effect.UpdateReviewers:
		return requestReviews(ctx, r, op.Pull.Number, op.Unasked)
	case op.step == effect.UpdateReady:
		return markReady(ctx, r, op.Pull)
	}
	return op.patch(ctx, r, map[string]string{"state": op.State})
}

func (op updatePull) patch(ctx context.Context, r *Repo, fields map[string]string) error {
	number := op.Pull.Number
	pull, _, err := do[Pull](ctx, r, request{what: pullName(number), method: http.MethodPatch, path: r.path("pulls", itoa(number)), body: fields})
	if want := fields["state"]; err == nil && want != "" && pull.State != want {
		return Errorf(Rejected, "GitHub did not make #%d %s; repoward's credential may lack permission. Do not try again.", number, want)
	}
	return err
}

// after returns the pull request as the whole update leaves it.
func (op updatePull) after() *Pull {
	after := *op.Pull
	after.Title, after.Body = op.editedText()
	if after.Draft = after.Draft && !op.Ready; op.State != "" {
		after.State = op.State
	}
	return &after
}

// digest covers all that an update can change, except the reviewers.
func (p *Pull) digest() string {
	return TextDigest(p.textDigest(), p.State, strconv.FormatBool(p.Draft))
}

// pullDetail has the fields that only updates need.
type pullDetail struct {
	Pull
	NodeID         string `json:"node_id"`
	RequestedTeams []struct {
		Slug string `json:"slug"`
	} `json:"requested_teams"`
}

func (r *Repo) pullDetail(ctx context.Context, number int) (*pullDetail, error) {
	pull, _, err := get[pullDetail](ctx, r, pullName(number), r.path("pulls", itoa(number)), nil)
	return pull, err
}

func findUpdate(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	pull, err := r.pullDetail(ctx, p.Number)
	if err != nil {
		return Sighting{}, err
	}
	found := map[state.ProbeKind]bool{
		ProbeReopened:   pull.State == "open",
		ProbeEdited:     pull.textDigest() == p.Exact,
		ProbeReviewers:  len(pull.unasked(p.Add)) == 0,
		ProbeReady:      !pull.Draft,
		ProbePullClosed: pull.State == "closed",
	}[p.Kind]
	return Sighting{state.Landed{Number: p.Number, URL: pull.HTMLURL}, found, found}, nil
}

func updateStillApplies(ctx context.Context, r *Repo, p state.Probe, _ state.Landed) (bool, error) {
	pull, err := r.pullDetail(ctx, p.Number)
	return err == nil && pull.digest() == p.Digest && len(pull.unasked(p.Add)) == 0, err
}

// KeepPull stands for an update of a pull request that already is as asked. It cannot be sent.
type KeepPull struct{ Number int }

// Footprint implements effect.Write.
func (op KeepPull) Footprint() effect.Footprint {
	return effect.Footprint{Thread: op.Number, Update: &effect.Update{Kind: effect.UpdateNothing}}
}

// Marked implements effect.Write.
func (op KeepPull) Marked(flow.Level) effect.Write { return op }
