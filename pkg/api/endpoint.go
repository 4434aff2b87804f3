package api

import (
	"context"
	"fmt"
	"os"

	"google.golang.org/grpc"
)

// Endpoint is where an agent's program finds the daemon: at the gateway if URL is set, and otherwise at Socket.
type Endpoint struct{ Socket, URL string }

// DefaultEndpoint returns that of a program which was given no --socket.
func DefaultEndpoint() Endpoint { return Endpoint{Socket: AgentSocket(), URL: os.Getenv(URLVariable)} }

// SetSocket takes --socket, which outranks URLVariable.
func (e *Endpoint) SetSocket(path string) error {
	*e = Endpoint{Socket: path}
	return nil
}

// Dial returns a client, which connects on first use.
func (e Endpoint) Dial(runToken string) (*grpc.ClientConn, error) {
	if e.URL == "" {
		return Dial(e.Socket)
	}
	gateway, err := ParseGatewayURL(e.URL)
	if err != nil {
		return nil, fmt.Errorf("%s %w", URLVariable, err)
	}
	return DialGateway(gateway, runToken)
}

// Await returns once conn, which Dial made, is connected, or says why it cannot be.
func (e Endpoint) Await(ctx context.Context, conn *grpc.ClientConn) error {
	if e.URL == "" {
		return Await(ctx, conn, e.Socket)
	}
	if err := AwaitGateway(ctx, conn, e.URL); err != nil {
		return fmt.Errorf("cannot reach the gateway at %s: %w", e.URL, err)
	}
	return nil
}
