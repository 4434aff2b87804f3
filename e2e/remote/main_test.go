// Package remote_test runs remote jobs through the built gateway, with a mock issuer and TLS on loopback.
package remote_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
)

type args = rig.Args

const (
	workflow = ".github/workflows/agent.yml@refs/heads/main"
	// singleUser also makes the gateway and the local principal one OS user.
	singleUser = "single_user: true"
)

var certificate, certificateKey = makeCertificate()

func TestMain(m *testing.M) {
	// The tests' own clients trust the gateway as the programs do.
	roots := sure(os.CreateTemp("", "roots"))
	defer os.Remove(roots.Name())
	sure(roots.WriteString(certificate))
	os.Setenv("SSL_CERT_FILE", roots.Name())
	rig.Main(m)
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func makeCertificate() (cert, key string) {
	private := sure(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", sure(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))),
		encode("PRIVATE KEY", sure(x509.MarshalPKCS8PrivateKey(private)))
}

// site is a daemon and its gateway, which jobs reach over a network that a test can cut.
type site struct {
	*rig.Rig
	t               *testing.T
	url             string
	issuer          *issuer
	network         *network
	daemon, gateway *rig.Process
	gatewayUser     rig.User
}

func newSite(t *testing.T, policyLines ...string) *site { return newSiteAt(t, "https", policyLines...) }

func newSiteAt(t *testing.T, scheme string, policyLines ...string) *site {
	s := &site{Rig: rig.New(t, fakegithub.Options{}), t: t, issuer: newIssuer(t), network: newNetwork(t)}
	s.url, s.gatewayUser = scheme+"://"+s.network.Addr().String(), s.Users.Operator
	if os.Geteuid() == 0 {
		s.gatewayUser.UID = 42004
		if slices.Contains(policyLines, singleUser) {
			s.gatewayUser.UID = s.Users.Agent.UID
		}
	}
	s.WriteFile("cert.pem", certificate)
	s.WriteFile("key.pem", certificateKey)
	s.WritePolicy(append(policyLines, rig.GitPolicy,
		fmt.Sprintf("gateway: {users: [%d], url: %q, actions_issuer: %q}", s.gatewayUser.UID, s.url, s.issuer.URL),
		fmt.Sprintf("principals: {agent: {user: %d, role: contributor, runs: true}, ci: {role: contributor, actions: {repos: [acme/web, acme/vault, acme/gone], workflows: [%q]}}}", s.Users.Agent.UID, workflow),
	)...)
	s.daemon = s.StartDaemon()
	s.startGateway()
	return s
}

func (s *site) startGateway() {
	flags := []string{"--listen", "127.0.0.1:0"}
	if s.url[:5] == "https" {
		flags = append(flags, "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	}
	s.gateway = s.Spawn(s.Command(s.gatewayUser, rig.Program(s.t, "repoward-gateway"), flags...))
	s.network.leadTo(s.gateway.Await(`address=(\S+) `)[1])
}

// job is a GitHub Actions job. Its user is in no policy, and its REPOWARD_HOME has no socket.
type job struct {
	*site
	dir, summary string
	env          []string
}

func (s *site) newJob(c claims) *job {
	dir := s.NewCheckoutOf(s.Users.Stranger).Dir
	j := &job{site: s, dir: dir, summary: dir + "-home/summary"}
	j.env = []string{
		"PATH=" + filepath.Dir(rig.Program(s.t, "repoward")) + ":" + os.Getenv("PATH"), "HOME=" + dir + "-home", "TMPDIR=" + dir + "-home", "REPOWARD_HOME=" + dir,
		"SSL_CERT_FILE=" + filepath.Join(s.Home, "cert.pem"), "GITHUB_STEP_SUMMARY=" + j.summary, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com", "WEB=" + s.Web.CloneURL(),
		"ACTIONS_ID_TOKEN_REQUEST_URL=" + s.issuer.URL + "/token?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=" + s.issuer.register(c),
	}
	return j
}

func (j *job) program(name string, args ...string) *exec.Cmd {
	cmd := j.Command(j.Users.Stranger, rig.Program(j.t, name), args...)
	cmd.Dir, cmd.Env = j.dir, append(cmd.Env, j.env...)
	return cmd
}

func (j *job) command(script string, flags ...string) *exec.Cmd {
	return j.program("repoward", slices.Concat([]string{"run", "--url", j.url, "--principal", "ci"}, flags, []string{"--", "sh", "-ec", script})...)
}

func (j *job) run(script string, flags ...string) rig.Output {
	j.t.Helper()
	return j.Run(j.command(script, flags...))
}

// liveJob is a job whose command waits, with a shim in its run.
type liveJob struct {
	*job
	*rig.Agent
	token string
	end   func() rig.Output
}

func (j *job) start(flags ...string) liveJob {
	j.t.Helper()
	cmd := j.command(`echo "token=$REPOWARD_RUN_TOKEN"; read -r finish || true`, flags...)
	stdin := sure(cmd.StdinPipe())
	launcher := j.Spawn(cmd)
	token := launcher.Await(`token=(\S+)\n`)[1]
	end := sync.OnceValue(func() rig.Output { stdin.Close(); return launcher.Wait() })
	j.t.Cleanup(func() { end().Exits(0) })
	j.env = append(j.env, "REPOWARD_URL="+j.url, "REPOWARD_RUN_TOKEN="+token)
	return liveJob{j, j.Connect(j.program("repoward-shim")), token, end}
}

// sh prepares a script in a live job's run.
func (j liveJob) sh(script string) *exec.Cmd {
	return j.program("repoward", "exec", "--", "sh", "-ec", script)
}

func (s *site) recordsOf(rule string) []audit.Record {
	return slices.DeleteFunc(s.Records(), func(r audit.Record) bool { return r.Rule != rule })
}

type liveRun struct {
	ID     string
	Labels struct{ Private, Untrusted []any }
}

func (s *site) runs() []liveRun { return rig.Decode[[]liveRun](s.Operate("run", "list", "--json")) }
