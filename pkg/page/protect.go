package page

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/api"
)

const (
	maxBodyBytes = 64 << 10
	// askTimeout is for a question that the daemon answers from its own state.
	askTimeout = 10 * time.Second
)

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
}

var crossOrigin = http.NewCrossOriginProtection()

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range headers {
		w.Header().Set(name, value)
	}
	if r.TLS != nil {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	if asset, ok := assets[r.URL.Path]; ok { // even the page that says what is wrong needs these
		asset.ServeHTTP(w, r)
	} else if err := s.admit(r); err != nil {
		s.fail(w, r, err)
	} else {
		s.routes.ServeHTTP(w, r)
	}
}

// admit refuses a stranger who asks too often, and any request from another site or for another host.
func (s *site) admit(r *http.Request) error {
	if !s.known.has(s.session(r)) && !s.strangers.Allow(r) {
		return errTooOften
	}
	ctx, cancel := context.WithTimeout(r.Context(), askTimeout)
	defer cancel()
	info, err := s.backend.GatewayInfo(ctx, &api.GatewayInfoRequest{})
	if err != nil {
		return err
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != info.GetUrl() || crossOrigin.Check(r) != nil {
		_, _ = s.backend.ReportOrigin(ctx, &api.ReportOriginRequest{Origin: strings.ToValidUTF8(fmt.Sprintf("%.200s", origin), "?")}) // it is refused either way
		return errForeignOrigin
	}
	scheme, host, _ := strings.Cut(info.GetUrl(), "://")
	if !strings.EqualFold(strings.TrimSuffix(r.Host, defaultPorts[scheme]), host) {
		return wrongHost(info.GetUrl())
	}
	return nil
}

var defaultPorts = map[string]string{"https": ":443", "http": ":80"}

// knownSessions are those that the backend has lately accepted. That lifts the limit on strangers, and grants nothing.
type knownSessions struct {
	mu     sync.Mutex
	hashes map[[sha256.Size]byte]bool
}

const maxKnownSessions = 4096

func newKnownSessions() *knownSessions { return &knownSessions{hashes: map[[sha256.Size]byte]bool{}} }

func (k *knownSessions) has(session string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.hashes[sha256.Sum256([]byte(session))]
}

func (k *knownSessions) add(session string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.hashes) >= maxKnownSessions {
		clear(k.hashes)
	}
	k.hashes[sha256.Sum256([]byte(session))] = true
}

func (k *knownSessions) remove(session string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.hashes, sha256.Sum256([]byte(session)))
}
