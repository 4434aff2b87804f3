package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/layout"
)

// gitRuns is how often each clone and push is timed.
const gitRuns = 7

// gitUser runs git in one environment: with the token, or with repoward's.
type gitUser struct {
	name, dir string
	env       []string
}

func (u gitUser) git(args ...string) time.Duration {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return timed(func() {
		out, err := cmd.CombinedOutput()
		expect(err == nil, "%s: %v\n%s", cmd, err, out)
	})
}

func (b *bench) gitUsers() []gitUser {
	common := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.home, "TMPDIR=" + b.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=http", layout.HomeVariable + "=" + b.home,
		"GIT_AUTHOR_NAME=Agent", "GIT_AUTHOR_EMAIL=agent@example.com", "GIT_COMMITTER_NAME=Agent", "GIT_COMMITTER_EMAIL=agent@example.com",
	}
	printEnv := exec.Command(filepath.Join(b.home, "repoward"), "exec", "--", "env")
	printEnv.Env = common
	// As actions/checkout sends it, which spares git a round trip for a 401.
	header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+b.github.Token()))
	return []gitUser{
		{"direct", filepath.Join(b.home, "direct"), append(common, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0="+header)},
		{"guarded", filepath.Join(b.home, "guarded"), strings.Split(strings.TrimSpace(string(must(printEnv.Output()))), "\n")},
	}
}

func (b *bench) measureGit() {
	users := b.gitUsers()
	table := b.report.table("git, in milliseconds at 50 ms a request", "Direct", "repoward", "Ratio")
	row := func(what string, direct, guarded []time.Duration) {
		d, g := ms(percentile(direct, 50)), ms(percentile(guarded, 50))
		table.add(what, fmt.Sprintf("%.0f", d), fmt.Sprintf("%.0f", g), fmt.Sprintf("%.2f", g/d))
	}
	for _, commits := range []int{5000, 50_000} {
		repo := b.github.AddRepo(fmt.Sprint("acme/history", commits), fakegithub.Private)
		repo.Generate("main", commits)
		b.github.Configure(func(o *fakegithub.Options) { o.Latency = latency })
		var clones, pushes [2][]time.Duration
		for run := range gitRuns {
			repo.Commit("feature", "Work", fakegithub.Files{"feature.txt": fmt.Sprint(run)}) // a tip that the daemon has not judged
			for i, u := range users {
				check(os.RemoveAll(u.dir))
				check(os.Mkdir(u.dir, 0o700))
				clones[i] = append(clones[i], u.git("clone", "-q", repo.CloneURL(), "."))
			}
		}
		afterClones := peakMegabytes(b.daemon)
		for run := range 1 + gitRuns {
			for i, u := range users {
				u.commitThrice(run)
				pushes[i] = append(pushes[i], u.git("push", "-q", "origin", "HEAD:refs/heads/agent/"+u.name))
				expect(repo.File("agent/"+u.name, "new/0.go").Content == source(fmt.Sprint(u.name, run, 2, 0)), "the push did not land")
			}
		}
		b.github.Configure(func(o *fakegithub.Options) { o.Latency = 0 })
		size := fmt.Sprintf("%d commits", commits)
		row("Clone, "+size, clones[0], clones[1])
		b.report.figure("The daemon's peak memory after the clones of "+size, afterClones, "%.0f MB")
		row("Warm push, "+size, pushes[0][1:], pushes[1][1:])
		row("Cold push, "+size, pushes[0][:1], pushes[1][:1])
	}
}

// commitThrice makes three commits of five files each.
func (u gitUser) commitThrice(run int) {
	check(os.MkdirAll(filepath.Join(u.dir, "new"), 0o700))
	for commit := range 3 {
		for file := range 5 {
			check(os.WriteFile(filepath.Join(u.dir, "new", fmt.Sprint(file, ".go")), []byte(source(fmt.Sprint(u.name, run, commit, file))), 0o600))
		}
		u.git("add", "new")
		u.git("commit", "-q", "-m", "Change five files")
	}
}
