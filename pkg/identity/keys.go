package identity

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	// refetchAfter is how long a key that the issuer has withdrawn goes on working, if the issuer can be reached.
	refetchAfter = 10 * time.Minute
	// Anyone can send a token that names an unknown key, so the issuer is asked no faster than this.
	fetchBurst = 5
	fetchPace  = 5 * time.Second

	fetchTimeout = 5 * time.Second
	maxKeysBytes = 1 << 20
)

// keys caches an issuer's keys. go-oidc's own cache would ask the issuer about every bad signature, and never drop a key.
type keys struct {
	issuer   string
	fetches  *rate.Limiter
	fetching singleflight.Group

	mu    sync.Mutex
	set   jose.JSONWebKeySet
	tried time.Time
	// failure is that of the last fetch.
	failure error
}

func newKeys(issuer string) *keys {
	return &keys{issuer: issuer, fetches: rate.NewLimiter(rate.Every(fetchPace), fetchBurst)}
}

func (k *keys) find(ctx context.Context, id string, now time.Time) (crypto.PublicKey, error) {
	k.mu.Lock()
	fetch := len(k.set.Key(id)) == 0 || now.Sub(k.tried) >= refetchAfter
	k.mu.Unlock()
	if fetch {
		_, _, _ = k.fetching.Do("", func() (any, error) { k.refresh(ctx, now); return nil, nil })
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch found := k.set.Key(id); {
	case len(found) > 0:
		return found[0].Key, nil
	case k.failure != nil:
		return nil, Refuse("keys", "the token's signature is by an unknown key, and the issuer cannot be reached for its keys: %.300s", k.failure)
	}
	return nil, Refuse("signature", "the token's signature is by the key %.100q, which is not one of the issuer's", id)
}

// refresh keeps the keys that it has if the issuer does not answer.
func (k *keys) refresh(ctx context.Context, now time.Time) {
	if !k.fetches.AllowN(now, 1) {
		return
	}
	k.mu.Lock()
	k.tried = now // so that tokens of known keys do not wait
	k.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout) // others wait for it too
	defer cancel()
	set, err := fetchKeys(ctx, k.issuer)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.failure = err; err == nil {
		k.set = set
	}
}

func fetchKeys(ctx context.Context, issuer string) (set jose.JSONWebKeySet, err error) {
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), issuer)
	if err != nil {
		return set, err
	}
	var found oidc.ProviderConfig
	if err := provider.Claims(&found); err != nil {
		return set, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, found.JWKSURL, nil)
	if err != nil {
		return set, err
	}
	// The policy allows plain HTTP only for an issuer on loopback.
	if own, _ := url.Parse(issuer); req.URL.Scheme != "https" && (own.Scheme != "http" || own.Hostname() != req.URL.Hostname()) {
		return set, errors.New("its jwks_uri does not use https")
	}
	resp, err := client.Do(req)
	if err != nil {
		return set, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return set, fmt.Errorf("it answered with status %d", resp.StatusCode)
	}
	err = json.NewDecoder(io.LimitReader(resp.Body, maxKeysBytes)).Decode(&set)
	return set, err
}

// CheckIssuer says why an issuer's keys cannot be fetched now, if they cannot.
func CheckIssuer(ctx context.Context, issuer string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	_, err := fetchKeys(ctx, issuer)
	return err
}
