package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/coreos/go-systemd/v22/activation"
	sd "github.com/coreos/go-systemd/v22/daemon"
	"google.golang.org/grpc"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/policy"
)

// inheritSockets returns the sockets that systemd passed, or nil if it passed none.
// It goes by their names alone, since their order is not defined.
func inheritSockets() (*Sockets, error) {
	files := activation.Files(true)
	if len(files) == 0 {
		return nil, nil
	}
	var s Sockets
	slots := map[string]**net.UnixListener{"agent": &s.Agent, "admin": &s.Admin}
	misnamed := errors.New("systemd must pass two sockets, one with FileDescriptorName=agent and one with FileDescriptorName=admin")
	for _, file := range files {
		slot := slots[file.Name()]
		if slot == nil || *slot != nil || len(files) != len(slots) {
			return nil, misnamed
		}
		listener, err := net.FileListener(file)
		file.Close()
		// An abstract socket has no permissions, and any user can claim its name.
		if err != nil || listener.Addr().Network() != "unix" || !filepath.IsAbs(listener.Addr().String()) {
			return nil, fmt.Errorf("the %s socket from systemd must be a ListenStream with an absolute path", file.Name())
		}
		*slot = listener.(*net.UnixListener)
	}
	if info, err := os.Stat(s.Admin.Addr().String()); err != nil {
		return nil, fmt.Errorf("the admin socket from systemd: %w", err)
	} else if info.Mode()&0o002 != 0 {
		return nil, fmt.Errorf("every user can open the admin socket %s; set SocketMode=0660, and check that the two names are not swapped", s.Admin.Addr())
	}
	return &s, nil
}

// tellSystemd does nothing outside systemd.
func (d *Daemon) tellSystemd(state string) {
	if _, err := sd.SdNotify(false, state); err != nil {
		d.Log.Warn("cannot notify systemd", "error", err)
	}
}

// feedWatchdog tells systemd that the daemon is alive for as long as it passes its probe.
func (d *Daemon) feedWatchdog(timeout time.Duration) {
	agent, err := api.Dial(d.AgentSocket)
	if err != nil {
		d.stop(err)
		return
	}
	defer agent.Close()
	for tick := time.Tick(timeout / 4); ; {
		ctx, cancel := context.WithTimeout(d.running, timeout/2)
		if err := d.probe(ctx, agent); err == nil {
			d.tellSystemd(sd.SdNotifyWatchdog)
		} else if d.running.Err() == nil {
			d.Log.Error("the daemon does not answer itself", "error", err)
		}
		cancel()
		select {
		case <-d.running.Done():
			return
		case <-tick:
		}
	}
}

// probe has the admin socket accept a connection, the agent socket answer a
// request, and the guard read its state. The agent connection is kept open,
// because any local user can fill that socket's backlog.
func (d *Daemon) probe(ctx context.Context, agent *grpc.ClientConn) error {
	admin, err := api.Dial(d.AdminSocket)
	if err != nil {
		return err
	}
	defer admin.Close()
	if err := api.Await(ctx, admin, d.AdminSocket); err != nil {
		return fmt.Errorf("%s: %w", d.AdminSocket, err)
	}
	// With single_user the probe would count as a connected agent.
	if !d.isPrincipal(policy.UserOf(uint32(os.Geteuid()))) {
		if _, err := api.NewAgentServiceClient(agent).ListTools(ctx, &api.ListToolsRequest{}, grpc.WaitForReady(true)); err != nil {
			return fmt.Errorf("%s: %w", d.AgentSocket, err)
		}
	}
	_, err = adminService{d: d}.Status(ctx, nil)
	return err
}
