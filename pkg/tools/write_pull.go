package tools

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// pullArgs is what both ways of opening a pull request take.
type pullArgs struct {
	head, base  name.Branch
	title, body string
	draft       bool
}

func (a *pullArgs) precheck(touches *policy.Effects) error {
	touches.Branch, touches.OpensPull, touches.Base = a.head, true, a.base
	return nil
}

// pullStart is the state that a new pull request starts from.
type pullStart struct {
	base base
	// head is zero if the branch does not exist.
	head github.Head
	// open is the pull request that the branch already has, and own what it adds to the base.
	open *github.Pull
	own  github.Comparison
}

func (a *pullArgs) start(ctx context.Context, env *Env) (s pullStart, err error) {
	err = together(
		func() (err error) { s.base, err = resolveBase(ctx, env, a.base); return err },
		func() (err error) { s.head, err = env.Repo.HeadIfAny(ctx, a.head); return err })
	if err != nil || s.head.SHA.IsZero() {
		return s, err
	}
	err = together(
		func() (err error) { s.own, err = env.Repo.Compare(ctx, s.base.commit.SHA, s.head.SHA); return err },
		func() error {
			open, err := env.Repo.PullsFrom(ctx, a.head, s.base.branch, "open")
			if len(open) > 0 {
				s.open = open[0]
			}
			return err
		})
	return s, err
}

// plan returns the plan that opens the pull request, after any commit.
func (a *pullArgs) plan(env *Env, s pullStart, commit ...effect.Write) *inspect.Plan {
	open := github.OpenPull{Head: a.head, Base: s.base.branch, Title: a.title, Body: a.body, Draft: a.draft || env.Policy.PullRequests.ForceDraft}
	kind, why := "pull request", ""
	if open.Draft {
		kind = "draft pull request"
	}
	if open.Draft && !a.draft {
		why = " The policy forces drafts; marking it ready needs approval."
	}
	what := fmt.Sprintf("a %s from %s into %s with %s", kind, a.head, s.base.branch, inspect.DiffSize)
	plan := newPlan("Open "+what, "Opened "+what+"."+why, append(commit, open)...)
	plan.Pin(pinBase, s.base.branch.String())
	plan.Pin(pinDraft, strconv.FormatBool(open.Draft))
	return plan
}

// alreadyOpen answers a call whose branch has an open pull request.
func (a *pullArgs) alreadyOpen(pull *github.Pull) (*inspect.Plan, error) {
	if github.TextDigest(pull.Title, flow.WithoutMark(pull.Body)) == github.TextDigest(a.title, a.body) {
		return alreadySo(pull.Landed(), "this pull request is already open"), nil
	}
	return nil, github.Errorf(github.Conflict, "%s already has pull request #%d, with another title or body. Commit to the branch, or edit it with github_update_pull_request.", a.head, pull.Number)
}

type createPull struct{ pullArgs }

func (a *createPull) params() []param {
	return []param{branchParam("head", &a.head).required(), titleParam(&a.title), baseParam(&a.base), prose("body", &a.body), boolean("draft", &a.draft)}
}

func (a *createPull) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	on := env.buildOnStack()
	s, err := a.start(ctx, env)
	switch {
	case err != nil:
		return nil, err
	case s.head.SHA.IsZero():
		return nil, noBranch(env, a.head)
	case s.open != nil:
		return a.alreadyOpen(s.open)
	case s.own.Ahead == 0 && !on.Leaves.Ahead:
		return nil, invalid("%s has no commits that its base lacks. Commit first.", a.head)
	}
	return a.plan(env, s), nil
}

type proposeChange struct {
	pullArgs
	message string
	files   []fileArg
}

func (a *proposeChange) params() []param {
	return []param{
		branchParam("branch", &a.head).about("A new agent branch").required(), titleParam(&a.title), filesParam(&a.files),
		baseParam(&a.base), prose("body", &a.body), prose("message", &a.message).about("The commit's; default: title"),
	}
}

func (a *proposeChange) precheck(touches *policy.Effects) error {
	return cmp.Or(a.pullArgs.precheck(touches), precheckFiles(touches, a.files))
}

func (a *proposeChange) commitMessage() string { return cmp.Or(a.message, a.title) }

func (a *proposeChange) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	if len(env.Stack) > 0 && !env.Stack[0].Leaves.Ahead { // or else it is an alternative to what is held
		env.buildOnStack()
	}
	var s pullStart
	if err := together(
		func() (err error) { s, err = a.start(ctx, env); return err },
		rulesAhead(ctx, env, a.head),
		autoMergeAhead(ctx, env, a.head),
		fetchFilesAhead(ctx, env, a.base, a.files),
	); err != nil {
		return nil, err
	}
	if s.own.Ahead > 0 {
		return a.resume(ctx, env, s)
	}
	// A branch with no commits of its own is behind the base, and is moved forward.
	set, err := newChangeset(ctx, env, s.base.commit, a.files)
	if err != nil {
		return nil, err
	}
	if len(set) == 0 {
		return nil, invalid("files: the base already has exactly this content, so there is nothing to propose.")
	}
	plan := a.plan(env, s, github.PushCommit{Branch: a.head, NewBranch: s.head.SHA.IsZero(), Behind: s.head.SHA, Parent: s.base.commit, Message: a.commitMessage(), Files: set.files()})
	plan.Pin(state.PinBaseCommit, s.base.commit.SHA.String())
	plan.Files, err = set.checkSeen(ctx, env, s.base.branch, a.head)
	return plan, err
}

// resume finishes a call that failed after its commit. A branch with anything
// else on it is refused, or the pull request would carry more than was asked.
func (a *proposeChange) resume(ctx context.Context, env *Env, s pullStart) (*inspect.Plan, error) {
	taken := github.Errorf(github.Conflict, "Branch %s already has other commits. Choose a new name, or add to it with github_commit_files.", a.head)
	if s.own.Ahead != 1 || len(s.head.Parents) != 1 || github.TextDigest(flow.WithoutTrailer(s.head.Message)) != github.TextDigest(a.commitMessage()) {
		return nil, taken
	}
	parent, err := env.Repo.Commit(ctx, s.head.Parents[0])
	if err != nil {
		return nil, err
	}
	set, err := newChangeset(ctx, env, parent, a.files)
	if err != nil {
		return nil, err
	}
	same, err := set.made(ctx, env, s.head.Commit, s.own)
	switch {
	case err != nil:
		return nil, err
	case !same:
		return nil, taken
	case s.open != nil:
		return a.alreadyOpen(s.open)
	}
	return a.plan(env, s), nil
}

// pullAt returns an open pull request whose head is still the one that the caller saw.
func pullAt(ctx context.Context, read func(context.Context, int) (*github.Pull, error), number int, head name.SHA) (*github.Pull, error) {
	pull, err := read(ctx, number)
	switch {
	case err != nil:
		return nil, err
	case pull.State != "open":
		return nil, github.Errorf(github.Conflict, "Pull request #%d is already %s, so nothing was done. Do not try again.", number, pullState(pull))
	case pull.HeadSHA() != head:
		return nil, github.MovedTo(fmt.Sprintf("pull request #%d", number), pull.HeadSHA())
	}
	return pull, nil
}

func describePull(pull *github.Pull) string {
	return strings.Join([]string{pull.Title, "by " + pull.User.SafeLogin() + ", from " + pull.Head.Label, pull.HTMLURL}, "\n")
}
