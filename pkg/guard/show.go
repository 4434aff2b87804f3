package guard

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// enoughOutsiders ends the search for concealed members in a crowded thread, since each author costs quota. The rest are withheld.
const enoughOutsiders = 20

// show is the only way in which a repository's content reaches an agent. It
// gains the label for exactly the items that the page holds.
func (c *call) show(ctx context.Context, result state.Result, report *tools.Report) Result {
	page, err := c.render(ctx, report)
	if err != nil {
		return c.fail(err)
	}
	if len(c.withheld) == 0 && (result.Decision == policy.Allow || result.Rule == policy.Rule(github.NotFound)) {
		c.shown.File, c.shown.File.Partial = c.file, c.file.Partial || page.Next != ""
	}
	return c.answer(Result{Result: result, Cursor: page.Next, Stream: report.Stream, page: page}, nil)
}

func (c *call) render(ctx context.Context, report *tools.Report) (*tools.Page, error) {
	resolved, err := c.withhold(ctx, report)
	if err != nil {
		return nil, err
	}
	layout := c.rules.layout()
	if report == c.report {
		layout.Cursor, layout.Resumable = c.Cursor, true
	}
	var page *tools.Page
	if c.asData && report == c.report {
		page, err = report.DataPage(ctx, layout)
	} else {
		page, err = report.Page(layout)
	}
	if err == nil && !resolved {
		err = c.g.origins.Resolve(ctx, c.rules.Policy, c.repo.Repo, page.Origins, flow.NamedSources)
	}
	if err != nil {
		return nil, err
	}
	for i := range page.Origins {
		page.Origins[i].TitleOnly = c.Tool.Lists && !report.HasBodies
		c.noteOutside(page.Origins[i], page.Texts[i])
	}
	if number := report.Meta.Number; number != 0 && c.role.Unattended.Threads > 0 && c.facts.Run.IsIn(c.facts.Repo.ID) {
		c.shown.Thread = state.ThreadIn(c.facts.Repo.ID, number)
	}
	c.gain(page.Origins)
	return page, nil
}

// withhold takes outsiders' text out of a report, if the call's filter says so. It reports whether it had to resolve the origins.
func (c *call) withhold(ctx context.Context, report *tools.Report) (resolved bool, err error) {
	origins, hasEntries := make([]policy.Origin, len(report.Items)), false
	for i, item := range report.Items {
		item.Origin.Entry = c.Tool.EntryOf(item.Origin)
		origins[i], hasEntries = item.Origin, hasEntries || item.Origin.Entry != ""
	}
	var labels flow.Labels
	if hasEntries {
		labels, _ = c.before()
	}
	filter := c.rules.FilterFor(c.role, c.Filter(), labels)
	// A scope with a follow-up has something to lose, although it is untrusted already.
	var followUps []state.FollowUp
	if labels.IsFullyUntrusted() && c.rules.FilterFor(c.role, c.Filter(), flow.Labels{}) == policy.FilterDefault {
		scope, _ := c.g.Scope(c.caller.Scope()) // without it, all is shown and ends them
		if followUps = c.g.inForce(scope.FollowUps); len(followUps) > 0 {
			filter = policy.FilterDefault
		}
	}
	if filter == policy.FilterNothing || filter == policy.FilterDefault && !hasEntries {
		return false, nil
	}
	enough := len(origins)
	if filter == policy.FilterDefault {
		enough = enoughOutsiders
	}
	if err := c.g.origins.Resolve(ctx, c.rules.Policy, c.repo.Repo, origins, enough); err != nil {
		return false, err
	}
	for i, item := range report.Items {
		item.Origin = origins[i]
	}
	if len(followUps) > 0 {
		c.withheld = report.WithholdForFollowUp(func(origin policy.Origin) bool {
			ci, isOutside := c.outside(origin)
			return origin.Entry != "" && isOutside && !slices.ContainsFunc(followUps, func(f state.FollowUp) bool { return f.Key() == ci })
		})
		return true, nil
	}
	reading := policy.Reading{Repo: c.Request.Repo, Facts: *c.facts.Repo, Origins: origins}
	if c.withheld = report.Withhold(c.rules.Policy, filter, labels, reading); len(c.withheld) > 0 && report.Stream != nil {
		return false, policy.Refuse(policy.RuleGitTrustedOnly, "Your role is shown no outsider's text, and git cannot leave any out. Fetch only trusted branches and tags of your own repositories.")
	}
	return true, nil
}

