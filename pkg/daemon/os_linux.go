package daemon

import (
	"github.com/repoward/repoward/pkg/policy"
	"golang.org/x/sys/unix"
)

func peerCredentials(fd int) (peer, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	return peer{User: policy.UserOf(cred.Uid, cred.Gid)}, nil
}

// Harden keeps the credentials out of core dumps, and the process's memory and
// environment from debuggers, even those of its own user.
func Harden() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
