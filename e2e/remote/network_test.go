package remote_test

import (
	"io"
	"net"
	"sync"
	"testing"
)

// network passes TCP connections on to the gateway.
type network struct {
	net.Listener
	mu    sync.Mutex
	to    string
	conns []net.Conn
	// cutAfter, if set, drops the first connection whose client has sent that many bytes.
	cutAfter int64
	// dropReply, if set, is asked about all that the next connection is sent.
	dropReply func() bool
}

func newNetwork(t *testing.T) *network {
	n := &network{Listener: sure(net.Listen("tcp", "127.0.0.1:0"))}
	t.Cleanup(func() { n.Close(); n.cut() })
	go func() {
		for conn, err := n.Accept(); err == nil; conn, err = n.Accept() {
			go n.pass(conn)
		}
	}()
	return n
}

func (n *network) pass(client net.Conn) {
	defer client.Close()
	n.mu.Lock()
	to, most, drop := n.to, n.cutAfter, n.dropReply
	n.conns, n.dropReply = append(n.conns, client), nil
	n.mu.Unlock()
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(dropper{client, drop}, server); client.Close() }()
	if most == 0 {
		_, _ = io.Copy(server, client)
	} else if _, err := io.CopyN(server, client, most); err == nil {
		n.cutAt(0)
	}
}

type dropper struct {
	io.Writer
	drop func() bool
}

func (d dropper) Write(p []byte) (int, error) {
	if d.drop != nil && d.drop() {
		return 0, net.ErrClosed
	}
	return d.Writer.Write(p)
}

func (n *network) dropReplyIf(drop func() bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dropReply = drop
}

func (n *network) leadTo(address string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.to = address
}

func (n *network) cutAt(bytes int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cutAfter = bytes
}

func (n *network) cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, conn := range n.conns {
		conn.Close()
	}
	n.conns = nil
}
