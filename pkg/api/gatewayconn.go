package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

const (
	// TokenHeader carries TokenPrefix and a remote run's token, on every call through the gateway.
	TokenHeader = "authorization"
	// TokenPrefix is the header's scheme.
	TokenPrefix = "Bearer "

	// RestartTime is how long a remote caller waits for a gateway, or a daemon behind it, that is not listening.
	RestartTime = 10 * time.Second
)

// ParseWebURL takes https, or http on loopback. Its errors leave out the value, which may hold a secret.
func ParseWebURL(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("must be a URL such as https://repoward.example.com")
	}
	u.Host = strings.ToLower(u.Host)
	if addr, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && u.Hostname() != "localhost" && !addr.IsLoopback() {
		return nil, errors.New("must use https; plain HTTP is for loopback only")
	}
	return u, nil
}

// ParseGatewayURL returns the gateway's address as the policy spells gateway.url.
func ParseGatewayURL(s string) (*url.URL, error) {
	u, err := ParseWebURL(s)
	if err != nil {
		return nil, err
	} else if u.User != nil || strings.Trim(u.Path, "/") != "" || strings.ContainsAny(s, "?#") {
		return nil, errors.New("must have no credentials, path, query or fragment")
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(u.Host, ":"+defaultPorts[u.Scheme])}, nil
}

var defaultPorts = map[string]string{"https": "443", "http": "80"}

// bearer is a run's token, or empty before there is a run.
type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{TokenHeader: TokenPrefix + url.PathEscape(string(b))}, nil // which changes no real token
}

// RequireTransportSecurity is false because ParseGatewayURL allows plain HTTP on loopback.
func (bearer) RequireTransportSecurity() bool { return false }

// DialGateway returns a client that trusts the system's roots, and connects again whenever the gateway restarts.
func DialGateway(gateway *url.URL, runToken string) (*grpc.ClientConn, error) {
	address := gateway.Host
	if gateway.Port() == "" {
		address = net.JoinHostPort(gateway.Hostname(), defaultPorts[gateway.Scheme])
	}
	transport := insecure.NewCredentials()
	if gateway.Scheme == "https" {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(bearer(runToken)),
		grpc.WithIdleTimeout(0),
		// Pings find a connection that has died in silence, and keep a NAT from forgetting a quiet one.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second, Timeout: 20 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 2 * time.Second},
			MinConnectTimeout: RestartTime,
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxReplyBytes)),
	)
}

// AwaitGateway is Await for DialGateway. It waits out a restart, but not a bad certificate.
func AwaitGateway(ctx context.Context, conn *grpc.ClientConn, gateway string) error {
	ctx, cancel := context.WithTimeout(ctx, RestartTime)
	defer cancel()
	cause := errors.New("it does not answer")
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		conn.Connect()
		if state == connectivity.TransientFailure {
			if cause = probe(ctx, gateway); errors.As(cause, new(*tls.CertificateVerificationError)) {
				return fmt.Errorf("%w. For a private authority, SSL_CERT_FILE (now %q) must name a readable file with its certificate", cause, os.Getenv("SSL_CERT_FILE"))
			}
		}
		if !conn.WaitForStateChange(ctx, state) {
			return cause
		}
	}
	return nil
}

// probe finds why gRPC cannot connect, which that reports only as text.
func probe(ctx context.Context, gateway string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, gateway, nil)
	if err != nil {
		return err
	}
	req.Close = true
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return err
	}
	resp.Body.Close()
	if req.URL.Scheme == "http" && resp.StatusCode == http.StatusBadRequest { // as a TLS port answers
		return errors.New("it does not take plain HTTP; try https://")
	}
	return errors.New("something answers there, but not with HTTP/2; a proxy must pass gRPC")
}
