package origin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/gitwire"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/store"
)

// Which of a repository's refs git may list and fetch without setting the untrusted label.

// Refs is one listing of a repository's refs.
type Refs struct {
	// All has HEAD, every branch, and what else was asked for.
	All []gitwire.Ref

	t      *taint
	policy *policy.Policy
}

// ListRefs asks GitHub for HEAD, the branches, and the refs with any of these prefixes.
func (r *Resolver) ListRefs(ctx context.Context, p *policy.Policy, repo *github.Repo, prefixes ...string) (refs *Refs, err error) {
	refs = &Refs{policy: p}
	if refs.All, err = repo.ListRefs(ctx, append([]string{"HEAD", gitwire.Branches}, prefixes...)); err != nil {
		return nil, err
	}
	// After the listing, since a branch is marked before it is written.
	refs.t, err = r.loadTaint(ctx, repo)
	return refs, err
}

// KeepForPush lets the push that follows this listing go by it, as git itself does. That saves a round
// trip. If the branch moves in between, GitHub refuses the push.
func (l *Refs) KeepForPush() {
	const keepFor = 5 * time.Second
	l.t.forPush.Store(l.t.repo.Name(), l)
	time.AfterFunc(keepFor, func() { l.t.forPush.CompareAndDelete(l.t.repo.Name(), l) })
}

// ListForPush returns the listing that was kept for a push, or else a new one.
func (r *Resolver) ListForPush(ctx context.Context, p *policy.Policy, repo *github.Repo) (*Refs, error) {
	if kept, found := r.forPush.LoadAndDelete(repo.Name()); found && kept.(*Refs).policy == p {
		return kept.(*Refs), nil
	}
	return r.ListRefs(ctx, p, repo, gitwire.Tags)
}

// Repo returns the repository that was listed.
func (l *Refs) Repo() policy.RepoFacts { return l.t.facts }

// Head returns a branch's tip, or zero if there is no such branch.
func (l *Refs) Head(branch name.Branch) name.SHA {
	if i := slices.IndexFunc(l.All, func(ref gitwire.Ref) bool { return ref.Name == gitwire.Branches+branch.String() }); i >= 0 {
		return l.All[i].ID
	}
	return name.SHA{}
}

// LevelOfName returns that of the scope which chose a ref's name.
func (l *Refs) LevelOfName(ref gitwire.Ref) flow.Level {
	if mark := l.t.branches[ref.Branch()]; mark.Named {
		return mark.Name.Flow().Level
	}
	return flow.Trusted
}

// IsNamedByAnother reports whether a fully untrusted scope other than writer chose a ref's name.
func (l *Refs) IsNamedByAnother(ref gitwire.Ref, writer flow.Writer) bool {
	return l.LevelOfName(ref) == flow.Untrusted && l.t.branches[ref.Branch()].Name.By != writer
}

// TipWriter returns the scope for which repoward sent a ref's commit, if it did.
func (l *Refs) TipWriter(ref gitwire.Ref) (by flow.Writer, err error) {
	err = l.t.ledger.View(func(tx *store.Tx) {
		authorship, _ := store.AuthorshipOf(tx, l.t.facts.ID, ref.ID)
		by = authorship.By
	})
	return by, err
}

// Trusted returns those of refs that are tags, or branches that nothing written for an untrusted scope is on.
func (l *Refs) Trusted(ctx context.Context, refs []gitwire.Ref) (trusted []gitwire.Ref, err error) {
	t, isTrusted := l.t, map[string]bool{}
	if !l.policy.OwnsRepo(t.repo.Name()) { // all of a stranger's repository is untrusted, so only pull requests are left out
		return slices.DeleteFunc(slices.Clone(refs), func(ref gitwire.Ref) bool {
			return ref.Name != "HEAD" && !strings.HasPrefix(ref.Name, gitwire.Branches) && !strings.HasPrefix(ref.Name, gitwire.Tags)
		}), nil
	}
	var unknown []gitwire.Ref
	for _, ref := range refs {
		branch := ref.Branch()
		_, marked := t.branches[branch]
		switch clean, known := t.recall(t.facts.ID, ref.ID); {
		// Only a merge reaches these branches, and merging ends the taint.
		case ref.Name == "HEAD" || strings.HasPrefix(ref.Name, gitwire.Tags) || branch == t.facts.DefaultBranch || !branch.IsZero() && l.policy.Branches.Protected.Match(branch):
			isTrusted[ref.Name] = true
		case marked || !strings.HasPrefix(ref.Name, gitwire.Branches):
		case known:
			isTrusted[ref.Name] = clean
		default:
			unknown = append(unknown, ref)
		}
	}
	if len(unknown) > 0 {
		tainted, err := l.taintedAmong(ctx, gitwire.IDs(unknown))
		if err != nil {
			return nil, err
		}
		for _, ref := range unknown {
			if isTrusted[ref.Name] = tainted[ref.ID].Level == flow.Trusted; !isTrusted[ref.Name] {
				t.remember(t.facts.ID, ref.ID, false)
			}
		}
	}
	for _, ref := range refs {
		if isTrusted[ref.Name] {
			trusted = append(trusted, ref)
			t.remember(t.facts.ID, ref.ID, true)
			t.remember(t.facts.ID, cmp.Or(ref.Peeled, ref.ID), true)
		} else if strings.HasPrefix(ref.Name, "refs/pull/") && !slices.ContainsFunc(l.All, func(other gitwire.Ref) bool { return other.ID == ref.ID && !other.Branch().IsZero() }) {
			t.remember(t.facts.ID, ref.ID, false) // which spares fetching a fork's head a look at the cache
		}
	}
	return trusted, nil
}

// taintedAmong returns the taint that each tip has from its ancestors outside the default branch.
func (l *Refs) taintedAmong(ctx context.Context, tips []name.SHA) (map[name.SHA]flow.Taint, error) {
	t, tainted := l.t, map[name.SHA]flow.Taint{}
	unmerged, err := t.cache.Unmerged(ctx, t.repo, l.Head(t.facts.DefaultBranch), tips)
	if errors.Is(err, gitcache.ErrTooLarge) { // what is not known is untrusted
		for _, tip := range tips {
			tainted[tip] = flow.Taint{Level: flow.Untrusted}
		}
		return tainted, nil
	} else if err != nil {
		return nil, err
	}
	for branch, mark := range t.branches { // a person may have squashed one, which leaves neither ids nor trailers
		if _, isUnmerged := unmerged[l.Head(branch)]; isUnmerged && mark.HasCommit() {
			tainted[l.Head(branch)] = tainted[l.Head(branch)].And(mark.Flow())
		}
	}
	children := map[name.SHA][]name.SHA{}
	err = t.ledger.View(func(tx *store.Tx) {
		for id, commit := range unmerged {
			if own := store.TaintOfCommit(tx, t.facts.ID, id, commit.Message); own.Level != flow.Trusted {
				tainted[id] = tainted[id].And(own)
			}
			for _, parent := range commit.Parents {
				children[parent] = append(children[parent], id)
			}
		}
	})
	for changed := slices.Collect(maps.Keys(tainted)); len(changed) > 0; changed = changed[1:] {
		for _, child := range children[changed[0]] {
			if worse := tainted[child].And(tainted[changed[0]]); worse != tainted[child] {
				tainted[child], changed = worse, append(changed, child)
			}
		}
	}
	return tainted, err
}
