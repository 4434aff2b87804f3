package gateway

import (
	"hash/maphash"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxPerNetwork keeps one remote caller from taking every connection.
const maxPerNetwork = 256

// networkOf returns what counts as one caller: an IPv4 address, or an IPv6 /64. All on a Unix socket are one.
func networkOf(remote string) netip.Prefix {
	peer, _ := netip.ParseAddrPort(remote)
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(64, address.BitLen()))
	return network
}

// shares counts each remote caller's connections. A local one may be a proxy, and speak for everyone.
type shares struct {
	mu   sync.Mutex
	open map[netip.Prefix]int
}

func newShares() *shares { return &shares{open: map[netip.Prefix]int{}} }

func (s *shares) track(conn net.Conn, state http.ConnState) {
	if isLocal(conn.RemoteAddr()) {
		return
	}
	network := networkOf(conn.RemoteAddr().String())
	s.mu.Lock()
	defer s.mu.Unlock()
	switch state {
	case http.StateNew:
		if s.open[network]++; s.open[network] > maxPerNetwork {
			conn.Close()
		}
	case http.StateClosed, http.StateHijacked:
		if s.open[network]--; s.open[network] == 0 {
			delete(s.open, network)
		}
	}
}

// Limiter bounds the rate of each caller's requests. Callers share a fixed number of buckets, so it cannot grow.
type Limiter struct {
	seed    maphash.Seed
	buckets [256]*rate.Limiter
}

// NewLimiter returns a Limiter that lets a caller make burst requests at once.
func NewLimiter(perSecond rate.Limit, burst int) *Limiter {
	l := &Limiter{seed: maphash.MakeSeed()}
	for i := range l.buckets {
		l.buckets[i] = rate.NewLimiter(perSecond, burst)
	}
	return l
}

// Allow counts a request. It goes by the connection, since any header can be forged.
func (l *Limiter) Allow(r *http.Request) bool { return l.Of(r).Allow() }

// Of returns the bucket of a request's caller.
func (l *Limiter) Of(r *http.Request) *rate.Limiter {
	return l.buckets[maphash.Comparable(l.seed, networkOf(r.RemoteAddr))%uint64(len(l.buckets))]
}

// errorLog passes few of net/http's complaints on, since any stranger can cause one.
type errorLog struct {
	log   *slog.Logger
	limit *rate.Limiter
}

func newErrorLog(to *slog.Logger) *log.Logger {
	return log.New(errorLog{to, rate.NewLimiter(rate.Every(10*time.Second), 10)}, "", 0)
}

func (e errorLog) Write(line []byte) (int, error) {
	if e.limit.Allow() {
		e.log.Warn("a connection failed", "error", strings.TrimSpace(string(line)))
	}
	return len(line), nil
}
