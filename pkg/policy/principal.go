package policy

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"strings"
)

// Principal is an OS user that may use the agent socket, a group of such users, or a kind of remote job.
type Principal struct {
	Name string
	// UID is NoUser for a group, until a member has been identified. Remote jobs have one that stands for their name.
	UID uint32
	// Group is zero unless every member of that group is this principal, with a scope of their own.
	Group uint32
	// Actions is set for remote jobs.
	Actions *Actions
	Role    Role
	// Runs makes a live run token a condition of every call.
	Runs bool
	// Workspaces gives each git work tree a scope of its own.
	Workspaces bool
}

// Actions says which GitHub Actions jobs may be a principal.
type Actions struct {
	Repos RepoPatterns
	// Workflows are each a file's path, "@" and a full ref.
	Workflows []string
}

// remoteUID gives remote jobs a number for their rate limits and commits' authorship. Systems keep their
// users below it, and a local user who had it would still lack a run's token.
func remoteUID(principal string) uint32 { return 3<<30 | crc32.ChecksumIEEE([]byte(principal))>>3 }

// User returns the principal's OS user, or a member of its group who is in no other.
func (p Principal) User() User {
	if p.Group != 0 {
		return UserOf(p.UID, p.Group)
	}
	return UserOf(p.UID)
}

// Account words who may be the principal.
func (p Principal) Account() string {
	switch {
	case p.Actions != nil:
		return "remote jobs"
	case p.Group != 0:
		return fmt.Sprintf("gid %d", p.Group)
	}
	return fmt.Sprintf("uid %d", p.UID)
}

// LocalPrincipals returns those that are OS users or groups, by name.
func (p *Policy) LocalPrincipals() []Principal {
	sorted := slices.SortedFunc(maps.Values(p.Principals), func(a, b Principal) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(sorted, func(principal Principal) bool { return principal.Actions != nil })
}

// PrincipalOf returns the principal that names a user, or else the one of a group that Identify found it in.
func (p *Policy) PrincipalOf(uid, group uint32) (found Principal, listed bool) {
	for _, principal := range p.Principals {
		if principal.Group == 0 && principal.UID == uid {
			return principal, true
		} else if principal.Group != 0 && principal.Group == group {
			found, listed = principal, true
			found.UID = uid
		}
	}
	return found, listed
}

// Identify returns the principal that an OS user is. A group does not cover a
// user who may use the admin socket, or who is in another principal's group too.
func (p *Policy) Identify(who User) (Principal, bool) {
	if principal, listed := p.PrincipalOf(who.UID, 0); listed {
		return principal, true
	}
	var groups []uint32
	for _, principal := range p.Principals {
		if principal.Group != 0 && who.IsIn(principal.Group) {
			groups = append(groups, principal.Group)
		}
	}
	if len(groups) != 1 || !p.SingleUser && (who.UID == 0 || int(who.UID) == os.Geteuid() || p.privilegeOf(who) != "") {
		return Principal{}, false
	}
	return p.PrincipalOf(who.UID, groups[0])
}

func (p *Policy) hasGroups() bool {
	return slices.ContainsFunc(p.LocalPrincipals(), func(principal Principal) bool { return principal.Group != 0 })
}

// privilegeOf returns the key under which a user may use the admin socket, or "".
func (p *Policy) privilegeOf(who User) string {
	switch {
	case p.Operators.Includes(who):
		return "operators"
	case p.Launchers.Includes(who):
		return "launchers"
	case p.Auditors.Includes(who):
		return "auditors"
	case p.Gateway.Users.Includes(who):
		return "gateway.users"
	}
	return ""
}

// PrincipalNamed returns a principal, or an error that lists them.
func (p *Policy) PrincipalNamed(wanted string) (Principal, error) {
	principal, listed := p.Principals[wanted]
	if !listed {
		return principal, fmt.Errorf("the policy has no principal %.40q; it has: %s", wanted, strings.Join(slices.Sorted(maps.Keys(p.Principals)), ", "))
	}
	return principal, nil
}

// Member returns a principal with the OS user that an operator means, which only a group needs.
func (p *Policy) Member(principalName, user string) (Principal, error) {
	principal, err := p.PrincipalNamed(principalName)
	switch {
	case err != nil || user == "" && (principal.Group == 0 || principal.Runs):
		return principal, err
	case user == "":
		return principal, fmt.Errorf("principal %s is a group; say which member with --user", principal.Name)
	}
	uid, err := resolveUser(user)
	if err != nil {
		return principal, fmt.Errorf("--user %.40q: %w", user, err)
	}
	if found, _ := p.PrincipalOf(uid, principal.Group); found.Name != principal.Name {
		return principal, fmt.Errorf("--user %.40q is not principal %s", user, principal.Name)
	}
	principal.UID = uid
	return principal, nil
}
