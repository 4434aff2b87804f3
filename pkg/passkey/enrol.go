package passkey

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/state"
)

const invitationLife = 15 * time.Minute

// Invite returns a link that enrols one key for an approver. Its secret is in the fragment, which proxies and their logs do not see.
func (s *Service) Invite(by guard.Operator, approver string) (link string, expires time.Time, err error) {
	rp, err := s.party()
	if err != nil {
		return "", expires, err
	}
	if _, listed := rp.policy.Approvers[approver]; !listed {
		names := cmp.Or(strings.Join(slices.Sorted(maps.Keys(rp.policy.Approvers)), ", "), "none")
		return "", expires, fmt.Errorf("the policy has no approver %.40q; it has: %s\nAdd the name under approvers, and run: repowardctl policy reload", approver, names)
	}
	secret := rand.Text()
	invitation := state.Invitation{Hash: state.InvitationHash(hashOf(secret)), Approver: approver, By: by.Name, Expires: s.now().UTC().Add(invitationLife)}
	record := by.Did(audit.ActionInvite)
	record.Approver = approver
	if err := s.guard.CommitKeys(record, ledger.KeyChange{Invitation: &invitation}); err != nil {
		return "", expires, err
	}
	return rp.origin + "/enrol#" + secret, invitation.Expires, nil
}

// invitation returns what is known of one even beside a Refusal.
func (s *Service) invitation(rp party, secret string) (state.Invitation, error) {
	invitation, found, err := s.guard.Invitation(state.InvitationHash(hashOf(secret)))
	_, listed := rp.policy.Approvers[invitation.Approver]
	switch {
	case err != nil:
	case !found:
		err = refuse(UnknownInvitation, "there is no such invitation; check that the whole link was copied")
	case invitation.Used:
		err = refuse(UsedInvitation, "the invitation has been used; if that was not you, tell an operator")
	case !s.now().Before(invitation.Expires):
		err = refuse(ExpiredInvitation, "the invitation has expired or been replaced; ask an operator for another")
	case !listed:
		err = refuse(UnknownInvitation, "the invitation is for someone who is no longer an approver")
	}
	return invitation, err
}

func (s *Service) refusedEnrolment(via guard.Operator, invitation state.Invitation, err error) error {
	attempt := via.Did(audit.ActionEnrol)
	attempt.Approver = invitation.Approver
	return s.refused(attempt, err)
}

// BeginEnrolment returns the options for making a key, and whom it is for.
func (s *Service) BeginEnrolment(via guard.Operator, secret string) (options []byte, approver string, err error) {
	rp, err := s.party()
	if err != nil {
		return nil, "", err
	}
	invitation, err := s.invitation(rp, secret)
	if err != nil {
		return nil, "", s.refusedEnrolment(via, invitation, err)
	}
	keys, err := s.keysOf(invitation.Approver, rp.site)
	if err != nil {
		return nil, "", err
	}
	creation, _, err := rp.BeginRegistration(rp.newAccount(invitation.Approver), webauthn.WithExclusions(descriptors(keys)))
	if err != nil {
		return nil, "", err
	}
	creation.Response.Challenge = s.challenges.issue(purpose{Action: audit.ActionEnrol, Invitation: invitation.Hash}, s.now())
	options, err = json.Marshal(creation)
	return options, invitation.Approver, err
}

// FinishEnrolment stores the key, uses the invitation up, and signs its holder in.
func (s *Service) FinishEnrolment(via guard.Operator, secret string, credential []byte) (Ticket, error) {
	rp, err := s.party()
	if err != nil {
		return Ticket{}, err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	var key state.Passkey
	invitation, err := s.invitation(rp, secret)
	if err == nil {
		key, err = s.newKey(rp, invitation, credential)
	}
	if err != nil {
		return Ticket{}, s.refusedEnrolment(via, invitation, err)
	}
	record := via.For(key).Did(audit.ActionEnrol)
	invitation.Used, record.Detail = true, "invited by "+invitation.By
	if err := s.guard.CommitKeys(record, ledger.KeyChange{Invitation: &invitation, Enrolled: &key}); err != nil {
		return Ticket{}, err
	}
	return s.sessions.start(key, s.now()), nil
}

func (s *Service) newKey(rp party, invitation state.Invitation, credential []byte) (key state.Passkey, err error) {
	parsed, err := parse(credential, protocol.ParseCredentialCreationResponseBytes)
	if err != nil {
		return key, err
	}
	client, who := parsed.Response.CollectedClientData, rp.newAccount(invitation.Approver)
	if err := rp.checkOrigin(client); err != nil {
		return key, err
	}
	made, err := rp.CreateCredential(who, expecting(client.Challenge, who), parsed)
	if err != nil {
		return key, refuse(BadCredential, "the new passkey was refused: %.200v", err)
	}
	key = state.Passkey{
		ID: idOf(made.ID), Approver: invitation.Approver, Site: rp.site, InvitedBy: invitation.By, Created: s.now().UTC(),
		CredentialID: made.ID, UserHandle: who.handle, PublicKey: made.PublicKey, BackupEligible: made.Flags.BackupEligible, Counter: made.Authenticator.SignCount,
	}
	for _, transport := range made.Transport {
		key.Transports = append(key.Transports, string(transport))
	}
	// The device chooses the id, so it could otherwise replace another approver's key.
	if _, taken, err := s.guard.Passkey(key.ID); err != nil || taken {
		return key, cmp.Or(err, refuse(BadCredential, "that passkey is enrolled already"))
	}
	return key, s.challenges.take(client.Challenge, purpose{Action: audit.ActionEnrol, Invitation: invitation.Hash}, s.now())
}
