package ctl

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"rsc.io/qr"

	"github.com/repoward/repoward/pkg/api"
)

type invitationView struct {
	URL     string     `json:"url"`
	Expires *time.Time `json:"expires"`
}

type passkeyView struct {
	ID        string     `json:"id"`
	Approver  string     `json:"approver"`
	Site      string     `json:"site"`
	InvitedBy string     `json:"invited_by"`
	Created   *time.Time `json:"created"`
	LastUsed  *time.Time `json:"last_used"`
	Unusable  string     `json:"unusable"`
}

func viewPasskey(k *api.Passkey) passkeyView {
	return passkeyView{k.GetId(), k.GetApprover(), k.GetSite(), k.GetInvitedBy(), viewTime(k.GetCreated()), viewTime(k.GetLastUsed()), k.GetUnusable()}
}

func (a *app) passkeyCommands() *cobra.Command {
	return group("passkey", "Invite approvers to the page, and list and revoke their keys",
		a.command("invite NAME", "Print a one-time link with which an approver enrols a passkey", cobra.ExactArgs(1), a.withPasskeys(a.invite)),
		a.command("list", "List the enrolled passkeys", cobra.NoArgs, a.withPasskeys(a.listPasskeys)),
		a.command("revoke ID", "Delete a passkey, and sign its holder out", cobra.ExactArgs(1), a.withPasskeys(a.revoke)),
	)
}

func (a *app) withPasskeys(run func(context.Context, api.PasskeyServiceClient, []string) error) func(context.Context, []string) error {
	return connected(a, api.NewPasskeyServiceClient, run)
}

func (a *app) invite(ctx context.Context, keys api.PasskeyServiceClient, args []string) error {
	reply, err := keys.InviteApprover(ctx, &api.InviteApproverRequest{Approver: args[0]})
	if err != nil {
		return err
	}
	code, err := qr.Encode(reply.GetUrl(), qr.L)
	if err != nil {
		return err
	}
	view := invitationView{reply.GetUrl(), viewTime(reply.GetExpires())}
	return a.report(view, func(p *printer) {
		p.linef("%s", view.URL)
		p.line()
		printCode(p, code)
		p.line()
		p.prose(plain, "Give this to %s alone: whoever opens it first can approve in that name. It works once, and expires %s.", args[0], a.relative(view.Expires))
	})
}

// printCode draws the light squares, two to a character, since most terminals are dark. With colour, it does not depend on that.
func printCode(p *printer, code *qr.Code) {
	const margin, whiteOnBlack = 4, style("97;40")
	blocks := map[[2]bool]string{{false, false}: "█", {false, true}: "▀", {true, false}: "▄", {true, true}: " "}
	for y := -margin; y < code.Size+margin; y += 2 {
		var line strings.Builder
		for x := -margin; x < code.Size+margin; x++ {
			line.WriteString(blocks[[2]bool{code.Black(x, y), code.Black(x, y+1)}])
		}
		p.line(span{whiteOnBlack, line.String()})
	}
}

func (a *app) listPasskeys(ctx context.Context, keys api.PasskeyServiceClient, _ []string) error {
	reply, err := keys.ListPasskeys(ctx, &api.ListPasskeysRequest{})
	if err != nil {
		return err
	}
	views := mapSlice(reply.GetPasskeys(), viewPasskey)
	return a.report(views, func(p *printer) {
		if len(views) == 0 {
			p.linef("No passkey is enrolled. Invite an approver with: repowardctl passkey invite NAME")
			return
		}
		rows := []row{header("ID", "APPROVER", "ENROLLED", "INVITED BY", "LAST USED", "STATUS")}
		for _, v := range views {
			status := span{green, "works"}
			if v.Unusable != "" {
				status = span{yellow, "off while " + v.Unusable}
			}
			rows = append(rows, row{{bold, v.ID}, {plain, v.Approver}, {plain, a.relative(v.Created)}, {plain, v.InvitedBy}, {plain, a.relative(v.LastUsed)}, status})
		}
		p.table("", rows...)
	})
}

func (a *app) revoke(ctx context.Context, keys api.PasskeyServiceClient, args []string) error {
	reply, err := keys.RevokePasskey(ctx, &api.RevokePasskeyRequest{Id: args[0]})
	if err != nil {
		return err
	}
	view := viewPasskey(reply.GetPasskey())
	return a.report(view, func(p *printer) {
		p.linef("Revoked %s of %s, and ended its sessions and follow-ups, and any open invitation.", view.ID, view.Approver)
	})
}
