package policy

import (
	"maps"
	"slices"
	"strings"
)

const maxRoles = 200

// builtinRoles are in rising order: each includes the one before.
var builtinRoles = []string{"reader", "contributor", "maintainer"}

// extend returns base with the tools whose lowest role is the one named.
func (c Catalog) extend(base Role, roleName string) Role {
	role := Role{Name: roleName, RoleRules: base.RoleRules, Tools: slices.Clone(base.Tools), RequireApproval: slices.Clone(base.RequireApproval)}
	for _, tool := range c {
		if tool.Role != roleName {
			continue
		}
		role.Tools = append(role.Tools, tool.Name)
		if tool.RoleApproval {
			role.RequireApproval = append(role.RequireApproval, tool.Name)
		}
	}
	return role
}

// roleSet flattens each role once, when it is first needed.
type roleSet struct {
	*loader
	names []string
	// root is what a role without "inherits" starts from.
	root      Role
	flattened map[string]Role
}

func (l *loader) roles(topLevel RoleRules) roleSet {
	own := slices.Sorted(maps.Keys(l.doc.Roles))
	s := roleSet{l, slices.Concat(builtinRoles, own), l.tools.extend(Role{RoleRules: topLevel}, "any"), map[string]Role{}}
	role := s.root
	for _, roleName := range builtinRoles {
		role = l.tools.extend(role, roleName)
		s.flattened[roleName] = role
	}
	if len(own) > maxRoles {
		l.add("roles", "at most %d roles may be defined", maxRoles)
		return s
	}
	for _, roleName := range own {
		if builtin := strings.ToLower(roleName); slices.Contains(builtinRoles, builtin) {
			l.add(keyPath("roles").key(roleName), "a built-in role cannot be redefined; choose another name and write inherits: %s", builtin)
		}
		s.flatten(roleName, nil)
	}
	return s
}

// flatten folds a role's ancestors into it. heirs are the roles waiting on it.
func (s roleSet) flatten(roleName string, heirs []string) Role {
	if role, done := s.flattened[roleName]; done {
		return role
	}
	d, at := s.doc.Roles[roleName], keyPath("roles").key(roleName)
	heirs = append(heirs, roleName)
	role := s.root
	switch cycle := slices.Index(heirs, d.Inherits); {
	case d.Inherits == "":
	case cycle >= 0:
		s.add(at.key("inherits"), "roles inherit in a cycle: %s -> %s", strings.Join(heirs[cycle:], " -> "), d.Inherits)
	case !slices.Contains(s.names, d.Inherits):
		s.unknown(at.key("inherits"), "role", d.Inherits, s.names)
	default:
		role = s.flatten(d.Inherits, heirs)
	}

	role.Name = roleName
	role.Tools = s.addTools(at.key("tools"), role.Tools, d.Tools)
	role.RequireApproval = s.addTools(at.key("require_approval"), role.RequireApproval, d.RequireApproval)
	for i, tool := range d.RequireApproval {
		if slices.Contains(role.RequireApproval, tool) && !slices.Contains(role.Tools, tool) {
			s.add(at.key("require_approval").item(i), "this role does not have %s; add it to tools as well", tool)
		}
	}
	if len(d.Repos) > 0 {
		role.Repos = append(slices.Clone(role.Repos), parseItems(s.loader, at.key("repos"), d.Repos, parseRepoPattern))
	} else if d.Repos != nil {
		s.add(at.key("repos"), "an empty list would leave the role no repository; list some, or remove the key to narrow nothing")
	}
	role.RoleRules = s.roleRules(at, role.RoleRules, d.Paths, d.PullRequests, d.Limits)
	role.TrustedOnly = role.TrustedOnly || d.TrustedOnly
	if d.Unattended != nil {
		role.Unattended = s.unattended(at.key("unattended"), *d.Unattended)
	}
	s.flattened[roleName] = role
	return role
}

func (l *loader) addTools(at keyPath, inherited, own []string) []string {
	tools, known := slices.Clone(inherited), l.tools.names()
	for i, tool := range own {
		if !slices.Contains(known, tool) {
			l.unknown(at.item(i), "tool", tool, known)
		} else if !slices.Contains(tools, tool) {
			tools = append(tools, tool)
		}
	}
	return tools
}

func (l *loader) unattended(at keyPath, d unattendedDoc) Unattended {
	return Unattended{
		Comments:     l.between(at.key("comments"), d.Comments, 0, 1000),
		Reviews:      l.between(at.key("reviews"), d.Reviews, 0, 1000),
		Threads:      l.between(at.key("threads"), d.Threads, 0, 1000),
		Labels:       parseItems(l, at.key("labels"), d.Labels, parseLabel),
		LinkHosts:    parseItems(l, at.key("link_hosts"), d.LinkHosts, parseLinkHost),
		DenyPatterns: parseItems(l, at.key("deny_patterns"), d.DenyPatterns, parseRegexp),
	}
}
