package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// chunkBytes is the most that one message to git's helper carries.
const chunkBytes = 128 << 10

func (d *Daemon) cacheDir() string { return cmp.Or(d.CacheDir, filepath.Join(d.StateDir, "cache")) }

func (s agentService) GitHost(context.Context, *api.GitHostRequest) (*api.GitHostResponse, error) {
	return &api.GitHostResponse{Url: s.d.github.WebURL()}, nil
}

func (s agentService) callForGit(ctx context.Context, target *api.GitTarget, tool string, arguments []byte, git *tools.Git) guard.Result {
	began := time.Now()
	result := s.d.guard.Call(ctx, guard.Request{
		User: peerOf(ctx).User, Tool: tool, Arguments: arguments, Agent: string(target.GetAgentId()), Git: git,
		RunToken: peerOf(ctx).runToken(target.GetRunToken()), Workspace: checkoutOf(target.GetWorkspace()),
	})
	s.d.metrics.Called(tool, result.Decision, result.Rule, time.Since(began))
	return result
}

func (s agentService) GitFetch(req *api.GitFetchRequest, stream grpc.ServerStreamingServer[api.GitFetchResponse]) error {
	done, err := peerOf(stream.Context()).load.admit(len(req.GetCommand()))
	defer done()
	if err != nil {
		return err
	}
	arguments, command := tools.FetchArguments(string(req.GetTarget().GetRepo()), req.GetCommand(), req.GetForPush())
	git := &tools.Git{Command: command, Lifetime: stream.Context()}
	defer git.Close()
	result := s.callForGit(stream.Context(), req.GetTarget(), policy.FetchTool, arguments, git)
	if err := stream.Send(&api.GitFetchResponse{Result: viewResult(result)}); err != nil || result.Stream == nil {
		return err
	}
	for {
		chunk := make([]byte, chunkBytes) // gRPC may keep what it is given
		n, err := result.Stream.Read(chunk)
		if n > 0 {
			err = cmp.Or(stream.Send(&api.GitFetchResponse{Data: chunk[:n]}), err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return status.Error(codes.Unavailable, valid(err.Error()))
		}
	}
}

func (s agentService) GitPush(stream grpc.BidiStreamingServer[api.GitPushRequest, api.GitPushResponse]) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	load := peerOf(stream.Context()).load
	done, err := load.admit(proto.Size(first))
	defer done()
	if err != nil {
		return err
	}
	header := first.GetHeader()
	var updates []tools.RefUpdate
	for _, u := range header.GetUpdates() {
		updates = append(updates, tools.RefUpdate{Ref: string(u.GetRef()), Old: string(u.GetOld()), New: string(u.GetNew()), Lease: string(u.GetLease()), Force: u.GetForce()})
	}
	tool, arguments := tools.PushArguments(string(header.GetTarget().GetRepo()), updates, len(header.GetOptions()), header.GetDryRun())
	git := &tools.Git{ReceivePack: func(w io.Writer) error { return receivePack(stream, load, w) }}
	defer git.Close()
	result := s.callForGit(stream.Context(), header.GetTarget(), tool, arguments, git)
	if result.Superseded { // git would take the old result for the branch's present state
		result = s.callForGit(stream.Context(), header.GetTarget(), tool, arguments, git)
	}
	git.Close() // so that no file is left once git has its answer
	return stream.Send(&api.GitPushResponse{Result: viewResult(result)})
}

// receivePack asks for a push's pack, and writes it.
func receivePack(stream grpc.BidiStreamingServer[api.GitPushRequest, api.GitPushResponse], load *connLoad, w io.Writer) error {
	for err := stream.Send(&api.GitPushResponse{SendPack: true}); err == nil; {
		var message *api.GitPushRequest
		if message, err = stream.Recv(); errors.Is(err, io.EOF) {
			return nil
		}
		load.consumed(len(message.GetData()))
		if _, err := w.Write(message.GetData()); err != nil {
			return err
		}
	}
	return policy.Refuse(policy.RuleGitMalformed, "The pack was cut off, so nothing was pushed. Push again.")
}
