package identity

import (
	"errors"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/name"
)

// Any claims give a whole job, or a refusal that names one.
func FuzzClaims(f *testing.F) {
	f.Add([]byte(`{"repository":"acme/web","repository_id":"7","actor":"maya","event_name":"issues","run_id":1,"run_attempt":"1","jti":"a",` +
		`"workflow_ref":"acme/web/.github/workflows/a.yml@refs/heads/main","check_run_id":"3","nbf":1e300}`))
	f.Add([]byte(`{"repository":null,"run_id":[]}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		var job Job
		c, err := parseClaims(payload)
		if err == nil {
			c.time("nbf")
			job, err = c.job(time.Time{})
		}
		if refusal, refused := errors.AsType[Refusal](err); refused && refusal.Claim != "" {
			return
		}
		if err != nil || job.Repo.IsZero() || job.RepoID <= 0 || job.RunID <= 0 || job.TokenID == "" || !name.IsLogin(job.Actor) {
			t.Errorf("got %+v, %v", job, err)
		}
	})
}
