package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeComment is the probe of PostComment.
const ProbeComment state.ProbeKind = "comment"

func init() { finders[ProbeComment] = finder{findComment, commentStillApplies} }

// KeyMark starts the hidden mark of a comment that repoward may rewrite.
const KeyMark = "<!-- repoward-key:"

// Key ends such a comment, so that a later run finds it from any host.
type Key struct{ mark string }

// KeyOf returns a principal's key of that name.
func KeyOf(principal, key string) Key {
	return Key{fmt.Sprintf("%s%.16s -->", KeyMark, TextDigest(principal, key))}
}

// Ends reports whether a comment has the key.
func (k Key) Ends(body string) bool { return strings.HasSuffix(strings.TrimSpace(body), k.mark) }

var finalKey = regexp.MustCompile("\n\n" + KeyMark + "[0-9a-f]{16} -->$")

// WithoutKey returns a comment's body as it was before a Key was added.
func WithoutKey(body string) string { return finalKey.ReplaceAllString(body, "") }

// PostComment comments on an issue or pull request; with Replaces, it rewrites that comment instead.
type PostComment struct {
	Number   int
	Body     string
	Key      Key
	Replaces int64
}

func (op PostComment) text() string {
	if op.Key == (Key{}) {
		return op.Body
	}
	return op.Body + "\n\n" + op.Key.mark
}

func bodyText(body string) effect.Text { return effect.Text{Field: "body", Title: "Body", Body: body} }

// Footprint implements effect.Write.
func (op PostComment) Footprint() effect.Footprint {
	return effect.Footprint{Thread: op.Number, Posts: flow.Comment, Replaces: op.Replaces, Texts: []effect.Text{bodyText(op.text())}, Answer: effect.AnswerComment}
}

// Marked implements effect.Write.
func (op PostComment) Marked(level flow.Level) effect.Write {
	op.Body = flow.WithMark(op.Body, level)
	return op
}

func (op PostComment) stage(_ context.Context, r *Repo) (staged, error) {
	text := op.text()
	req := request{what: "#" + itoa(op.Number), method: http.MethodPost, path: r.path("issues", itoa(op.Number), "comments"), body: map[string]string{"body": text}}
	if op.Replaces != 0 {
		req.method, req.path = http.MethodPatch, r.path("issues", "comments", itoa(op.Replaces))
	}
	probe := state.Probe{Kind: ProbeComment, Number: op.Number, ID: op.Replaces, Digest: TextDigest(text), Exact: exactDigest(text)}
	return staged{probe, func(ctx context.Context) (state.Landed, error) {
		comment, _, err := do[Comment](ctx, r, req)
		if err != nil {
			return state.Landed{}, err
		}
		return comment.landedOn(op.Number), nil
	}}, nil
}

func (c *Comment) landedOn(number int) state.Landed {
	return state.Landed{Number: number, ID: c.ID, URL: c.HTMLURL}
}

func findComment(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	if p.ID != 0 { // a rewrite: only the text matters, since an unchanged comment keeps its time
		c, err := r.Comment(ctx, p.ID)
		if err != nil || exactDigest(c.Body) != p.Exact {
			return Sighting{}, err
		}
		return r.findPosting(ctx, p, []posting{{c.landedOn(p.Number), c.User, p.Since, p.Digest}}, false)
	}
	page, err := getAll[Comment](ctx, r, "#"+itoa(p.Number), r.path("issues", itoa(p.Number), "comments"), since(p), maxThreadPages)
	if err != nil {
		return Sighting{}, err
	}
	var postings []posting
	for _, c := range page.Items {
		postings = append(postings, posting{c.landedOn(p.Number), c.User, c.CreatedAt, TextDigest(c.Body)})
	}
	return r.findPosting(ctx, p, postings, page.More)
}

func commentStillApplies(ctx context.Context, r *Repo, p state.Probe, landed state.Landed) (bool, error) {
	c, err := r.Comment(ctx, landed.ID)
	if err != nil {
		return false, err
	}
	keyed := strings.Contains(c.Body, KeyMark)
	if p.ID != 0 && !keyed { // it was rewritten as its author's latest
		all, err := r.AllComments(ctx, p.Number)
		later := slices.ContainsFunc(all.Items, func(other *Comment) bool { return other.User == c.User && other.ID > c.ID })
		return exactDigest(c.Body) == p.Exact && !later, err
	}
	// A comment that GitHub itself respaced still applies, unless it has a key: that one may have been rewritten.
	return exactDigest(c.Body) == p.Exact || TextDigest(c.Body) == p.Digest && !keyed, nil
}
