package remote_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// claims are those of a job's tokens. A nil value leaves a claim out, and "kid" and "key" choose how they are signed.
type claims map[string]any

var (
	signingKeys = map[string]*rsa.PrivateKey{"first": sure(rsa.GenerateKey(rand.Reader, 2048)), "second": sure(rsa.GenerateKey(rand.Reader, 2048))}
	lastJob     atomic.Int64
)

// jobOf returns the claims of a new job that maya started by hand.
func jobOf(repo *fakegithub.Repo, changes ...claims) claims {
	c := claims{
		"repository": repo.Name(), "repository_id": fmt.Sprint(repo.ID()), "repository_visibility": "private", "actor": "maya", "event_name": "workflow_dispatch",
		"ref": "refs/heads/main", "workflow_ref": repo.Name() + "/" + workflow, "job_workflow_ref": repo.Name() + "/" + workflow,
		"run_id": "700", "run_attempt": "1", "check_run_id": fmt.Sprint(lastJob.Add(1)),
	}
	if repo.Name() == "acme/web" {
		c["repository_visibility"] = "public"
	}
	for _, change := range changes {
		maps.Copy(c, change)
	}
	return c
}

// issuer stands in for GitHub's, and for the endpoint at which a job asks for a token.
type issuer struct {
	*httptest.Server
	jobs sync.Map
	// down fails the requests for its keys, and rotated adds the second key.
	down, rotated atomic.Bool
	fetches       atomic.Int64
}

func newIssuer(t *testing.T) *issuer {
	i, routes := &issuer{}, http.NewServeMux()
	i.Server = httptest.NewServer(routes)
	t.Cleanup(i.Close)
	answer := func(w http.ResponseWriter, value any) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value)
	}
	routes.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		if i.fetches.Add(1); i.down.Load() {
			panic(http.ErrAbortHandler)
		}
		answer(w, map[string]string{"issuer": i.URL, "jwks_uri": i.URL + "/.well-known/jwks"})
	})
	routes.HandleFunc("GET /.well-known/jwks", func(w http.ResponseWriter, _ *http.Request) {
		var set jose.JSONWebKeySet
		for id, key := range signingKeys {
			if id == "first" || i.rotated.Load() {
				set.Keys = append(set.Keys, jose.JSONWebKey{Key: key.Public(), KeyID: id, Algorithm: "RS256", Use: "sig"})
			}
		}
		answer(w, set)
	})
	routes.HandleFunc("GET /token", func(w http.ResponseWriter, r *http.Request) {
		if c, found := i.jobs.Load(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); found {
			answer(w, map[string]string{"value": i.sign(c.(claims), r.URL.Query().Get("audience"))})
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return i
}

// register returns a job's ACTIONS_ID_TOKEN_REQUEST_TOKEN.
func (i *issuer) register(c claims) string {
	secret := rand.Text()
	i.jobs.Store(secret, c)
	return secret
}

func (i *issuer) sign(c claims, audience string) string {
	now := time.Now().Unix()
	all := claims{"iss": i.URL, "aud": audience, "jti": rand.Text(), "iat": now, "nbf": now - 300, "exp": now + 300, "kid": "first", "key": "first"}
	maps.Copy(all, c)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	key := jose.JSONWebKey{Key: signingKeys[all["key"].(string)], KeyID: all["kid"].(string)}
	signer := sure(jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil))
	return sure(sure(signer.Sign(sure(json.Marshal(all)))).CompactSerialize())
}
