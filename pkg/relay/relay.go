// Package relay is the gateway's side of remote jobs. It turns away callers that have no
// valid token, and passes the gRPC of the others to the daemon, which judges every call.
package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/gateway"
)

// The limits on requests whose token has yet to be checked. A job makes two, so the
// bursts let 500 jobs behind one address start, or return after a restart, at once.
const (
	callerRate, callerBurst = 100, 1200
	totalRate, totalBurst   = 300, 2400
	// longestWait gives a job its turn among a flood from its own address.
	longestWait = 2 * time.Second
	// maxJobBytes is for the requests that start and end a run.
	maxJobBytes = 32 << 10
)

var errTooMany = status.Error(codes.ResourceExhausted, "the gateway has too many requests without a checked token; try again shortly")

// Relay serves gRPC requests, and leaves all others to another handler.
type Relay struct {
	others http.Handler
	admin  *grpc.ClientConn
	jobs   *grpc.Server
	runs   *runs

	callers *gateway.Limiter
	total   *rate.Limiter
}

// New returns a Relay. It has its own connection to the admin socket, so that jobs cannot crowd out approvers.
func New(adminSocket, agentSocket string, others http.Handler) (*Relay, error) {
	if agentSocket == "" {
		return nil, errors.New("--agent-socket: the socket's path is empty")
	}
	admin, err := api.Dial(adminSocket)
	if err != nil {
		return nil, fmt.Errorf("--admin-socket: %w", err)
	}
	r := &Relay{
		others: others, admin: admin, jobs: grpc.NewServer(grpc.MaxRecvMsgSize(maxJobBytes)),
		callers: gateway.NewLimiter(callerRate, callerBurst), total: rate.NewLimiter(totalRate, totalBurst),
	}
	daemon := jobService{conn: admin}
	r.runs = &runs{agentSocket: agentSocket, check: daemon.check, known: map[string]*run{}}
	api.RegisterJobServiceServer(r.jobs, daemon)
	return r, nil
}

// Close closes the connection to the admin socket.
func (r *Relay) Close() error { return r.admin.Close() }

func (r *Relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	switch {
	case req.Method != http.MethodPost || !strings.HasPrefix(req.Header.Get("Content-Type"), "application/grpc"):
		r.others.ServeHTTP(w, req)
	case req.ProtoMajor != 2:
		http.Error(w, "Remote jobs need HTTP/2 all the way to the gateway.", http.StatusHTTPVersionNotSupported)
	default:
		if err := r.serve(w, req); err != nil {
			refuse(w, err)
		}
	}
}

// serve reads nothing of a request's body until its caller has been admitted.
func (r *Relay) serve(w http.ResponseWriter, req *http.Request) error {
	if req.URL.Path == api.JobService_StartJob_FullMethodName {
		if err := r.admitStranger(req); err != nil {
			return err
		}
		r.serveJob(w, req)
		return nil
	}
	ends := req.URL.Path == api.JobService_EndJob_FullMethodName
	if !ends && !strings.HasPrefix(req.URL.Path, "/"+api.AgentService_ServiceDesc.ServiceName+"/") {
		return status.Error(codes.Unimplemented, "the gateway serves only remote jobs and their agents")
	}
	token := strings.TrimPrefix(req.Header.Get(api.TokenHeader), api.TokenPrefix)
	run, err := r.runs.find(req.Context(), token, func() error { return r.admitStranger(req) })
	if err != nil {
		return err
	}
	if gateway.Vouch(req, token); !ends {
		return run.relay(w, req)
	}
	defer r.runs.forget(token)
	r.serveJob(w, req)
	return nil
}

func (r *Relay) admitStranger(req *http.Request) error {
	ctx, cancel := context.WithTimeout(req.Context(), longestWait)
	defer cancel()
	if r.callers.Of(req).Wait(ctx) != nil || r.total.Wait(ctx) != nil {
		return errTooMany
	}
	return nil
}

func (r *Relay) serveJob(w http.ResponseWriter, req *http.Request) {
	req.Body = http.MaxBytesReader(w, req.Body, 2*maxJobBytes) // gRPC reads on, past the one message
	r.jobs.ServeHTTP(w, req)
}

// refuse answers as a gRPC server does when it has no message to send.
func refuse(w http.ResponseWriter, err error) {
	failure := status.Convert(err)
	w.Header().Set("Content-Type", "application/grpc")
	w.Header().Set(statusHeader, fmt.Sprint(uint32(failure.Code())))
	w.Header().Set(messageHeader, url.PathEscape(failure.Message()))
}
