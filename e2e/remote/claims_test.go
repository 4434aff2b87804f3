package remote_test

import (
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/identity"
)

// wantRefused runs a job, which must get a refusal that names what is wrong, a record of it, and no run.
func (j *job) wantRefused(claim string, flags ...string) {
	j.t.Helper()
	rule := "identity." + claim
	before := len(j.recordsOf(rule))
	o := j.run("echo started the command", flags...).Exits(1).Says("DENIED " + rule + ":")
	if records := j.recordsOf(rule); len(records) != before+1 || records[before].Decision != "deny" || strings.Contains(o.Stdout, "started") {
		j.t.Errorf("%s: the records are %+v, and the job printed %q", rule, records, o.Stdout)
	}
}

func TestEachWrongClaimIsNamedAndRecorded(t *testing.T) {
	s := newSite(t)
	other, now := s.GitHub.AddRepo("acme/other", "public"), time.Now().Unix()
	both := func(ref string) claims { return claims{"workflow_ref": ref, "job_workflow_ref": ref} }
	for claim, wrong := range map[string][]claims{
		"signature":             {{"key": "second"}, {"key": "second", "kid": "second"}},
		"iss":                   {{"iss": s.issuer.URL + "/other"}, {"iss": nil}},
		"aud":                   {{"aud": "https://github.com/acme"}, {"aud": []string{s.url, "other"}}, {"aud": nil}},
		"exp":                   {{"exp": now - 1}, {"exp": nil}},
		"nbf":                   {{"nbf": now + 200}},
		"iat":                   {{"iat": now + 200}},
		"jti":                   {{"jti": nil}},
		"actor":                 {{"actor": nil}, {"actor": "a\x1b[2J"}},
		"event_name":            {{"event_name": nil}},
		"run_id":                {{"run_id": nil}},
		"run_attempt":           {{"run_attempt": "one"}},
		"check_run_id":          {{"check_run_id": "-1"}},
		"repository":            {jobOf(other), {"repository": "../x"}, jobOf(s.Web, claims{"repository": "acme/gone"}, both("acme/gone/"+workflow))},
		"repository_id":         {{"repository_id": jobOf(other)["repository_id"]}, {"repository_id": nil}},
		"repository_visibility": {jobOf(s.Vault, claims{"repository_visibility": "public"})},
		"ref":                   {{"ref": "refs/heads/agent/x"}},
		"job_workflow_ref":      {{"job_workflow_ref": "mallory/tools/" + workflow}},
		"workflow_ref": {
			both("acme/web/.github/workflows/other.yml@refs/heads/main"), both("acme/web/" + workflow + "2"), both("acme/other/" + workflow),
			both("acme/web/.github/workflows/agent.yml@refs/pull/1/merge"), both("acme/web/.github/workflows/agent.yml@refs/tags/main"),
			{"workflow_ref": "acme/web/.github/workflows/caller.yml@refs/heads/main"},
		},
	} {
		for _, change := range wrong {
			s.newJob(jobOf(s.Web, change)).wantRefused(claim)
		}
	}
	j := s.newJob(jobOf(s.Web))
	j.wantRefused("trigger", "--trigger", "acme/other#1")
	j.wantRefused("branch", "--branch", "acme/other:fix")
	j.wantRefused("principal", "--principal", "agent")
	j.wantRefused("principal", "--principal", "nobody")
	if runs := s.runs(); len(runs) > 0 {
		t.Errorf("the live runs are %v", runs)
	}
	j.run("true").Exits(0)
}

func TestAJobGetsOneRun(t *testing.T) {
	s := newSite(t)
	job := jobOf(s.Web, claims{"jti": "once"})
	again := jobOf(s.Web, job, claims{"jti": "another"})
	live := s.newJob(job).start()
	s.newJob(job).wantRefused("jti")
	s.newJob(again).wantRefused("run_id")
	live.end()
	s.daemon.Kill()
	s.StartDaemon()
	s.newJob(jobOf(s.Web, claims{"jti": "once"})).wantRefused("jti")
	s.newJob(again).wantRefused("run_id")
	s.newJob(jobOf(s.Web, again, claims{"run_attempt": "2"})).run("true").Exits(0)
}

func TestKnownKeysOutlastTheIssuer(t *testing.T) {
	s := newSite(t)
	newKey := claims{"key": "second", "kid": "second"}
	s.issuer.down.Store(true)
	s.newJob(jobOf(s.Web)).wantRefused("keys")
	s.issuer.down.Store(false)
	s.newJob(jobOf(s.Web)).run("true").Exits(0)

	s.issuer.down.Store(true)
	s.issuer.rotated.Store(true)
	s.newJob(jobOf(s.Web, newKey)).wantRefused("keys")
	s.newJob(jobOf(s.Web)).run("true").Exits(0)
	s.issuer.down.Store(false)
	s.newJob(jobOf(s.Web, newKey)).run("true").Exits(0)
}

func TestAWithdrawnKeyStopsWorking(t *testing.T) {
	const audience = "https://repoward.example.com"
	i, now := newIssuer(t), time.Now()
	token := i.sign(claims{
		"key": "second", "kid": "second", "exp": now.Add(time.Hour).Unix(), "repository": "acme/web", "repository_id": 1,
		"actor": "maya", "event_name": "push", "workflow_ref": "acme/web/" + workflow, "run_id": 1, "run_attempt": 1,
	}, audience)
	var verifier identity.Verifier
	verifiesAfter := func(minutes time.Duration) bool {
		_, err := verifier.Verify(t.Context(), token, i.URL, audience, now.Add(minutes*time.Minute))
		return err == nil
	}
	i.rotated.Store(true)
	if !verifiesAfter(0) {
		t.Fatal("a published key was refused")
	}
	i.rotated.Store(false)
	if i.down.Store(true); !verifiesAfter(11) {
		t.Error("a known key was refused while the issuer was down")
	}
	if i.down.Store(false); verifiesAfter(22) {
		t.Error("a withdrawn key still works")
	}
}
