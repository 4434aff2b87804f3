package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/gitpush"
	"github.com/repoward/repoward/pkg/gitwire"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/origin"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// RefUpdate is one ref of a push, as git's helper gives it. An empty New deletes the ref.
type RefUpdate struct {
	Ref, Old, New, Lease string
	Force                bool
}

// PushArguments returns the call that a push counts as: git_push, or for a deletion github_delete_branch.
func PushArguments(repo string, updates []RefUpdate, options int, dryRun bool) (tool string, arguments json.RawMessage) {
	call := struct {
		Repo     string `json:"repo"`
		Branch   string `json:"branch,omitzero"`
		SHA      string `json:"sha,omitzero"`
		Expected string `json:"expected_sha,omitzero"`
		Force    bool   `json:"force,omitzero"`
		Refs     int    `json:"refs,omitzero"`
		Options  int    `json:"push_options,omitzero"`
		DryRun   bool   `json:"dry_run,omitzero"`
	}{Repo: repo, Options: options, DryRun: dryRun}
	if len(updates) != 1 || !strings.HasPrefix(updates[0].Ref, gitwire.Branches) || !utf8.ValidString(updates[0].Ref) {
		call.Refs = len(updates)
		return policy.PushTool, encode(call)
	}
	update := updates[0]
	if call.Branch = update.Ref; update.New == "" && options == 0 {
		call.Expected = cmp.Or(update.Lease, update.Old)
		return "github_delete_branch", encode(call)
	}
	call.SHA, call.Expected, call.Force = update.New, update.Lease, update.Force
	return policy.PushTool, encode(call)
}

type gitPush struct {
	branch name.Branch
	// expected is the lease, which is all zeros if the branch must not exist.
	sha, expected name.SHA
	force         bool
	// refs and options count what is refused.
	refs, options int
}

func (a *gitPush) params() []param {
	return []param{
		branchParam("branch", &a.branch), shaParam("sha", &a.sha), shaParam("expected_sha", &a.expected), boolean("force", &a.force),
		positive("refs", &a.refs), positive("push_options", &a.options),
	}
}

func (a *gitPush) precheck(touches *policy.Effects) error {
	switch {
	case a.options > 0:
		return policy.Refuse(policy.RuleGitPushOptions, "Push options are not sent to GitHub. Push without -o, and without push.pushOption.")
	case a.refs > 1:
		return policy.Refuse(policy.RuleGitOneBranch, "The push has %d refs, and may have one branch. Push each branch by itself, without tags (--no-follow-tags).", a.refs)
	case a.branch.IsZero():
		return policy.Refuse(policy.RuleGitOneBranch, "Only a branch can be pushed, and no tag, note or other ref. Ask a person to push those.")
	case a.sha.IsZero():
		return errors.New("sha: is required")
	}
	touches.Branch, touches.CommitOnly = a.branch, true
	return nil
}

func (a *gitPush) Plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	if env.Git == nil {
		return nil, errOnlyForGit
	}
	var plan *inspect.Plan
	err := together(
		func() (err error) { plan, err = a.plan(ctx, env); return wordGitError(err) },
		// These save the inspection a round trip.
		rulesAhead(ctx, env, a.branch),
		func() error { _, err := env.Repo.HeadIfAny(ctx, a.branch); return err },
		func() error { _, err := env.Repo.AutoMerging(ctx, a.branch); return err },
	)
	if err == nil && len(plan.Writes) > 0 {
		old := plan.Writes[0].Footprint().Push.Old
		if i := slices.IndexFunc(env.Stack, func(held inspect.Stacked) bool { return held.Head == old }); i >= 0 && !old.IsZero() {
			env.Repo.BuildOn(env.Stack[i])
		}
	}
	return plan, err
}

