package osaccess

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	"github.com/repoward/repoward/pkg/policy"
	"golang.org/x/sys/unix"
)

// stranger owns nothing and is in no group.
const stranger = 41009

// tree is a folder that every user can enter, with the test working inside it.
type tree struct{ *testing.T }

func newTree(t *testing.T) tree {
	dir, err := os.MkdirTemp("/tmp", "osaccess")
	w := tree{t}
	w.must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	w.must(os.Chmod(dir, 0o755))
	t.Chdir(dir)
	return w
}

func (w tree) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w tree) dir(path string, mode fs.FileMode) {
	w.must(errors.Join(os.Mkdir(path, 0), os.Chmod(path, mode)))
}

func (w tree) file(path string, mode fs.FileMode) {
	w.must(errors.Join(os.WriteFile(path, nil, 0), os.Chmod(path, mode)))
}

func (w tree) wantWeak(uid uint32, path, want string) {
	w.Helper()
	if got, err := WritableBy(policy.UserOf(uid), path); err != nil || filepath.Base(got) != filepath.Base(want) {
		w.Errorf("uid %d can change %s through %q (%v), want %q", uid, path, got, err, want)
	}
}

func (w tree) wantAllowed(uid uint32, use Use, path string, want bool) {
	w.Helper()
	if got, err := Allows(policy.UserOf(uid), use, path); err != nil || got != want {
		w.Errorf("uid %d, use %d of %s: %v (%v), want %v", uid, use, path, got, err, want)
	}
}

func TestWritableByFollowsFoldersAndSymlinks(t *testing.T) {
	w := newTree(t)
	for dir, mode := range map[string]fs.FileMode{"safe": 0o755, "open": 0o777, "sticky": 0o777 | fs.ModeSticky} {
		w.dir(dir, mode)
		w.file(dir+"/policy", 0o644)
	}
	w.file("safe/loose", 0o646)
	w.dir("open/below", 0o755)
	absolute, err := filepath.Abs("open/policy")
	w.must(err)
	for link, target := range map[string]string{
		"safe/near": "policy", "safe/out": "../open/policy", "safe/absolute": absolute, "safe/chain": "out", "safe/down": "../open/below",
		"open/in": "../safe/policy", "sticky/in": "../safe/policy", "safe/dangling": "../open/absent", "safe/loop": "loop",
	} {
		w.must(os.Symlink(target, link))
	}
	for path, want := range map[string]string{
		"safe/policy": "", "safe/absent/state": "", "safe/near": "", "sticky/policy": "", "sticky/in": "",
		"safe/loose": "loose", "open/policy": "open", "open/absent": "open", "open/in": "open",
		"safe/out": "open", "safe/absolute": "open", "safe/chain": "open", "safe/dangling": "open", "safe/down/../policy": "open",
	} {
		w.wantWeak(stranger, path, want)
	}
	if _, err := WritableBy(policy.UserOf(stranger), "safe/loop"); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("a loop: %v", err)
	}
	if weak, err := WritableBy(policy.UserOf(uint32(os.Geteuid())), "safe/policy"); weak == "" {
		t.Errorf("the owner cannot write: %v", err)
	}
}

func TestOwnersAndGroups(t *testing.T) {
	member, err := user.Lookup("daemon")
	if os.Geteuid() != 0 || err != nil {
		t.Skip("needs root, to give files to the user daemon")
	}
	uid, _ := strconv.Atoi(member.Uid)
	gid, _ := strconv.Atoi(member.Gid)
	w := newTree(t)
	w.dir("sticky", 0o777|fs.ModeSticky)
	w.dir("theirs", 0o777|fs.ModeSticky)
	w.file("sticky/owned", 0o400)
	w.file("shared", 0o660)
	w.file("readable", 0o640)
	w.must(errors.Join(os.Symlink("../readable", "sticky/link"), os.Lchown("sticky/link", uid, 0), os.Chown("sticky/owned", uid, 0),
		os.Chown("theirs", uid, 0), os.Chown("shared", 0, gid), os.Chown("readable", 0, gid)))
	for path, want := range map[string]string{"sticky/owned": "owned", "sticky/link": "link", "theirs/policy": "theirs", "shared": "shared", "readable": ""} {
		w.wantWeak(uint32(uid), path, want)
		w.wantWeak(stranger, path, "")
	}
	w.wantAllowed(uint32(uid), Read, "readable", true)
	w.wantAllowed(stranger, Read, "readable", false)
}

func TestAllowsNeedsEveryFolderOnTheWay(t *testing.T) {
	w := newTree(t)
	w.dir("closed", 0o700)
	w.dir("unlisted", 0o711)
	w.file("closed/token", 0o644)
	w.file("unlisted/token", 0o644)
	w.file("unlisted/private", 0o600)
	w.must(os.Symlink("closed/token", "link"))
	for path, want := range map[string]bool{"closed/token": false, "closed/absent": false, "link": false, "unlisted/token": true, "unlisted/private": false} {
		w.wantAllowed(stranger, Read, path, want)
	}
	w.wantAllowed(stranger, Write, "unlisted/token", false)
	w.wantAllowed(stranger, Enter, "unlisted", true)
	w.wantAllowed(0, Read, "closed/token", true)
	if _, err := Allows(policy.UserOf(stranger), Read, "unlisted/absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}

func TestAccessLists(t *testing.T) {
	const owner, mask, others = 0x01, 0x10, 0x20
	w := newTree(t)
	w.file("listed", 0o600)
	list := []byte{2, 0, 0, 0}
	for _, item := range [][3]uint32{{owner, 6, 0}, {aclUser, 6, stranger}, {aclOwningGroup, 0, 0}, {mask, 6, 0}, {others, 0, 0}} {
		list = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(list, item[0]|item[1]<<16), item[2])
	}
	if err := unix.Setxattr("listed", "system.posix_acl_access", list, 0); err != nil || runtime.GOOS != "linux" {
		t.Skipf("needs Linux's access lists: %v", err)
	}
	w.wantWeak(stranger, "listed", "listed")
	w.wantAllowed(stranger+1, Read, "listed", false)
	w.must(os.Chmod("listed", 0o640))
	w.wantWeak(stranger, "listed", "")
	w.wantAllowed(stranger, Read, "listed", true)
}
