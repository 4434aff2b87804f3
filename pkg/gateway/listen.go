package gateway

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/coreos/go-systemd/v22/activation"
)

// ErrNoAddress says that there is neither an address nor a socket from systemd.
var ErrNoAddress = errors.New("--listen is needed, such as 127.0.0.1:8477")

// Listen returns the socket that systemd passed, or else opens address: HOST:PORT, or a Unix socket's path.
func Listen(address string) (net.Listener, error) {
	passed := activation.Files(true)
	switch path, isUnix := strings.CutPrefix(address, "unix:"); {
	case len(passed) > 1 || len(passed) == 1 && address != "":
		return nil, errors.New("under systemd, give the socket unit one ListenStream, and the service no --listen")
	case len(passed) == 1:
		defer passed[0].Close()
		return net.FileListener(passed[0])
	case address == "":
		return nil, ErrNoAddress
	case strings.Contains(address, "://"):
		return nil, fmt.Errorf("--listen takes HOST:PORT or a socket's path, and %q is a URL", address)
	case isUnix || strings.Contains(address, "/"):
		return listenUnix(path)
	}
	return net.Listen("tcp", address)
}

func listenUnix(path string) (net.Listener, error) {
	path, err := filepath.Abs(path) // which also keeps a leading @ from naming an abstract socket
	if err != nil {
		return nil, err
	}
	// A gateway that was killed leaves its socket behind.
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if conn, err := net.Dial("unix", path); err == nil {
			conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // listening fails if it is still there
		}
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	// Like a port, it is open to everyone: connecting grants nothing.
	if err := os.Chmod(path, 0o666); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// isLocal reports whether only this machine can be at an address.
func isLocal(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback() || address.Network() == "unix"
}
