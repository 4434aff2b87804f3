package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/osaccess"
	"github.com/repoward/repoward/pkg/policy"
)

// CheckSeparation refuses a set-up in which a principal could change the rules that bind it.
func CheckSeparation(p *policy.Policy, paths layout.Paths) error {
	for _, place := range []struct{ what, path string }{
		{"the policy", paths.Policy}, {"the state", paths.StateDir}, {"the admin socket", filepath.Dir(paths.AdminSocket)},
		{"the agent socket", filepath.Dir(paths.AgentSocket)}, {"the history that pushes are checked against", cmp.Or(paths.CacheDir, paths.StateDir)},
	} {
		if err := checkUnwritable(p, place.what, place.path); err != nil {
			return err
		}
	}
	return cmp.Or(checkOwnFolder(p, paths.AgentSocket), checkOwnFolder(p, paths.AdminSocket))
}

// checkOwnFolder refuses a socket in a sticky folder such as /tmp, where anyone can take its name while the daemon is down.
func checkOwnFolder(p *policy.Policy, socket string) error {
	folder := filepath.Dir(socket)
	for _, principal := range separated(p) {
		if creates, err := osaccess.Allows(principal.User(), osaccess.Write, folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("checking who can write %s: %w", folder, err)
		} else if creates {
			return fmt.Errorf("principal %s can create files in %s, and so pose as the daemon.\nPut %s in a folder of its own, which only the daemon's user can write", principal.Name, folder, filepath.Base(socket))
		}
	}
	return nil
}

// separated returns the principals that the host must keep out.
func separated(p *policy.Policy) []policy.Principal {
	if p.SingleUser {
		return nil
	}
	return p.LocalPrincipals()
}

func checkUnwritable(p *policy.Policy, what, path string) error {
	for _, principal := range separated(p) {
		if weak, err := osaccess.WritableBy(principal.User(), path); err != nil {
			return fmt.Errorf("checking who can change %s: %w", what, err)
		} else if weak != "" {
			return fmt.Errorf("principal %s can write %s, and so change %s.\nRun: chmod go-w %[2]s\nIf the principal owns it, also give it to root or the daemon's user", principal.Name, weak, what)
		}
	}
	return nil
}

// checkWebhookPrivate refuses a file through which a principal could forge the messages or divert them.
func checkWebhookPrivate(p *policy.Policy, file string) error {
	for _, principal := range separated(p) {
		if reads, err := osaccess.Allows(principal.User(), osaccess.Read, file); err != nil {
			return err
		} else if reads {
			return fmt.Errorf("principal %s can read %s.\nLeave it to the daemon's group, with: chown root:repoward %[2]s && chmod 640 %[2]s", principal.Name, file)
		}
	}
	return checkUnwritable(p, "the webhook", file)
}

// CheckOwnUser refuses a principal that runs as the same OS user as this process.
func CheckOwnUser(p *policy.Policy) error {
	for _, principal := range separated(p) {
		if int(principal.UID) == os.Geteuid() {
			return fmt.Errorf("principal %s is the daemon's own OS user, so it could read the credential.\nRun repowardd as another user, or set single_user: true", principal.Name)
		}
	}
	return nil
}
