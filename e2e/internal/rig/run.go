package rig

import (
	"io"

	"github.com/repoward/repoward/pkg/shim"
)

// Job is a "repowardctl run exec" that is in progress, with an agent in its run.
type Job struct {
	*Agent
	// End lets the command finish, and returns what the launcher printed.
	End func() Output
	// Env puts another command, such as git, into the run.
	Env string
}

// StartJob runs "run exec" as the launcher, with env added to its environment.
// Its command hands the token to a shim of the agent's user, as sudo would.
func (r *Rig) StartJob(env []string, flags ...string) Job {
	r.t.Helper()
	args := append([]string{"run", "exec", "--principal", Principal}, flags...)
	args = append(args, "--", "/bin/sh", "-c", `echo "token=$`+shim.RunTokenVariable+`" && read -r finish`)
	cmd := r.Command(r.Users.Launcher, Program(r.t, "repowardctl"), args...)
	cmd.Env = append(cmd.Env, env...)
	stdin, err := cmd.StdinPipe()
	must(r.t, err)
	launcher := r.Spawn(cmd)
	token := launcher.Await(`token=(\S+)\n`)[1]
	end := func() Output {
		if !launcher.reaped {
			_, err := io.WriteString(stdin, "\n")
			must(r.t, err)
		}
		return launcher.Wait().Exits(0)
	}
	r.t.Cleanup(func() { end() })
	inRun := shim.RunTokenVariable + "=" + token
	return Job{r.Agent(inRun), end, inRun}
}
