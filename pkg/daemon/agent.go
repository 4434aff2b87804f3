package daemon

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"google.golang.org/grpc"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// agentService is all that an agent's user can reach. Any user may call it; the guard judges each call.
type agentService struct {
	api.UnsafeAgentServiceServer
	d *Daemon
}

func (d *Daemon) isPrincipal(who policy.User) bool {
	_, listed := d.guard.Policy().Identify(who)
	return listed
}

// hasOwnLimits includes the daemon's user, so that strangers cannot crowd out the watchdog's probe.
func (d *Daemon) hasOwnLimits(who policy.User) bool {
	return d.isPrincipal(who) || int(who.UID) == os.Geteuid()
}

func (d *Daemon) agentConnected(uid uint32) (closed func()) { return d.connect(state.Caller{UID: uid}) }

func (d *Daemon) connect(caller state.Caller) (closed func()) {
	d.guard.Connect(caller)
	return func() {
		if d.running.Err() == nil { // the agent outlives a restart
			d.guard.Disconnect(caller)
		}
	}
}

// checkoutOf bounds what a client says of its workspace. A folder that is cut short only shares its scope.
func checkoutOf(workspace *api.Workspace) checkout.Checkout {
	const maxDirBytes = 4096
	found := checkout.Checkout{Dir: inspect.Clip(workspace.GetDir(), maxDirBytes)}
	for _, remote := range workspace.GetRemotes() {
		found.Remotes = append(found.Remotes, checkout.Remote{Host: remote.GetHost(), Path: remote.GetPath()})
	}
	return found
}

func (s agentService) ListTools(ctx context.Context, _ *api.ListToolsRequest) (*api.ListToolsResponse, error) {
	reply := &api.ListToolsResponse{}
	for _, tool := range s.d.guard.Tools(peerOf(ctx).User) {
		reply.Tools = append(reply.Tools, &api.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema(),
			// A repeated write is caught only within the idempotency window, so none claims to be idempotent.
			ReadOnly: !tool.Writes(), Idempotent: !tool.Writes(), Destructive: tool.Destructive, OpenWorld: !tool.Local(),
		})
	}
	return reply, nil
}

func (s agentService) CallTool(ctx context.Context, req *api.CallToolRequest) (*api.CallToolResponse, error) {
	if string(req.GetTool()) == tools.WaitTool { // any other call is allowed to finish
		var cancel context.CancelFunc
		ctx, cancel = s.d.untilStopped(ctx)
		defer cancel()
	}
	began := time.Now()
	result := s.d.guard.Call(ctx, guard.Request{
		User: peerOf(ctx).User, Tool: string(req.GetTool()), Arguments: req.GetArguments(),
		Agent: string(req.GetAgentId()), RunToken: peerOf(ctx).runToken(req.GetRunToken()), OversizedBytes: req.GetOversizedBytes(), Workspace: checkoutOf(req.GetWorkspace()),
		AsData: req.GetAsData(), Stopping: s.d.Done(),
	})
	s.d.metrics.Called(string(req.GetTool()), result.Decision, result.Rule, time.Since(began))
	view := viewResult(result)
	view.Data = result.Data
	return &api.CallToolResponse{Result: view}, nil
}

func (s agentService) Watch(req *api.WatchRequest, stream grpc.ServerStreamingServer[api.WatchResponse]) error {
	ctx, cancel := s.d.untilStopped(stream.Context())
	defer cancel()
	if caller := s.d.guard.Identify(peerOf(ctx).User, checkoutOf(req.GetWorkspace()).Dir); caller.Workspace != "" {
		defer s.d.connect(caller)()
	}
	for {
		reloaded, digest := s.d.nextReload(), sha256.New()
		for _, tool := range s.d.guard.Tools(peerOf(ctx).User) {
			fmt.Fprintf(digest, "%s\n%s\n%s\n", tool.Name, tool.Description, tool.Schema())
		}
		if err := stream.Send(&api.WatchResponse{ToolsDigest: fmt.Sprintf("%x", digest.Sum(nil))}); err != nil {
			return err
		}
		select {
		case <-reloaded:
		case <-ctx.Done():
			return nil
		}
	}
}
