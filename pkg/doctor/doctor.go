// Package doctor checks an installation. The daemon runs it, so that the
// credential stays there; repowardctl runs what it can when the daemon does not answer.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/store"
)

// Status is how a check came out.
type Status string

// The statuses.
const (
	OK Status = "ok"
	// Warn means that repoward works, with less protection than it could have or with a setting that does nothing.
	Warn Status = "warn"
	Fail Status = "fail"
	// Unknown means that the check could not be made.
	Unknown Status = "unknown"
)

// Check is one line of the report.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix is empty only if Status is OK.
	Fix string `json:"fix"`
}

// Installation is what is checked.
type Installation struct {
	layout.Paths
	// LoadPolicy reads the file as the daemon would. With an error it may still return the policy.
	LoadPolicy func() (*policy.Policy, error)
	// CredentialFiles returns where the credential is kept, if that is known.
	CredentialFiles func(policy.AuthMode) []string
	// Exactly one of Daemon and Unreachable is set. The error's second line is its fix.
	Daemon      *Daemon
	Unreachable error
}

// Daemon is what only the running daemon has.
type Daemon struct {
	Policy *policy.Policy
	GitHub *github.Client
	Audit  *audit.Log
	State  *store.Store
	Cache  *gitcache.Cache
}

const (
	askDaemon = "Run doctor again once the daemon answers."
	asRoot    = "Run doctor with sudo."
)

// Run makes every check. It writes nothing to GitHub, and alters no label or record.
func Run(ctx context.Context, in Installation) []Check {
	p, loaded := in.checkPolicy()
	return slices.Concat(
		[]Check{loaded, in.checkAgentSocket(p), in.checkAdminSocket(), in.checkState()},
		in.checkAgents(p),
		in.checkGateway(p),
		in.checkJobs(ctx, p),
		in.checkGitHub(ctx, p),
		in.checkGit(ctx, p),
		[]Check{in.checkLog(), checkSingleUser(p)},
	)
}

// subject is a check's name.
type subject string

func (s subject) ok(format string, args ...any) Check { return s.is(OK, "", format, args...) }

func (s subject) is(status Status, fix, format string, args ...any) Check {
	return Check{Name: string(s), Status: status, Detail: fmt.Sprintf(format, args...), Fix: fix}
}

// failed is for an error whose further lines say what to do.
func (s subject) failed(err error, defaultFix string) Check {
	cause, fix, hasFix := strings.Cut(err.Error(), "\n")
	if !hasFix {
		fix = defaultFix
	}
	return s.is(Fail, strings.ReplaceAll(fix, "\n", " "), "%s", cause)
}

// cannotLook is for an error in looking at a file.
func (s subject) cannotLook(err error) Check {
	fix := "Check that path by hand."
	if errors.Is(err, fs.ErrNotExist) {
		fix = askDaemon
	} else if errors.Is(err, fs.ErrPermission) {
		fix = "Check that path by hand, as root."
	}
	return s.is(Unknown, fix, "%v", err)
}

func (s subject) needsPolicy() Check {
	return s.is(Unknown, "Mend the policy first.", "That depends on the policy.")
}

// checkPolicy also returns the policy that the other checks go by, or nil.
func (in Installation) checkPolicy() (*policy.Policy, Check) {
	const s subject = "policy"
	p, err := in.LoadPolicy()
	onDisk := p
	if in.Daemon != nil {
		p = in.Daemon.Policy
	}
	switch {
	case errors.Is(err, fs.ErrPermission) && in.Daemon == nil:
		return p, s.is(Unknown, asRoot, "%v", err)
	case err != nil && strings.HasPrefix(err.Error(), in.Policy+":"):
		first, _, _ := strings.Cut(err.Error(), "\n")
		return p, s.is(Fail, "Correct what this lists: repowardctl policy check --policy "+in.Policy, "%s", first)
	case err != nil:
		return p, s.failed(err, "Correct that, then run: repowardctl policy reload")
	case in.Daemon == nil:
		return p, s.ok("%s is valid.", in.Policy)
	case onDisk.Hash != p.Hash:
		return p, s.is(Warn, "Run: repowardctl policy reload", "%s is valid, but an older version is in force.", in.Policy)
	}
	return p, s.ok("%s is valid and in force.", in.Policy)
}

func checkSingleUser(p *policy.Policy) Check {
	const s subject = "single_user"
	switch {
	case p == nil:
		return s.needsPolicy()
	case p.SingleUser:
		return s.is(Warn, "Give the agent an OS user of its own, and remove single_user from the policy.",
			"It is on, and that is no boundary: an agent with a shell can read the credential and approve its own calls.")
	}
	return s.ok("It is off.")
}

func (in Installation) checkLog() Check {
	const s subject = "audit_log"
	var report audit.Report
	var err error
	if in.Daemon != nil {
		report, err = in.Daemon.Audit.Verify(nil)
	} else if report, err = audit.Verify(layout.AuditDir(in.StateDir), audit.VerifyOptions{}); errors.Is(err, audit.ErrKey) {
		return s.is(Unknown, "With the key in a variable, run: repowardctl audit verify --key-env VAR --dir "+in.StateDir, "The log is keyed.")
	} else if errors.Is(err, fs.ErrPermission) {
		return s.is(Unknown, asRoot, "%v", err)
	} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, audit.ErrNoRecords) {
		return s.is(Unknown, askDaemon, "There is no log in %s.", in.StateDir)
	}
	if err != nil {
		return s.failed(err, "Copy the state directory as evidence, then restore the segment from a backup.")
	}
	kind := "unkeyed"
	if report.Keyed {
		kind = "keyed"
	}
	return s.ok("The %s chain is intact up to record %d.", kind, report.Records)
}
