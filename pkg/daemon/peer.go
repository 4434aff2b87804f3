package daemon

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/repoward/repoward/pkg/policy"
	"golang.org/x/net/http2"
	grpcpeer "google.golang.org/grpc/peer"
)

// peer is the OS user at the other end of a connection, as the kernel gives it.
// It is the connection's remote address, which is how it reaches each handler.
type peer struct {
	policy.User
	load *connLoad
	// relayed is the token of the remote run that the gateway speaks for. User is then that run's.
	relayed string
}

func (peer) Network() string  { return "unix" }
func (p peer) String() string { return fmt.Sprintf("uid %d", p.UID) }

// peerOf cannot fail, because both servers accept only through a peerListener.
func peerOf(ctx context.Context) peer {
	remote, _ := grpcpeer.FromContext(ctx)
	return remote.Addr.(peer)
}

// peerListener accepts the connections whose peer is known and within its limits.
type peerListener struct {
	*net.UnixListener
	loads *loads
	// opened is told of each connection, and what it returns of its end.
	opened func(uid uint32) (closed func())
}

func (l peerListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if who, err := identify(conn); err == nil {
			if who.load = l.loads.connect(who.User, func() { conn.Close() }); who.load != nil {
				closed := l.opened(who.UID)
				return &peerConn{
					Conn: conn, who: who, in: frames{skip: len(http2.ClientPreface)},
					closed: sync.OnceFunc(func() { who.load.close(); closed() }),
				}, nil
			}
		}
		conn.Close()
	}
}

// Close is how gRPC begins to stop.
func (l peerListener) Close() error {
	defer l.loads.partAll()
	return l.UnixListener.Close()
}

func identify(conn *net.UnixConn) (who peer, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return peer{}, err
	}
	if controlErr := raw.Control(func(fd uintptr) { who, err = peerCredentials(int(fd)) }); controlErr != nil {
		return peer{}, controlErr
	}
	return who, err
}

type peerConn struct {
	net.Conn
	who    peer
	closed func()

	in, out frames
	writing sync.Mutex
}

func (c *peerConn) RemoteAddr() net.Addr { return c.who }

// Read waits while a write is stuck, since gRPC would queue an answer to
// all that it reads from a client that reads nothing.
func (c *peerConn) Read(p []byte) (int, error) {
	c.writing.Lock()
	c.writing.Unlock() //nolint:staticcheck // only to wait
	n, err := c.Conn.Read(p)
	load, within, count := c.who.load, true, 0
	c.in.scan(p[:n], func(frame http2.FrameHeader) { within, count = within && load.received(frame), count+1 })
	if !within {
		return 0, errOverLimit
	}
	load.pace(load.user.frames, count, nil)
	return n, err
}

func (c *peerConn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.out.scan(p, c.who.load.sent)
	return c.Conn.Write(p)
}

func (c *peerConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}
