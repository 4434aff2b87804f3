// Package passkey proves who is behind a request from the approval page. It
// takes nothing on the gateway's word: an approver is whoever holds a key that
// was enrolled with an operator's invitation, for as long as the policy lists them.
package passkey

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// Service enrols keys, signs approvers in and verifies their decisions. Its
// methods are safe for concurrent use. "via" is the gateway's OS user, for the log.
type Service struct {
	guard *guard.Guard
	now   func() time.Time

	challenges challenges
	sessions   sessions
	refusals   refusals
	// changing makes one step of checking an invitation or a key, and storing what became of it.
	changing sync.Mutex
}

// New returns a Service with nobody signed in.
func New(g *guard.Guard, now func() time.Time) *Service {
	return &Service{
		guard: g, now: now,
		challenges: challenges{key: []byte(rand.Text()), used: map[string]time.Time{}},
		sessions:   sessions{byHash: map[string]*Session{}},
		refusals:   refusals{byCause: map[Cause]*pace{}},
	}
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func idOf(credentialID []byte) state.PasskeyID {
	return state.PasskeyID("key_" + hashOf(string(credentialID))[:16])
}

// WhyUnusable says why a key does not work under a policy, or returns "".
func WhyUnusable(p *policy.Policy, key state.Passkey) string {
	if _, listed := p.Approvers[key.Approver]; !listed {
		return fmt.Sprintf("%s is not an approver in the policy", key.Approver)
	}
	if site, _ := SiteOf(p); site != key.Site {
		return fmt.Sprintf("gateway.url is not on %s", key.Site)
	}
	return ""
}

// keysOf returns an approver's keys for a site.
func (s *Service) keysOf(approver, site string) ([]state.Passkey, error) {
	keys, err := s.guard.Passkeys()
	return slices.DeleteFunc(keys, func(key state.Passkey) bool { return key.Approver != approver || key.Site != site }), err
}

// Revoke deletes the key whose id starts with prefix, and ends its sessions and follow-ups and its holder's invitations.
func (s *Service) Revoke(by guard.Operator, prefix string) (state.Passkey, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	key, err := s.guard.PasskeyStarting(prefix)
	if err != nil {
		return key, err
	}
	record := by.Did(audit.ActionRevoke)
	record.Approver, record.Passkey = key.Approver, string(key.ID)
	err = s.guard.CommitKeys(record, ledger.KeyChange{Revoked: key.ID})
	s.EndLapsedSessions()
	return key, err
}
