package relay

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
)

var errNoDaemon = status.Error(codes.Unavailable, "the gateway cannot reach repowardd")

// jobService passes on the calls that start and end runs. Nothing else on the admin socket can be reached through it.
type jobService struct {
	api.UnimplementedJobServiceServer
	conn *grpc.ClientConn
}

// daemon waits out a restart.
func (s jobService) daemon(ctx context.Context) (api.JobServiceClient, error) {
	ctx, cancel := context.WithTimeout(ctx, api.RestartTime)
	defer cancel()
	for state := s.conn.GetState(); state != connectivity.Ready; state = s.conn.GetState() {
		if s.conn.Connect(); !s.conn.WaitForStateChange(ctx, state) {
			return nil, errNoDaemon
		}
	}
	return api.NewJobServiceClient(s.conn), nil
}

func (s jobService) StartJob(ctx context.Context, req *api.StartJobRequest) (*api.StartJobResponse, error) {
	daemon, err := s.daemon(ctx)
	if err != nil {
		return nil, err
	}
	return daemon.StartJob(ctx, req)
}

func (s jobService) EndJob(ctx context.Context, req *api.EndJobRequest) (*api.EndJobResponse, error) {
	daemon, err := s.daemon(ctx)
	if err != nil {
		return nil, err
	}
	only := metadata.MD{api.TokenHeader: metadata.ValueFromIncomingContext(ctx, api.TokenHeader)}
	return daemon.EndJob(metadata.NewOutgoingContext(ctx, only), req)
}

func (s jobService) check(ctx context.Context, token string) error {
	daemon, err := s.daemon(ctx)
	if err == nil {
		_, err = daemon.CheckJob(metadata.AppendToOutgoingContext(ctx, api.TokenHeader, api.TokenPrefix+token), &api.CheckJobRequest{})
	}
	return err
}
