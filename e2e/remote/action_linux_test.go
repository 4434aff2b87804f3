package remote_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
)

// step prepares the action's last step, in a job with a checkout that has kept its credentials.
func (j *job) step(command string) *exec.Cmd {
	rig.NeedRoot(j.t)
	temp := filepath.Join(j.Home, "runner-temp")
	must(j.t, os.MkdirAll(temp, 0o755))
	must(j.t, os.CopyFS(temp+"/action", os.DirFS("../../action")))
	must(j.t, os.Symlink(filepath.Dir(rig.Program(j.t, "repoward")), temp+"/repoward-bin"))
	must(j.t, os.WriteFile(temp+"/credentials", []byte("[http]\nextraheader = hidden\n"), 0o644))
	cmd := j.Command(rig.User{}, "/bin/bash", temp+"/action/run")
	cmd.Dir, cmd.Env = filepath.Join(j.Home, "workspace"), append(append(cmd.Env, j.env...),
		"RUNNER_TEMP="+temp, "GITHUB_SERVER_URL="+j.Web.CloneURL(), "GITHUB_TOKEN=hidden", "OTHER_SECRET=hidden", "MODEL_KEY=two\nlines",
		"INPUT_URL="+j.url, "INPUT_PRINCIPAL=ci", "INPUT_FLAGS=--trusted-prompt\n--ttl 5m", "INPUT_ENV=MODEL_KEY\nGITHUB_TOKEN GIT_ALLOW_PROTOCOL RUNNER_TEMP", "INPUT_COMMAND="+command)
	checkOut := j.Command(rig.User{}, "/bin/sh", "-ec", `git init -q -b main workspace; cd workspace; echo local >file; git add file; git commit -qm Local
		git remote add origin "$(echo "$WEB" | sed s,//,//x:hidden@,)"; git config http.https://github.com/.extraheader hidden
		git config "includeIf.gitdir:/.path" "$RUNNER_TEMP/credentials"`)
	checkOut.Env = cmd.Env
	j.Run(checkOut).Exits(0)
	return cmd
}

// wantGone checks that the agent has left no process, account or file.
func wantGone(t *testing.T, printed string) {
	t.Helper()
	left := regexp.MustCompile(`left (\d+) (\S+) (\S+)`).FindStringSubmatch(printed)
	if left == nil {
		t.Fatalf("the agent printed:\n%s", printed)
	}
	status, _ := os.ReadFile(fmt.Sprint("/proc/", left[1], "/status"))
	_, noAccount := user.Lookup(left[2])
	if _, noHome := os.Stat(left[3]); len(status) > 0 && !strings.Contains(string(status), "zombie") || noAccount == nil || noHome == nil {
		t.Errorf("the account gives %v, the home %v, and the process:\n%s", noAccount, noHome, status)
	}
}

const leaveAProcess = `setsid sleep 60 >/dev/null 2>&1 & echo "left $! $(id -un) $HOME"`

func TestTheActionRunsTheAgentAsAnotherUser(t *testing.T) {
	s := newSite(t)
	step := s.newJob(jobOf(s.Web)).step(`env; cat .git/config file; grep NoNewPrivs /proc/self/status
		[ "$(id -u)" != 0 ] && [ "$(id -G)" = "$(id -g)" ] && echo "a user of its own"
		cat "$RUNNER_TEMP/credentials" "$RUNNER_TEMP/../workspace/.git/config" /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep -c 'hidden$' || true
		command -v repoward-shim; echo changed >file
		git fetch -q origin; git switch -qfc agent/x origin/main; echo more >>README.md; git commit -qam More; git push -q origin agent/x
		` + leaveAProcess + "; exit 3")
	o := s.Run(step).Exits(3).Says("a user of its own\n0\n", "NoNewPrivs:\t1", "MODEL_KEY=two\nlines\n", "local\n", "/bin/repoward-shim", "::add-mask::run_", "Ended run_")
	if strings.Contains(o.Stdout, "hidden") || strings.Contains(o.Stdout, "ACTIONS_ID_TOKEN") || strings.Contains(o.Stdout, "GITHUB_STEP_SUMMARY") {
		t.Errorf("the agent saw too much:\n%s", o.Stdout)
	}
	if s.Web.Head("agent/x") == "" || string(sure(os.ReadFile(step.Dir+"/file"))) != "local\n" {
		t.Errorf("the push did not land, or the job's own checkout has changed")
	}
	wantGone(t, o.Stdout)
}

func TestTheActionEndsTheAgentOfACancelledJob(t *testing.T) {
	s := newSite(t)
	step := s.Spawn(s.newJob(jobOf(s.Web)).step("trap '' INT TERM; " + leaveAProcess + "; sleep 60"))
	step.Await(`left \d+`)
	step.Signal(syscall.SIGTERM)
	wantGone(t, step.Wait().Exits(143).Says("Ended run_").Stdout)
}

func TestTheActionChecksItsInputs(t *testing.T) {
	s := newSite(t)
	step := s.newJob(jobOf(s.Web)).step("true")
	for input, words := range map[string]string{"INPUT_COMMAND=": "needs the inputs", "INPUT_ENV=KEY=value": "takes only names", "INPUT_ENV=a[$(id)]": "takes only names"} {
		cmd := s.Command(rig.User{}, step.Path, step.Args[1:]...)
		cmd.Env = append(step.Environ(), input)
		s.Run(cmd).Exits(2).Says(words)
	}
	for _, line := range regexp.MustCompile(`(?m)^.*\$\{\{.*$`).FindAllString(string(sure(os.ReadFile("../../action.yml"))), -1) {
		if !strings.HasPrefix(strings.TrimSpace(line), "INPUT_") {
			t.Errorf("an expression is outside env: %s", line)
		}
	}
}
