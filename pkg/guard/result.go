package guard

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
	"github.com/repoward/repoward/pkg/traffic"
)

// Result is the answer to a call.
type Result struct {
	state.Result
	// AuditSeq is zero if the call has no record of its own.
	AuditSeq uint64
	Approval state.ApprovalID
	Cursor   string
	// Data is a read's items as JSON, if the call asked for that.
	Data []byte
	// Stream is a reply to git. Superseded says that what an approved call wrote has since been undone.
	Stream     io.Reader
	Superseded bool
	// page is rendered last, with a notice of the labels that it turned out to set.
	page *tools.Page
}

// resultOf words an error. It leaves out GitHub's own explanation, which is people's text.
func (g *Guard) resultOf(err error) state.Result {
	if d, ok := errors.AsType[policy.Denial](err); ok {
		return state.Result{Decision: policy.Deny, Rule: d[0].Rule, Text: "DENIED " + d.List()}
	}
	if e, ok := errors.AsType[*github.Error](err); ok {
		result := state.Failure(policy.Rule(e.Kind), "%s", e.Message)
		result.Meta.SHA = e.Head
		return result
	}
	if _, ok := errors.AsType[ledger.LogError](err); ok {
		return state.Failure(policy.RuleAuditUnavailable, "The call could not be recorded (%v), so nothing was done. Tell an operator; it will work again once the disk does.", err)
	}
	if errors.Is(err, traffic.ErrBusy) {
		return state.Failure(policy.RuleDaemonUnavailable, "Earlier calls of yours are still being served, so nothing was done. Repeat this call in a minute.")
	}
	g.log.Error("a call failed", "error", err)
	return state.Failure(policy.RuleDaemonUnavailable, "repowardd failed (%v), so nothing was done. Tell an operator, and try again once that is fixed.", err)
}

// withoutReads rewords the reasons that name the labels' sources. The scope may
// be reset before it collects them, and would then be shown an outsider's
// login or file name, or a private repository's name, with no label.
func withoutReads(reasons []policy.Reason) policy.Denial {
	reasons = slices.Clone(reasons)
	for i := range reasons {
		if slices.Contains([]policy.Rule{policy.RulePrivateToPublic, policy.RuleSingleRepo, policy.RuleUntrusted}, reasons[i].Rule) {
			reasons[i].Message = "What had been read when the call was made now forbids it. Stop and tell the user."
		}
	}
	return reasons
}

func (g *Guard) pendingResult(held state.Approval, why string) Result {
	repeat := "call wait_for_approval or repeat the identical call; do not reword it"
	if held.Tool == policy.PushTool {
		repeat = "push the same commit again; do not amend or rebase it"
	}
	ask := "Ask the user to have an operator run: repowardctl approve " + string(held.ID)
	if page := g.PageOf(held.ID); page != "" {
		ask = "Give the user this link, where an approver can decide: " + page + "\nOr an operator can run: repowardctl approve " + string(held.ID)
	}
	text := fmt.Sprintf("APPROVAL REQUIRED %s\n%s\nThat carries the call out. For its result, %s.\n%s", held.ID, ask, repeat, why)
	return Result{Result: state.Result{Decision: policy.ApprovalRequired, Rule: held.Reasons[0].Rule, Text: text}, Approval: held.ID}
}

func (r *rules) layout() tools.Layout {
	return tools.Layout{Scanner: r.Scanner, MaxBytes: r.Limits.MaxResultBytes}
}

func (r *rules) fit(result Result) Result {
	result.Text = r.layout().Fit(result.Text)
	return result
}
