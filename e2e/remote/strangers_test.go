package remote_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

var readme = args{"repo": "acme/web", "path": "README.md"}

func (s *site) dial(token string) *grpc.ClientConn {
	conn := sure(api.DialGateway(sure(url.Parse(s.url)), token))
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

func startJob(ctx context.Context, conn *grpc.ClientConn, identityToken string) (*api.StartJobResponse, error) {
	run := &api.StartRunRequest{Principal: "ci", TrustedPrompt: true, Ttl: durationpb.New(time.Hour)}
	return api.NewJobServiceClient(conn).StartJob(ctx, &api.StartJobRequest{IdentityToken: identityToken, Run: run})
}

func TestTokensWorkOnlyOnTheirOwnSide(t *testing.T) {
	t.Run("separate users", func(t *testing.T) { wantSidesApart(t, newSite(t)) })
	t.Run("one user", func(t *testing.T) { wantSidesApart(t, newSite(t, singleUser)) })
}

func wantSidesApart(t *testing.T, s *site) {
	remote := s.newJob(jobOf(s.Web)).start("--trusted-prompt")
	localToken := strings.TrimSpace(s.Operate("run", "start", "--principal", rig.Principal, "--no-checkout", "--trusted-prompt").Stdout)
	issue := args{"repo": "acme/web", "title": "Hello"}

	s.Agent("REPOWARD_RUN_TOKEN="+remote.token).Call("github_create_issue", issue).Denied(policy.RuleRunRequired)
	for _, token := range []string{localToken, "", "nonsense\n\x01", remote.token + "A"} {
		shim := remote.program("repoward-shim")
		shim.Env = append(shim.Env, "REPOWARD_RUN_TOKEN="+token)
		s.Connect(shim).Call("github_create_issue", issue).Denied(policy.RuleRunRequired)
	}
	if _, err := api.NewJobServiceClient(s.dial(localToken)).EndJob(t.Context(), &api.EndJobRequest{}); status.Code(err) != codes.Unauthenticated || len(s.runs()) != 2 {
		t.Errorf("ending a local run through the gateway: %v", err)
	}
	s.Ctl(s.Users.Launcher, "run", "start", "--principal", "ci", "--no-checkout").Exits(1).Says("is for remote jobs")
	s.WantSent()

	// --socket outranks REPOWARD_URL.
	local := s.Command(s.Users.Agent, rig.Program(t, "repoward-shim"), "--socket", s.AgentSocket)
	local.Env = append(local.Env, "REPOWARD_URL="+s.url, "REPOWARD_RUN_TOKEN="+localToken)
	s.Connect(local).Call("github_get_file", readme).Allowed()
}

func TestOnlyTheGatewayMayRelay(t *testing.T) {
	rig.NeedRoot(t)
	s := newSite(t)
	live := s.newJob(jobOf(s.Web)).start("--trusted-prompt")
	// Root is an operator, and not the gateway.
	conn := sure(api.Dial(s.AgentSocket))
	defer conn.Close()
	relayed := metadata.AppendToOutgoingContext(t.Context(), api.TokenHeader, api.TokenPrefix+live.token)
	_, err := api.NewAgentServiceClient(conn).CallTool(relayed, &api.CallToolRequest{
		Tool: []byte("github_create_issue"), Arguments: []byte(`{"repo": "acme/web", "title": "Hello"}`),
	})
	if s.WantSent(); status.Code(err) != codes.PermissionDenied {
		t.Errorf("got %v", err)
	}
	s.Ctl(s.Users.Launcher, "run", "end", s.runs()[0].ID).Exits(1).Says("another user started that run")
}

func TestTheGatewayServesNoOtherMethod(t *testing.T) {
	s := newSite(t)
	conn := s.dial(s.newJob(jobOf(s.Web)).start().token)
	for _, method := range []string{
		api.AdminService_Status_FullMethodName, api.GatewayService_GatewayInfo_FullMethodName, api.JobService_CheckJob_FullMethodName, "/repoward.v1.AgentService/Other",
	} {
		if err := conn.Invoke(t.Context(), method, &emptypb.Empty{}, &emptypb.Empty{}); status.Code(err) != codes.Unimplemented {
			t.Errorf("%s: %v", method, err)
		}
	}
}

func TestAFloodReachesNeitherTheLogNorTheIssuer(t *testing.T) {
	s := newSite(t)
	live, local := s.newJob(jobOf(s.Web)).start(), s.StartJob(nil, "--no-checkout")
	if _, err := startJob(t.Context(), s.dial(""), strings.Repeat("a", 1<<20)); err == nil || status.Code(err) == codes.PermissionDenied {
		t.Errorf("a large request got %v", err)
	}
	before, began := len(s.Records()), time.Now()
	forged := s.issuer.sign(jobOf(s.Web, claims{"kid": "unknown"}), s.url)
	flooding, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var flooders sync.WaitGroup
	var checked atomic.Int64
	limited := make(chan struct{})
	reached := sync.OnceFunc(func() { close(limited) })
	for range 8 {
		conn := s.dial("run_a." + rand.Text())
		for i := range 60 {
			flooders.Go(func() {
				for flooding.Err() == nil {
					var err error
					if i%2 == 0 {
						_, err = startJob(flooding, conn, forged)
					} else {
						_, err = api.NewAgentServiceClient(conn).CallTool(flooding, &api.CallToolRequest{})
					}
					if code := status.Code(err); code == codes.ResourceExhausted {
						reached()
						return
					} else if code == codes.PermissionDenied || code == codes.Unauthenticated {
						checked.Add(1)
					}
				}
			})
		}
	}
	select {
	case <-limited:
	case <-flooding.Done():
		t.Fatal("the flood met no limit")
	}
	live.Call("github_get_file", readme).Allowed()
	local.Call("github_get_file", readme).Allowed()
	stop()
	flooders.Wait()
	seconds := int64(time.Since(began).Seconds()) + 1
	got := fmt.Sprintf("%d checks, %d records and %d fetches of keys in %d s", checked.Load(), len(s.Records())-before, s.issuer.fetches.Load(), seconds)
	if checked.Load() > 1200+100*seconds || int64(len(s.Records())-before) > 62+seconds || s.issuer.fetches.Load() > 5+seconds/5 || len(s.gateway.Printed()) > 2000 {
		t.Errorf("the flood caused %s, and the gateway logged:\n%s", got, s.gateway.Printed())
	}
	s.newJob(jobOf(s.Web)).run("true").Exits(0)
}

func TestEachRunHasItsOwnRateLimit(t *testing.T) {
	s := newSite(t, "rate_limits: {default: {per_minute: 1}}")
	for range 2 {
		live := s.newJob(jobOf(s.Web)).start()
		live.Call("github_get_file", readme).Allowed()
		live.Call("github_get_file", readme).Denied("rate_limits.default")
	}
	s.Operate("policy", "replay", "--policy", s.Policy)
}

func TestABusyRunHoldsUpNoOther(t *testing.T) {
	s := newSite(t)
	busy, other := s.newJob(jobOf(s.Web)).start(), s.newJob(jobOf(s.Web)).start()
	const turns = 8
	stuck, release := make(chan struct{}, 200), make(chan struct{})
	s.GitHub.Inject(fakegithub.Fault{Path: "*/issues/*", Times: fakegithub.Always, Before: func() { stuck <- struct{}{}; <-release }})
	var calls sync.WaitGroup
	defer calls.Wait()
	defer close(release)
	defer s.GitHub.ClearFaults()
	for i := range 40 {
		calls.Go(func() { _, _ = busy.Try(t.Context(), "github_get_issue", args{"repo": "acme/web", "number": i + 1}) })
	}
	for range turns {
		<-stuck
	}
	other.Call("github_get_file", readme).Allowed()
}
