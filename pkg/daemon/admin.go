package daemon

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/calls"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/version"
)

// adminService serves whoever access.go lets through.
type adminService struct {
	api.UnsafeAdminServiceServer
	d *Daemon
}

func (s adminService) Status(context.Context, *api.StatusRequest) (*api.StatusResponse, error) {
	scopes, err := s.d.guard.Scopes()
	if err != nil {
		return nil, err
	}
	pending, err := s.d.guard.Approvals(false)
	p := s.d.guard.Policy()
	reply := &api.StatusResponse{
		Version: version.String(), Started: timestamppb.New(s.d.started), PolicyFile: s.d.Policy, PolicyHash: p.Hash, Mode: string(p.Mode),
		SingleUser: p.SingleUser, ApiUrl: p.GitHub.APIURL, PendingApprovals: uint32(len(pending)), AuditRecords: s.d.audit.Head().Seq,
	}
	for _, block := range s.d.github.Blocks() {
		reply.QuotaBlocks = append(reply.QuotaBlocks, &api.QuotaBlock{
			Resource: block.Resource, Principal: block.Principal, Approvals: block.Approvals, Until: timestamppb.New(block.Until),
		})
	}
	for _, scope := range scopes {
		if scope.Run != "" {
			reply.Runs++
		} else if scope.Workspace == "" {
			reply.Connections += uint32(scope.Connections)
		}
	}
	return reply, err
}

func (s adminService) ListApprovals(_ context.Context, req *api.ListApprovalsRequest) (*api.ListApprovalsResponse, error) {
	list, err := s.d.guard.Approvals(req.GetAll())
	return &api.ListApprovalsResponse{Approvals: viewApprovals(list)}, err
}

func (s adminService) GetApproval(_ context.Context, req *api.GetApprovalRequest) (*api.GetApprovalResponse, error) {
	stack, err := s.d.guard.Stack(req.GetId())
	if err != nil {
		return nil, err
	}
	return &api.GetApprovalResponse{Approval: viewStack(stack)}, nil
}

func (s adminService) Approve(ctx context.Context, req *api.ApproveRequest) (*api.ApproveResponse, error) {
	decided, err := s.d.guard.Approve(ctx, operatorOf(ctx), req.GetId(), req.GetFollowUp().AsDuration())
	return viewApproved(decided), err
}

func (s adminService) Deny(ctx context.Context, req *api.DenyRequest) (*api.DenyResponse, error) {
	decided, err := s.d.guard.Deny(ctx, operatorOf(ctx), req.GetId(), req.GetReason())
	return viewDenied(decided), err
}

func (s adminService) FlowStatus(context.Context, *api.FlowStatusRequest) (*api.FlowStatusResponse, error) {
	scopes, err := s.d.guard.Scopes()
	reply := &api.FlowStatusResponse{}
	for _, scope := range scopes {
		view := &api.Scope{
			Principal: scope.Principal, Run: string(scope.Run), Connections: uint32(scope.Connections), Labels: viewLabels(scope.Labels),
			Workspace: scope.Workspace, FollowUps: viewFollowUps(scope.FollowUps),
		}
		if scope.Group != 0 {
			view.User = userName(scope.UID)
		}
		reply.Scopes = append(reply.Scopes, view)
	}
	return reply, err
}

func (s adminService) FlowReset(ctx context.Context, req *api.FlowResetRequest) (*api.FlowResetResponse, error) {
	named := guard.ScopeName{Principal: req.GetPrincipal(), User: req.GetUser(), Workspace: req.GetWorkspace(), Current: req.GetCurrentWorkspace()}
	was, err := s.d.guard.Reset(operatorOf(ctx), named, req.GetForce())
	return &api.FlowResetResponse{Cleared: viewLabels(was.Labels), Principal: was.Principal, Workspace: was.Workspace, Ended: viewFollowUps(was.FollowUps)}, err
}

func (s adminService) Explain(ctx context.Context, req *api.ExplainRequest) (*api.ExplainResponse, error) {
	named := guard.ScopeName{Principal: req.GetPrincipal(), User: req.GetUser(), Current: req.GetCurrentWorkspace()}
	e, err := s.d.guard.Explain(ctx, operatorOf(ctx), named, req.GetRun(), string(req.GetTool()), req.GetArguments())
	return &api.ExplainResponse{
		Decision: string(e.Decision), Reasons: viewReasons(e.Reasons), Labels: viewLabels(e.Labels), Gained: viewLabels(e.Gained),
		Summary: valid(e.Summary), Notes: e.Notes,
	}, err
}

func (s adminService) ReloadPolicy(ctx context.Context, _ *api.ReloadPolicyRequest) (*api.ReloadPolicyResponse, error) {
	changed, err := s.d.Reload(operatorOf(ctx))
	return &api.ReloadPolicyResponse{PolicyHash: s.d.guard.Policy().Hash, Changed: changed}, err
}

func (s adminService) AuditTail(req *api.AuditTailRequest, stream grpc.ServerStreamingServer[api.AuditTailResponse]) error {
	return s.readLog(stream.Context(), func(ctx context.Context) error {
		return s.d.audit.Tail(ctx, int(req.GetCount()), req.GetFollow(), func(line []byte) error {
			return stream.Send(&api.AuditTailResponse{Line: line})
		})
	})
}

func (s adminService) AuditSearch(req *api.AuditSearchRequest, stream grpc.ServerStreamingServer[api.AuditSearchResponse]) error {
	query := calls.Query{
		Principal: req.GetPrincipal(), Agent: req.GetAgent(), Run: req.GetRun(), Repo: req.GetRepo(), Tool: req.GetTool(), Decision: req.GetDecision(),
	}
	if req.GetSince() != nil {
		query.Since = req.GetSince().AsTime()
	}
	if req.GetUntil() != nil {
		query.Until = req.GetUntil().AsTime()
	}
	return s.readLog(stream.Context(), func(ctx context.Context) error {
		return calls.Search(ctx, s.d.audit, query, func(page []*calls.Call) error {
			reply, site := &api.AuditSearchResponse{}, s.d.github.WebURL()
			for _, call := range page {
				call.AddLink(site)
				reply.Calls = append(reply.Calls, audit.JSON(call))
			}
			return stream.Send(reply)
		})
	})
}

// readLog ends a long read when the daemon stops.
func (s adminService) readLog(ctx context.Context, read func(context.Context) error) error {
	ctx, cancel := s.d.untilStopped(ctx)
	defer cancel()
	err := read(ctx)
	if err != nil && s.d.running.Err() != nil {
		return status.Error(codes.Unavailable, "it is stopping")
	}
	return err
}

func (s adminService) AuditVerify(_ context.Context, req *api.AuditVerifyRequest) (*api.AuditVerifyResponse, error) {
	var checkpoint *audit.Checkpoint
	if len(req.GetCheckpoint()) > 0 {
		parsed, err := audit.ParseCheckpoint(req.GetCheckpoint())
		if err != nil {
			return nil, err
		}
		checkpoint = &parsed
	}
	report, err := s.d.audit.Verify(checkpoint)
	return &api.AuditVerifyResponse{Records: report.Records, Segments: uint32(report.Segments), Keyed: report.Keyed, HeadHash: report.Head.Hash}, err
}

func (s adminService) AuditCheckpoint(context.Context, *api.AuditCheckpointRequest) (*api.AuditCheckpointResponse, error) {
	return &api.AuditCheckpointResponse{Checkpoint: s.d.audit.Checkpoint().String()}, nil
}
