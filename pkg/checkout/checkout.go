// Package checkout reads where a git work tree is, and which repositories it holds.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/name"
)

// ErrNone says that a folder is in no work tree.
var ErrNone = errors.New("this folder is not in a git checkout")

// Checkout is a git work tree.
type Checkout struct {
	Dir        string   `json:"dir"`
	Remotes    []Remote `json:"remotes,omitempty"`
	Submodules []Remote `json:"submodules,omitempty"`
}

// Remote is a remote's URL, without any credential. It is zero for a folder.
type Remote struct {
	Name string `json:"name,omitzero"`
	Host string `json:"host,omitzero"`
	Path string `json:"path,omitzero"`
}

// Find returns the work tree that the current folder is in. Beside an error, it has Dir if that is known.
func Find(ctx context.Context) (c Checkout, err error) {
	if c.Dir, err = Root("."); err != nil {
		return c, err
	}
	remotes, err := git(ctx, "remote", "--verbose")
	if err != nil {
		return c, err
	}
	for line := range strings.Lines(remotes) {
		var remote Remote
		if match := remoteLine.FindStringSubmatch(line); match != nil {
			remote = ParseRemote(match[2])
			remote.Name = match[1]
		}
		c.Remotes = append(c.Remotes, remote)
	}
	settings, err := git(ctx, "config", "--local", "--list")
	for _, match := range submoduleSetting.FindAllStringSubmatch(settings, -1) {
		c.Submodules = append(c.Submodules, ParseRemote(match[1]))
	}
	c.Remotes = slices.Compact(c.Remotes)
	return c, err
}

// Root returns that of the work tree which a folder is in. It needs no git, so that one which git refuses to read is still told from none.
func Root(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return strings.ToValidUTF8(dir, "?"), nil
		} else if dir == filepath.Dir(dir) {
			break
		}
	}
	return "", cmp.Or(err, ErrNone)
}

// git runs a command that reads only the configuration. Its messages are not
// passed on, since they can quote a URL with its credentials.
func git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	out, err := cmd.Output()
	failure, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return string(out), nil
	case ran && bytes.Contains(failure.Stderr, []byte("not a git repository")):
		return "", ErrNone
	case ran && bytes.Contains(failure.Stderr, []byte("dubious ownership")):
		return "", errors.New("git does not read a checkout that another user owns")
	default:
		return "", fmt.Errorf("\"git %s\" failed (%w)", strings.Join(args, " "), err)
	}
}

var (
	submoduleSetting = regexp.MustCompile(`(?m)^submodule\..+\.url=(.*)$`)
	// remoteLine is a line of "git remote --verbose".
	remoteLine = regexp.MustCompile(`^([^\t]+)\t(\S+) \((?:fetch|push)\)`)
)

// ParseRemote reads a URL as git does.
func ParseRemote(address string) Remote {
	address = strings.TrimPrefix(address, "repoward::") // as "repoward env" rewrites it
	// To git, [user@]host:path is SSH unless a slash comes before the colon.
	if login, path, ok := strings.Cut(address, ":"); ok && !strings.Contains(login, "/") && !strings.HasPrefix(path, "//") {
		address = "ssh://" + login + "/" + path
	}
	remote, err := url.Parse(address)
	if err != nil || remote.Hostname() == "" {
		return Remote{}
	}
	return Remote{Host: strings.ToLower(remote.Hostname()), Path: strings.TrimSuffix(strings.Trim(remote.Path, "/"), ".git")}
}

// Exactly returns the repository that the remote names, if its host is the one given.
func (r Remote) Exactly(host string) (name.Repo, bool) {
	repo, err := name.ParseRepo(r.Path)
	return repo, err == nil && slices.Contains([]string{host, "www." + host, "ssh." + host}, r.Host)
}

// On is Exactly for a host with any port, but also takes an alias from an SSH configuration, such as
// "work" or "github.com-work". A GitHub on loopback is a tunnel, whose real name could be any.
func (r Remote) On(webHost string) (name.Repo, bool) {
	host := (&url.URL{Host: webHost}).Hostname()
	if addr, _ := netip.ParseAddr(host); addr.IsLoopback() || host == "localhost" || !strings.Contains(r.Host, ".") || strings.HasPrefix(r.Host, host+"-") {
		host = r.Host
	}
	return r.Exactly(host)
}
