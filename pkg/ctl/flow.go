package ctl

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/flow"
)

type scopeView struct {
	Principal   string     `json:"principal"`
	Run         string     `json:"run"`
	Connections uint32     `json:"connections"`
	Labels      labelsView `json:"labels"`
	// User is set for a member of a group.
	User      string         `json:"user"`
	Workspace string         `json:"workspace"`
	FollowUps []followUpView `json:"follow_ups"`
}

type resetView struct {
	Principal string         `json:"principal"`
	Cleared   labelsView     `json:"cleared"`
	Workspace string         `json:"workspace"`
	Ended     []followUpView `json:"ended"`
}

func (a *app) flowStatusCommand() *cobra.Command {
	return a.command("status", "Show each scope's labels, the reads that set them, and its follow-ups", cobra.NoArgs, a.online(a.flowStatus))
}

func (a *app) flowStatus(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
	reply, err := admin.FlowStatus(ctx, &api.FlowStatusRequest{})
	if err != nil {
		return err
	}
	scopes := mapSlice(reply.GetScopes(), func(s *api.Scope) scopeView {
		return scopeView{s.GetPrincipal(), s.GetRun(), s.GetConnections(), viewLabels(s.GetLabels()), s.GetUser(), s.GetWorkspace(), mapSlice(s.GetFollowUps(), viewFollowUp)}
	})
	return a.report(scopes, func(p *printer) {
		if len(scopes) == 0 {
			p.linef("No agent has labels.")
		}
		for i, scope := range scopes {
			if i > 0 {
				p.line()
			}
			name := scope.Principal + unlessEmpty(", user ", scope.User) + unlessEmpty(", run ", scope.Run) + unlessEmpty(" in ", scope.Workspace)
			p.line(span{bold, name}, span{faint, "  " + count(scope.Connections, "connection")})
			a.printLabels(p, scope.Labels)
			a.printFollowUps(p, scope.FollowUps)
		}
	})
}

func unlessEmpty(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

func (a *app) flowResetCommand() *cobra.Command {
	var request api.FlowResetRequest
	var folder string
	cmd := a.command("reset [--principal NAME] [--workspace DIR]", "Clear a scope's labels and follow-ups, once its agent has forgotten what it read", cobra.NoArgs,
		a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) (err error) {
			if request.CurrentWorkspace, _ = checkout.Root("."); folder != "" { // outside a work tree there is none
				if request.Workspace, err = workspaceAt(folder); err != nil {
					return usagef("--workspace %s: %w", folder, err)
				}
			}
			reply, err := admin.FlowReset(ctx, &request)
			if err != nil {
				return err
			}
			view := resetView{reply.GetPrincipal(), viewLabels(reply.GetCleared()), reply.GetWorkspace(), mapSlice(reply.GetEnded(), viewFollowUp)}
			return a.report(view, func(p *printer) {
				name := view.Principal + unlessEmpty(" in ", view.Workspace)
				if view.Cleared.empty() {
					p.linef("%s had no labels.", name)
					return
				}
				p.linef("Cleared the labels of %s:", name)
				a.printLabels(p, view.Cleared)
				for _, f := range view.Ended {
					p.linef("Ended the follow-up of %s in %s.", f.Branch, f.Repo)
				}
			})
		}))
	cmd.Flags().Var(nonEmpty{&request.Principal}, "principal", "the principal's `NAME` in the policy")
	cmd.Flags().Var(nonEmpty{&request.User}, "user", "which member, by `NAME` or uid, if the principal is a group")
	cmd.Flags().Var(nonEmpty{&folder}, "workspace", "a `DIR` in the work tree; default: the current one")
	cmd.Flags().BoolVar(&request.Force, "force", false, "reset even while a shim is connected")
	return cmd
}

// workspaceAt also takes a work tree that has been deleted, since its labels stay.
func workspaceAt(folder string) (string, error) {
	root, err := checkout.Root(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return filepath.Abs(folder)
	}
	return root, err
}

func (a *app) printFollowUps(p *printer, followUps []followUpView) {
	p.table("  ", mapSlice(followUps, func(f followUpView) row {
		return row{{green, "follow-up"}, {plain, f.Repo}, {faint, "ends " + a.relative(f.Until)}, {plain, fmt.Sprintf("%s (%s, by %s)", f.Branch, f.Approval, f.By)}}
	})...)
}

func (a *app) printLabels(p *printer, labels labelsView) {
	if labels.empty() {
		p.linef("  no labels")
		return
	}
	var rows []row
	add := func(label span, sources []sourceView) {
		for _, source := range sources {
			read := source.What
			if source.Tool != "" {
				read += " (" + source.Tool + ")"
			}
			rows = append(rows, row{label, {plain, source.Repo}, {faint, a.relative(source.At)}, {plain, strings.TrimSpace(read)}})
		}
	}
	add(span{yellow, labels.untrusted()}, labels.Untrusted)
	if more := labels.MoreUntrusted; more > 0 {
		rest := fmt.Sprintf("and %d more", more)
		if more >= flow.MaxOtherSources {
			rest = fmt.Sprintf("and at least %d more", more)
		}
		rows = append(rows, row{{yellow, labels.untrusted()}, {}, {}, {plain, rest}})
	}
	add(span{cyan, "private"}, labels.Private)
	p.table("  ", rows...)
}
