package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v66/github"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeReview is the probe of PostReview.
const ProbeReview state.ProbeKind = "review"

func init() {
	// A submitted review cannot be deleted.
	finders[ProbeReview] = finder{findReview, func(context.Context, *Repo, state.Probe, state.Landed) (bool, error) { return true, nil }}
}

// LineComment is a comment on lines of a diff.
type LineComment struct {
	Path name.Path
	// StartLine is zero for a comment on Line alone.
	StartLine, Line int
	// Old says that the lines are counted in the old version of the file.
	Old  bool
	Body string
}

// Place names the comment's file and lines.
func (c LineComment) Place() string {
	place := fmt.Sprintf("%s:%d", c.Path, c.Line)
	if c.StartLine != 0 {
		place = fmt.Sprintf("%s:%d-%d", c.Path, c.StartLine, c.Line)
	}
	if c.Old {
		place += " (old file)"
	}
	return place
}

func (c LineComment) draft() *gh.DraftReviewComment {
	draft := &gh.DraftReviewComment{Path: new(c.Path.String()), Line: &c.Line, Side: new("RIGHT"), Body: &c.Body}
	if c.Old {
		draft.Side = new("LEFT")
	}
	if c.StartLine != 0 {
		draft.StartLine, draft.StartSide = &c.StartLine, draft.Side
	}
	return draft
}

// PostReview posts a review that only comments. It has no way to approve.
type PostReview struct {
	Number   int
	Head     name.SHA
	Body     string
	Comments []LineComment
}

// Footprint implements effect.Write.
func (op PostReview) Footprint() effect.Footprint {
	f := effect.Footprint{Thread: op.Number, Posts: flow.Review, Texts: []effect.Text{bodyText(op.Body)}, Answer: effect.AnswerReview}
	for i, c := range op.Comments {
		f.Texts = append(f.Texts, effect.Text{Field: fmt.Sprintf("comments[%d].body", i), Title: "Comment on " + c.Place(), Body: c.Body})
		f.Quotes = append(f.Quotes, c.Path)
	}
	return f
}

// Marked implements effect.Write.
func (op PostReview) Marked(level flow.Level) effect.Write {
	op.Body, op.Comments = flow.WithMark(op.Body, level), slices.Clone(op.Comments)
	for i, c := range op.Comments {
		op.Comments[i].Body = flow.WithMark(c.Body, level)
	}
	return op
}

func (op PostReview) stage(_ context.Context, r *Repo) (staged, error) {
	body := gh.PullRequestReviewRequest{CommitID: new(op.Head.String()), Body: &op.Body, Event: new("COMMENT")}
	var inline []string
	for _, comment := range op.Comments {
		inline = append(inline, comment.Body)
		body.Comments = append(body.Comments, comment.draft())
	}
	return staged{state.Probe{Kind: ProbeReview, Number: op.Number, Digest: reviewDigest(op.Body, inline)}, func(ctx context.Context) (state.Landed, error) {
		review, _, err := do[Review](ctx, r, request{what: "the review", method: http.MethodPost, path: r.path("pulls", itoa(op.Number), "reviews"), body: body})
		if err != nil {
			return state.Landed{}, err
		}
		return state.Landed{Number: op.Number, ID: review.ID, URL: review.HTMLURL}, nil
	}}, nil
}

// reviewDigest tells apart reviews with the same body, such as "See inline".
func reviewDigest(body string, inline []string) string {
	digests := make([]string, len(inline))
	for i, text := range inline {
		digests[i] = TextDigest(text)
	}
	slices.Sort(digests)
	return TextDigest(append([]string{body}, digests...)...)
}

func findReview(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	reviews, err := r.Reviews(ctx, p.Number)
	if err != nil {
		return Sighting{}, err
	}
	comments, err := r.ReviewComments(ctx, p.Number)
	if err != nil {
		return Sighting{}, err
	}
	inline := map[int64][]string{}
	for _, c := range comments.Items {
		inline[c.PullRequestReviewID] = append(inline[c.PullRequestReviewID], c.Body)
	}
	var postings []posting
	for _, v := range reviews.Items {
		landed := state.Landed{Number: p.Number, ID: v.ID, URL: v.HTMLURL}
		postings = append(postings, posting{landed, v.User, v.SubmittedAt, reviewDigest(v.Body, inline[v.ID])})
	}
	return r.findPosting(ctx, p, postings, reviews.More || comments.More)
}
