package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

const (
	// landingTime is safely past the ten seconds in which GitHub finishes a
	// request, and past the time that its lists take to show the result.
	landingTime = 2 * time.Minute
	// abandonAfter ends the search for a write that GitHub will not let us look for.
	abandonAfter = 24 * time.Hour
)

// recordOutcome records what became of an intent and closes its journal entry. If either
// fails the entry stays open, so that the write is looked for later rather than sent again.
func (g *Guard) recordOutcome(ctx context.Context, write state.Write, failure error, end state.Ended) Result {
	unknown := github.Is(failure, github.OutcomeUnknown)
	end.Status, end.Result, end.Commit = state.Done, end.Landed.Result(write.Done), write.Commit
	if failure != nil {
		end.Status, end.Result = statusAfter(failure), g.resultOf(failure)
		if (end.Steps > 0 || end.Landed.OnlyBranch) && !unknown {
			end.Result.Text = github.WithoutAdvice(end.Result.Text) + "\n" + write.Part(end.Steps) + " Once the cause is dealt with, repeating the identical call finishes it."
		}
		end.Result = g.rules.Load().layout().Explain(end.Result, failure)
	}
	result := Result{Result: end.Result, Approval: write.Approval}
	entry := ledger.Entry{Subject: write.Subject(), Record: recordOf(write.Call, audit.PhaseOutcome, result)}
	if entry.Record.Intent = write.Intent; !unknown || end.Abandoned {
		entry.Event = end
	}
	done, err := g.commit(entry)
	if result.AuditSeq = done.Seq; done.Seq == 0 {
		result.Result = state.Failure(policy.RuleAuditUnavailable, "The write may have been sent, but its outcome could not be recorded (%v). "+
			"Tell an operator. Repeating the identical call is safe; do not reword it.", err)
	} else if failure == nil {
		g.postReceipt(ctx, write, end.Landed.SHA, done.Seq)
	}
	return result
}

// statusAfter returns what an error makes of an approval. It stays pending if the very
// same call could succeed once GitHub, the credential or the disk is mended.
func statusAfter(err error) state.Status {
	_, fromGitHub := errors.AsType[*github.Error](err)
	_, denied := errors.AsType[policy.Denial](err)
	switch {
	case github.IsTransient(err) || github.Is(err, github.Forbidden) || !fromGitHub && !denied:
		return state.Pending
	case github.Is(err, github.HeadMoved):
		return state.Stale
	}
	return state.Failed
}

// resolveUnknownWrite closes an open journal entry by looking at GitHub. It returns
// the call's state, and an error while the outcome is still unknown. It needs the call's lock.
func (g *Guard) resolveUnknownWrite(ctx context.Context, key state.CallKey) (state.State, error) {
	now, err := g.Load(state.Subject{Key: key})
	if err != nil || !now.IsSending() {
		return now, err
	}
	write, end := *now.Write, state.Ended{Undelivered: true}
	failure := error(github.Errorf(github.Unavailable, "The write was cut short and did not land. Repeat the call."))
	if write.Probe != nil {
		seen, err := g.repoOf(write.Call).FindWrite(ctx, *write.Probe)
		if err == nil && seen.Found && write.Trace.Commits {
			write.Commit = seen.SHA
		}
		switch age := g.now().Sub(write.Sent); {
		case err != nil && age < abandonAfter:
			return now, outcomeUnknown(fmt.Sprintf("looking for it failed (%s)", g.resultOf(err).Rule))
		case err != nil:
			end.Abandoned, failure = true, github.Errorf(github.OutcomeUnknown, "For a day GitHub could not be asked whether the write landed. Ask a person to check.")
		case !seen.Found && age < landingTime:
			return now, outcomeUnknown("it is not visible yet, and GitHub may still be working on it")
		case seen.Found && write.Step == write.Steps:
			end.Landed, failure = seen.Landed, nil
		case seen.Found:
			end.Steps = write.Step
		default:
			end.Steps, end.Landed.OnlyBranch = write.Step-1, seen.OnlyBranch
		}
	}
	g.recordOutcome(ctx, write, failure, end)
	// Unless the entry is really closed, the caller would send the write again.
	if now, err = g.Load(state.Subject{Key: key}); err == nil && now.IsSending() {
		err = outcomeUnknown("repowardd cannot record what became of it")
	}
	return now, err
}

// repoOf returns a handle with the permissions that a call had.
func (g *Guard) repoOf(call state.Call) *github.Repo {
	if tool := tools.Lookup(call.Tool); tool != nil {
		return g.github.Repo(call.Repo, tool.Permissions)
	}
	return g.github.Repo(call.Repo, github.ReceiptPermissions)
}

func outcomeUnknown(why string) error {
	return github.Errorf(github.OutcomeUnknown, "This write was sent earlier, and %s. Repeat the identical call in a minute: it looks again and will not write twice. Do not reword it.", why)
}
