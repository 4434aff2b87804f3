package gateway

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
)

const (
	// maxUnknown leaves the other connections to remote runs. Past it the oldest is closed, so that a new caller always gets in.
	maxUnknown = maxConnections / 4
	// maxPerRun leaves room for a job's shims, and for many git commands at once.
	maxPerRun = 64
)

// callers tells the connections that have shown a run's token from those that have not.
// Many jobs can be behind one address, so only the latter count against a network's share.
type callers struct {
	networks *shares

	mu sync.Mutex
	// unknown has the place of each such connection in byAge.
	unknown map[net.Conn]*list.Element
	byAge   list.List
	runOf   map[net.Conn]string
	perRun  map[string]int
}

func newCallers() *callers {
	return &callers{networks: newShares(), unknown: map[net.Conn]*list.Element{}, runOf: map[net.Conn]string{}, perRun: map[string]int{}}
}

func (c *callers) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch state {
	case http.StateNew:
		c.networks.track(conn, state)
		if c.unknown[conn] = c.byAge.PushBack(conn); c.byAge.Len() > maxUnknown {
			oldest := c.byAge.Front().Value.(net.Conn)
			c.dropUnknown(oldest)
			go oldest.Close() // TLS may wait to say goodbye
		}
	case http.StateClosed, http.StateHijacked:
		if run, known := c.runOf[conn]; known {
			delete(c.runOf, conn)
			if c.perRun[run]--; c.perRun[run] == 0 {
				delete(c.perRun, run)
			}
		}
		c.dropUnknown(conn)
	}
}

// dropUnknown reports whether the connection was one. It needs c.mu held.
func (c *callers) dropUnknown(conn net.Conn) bool {
	place, was := c.unknown[conn]
	if was {
		delete(c.unknown, conn)
		c.byAge.Remove(place)
		c.networks.track(conn, http.StateClosed)
	}
	return was
}

func (c *callers) vouch(conn net.Conn, run string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.perRun[run] < maxPerRun && c.dropUnknown(conn) {
		c.runOf[conn] = run
		c.perRun[run]++
	}
}

type vouchKey struct{}

func (c *callers) attach(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, vouchKey{}, func(run string) { c.vouch(conn, run) })
}

// Vouch counts a request's connection against a run, whose token it has shown.
func Vouch(r *http.Request, run string) {
	if vouch, ok := r.Context().Value(vouchKey{}).(func(string)); ok {
		vouch(run)
	}
}
