package gateway

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start serves until the test ends, by when the server must stop well within its grace.
func start(t *testing.T, s Server, listener net.Listener) (stop func()) {
	ctx, stop := context.WithCancel(t.Context())
	s.Log = quiet
	ended := make(chan error)
	go func() { ended <- s.Serve(ctx, listener) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return stop
}

// elsewhere is a listener on loopback that claims another address.
type elsewhere struct {
	net.Listener
	address string
}

func (e elsewhere) Addr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.MustParseAddrPort(e.address))
}

func TestPlainHTTPIsRefusedOffThisMachine(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for address, refused := range map[string]bool{"0.0.0.0:80": true, "[::]:80": true, "192.0.2.1:80": true, "127.0.0.1:80": false, "[::1]:80": false} {
		err := Server{Log: quiet}.Serve(ctx, elsewhere{must(Listen("127.0.0.1:0")), address})
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "--tls-cert") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestRenewedCertificateIsPickedUp(t *testing.T) {
	certFile, keyFile := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	write := func(file, kind string, der []byte) {
		if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	renew := func(serial int64) (finish func()) {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{SerialNumber: big.NewInt(serial)}
		write(certFile, "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private)))
		return func() { write(keyFile, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private))) }
	}
	renew(1)()
	certificate, listener := must(LoadCertificate(certFile, keyFile, quiet)), must(Listen("127.0.0.1:0"))
	start(t, Server{Handler: http.NotFoundHandler(), Certificate: certificate}, listener)
	wantSerial := func(want int64) {
		t.Helper()
		certificate.mu.Lock()
		certificate.read = certificate.read.Add(-rereadAfter)
		certificate.mu.Unlock()
		conn := must(tls.Dial("tcp", listener.Addr().String(), &tls.Config{InsecureSkipVerify: true}))
		defer conn.Close()
		if got := conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64(); got != want {
			t.Errorf("certificate %d is served, want %d", got, want)
		}
	}
	finish := renew(2)
	wantSerial(1)
	finish()
	wantSerial(2)
}

func TestUnixSocketReplacesOnlyADeadOne(t *testing.T) {
	t.Chdir(must(os.MkdirTemp("/tmp", "repoward-"))) // TMPDIR may be too long for a socket
	defer os.RemoveAll(must(os.Getwd()))
	first := must(Listen("./s")).(*net.UnixListener)
	if _, err := Listen("unix:s"); err == nil {
		t.Fatal("a live socket was replaced")
	}
	first.SetUnlinkOnClose(false)
	first.Close()
	start(t, Server{Handler: http.NotFoundHandler()}, must(Listen("unix:s")))

	for header, want := range map[string]string{"a": " 404 ", strings.Repeat("a", 2*maxHeaderBytes): " 431 "} {
		conn := must(net.Dial("unix", "s"))
		must(io.WriteString(conn, "GET / HTTP/1.0\r\nX: "+header+"\r\n\r\n"))
		if got, _ := io.ReadAll(conn); !strings.Contains(string(got), want) {
			t.Errorf("got %.40q, want%s", got, want)
		}
		conn.Close()
	}
}

func TestStreamsEndWhenTheServerStops(t *testing.T) {
	listener := must(Listen("127.0.0.1:0"))
	stop := start(t, Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := UntilStopping(r.Context())
		defer cancel()
		w.(http.Flusher).Flush()
		<-ctx.Done()
	})}, listener)
	reply, err := (&http.Client{Timeout: time.Minute}).Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	stop()
	if _, err := io.ReadAll(reply.Body); err != nil {
		t.Errorf("the stream was cut off: %v", err)
	}
}

// caller is a connection that is not one.
type caller struct {
	net.Conn
	address string
	closed  bool
}

func (c *caller) RemoteAddr() net.Addr { return elsewhere{address: c.address}.Addr() }
func (c *caller) Close() error         { c.closed = true; return nil }

func TestOneNetworkCannotTakeEveryConnection(t *testing.T) {
	s := newShares()
	refuses := func(address string) bool {
		c := &caller{address: address}
		if s.track(c, http.StateNew); c.closed {
			s.track(c, http.StateClosed)
		}
		return c.closed
	}
	for range maxPerNetwork {
		if refuses("[2001:db8::1]:1") || refuses("127.0.0.1:1") {
			t.Fatal("a connection within the share was closed")
		}
	}
	if !refuses("[2001:db8::2]:1") || refuses("[2001:db8:1::1]:1") || refuses("127.0.0.1:1") {
		t.Error("only the full network must be refused, and never a local proxy")
	}
	if s.track(&caller{address: "[2001:db8::1]:1"}, http.StateClosed); refuses("[2001:db8::2]:1") {
		t.Error("a closed connection still counts")
	}
}

func TestLimiterGoesByTheCallersNetwork(t *testing.T) {
	limiter := NewLimiter(0, 1)
	allows := func(address string) bool {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.RemoteAddr = address
		return limiter.Allow(r)
	}
	if !allows("[2001:db8::1]:1") || allows("[2001:db8::2]:2") {
		t.Error("one network must get one request")
	}
	// Two callers may share a bucket, but hardly four.
	if !allows("192.0.2.1:1") && !allows("192.0.2.2:1") && !allows("192.0.2.3:1") {
		t.Error("other networks are refused too")
	}
}
