// Package osaccess works out from owners, modes and POSIX access lists what
// another OS user could do to a path. In doubt it says that the user could.
package osaccess

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/repoward/repoward/pkg/policy"
)

const maxSymlinks = 40

// WritableBy returns the file or folder through which an OS user could change
// what path names, or "" if there is none.
func WritableBy(user policy.User, path string) (weak string, err error) {
	who := accountOf(user)
	_, err = walk(path, func(e entry) bool {
		switch mode := e.Mode(); {
		case mode.Type() == fs.ModeSymlink, mode.IsDir() && mode&fs.ModeSticky != 0:
			if e.owner() != who.uid { // as in /tmp, only an entry's owner can replace it
				return true
			}
		case !who.may(Write, e):
			return true
		}
		weak = e.path
		return false
	})
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil // the daemon will create it, and checks its owner then
	}
	return weak, err
}

// Allows reports whether an OS user could get to path and use it in that way.
// It needs to look no further than the first folder that is closed to the user.
func Allows(user policy.User, use Use, path string) (bool, error) {
	who := accountOf(user)
	last, err := walk(path, func(e entry) bool { return !e.IsDir() || who.may(Enter, e) })
	return last != nil && who.may(use, *last), err
}

// entry is one file, folder or symlink on the way.
type entry struct {
	fs.FileInfo
	path string
}

func (e entry) owner() uint32 { return e.Sys().(*syscall.Stat_t).Uid }
func (e entry) group() uint32 { return e.Sys().(*syscall.Stat_t).Gid }

// walk resolves path as the kernel does, so that every folder on the way to a
// symlink's target counts too. It returns what path names, unless goOn stops it.
func walk(path string, goOn func(entry) bool) (last *entry, err error) {
	if !filepath.IsAbs(path) {
		cwd, err := os.Getwd()
		if err != nil {
			return nil, err
		}
		path = cwd + "/" + path
	}
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		last = &entry{path: filepath.Join(at, rest[0])}
		rest = rest[1:]
		if last.FileInfo, err = os.Lstat(last.path); err != nil || !goOn(*last) {
			return nil, err
		}
		if last.Mode().Type() != fs.ModeSymlink {
			at = last.path
			continue
		}
		target, err := os.Readlink(last.path)
		if links++; err != nil || links > maxSymlinks {
			return nil, errors.Join(err, syscall.ELOOP)
		}
		if rest = append(strings.Split(target, "/"), rest...); filepath.IsAbs(target) {
			at = "/"
		}
	}
	return last, nil
}
