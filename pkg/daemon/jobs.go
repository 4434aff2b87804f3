package daemon

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/identity"
)

// jobService starts and ends the runs of remote jobs, for the gateway.
type jobService struct {
	api.UnsafeJobServiceServer
	d      *Daemon
	tokens *identity.Verifier
}

func (s jobService) StartJob(ctx context.Context, req *api.StartJobRequest) (*api.StartJobResponse, error) {
	spec, err := parseRunSpec(req.GetRun())
	if err != nil {
		return nil, err
	}
	spec.EventElsewhere = req.GetEventElsewhere()
	run, token, err := s.d.guard.StartJob(ctx, operatorOf(ctx), s.tokens, req.GetIdentityToken(), spec)
	if refusal, ok := errors.AsType[identity.Refusal](err); ok {
		return nil, status.Errorf(codes.PermissionDenied, "DENIED %s: %s", refusal.Rule(), valid(refusal.Error()))
	}
	return &api.StartJobResponse{
		RunId: string(run.ID), Token: token, GitUrl: s.d.github.WebURL(), Public: run.Facts.IsPublic(), Untrusted: run.Labels.IsUntrusted(),
	}, err
}

func (s jobService) CheckJob(ctx context.Context, _ *api.CheckJobRequest) (*api.CheckJobResponse, error) {
	_, _, err := s.d.relayedRun(ctx)
	return &api.CheckJobResponse{}, err
}

func (s jobService) EndJob(ctx context.Context, _ *api.EndJobRequest) (*api.EndJobResponse, error) {
	job, _, err := s.d.relayedRun(ctx)
	if err != nil {
		return nil, err
	}
	run, pending, err := s.d.guard.EndRun(guard.Operator{UID: peerOf(ctx).UID, Name: job.Launcher}, string(job.ID), false)
	if err != nil {
		return nil, err
	}
	reply := &api.EndJobResponse{Writes: uint32(run.Writes)}
	for _, id := range pending {
		held, _, _ := s.d.guard.Approval(string(id)) // the id alone makes the link
		reply.Held = append(reply.Held, &api.HeldCall{Id: string(id), Tool: held.Tool, Repo: held.Repo.String()})
	}
	return reply, nil
}
