package daemon

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

const (
	maxListed = 200
	// watchPause keeps a burst of changes from costing a look at the state for each.
	watchPause = 100 * time.Millisecond
)

// errNoSuchCall is also the answer for another approver's call.
var errNoSuchCall = status.Error(codes.NotFound, "there is no such request among your repositories")

// covered returns an approver's pending calls, or all the others, oldest first.
func (d *Daemon) covered(approver policy.Approver, history bool) ([]state.Approval, error) {
	list, err := d.guard.Approvals(history)
	return slices.DeleteFunc(list, func(held state.Approval) bool {
		return !approver.Covers(held.Repo) || history && held.Status == state.Pending
	}), err
}

func (s gatewayService) ListHeld(_ context.Context, req *api.ListHeldRequest) (*api.ListHeldResponse, error) {
	_, approver, err := s.d.passkeys.Session(req.GetSession())
	if err != nil {
		return nil, forGateway(err)
	}
	list, err := s.d.covered(approver, req.GetHistory())
	more := max(0, len(list)-maxListed)
	reply := &api.ListHeldResponse{Approver: approver.Name, More: uint32(more)}
	for _, held := range slices.Backward(list[more:]) {
		view := viewApproval(asSeenBy(approver, held), nil)
		view.Labels, view.Outcome = nil, ""
		reply.Approvals = append(reply.Approvals, view)
	}
	return reply, err
}

func (s gatewayService) GetHeld(_ context.Context, req *api.GetHeldRequest) (*api.GetHeldResponse, error) {
	_, approver, err := s.d.passkeys.Session(req.GetSession())
	if err != nil {
		return nil, forGateway(err)
	}
	view, digest, err := s.d.show(approver, state.ApprovalID(req.GetId()))
	return &api.GetHeldResponse{Approver: approver.Name, Approval: view, Digest: digest, WebUrl: s.d.github.WebURL()}, err
}

// show returns a held call and its stack as an approver may see them, and a digest of that.
func (d *Daemon) show(approver policy.Approver, id state.ApprovalID) (view *api.Approval, digest string, err error) {
	now, err := d.guard.Load(state.Subject{Approval: id}) // by its whole id, since a prefix would tell of other repositories' calls
	if err != nil {
		return nil, "", err
	} else if now.Held == nil || !approver.Covers(now.Held.Repo) {
		return nil, "", errNoSuchCall
	}
	stack, err := d.guard.Stack(string(id)) // all of it is in one repository
	if err != nil {
		return nil, "", err
	}
	for i := range stack {
		stack[i].Approval = asSeenBy(approver, stack[i].Approval)
	}
	view = viewStack(stack)
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(view)
	sum := sha256.Sum256(encoded)
	return view, hex.EncodeToString(sum[:]), err
}

// inbox is what a watcher is told has changed: the pending calls, and those of them that have since been sent and not answered.
type inbox struct {
	statuses map[state.ApprovalID]state.Status
	pending  int
	// until is when it next changes by itself.
	until time.Time
}

func (d *Daemon) nextInbox(approver policy.Approver, last inbox, until time.Time) (inbox, error) {
	pending, err := d.covered(approver, false)
	next := inbox{map[state.ApprovalID]state.Status{}, len(pending), until}
	for _, held := range pending {
		if next.statuses[held.ID] = held.Status; held.Expires.Before(next.until) {
			next.until = held.Expires
		}
	}
	for id := range last.statuses {
		if next.statuses[id] != "" {
			continue
		}
		if now, _ := d.guard.Load(state.Subject{Approval: id}); now.Held != nil && now.Held.Status == state.Running {
			next.statuses[id] = state.Running
		}
	}
	return next, err
}

func (s gatewayService) WatchHeld(req *api.WatchHeldRequest, stream grpc.ServerStreamingServer[api.WatchHeldResponse]) error {
	for last := (inbox{}); ; time.Sleep(watchPause) {
		changed, reloaded := s.d.guard.NextHeldChange(), s.d.nextReload()
		session, approver, err := s.d.passkeys.Session(req.GetSession())
		if err != nil {
			return forGateway(err)
		}
		next, err := s.d.nextInbox(approver, last, session.Expires)
		if err == nil && (last.statuses == nil || !maps.Equal(last.statuses, next.statuses)) {
			err = stream.Send(&api.WatchHeldResponse{Pending: uint32(next.pending)})
		}
		if err != nil {
			return err
		}
		last = next
		select {
		case <-changed:
		case <-reloaded:
		case <-session.Ended():
		case <-time.After(time.Until(next.until)):
		case <-stream.Context().Done():
			return stream.Context().Err()
		case <-s.d.running.Done():
			return status.Error(codes.Unavailable, "it is stopping")
		}
	}
}
