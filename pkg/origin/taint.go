package origin

import (
	"context"
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// settleTime is safely past the time that GitHub takes to show a write.
const settleTime = 2 * time.Minute

// taint finds what untrusted scopes have left in one repository, for the length of one call.
type taint struct {
	*Resolver
	repo     *github.Repo
	facts    policy.RepoFacts
	branches map[name.Branch]state.TaintedBranch
	// exists says that some branch or commit is recorded as tainted.
	exists bool
	// tips has every branch's head, once that has been needed.
	tips map[name.Branch]name.SHA
	// checked has stillTainted's answers.
	checked map[name.Branch]bool
}

func (r *Resolver) loadTaint(ctx context.Context, repo *github.Repo) (t *taint, err error) {
	t = &taint{Resolver: r, repo: repo, checked: map[name.Branch]bool{}}
	if t.facts, err = RepoFacts(ctx, repo); err != nil {
		return nil, err
	}
	err = r.ledger.View(func(tx *store.Tx) {
		t.branches = store.TaintedBranches(tx, t.facts.ID)
		t.exists = len(t.branches) > 0 || store.HasTaintedCommits(tx, t.facts.ID)
	})
	if t.exists {
		r.visited.LoadOrStore(repo.Name(), &visit{})
	}
	return t, err
}

// addProvenance marks the origins of text that repoward itself wrote, on this host or another.
func (t *taint) addProvenance(ctx context.Context, p *policy.Policy, origins []policy.Origin) error {
	vouched := make([]bool, len(origins))
	if err := t.ledger.View(func(tx *store.Tx) {
		for i := range origins {
			if origin := &origins[i]; origin.Posting.Kind != "" {
				own, taint := store.ProvenanceOf(tx, t.facts.ID, origin.Posting)
				if own {
					origin.Provenance = flow.Clean
				}
				origin.AddTaint(taint)
				vouched[i] = own || p.TrustsAuthor(origin.Author)
			}
		}
	}); err != nil {
		return err
	}
	known := map[place]standing{}
	for i := range origins {
		origin := &origins[i]
		for _, branch := range origin.Names {
			if mark := t.branches[branch]; mark.Named && t.stillTainted(ctx, branch) {
				origin.AddTaint(mark.Name.Flow())
			}
		}
		if !origin.Commit.IsZero() && origin.Kind != policy.FromFork && (origin.Kind != policy.FromLog || origin.OnBranch || origin.OwnJob) {
			at := place{origin.Commit, origin.Branch, origin.OnBranch || origin.Kind == policy.FromLog}
			if _, judged := known[at]; !judged {
				var err error
				if known[at], err = t.standingOf(ctx, p, at); err != nil {
					return err
				}
			}
			origin.OnBranch = origin.OnBranch || origin.Kind == policy.FromCommit && known[at].onBranch
			origin.AddTaint(known[at].taint)
		}
		if origin.Kind == policy.FromLog || origin.Kind == policy.FromAuthor && !vouched[i] { // more of it is somebody else's
			origin.By = ""
		}
	}
	return nil
}

// history is a handle for asking what became of a branch, which the tool's own token may not. Nothing that it reads is shown.
func (t *taint) history() *github.Repo {
	return t.repo.SharingInfo(github.ContentsRead, github.PullsRead)
}

func (t *taint) tipOf(ctx context.Context, branch name.Branch) (tip name.SHA, err error) {
	if t.tips == nil {
		t.tips, err = t.history().Tips(ctx)
	}
	return t.tips[branch], err
}

// stillTainted reports whether an untrusted scope wrote to or named a branch that
// has been neither merged nor deleted since. If GitHub will not say, it has not.
func (t *taint) stillTainted(ctx context.Context, branch name.Branch) bool {
	mark, marked := t.branches[branch]
	if tainted, checked := t.checked[branch]; checked || !marked {
		return tainted
	}
	tip, err := t.tipOf(ctx, branch)
	ended := err == nil && (tip.IsZero() && t.isSettled(mark) || !tip.IsZero() && t.isMerged(ctx, branch, tip, mark))
	t.checked[branch] = !ended
	return !ended
}

func (t *taint) isSettled(mark state.TaintedBranch) bool { return t.now().Sub(mark.At) > settleTime }

// isMerged reports whether the default branch has taken all of a branch, through a pull request or by a push.
func (t *taint) isMerged(ctx context.Context, branch name.Branch, tip name.SHA, mark state.TaintedBranch) bool {
	if tip == mark.Commit && t.isInDefault(ctx, tip) {
		return true
	}
	pulls, _ := t.history().PullsFrom(ctx, branch, t.facts.DefaultBranch, "closed") // what is not known is not merged
	return slices.ContainsFunc(pulls, func(pull *github.Pull) bool { return !pull.MergedAt.IsZero() && pull.HeadSHA() == tip })
}

func (t *taint) isInDefault(ctx context.Context, commit name.SHA) bool {
	own, complete, err := t.history().Unmerged(ctx, t.facts.DefaultBranch, commit)
	return err == nil && complete && len(own) == 0
}
