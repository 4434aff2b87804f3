package model_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"pgregory.net/rapid"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/daemon"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/fakegithub/faketest"
	"github.com/repoward/repoward/pkg/layout"
)

// world is one history's daemon, GitHub and model.
type world struct {
	t     *rapid.T
	tally *tally

	github *fakegithub.Server
	// app says that the daemon is a GitHub App, and host counts the state directories that it has had.
	app  bool
	host int

	config daemon.Config
	daemon *daemon.Daemon
	conns  []*grpc.ClientConn
	agent  api.AgentServiceClient
	admin  api.AdminServiceClient
	log    *auditLog
	tools  []*tool

	trafficMu sync.Mutex
	traffic   []exchange
	bodies    map[string][]byte // by ETag
	nodes     sync.Map          // the path parameters, by node id

	rules   rules
	repos   []*repo
	markers map[string]*marker
	secrets []string
	// scopes has the principal, and then every run.
	scopes []*scope
	held   []*heldCall
	sent   map[sentKey]sentWrite
	// pastWrites and latest are what later steps come back to.
	pastWrites []call
	latest     subject
}

// exchange is a request to GitHub with its answer.
type exchange struct {
	fakegithub.Request
	answer fakegithub.Response
	// logged is how many records the log had while the daemon waited for the answer to a write.
	logged int
}

// perHistory ends the fake with its history, rather than with the whole test.
type perHistory struct {
	testing.TB
	history *rapid.T
}

func (p perHistory) Cleanup(f func()) { p.history.Cleanup(f) }

func newWorld(tb testing.TB, t *rapid.T, seen *tally, d dice) *world {
	w := &world{t: t, tally: seen, markers: map[string]*marker{}, sent: map[sentKey]sentWrite{}, bodies: map[string][]byte{}}
	w.app = d.chance(30)

	// GitHub's clock moves only between steps, so that a history replays alike.
	// An App's signature is checked without the advance, and so stays good for nine minutes.
	frozen := time.Now().Add(8 * time.Minute)
	w.github = faketest.Start(perHistory{tb, t}, fakegithub.Options{App: w.app, Observe: w.observe, Now: func() time.Time { return frozen }})
	w.github.Advance(time.Unix(1_800_000_000, 0).Sub(frozen))
	w.config.Secrets = daemon.Secrets{Token: w.github.Token(), AuditKey: rand.Text()}
	w.secrets = []string{w.github.Token(), w.config.Secrets.AuditKey, "ghp_" + (rand.Text() + rand.Text())[:36]}
	w.newHost()
	w.addRepo("acme/web", fakegithub.Public)
	w.addRepo("acme/docs", fakegithub.Public)
	w.addRepo("acme/vault", fakegithub.Private)
	w.addRepo("acme/wiki", fakegithub.Internal)
	w.addRepo("acme/payroll", fakegithub.Private)
	w.addRepo("stranger/lib", fakegithub.Public)
	w.latest = subject{repo: w.repos[0], number: 1}
	w.scopes = []*scope{newAgent("principal", w.drawHome(d))}

	// The tools are listed once, under a role that has them all.
	first := drawRules(d)
	first.reader = false
	w.writePolicy(first)
	w.start()
	w.listTools()
	return w
}

// newHost makes the folders of a daemon that has never run.
func (w *world) newHost() {
	home, err := os.MkdirTemp("", "model") // short enough for a socket's path
	w.must(err)
	w.t.Cleanup(func() { os.RemoveAll(home) })
	w.t.Cleanup(w.stop)
	w.host++
	w.config.Paths = layout.Below(home)
	w.log = &auditLog{dir: layout.AuditDir(w.config.StateDir)}
	if w.app {
		w.config.Secrets.Token, w.config.Secrets.AppKeyFile = "", filepath.Join(home, "app.pem")
		w.must(os.WriteFile(w.config.Secrets.AppKeyFile, w.github.App().PrivateKey, 0o600))
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// expect ends the history unless ok. Only the promise is in the failure, which
// must read the same each time for rapid to shrink it.
func (w *world) expect(ok bool, promise, format string, args ...any) {
	w.t.Helper()
	if !ok {
		w.t.Logf(format, args...)
		w.t.Fatal("broken: " + promise)
	}
}

func (w *world) writePolicy(r rules) {
	w.t.Logf("policy %+v, as an App: %t", r, w.app)
	w.rules = r
	text := r.yaml(w.github.URL())
	if w.app {
		app := w.github.App()
		text += fmt.Sprintf("github_auth: {mode: app, client_id: %q, installation_id: %d}\n", app.ClientID, app.InstallationID)
	}
	w.must(os.WriteFile(w.config.Policy, []byte(text), 0o600))
}

func (w *world) start() {
	var err error
	w.daemon, err = daemon.Start(w.config)
	w.must(err)
	for _, socket := range []string{w.config.AgentSocket, w.config.AdminSocket} {
		conn, err := api.Dial(socket)
		w.must(err)
		w.conns = append(w.conns, conn)
	}
	w.agent, w.admin = api.NewAgentServiceClient(w.conns[0]), api.NewAdminServiceClient(w.conns[1])
}

func (w *world) stop() {
	for _, conn := range w.conns {
		conn.Close()
	}
	running := w.daemon
	if w.conns, w.daemon = nil, nil; running != nil {
		w.must(running.Stop())
	}
}

func (w *world) listTools() {
	listed, err := w.agent.ListTools(w.t.Context(), &api.ListToolsRequest{})
	w.must(err)
	for _, row := range listed.GetTools() {
		t := &tool{name: row.GetName(), writes: !row.GetReadOnly()}
		w.must(json.Unmarshal(row.GetInputSchema(), &t.schema))
		w.tools = append(w.tools, t)
	}
}

func (w *world) observe(request fakegithub.Request, answer fakegithub.Response) {
	seen := exchange{Request: request, answer: answer}
	if seen.isGraphQL() {
		seen.Params = w.repoParams(seen.variables())
	}
	if w.noteNodes(seen); seen.writes() {
		records, _ := w.log.read() // the step reads it again, and reports an error
		seen.logged = len(records)
	}
	w.trafficMu.Lock()
	defer w.trafficMu.Unlock()
	if etag := answer.Header.Get("ETag"); answer.Status == http.StatusNotModified {
		seen.answer.Body = w.bodies[etag]
	} else if etag != "" {
		w.bodies[etag] = answer.Body
	}
	w.traffic = append(w.traffic, seen)
}

// takeTraffic returns what GitHub has received since it was last called.
func (w *world) takeTraffic() (traffic []exchange) {
	w.github.ClearFaults()
	w.github.ClearRequests()
	w.trafficMu.Lock()
	defer w.trafficMu.Unlock()
	traffic, w.traffic = w.traffic, nil
	w.countHabits(traffic)
	return traffic
}
