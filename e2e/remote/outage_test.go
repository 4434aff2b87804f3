package remote_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

const commitLargeFile = `git clone -q "$WEB" .; git switch -qc agent/x; head -c 300000 /dev/urandom | od -An -tx1 >data; git add data; git commit -qm Data`

func TestADroppedWriteIsNotRepeated(t *testing.T) {
	s := newSite(t)
	live, issue := s.newJob(jobOf(s.Web)).start("--trusted-prompt"), args{"repo": "acme/web", "title": "Once"}
	s.GitHub.Inject(fakegithub.Fault{Method: "POST", Path: "*/issues", After: s.network.cut})
	live.Call("github_create_issue", issue).Is(policy.Failed, policy.RuleDaemonUnavailable).Says("cut off", "Repeating the identical call is safe")
	live.Call("github_create_issue", issue).Is(policy.Replayed, "")
	s.WantSent("POST /repos/acme/web/issues")
}

func TestADroppedPushIsNotRepeated(t *testing.T) {
	s := newSite(t)
	live := s.newJob(jobOf(s.Web)).start("--trusted-prompt")
	s.Run(live.sh(commitLargeFile)).Exits(0)
	s.network.cutAt(100_000)
	s.Run(live.sh("git push origin agent/x")).Exits(1).Says("cut off")
	s.WantSent()

	s.GitHub.Inject(fakegithub.Fault{Method: "POST", Path: "*/git-receive-pack", After: s.network.cut})
	s.Run(live.sh("git push origin agent/x")).Exits(1).Says("cut off")
	head := s.Run(live.sh("git push -q origin agent/x; git rev-parse HEAD")).Exits(0).Stdout
	if len(s.GitHub.Writes()) != 1 || s.Web.Head("agent/x")+"\n" != head {
		t.Errorf("GitHub received %v, and has the refs %v", s.GitHub.Writes(), s.Web.Refs())
	}
}

func TestAPushDoesNotOutwaitTheDaemon(t *testing.T) {
	s := newSite(t)
	live := s.newJob(jobOf(s.Web)).start("--trusted-prompt")
	header := &api.GitPushHeader{
		Target:  &api.GitTarget{Repo: []byte("acme/web")},
		Updates: []*api.GitRefUpdate{{Ref: []byte("refs/heads/agent/x"), New: []byte(strings.Repeat("1", 40))}},
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	push := sure(api.NewAgentServiceClient(s.dial(live.token)).GitPush(ctx))
	must(t, push.Send(&api.GitPushRequest{Header: header}))
	if answer := sure(push.Recv()); !answer.GetSendPack() {
		t.Fatalf("the daemon answered %v", answer)
	}
	s.daemon.Kill()
	if _, err := push.Recv(); err == nil || ctx.Err() != nil {
		t.Errorf("the push got %v", err)
	}
	s.WantSent()
	s.StartDaemon()
	live.end()
}

func TestARefusedPushGetsItsAnswer(t *testing.T) {
	s := newSite(t, "limits: {max_push_bytes: 100000}")
	live := s.newJob(jobOf(s.Web)).start("--trusted-prompt")
	s.Run(live.sh(commitLargeFile + "; git push origin agent/x")).Exits(1).Says("DENIED limits.max_push_bytes")
	s.Run(live.sh("git push origin HEAD:main")).Exits(1).Says("DENIED branches.")
	s.WantSent()
}

func TestALostExchangeStartsNothing(t *testing.T) {
	s := newSite(t)
	// The daemon has made the run when its answer is dropped.
	s.network.dropReplyIf(func() bool {
		return slices.ContainsFunc(s.Records(), func(r audit.Record) bool { return r.Tool == audit.ActionRunStart })
	})
	o := s.newJob(jobOf(s.Web)).run("echo started the command").Exits(1).Says("DENIED identity.jti", "An answer was lost", "re-run the job")
	if o.Stdout != "" || len(s.runs()) != 1 {
		t.Errorf("the job printed %q, and the live runs are %v", o.Stdout, s.runs())
	}
}

func TestRestartsEndNoRun(t *testing.T) {
	s := newSite(t)
	live := s.newJob(jobOf(s.Web)).start()
	for _, restart := range []func(){
		func() { s.gateway.Stop(); s.startGateway() },
		func() { s.gateway.Kill(); s.startGateway() },
		func() { s.daemon.Stop(); s.daemon = s.StartDaemon() },
		func() { s.daemon.Kill(); s.daemon = s.StartDaemon() },
	} {
		restart()
		live.Call("github_get_file", readme).Allowed()
		s.Run(live.sh(`git ls-remote "$WEB"`)).Exits(0).Says("refs/heads/main")
	}
	live.Call("github_create_issue", args{"repo": "acme/web", "title": "Still untrusted"}).Held(policy.RuleUntrusted)

	// What begins while both are down waits for them.
	s.gateway.Stop()
	s.daemon.Stop()
	waiting := s.Spawn(live.sh(`git ls-remote "$WEB"`))
	s.startGateway()
	s.StartDaemon()
	waiting.Wait().Exits(0)
	live.end().Exits(0).Says("/approvals/apr_")
}
