package relay

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/gateway"
)

const (
	// maxCalls is a run's calls in progress. They fit into one connection to the daemon, which limits each by itself.
	maxCalls = 256

	statusHeader  = "Grpc-Status"
	messageHeader = "Grpc-Message"
)

// run passes one run's calls on as bytes, so that the gateway holds no whole message and repeats none.
type run struct {
	transport *http.Transport
	proxy     *httputil.ReverseProxy
	calls     chan struct{}
	// checked needs runs.mu held.
	checked time.Time
}

func newRun(agentSocket, token string, refused func()) *run {
	transport := &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return openPatiently(ctx, agentSocket) },
		Protocols:          new(http.Protocols),
		HTTP2:              &http.HTTP2Config{MaxReceiveBufferPerStream: 256 << 10},
		DisableCompression: true,
		IdleConnTimeout:    30 * time.Second,
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	return &run{transport: transport, calls: make(chan struct{}, maxCalls), proxy: &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL, r.Out.Host, r.Out.Trailer = &url.URL{Scheme: "http", Host: "localhost", Path: r.In.URL.Path}, "", nil
			// The token's header is what makes the daemon take the caller from it, so it is never left to the client.
			r.Out.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
			r.Out.Header.Set(api.TokenHeader, api.TokenPrefix+token)
			if timeout := r.In.Header.Get("Grpc-Timeout"); timeout != "" {
				r.Out.Header.Set("Grpc-Timeout", timeout)
			}
			// The proxy's own wrapper cannot be closed, so a failed push would wait for its client to send more.
			r.Out.Body = r.In.Body
		},
		ModifyResponse: func(resp *http.Response) error {
			if code := resp.Header.Get(statusHeader); code != "" {
				// The proxy may flush the headers by themselves, and gRPC reads a status only from the last frame.
				resp.Trailer = http.Header{statusHeader: {code}, messageHeader: {resp.Header.Get(messageHeader)}}
				resp.Header.Del(statusHeader)
				resp.Header.Del(messageHeader)
				if code == fmt.Sprint(uint32(codes.Unauthenticated)) {
					refused()
				}
			}
			return nil
		},
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { refuse(w, errNoDaemon) },
		ErrorLog:      slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn), // every job that hangs up would add a line
	}}
}

func (r *run) relay(w http.ResponseWriter, req *http.Request) error {
	select {
	case r.calls <- struct{}{}:
		defer func() { <-r.calls }()
	default:
		return status.Errorf(codes.ResourceExhausted, "this run's calls in progress are past the limit of %d", maxCalls)
	}
	// A clone, a push or a watch outlasts the page's deadlines. HTTP/2 always supports these.
	control := http.NewResponseController(w)
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{})
	if req.URL.Path == api.AgentService_Watch_FullMethodName {
		ctx, cancel := gateway.UntilStopping(req.Context())
		defer cancel()
		req = req.WithContext(ctx)
	}
	r.proxy.ServeHTTP(w, req)
	return nil
}

// openPatiently waits out a restart of the daemon.
func openPatiently(ctx context.Context, socket string) (net.Conn, error) {
	const retryAfter = 200 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, api.RestartTime)
	defer cancel()
	for {
		conn, err := api.OpenSocket(ctx, socket)
		if err == nil {
			return conn, nil
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(retryAfter):
		}
	}
}
