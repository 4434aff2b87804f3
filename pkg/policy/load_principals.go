package policy

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

func (l *loader) accounts(at keyPath, items []string) Accounts {
	var accounts Accounts
	for i, item := range items {
		if l.full() {
			break
		}
		if err := accounts.add(item); err != nil {
			l.add(at.item(i), "%s: %v", quoteValue(item), err)
		}
	}
	return accounts
}

func (l *loader) principals(p *Policy, roles roleSet) map[string]Principal {
	if len(l.doc.Principals) == 0 {
		l.missing("principals", "name the OS user of an agent, such as {my-agent: {user: agent, role: reader}}")
	}
	principals := map[string]Principal{}
	for _, name := range slices.Sorted(maps.Keys(l.doc.Principals)) {
		if l.full() {
			break
		}
		d, at := l.doc.Principals[name], keyPath("principals").key(name)
		if d.Role == "" {
			l.missing(at.key("role"), "write reader, contributor, maintainer or a name from roles")
		} else if !slices.Contains(roles.names, d.Role) {
			l.unknown(at.key("role"), "role", d.Role, roles.names)
		}
		principal := Principal{Name: name, Role: roles.flattened[d.Role], Runs: *cmp.Or(d.Runs, new(d.Actions != nil))}
		principal.Workspaces = checkChoice(l, at.key("scope"), cmp.Or(d.Scope, "user"), "user", "workspace") == "workspace"
		if principal.Workspaces && (!l.doc.SingleUser || principal.Runs) {
			l.add(at.key("scope"), "the folder is the client's own word, so workspace needs single_user: true, and a principal without runs")
		}
		if !l.resolve(at, d, &principal) {
			continue
		}
		for _, other := range principals {
			if other.UID == principal.UID && other.Group == principal.Group {
				l.add(at.key("user"), "%s is also principal %s; each principal needs an OS user of its own", principal.Account(), other.Name)
			}
		}
		if !l.doc.SingleUser && principal.Actions == nil {
			l.checkSeparation(at.key("user"), p, principal.User())
		}
		principals[name] = principal
	}
	return principals
}

// resolve finds out who may be a principal, and reports whether it could.
func (l *loader) resolve(at keyPath, d principalDoc, principal *Principal) bool {
	var err error
	switch group, isGroup := strings.CutPrefix(d.User, "%"); {
	case d.Actions != nil && (d.User != "" || !principal.Runs):
		l.add(at.key("actions"), "a principal of remote jobs has no OS user, and always has runs; remove user and runs")
		return false
	case d.Actions != nil:
		principal.UID, principal.Actions = remoteUID(principal.Name), l.actions(at.key("actions"), *d.Actions)
	case d.User == "":
		l.missing(at.key("user"), "write an OS user's name or uid")
		return false
	case isGroup:
		principal.UID = NoUser
		if principal.Group, err = resolveGroup(group); err == nil && principal.Group == 0 {
			err = errors.New("root's group cannot be a principal")
		}
	default:
		principal.UID, err = resolveUser(d.User)
	}
	if err != nil {
		l.add(at.key("user"), "%s: %v", quoteValue(d.User), err)
	}
	return err == nil
}

// checkSeparation refuses an agent that could approve its own calls, shed
// its labels by starting a new run, or read what it has not been labelled for.
func (l *loader) checkSeparation(at keyPath, p *Policy, who User) {
	const advice = "give the agent an OS user of its own, or set single_user: true"
	switch key := p.privilegeOf(who); {
	case who.UID == 0:
		l.add(at, "root is always an operator; %s", advice)
	case key != "" && who.UID == NoUser:
		l.add(at, "that group is also in %s; %s", key, advice)
	case key != "":
		l.add(at, "uid %d is also in %s, directly or by group; %s", who.UID, key, advice)
	}
}
