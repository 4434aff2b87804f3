package ctl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/calls"
)

const searchHelp = `Print one line for each call, oldest first, with its outcome and approver.

T is a date (2026-03-01, today, yesterday), a time ("2026-03-01 14:30", or 14:30
for today), or an age (90m, 1h, 7d, 2w). It is in the local time zone, unless it
ends in Z or an offset such as +02:00. A date after --until includes that whole
day. A call counts for the time when it was made, even if it was decided later.`

func (a *app) searchCommand() *cobra.Command {
	var query calls.Query
	var since, until string
	cmd := a.command("search", "Print one line for each call, with its outcome and approver", cobra.NoArgs, func(ctx context.Context, args []string) (err error) {
		if query.Since, _, err = parseMoment(since, a.now()); err != nil {
			return usagef("--since: %w", err)
		}
		if _, query.Until, err = parseMoment(until, a.now()); err != nil {
			return usagef("--until: %w", err)
		}
		if err := query.Check(); err != nil {
			return usageError{err}
		}
		return a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
			return a.search(ctx, admin, query)
		})(ctx, args)
	})
	cmd.Long = searchHelp
	cmd.Flags().Var(nonEmpty{&since}, "since", "only calls made at or after `T`")
	cmd.Flags().Var(nonEmpty{&until}, "until", "only calls made before `T`, or on that date")
	cmd.Flags().Var(nonEmpty{&query.Principal}, "principal", "only calls of the principal `P`")
	cmd.Flags().Var(nonEmpty{&query.Agent}, "agent", "only calls of the agent that called itself `A`")
	cmd.Flags().Var(nonEmpty{&query.Run}, "run", "only calls of the run whose id starts with `ID`")
	cmd.Flags().Var(nonEmpty{&query.Repo}, "repo", "only calls in `R`, as owner/name or owner/*")
	cmd.Flags().Var(nonEmpty{&query.Tool}, "tool", "only calls of the tool `NAME`")
	cmd.Flags().Var(nonEmpty{&query.Decision}, "decision", "only calls that are `D`: "+calls.Choices())
	return cmd
}

func (a *app) search(ctx context.Context, admin api.AdminServiceClient, q calls.Query) error {
	request := &api.AuditSearchRequest{Principal: q.Principal, Agent: q.Agent, Run: q.Run, Repo: q.Repo, Tool: q.Tool, Decision: q.Decision}
	if !q.Since.IsZero() {
		request.Since = timestamppb.New(q.Since)
	}
	if !q.Until.IsZero() {
		request.Until = timestamppb.New(q.Until)
	}
	stream, err := admin.AuditSearch(ctx, request)
	if err != nil {
		return err
	}
	for found := false; a.out.failure == nil; found = true {
		reply, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			if !found && !a.asJSON {
				a.err.linef("No call matches.")
				if q.Tool != "" {
					a.err.linef("--tool takes a whole name, such as github_comment or git_push.")
				}
			}
			return nil
		case err != nil:
			return err
		}
		if err := a.printCalls(reply.GetCalls()); err != nil {
			return err
		}
	}
	return nil
}

// printCalls writes a page at once, since a search may have a million lines.
func (a *app) printCalls(lines [][]byte) error {
	var text strings.Builder
	page := &printer{w: &text, colour: a.out.colour}
	for _, line := range lines {
		if a.asJSON {
			page.jsonLine(string(line))
			continue
		}
		var call calls.Call
		if err := json.Unmarshal(line, &call); err != nil {
			return fmt.Errorf("cannot read a call (--json prints it as sent): %w", err)
		}
		printCall(page, call)
	}
	a.out.write(text.String())
	return nil
}

// printCall quotes whatever is not one plain word, so that an agent's text cannot pass for another field.
func printCall(p *printer, c calls.Call) {
	word := func(text string) string {
		if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '=' }) {
			return text
		}
		return `"` + quotable.Replace(text) + `"`
	}
	who := cmp.Or(c.Principal, "-")
	if c.Principal == "" && c.UID != nil {
		who = fmt.Sprintf("uid:%d", *c.UID)
	}
	details := fmt.Sprintf("%-22s %s", word(c.Tool), word(cmp.Or(c.Repo, "-")))
	if c.Thread != 0 {
		details += fmt.Sprintf("#%d", c.Thread)
	}
	decided := ""
	if c.Decided != nil {
		decided = c.Decided.Local().Format(time.RFC3339)
	}
	for _, f := range [][2]string{
		{"branch", c.Branch}, {"agent", c.Agent}, {"run", c.Run}, {"rule", string(c.Rule)},
		{"approval", c.Approval}, {"approver", c.Approver}, {"passkey", c.Passkey}, {"via", string(c.Via)}, {"follow-up", c.FollowUp},
		{"launcher", c.Launcher}, {"decided", decided}, {"reason", c.Reason},
	} {
		if f[1] != "" {
			details += " " + f[0] + "=" + word(f[1])
		}
	}
	if c.URL != "" {
		details += " " + c.URL
	}
	p.line(
		span{faint, c.Time.Local().Format(time.RFC3339) + " "},
		span{outcomeStyles[c.Outcome], fmt.Sprintf("%-8s ", c.Outcome)},
		span{plain, fmt.Sprintf("%-8s %s", who, details)},
	)
}

var quotable = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

var outcomeStyles = map[calls.Outcome]style{calls.Done: green, calls.Denied: red, calls.Failed: red, calls.Pending: yellow, calls.Unknown: yellow}
