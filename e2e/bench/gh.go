package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// ghRuns is how often each command is timed.
const ghRuns = 31

// measureGh times whole gh commands, from start to exit, against the same tool calls through a running shim.
func (b *bench) measureGh() {
	const fullName, branch = "acme/commands", "agent/fix"
	repo := b.github.AddRepo(fullName, fakegithub.Private)
	repo.Commit("main", "Start", fakegithub.Files{"README.md": "Hello\n"})
	head := repo.Commit(branch, "Fix", fakegithub.Files{"README.md": "Hello again\n"})
	issue := repo.AddIssue(fakegithub.Issue{Title: "Greet again"})
	pull := repo.AddPull(fakegithub.Pull{Head: branch, Title: "Greet again"})
	repo.AddRun(fakegithub.Run{Branch: branch, Jobs: []fakegithub.Job{{Name: "test"}}})

	user := b.gitUsers()[1]
	user.dir = filepath.Join(b.home, "commands")
	check(os.Mkdir(user.dir, 0o700))
	user.git("clone", "-q", "-b", branch, repo.CloneURL(), ".")
	shim := b.shim()
	defer shim.close()
	lookUp := func() {
		shim.call("github_list_pull_requests", args{"repo": fullName, "head": branch}, "Greet")
		shim.call("github_get_pull_request", args{"repo": fullName, "number": pull, "view": "details"}, head)
	}

	table := b.report.table("gh, in milliseconds", "Its tool calls", "The command", "Added", "Processor time, with git's")
	for _, c := range []struct {
		line, want string
		calls      func()
	}{
		{fmt.Sprint("issue view ", issue), "Greet", func() {
			shim.call("github_get_issue", args{"repo": fullName, "number": issue, "view": "details"}, "Greet")
		}},
		{"pr view --json title --jq .title", "Greet", lookUp},
		{"pr checks", "pass", func() { lookUp(); shim.call("ci_get_status", args{"repo": fullName, "ref": head}, "success") }},
	} {
		var calls, commands, busy []time.Duration
		for range ghRuns {
			calls = append(calls, timed(c.calls))
			cmd := exec.Command(filepath.Join(b.home, "repoward"), append([]string{"gh"}, strings.Fields(c.line)...)...)
			cmd.Dir, cmd.Env = user.dir, user.env
			commands = append(commands, timed(func() {
				out, err := cmd.CombinedOutput()
				expect(err == nil && strings.Contains(string(out), c.want), "%s: %v\n%s", cmd, err, out)
			}))
			busy = append(busy, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
		alone, whole := ms(percentile(calls, 50)), ms(percentile(commands, 50))
		table.add("`gh "+c.line+"`", fmt.Sprintf("%.1f", alone), fmt.Sprintf("%.1f", whole), fmt.Sprintf("%.1f", whole-alone), fmt.Sprintf("%.1f", ms(percentile(busy, 50))))
	}
}
