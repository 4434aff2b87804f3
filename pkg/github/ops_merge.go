package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeMerged is the probe of Merge.
const ProbeMerged state.ProbeKind = "merged"

func init() { finders[ProbeMerged] = finder{find: findMerge} }

// Merge merges a pull request if its head is still Head. GitHub has no such
// condition for the base, so Base is checked just before and read back afterwards.
type Merge struct {
	Number int
	Head   name.SHA
	Base   name.Branch
	// Onto is where Base was last seen.
	Onto   name.SHA
	Method string
	// Title and Message are those of the commit that any method but rebase makes. Left
	// to itself, GitHub would take whatever the pull request says at that moment.
	Title, Message string
}

// Footprint implements effect.Write.
func (op Merge) Footprint() effect.Footprint {
	message := strings.TrimSuffix(op.Title+"\n\n"+op.Message, "\n\n")
	return effect.Footprint{Merge: &effect.Merge{Number: op.Number, Base: op.Base, Head: op.Head, Message: message}}
}

// Marked implements effect.Write.
func (op Merge) Marked(flow.Level) effect.Write { return op }

func (op Merge) stage(_ context.Context, r *Repo) (staged, error) {
	probe := state.Probe{Kind: ProbeMerged, Number: op.Number, SHA: op.Head, Base: op.Base, Branch: op.Base, From: op.Onto}
	return staged{probe, func(ctx context.Context) (state.Landed, error) {
		if err := op.checkBase(ctx, r); err != nil {
			return state.Landed{}, err
		}
		sha, err := op.put(ctx, r)
		if err != nil {
			return state.Landed{}, err
		}
		return state.Landed{Number: op.Number, SHA: sha, Remark: op.readBack(ctx, r)}, nil
	}}, nil
}

func (op Merge) checkBase(ctx context.Context, r *Repo) error {
	pull, err := r.Pull(ctx, op.Number)
	if failure, ok := errors.AsType[*Error](err); ok {
		return &Error{Kind: failure.Kind, Message: failure.Message, Said: failure.Said} // a read's lost answer does not mean that the merge may have landed
	}
	if err == nil && pull.Base.Ref != op.Base.String() {
		return BaseChanged(op.Number)
	}
	return err
}

// BaseChanged is the error for a pull request that was given another base while its merge was being prepared.
func BaseChanged(number int) error {
	return Errorf(Conflict, "The base of pull request #%d has just changed, so it was not merged. Read it again.", number)
}

func (op Merge) put(ctx context.Context, r *Repo) (name.SHA, error) {
	body := map[string]string{"sha": op.Head.String(), "merge_method": op.Method}
	if op.Title != "" {
		body["commit_title"], body["commit_message"] = op.Title, op.Message
	}
	merge, _, err := do[gh.PullRequestMergeResult](ctx, r, request{what: "the merge", method: http.MethodPut, path: r.path("pulls", itoa(op.Number), "merge"), body: body})
	switch failure, _ := errors.AsType[*Error](err); {
	case Is(err, Rejected) && strings.Contains(failure.Said, "Base branch was modified"):
		err = &Error{Kind: Unavailable, Message: "The base branch moved while GitHub was merging, so nothing was merged. Try again.", Said: failure.Said}
	case err == nil && !merge.GetMerged():
		err = &Error{Kind: Rejected, Message: "GitHub did not merge the pull request.", Said: merge.GetMessage()}
	}
	sha, _ := name.ParseSHA(merge.GetSHA()) // only informative
	return sha, err
}

// readBack waits briefly for the pull request to show as merged, because an older answer may have an older base.
func (op Merge) readBack(ctx context.Context, r *Repo) (remark string) {
	const retries = 4
	for retry := 0; ; retry++ {
		pull, err := r.Pull(ctx, op.Number)
		if err == nil && pull.Merged {
			return mergedInto(op.Base, pull.Base.Ref)
		}
		if err != nil || retry == retries || !sleep(ctx, r.client.backoff<<retry) {
			return mergedInto(op.Base, "")
		}
	}
}

// mergedInto says where a merge went, given the base that was approved and the merged pull request's.
func mergedInto(intended name.Branch, base string) string {
	switch actual, err := name.ParseBranch(base); {
	case err != nil: // it was not read, or cannot be shown
		return fmt.Sprintf("Its base was %s just before the merge, but that could not be confirmed afterwards. Read the pull request to see where it went.", intended)
	case actual != intended && !intended.IsZero():
		return fmt.Sprintf("WARNING: it went into %s, not %s as approved, because somebody changed its base at the last moment. Tell the user.", actual, intended)
	}
	return fmt.Sprintf("It went into %s.", base)
}

func findMerge(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	pull, err := r.Pull(ctx, p.Number)
	if err != nil || !pull.Merged || pull.Head.SHA != p.SHA.String() {
		return Sighting{}, err
	}
	merge, _ := name.ParseSHA(pull.MergeCommitSHA) // only informative
	return sighted(state.Landed{Number: p.Number, SHA: merge, Remark: mergedInto(p.Base, pull.Base.Ref)}), nil
}
