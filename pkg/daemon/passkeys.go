package daemon

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/passkey"
	"github.com/repoward/repoward/pkg/state"
)

// passkeyService serves operators.
type passkeyService struct {
	api.UnsafePasskeyServiceServer
	d *Daemon
}

func (s passkeyService) InviteApprover(ctx context.Context, req *api.InviteApproverRequest) (*api.InviteApproverResponse, error) {
	link, expires, err := s.d.passkeys.Invite(operatorOf(ctx), req.GetApprover())
	if errors.Is(err, passkey.ErrOff) {
		err = fmt.Errorf("%w\nSet it to where repoward-gateway is reached, and run: repowardctl policy reload", err)
	}
	return &api.InviteApproverResponse{Url: link, Expires: timestamppb.New(expires)}, err
}

func (s passkeyService) ListPasskeys(context.Context, *api.ListPasskeysRequest) (*api.ListPasskeysResponse, error) {
	keys, err := s.d.guard.Passkeys()
	reply := &api.ListPasskeysResponse{}
	for _, key := range keys {
		reply.Passkeys = append(reply.Passkeys, s.view(key))
	}
	return reply, err
}

func (s passkeyService) RevokePasskey(ctx context.Context, req *api.RevokePasskeyRequest) (*api.RevokePasskeyResponse, error) {
	key, err := s.d.passkeys.Revoke(operatorOf(ctx), req.GetId())
	return &api.RevokePasskeyResponse{Passkey: s.view(key)}, err
}

func (s passkeyService) view(key state.Passkey) *api.Passkey {
	view := &api.Passkey{
		Id: string(key.ID), Approver: key.Approver, Site: key.Site, InvitedBy: key.InvitedBy, Created: timestamppb.New(key.Created),
		Unusable: passkey.WhyUnusable(s.d.guard.Policy(), key),
	}
	if !key.LastUsed.IsZero() {
		view.LastUsed = timestamppb.New(key.LastUsed)
	}
	return view
}
