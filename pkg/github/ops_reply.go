package github

import (
	"context"
	"net/http"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeReply is the probe of PostReply.
const ProbeReply state.ProbeKind = "reply"

func init() { finders[ProbeReply] = finder{findReply, replyStillApplies} }

// PostReply answers an inline review comment.
type PostReply struct {
	Number int
	To     int64
	Body   string
}

// Footprint implements effect.Write.
func (op PostReply) Footprint() effect.Footprint {
	return effect.Footprint{Thread: op.Number, Posts: flow.ReviewComment, Texts: []effect.Text{bodyText(op.Body)}, Answer: effect.AnswerComment}
}

// Marked implements effect.Write.
func (op PostReply) Marked(level flow.Level) effect.Write {
	op.Body = flow.WithMark(op.Body, level)
	return op
}

func (op PostReply) stage(_ context.Context, r *Repo) (staged, error) {
	return staged{state.Probe{Kind: ProbeReply, Number: op.Number, ID: op.To, Digest: TextDigest(op.Body)}, func(ctx context.Context) (state.Landed, error) {
		path := r.path("pulls", itoa(op.Number), "comments", itoa(op.To), "replies")
		reply, _, err := do[ReviewComment](ctx, r, request{what: "the reply", method: http.MethodPost, path: path, body: map[string]string{"body": op.Body}})
		if err != nil {
			return state.Landed{}, err
		}
		return reply.landedOn(op.Number), nil
	}}, nil
}

func findReply(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	page, err := r.ReviewComments(ctx, p.Number)
	if err != nil {
		return Sighting{}, err
	}
	var postings []posting
	for _, c := range page.Items {
		if c.InReplyTo == p.ID {
			postings = append(postings, posting{c.landedOn(p.Number), c.User, c.CreatedAt, TextDigest(c.Body)})
		}
	}
	return r.findPosting(ctx, p, postings, page.More)
}

func replyStillApplies(ctx context.Context, r *Repo, p state.Probe, landed state.Landed) (bool, error) {
	reply, err := r.ReviewComment(ctx, landed.ID)
	return err == nil && TextDigest(reply.Body) == p.Digest, err
}
