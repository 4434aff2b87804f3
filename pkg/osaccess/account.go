package osaccess

import (
	"encoding/binary"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/repoward/repoward/pkg/policy"
)

// Use is a permission bit.
type Use fs.FileMode

// The uses. Connecting to a socket takes Write.
const (
	Enter Use = 1 << iota
	Write
	Read
)

type account struct {
	uid  uint32
	gids []uint32
}

func accountOf(user policy.User) account { return account{user.UID, user.Groups()} }

func (a account) may(use Use, e entry) bool {
	mode := Use(e.Mode().Perm())
	if a.uid == 0 || a.uid == e.owner() || mode&use != 0 { // an owner can change the mode
		return true
	}
	// With an access list, the group's bits are the most that it grants anyone.
	return (mode>>3)&use&a.granted(e) != 0
}

// The layout of Linux's system.posix_acl_access attribute.
const (
	aclHeaderBytes, aclEntryBytes     = 4, 8
	aclUser, aclOwningGroup, aclGroup = 0x02, 0x04, 0x08
)

// granted returns what the owning group, or the access list if there is one, could give the account.
func (a account) granted(e entry) (uses Use) {
	inOwningGroup := slices.Contains(a.gids, e.group())
	list := make([]byte, 64<<10) // the largest attribute
	size, err := unix.Getxattr(e.path, "system.posix_acl_access", list)
	if err != nil || size < aclHeaderBytes {
		if inOwningGroup {
			return Enter | Write | Read
		}
		return 0
	}
	for item := range slices.Chunk(list[aclHeaderBytes:size], aclEntryBytes) {
		tag, id := binary.LittleEndian.Uint16(item), binary.LittleEndian.Uint32(item[4:])
		if tag == aclUser && id == a.uid || tag == aclOwningGroup && inOwningGroup || tag == aclGroup && slices.Contains(a.gids, id) {
			uses |= Use(binary.LittleEndian.Uint16(item[2:]))
		}
	}
	return uses
}
