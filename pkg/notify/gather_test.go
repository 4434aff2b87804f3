package notify

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

const pages = "https://repoward.example/approvals/"

func listen(t *testing.T, quiet time.Duration) (*Notifier, chan message) {
	got := make(chan message, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		var m message
		if err := json.NewDecoder(req.Body).Decode(&m); err != nil {
			t.Error(err)
		}
		got <- m
	}))
	t.Cleanup(server.Close)
	n := Start(Options{Count: func(Outcome) {}, Quiet: quiet})
	n.Use(&Webhook{server.URL})
	return n, got
}

func stacked(n int, rule policy.Rule) (held state.Approval, page string) {
	branch, _ := name.ParseBranch("agent/fix")
	held = state.Approval{ID: state.ApprovalID(fmt.Sprint("apr_", n)), Status: state.Pending, Branch: branch, Reasons: []policy.Reason{{Rule: rule}}}
	if n > 1 {
		held.Behind = state.ApprovalID(fmt.Sprint("apr_", n-1))
	}
	return held, pages + string(held.ID)
}

func TestAStackSendsThreeMessagesHoweverLongItIs(t *testing.T) {
	n, got := listen(t, time.Hour)
	for i := 1; i <= 30; i++ {
		n.Held(stacked(i, policy.RuleUntrusted))
	}
	n.Held(stacked(31, policy.RuleBehind))
	for i := 1; i <= 31; i++ {
		held, page := stacked(i, policy.RuleUntrusted)
		held.Status, held.DecidedBy = state.Done, "maya (passkey)"
		n.Ended(held, page)
	}
	if n.Close(); len(got) != 3 {
		t.Fatalf("%d messages", len(got))
	}
	for _, want := range [][2]string{{"Approval needed", "apr_1"}, {"After 19 more", "apr_30"}, {"Approved by `maya (passkey)`, and done", "apr_31"}} {
		m := <-got
		if !strings.Contains(m.Text, want[0]) || !strings.HasSuffix(m.Text, "\n"+pages+want[1]) || m.Blocks[0].Text.Type != "plain_text" ||
			m.Blocks[1].Text != (textObject{Type: "mrkdwn", Text: "<" + pages + want[1] + ">", Verbatim: true}) {
			t.Errorf("got %+v, want %q", m, want)
		}
	}
}

func TestAnEndingSaysWhoDecidedAndQuotesNobody(t *testing.T) {
	n, got := listen(t, time.Millisecond)
	defer n.Close()
	for want, end := range map[string]struct {
		status state.Status
		rule   policy.Rule
	}{
		"Denied by `???here?`:":              {state.Denied, policy.RuleApprovalDenied},
		"Void, since `???here?` denied":      {state.Denied, policy.RuleApprovalVoid},
		"Void, since a call":                 {state.Stale, policy.RuleApprovalVoid},
		"Approved by `???here?`, but stale":  {state.Stale, policy.RuleApprovalStale},
		"Approved by `???here?`, but failed": {state.Failed, policy.RuleRepoAllow},
		"Expired:":                           {state.Expired, ""},
	} {
		held, page := stacked(1, policy.RuleUntrusted)
		held.Status, held.DecidedBy, held.Result = end.status, "`<!here>", &state.Result{Rule: end.rule, Text: "xyzzy"}
		n.Ended(held, page)
		if m := <-got; !strings.HasPrefix(m.Text, want) || strings.Contains(m.Text, "xyzzy") {
			t.Errorf("got %q, want %q", m.Text, want)
		}
	}
}