// outside reports whether a text is neither trusted nor the scope's own, and names the branch whose own CI printed it, if any.
func (c *call) outside(origin policy.Origin) (ci state.BranchKey, isOutside bool) {
	repo := c.facts.Repo
	if c.rules.Trusts(c.Request.Repo, repo.Visibility, origin) {
		return "", false
	} else if _, writer := c.before(); origin.By == writer {
		return "", false
	}
	if c.rules.IsOwnCI(origin) {
		ci = state.BranchIn(repo.ID, origin.Branch)
	} else if !origin.CheckOf.IsZero() {
		ci = state.BranchIn(repo.ID, origin.CheckOf)
	}
	return ci, true
}

// noteOutside has the ledger find out whether texts from outside are new to the scope.
func (c *call) noteOutside(origin policy.Origin, texts []string) {
	ci, isOutside := c.outside(origin)
	if !isOutside {
		return
	}
	what := origin.What
	if origin.Kind == policy.FromCommit { // a file is no newer for being read at a later commit
		what = ""
	}
	for _, text := range texts {
		digest := sha256.Sum256(fmt.Appendf(nil, "%d %q %s", c.facts.Repo.ID, what, text))
		c.shown.Outside = append(c.shown.Outside, ledger.OutsideText{Digest: hex.EncodeToString(digest[:16]), CI: ci})
	}
}

// refuse answers a call that was denied or failed. GitHub's own words go through
// show, since in a stranger's repository they are the stranger's.
func (c *call) refuse(ctx context.Context, err error) Result {
	result := c.g.resultOf(err)
	if c.held != nil {
		return c.refuseHeld(err)
	} else if _, unseen := errors.AsType[visibilityError](err); unseen {
		result = c.rules.layout().Explain(result, err)
	} else if failure, ok := errors.AsType[*github.Error](err); ok {
		return c.show(ctx, result, tools.Quoting(result.Text, failure.Said))
	}
	return c.answer(Result{Result: result}, nil)
}

func (c *call) preview(ctx context.Context) Result {
	lines := []string{"DRY RUN: nothing was sent. " + c.proposal.Summary + "."}
	switch {
	case c.facts.Change.Nothing:
	case c.facts.Usage.Writes >= c.rules.Limits.MaxWrites:
		lines = append(lines, "It would be denied: the write budget is used up.")
	case len(c.verdict.Reasons) > 0:
		lines = append(lines, "It would need approval. "+policy.Denial(c.verdict.Reasons).List())
	default:
		lines = append(lines, "It would need no approval.")
	}
	if c.rules.Mode == policy.ModeDryRun {
		lines = append(lines, "The policy makes every write a preview; repeating it will not help.")
	}
	result := state.Result{Decision: policy.DryRun, Rule: c.verdict.Rule()}
	if c.facts.Change.Effects.OpensPull { // so that gh can tell whether the latest commit has been pushed, or is held
		result.Meta.SHA = c.proposal.Head
	}
	return c.show(ctx, result, tools.Preview(strings.Join(lines, "\n"), c.proposal))
}

// describe serves describe_permissions.
func (c *call) describe() Result {
	now, usage, err := c.g.Standing(c.caller.Scope(), "")
	if err != nil {
		return c.fail(err)
	}
	facts := policy.Facts{Caller: c.facts.Caller, Labels: &now.Scope.Labels, Usage: &usage}
	return c.answer(Result{Result: state.Result{Decision: policy.Allow, Text: tools.Permissions(c.rules.Policy, c.caller.Principal, facts, c.g.inForce(now.Scope.FollowUps))}}, nil)
}
