package daemon

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/passkey"
)

// gatewayService serves repoward-gateway, which faces the network and may have been taken over.
type gatewayService struct {
	api.UnsafeGatewayServiceServer
	d *Daemon
}

// refusalCodes has the causes that are not InvalidArgument.
var refusalCodes = map[passkey.Cause]codes.Code{
	passkey.SignedOut:         codes.Unauthenticated,
	passkey.UnknownInvitation: codes.NotFound,
	passkey.UsedInvitation:    codes.AlreadyExists,
	passkey.ExpiredInvitation: codes.OutOfRange,
}

// forGateway gives an error the code that gateway.proto promises.
func forGateway(err error) error {
	refusal, isRefusal := errors.AsType[passkey.Refusal](err)
	code := refusalCodes[refusal.Cause]
	switch {
	case errors.Is(err, passkey.ErrOff):
		code = codes.Unimplemented
	case errors.Is(err, guard.ErrNotPending):
		code = codes.AlreadyExists
	case errors.Is(err, passkey.ErrTooMany) && refusal.Cause != passkey.SignedOut:
		code = codes.ResourceExhausted
	case !isRefusal:
		return err
	case code == codes.OK:
		code = codes.InvalidArgument
	}
	return status.Error(code, valid(err.Error()))
}

func viewTicket(t passkey.Ticket) *api.Session {
	return &api.Session{Token: t.Token, Approver: t.Approver, Expires: timestamppb.New(t.Expires)}
}

func (s gatewayService) GatewayInfo(context.Context, *api.GatewayInfoRequest) (*api.GatewayInfoResponse, error) {
	url := s.d.guard.Policy().Gateway.URL
	if url == "" {
		return nil, forGateway(passkey.ErrOff)
	}
	return &api.GatewayInfoResponse{Url: url}, nil
}

func (s gatewayService) ReportOrigin(ctx context.Context, req *api.ReportOriginRequest) (*api.ReportOriginResponse, error) {
	s.d.passkeys.ReportOrigin(operatorOf(ctx), req.GetOrigin())
	return &api.ReportOriginResponse{}, nil
}

func (s gatewayService) BeginEnrolment(ctx context.Context, req *api.BeginEnrolmentRequest) (*api.BeginEnrolmentResponse, error) {
	options, approver, err := s.d.passkeys.BeginEnrolment(operatorOf(ctx), req.GetInvitation())
	return &api.BeginEnrolmentResponse{Options: options, Approver: approver}, forGateway(err)
}

func (s gatewayService) FinishEnrolment(ctx context.Context, req *api.FinishEnrolmentRequest) (*api.FinishEnrolmentResponse, error) {
	ticket, err := s.d.passkeys.FinishEnrolment(operatorOf(ctx), req.GetInvitation(), req.GetCredential())
	return &api.FinishEnrolmentResponse{Session: viewTicket(ticket)}, forGateway(err)
}

func (s gatewayService) BeginSignIn(context.Context, *api.BeginSignInRequest) (*api.BeginSignInResponse, error) {
	options, err := s.d.passkeys.BeginSignIn()
	return &api.BeginSignInResponse{Options: options}, forGateway(err)
}

func (s gatewayService) FinishSignIn(ctx context.Context, req *api.FinishSignInRequest) (*api.FinishSignInResponse, error) {
	ticket, err := s.d.passkeys.FinishSignIn(operatorOf(ctx), req.GetCredential())
	return &api.FinishSignInResponse{Session: viewTicket(ticket)}, forGateway(err)
}

func (s gatewayService) SignOut(_ context.Context, req *api.SignOutRequest) (*api.SignOutResponse, error) {
	s.d.passkeys.SignOut(req.GetSession())
	return &api.SignOutResponse{}, nil
}
