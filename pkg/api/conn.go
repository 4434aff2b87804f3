package api

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
)

const (
	// MaxArgumentBytes is the most that a shim relays as one call's arguments.
	MaxArgumentBytes = 12 << 20
	// MaxMessageBytes is the largest request that the daemon accepts. It leaves
	// room for the other fields of a call.
	MaxMessageBytes = 16 << 20
	// MaxReplyBytes is the largest reply that a client accepts. An approval
	// carries its whole diff.
	MaxReplyBytes = 64 << 20

	handshakeTimeout = 5 * time.Second
)

// The usual reasons that Await fails.
var (
	ErrNoSocket     = errors.New("the socket does not exist")
	ErrNotListening = errors.New("nothing is listening on the socket")
	ErrPermission   = errors.New("permission denied")
	ErrNoAnswer     = errors.New("the socket accepts connections but does not answer")
)

// Dial returns a client for the daemon's Unix socket. It connects on first use,
// and again whenever the daemon restarts.
func Dial(socket string) (*grpc.ClientConn, error) {
	if socket == "" {
		return nil, errors.New("the socket's path is empty")
	}
	// The path stays out of the target, which gRPC would parse as a URL.
	return grpc.NewClient("passthrough:///localhost",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return OpenSocket(ctx, socket) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithIdleTimeout(0),
		// Fixed windows, or gRPC would measure the socket's bandwidth with a ping for each reply.
		grpc.WithStaticStreamWindowSize(1<<20),
		grpc.WithStaticConnWindowSize(1<<20),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
			MinConnectTimeout: handshakeTimeout,
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxReplyBytes)),
	)
}

// Await returns once conn, which Dial made for socket, is connected, or says
// why it cannot be. Left to itself, gRPC fails calls with an old error until its
// back-off ends, and reports the cause only as text.
func Await(ctx context.Context, conn *grpc.ClientConn, socket string) error {
	if conn.GetState() == connectivity.Ready {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	probe, err := OpenSocket(ctx, socket)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrNoSocket
	case errors.Is(err, syscall.ECONNREFUSED):
		return ErrNotListening
	case errors.Is(err, fs.ErrPermission):
		return ErrPermission
	case errors.Is(err, syscall.EINVAL):
		return fmt.Errorf("a socket's path may have about 100 bytes, and this one has %d", len(socket))
	case err != nil:
		return err
	}
	probe.Close()

	conn.ResetConnectBackoff()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		conn.Connect()
		if !conn.WaitForStateChange(ctx, state) {
			return ErrNoAnswer
		}
	}
	return nil
}

// OpenSocket connects to a Unix socket in the file system.
func OpenSocket(ctx context.Context, socket string) (net.Conn, error) {
	// A leading @ would name an abstract socket, which any user can claim.
	if strings.HasPrefix(socket, "@") {
		socket = "./" + socket
	}
	var dialer net.Dialer
	return dialer.DialContext(ctx, "unix", socket)
}
