package daemon

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// Who is calling on the agent socket, when the gateway relays for a remote run.

// rewatchAfter has a remote Watch show its token again, so that none outlasts its run for long.
const rewatchAfter = 5 * time.Minute

// onlyRelays reports whether all of a user's connections are for remote runs.
func (d *Daemon) onlyRelays(who policy.User) bool {
	return d.guard.Policy().Gateway.Users.Includes(who) && !d.hasOwnLimits(who)
}

// runToken returns the token that counts for a call: the relayed one, or else the one in the message.
func (p peer) runToken(inMessage []byte) string { return cmp.Or(p.relayed, string(inMessage)) }

// relayedRun returns the remote run whose token is in a call's metadata.
func (d *Daemon) relayedRun(ctx context.Context) (run state.Run, token string, err error) {
	token = strings.TrimPrefix(strings.Join(metadata.ValueFromIncomingContext(ctx, api.TokenHeader), ","), api.TokenPrefix)
	if run, err = d.guard.JobOf(guard.Operator{UID: peerOf(ctx).UID, Name: "gateway"}, token); errors.Is(err, guard.ErrNoJob) {
		err = status.Error(codes.Unauthenticated, err.Error())
	}
	return run, token, err
}

// asCaller replaces the gateway with the run that it relays for. The metadata tells a relayed
// call from a local one, since with single_user the gateway and an agent may share a uid.
func (d *Daemon) asCaller(ctx context.Context) (context.Context, error) {
	who, p := peerOf(ctx), d.guard.Policy()
	if len(metadata.ValueFromIncomingContext(ctx, api.TokenHeader)) == 0 {
		if principal, _ := p.PrincipalOf(who.UID, 0); principal.Actions != nil {
			return nil, status.Errorf(codes.PermissionDenied, "uid %d stands for remote jobs, and cannot be a local user's", who.UID)
		}
		return ctx, nil
	}
	if rankOf(p, who)&gateway == 0 {
		by := operatorOf(ctx)
		d.guard.RecordRefusal(by, audit.ActionRelay, "not permitted")
		return nil, status.Errorf(codes.PermissionDenied, "%s is not the gateway. List that user under gateway.users in the policy", by.Name)
	}
	run, token, err := d.relayedRun(ctx)
	if err != nil {
		return nil, err
	}
	who.User, who.relayed = policy.User{UID: run.UID, Groups: func() []uint32 { return nil }}, token
	return grpcpeer.NewContext(ctx, &grpcpeer.Peer{Addr: who}), nil
}

func (d *Daemon) identifyCall(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	ctx, err := d.asCaller(ctx)
	if err != nil {
		return nil, err
	}
	return handle(ctx, req)
}

func (d *Daemon) identifyStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	ctx, err := d.asCaller(stream.Context())
	if err != nil {
		return err
	}
	if peerOf(ctx).relayed != "" && info.FullMethod == api.AgentService_Watch_FullMethodName {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, rewatchAfter)
		defer cancel()
	}
	return handle(service, identifiedStream{stream, ctx})
}

type identifiedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s identifiedStream) Context() context.Context { return s.ctx }
