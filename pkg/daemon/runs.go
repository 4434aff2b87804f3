package daemon

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/name"
)

func parseRunSpec(req *api.StartRunRequest) (spec launch.Spec, err error) {
	spec = launch.Spec{Principal: req.GetPrincipal(), Actor: req.GetActor(), TrustedPrompt: req.GetTrustedPrompt(), TTL: req.GetTtl().AsDuration()}
	if spec.Actor != "" && !name.IsLogin(spec.Actor) {
		return spec, errors.New("--actor must be a GitHub login")
	}
	if text := req.GetCheckout(); text != "" {
		if spec.Checkout, err = name.ParseRepo(text); err != nil {
			return spec, fmt.Errorf("--checkout %w", err)
		}
	}
	if text := req.GetTrigger(); text != "" {
		repo, digits, _ := strings.Cut(text, "#")
		number, badNumber := strconv.ParseUint(digits, 10, 31)
		if spec.Trigger, err = name.ParseRepo(repo); err != nil || badNumber != nil || number == 0 {
			return spec, errors.New("--trigger must be owner/name#number, such as acme/web#7")
		}
		spec.Number = int(number)
	}
	if text := req.GetBranch(); text != "" {
		repo, branch, _ := strings.Cut(text, ":")
		if spec.BranchRepo, err = name.ParseRepo(repo); err == nil {
			spec.Branch, err = name.ParseBranch(branch)
		}
		if err != nil {
			return spec, fmt.Errorf("--branch must be owner/name:branch, and each part %w", err)
		}
	}
	return spec, nil
}

func (s adminService) StartRun(ctx context.Context, req *api.StartRunRequest) (*api.StartRunResponse, error) {
	spec, err := parseRunSpec(req)
	if err != nil {
		return nil, err
	}
	run, token, err := s.d.guard.StartRun(ctx, operatorOf(ctx), spec)
	return &api.StartRunResponse{Run: viewRun(run), Token: token}, err
}

func (s adminService) EndRun(ctx context.Context, req *api.EndRunRequest) (*api.EndRunResponse, error) {
	ownOnly := rankOf(s.d.guard.Policy(), peerOf(ctx))&operator == 0
	run, pending, err := s.d.guard.EndRun(operatorOf(ctx), req.GetId(), ownOnly)
	reply := &api.EndRunResponse{Run: viewRun(run)}
	for _, id := range pending {
		reply.PendingApprovals = append(reply.PendingApprovals, string(id))
	}
	return reply, err
}

func (s adminService) ListRuns(context.Context, *api.ListRunsRequest) (*api.ListRunsResponse, error) {
	runs, err := s.d.guard.Runs()
	reply := &api.ListRunsResponse{}
	for _, run := range runs {
		reply.Runs = append(reply.Runs, viewRun(run))
	}
	return reply, err
}
