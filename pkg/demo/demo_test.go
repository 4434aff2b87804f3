package demo

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/ctl"
	"github.com/repoward/repoward/pkg/fakegithub"
)

// TestMain also answers to "demo" and to git, since the tour starts its own program.
func TestMain(m *testing.M) {
	StandInForHelper()
	if len(os.Args) > 1 && os.Args[1] == "demo" {
		os.Exit(ctl.Main(context.Background(), os.Args[1:], ctl.Streams{Out: os.Stdout, Err: os.Stderr}, Command()))
	}
	m.Run()
}

func TestTourWithoutGitSaysSoAndShowsTheRest(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	var out strings.Builder
	if err := withSandbox(t.Context(), func(ctx context.Context, box *sandbox) error { return runTour(ctx, box, &out) }); err != nil {
		t.Error(err)
	}
	for _, part := range []string{"Skipped: the daemon needs git 2.38", "DENIED flow.private_to_public", "That is one pull request and one approved comment."} {
		if !strings.Contains(out.String(), part) {
			t.Errorf("%q is missing from:\n%s", part, &out)
		}
	}
}

// e2e has the tour that goes well, from the built program.
func TestTourFailsOnWhatItDidNotExpect(t *testing.T) {
	for name, c := range map[string]struct {
		disturb func(*fakegithub.Server)
		says    []string
	}{
		"another rule": {
			func(github *fakegithub.Server) { github.Repo(payroll).SetVisibility(fakegithub.Public) },
			[]string{"a public pull request  HELD flow.untrusted_author\nUNEXPECTED: wanted deny flow.private_to_public"},
		},
		"another text": {
			func(github *fakegithub.Server) { github.Repo(web).EditIssue(maintainersIssue, "Renamed", "") },
			[]string{"UNEXPECTED: wanted allow Checkout times out", "Renamed"},
		},
		"a push that fails": {
			func(github *fakegithub.Server) {
				github.Inject(fakegithub.Fault{Method: "POST", Path: "*/git-receive-pack", Status: 403})
			},
			[]string{"its own branch         ERROR", "UNEXPECTED: wanted allow Pushed 1 new commit"},
		},
		"another write": {
			func(github *fakegithub.Server) {
				github.Inject(fakegithub.Fault{Method: "POST", Path: "*/pulls", Status: 429, Header: map[string]string{"Retry-After": "1"}})
			},
			[]string{"Writes that the fake GitHub received: 5", "UNEXPECTED: wanted these writes"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			err := withSandbox(t.Context(), func(ctx context.Context, box *sandbox) error {
				c.disturb(box.github)
				return runTour(ctx, box, &out)
			})
			if err == nil || strings.Contains(out.String(), "Nothing private leaked") {
				t.Errorf("the tour claims success:\n%s", &out)
			}
			for _, part := range c.says {
				if !strings.Contains(out.String(), part) {
					t.Errorf("%q is missing from:\n%s", part, &out)
				}
			}
		})
	}
}
