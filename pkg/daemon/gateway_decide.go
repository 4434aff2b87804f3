package daemon

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/passkey"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

func decisionOf(sent *api.Decision) (passkey.Decision, error) {
	decision := passkey.Decision{
		ID: state.ApprovalID(sent.GetId()), Digest: sent.GetDigest(), Approve: sent.GetVerdict() == api.Verdict_VERDICT_APPROVE,
		FollowUp: sent.GetFollowUp().AsDuration(), Reason: sent.GetReason(),
	}
	if !decision.Approve && sent.GetVerdict() != api.Verdict_VERDICT_DENY {
		return decision, status.Error(codes.InvalidArgument, "the verdict must be to approve or to deny")
	}
	if err := decision.Check(); err != nil {
		return decision, status.Error(codes.InvalidArgument, err.Error())
	}
	return decision, nil
}

// mayDecide checks that a call is a session's to decide, is pending, and is still what was shown.
func (d *Daemon) mayDecide(token string, decision passkey.Decision) (*passkey.Session, policy.Approver, error) {
	session, approver, err := d.passkeys.Session(token)
	if err != nil {
		return nil, approver, forGateway(err)
	}
	view, digest, err := d.show(approver, decision.ID)
	switch {
	case err != nil:
	case view.GetStatus() != string(state.Pending):
		err = status.Errorf(codes.AlreadyExists, "its status is %s, %v", view.GetStatus(), guard.ErrNotPending)
	case digest != decision.Digest:
		err = status.Error(codes.Aborted, "the request has changed since it was shown; look at it again")
	}
	return session, approver, err
}

func (s gatewayService) BeginDecision(_ context.Context, req *api.BeginDecisionRequest) (*api.BeginDecisionResponse, error) {
	decision, err := decisionOf(req.GetDecision())
	if err != nil {
		return nil, err
	}
	session, _, err := s.d.mayDecide(req.GetSession(), decision)
	if err != nil {
		return nil, err
	}
	options, err := s.d.passkeys.BeginDecision(session, decision)
	return &api.BeginDecisionResponse{Options: options}, forGateway(err)
}

func (s gatewayService) FinishDecision(ctx context.Context, req *api.FinishDecisionRequest) (*api.FinishDecisionResponse, error) {
	decision, err := decisionOf(req.GetDecision())
	if err != nil {
		return nil, err
	}
	// The assertion comes first, so that a replay is recorded as one even though the call has been decided.
	by, err := s.d.passkeys.FinishDecision(operatorOf(ctx), req.GetSession(), decision, req.GetCredential())
	if err != nil {
		return nil, forGateway(err)
	}
	_, approver, err := s.d.mayDecide(req.GetSession(), decision)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // phones lose their connections; the guard sets its own time limits
	var decided guard.Decided
	if decision.Approve {
		decided, err = s.d.guard.Approve(ctx, by, string(decision.ID), decision.FollowUp)
	} else {
		decided, err = s.d.guard.Deny(ctx, by, string(decision.ID), decision.Reason)
	}
	if err != nil {
		return nil, forGateway(err)
	}
	outcome := viewApproved(decidedAsSeenBy(approver, decided))
	if !decision.Approve {
		outcome.Result = nil
	}
	return &api.FinishDecisionResponse{Outcome: outcome}, nil
}