func (a *gitPush) plan(ctx context.Context, env *Env) (*inspect.Plan, error) {
	var pack *os.File
	var listing *origin.Refs
	if err := together(
		func() (err error) { pack, err = receivePack(env); return err },
		func() (err error) {
			if env.Held == nil && a.expected.IsZero() {
				listing, err = env.Origins.ListForPush(ctx, env.Policy, env.Repo.Repo)
			} else {
				listing, err = env.Origins.ListRefs(ctx, env.Policy, env.Repo.Repo, gitwire.Tags)
			}
			return err
		},
	); err != nil {
		return nil, err
	}
	old := listing.Head(a.branch)
	if old == a.sha {
		plan := alreadySo(state.Landed{SHA: old}, "branch %s is already at that commit", a.branch)
		plan.Pin(state.PinHead, env.Held.Value(state.PinHead)) // a held push that somebody else has made is done, not stale
		return plan, nil
	} else if !a.expected.IsZero() && !env.wasStacked() && a.expected.String() != cmp.Or(old.String(), strings.Repeat("0", len(a.expected.String()))) {
		return nil, policy.Refuse(policy.RuleGitStaleLease, "%s is no longer where --force-with-lease expects it. Fetch it, and look at what is new.", a.branch)
	}
	write, err := a.inspect(ctx, env, listing, pack)
	if err != nil {
		return nil, err
	}
	if info, err := env.Repo.Info(ctx); err != nil || info.ID != listing.Repo().ID {
		return nil, cmp.Or[error](err, github.Errorf(github.Conflict, "The repository was replaced by another of its name. Fetch it, and push again."))
	}
	verb := "Push"
	if !write.Push.FastForward {
		// git sends such a push without force if it lacks the branch's head.
		if verb = "Force-push"; !a.force && a.expected.IsZero() {
			return nil, policy.Refuse(policy.RuleGitNonFastForward, "%s has commits that yours lacks (non-fast-forward). Run \"git pull --rebase origin %[1]s\", and push again.", a.branch)
		}
	}
	what := fmt.Sprintf("%s to %s", inspect.Count(len(write.Push.Commits), "new commit"), a.branch)
	if len(write.Push.Commits) == 0 {
		what = fmt.Sprintf("the existing commit %.12s to %s", a.sha, a.branch)
	}
	return newPlan(verb+" "+what, verb+"ed "+what+".", write), nil
}

// receivePack stores the whole pack first, so that a slow client holds up no git process.
func receivePack(env *Env) (*os.File, error) {
	file, err := env.Cache.TempFile()
	if err != nil {
		return nil, err
	}
	if env.Git.keep(file); env.Git.ReceivePack != nil {
		err = env.Git.ReceivePack(&packWriter{file, env.Policy.Limits.MaxPushBytes, 0})
	}
	return file, err
}

type packWriter struct {
	to             io.Writer
	limit, written int
}

func (w *packWriter) Write(p []byte) (int, error) {
	if w.written += len(p); w.written > w.limit {
		return 0, policy.Refuse(policy.RuleMaxPushBytes, "The push has more than %d bytes. Leave out large files, or push fewer commits at a time.", w.limit)
	}
	return w.to.Write(p)
}

func (a *gitPush) inspect(ctx context.Context, env *Env, listing *origin.Refs, pack *os.File) (write github.PushPack, err error) {
	info, limits := listing.Repo(), env.Policy.Limits
	req := gitpush.Request{Old: listing.Head(a.branch), New: a.sha, MaxBytes: limits.MaxPushBytes, MaxCommits: limits.MaxPushCommits, MaxFiles: limits.MaxPushFiles}
	for _, held := range env.Stack {
		if !held.Head.IsZero() {
			req.Held = append(req.Held, held.Head)
		}
	}
	others := slices.DeleteFunc(slices.Clone(listing.All), func(ref gitwire.Ref) bool { return ref.Branch() == a.branch })
	var trusted []gitwire.Ref
	var cached *gitcache.Repo
	if err := together(
		func() (err error) { trusted, err = listing.Trusted(ctx, others); return err },
		func() (err error) {
			if cached, err = env.Cache.Repo(ctx, info.ID, env.Repo.Repo, gitwire.IDs(listing.All)); err == nil {
				env.Git.keep(cached)
			}
			return err
		},
	); err != nil {
		return write, err
	}
	for _, ref := range trusted {
		req.Trusted = append(req.Trusted, cmp.Or(ref.Peeled, ref.ID))
		if branch := ref.Branch(); branch == info.DefaultBranch {
			req.Bases = slices.Insert(req.Bases, 0, ref.ID)
		} else if !branch.IsZero() && (env.Policy.Branches.Protected.Match(branch) || env.Policy.PullRequests.AllowedBases.Match(branch)) {
			req.Bases = append(req.Bases, ref.ID)
		}
	}
	quarantine, err := cached.Quarantine()
	if err != nil {
		return write, err
	}
	env.Git.keep(quarantine)
	if req.Outgoing, err = env.Cache.TempFile(); err != nil {
		return write, err
	}
	env.Git.keep(req.Outgoing)
	write.Branch = a.branch
	if write.Push, err = gitpush.Inspect(ctx, quarantine, io.NewSectionReader(pack, 0, math.MaxInt64), req); err == nil && len(trusted) < len(others) {
		write.Existing, err = cached.Has(ctx, write.Footprint().Push.Commits)
	}
	return write, err
}

func wordGitError(err error) error {
	if errors.Is(err, gitcache.ErrTooLarge) {
		return policy.Refuse(policy.RuleMaxGitCacheBytes, "The push cannot be inspected: %v. Ask an operator to raise that.", err)
	}
	return inspect.PushRefusal(err)
}
