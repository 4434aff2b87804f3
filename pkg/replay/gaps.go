package replay

import (
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/policy"
)

// The guard gathers only the facts that its own policy needs. Here are those that another could miss.

const (
	patternAdded = "a new secret pattern cannot be tried on text that the log has only as a digest"
)

func lacksAny[T comparable](have, wanted []T) bool {
	return slices.ContainsFunc(wanted, func(item T) bool { return !slices.Contains(have, item) })
}

// checkPatterns notes what parsing the arguments again could change.
func (c *call) checkPatterns() {
	was, now := c.was.SecretPatterns, c.basis.SecretPatterns
	switch {
	case c.now.Rule.TurnsAway() || c.now.Rule == policy.RuleToolAllow || c.now.Rule == policy.RuleToolUnknown:
	case c.now.Rule == policy.RuleMaxCallBytes && c.basis.MaxCallBytes > c.was.MaxCallBytes:
		c.giveUp("its arguments were too large to read, and are not in the log")
	case lacksAny(now, was) && c.in.Rule == policy.RuleSecrets:
		c.giveUp("it matched a secret pattern that the policy may have dropped")
	case !lacksAny(was, now):
	case c.now.Rule == policy.RuleInputInvalid || slices.ContainsFunc(c.r.policy.Content.ExtraSecretPatterns, c.argumentsMatch):
		c.giveUp("a new secret pattern may match one of its arguments")
	case len(c.req.Texts) > 0 || c.req.CommitBytes > 0:
		c.lack(patternAdded)
	}
}

func (c *call) argumentsMatch(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(strings.Split(string(c.Args), `"`), pattern.MatchString)
}

// identify finds the caller's principal: by name, since a uid means little on
// another machine, or else by uid, since the principal may be new or renamed.
func (c *call) identify() (principal policy.Principal, listed bool) {
	byID, found := c.r.policy.PrincipalOf(c.req.UID, c.req.Group)
	// A user who is named outranks their group.
	if principal, listed = c.r.policy.Principals[c.Principal]; found && c.isNew(byID) && (!listed || principal.Group != 0 && byID.Group == 0) {
		principal, listed = byID, true
	}
	if c.req.UID, c.req.Group, c.role = principal.UID, principal.Group, principal.Role; !listed {
		c.req.UID = policy.NoUser
	}
	c.basis = c.r.basis.For(principal.Name)
	return principal, listed
}

func (c *call) isNew(principal policy.Principal) bool {
	return !slices.Contains(c.was.Principals, principal.Name)
}

func (c *call) isNewGroup(principal policy.Principal) bool {
	return principal.Group != 0 && c.isNew(principal)
}

// checkWorkspace notes what the log cannot say of a caller's folder. Its remotes have a record only if they set a label.
func (c *call) checkWorkspace() {
	s := c.scope
	switch s.remotesRead = s.remotesRead || c.wasAdmitted(); {
	case c.Run != "":
	case c.was.Workspaces != c.basis.Workspaces:
		c.doubtLabels("with scope: workspace turned on or off, other calls would share its labels")
	case c.caller.Workspace == "":
	case c.was.Denied != c.basis.Denied || lacksAny(c.basis.Owners, c.was.Owners):
		c.doubtLabels("the log does not have all of the workspace's remotes")
	case !s.remotesRead && c.req.Write:
		c.lack("the workspace's remotes had not been looked up")
	}
}
