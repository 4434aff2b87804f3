package gateway

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// rereadAfter keeps a flood of handshakes from each parsing the files.
const rereadAfter = time.Second

// Certificate is a pair of PEM files that may be renewed while they are in use.
type Certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	pair    *tls.Certificate
	read    time.Time
	failing bool
}

// LoadCertificate fails unless the files hold a certificate and its key.
func LoadCertificate(certFile, keyFile string, log *slog.Logger) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile, log: log}
	return c, c.reread()
}

func (c *Certificate) reread() error {
	c.read = time.Now()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("cannot use the certificate %s with the key %s: %w", c.certFile, c.keyFile, err)
	}
	c.pair = &pair
	return nil
}

// current keeps the last good pair, since a renewal replaces one file before the other.
func (c *Certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) >= rereadAfter {
		err := c.reread()
		if err != nil && !c.failing {
			c.log.Warn("keeping the old certificate", "error", err)
		}
		c.failing = err != nil
	}
	return c.pair, nil
}
