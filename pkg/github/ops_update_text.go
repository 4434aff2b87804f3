package github

import (
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
)

// ChangesTitle reports whether the update has another title than the pull request.
func (u PullUpdate) ChangesTitle() bool {
	return u.Title != nil && TextDigest(*u.Title) != TextDigest(u.Pull.Title)
}

// ChangesBody reports whether the update has another body than the pull request, whatever their marks.
func (u PullUpdate) ChangesBody() bool { return u.Body != nil && !SameText(*u.Body, u.Pull.Body) }

// SameText reports whether two bodies differ only in a final mark, or in ways that GitHub may change.
func SameText(a, b string) bool {
	bare := func(body string) string {
		return exactDigest(flow.WithoutMark(strings.TrimSpace(strings.ReplaceAll(body, "\r\n", "\n"))))
	}
	return bare(a) == bare(b)
}

// textDigest identifies the title and body.
func (t *Thread) textDigest() string { return TextDigest(t.Title, exactDigest(t.Body)) }

// texts are the agent's own words. A body that stays is not among them, even if it gains a mark.
func (op updatePull) texts() (texts []effect.Text) {
	if op.Title != nil {
		texts = append(texts, effect.Text{Field: "title", Title: "Title", Body: *op.Title})
	}
	if op.Body != nil {
		texts = append(texts, bodyText(markedAtLeast(*op.Body, op.mark)))
	}
	return texts
}

// editedText returns the title and body after the edit. The body's mark speaks for the title
// too, so any edit leaves one. No edit takes one away, since the new text may repeat the old.
func (op updatePull) editedText() (title, body string) {
	title, body = op.Pull.Title, op.Pull.Body
	if !op.needs(effect.UpdateText) {
		return title, body
	}
	if op.ChangesTitle() {
		title = *op.Title
	}
	if op.ChangesBody() {
		body = *op.Body
	}
	return title, markedAtLeast(body, max(op.mark, flow.MarkIn(op.Pull.Body)))
}

// editedFields leaves out a field that stays, which a person may be editing.
func (op updatePull) editedFields() map[string]string {
	fields := map[string]string{}
	title, body := op.editedText()
	if title != op.Pull.Title {
		fields["title"] = title
	}
	if body != op.Pull.Body {
		fields["body"] = body
	}
	return fields
}

func markedAtLeast(body string, level flow.Level) string {
	if flow.MarkIn(body) >= level {
		return body
	}
	return flow.WithMark(flow.WithoutMark(body), level)
}
