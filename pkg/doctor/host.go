package doctor

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/install"
	"github.com/repoward/repoward/pkg/osaccess"
	"github.com/repoward/repoward/pkg/policy"
)

// rootGroups are those whose members can become root on common systems.
var rootGroups = []string{"sudo", "wheel", "admin", "docker", "lxd", "disk"}

func (in Installation) checkAgentSocket(p *policy.Policy) Check {
	const s subject = "agent_socket"
	if p == nil {
		return s.needsPolicy()
	}
	for _, principal := range p.LocalPrincipals() {
		opens, err := osaccess.Allows(principal.User(), osaccess.Write, in.AgentSocket)
		weak, weakErr := osaccess.WritableBy(principal.User(), filepath.Dir(in.AgentSocket))
		switch err := errors.Join(err, weakErr); {
		case errors.Is(err, fs.ErrNotExist):
			return s.is(Fail, "Start the daemon, or restart it.", "%s does not exist.", in.AgentSocket)
		case err != nil:
			return s.cannotLook(err)
		case !opens:
			return s.is(Fail, "Give it mode 666, and let that user enter every folder above it.", "Principal %s cannot open %s.", principal.Name, in.AgentSocket)
		case weak != "" && !p.SingleUser:
			return s.is(Fail, "Give it to root or the daemon's user, and run: chmod go-w "+weak, "Principal %s can write %s, and so pose as the daemon.", principal.Name, weak)
		}
	}
	return s.ok("Every principal can open %s.", in.AgentSocket)
}

func (in Installation) checkAdminSocket() Check {
	const s subject = "admin_socket"
	if in.Unreachable != nil {
		return s.failed(in.Unreachable, "Run doctor as an operator.")
	}
	return s.closedToOthers(in.AdminSocket, 0o660)
}

func (s subject) closedToOthers(path string, most fs.FileMode) Check {
	info, err := os.Stat(path)
	if err != nil {
		return s.cannotLook(err)
	}
	mode := info.Mode().Perm()
	if mode&^most&0o077 != 0 {
		return s.is(Fail, "Run: chmod "+strconv.FormatUint(uint64(most), 8)+" "+path, "%s has mode %o.", path, mode)
	}
	return s.ok("%s has mode %o.", path, mode)
}

// prize is something that no agent's user should reach.
type prize struct {
	subject
	use   osaccess.Use
	verb  string
	paths []string
	fix   string
	// forGateway says that the gateway's user needs it.
	forGateway bool
}

func (in Installation) credentialFiles(p *policy.Policy) []string {
	if p == nil {
		return nil
	}
	return in.CredentialFiles(p.GitHubAuth.Mode)
}

func (in Installation) checkAgents(p *policy.Policy) (checks []Check) {
	for _, z := range []prize{
		{"reach_token", osaccess.Read, "read", in.credentialFiles(p), "Give it to root or the daemon's user with mode 600, and replace the credential.", false},
		{"reach_state", osaccess.Enter, "enter", []string{in.StateDir}, "Give it to the daemon's user with mode 700.", false},
		{"reach_admin", osaccess.Write, "open", []string{in.AdminSocket}, "Take that user out of the socket's group, and give the socket mode 660.", true},
	} {
		checks = append(checks, z.check(p))
	}
	return checks
}

func (z prize) check(p *policy.Policy) Check {
	if p == nil {
		return z.needsPolicy()
	}
	if p.SingleUser {
		return z.is(Warn, "Give the agent an OS user of its own.", "With single_user, take it that an agent can.")
	}
	var trouble error
	for _, who := range install.SeparatedUsers(p) {
		if who.IsGateway && z.forGateway {
			continue
		}
		name := strings.ToUpper(who.Name[:1]) + who.Name[1:]
		if group := rootGroupOf(who.User); group != "" {
			return z.is(Fail, "Take that user out of the group.", "%s is in the group %s, and so can become root.", name, group)
		}
		for _, path := range z.paths {
			if reaches, err := osaccess.Allows(who.User, z.use, path); err != nil {
				trouble = err
			} else if reaches {
				return z.is(Fail, z.fix, "%s can %s %s.", name, z.verb, path)
			}
		}
	}
	switch {
	case trouble != nil:
		return z.cannotLook(trouble)
	case len(z.paths) == 0:
		return z.is(Unknown, "Check whatever sets the daemon's environment. The systemd unit takes it from /etc/credstore.", "Where the credential is kept cannot be seen.")
	}
	return z.ok("No principal can %s %s.", z.verb, z.paths[0])
}

func rootGroupOf(who policy.User) string {
	for _, gid := range who.Groups() {
		if group, err := user.LookupGroupId(strconv.FormatUint(uint64(gid), 10)); err == nil && slices.Contains(rootGroups, group.Name) {
			return group.Name
		}
	}
	return ""
}
