package gateway

import (
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"
)

// watchedConn is a connection from an address, whose closing can be awaited.
type watchedConn struct {
	net.Conn
	from   net.IP
	closed chan struct{}
}

func (c *watchedConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: c.from, Port: 1} }
func (c *watchedConn) Close() error         { close(c.closed); return nil }

func (c *watchedConn) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

func (c *callers) accept(from string) *watchedConn {
	conn := &watchedConn{from: net.ParseIP(from), closed: make(chan struct{})}
	c.track(conn, http.StateNew)
	return conn
}

func TestManyRunsCanShareAnAddress(t *testing.T) {
	c := newCallers()
	var conns []*watchedConn
	for i := range 2 * maxPerNetwork {
		conn := c.accept("192.0.2.1")
		if c.vouch(conn, fmt.Sprint(i)); conn.isClosed() {
			t.Fatalf("the connection of run %d was closed", i)
		}
		conns = append(conns, conn)
	}
	for range maxPerRun + maxPerNetwork {
		conns = append(conns, c.accept("192.0.2.1"))
		c.vouch(conns[len(conns)-1], "greedy")
	}
	extra := c.accept("192.0.2.1")
	if !extra.isClosed() || conns[len(conns)-1].isClosed() {
		t.Error("past its own limit, a run must count against its address")
	}
	for _, conn := range append(conns, extra) {
		c.track(conn, http.StateClosed)
	}
	if left := len(c.unknown) + c.byAge.Len() + len(c.runOf) + len(c.perRun) + len(c.networks.open); left > 0 {
		t.Errorf("%d counts are left", left)
	}
}

func TestStrangersMakeRoomForNewCallers(t *testing.T) {
	c := newCallers()
	job, oldest := c.accept("127.0.0.1"), c.accept("127.0.0.1")
	c.vouch(job, "run")
	for range maxUnknown {
		if c.accept("127.0.0.1").isClosed() {
			t.Fatal("a new connection was closed")
		}
	}
	select {
	case <-oldest.closed:
	case <-time.After(10 * time.Second):
		t.Error("the oldest stranger is still connected")
	}
	if job.isClosed() {
		t.Error("the job's connection was closed")
	}
}
