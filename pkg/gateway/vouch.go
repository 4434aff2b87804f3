package gateway

import (
	"context"
	"net"
	"net/http"
)

// maxPerRun leaves room for a job's shims, and for many git commands at once.
const maxPerRun = 64

// runShares counts the connections of remote runs. Many jobs can be behind one address, and must not use up its share.
type runShares struct {
	// of has every open connection that is counted, with its run or "".
	of   map[net.Conn]string
	open map[string]int
}

func newRunShares() runShares { return runShares{map[net.Conn]string{}, map[string]int{}} }

// release reports whether a connection that has closed was a run's.
func (r runShares) release(conn net.Conn) bool {
	run := r.of[conn]
	if delete(r.of, conn); run != "" {
		decrement(r.open, run)
	}
	return run != ""
}

func decrement[K comparable](counts map[K]int, key K) {
	if counts[key]--; counts[key] == 0 {
		delete(counts, key)
	}
}

type vouchKey struct{}

func (s *shares) attach(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, vouchKey{}, func(run string) { s.vouch(conn, run) })
}

func (s *shares) vouch(conn net.Conn, run string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if owner, counted := s.runs.of[conn]; counted && owner == "" && s.runs.open[run] < maxPerRun {
		s.runs.of[conn] = run
		s.runs.open[run]++
		decrement(s.open, networkOf(conn.RemoteAddr().String()))
	}
}

// Vouch counts a request's connection against a run, whose token it has shown, instead of against its network.
func Vouch(r *http.Request, run string) {
	if vouch, ok := r.Context().Value(vouchKey{}).(func(string)); ok {
		vouch(run)
	}
}
