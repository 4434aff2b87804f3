package agentcli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/repoward/repoward/pkg/gh"
	"github.com/repoward/repoward/pkg/githelper"
)

// privateFolder returns a folder that no other user can change. It outlasts
// this process, and every later one of the same user finds it again.
func privateFolder() (string, error) {
	var problems []error
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), os.Getenv("TMPDIR"), "/tmp", "/dev/shm"} {
		if !filepath.IsAbs(parent) || strings.Contains(parent, ":") { // It must fit in PATH.
			continue
		}
		folder, err := privateFolderIn(parent)
		if err == nil {
			return folder, nil
		}
		problems = append(problems, err)
	}
	return "", fmt.Errorf("found no place for the link to git's helper; set TMPDIR to a folder of your own\n%w", errors.Join(problems...))
}

func privateFolderIn(parent string) (string, error) {
	info, err := os.Stat(parent)
	if err != nil {
		return "", err
	}
	// In a user namespace, the system's folder seems to be nobody's.
	trustedOwner := owner(info) == os.Geteuid() || owner(info) == 0 || parent == "/tmp"
	if !trustedOwner || info.Mode()&0o022 != 0 && info.Mode()&fs.ModeSticky == 0 {
		return "", fmt.Errorf("another user could replace what is in %s", parent)
	}
	folder := filepath.Join(parent, fmt.Sprint("repoward-", os.Geteuid()))
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if info, err := os.Lstat(folder); err == nil && info.IsDir() && owner(info) == os.Geteuid() && info.Mode().Perm() == 0o700 {
		return folder, nil
	}
	// Somebody took the name first.
	return os.MkdirTemp(parent, filepath.Base(folder)+"-")
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// nameFor names an entry by its content, so that no repoward changes what another is using.
func nameFor(kind, content string) string {
	return fmt.Sprintf("%s-%.8x", kind, sha256.Sum256([]byte(content)))
}

// linkPrograms returns a folder for PATH, in which this program has the names of git's helper and of gh.
func linkPrograms(folder string) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	bin := filepath.Join(folder, nameFor("bin", program))
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return "", err
	}
	for _, name := range []string{githelper.Program, gh.Program} {
		if err := os.Symlink(program, filepath.Join(bin, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	return bin, nil
}

// storeConfig returns the path of a file with this text.
func storeConfig(folder, text string) (string, error) {
	file := filepath.Join(folder, nameFor("gitconfig", text))
	if stored, err := os.ReadFile(file); err == nil && string(stored) == text {
		return file, nil
	}
	draft, err := os.CreateTemp(folder, "draft-")
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return "", err
	}
	return file, os.Rename(draft.Name(), file)
}
