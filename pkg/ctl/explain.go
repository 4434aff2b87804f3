package ctl

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/checkout"
)

type explanationView struct {
	Decision string `json:"decision"`
	// Rule is that of the first reason, which decides.
	Rule    string       `json:"rule"`
	Reasons []reasonView `json:"reasons"`
	Labels  labelsView   `json:"labels"`
	Gained  labelsView   `json:"gained"`
	Summary string       `json:"summary"`
	Notes   []string     `json:"notes"`
}

func (a *app) explainCommand() *cobra.Command {
	var request api.ExplainRequest
	toolAndArguments := func(_ *cobra.Command, args []string) error {
		if len(args) != 2 {
			return usagef("give a tool's name, then its arguments as one JSON object in single quotes")
		}
		return nil
	}
	cmd := a.command("explain --principal NAME [--run ID] TOOL ARGS_JSON", "Say which rule would decide a call, without making it", toolAndArguments,
		a.online(func(ctx context.Context, admin api.AdminServiceClient, args []string) error {
			request.Tool, request.Arguments = []byte(args[0]), []byte(args[1])
			request.CurrentWorkspace, _ = checkout.Root(".") // outside a work tree there is none
			reply, err := admin.Explain(ctx, &request)
			if err != nil {
				return err
			}
			view := viewExplanation(reply)
			return a.report(view, func(p *printer) { a.printExplanation(p, view) })
		}))
	cmd.Example = "  repowardctl policy explain --principal agent github_get_file \\\n    '{\"repo\": \"acme/web\", \"path\": \".env\"}'"
	cmd.Flags().Var(nonEmpty{&request.Principal}, "principal", "the principal's `NAME` in the policy")
	cmd.Flags().Var(nonEmpty{&request.Run}, "run", "judge the call within the live run `ID`")
	cmd.Flags().Var(nonEmpty{&request.User}, "user", "which member, by `NAME` or uid, if the principal is a group")
	cmd.MarkFlagsOneRequired("principal")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	completeFlag(cmd, "run", a.complete(liveRuns))
	return cmd
}

func viewExplanation(reply *api.ExplainResponse) explanationView {
	view := explanationView{
		Decision: reply.GetDecision(),
		Reasons:  mapSlice(reply.GetReasons(), viewReason),
		Labels:   viewLabels(reply.GetLabels()),
		Gained:   viewLabels(reply.GetGained()),
		Summary:  reply.GetSummary(),
		Notes:    append([]string{}, reply.GetNotes()...),
	}
	if len(view.Reasons) > 0 {
		view.Rule = view.Reasons[0].Rule
	}
	return view
}

func (a *app) printExplanation(p *printer, v explanationView) {
	facts := []row{{{faint, "Decision"}, {decisionStyle(v.Decision), v.Decision}}}
	if v.Rule != "" {
		facts = append(facts, field("Rule", v.Rule))
	}
	if v.Summary != "" {
		facts = append(facts, field("Call", v.Summary))
	}
	p.table("", facts...)
	if len(v.Reasons) > 0 {
		p.heading("Why")
		printReasons(p, v.Reasons)
	}
	p.heading("Labels it was judged under")
	a.printLabels(p, v.Labels)
	if !v.Gained.empty() {
		p.heading("Labels it would add")
		a.printLabels(p, v.Gained)
	}
	if len(v.Notes) > 0 {
		p.heading("Notes")
		for _, note := range v.Notes {
			p.hang("  - ", "    ", span{plain, note})
		}
	}
}
