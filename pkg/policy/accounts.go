package policy

import (
	"errors"
	"fmt"
	"math"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// NoUser is the kernel's "no user", which no policy can list.
const NoUser = math.MaxUint32

// User is an OS user.
type User struct {
	UID uint32
	// Groups asks the user database once, and only when that is needed.
	Groups func() []uint32
}

// UserOf returns the user with a uid, whose process may have a group that the user database does not give it.
func UserOf(uid uint32, gids ...uint32) User {
	return User{uid, sync.OnceValue(func() []uint32 { return append(groupsOf(uid), gids...) })}
}

// IsIn reports whether the user is in a group.
func (u User) IsIn(gid uint32) bool { return slices.Contains(u.Groups(), gid) }

// Accounts is a set of OS users and groups, resolved when the policy is
// loaded. Root is in it only if listed.
type Accounts struct{ uids, gids []uint32 }

// Includes reports whether the user or one of its groups is in the set.
func (a Accounts) Includes(who User) bool {
	return slices.Contains(a.uids, who.UID) || slices.ContainsFunc(a.gids, who.IsIn)
}

// Users returns each listed user, and a member of each listed group.
func (a Accounts) Users() (users []User) {
	for _, uid := range a.uids {
		users = append(users, UserOf(uid))
	}
	for _, gid := range a.gids {
		users = append(users, UserOf(NoUser, gid))
	}
	return users
}

// add puts in a user's name, a uid, or "%" and a group's name or gid.
func (a *Accounts) add(account string) error {
	ids, resolve := &a.uids, resolveUser
	if group, ok := strings.CutPrefix(account, "%"); ok {
		account, ids, resolve = group, &a.gids, resolveGroup
	}
	id, err := resolve(account)
	if err == nil {
		*ids = append(*ids, id)
	}
	return err
}

// groupsOf returns a user's primary and supplementary groups from the user
// database, or none if it has no entry.
func groupsOf(uid uint32) []uint32 {
	u, err := user.LookupId(strconv.FormatUint(uint64(uid), 10))
	if err != nil {
		return nil
	}
	// If the other groups cannot be listed, the primary one still counts.
	others, _ := u.GroupIds()
	var gids []uint32
	for _, text := range append(others, u.Gid) {
		if gid, err := parseOSID(text); err == nil && !slices.Contains(gids, gid) {
			gids = append(gids, gid)
		}
	}
	return gids
}

// resolveUser takes a uid as it is, since containers often run as one that
// has no entry.
func resolveUser(nameOrUID string) (uint32, error) {
	if isOSID(nameOrUID) {
		return parseOSID(nameOrUID)
	}
	u, err := user.Lookup(nameOrUID)
	if errors.As(err, new(user.UnknownUserError)) {
		return 0, errors.New("no such user on this machine; create it or give a uid")
	} else if err != nil {
		return 0, fmt.Errorf("cannot look the user up: %w", err)
	}
	return parseOSID(u.Uid)
}

func resolveGroup(nameOrGID string) (uint32, error) {
	if isOSID(nameOrGID) {
		return parseOSID(nameOrGID)
	}
	g, err := user.LookupGroup(nameOrGID)
	if errors.As(err, new(user.UnknownGroupError)) {
		return 0, errors.New("no such group on this machine; create it or give a gid")
	} else if err != nil {
		return 0, fmt.Errorf("cannot look the group up: %w", err)
	}
	return parseOSID(g.Gid)
}

func isOSID(s string) bool { return strings.Trim(s, "-0123456789") == "" }

func parseOSID(s string) (uint32, error) {
	id, err := strconv.ParseUint(s, 10, 32)
	if err != nil || id == NoUser {
		return 0, errors.New("an id must be from 0 to 4294967294")
	}
	return uint32(id), nil
}
