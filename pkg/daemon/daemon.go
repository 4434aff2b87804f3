// Package daemon is repowardd: it opens the state and the log, and serves the
// guard on two Unix sockets, asking the kernel who is calling.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/identity"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/metrics"
	"github.com/repoward/repoward/pkg/notify"
	"github.com/repoward/repoward/pkg/passkey"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/store"
)

const (
	sweepInterval = 30 * time.Second
	// drainTimeout is past the longest call.
	drainTimeout = 50 * time.Second
)

// Config is what a daemon is started with.
type Config struct {
	layout.Paths
	// AdminGroup owns the admin socket; empty means the daemon's own group.
	AdminGroup string
	// Inherited, if set, is served in place of the two paths.
	Inherited *Sockets
	// Metrics is the address for Prometheus; empty means none.
	Metrics string
	Secrets Secrets
	// Log never receives content or secrets. Nil discards it.
	Log *slog.Logger
	// passkeyClock lets a test age invitations and sessions.
	passkeyClock func() time.Time
}

// Daemon is a running repowardd.
type Daemon struct {
	Config
	started time.Time
	state   *store.Store
	audit   *audit.Log
	github  *github.Client
	cache   *gitcache.Cache
	guard   *guard.Guard
	servers []*grpc.Server

	passkeys *passkey.Service
	notifier *notify.Notifier
	metrics  *metrics.Metrics
	scrapes  *http.Server

	// running ends when Stop begins, and takes streams and waits with it.
	running    context.Context
	stop       context.CancelCauseFunc
	stopOnce   func() error
	background sync.WaitGroup

	reloading sync.Mutex
	// reloaded is closed and replaced by each reload.
	reloaded chan struct{}
}

// Start returns a daemon that is serving both sockets.
func Start(config Config) (*Daemon, error) {
	d := &Daemon{Config: config, started: time.Now(), reloaded: make(chan struct{})}
	if d.Log == nil {
		d.Log = slog.New(slog.DiscardHandler)
	}
	if d.passkeyClock == nil {
		d.passkeyClock = time.Now
	}
	d.running, d.stop = context.WithCancelCause(context.Background())
	d.stopOnce = sync.OnceValue(d.shutDown)
	if err := d.start(); err != nil {
		return nil, errors.Join(err, d.Stop())
	}
	return d, nil
}

func (d *Daemon) start() error {
	if d.Inherited != nil {
		d.AgentSocket, d.AdminSocket = d.Inherited.Agent.Addr().String(), d.Inherited.Admin.Addr().String()
	}
	p, webhook, err := d.loadPolicy()
	if err != nil {
		return err
	}
	if d.github, err = d.Secrets.client(p); err != nil {
		return err
	}
	latest, err := d.openState()
	if err != nil {
		return err
	}
	// After the state's lock, since it clears what another daemon would be using.
	d.cache = gitcache.Open(d.cacheDir(), func() int64 { return int64(d.guard.Policy().Limits.MaxGitCacheBytes) })
	if d.guard, err = guard.New(guard.Options{
		Policy: p, GitHub: d.github, State: d.state, Audit: d.audit, Cache: d.cache, PackDir: layout.PackDir(d.StateDir),
		Latest: latest, Secrets: d.Secrets.others(webhook), Log: d.Log, OnHeld: d.announce, OnEnded: d.announceEnd,
	}); err != nil {
		return err
	}
	d.passkeys = passkey.New(d.guard, d.passkeyClock)
	if err := d.startReporting(webhook); err != nil {
		return err
	}
	sockets, err := d.listen()
	if err != nil {
		return err
	}
	agent := d.newServer(grpc.MaxRecvMsgSize(api.MaxMessageBytes), grpc.UnaryInterceptor(d.identifyCall), grpc.StreamInterceptor(d.identifyStream))
	api.RegisterAgentServiceServer(agent, agentService{d: d})
	admin := d.newServer(grpc.UnaryInterceptor(d.authorizeCall), grpc.StreamInterceptor(d.authorizeStream))
	api.RegisterAdminServiceServer(admin, adminService{d: d})
	api.RegisterPasskeyServiceServer(admin, passkeyService{d: d})
	api.RegisterGatewayServiceServer(admin, gatewayService{d: d})
	api.RegisterJobServiceServer(admin, jobService{d: d, tokens: &identity.Verifier{}})
	d.serve(agent, peerListener{sockets.Agent, &loads{listed: d.hasOwnLimits, relays: d.onlyRelays}, d.agentConnected})
	d.serve(admin, peerListener{sockets.Admin, &loads{listed: func(policy.User) bool { return true }, relays: func(policy.User) bool { return false }}, func(uint32) func() { return func() {} }})
	d.background.Go(d.sweep)
	d.Log.Info("serving", "agent_socket", d.AgentSocket, "admin_socket", d.AdminSocket, "policy", p.Hash[:12], "api_url", p.GitHub.APIURL)
	if p.SingleUser {
		d.Log.Warn("single_user is set: an agent with a shell can read the credential and approve its own calls")
	}
	return nil
}

func (d *Daemon) newServer(options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(slices.Concat(options, transportLimits, []grpc.ServerOption{grpc.WaitForHandlers(true)})...)
	d.servers = append(d.servers, server)
	return server
}

func (d *Daemon) serve(server *grpc.Server, listener peerListener) {
	d.background.Go(func() {
		if err := server.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			d.stop(fmt.Errorf("serving %s: %w", listener.Addr(), err))
		}
	})
}

func (d *Daemon) sweep() {
	for {
		d.guard.Sweep(d.running)
		d.passkeys.RecordFloods()
		select {
		case <-d.running.Done():
			return
		case <-time.After(sweepInterval):
		}
	}
}

// untilStopped returns a context that also ends when the daemon begins to stop.
func (d *Daemon) untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(d.running, cancel)
	return ctx, func() { release(); cancel() }
}

// Done is closed when the daemon has failed or is being stopped.
func (d *Daemon) Done() <-chan struct{} { return d.running.Done() }

// Stop lets calls in flight finish, then closes the log and the state. It
// returns the failure that closed Done, if there was one. It may be called again.
func (d *Daemon) Stop() error { return d.stopOnce() }

func (d *Daemon) shutDown() error {
	d.stop(nil)
	var draining sync.WaitGroup
	for _, server := range d.servers {
		draining.Go(func() {
			defer time.AfterFunc(drainTimeout, server.Stop).Stop()
			server.GracefulStop()
		})
	}
	draining.Wait()
	d.stopReporting()
	d.background.Wait()
	var errs []error
	if cause := context.Cause(d.running); !errors.Is(cause, context.Canceled) {
		errs = append(errs, cause)
	}
	if d.guard != nil {
		d.guard.RecordFloods()
	}
	if d.passkeys != nil {
		d.passkeys.RecordFloods()
	}
	if d.audit != nil {
		errs = append(errs, d.audit.Close())
	}
	if d.state != nil {
		errs = append(errs, d.state.Close())
	}
	if d.github != nil {
		d.github.Close()
	}
	return errors.Join(errs...)
}
