package page

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/gateway"
)

// ErrNotSingleUser refuses to serve the page without passkeys.
var ErrNotSingleUser = errors.New("a link that signs in with no passkey needs single_user in the policy, since it would let whoever sees it approve; " +
	"use repoward-gateway and \"repowardctl passkey invite\"")

// Local is the page for one person on their own machine. It acts as that operator, for the one browser that opens its link.
type Local struct {
	admin api.AdminServiceClient
	// webURL is where GitHub's pages are.
	webURL   string
	listener net.Listener

	mu sync.Mutex
	// Each of these is empty while it is not valid. A browser sends its cookie to every port of a
	// host, so deciding also takes key, which the script keeps where only this port can read it.
	invitation, session, key string
}

// ListenLocal opens a port on loopback, which Serve closes.
func ListenLocal(ctx context.Context, admin api.AdminServiceClient, webURL string) (*Local, error) {
	l := &Local{admin: admin, webURL: webURL, invitation: rand.Text()}
	err := l.checkSingleUser(ctx)
	if err == nil {
		l.listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	return l, err
}

func (l *Local) checkSingleUser(ctx context.Context) error {
	daemon, err := l.admin.Status(ctx, &api.StatusRequest{})
	if err == nil && !daemon.GetSingleUser() {
		return ErrNotSingleUser
	}
	return err
}

func (l *Local) origin() string { return "http://" + l.listener.Addr().String() }

// Link signs in once. Its secret is in the fragment, which no log or referrer gets.
func (l *Local) Link() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.origin() + "/open#" + l.invitation
}

// Serve returns when ctx ends.
func (l *Local) Serve(ctx context.Context) error {
	// Not every browser keeps a Secure cookie from loopback, so the name cannot start with __Host-.
	s := newSite(l, http.Cookie{Name: fmt.Sprint("repoward-", l.listener.Addr().(*net.TCPAddr).Port)})
	s.handle("GET /open", func(w http.ResponseWriter, _ *http.Request) error {
		return s.render(w, http.StatusOK, "open", frame{Title: "Signing in"}, nil)
	})
	s.handle("POST /open", ceremony(func(w http.ResponseWriter, r *http.Request, in answer) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if matches(s.session(r), l.session) { // the same browser, opening the link again
			return sendJSON(w, struct{}{})
		} else if !matches(in.Invitation, l.invitation) {
			return problem{status: http.StatusForbidden, Title: "This link does not work", Text: "It has been used, or it is cut short. Run \"repowardctl open\" for a new one."}
		}
		l.invitation, l.session, l.key = "", rand.Text(), rand.Text()
		s.signIn(w, &api.Session{Token: l.session})
		return sendJSON(w, map[string]string{"key": l.key})
	}))
	return gateway.Server{Handler: s, Log: slog.New(slog.DiscardHandler)}.Serve(ctx, l.listener)
}

func matches(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (l *Local) checkSession(session string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !matches(session, l.session) {
		return status.Error(codes.Unauthenticated, "run \"repowardctl open\" for a new link")
	}
	return nil
}

func (l *Local) checkKey(credential []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !matches(string(credential), `"`+l.key+`"`) {
		return status.Error(codes.InvalidArgument, "this browser did not open the link; run \"repowardctl open\" for a new one")
	}
	return nil
}

// GatewayInfo starts every request, so the page stops when the policy loses single_user.
func (l *Local) GatewayInfo(ctx context.Context, _ *api.GatewayInfoRequest, _ ...grpc.CallOption) (*api.GatewayInfoResponse, error) {
	return &api.GatewayInfoResponse{Url: l.origin()}, l.checkSingleUser(ctx)
}

// ReportOrigin records nothing: an operator has no way to add to the log.
func (*Local) ReportOrigin(context.Context, *api.ReportOriginRequest, ...grpc.CallOption) (*api.ReportOriginResponse, error) {
	return &api.ReportOriginResponse{}, nil
}

// SignOut ends the only session.
func (l *Local) SignOut(_ context.Context, req *api.SignOutRequest, _ ...grpc.CallOption) (*api.SignOutResponse, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if matches(req.GetSession(), l.session) {
		l.session = ""
	}
	return &api.SignOutResponse{}, nil
}
