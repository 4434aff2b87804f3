// Package passkeytest is a browser with an authenticator, for tests.
package passkeytest

import (
	"testing"

	"github.com/descope/virtualwebauthn"
)

// Device holds one passkey. A test may change its fields between answers.
type Device struct {
	// Origin is that of the page which the browser has open.
	Origin string
	// Site, if set, is signed in place of the one that the options name.
	Site string
	// Unverified skips the fingerprint or PIN.
	Unverified bool
	// Counter goes up before each assertion, unless it is zero, as it is for passkeys that are synced.
	Counter uint32

	t      testing.TB
	key    virtualwebauthn.Credential
	handle []byte
}

// New returns a device with a new key.
func New(t testing.TB, origin string) *Device {
	// virtualwebauthn drops a coordinate's leading zero, which makes about one key in 128 invalid.
	const wholeKeyBytes = 77
	for range 100 {
		if key := virtualwebauthn.NewCredential(virtualwebauthn.KeyTypeEC2); len(key.Key.AttestationData()) == wholeKeyBytes {
			return &Device{Origin: origin, t: t, key: key}
		}
	}
	t.Fatal("virtualwebauthn makes no key of the expected length")
	return nil
}

// Create answers the options of navigator.credentials.create.
func (d *Device) Create(options []byte) []byte {
	d.t.Helper()
	parsed, err := virtualwebauthn.ParseAttestationOptions(string(options))
	if err != nil {
		d.t.Fatalf("the options %q: %v", options, err)
	}
	d.handle, d.key.Counter = []byte(parsed.UserID), d.Counter
	return []byte(virtualwebauthn.CreateAttestationResponse(d.party(parsed.RelyingPartyID), d.authenticator(), d.key, *parsed))
}

// Get answers the options of navigator.credentials.get, even if they ask for another key.
func (d *Device) Get(options []byte) []byte {
	d.t.Helper()
	parsed, err := virtualwebauthn.ParseAssertionOptions(string(options))
	if err != nil {
		d.t.Fatalf("the options %q: %v", options, err)
	}
	if d.Counter != 0 {
		d.Counter++
	}
	d.key.Counter = d.Counter
	return []byte(virtualwebauthn.CreateAssertionResponse(d.party(parsed.RelyingPartyID), d.authenticator(), d.key, *parsed))
}

func (d *Device) party(site string) virtualwebauthn.RelyingParty {
	if d.Site != "" {
		site = d.Site
	}
	return virtualwebauthn.RelyingParty{ID: site, Origin: d.Origin}
}

func (d *Device) authenticator() virtualwebauthn.Authenticator {
	return virtualwebauthn.NewAuthenticatorWithOptions(virtualwebauthn.AuthenticatorOptions{UserHandle: d.handle, UserNotVerified: d.Unverified})
}
