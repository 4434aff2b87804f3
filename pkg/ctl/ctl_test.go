package ctl

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
)

func TestWrongUsage(t *testing.T) {
	home(t)
	for _, line := range []string{
		"", "bogus", "approvals", "approvals bogus", "audit bogus", "completion bogus", "status extra", "status --bogus",
		"approve", "approvals show", "flow reset --principal=", "approve apr_1 --follow-up=soon", "approve apr_1 --follow-up=25h", "audit tail -n -1", "audit verify --key-env K", "audit verify --checkpoint=",
		"approve apr_1 --run run_1", "deny --run=", "run", "run end", "policy explain tool {}", "policy explain --principal p tool",
	} {
		if o := run(t, strings.Fields(line)...).want(exitUsage, "--help"); o.stdout != "" {
			t.Errorf("%q printed on stdout: %s", line, o.stdout)
		}
	}
	run(t, "aprove").want(exitUsage, "did you mean approve")
	run(t, "--help").want(exitDone, "approvals")
	run(t, "--version").want(exitDone, "repowardctl ")
}

func TestExtraCommands(t *testing.T) {
	for args, want := range map[string]int{"demo": exitFailed, "demo --bogus": exitUsage} {
		demo := &cobra.Command{Use: "demo", RunE: func(*cobra.Command, []string) error { return errors.New("broke") }}
		if got := Main(t.Context(), strings.Fields(args), Streams{Out: io.Discard, Err: io.Discard}, demo); got != want {
			t.Errorf("%s: status %d, want %d", args, got, want)
		}
	}
}

func TestMissingDaemon(t *testing.T) {
	paths := home(t)
	run(t, "status").want(exitFailed, paths.AdminSocket, "does not exist", `"repowardd"`)
	run(t, "--socket", filepath.Join(paths.StateDir, "s"), "status").want(exitFailed, paths.StateDir)
	for isService, want := range map[bool]string{false: "--admin-group", true: "usermod -aG repoward-admin"} {
		if got := remedy(api.ErrPermission, isService); !strings.Contains(got, "sudo repowardctl") || !strings.Contains(got, want) {
			t.Errorf("remedy for a closed socket: %s", got)
		}
	}
	if got := remedy(api.ErrNoAnswer, true); !strings.Contains(got, "journalctl") {
		t.Errorf("remedy for a service that does not start: %s", got)
	}
}

func TestReports(t *testing.T) {
	(&fakeAdmin{approvals: []*api.Approval{heldCall("apr_1")}}).start(t)
	run(t, "status").want(exitDone, "v1, started 3h ago", "2 pending; see: repowardctl approvals list", "3 live; see: repowardctl run list")
	run(t, "status", "--json").want(exitDone, `"audit_records": 1099511627776`, `"started": "2026-03-01T09:00:00Z"`, `"single_user": false`, `"runs": 3`)
	run(t, "status").want(exitDone, "ci-bot is blocked: it has used its share of GitHub's core rate limit. That ends in 20m.", "All agents and approvals are blocked")
	run(t, "status", "--json").want(exitDone, `"principal": "ci-bot"`, `"until": "2026-03-01T12:20:00Z"`)
	run(t, "flow", "status").want(exitDone, "ci-bot  1 connection", "untrusted  acme/web  6m ago  issue #7 by mallory")
	run(t, "flow", "status", "--json").want(exitDone, `"private": []`)
	run(t, "flow", "reset", "--principal", "ci-bot").want(exitFailed, "repowardctl: ci-bot is connected\n")
	run(t, "flow", "reset", "--principal", "ci-bot", "--force").want(exitDone, "Cleared", "issue #7")
	run(t, "policy", "reload").want(exitDone, "in force", "feed")
	run(t, "policy", "reload", "--json").want(exitDone, `"changed": true`)
}

func TestEmptyLists(t *testing.T) {
	new(fakeAdmin).start(t)
	run(t, "approvals", "list").want(exitDone, "No approvals are pending")
	run(t, "approvals", "list", "--json").want(exitDone, "[]\n")
	run(t, "flow", "status", "--json").want(exitDone, "[]\n")
	run(t, "run", "list").want(exitDone, "No runs are live")
	run(t, "run", "list", "--json").want(exitDone, "[]\n")
}

func TestLostOutputIsAFailure(t *testing.T) {
	new(fakeAdmin).start(t)
	reader, writer := io.Pipe()
	reader.Close()
	runWith(t, func(a *app) { a.out.w = writer }, "status").want(exitFailed, "cannot write the output")
}

func TestPolicyCheck(t *testing.T) {
	file := home(t).Policy
	run(t, "policy", "check").want(exitFailed, file)
	const text = "version: 1\nprincipals:\n  bot: {user: 4242, role: reader}\nrepos: {allow: [acme/web]}\n"
	writeFile(t, file, text)
	run(t, "policy", "check").want(exitDone, "is valid", "bot  uid 4242  reader", "allow  acme/web")
	run(t, "policy", "check", "--json").want(exitDone, `"uid": 4242`, `"deny": []`, `"require_approval": []`, `"github_get_file"`)

	bad := writeFile(t, file+".bad", text+"limitz: {}\n")
	if o := run(t, "policy", "check", "--policy", bad, "--json").want(exitFailed, "limitz"); decode[map[string]any](o)["ok"] != false {
		t.Errorf("a failed check printed %s", o.stdout)
	}
}
