package daemon

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// The guard's values as the two services send them.

// valid is for text that has not been through JSON, since gRPC refuses a string that is not UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "?") }

func viewResult(r guard.Result) *api.CallResult {
	return &api.CallResult{
		Text: r.Text, IsError: r.Decision.IsError(), Decision: string(r.Decision), Rule: string(r.Rule), AuditSeq: r.AuditSeq,
		ApprovalId: string(r.Approval), Cursor: r.Cursor, Number: int64(r.Meta.Number), Sha: r.Meta.SHA.String(), Url: r.Meta.URL,
	}
}

func viewReasons(reasons []policy.Reason) (views []*api.Reason) {
	for _, reason := range reasons {
		views = append(views, &api.Reason{Rule: string(reason.Rule), Message: valid(reason.Message)})
	}
	return views
}

func viewLabels(labels flow.Labels) *api.Labels {
	view := func(sources []flow.Source) (views []*api.Source) {
		for _, s := range sources {
			if s.TitleOnly {
				s.What = "the title of " + s.What
			}
			views = append(views, &api.Source{Repo: s.Repo.String(), What: s.What, Tool: s.Tool, At: timestamppb.New(s.At), Thread: uint32(s.Thread)})
		}
		return views
	}
	all := &api.Labels{Private: view(labels.Private), Untrusted: view(labels.Untrusted), MoreUntrusted: uint32(len(labels.Others))}
	if labels.LimitedTo != 0 {
		all.LimitedTo = labels.Untrusted[0].Repo.String()
	}
	return all
}

func viewApproval(held state.Approval, sections []state.Section) *api.Approval {
	view := &api.Approval{
		Id: string(held.ID), Status: string(held.Status), Principal: held.Principal, Agent: held.Agent, Run: string(held.Run),
		Tool: held.Tool, Repo: held.Repo.String(), Visibility: string(held.Visibility), Summary: held.Summary,
		Reasons: viewReasons(held.Reasons), Labels: viewLabels(held.Labels), Warnings: held.Warnings,
		Created: timestamppb.New(held.Created), Expires: timestamppb.New(held.Expires), DecidedBy: held.DecidedBy, Behind: string(held.Behind),
	}
	if held.Offer != nil {
		view.FollowUpBranch = held.Offer.Branch.String()
	}
	for _, section := range sections {
		view.Sections = append(view.Sections, &api.Section{Title: section.Title, Text: section.Text, IsDiff: section.Diff})
	}
	for _, pin := range held.Pins {
		view.Pins = append(view.Pins, &api.Pin{Name: pin.Name, Value: pin.Value})
	}
	if held.Result != nil {
		view.Outcome, view.Url = held.Result.Text, held.Result.Meta.URL
	}
	return view
}

func viewApprovals(list []state.Approval) (views []*api.Approval) {
	for _, held := range list {
		views = append(views, viewApproval(held, nil))
	}
	return views
}

// viewStack returns the last call of a stack, with the others ahead of it.
func viewStack(stack []guard.Held) *api.Approval {
	var views []*api.Approval
	for _, held := range stack {
		views = append(views, viewApproval(held.Approval, held.Sections))
	}
	last := views[len(views)-1]
	last.Ahead = views[:len(views)-1]
	return last
}

func viewApproved(d guard.Decided) *api.ApproveResponse {
	view := &api.ApproveResponse{Approval: viewApproval(d.Approval, nil), Result: viewResult(d.Result), WhyNoFollowUp: d.WhyNoFollowUp, Settled: viewApprovals(d.Settled)}
	if view.Approval.Ahead = viewApprovals(d.Ahead); d.FollowUp != nil {
		view.FollowUp = viewFollowUps([]state.FollowUp{*d.FollowUp})[0]
	}
	return view
}

func viewDenied(d guard.Decided) *api.DenyResponse {
	return &api.DenyResponse{Approval: viewApproval(d.Approval, nil), Settled: viewApprovals(d.Settled)}
}

func viewFollowUps(list []state.FollowUp) (views []*api.FollowUp) {
	for _, f := range list {
		views = append(views, &api.FollowUp{Repo: f.Repo.String(), Branch: f.Branch.String(), Until: timestamppb.New(f.Until), Approval: string(f.Approval), By: f.By})
	}
	return views
}

func viewRun(run ledger.LiveRun) *api.Run {
	view := &api.Run{
		Id: string(run.ID), Principal: run.Principal, Launcher: run.Launcher, Checkout: run.Checkout.String(), Labels: viewLabels(run.Labels),
		Writes: uint32(run.Writes), Started: timestamppb.New(run.Started), Expires: timestamppb.New(run.Expires),
	}
	if trigger := run.Facts.Trigger; trigger != nil {
		view.Trigger = fmt.Sprintf("%s#%d", trigger.Repo, trigger.Number)
	}
	if grant := run.Facts.Grant; grant != nil {
		view.Branch = fmt.Sprintf("%s:%s", grant.Repo, grant.Branch)
	}
	return view
}
