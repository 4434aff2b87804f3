// Package gateway is the HTTP server of repoward-gateway: where it listens, its
// TLS and its limits. It knows nothing of what it serves.
package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const (
	maxConnections = 4096
	maxHeaderBytes = 16 << 10
	// stopTimeout is how long requests in flight may go on after a signal.
	stopTimeout = 10 * time.Second
)

// Server serves one handler on one listener.
type Server struct {
	// Handler has 20 s to read a request and 60 s to answer it, unless it sets other deadlines.
	Handler http.Handler
	// Certificate is nil for plain HTTP, which is served only on loopback or a Unix socket.
	Certificate *Certificate
	Log         *slog.Logger
}

// Serve returns once ctx has ended and requests have finished. It closes the listener.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	if s.Certificate == nil && !isLocal(listener.Addr()) {
		return fmt.Errorf("plain HTTP on %s would be open to the network; give --tls-cert and --tls-key, or listen on loopback or a Unix socket behind a proxy", listener.Addr())
	}
	connections, protocols := newCallers(), new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(s.Certificate == nil) // remote jobs speak gRPC
	server := &http.Server{
		Protocols:         protocols,
		Handler:           s.Handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       20 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    maxHeaderBytes,
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: 64, WriteByteTimeout: time.Minute},
		ConnState:         connections.track,
		ConnContext:       connections.attach,
		BaseContext:       func(net.Listener) context.Context { return context.WithValue(context.Background(), stoppingKey{}, ctx) },
		ErrorLog:          newErrorLog(s.Log),
	}
	s.Log.Info("serving", "address", listener.Addr().String(), "tls", s.Certificate != nil)
	limited, failed := netutil.LimitListener(listener, maxConnections), make(chan error, 1)
	go func() {
		if s.Certificate == nil {
			failed <- server.Serve(limited)
			return
		}
		server.TLSConfig = &tls.Config{GetCertificate: s.Certificate.current, MinVersion: tls.VersionTLS12}
		failed <- server.ServeTLS(limited, "", "")
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

type stoppingKey struct{}

// UntilStopping returns a request's context that also ends when the server begins to stop. It is for streams that would not end by themselves.
func UntilStopping(request context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(request)
	serving, ok := request.Value(stoppingKey{}).(context.Context)
	if !ok {
		return ctx, cancel
	}
	forget := context.AfterFunc(serving, cancel)
	return ctx, func() { forget(); cancel() }
}
