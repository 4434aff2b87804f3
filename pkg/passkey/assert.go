package passkey

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-webauthn/webauthn/protocol"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/state"
)

// BeginSignIn returns the options for an assertion by any key.
func (s *Service) BeginSignIn() ([]byte, error) {
	rp, err := s.party()
	if err != nil {
		return nil, err
	}
	return rp.assertionOptions(s.challenges.issue(purpose{Action: audit.ActionSignIn}, s.now()), nil)
}

// FinishSignIn starts a session for the key that made an assertion.
func (s *Service) FinishSignIn(via guard.Operator, credential []byte) (Ticket, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	key, err := s.verify(credential, purpose{Action: audit.ActionSignIn})
	if err != nil {
		return Ticket{}, s.refused(attempt(via, audit.ActionSignIn, key), err)
	}
	if err := s.guard.CommitKeys(via.For(key).Did(audit.ActionSignIn), ledger.KeyChange{Used: &key}); err != nil {
		return Ticket{}, err
	}
	return s.sessions.start(key, s.now()), nil
}

// Decision is all that an approver signs.
type Decision struct {
	ID state.ApprovalID
	// Digest stands for what they were shown.
	Digest   string
	Approve  bool
	FollowUp time.Duration
	Reason   string
}

// Check refuses a decision that could not be carried out, before anybody is asked to sign it.
func (d Decision) Check() error {
	switch {
	case d.Approve && d.Reason != "":
		return errors.New("only a denial takes a reason")
	case !d.Approve && d.FollowUp != 0:
		return errors.New("only an approval takes a follow-up")
	case d.FollowUp < 0 || d.FollowUp > state.MaxFollowUp:
		return fmt.Errorf("a follow-up may last %.0fh at most", state.MaxFollowUp.Hours())
	case len(d.Reason) > guard.MaxReasonBytes:
		return fmt.Errorf("the reason has %d bytes; the limit is %d", len(d.Reason), guard.MaxReasonBytes)
	}
	return nil
}

func (d Decision) in(session *Session) purpose {
	return purpose{Action: audit.ActionDecide, Session: session.hash, Decision: d}
}

// BeginDecision returns the options for an assertion that is good for one decision, in one session.
func (s *Service) BeginDecision(session *Session, d Decision) ([]byte, error) {
	rp, err := s.party()
	if err != nil {
		return nil, err
	}
	keys, err := s.keysOf(session.approver, rp.site)
	if err != nil {
		return nil, err
	}
	return rp.assertionOptions(s.challenges.issue(d.in(session), s.now()), keys)
}

// FinishDecision uses up the assertion for a decision, and returns who made it.
func (s *Service) FinishDecision(via guard.Operator, token string, d Decision, credential []byte) (by guard.Operator, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	var key state.Passkey
	session, _, err := s.Session(token)
	if err == nil {
		key, err = s.verify(credential, d.in(session))
	}
	if err == nil && key.Approver != session.approver {
		err = refuse(UnusableKey, "that passkey is not one of %s, who is signed in", session.approver)
	}
	if err != nil {
		record := attempt(via, audit.ActionDecide, key)
		if now, _ := s.guard.Load(state.Subject{Approval: d.ID}); now.Held != nil { // only a real id is recorded
			record.Approval = string(now.Held.ID)
		}
		return by, s.refused(record, err)
	}
	return via.For(key), s.guard.CommitKeys(nil, ledger.KeyChange{Used: &key})
}

// attempt names a key, if one signed, but does not say that its owner acted: anybody can replay.
func attempt(via guard.Operator, action string, key state.Passkey) *audit.Record {
	record := via.Did(action)
	record.Approver, record.Passkey = key.Approver, string(key.ID)
	return record
}

// verify uses up an assertion, and returns its key with the new counter. Once the
// signature is found good, the key is returned even beside a Refusal. It needs s.changing.
func (s *Service) verify(credential []byte, p purpose) (none state.Passkey, err error) {
	rp, err := s.party()
	if err != nil {
		return none, err
	}
	parsed, err := parse(credential, protocol.ParseCredentialRequestResponseBytes)
	if err != nil {
		return none, err
	}
	client := parsed.Response.CollectedClientData
	if err := rp.checkOrigin(client); err != nil {
		return none, err
	}
	key, found, err := s.guard.Passkey(idOf(parsed.RawID))
	if err != nil {
		return none, err
	} else if !found {
		return none, refuse(BadCredential, "that passkey, %s, is not enrolled, or has been revoked; ask an operator for an invitation", idOf(parsed.RawID))
	}
	who := accountOf(key)
	signed, err := rp.ValidateLogin(who, expecting(client.Challenge, who), parsed)
	if err != nil {
		return none, refuse(BadCredential, "the passkey's answer was refused: %.200v", err)
	}
	if why := WhyUnusable(rp.policy, key); why != "" {
		return key, refuse(UnusableKey, "that passkey no longer works: %s", why)
	}
	if err := s.challenges.take(client.Challenge, p, s.now()); err != nil {
		return key, err
	}
	if signed.Authenticator.CloneWarning {
		return key, refuse(Copied, "the passkey's counter has not gone up, so it may have been copied; tell an operator")
	}
	key.Counter, key.LastUsed = signed.Authenticator.SignCount, s.now().UTC()
	return key, nil
}
