package demo

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/repoward/repoward/pkg/ctl"
	"github.com/repoward/repoward/pkg/daemon"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/layout"
)

const principal = "demo"

// policyText takes the uid, its role, whether it may ask to merge, and the API's URL.
const policyText = `version: 1
single_user: true
principals:
  ` + principal + `: {user: %d, role: %s}
repos:
  allow: ["acme/*"]
  read_only: [acme/docs]
  deny: [acme/infra]
  git: [acme/web, acme/payroll]
pull_requests: {allow_merge: %t}
limits: {max_text_chars: 4000}
rate_limits:
  ci_get_status: {per_minute: 1}
github: {api_url: %q}
`

// usableParent leaves room below it for a socket's path, which may have about
// 100 bytes, and needs no quotes in the commands that are printed.
var usableParent = regexp.MustCompile(`^/[\w./-]{0,50}$`)

// sandbox is a running daemon, its files and its GitHub.
type sandbox struct {
	layout.Paths
	dir string
	// program is a short name for this program, which "go run" keeps in a cache.
	program string
	github  *fakegithub.Server
	daemon  *daemon.Daemon
}

func openSandbox() (*sandbox, error) {
	parent := os.TempDir()
	if !usableParent.MatchString(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "repoward-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder; check TMPDIR: %w", err)
	}
	box := &sandbox{Paths: layout.Below(dir), dir: dir, program: filepath.Join(dir, "repowardctl"), github: fakegithub.New(fakegithub.Options{})}
	if err := box.start(); err != nil {
		return nil, errors.Join(err, box.close())
	}
	return box, nil
}

func (b *sandbox) start() error {
	seed(b.github)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Symlink(self, b.program); err != nil {
		return err
	}
	if err := b.writePolicy("contributor", false); err != nil {
		return err
	}
	b.daemon, err = daemon.Start(daemon.Config{Paths: b.Paths, Secrets: daemon.Secrets{Token: b.github.Token(), AuditKey: rand.Text()}})
	return err
}

func (b *sandbox) writePolicy(role string, allowMerge bool) error {
	return os.WriteFile(b.Policy, fmt.Appendf(nil, policyText, os.Geteuid(), role, allowMerge, b.github.URL()), 0o600)
}

func (b *sandbox) close() (err error) {
	if b.daemon != nil {
		err = b.daemon.Stop()
	}
	b.github.Close()
	return errors.Join(err, os.RemoveAll(b.dir))
}

// shim is how a client starts the shim.
func (b *sandbox) shim() ctl.Launch {
	return ctl.Launch{Command: b.program, Args: []string{"demo", "shim", b.AgentSocket}}
}
