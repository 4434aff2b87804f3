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

// CheckSeparation refuses a set-up in which a principal or the gateway could change the rules that bind it.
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
	for _, who := range SeparatedUsers(p) {
		if creates, err := osaccess.Allows(who.User, osaccess.Write, folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("checking who can write %s: %w", folder, err)
		} else if creates {
			return fmt.Errorf("%s can create files in %s, and so pose as the daemon.\nPut %s in a folder of its own, which only the daemon's user can write", who.Name, folder, filepath.Base(socket))
		}
	}
	return nil
}

// Separated is an OS user whom the host must keep from the credential, the state and the policy.
type Separated struct {
	policy.User
	// Name is for messages, such as "principal bot".
	Name      string
	IsGateway bool
}

// SeparatedUsers returns the local principals, and the gateway, which faces the network.
func SeparatedUsers(p *policy.Policy) (users []Separated) {
	if p.SingleUser {
		return nil
	}
	for _, principal := range p.LocalPrincipals() {
		users = append(users, Separated{User: principal.User(), Name: "principal " + principal.Name})
	}
	for _, who := range p.Gateway.Users.Users() {
		users = append(users, Separated{User: who, Name: "the gateway's user", IsGateway: true})
	}
	return users
}

func checkUnwritable(p *policy.Policy, what, path string) error {
	for _, who := range SeparatedUsers(p) {
		if weak, err := osaccess.WritableBy(who.User, path); err != nil {
			return fmt.Errorf("checking who can change %s: %w", what, err)
		} else if weak != "" {
			return fmt.Errorf("%s can write %s, and so change %s.\nRun: chmod go-w %[2]s\nIf that user owns it, also give it to root or the daemon's user", who.Name, weak, what)
		}
	}
	return nil
}

// checkWebhookPrivate refuses a file through which a principal or the gateway could forge the messages or divert them.
func checkWebhookPrivate(p *policy.Policy, file string) error {
	for _, who := range SeparatedUsers(p) {
		if reads, err := osaccess.Allows(who.User, osaccess.Read, file); err != nil {
			return err
		} else if reads {
			return fmt.Errorf("%s can read %s.\nLeave it to the daemon's group, with: chown root:repoward %[2]s && chmod 640 %[2]s", who.Name, file)
		}
	}
	return checkUnwritable(p, "the webhook", file)
}

// CheckOwnUser refuses a principal or a gateway that runs as the same OS user as this process.
func CheckOwnUser(p *policy.Policy) error {
	if !p.SingleUser && p.Gateway.Users.Includes(policy.UserOf(uint32(os.Geteuid()), uint32(os.Getegid()))) {
		return errors.New("gateway.users has the daemon's own OS user, so the gateway could read the credential.\nGive repoward-gateway a user of its own, or set single_user: true")
	}
	for _, who := range SeparatedUsers(p) {
		if int(who.UID) == os.Geteuid() {
			return fmt.Errorf("%s is the daemon's own OS user, so it could read the credential.\nRun repowardd as another user, or set single_user: true", who.Name)
		}
	}
	return nil
}
