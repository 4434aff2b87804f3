package github

import (
	"context"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v66/github"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
)

// The probes of OpenIssue and CloseIssue.
const (
	ProbeIssue  state.ProbeKind = "issue"
	ProbeClosed state.ProbeKind = "closed"
)

func init() {
	finders[ProbeIssue] = finder{findIssue, issueStillApplies}
	finders[ProbeClosed] = finder{find: findClosed}
}

// OpenIssue opens an issue.
type OpenIssue struct {
	Title, Body string
	Labels      []string
}

func threadTexts(title, body string) []effect.Text {
	return []effect.Text{{Field: "title", Title: "Title", Body: title}, bodyText(body)}
}

// Footprint implements effect.Write.
func (op OpenIssue) Footprint() effect.Footprint {
	return effect.Footprint{Posts: flow.Thread, Texts: threadTexts(op.Title, op.Body), Labels: op.Labels}
}

// Marked implements effect.Write.
func (op OpenIssue) Marked(level flow.Level) effect.Write {
	op.Body = flow.WithMark(op.Body, level)
	return op
}

func (op OpenIssue) stage(_ context.Context, r *Repo) (staged, error) {
	body := gh.IssueRequest{Title: &op.Title, Body: &op.Body}
	if len(op.Labels) > 0 {
		body.Labels = &op.Labels
	}
	return staged{state.Probe{Kind: ProbeIssue, Digest: TextDigest(op.Title, op.Body), Add: op.Labels}, func(ctx context.Context) (state.Landed, error) {
		issue, _, err := do[Issue](ctx, r, request{what: "the new issue", method: http.MethodPost, path: r.path("issues"), body: body})
		if err != nil {
			return state.Landed{}, err
		}
		return issueLanded(issue, op.Labels), nil
	}}, nil
}

func issueLanded(issue *Issue, labels []string) state.Landed {
	return state.Landed{Number: issue.Number, URL: issue.HTMLURL, Dropped: LabelsLacking(issue.Labels, labels)}
}

func findIssue(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	query := since(p)
	query.Set("state", "all")
	page, err := getAll[Issue](ctx, r, "the issues", r.path("issues"), query, maxThreadPages)
	if err != nil {
		return Sighting{}, err
	}
	var postings []posting
	for _, i := range slices.Backward(page.Items) {
		if !i.IsPullRequest() {
			postings = append(postings, posting{issueLanded(i, p.Add), i.User, i.CreatedAt, TextDigest(i.Title, i.Body)})
		}
	}
	return r.findPosting(ctx, p, postings, page.More)
}

func issueStillApplies(ctx context.Context, r *Repo, _ state.Probe, landed state.Landed) (bool, error) {
	_, err := r.Issue(ctx, landed.Number)
	return true, err
}

// CloseIssue closes an issue as completed or not_planned.
type CloseIssue struct {
	Number int
	Reason string
}

// Footprint implements effect.Write.
func (op CloseIssue) Footprint() effect.Footprint { return effect.Footprint{Thread: op.Number} }

// Marked implements effect.Write.
func (op CloseIssue) Marked(flow.Level) effect.Write { return op }

func (op CloseIssue) stage(_ context.Context, r *Repo) (staged, error) {
	return staged{state.Probe{Kind: ProbeClosed, Number: op.Number}, func(ctx context.Context) (state.Landed, error) {
		body := map[string]string{"state": "closed", "state_reason": op.Reason}
		issue, _, err := do[Issue](ctx, r, request{what: "closing #" + itoa(op.Number), method: http.MethodPatch, path: r.path("issues", itoa(op.Number)), body: body})
		if err != nil {
			return state.Landed{}, err
		}
		if issue.State != "closed" {
			err = Errorf(Rejected, "GitHub left #%d open; repoward's credential may lack permission. Do not try again.", op.Number)
		}
		return state.Landed{Number: op.Number, URL: issue.HTMLURL}, err
	}}, nil
}

func findClosed(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	issue, err := r.Issue(ctx, p.Number)
	if err != nil || issue.State != "closed" {
		return Sighting{}, err
	}
	return sighted(state.Landed{Number: p.Number, URL: issue.HTMLURL}), nil
}
