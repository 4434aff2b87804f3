package daemon

import (
	"errors"

	"github.com/repoward/repoward/pkg/policy"
	"golang.org/x/sys/unix"
)

func peerCredentials(fd int) (peer, error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	return peer{User: policy.UserOf(cred.Uid, cred.Groups[0])}, nil
}

// Harden keeps the credentials out of core dumps, and the process's memory from debuggers.
func Harden() error {
	return errors.Join(unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}), unix.PtraceDenyAttach())
}
