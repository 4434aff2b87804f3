package page

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/gateway"
)

// streamLength is less than the server's and most proxies' timeouts. The script connects again.
const streamLength = 45 * time.Second

// group is what one run, or one principal outside any run, has waiting.
type group struct {
	Principal, Run string
	// Each stack has the calls that build on one another, the first one first.
	Stacks []stack
}

type stack []*api.Approval

// Last is the call whose page shows the whole stack.
func (s stack) Last() *api.Approval { return s[len(s)-1] }

// Warnings counts the different ones.
func (s stack) Warnings() int {
	seen := map[string]bool{}
	for _, held := range s {
		for _, warning := range held.GetWarnings() {
			seen[warning] = true
		}
	}
	return len(seen)
}

// Why is the first call's first reason.
func (s stack) Why() string {
	if reasons := s[0].GetReasons(); len(reasons) > 0 {
		return plainReason(reasons[0])
	}
	return ""
}

// groupsOf takes calls, and returns groups and their stacks, with the newest first.
func groupsOf(newestFirst []*api.Approval) (groups []*group) {
	left := map[string]*api.Approval{}
	for _, held := range newestFirst {
		left[held.GetId()] = held
	}
	for _, last := range newestFirst {
		var calls stack
		for held := left[last.GetId()]; held != nil; held = left[held.GetBehind()] {
			calls = slices.Insert(calls, 0, held)
			delete(left, held.GetId())
		}
		if calls == nil {
			continue
		}
		at := slices.IndexFunc(groups, func(g *group) bool { return g.Principal == last.GetPrincipal() && g.Run == last.GetRun() })
		if at < 0 {
			at, groups = len(groups), append(groups, &group{Principal: last.GetPrincipal(), Run: last.GetRun()})
		}
		groups[at].Stacks = append(groups[at].Stacks, calls)
	}
	return groups
}

// list also returns the frame for a page of the same approver.
func (s *site) list(r *http.Request, history bool) (*api.ListHeldResponse, frame, error) {
	ctx, cancel := context.WithTimeout(r.Context(), askTimeout)
	defer cancel()
	reply, err := s.backend.ListHeld(ctx, &api.ListHeldRequest{Session: s.session(r), History: history})
	if err == nil {
		s.known.add(s.session(r))
	}
	return reply, frame{Approver: reply.GetApprover(), Waiting: len(reply.GetApprovals()) + int(reply.GetMore())}, err
}

func (s *site) inbox(w http.ResponseWriter, r *http.Request) error {
	waiting, around, err := s.list(r, false)
	if err != nil {
		return err
	}
	if around.Title = "Inbox"; around.Waiting > 0 {
		around.Title = fmt.Sprintf("(%d) Inbox", around.Waiting)
	}
	return s.render(w, http.StatusOK, "inbox", around, struct {
		Groups []*group
		More   uint32
	}{groupsOf(waiting.GetApprovals()), waiting.GetMore()})
}

func (s *site) history(w http.ResponseWriter, r *http.Request) error {
	_, around, err := s.list(r, false)
	if err != nil {
		return err
	}
	decided, _, err := s.list(r, true)
	if err != nil {
		return err
	}
	around.Title = "History"
	return s.render(w, http.StatusOK, "history", around, decided)
}

// events sends an empty event at once and whenever the lists change. The script then fetches what it shows.
func (s *site) events(w http.ResponseWriter, r *http.Request) error {
	ctx, stop := gateway.UntilStopping(r.Context())
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, streamLength)
	defer cancel()
	changes, err := s.backend.WatchHeld(ctx, &api.WatchHeldRequest{Session: s.session(r)})
	if err == nil {
		_, err = changes.Recv()
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for nginx
	for err == nil {
		fmt.Fprint(w, "data: changed\n\n")
		if err = http.NewResponseController(w).Flush(); err == nil {
			_, err = changes.Recv()
		}
	}
	return nil
}
