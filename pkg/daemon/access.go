package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
)

// rank is a set of the ways in which an OS user may use the admin socket.
type rank int

const (
	nobody   rank = 0
	operator rank = 1 << iota
	launcher
	auditor
	gateway
)

// adminMethods is the whole privileged surface. A method without a row is refused to everyone.
var adminMethods = map[string]rank{
	api.AdminService_StartRun_FullMethodName: operator | launcher,
	api.AdminService_EndRun_FullMethodName:   operator | launcher,

	api.AdminService_Status_FullMethodName:          operator,
	api.AdminService_Doctor_FullMethodName:          operator,
	api.AdminService_ListApprovals_FullMethodName:   operator,
	api.AdminService_GetApproval_FullMethodName:     operator,
	api.AdminService_Approve_FullMethodName:         operator,
	api.AdminService_Deny_FullMethodName:            operator,
	api.AdminService_FlowStatus_FullMethodName:      operator,
	api.AdminService_FlowReset_FullMethodName:       operator,
	api.AdminService_ListRuns_FullMethodName:        operator,
	api.AdminService_Explain_FullMethodName:         operator,
	api.AdminService_ReloadPolicy_FullMethodName:    operator,
	api.AdminService_AuditTail_FullMethodName:       operator | auditor,
	api.AdminService_AuditSearch_FullMethodName:     operator | auditor,
	api.AdminService_AuditVerify_FullMethodName:     operator | auditor,
	api.AdminService_AuditCheckpoint_FullMethodName: operator | auditor,

	api.PasskeyService_InviteApprover_FullMethodName: operator,
	api.PasskeyService_ListPasskeys_FullMethodName:   operator,
	api.PasskeyService_RevokePasskey_FullMethodName:  operator,

	api.GatewayService_GatewayInfo_FullMethodName:     gateway,
	api.GatewayService_ReportOrigin_FullMethodName:    gateway,
	api.GatewayService_BeginEnrolment_FullMethodName:  gateway,
	api.GatewayService_FinishEnrolment_FullMethodName: gateway,
	api.GatewayService_BeginSignIn_FullMethodName:     gateway,
	api.GatewayService_FinishSignIn_FullMethodName:    gateway,
	api.GatewayService_SignOut_FullMethodName:         gateway,
	api.GatewayService_ListHeld_FullMethodName:        gateway,
	api.GatewayService_WatchHeld_FullMethodName:       gateway,
	api.GatewayService_GetHeld_FullMethodName:         gateway,
	api.GatewayService_BeginDecision_FullMethodName:   gateway,
	api.GatewayService_FinishDecision_FullMethodName:  gateway,

	api.JobService_StartJob_FullMethodName: gateway,
	api.JobService_CheckJob_FullMethodName: gateway,
	api.JobService_EndJob_FullMethodName:   gateway,
}

func rankOf(p *policy.Policy, who peer) (have rank) {
	if _, isPrincipal := p.Identify(who.User); isPrincipal && !p.SingleUser { // it may have joined an operators' group since the policy was loaded
		return nobody
	}
	isOwner := p.SingleUser && int(who.UID) == os.Geteuid()
	if p.Gateway.Users.Includes(who.User) && !p.SingleUser { // it faces the network, so it is nothing else, even by a group
		return gateway
	}
	for way, listed := range map[rank]bool{
		operator: who.UID == 0 || isOwner || p.Operators.Includes(who.User),
		launcher: p.Launchers.Includes(who.User),
		auditor:  p.Auditors.Includes(who.User),
		gateway:  isOwner || p.Gateway.Users.Includes(who.User),
	} {
		if listed {
			have |= way
		}
	}
	return have
}

// operatorOf names the caller for the audit log.
func operatorOf(ctx context.Context) guard.Operator {
	return guard.Operator{UID: peerOf(ctx).UID, Name: userName(peerOf(ctx).UID)}
}

func userName(uid uint32) string {
	if account, err := user.LookupId(strconv.FormatUint(uint64(uid), 10)); err == nil {
		return account.Username
	}
	return fmt.Sprintf("uid %d", uid)
}

func (d *Daemon) authorize(ctx context.Context, method string) error {
	needed, have := adminMethods[method], rankOf(d.guard.Policy(), peerOf(ctx))
	if have&needed != 0 {
		return nil
	}
	by, why := operatorOf(ctx), "is not an operator. Use sudo, or list that user under operators in the policy"
	switch {
	case needed == gateway:
		why = "is not the gateway. List that user under gateway.users in the policy"
	case have == launcher:
		why = "is a launcher, and may only start and end runs"
	case have == auditor:
		why = "is an auditor, and may only read the log"
	case have == gateway:
		why = "is the gateway, and may only relay for approvers and remote jobs"
	case needed&auditor != 0:
		why = "is not an operator or an auditor. Use sudo, or list that user under auditors in the policy"
	case needed&launcher != 0:
		why = "is neither a launcher nor an operator. List that user under launchers in the policy; a principal cannot be one"
	}
	d.guard.RecordRefusal(by, path.Base(method), "not permitted")
	return status.Errorf(codes.PermissionDenied, "%s %s", by.Name, why)
}

func (d *Daemon) authorizeCall(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if err := d.authorize(ctx, info.FullMethod); err != nil {
		return nil, err
	}
	reply, err := handle(ctx, req)
	return reply, showable(err)
}

func (d *Daemon) authorizeStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if err := d.authorize(stream.Context(), info.FullMethod); err != nil {
		return err
	}
	return showable(handle(service, stream))
}

// showable gives a handler's error a code that repowardctl does not take for a broken connection.
func showable(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	if errors.Is(err, ledger.ErrNoSuchID) {
		return status.Error(codes.NotFound, valid(err.Error()))
	}
	return status.Error(codes.FailedPrecondition, valid(err.Error()))
}
