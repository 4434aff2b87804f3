package inspect

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
)

// Repo is a handle that asks some questions only once in a call. So a tool and
// Review share their requests, and go by the same answers.
type Repo struct {
	*github.Repo
	answers sync.Map
	// on is the held call that this one builds on, if any.
	on *Stacked
}

// NewRepo returns a Repo for one call.
func NewRepo(handle *github.Repo) *Repo { return &Repo{Repo: handle} }

func once[T any](r *Repo, question string, ask func() (T, error)) (T, error) {
	answer, _ := r.answers.LoadOrStore(question, sync.OnceValues(ask))
	return answer.(func() (T, error))()
}

// Head returns the tip of a branch, or a NotFound error. Under a held call, that is the commit which its files change.
func (r *Repo) Head(ctx context.Context, branch name.Branch) (github.Head, error) {
	head, err := r.realHead(ctx, branch)
	if r.on != nil && r.on.Branch == branch && (err == nil || github.Is(err, github.NotFound)) {
		head.Commit, err = r.Commit(ctx, r.on.Leaves.Base)
	}
	return head, err
}

func (r *Repo) realHead(ctx context.Context, branch name.Branch) (github.Head, error) {
	return once(r, "head "+branch.String(), func() (github.Head, error) { return r.Repo.Head(ctx, branch) })
}

// HeadIfAny returns the zero Head for a branch that does not exist.
func (r *Repo) HeadIfAny(ctx context.Context, branch name.Branch) (github.Head, error) {
	head, err := r.Head(ctx, branch)
	if github.Is(err, github.NotFound) {
		return github.Head{}, nil
	}
	return head, err
}

// DefaultHead returns the default branch and its tip.
func (r *Repo) DefaultHead(ctx context.Context) (name.Branch, github.Head, error) {
	branch, found, err := r.Repo.DefaultHead(ctx)
	head, err := once(r, "head "+branch.String(), func() (github.Head, error) { return found, err })
	return branch, head, err
}

// BranchRules returns the rules of a branch, which need not exist.
func (r *Repo) BranchRules(ctx context.Context, branch name.Branch) (github.BranchRules, error) {
	return once(r, "rules "+branch.String(), func() (github.BranchRules, error) { return r.Repo.BranchRules(ctx, branch) })
}

// AutoMerging returns a branch's pull requests that GitHub will merge by itself.
func (r *Repo) AutoMerging(ctx context.Context, branch name.Branch) ([]*github.Pull, error) {
	return once(r, "auto-merge "+branch.String(), func() ([]*github.Pull, error) { return r.Repo.AutoMerging(ctx, branch) })
}

// Compare returns what head adds to base.
func (r *Repo) Compare(ctx context.Context, base, head name.SHA) (github.Comparison, error) {
	return once(r, fmt.Sprint("compare ", base, head), func() (github.Comparison, error) { return r.Repo.Compare(ctx, base, head) })
}

// Issue returns an issue as the call first saw it.
func (r *Repo) Issue(ctx context.Context, number int) (*github.Issue, error) {
	return once(r, fmt.Sprint("issue ", number), func() (*github.Issue, error) { return r.Repo.Issue(ctx, number) })
}

// Pull returns a pull request as the call first saw it.
func (r *Repo) Pull(ctx context.Context, number int) (*github.Pull, error) {
	return once(r, fmt.Sprint("pull ", number), func() (*github.Pull, error) { return r.Repo.Pull(ctx, number) })
}

// PullAfresh asks GitHub however often it is called.
func (r *Repo) PullAfresh(ctx context.Context, number int) (*github.Pull, error) {
	return r.Repo.Pull(ctx, number)
}

// Run returns a workflow run.
func (r *Repo) Run(ctx context.Context, id int64) (*github.Run, error) {
	return once(r, fmt.Sprint("run ", id), func() (*github.Run, error) { return r.Repo.Run(ctx, id) })
}

// Self returns the login that repoward writes as. The one credential that is
// handed out without an identity is a workflow's GITHUB_TOKEN.
func (r *Repo) Self(ctx context.Context) (string, error) {
	login, err := once(r, "self", func() (string, error) { return r.Repo.Self(ctx) })
	return cmp.Or(login, "github-actions[bot]"), err
}
