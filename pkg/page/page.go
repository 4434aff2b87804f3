// Package page is the approval page. It renders what a Backend gives it, and
// relays the browser's answers; it verifies no passkey and decides nothing.
package page

import (
	"context"
	"net/http"

	"google.golang.org/grpc"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/gateway"
)

// Backend is the part of api.GatewayServiceClient that does not depend on how people sign in.
// Its errors have that service's codes.
type Backend interface {
	GatewayInfo(context.Context, *api.GatewayInfoRequest, ...grpc.CallOption) (*api.GatewayInfoResponse, error)
	ReportOrigin(context.Context, *api.ReportOriginRequest, ...grpc.CallOption) (*api.ReportOriginResponse, error)
	SignOut(context.Context, *api.SignOutRequest, ...grpc.CallOption) (*api.SignOutResponse, error)
	ListHeld(context.Context, *api.ListHeldRequest, ...grpc.CallOption) (*api.ListHeldResponse, error)
	WatchHeld(context.Context, *api.WatchHeldRequest, ...grpc.CallOption) (grpc.ServerStreamingClient[api.WatchHeldResponse], error)
	GetHeld(context.Context, *api.GetHeldRequest, ...grpc.CallOption) (*api.GetHeldResponse, error)
	BeginDecision(context.Context, *api.BeginDecisionRequest, ...grpc.CallOption) (*api.BeginDecisionResponse, error)
	FinishDecision(context.Context, *api.FinishDecisionRequest, ...grpc.CallOption) (*api.FinishDecisionResponse, error)
}

// site is the page's handler.
type site struct {
	backend Backend
	// passkeys says how people sign in: with one, or else by a link.
	passkeys bool
	// cookie is the session's, apart from its value.
	cookie http.Cookie
	routes *http.ServeMux
	// strangers limits all who have no session in known.
	strangers *gateway.Limiter
	known     *knownSessions
}

func newSite(backend Backend, cookie http.Cookie) *site {
	// Lax, so that a link in a chat message finds its reader signed in. No GET changes anything.
	cookie.Path, cookie.HttpOnly, cookie.SameSite = "/", true, http.SameSiteLaxMode
	s := &site{backend: backend, cookie: cookie, routes: http.NewServeMux(), strangers: gateway.NewLimiter(20, 100), known: newKnownSessions()}
	s.handle("GET /{$}", s.inbox)
	s.handle("GET /history", s.history)
	s.handle("GET /events", s.events)
	s.handle("GET /approvals/{id}", s.request)
	s.handle("GET /approvals/{id}/status", s.requestStatus)
	s.handle("POST /decision/begin", s.beginDecision)
	s.handle("POST /decision/finish", s.finishDecision)
	s.handle("POST /sign-out", s.signOut)
	s.handle("GET /", func(http.ResponseWriter, *http.Request) error { return errNoPage })
	return s
}

func (s *site) handle(pattern string, serve func(http.ResponseWriter, *http.Request) error) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			s.fail(w, r, err)
		}
	})
}
