package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/daemon"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/layout"
)

const module = "github.com/repoward/repoward"

// The default limits and labels would stop a benchmark at once.
const policy = `version: 1
single_user: true
principals: {agent: {user: %d, role: contributor}}
repos: {allow: ["acme/*"], git: ["acme/*"]}
flow: {share: [["acme/*"]]}
limits: {max_writes: 10000}
approvals: {max_pending: 10000}
rate_limits: {default: {per_minute: 1000000}}
github: {api_url: %q}
`

// bench is one installation of repoward, and the GitHub that it talks to.
type bench struct {
	home, compare string
	github        *fakegithub.Server
	daemon        *exec.Cmd
	repos         int
	report        report
}

func newBench(dir, compare string) *bench {
	if compare != "" {
		compare = must(filepath.Abs(must(exec.LookPath(compare))))
	}
	b := &bench{compare: compare, report: report{setting: describeRun(dir)}}
	b.home = must(os.MkdirTemp(dir, "repoward-bench-"))
	// To github-mcp-server, any other host than GitHub's is an Enterprise Server.
	b.github = fakegithub.New(fakegithub.Options{Prefix: "/api/v3/"})
	return b
}

// start builds the programs as deploy/build-deb does, and returns once the daemon is serving.
func (b *bench) start() {
	for program, cgo := range map[string]string{"repowardd": "1", "repoward-shim": "0", "repoward": "0"} {
		goCommand([]string{"CGO_ENABLED=" + cgo}, "build", "-buildvcs=false", "-trimpath", "-tags", "grpcnotrace", "-ldflags", "-s -w", "-o", b.home, module+"/cmd/"+program)
	}
	check(os.WriteFile(layout.Below(b.home).Policy, fmt.Appendf(nil, policy, os.Geteuid(), b.github.URL()), 0o600))
	cmd := b.command("repowardd")
	cmd.Env, cmd.Stderr = append(cmd.Env, "PATH="+os.Getenv("PATH"), daemon.TokenVariable+"="+b.github.Token(), daemon.AuditKeyVariable+"="+auditKey), nil
	log := bufio.NewReader(must(cmd.StderrPipe()))
	check(cmd.Start())
	b.daemon = cmd
	for said := ""; !strings.Contains(said, "msg=serving "); {
		line, err := log.ReadString('\n')
		said += line
		expect(err == nil, "repowardd did not start:\n%s", said)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }() // a failure shows in the calls' results
}

func (b *bench) close() {
	if b.daemon != nil {
		_ = b.daemon.Process.Signal(syscall.SIGTERM)
		_ = b.daemon.Wait()
	}
	b.github.Close()
	os.RemoveAll(b.home)
}

// command inherits no environment, so the developer's own token cannot reach the program.
func (b *bench) command(program string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(b.home, program))
	cmd.Env, cmd.Stderr = []string{layout.HomeVariable + "=" + b.home}, os.Stderr
	return cmd
}

func (b *bench) shim() *client { return connect(b.command("repoward-shim")) }

// crowd is several agents' shims.
type crowd []*client

func (b *bench) shims(n int) (shims crowd) {
	for range n {
		shims = append(shims, b.shim())
	}
	return shims
}

func (c crowd) together(work func(i int, shim *client)) {
	var group errgroup.Group
	for i, shim := range c {
		group.Go(func() (err error) {
			defer catch(&err)
			work(i, shim)
			return nil
		})
	}
	check(group.Wait())
}

func (c crowd) close() {
	for _, shim := range c {
		shim.close()
	}
}

func goCommand(env []string, args ...string) string {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	expect(err == nil, "%s: %v\n%s", cmd, err, out)
	return string(out)
}
