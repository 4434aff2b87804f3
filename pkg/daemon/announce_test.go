package daemon

import (
	"net/http"
	"testing"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestEachEndingIsAnnouncedOnce(t *testing.T) {
	h := newHost(t, fakegithub.Options{})
	messages := make(chan string, 10)
	h.useWebhook(func(_ http.ResponseWriter, body string) { messages <- body })
	d := h.start()
	id := h.hold("the body")
	h.wantNotIn(receive(h, messages), "/approvals/")
	_, err := h.admin().Deny(t.Context(), &api.DenyRequest{Id: id, Reason: "xyzzy"})
	h.must(err)
	message := receive(h, messages)
	h.wantIn(message, "Denied by ", id)
	h.wantNotIn(message, "xyzzy", "the body")
	h.call("github_comment", commentSaying("the body"), "deny")
	d.guard.Sweep(t.Context())
	if h.must(d.Stop()); len(messages) > 0 {
		t.Errorf("a further message: %s", <-messages)
	}
}
