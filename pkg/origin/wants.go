package origin

import (
	"context"
	"errors"
	"slices"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/gitwire"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// Wanted is what is known of the objects that git asks for.
type Wanted struct {
	// Distrusted are those that are no trusted tip. It is empty if trusted branches and tags reach them all.
	Distrusted []name.SHA
	// Taint is set if tainted branches reach the rest. Its By is only ever the asker.
	Taint flow.Taint
}

// Wants finds the least tainted of a repository's branches and tags that together reach all of ids.
func (r *Resolver) Wants(ctx context.Context, p *policy.Policy, repo *github.Repo, ids []name.SHA, asker flow.Writer) (Wanted, error) {
	facts, err := RepoFacts(ctx, repo)
	if err != nil || !p.OwnsRepo(repo.Name()) {
		return Wanted{Distrusted: ids}, err
	}
	isTrusted := func(id name.SHA) bool { trusted, _ := r.recall(facts.ID, id); return trusted }
	if ids = slices.DeleteFunc(slices.Clone(ids), isTrusted); len(ids) == 0 {
		return Wanted{}, nil
	}
	listing, err := r.ListRefs(ctx, p, repo, gitwire.Tags)
	if err != nil {
		return Wanted{}, err
	}
	trusted, err := listing.Trusted(ctx, listing.All)
	if ids = slices.DeleteFunc(ids, isTrusted); err != nil || len(ids) == 0 {
		return Wanted{}, err
	}
	if _, known := r.recall(facts.ID, ids[0]); !known {
		if reached, err := listing.reach(ctx, gitwire.IDs(trusted), ids); err != nil || reached {
			return Wanted{}, err
		}
	}
	taint, err := listing.taintReaching(ctx, trusted, ids, asker)
	return Wanted{ids, taint}, err
}

func (l *Refs) isTip(id name.SHA) bool {
	return slices.ContainsFunc(l.All, func(ref gitwire.Ref) bool { return ref.ID == id })
}

// taintReaching returns the zero Taint unless branches that are limited, or else the asker's own, reach all of ids.
func (l *Refs) taintReaching(ctx context.Context, trusted []gitwire.Ref, ids []name.SHA, asker flow.Writer) (flow.Taint, error) {
	others := slices.DeleteFunc(slices.Clone(l.All), func(ref gitwire.Ref) bool { return ref.Branch().IsZero() || slices.Contains(trusted, ref) })
	if len(others) == 0 {
		return flow.Taint{}, nil
	}
	tainted, err := l.taintedAmong(ctx, gitwire.IDs(others))
	if err != nil {
		return flow.Taint{}, err
	}
	for _, most := range []flow.Taint{{Level: flow.Limited, By: asker}, {Level: flow.Limited}, {Level: flow.Untrusted, By: asker}} {
		var tips []name.SHA
		for _, ref := range others {
			if tainted[ref.ID].And(l.t.markOf(ref.Branch())).And(most) == most {
				tips = append(tips, ref.ID)
			}
		}
		rest := slices.DeleteFunc(slices.Clone(ids), func(id name.SHA) bool { return slices.Contains(tips, id) })
		if len(rest) == 0 {
			return most, nil
		} else if len(tips) == 0 || l.isTip(rest[0]) {
			continue
		}
		if reached, err := l.reach(ctx, append(tips, gitwire.IDs(trusted)...), rest); err != nil || reached {
			return most, err
		}
	}
	return flow.Taint{}, nil
}

func (l *Refs) reach(ctx context.Context, tips, ids []name.SHA) (bool, error) {
	cached, err := l.t.cache.Repo(ctx, l.t.facts.ID, l.t.repo, tips)
	if errors.Is(err, gitcache.ErrTooLarge) { // what is not known is untrusted
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer cached.Close()
	return cached.Reaches(ctx, tips, ids)
}
