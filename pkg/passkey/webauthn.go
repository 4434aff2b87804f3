package passkey

import (
	"encoding/json"
	"fmt"
	"net/url"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// maxCredentialBytes is several times what a browser sends.
const maxCredentialBytes = 32 << 10

// SiteOf returns the host name that passkeys are made for: WebAuthn's RP id.
func SiteOf(p *policy.Policy) (string, error) {
	if p.Gateway.URL == "" {
		return "", ErrOff
	}
	u, err := url.Parse(p.Gateway.URL)
	if err != nil || protocol.ValidateRPID(u.Hostname()) != nil {
		return "", fmt.Errorf("browsers make no passkeys for %s; give gateway.url a DNS name, or localhost", p.Gateway.URL)
	}
	return u.Hostname(), nil
}

// party is WebAuthn's relying party under one policy. The library refuses answers from a frame of another site.
type party struct {
	*webauthn.WebAuthn
	policy       *policy.Policy
	origin, site string
}

func (s *Service) party() (rp party, err error) {
	rp.policy = s.guard.Policy()
	if rp.site, err = SiteOf(rp.policy); err != nil {
		return rp, err
	}
	rp.origin = rp.policy.Gateway.URL
	timeout := webauthn.TimeoutConfig{Timeout: challengeLife}
	rp.WebAuthn, err = webauthn.New(&webauthn.Config{
		RPID: rp.site, RPDisplayName: "repoward", RPOrigins: []string{rp.origin},
		Timeouts: webauthn.TimeoutsConfig{Login: timeout, Registration: timeout},
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementRequired, RequireResidentKey: new(true), UserVerification: protocol.VerificationRequired,
		},
		// Password managers add outputs of their own, and none is read.
		ExtensionsUnsolicitedOutputPolicy: protocol.UnsolicitedOutputPolicyIgnore,
	})
	return rp, err
}

// checkOrigin is stricter than the library's own check, and names the origin for the log.
func (rp party) checkOrigin(client protocol.CollectedClientData) error {
	if client.Origin != rp.origin {
		return refuse(ForeignOrigin, "the passkey was used on %.100q, and not on %s", client.Origin, rp.origin)
	} else if client.CrossOrigin {
		return refuse(ForeignOrigin, "the passkey was used in a frame of %.100q", client.TopOrigin)
	}
	return nil
}

// expecting is what the library checks an answer against.
func expecting(challenge string, who account) webauthn.SessionData {
	return webauthn.SessionData{
		Challenge: challenge, UserID: who.handle, UserVerification: protocol.VerificationRequired, CredParams: webauthn.CredentialParametersDefault(),
	}
}

func parse[T any](credential []byte, parser func([]byte) (T, error)) (parsed T, err error) {
	if len(credential) > maxCredentialBytes {
		return parsed, refuse(BadCredential, "the passkey's answer has %d bytes; the limit is %d", len(credential), maxCredentialBytes)
	}
	if parsed, err = parser(credential); err != nil {
		return parsed, refuse(BadCredential, "the passkey's answer cannot be read: %.200v", err)
	}
	return parsed, nil
}

// assertionOptions asks for one of keys, or without any for whichever the browser has for the site.
func (rp party) assertionOptions(challenge []byte, keys []state.Passkey) ([]byte, error) {
	options, _, err := rp.BeginDiscoverableLogin(webauthn.WithChallenge(challenge), webauthn.WithAllowedCredentials(descriptors(keys)))
	if err != nil {
		return nil, err
	}
	return json.Marshal(options)
}

// account is an approver as the library sees one.
type account struct {
	name   string
	handle []byte
	keys   []webauthn.Credential
}

func (a account) WebAuthnID() []byte                         { return a.handle }
func (a account) WebAuthnName() string                       { return a.name }
func (a account) WebAuthnDisplayName() string                { return a.name }
func (a account) WebAuthnCredentials() []webauthn.Credential { return a.keys }

// newAccount has the origin in its handle, since a device keeps one key for each handle, whatever the port.
func (rp party) newAccount(approver string) account {
	return account{name: approver, handle: []byte(hashOf(rp.origin + " " + approver)[:32])}
}

func accountOf(key state.Passkey) account {
	return account{key.Approver, key.UserHandle, []webauthn.Credential{{
		ID: key.CredentialID, PublicKey: key.PublicKey, Flags: webauthn.CredentialFlags{BackupEligible: key.BackupEligible},
		Authenticator: webauthn.Authenticator{SignCount: key.Counter},
	}}}
}

func descriptors(keys []state.Passkey) (list []protocol.CredentialDescriptor) {
	for _, key := range keys {
		descriptor := protocol.CredentialDescriptor{Type: protocol.PublicKeyCredentialType, CredentialID: key.CredentialID}
		for _, transport := range key.Transports {
			descriptor.Transport = append(descriptor.Transport, protocol.AuthenticatorTransport(transport))
		}
		list = append(list, descriptor)
	}
	return list
}
