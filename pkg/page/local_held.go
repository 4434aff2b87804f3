package page

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/repoward/repoward/pkg/api"
)

// The rest of Local as a Backend, made from the operator's methods.

const (
	localApprover = "operator"
	maxListed     = 200
	pollInterval  = time.Second
)

// ListHeld implements Backend.
func (l *Local) ListHeld(ctx context.Context, req *api.ListHeldRequest, _ ...grpc.CallOption) (*api.ListHeldResponse, error) {
	if err := l.checkSession(req.GetSession()); err != nil {
		return nil, err
	}
	reply, err := l.admin.ListApprovals(ctx, &api.ListApprovalsRequest{All: req.GetHistory()})
	list := slices.DeleteFunc(reply.GetApprovals(), func(held *api.Approval) bool { return (held.GetStatus() == statusPending) == req.GetHistory() })
	slices.Reverse(list)
	shown := min(len(list), maxListed)
	return &api.ListHeldResponse{Approver: localApprover, Approvals: list[:shown], More: uint32(len(list) - shown)}, err
}

// WatchHeld implements Backend.
func (l *Local) WatchHeld(ctx context.Context, req *api.WatchHeldRequest, _ ...grpc.CallOption) (grpc.ServerStreamingClient[api.WatchHeldResponse], error) {
	return &poller{ctx: ctx, local: l, session: req.GetSession()}, nil
}

// poller is a stream that has only Recv.
type poller struct {
	grpc.ClientStream
	ctx     context.Context
	local   *Local
	session string
	last    *api.ListHeldResponse
}

func (p *poller) Recv() (*api.WatchHeldResponse, error) {
	for {
		now, err := p.local.ListHeld(p.ctx, &api.ListHeldRequest{Session: p.session})
		if err != nil || !proto.Equal(now, p.last) {
			p.last = now
			return &api.WatchHeldResponse{}, err
		}
		select {
		case <-p.ctx.Done():
			return nil, p.ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// GetHeld implements Backend.
func (l *Local) GetHeld(ctx context.Context, req *api.GetHeldRequest, _ ...grpc.CallOption) (*api.GetHeldResponse, error) {
	if err := l.checkSession(req.GetSession()); err != nil {
		return nil, err
	}
	reply, err := l.admin.GetApproval(ctx, &api.GetApprovalRequest{Id: req.GetId()})
	if err != nil {
		return nil, err
	} else if reply.GetApproval().GetId() != req.GetId() { // a prefix
		return nil, status.Error(codes.NotFound, "no such held call")
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(reply.GetApproval())
	return &api.GetHeldResponse{Approver: localApprover, Approval: reply.GetApproval(), Digest: fmt.Sprintf("%x", sha256.Sum256(encoded)), WebUrl: l.webURL}, err
}

// BeginDecision has no challenge to give, and only checks that the call is as it was shown.
func (l *Local) BeginDecision(ctx context.Context, req *api.BeginDecisionRequest, _ ...grpc.CallOption) (*api.BeginDecisionResponse, error) {
	now, err := l.GetHeld(ctx, &api.GetHeldRequest{Session: req.GetSession(), Id: req.GetDecision().GetId()})
	switch {
	case err != nil:
		return nil, err
	case now.GetApproval().GetStatus() != statusPending:
		return nil, status.Error(codes.AlreadyExists, "the request is no longer waiting")
	case now.GetDigest() != req.GetDecision().GetDigest():
		return nil, status.Error(codes.Aborted, "it is no longer as it was shown; read it again")
	}
	return &api.BeginDecisionResponse{}, nil
}

// FinishDecision takes the browser's key in place of an assertion.
func (l *Local) FinishDecision(ctx context.Context, req *api.FinishDecisionRequest, _ ...grpc.CallOption) (*api.FinishDecisionResponse, error) {
	decision := req.GetDecision()
	if _, err := l.BeginDecision(ctx, &api.BeginDecisionRequest{Session: req.GetSession(), Decision: decision}); err != nil {
		return nil, err
	} else if err := l.checkKey(req.GetCredential()); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // closing the tab must not cut a write short
	if decision.GetVerdict() == api.Verdict_VERDICT_APPROVE {
		outcome, err := l.admin.Approve(ctx, &api.ApproveRequest{Id: decision.GetId(), FollowUp: decision.GetFollowUp()})
		return &api.FinishDecisionResponse{Outcome: outcome}, err
	}
	denied, err := l.admin.Deny(ctx, &api.DenyRequest{Id: decision.GetId(), Reason: decision.GetReason()})
	return &api.FinishDecisionResponse{Outcome: &api.ApproveResponse{Approval: denied.GetApproval(), Settled: denied.GetSettled()}}, err
}
