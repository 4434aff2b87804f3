package remote_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/fakegithub"
)

// megabytes returns a figure of a process's memory, such as VmHWM, the most that it has had resident.
func megabytes(pid int, field string) int {
	status := sure(os.ReadFile(fmt.Sprint("/proc/", pid, "/status")))
	return sure(strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]))) * 1024 / 1e6
}

// remoteAgent does what a shim and git do, over a TLS connection of its own.
type remoteAgent struct {
	api.AgentServiceClient
	jobs api.JobServiceClient
}

func (a remoteAgent) call(ctx context.Context, tool, arguments string) error {
	reply, err := a.CallTool(ctx, &api.CallToolRequest{Tool: []byte(tool), Arguments: []byte(arguments)})
	if err == nil && reply.GetResult().GetDecision() != "allow" {
		err = fmt.Errorf("%s: %s", tool, reply.GetResult().GetText())
	}
	return err
}

func (a remoteAgent) work(ctx context.Context, issue int) error {
	if tools, err := a.ListTools(ctx, &api.ListToolsRequest{}); err != nil || len(tools.GetTools()) == 0 {
		return fmt.Errorf("got no tools: %w", err)
	}
	refs, err := a.GitFetch(ctx, &api.GitFetchRequest{Target: &api.GitTarget{Repo: []byte("acme/web")}, Command: []byte("0014command=ls-refs\n00010000")})
	if err != nil {
		return err
	}
	for range 2 { // the decision, and then the refs
		if part, err := refs.Recv(); err != nil || part.GetResult().GetIsError() {
			return fmt.Errorf("listing refs: %v: %w", part, err)
		}
	}
	for _, call := range [][2]string{
		{"github_get_issue", fmt.Sprintf(`{"repo": "acme/web", "number": %d}`, issue)},
		{"github_get_file", `{"repo": "acme/web", "path": "README.md"}`},
		{"github_comment", fmt.Sprintf(`{"repo": "acme/web", "number": %d, "body": "Done"}`, issue)},
	} {
		if err := a.call(ctx, call[0], call[1]); err != nil {
			return err
		}
	}
	return nil
}

func TestManyRunsAtOnce(t *testing.T) {
	count := 40
	if os.Getenv("REPOWARD_LONG") != "" {
		count = 500
	}
	s := newSite(t)
	agents, tokens := make([]remoteAgent, count), make([]string, count)
	for i := range count {
		s.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: "Work"})
		tokens[i] = s.issuer.sign(jobOf(s.Web), s.url)
	}
	ctx := t.Context()
	all := func(step string, do func(i int) error) {
		t.Helper()
		var group errgroup.Group
		began := time.Now()
		for i := range count {
			group.Go(func() error { return do(i) })
		}
		must(t, group.Wait())
		t.Logf("%d runs took %v to %s", count, time.Since(began).Round(time.Millisecond), step)
	}
	all("start", func(i int) error {
		launcher := s.dial("")
		defer launcher.Close()
		started, err := startJob(ctx, launcher, tokens[i])
		if err != nil {
			return err
		}
		conn := s.dial(started.GetToken())
		agents[i] = remoteAgent{api.NewAgentServiceClient(conn), api.NewJobServiceClient(conn)}
		watch, err := agents[i].Watch(ctx, &api.WatchRequest{})
		if err == nil {
			_, err = watch.Recv()
		}
		return err
	})
	all("work", func(i int) error { return agents[i].work(ctx, i+1) })
	if live, sent := len(s.runs()), len(s.GitHub.Writes()); live != count || sent != count {
		t.Errorf("%d runs are live, and GitHub received %d writes", live, sent)
	}
	all("end", func(i int) error {
		_, err := agents[i].jobs.EndJob(ctx, &api.EndJobRequest{})
		return err
	})
	daemon, gateway := megabytes(s.daemon.PID(), "VmHWM"), megabytes(s.gateway.PID(), "VmHWM")
	t.Logf("at most, the daemon had %d MB and the gateway %d MB", daemon, gateway)
	if !rig.HasRaceDetector() && max(daemon, gateway) > 250 || len(s.runs()) > 0 {
		t.Errorf("that is too much, or runs are left: %v", s.runs())
	}
}

func TestARemoteShimStaysSmall(t *testing.T) {
	s := newSite(t)
	cmd := s.newJob(jobOf(s.Web)).start().program("repoward-shim")
	agent := s.Connect(cmd)
	agent.Tools()
	agent.Call("github_get_file", readme).Allowed()
	// As the package builds it, the program's own pages add 12 MB.
	if own := megabytes(cmd.Process.Pid, "RssAnon"); own >= 8 && !rig.HasRaceDetector() {
		t.Errorf("the shim has %d MB of data", own)
	}
}
