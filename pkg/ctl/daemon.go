package ctl

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/install"
)

// adminGroup may open the admin socket that the systemd units make.
const adminGroup = "repoward-admin"

// adminFunc is the body of a command that needs the daemon.
type adminFunc func(ctx context.Context, admin api.AdminServiceClient, args []string) error

func (a *app) online(run adminFunc) func(context.Context, []string) error {
	return connected(a, api.NewAdminServiceClient, run)
}

// connected connects to one of the daemon's services for the length of run, and words its errors.
func connected[C any](a *app, client func(grpc.ClientConnInterface) C, run func(context.Context, C, []string) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		conn, err := api.Dial(a.socket)
		if err != nil {
			return usageError{err}
		}
		defer conn.Close()
		if err := api.Await(ctx, conn, a.socket); err != nil {
			return fmt.Errorf("cannot reach repowardd at %s: %w\n%s", a.socket, err, remedy(err, install.IsService()))
		}
		return a.explain(run(ctx, client(conn), args))
	}
}

func remedy(err error, isService bool) string {
	switch {
	case isService && errors.Is(err, api.ErrPermission):
		return "Use \"sudo repowardctl\". Or list yourself in the policy under operators (or\n" +
			"launchers, or auditors), join the socket's group and log in again:\n" +
			"sudo usermod -aG " + adminGroup + " $USER"
	case isService:
		return "Start it with \"sudo systemctl enable --now repowardd\".\n" +
			"If it fails, \"sudo journalctl -u repowardd\" says why."
	case errors.Is(err, api.ErrNoSocket):
		return "Start it with \"repowardd\", after \"repowardctl init\" if there is no policy.\n" +
			"If it is running, use its REPOWARD_HOME, or pass --socket."
	case errors.Is(err, api.ErrNotListening):
		return "It has stopped. Start it again with \"repowardd\"."
	case errors.Is(err, api.ErrPermission):
		return "Use \"sudo repowardctl\". Or list yourself in the policy under operators (or\n" +
			"launchers, or auditors), and start the daemon with\n" +
			"\"repowardd --admin-group GROUP\" for a group of yours."
	default:
		return "Check repowardd's log, and that --socket names its admin socket."
	}
}

// explain strips gRPC's wrapping from the daemon's errors, and leaves others alone.
func (a *app) explain(err error) error {
	failure, ok := status.FromError(err)
	switch {
	case err == nil || !ok:
		return err
	case failure.Code() == codes.Unimplemented:
		return fmt.Errorf("%s does not serve this command: it is not the admin socket, or repowardd is older than repowardctl", a.socket)
	case failure.Code() == codes.Canceled:
		return errors.New("interrupted")
	case failure.Code() == codes.Unavailable:
		return fmt.Errorf("repowardd is unavailable: %s", failure.Message())
	default:
		return errors.New(failure.Message())
	}
}
