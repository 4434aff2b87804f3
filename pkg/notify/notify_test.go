package notify

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

const secretPath = "/services/hush"

func readWebhook(t *testing.T, text string) (*Webhook, error) {
	file := filepath.Join(t.TempDir(), "url")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadWebhook(file)
}

func TestReadWebhook(t *testing.T) {
	const url = "https://chat.example" + secretPath
	utf16 := "\xff\xfe" + strings.Join(strings.Split(url+"\r\n", ""), "\x00") + "\x00"
	for _, text := range []string{url, "\ufeff" + url + "\r\n", "\n " + url + " \n", utf16} {
		if got, err := readWebhook(t, text); err != nil || got.url != url {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, host := range []string{"127.0.0.1:8", "[::1]", "localhost"} {
		if _, err := readWebhook(t, "http://"+host+secretPath); err != nil {
			t.Errorf("%s: %v", host, err)
		}
	}
	for text, want := range map[string]string{
		"": "nothing else", url + "\n" + url: "nothing else", `"` + url + `"`: "starts with https", url + "%zz": "starts with https",
		"chat.example" + secretPath: "starts with https", "ftp://chat.example" + secretPath: "starts with https",
		"http://chat.example" + secretPath: "loopback only", "http://127.0.0.1@chat.example" + secretPath: "loopback only",
		url + strings.Repeat("x", maxFileBytes): "8 KiB",
	} {
		if _, err := readWebhook(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%.60q: %v, want %q", text, err, want)
		}
	}
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadWebhook(pipe); err == nil {
		t.Error("a named pipe was read")
	}
}

func TestMessageHoldsNoAgentsTextAndNoMarkup(t *testing.T) {
	repo, _ := name.ParseRepo("acme/www.evil.example")
	const chosen = "<!channel> @here <https://evil.example|click>"
	var got message
	body := encodeMessage("ci-7`<@U1>&", []request{{Approval: state.Approval{
		ID: "apr_1", Status: state.Pending, Summary: chosen, Warnings: []string{chosen}, Reasons: []policy.Reason{{Rule: policy.RuleUntrusted, Message: chosen}},
		Call: state.Call{Caller: state.Caller{Principal: "bot", Agent: chosen}, Tool: "github_comment", Repo: repo},
	}}})
	if err := json.Unmarshal(body, &got); err != nil {
		t.Fatal(err)
	}
	want := "Approval needed: `bot` asks for `github_comment` in `acme/www.evil.example`\n" +
		"Why: the agent has read text that an outsider could have written (`flow.untrusted_author`)\n" +
		"On `ci-7???U1??`, run: `repowardctl approvals show apr_1`"
	if shown := got.Blocks[0].Text; got.Text != want || len(got.Blocks) != 1 || shown.Type != "plain_text" || *shown.Emoji || shown.Text != strings.ReplaceAll(want, "`", "") {
		t.Errorf("sent %s", body)
	}
}

// rig is a Notifier with a webhook that answers its nth request as answer says.
type rig struct {
	*Notifier
	server   *httptest.Server
	requests atomic.Int32
	outcomes chan Outcome
	log      strings.Builder
}

func start(t *testing.T, answer func(n int32, w http.ResponseWriter, r *http.Request)) *rig {
	r := &rig{outcomes: make(chan Outcome, 2*maxQueued)}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		answer(r.requests.Add(1), w, req)
	}))
	t.Cleanup(r.server.Close)
	r.Notifier = Start(Options{Log: slog.New(slog.NewTextHandler(&r.log, nil)), Count: func(o Outcome) { r.outcomes <- o }, Backoff: time.Millisecond})
	r.Use(&Webhook{r.server.URL + secretPath})
	return r
}

func TestRetriesAreBoundedAndTheURLIsNeverLogged(t *testing.T) {
	for cause, tc := range map[string]struct {
		statuses []int
		requests int32
		outcome  Outcome
	}{
		"":                      {[]int{503, 429, 200}, 3, Sent},
		"status 500":            {[]int{500}, maxAttempts, Failed},
		"status 404":            {[]int{404}, 1, Failed},
		"status 307":            {[]int{307, 200}, 1, Failed},
		"the connection failed": {[]int{0}, maxAttempts, Failed},
		"connection refused":    {nil, 0, Failed},
	} {
		r := start(t, func(n int32, w http.ResponseWriter, req *http.Request) {
			status := tc.statuses[min(int(n), len(tc.statuses))-1]
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", req.URL.Path)
			http.Error(w, req.URL.Path, status)
		})
		if tc.statuses == nil {
			r.server.Close()
		}
		r.Held(state.Approval{ID: "apr_1"}, "")
		r.Close()
		if outcome, log := <-r.outcomes, r.log.String(); outcome != tc.outcome || r.requests.Load() != tc.requests ||
			!strings.Contains(log, cause) || strings.Contains(log, "hush") || strings.Contains(log, "127.0.0.1") {
			t.Errorf("%q: %s after %d requests; logged %s", cause, outcome, r.requests.Load(), log)
		}
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	r := start(t, func(n int32, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	defer r.Close()
	began := time.Now()
	r.Held(state.Approval{}, "")
	if outcome := <-r.outcomes; outcome != Sent || time.Since(began) < time.Second {
		t.Errorf("%s after %v", outcome, time.Since(began))
	}
}

func TestAHungWebhookHoldsUpNeitherCallsNorShutdown(t *testing.T) {
	r := start(t, func(_ int32, _ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	began := time.Now()
	for range maxQueued + 10 {
		r.Held(state.Approval{}, "")
	}
	if dropped := len(r.outcomes); dropped < 9 || dropped > 10 || <-r.outcomes != Dropped {
		t.Errorf("%d of the 10 messages past the limit were dropped", dropped)
	}
	r.Close()
	if took := time.Since(began); took >= attemptTimeout || len(r.outcomes) != maxQueued+9 {
		t.Errorf("took %v, and accounted for %d messages", took, len(r.outcomes)+1)
	}
}
