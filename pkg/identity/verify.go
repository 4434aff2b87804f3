// Package identity verifies the identity tokens of GitHub Actions jobs, and says which job each stands for.
package identity

import (
	"context"
	"crypto"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
)

const (
	maxTokenBytes = 16 << 10
	// clockSkew is how far the issuer's clock may be ahead of ours.
	clockSkew = time.Minute
)

// Refusal says what is wrong with a token.
type Refusal struct {
	// Claim is a claim's name, or else "token", "signature", "keys", "principal", "trigger" or "branch".
	Claim   string
	message string
}

// Refuse returns a Refusal.
func Refuse(claim, format string, args ...any) error {
	return Refusal{claim, fmt.Sprintf(format, args...)}
}

func (r Refusal) Error() string { return r.message }

// Rule is that of the refusal's record.
func (r Refusal) Rule() string { return "identity." + r.Claim }

// Verifier keeps the keys of the issuer that it was last asked about. Its methods are safe for concurrent use.
type Verifier struct {
	mu   sync.Mutex
	keys *keys
}

func (v *Verifier) keysOf(issuer string) *keys {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.keys == nil || v.keys.issuer != issuer {
		v.keys = newKeys(issuer)
	}
	return v.keys
}

// Verify checks a token's signature, issuer, audience and time. Its errors are Refusals.
func (v *Verifier) Verify(ctx context.Context, token, issuer, audience string, now time.Time) (Job, error) {
	if len(token) > maxTokenBytes {
		return Job{}, Refuse("token", "the identity token has more than %d bytes", maxTokenBytes)
	}
	signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.RS256})
	if err != nil {
		return Job{}, Refuse("signature", "the identity token is not a JWT with an RS256 signature")
	}
	// Until the signature is verified, the claims can only refuse the token.
	c, err := parseClaims(signed.UnsafePayloadWithoutVerification())
	if err != nil {
		return Job{}, err
	} else if c.text("iss") != issuer {
		return Job{}, Refuse("iss", "the token's issuer (iss) is %.200q, which is not the policy's gateway.actions_issuer", c.text("iss"))
	}
	key, err := v.keysOf(issuer).find(ctx, signed.Signatures[0].Header.KeyID, now)
	if err != nil {
		return Job{}, err
	}
	// The audience and the times are checked below, so that the refusal can name the claim.
	verifier := oidc.NewVerifier(issuer, &oidc.StaticKeySet{PublicKeys: []crypto.PublicKey{key}}, &oidc.Config{SkipClientIDCheck: true, SkipExpiryCheck: true})
	verified, err := verifier.Verify(ctx, token)
	switch {
	case err != nil:
		return Job{}, Refuse("signature", "the token's signature does not verify: %.200s", err)
	case !slices.Equal(verified.Audience, []string{audience}):
		return Job{}, Refuse("aud", "the token's audience (aud) is %.200q, and must be the policy's gateway.url, %s", fmt.Sprint(verified.Audience), audience)
	case !now.Before(verified.Expiry):
		return Job{}, Refuse("exp", "the token has expired: its exp is %s", verified.Expiry.UTC().Format(time.RFC3339))
	}
	for _, claim := range []string{"nbf", "iat"} {
		if from := c.time(claim); from.After(now.Add(clockSkew)) {
			return Job{}, Refuse(claim, "the token is not valid yet: its %s is %s", claim, from.UTC().Format(time.RFC3339))
		}
	}
	return c.job(verified.Expiry)
}
