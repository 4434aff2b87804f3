// Package origin finds out who is behind the text of a result: what GitHub says of
// its authors and commits, and whether repoward wrote it. The policy judges that.
package origin

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/store"
)

// Looking up an author spends quota that all agents share. Whoever is not looked up is untrusted.
const (
	lookupsAtOnce = 8
	maxLookups    = 200
)

// Resolver completes origins. Its methods are safe for concurrent use.
type Resolver struct {
	ledger *ledger.Ledger
	cache  *gitcache.Cache
	now    func() time.Time
	judged tipMemory
	// visited has a *visit for each repository that has been read while it had tainted commits or branches.
	visited sync.Map
	// forPush has the *Refs that git was last shown before a push, by repository.
	forPush sync.Map
}

// NewResolver returns a Resolver that takes provenance from the ledger.
func NewResolver(l *ledger.Ledger, cache *gitcache.Cache, now func() time.Time) *Resolver {
	return &Resolver{ledger: l, cache: cache, now: now}
}

// RepoFacts asks GitHub for a repository's visibility, once for each handle.
func RepoFacts(ctx context.Context, repo *github.Repo) (policy.RepoFacts, error) {
	info, err := repo.Info(ctx)
	return policy.RepoFacts{ID: info.ID, Visibility: policy.Visibility(info.Visibility), DefaultBranch: info.DefaultBranch}, err
}

// Resolve completes origins with provenance, and with whatever GitHub can add in
// their favour. It stops looking up authors once it has found enough outsiders.
func (r *Resolver) Resolve(ctx context.Context, p *policy.Policy, repo *github.Repo, origins []policy.Origin, enough int) error {
	if !p.OwnsRepo(repo.Name()) {
		return nil
	}
	t, err := r.loadTaint(ctx, repo)
	if err == nil {
		err = t.addProvenance(ctx, p, origins)
	}
	if err == nil {
		lookUpAuthors(ctx, repo, origins, enough, func(o policy.Origin) bool {
			if o.Kind == policy.FromLog {
				return o.OwnJob && !p.IsOwnCI(o)
			}
			return o.Provenance == "" && !p.TrustsAuthor(o.Author)
		})
	}
	return err
}

// lookUpAuthors asks for the permission of authors who look like outsiders,
// because GitHub gives concealed members a stranger's association.
func lookUpAuthors(ctx context.Context, repo *github.Repo, origins []policy.Origin, enough int, inDoubt func(policy.Origin) bool) {
	var logins []string
	for _, origin := range origins {
		if login := origin.Author.Login; login != "" && inDoubt(origin) && len(logins) < maxLookups && !slices.Contains(logins, login) {
			logins = append(logins, login)
		}
	}
	// The first batch is small, since it may show that GitHub will not answer at all.
	for size := flow.NamedSources; len(logins) > 0 && enough > 0; size = lookupsAtOnce {
		batch := logins[:min(size, len(logins))]
		logins = logins[len(batch):]
		permissions, errs := make([]string, len(batch)), make([]error, len(batch))
		var asking sync.WaitGroup
		for i, login := range batch {
			asking.Go(func() { permissions[i], errs[i] = repo.PermissionOf(ctx, login) }) // an unknown author is untrusted
		}
		asking.Wait()
		for i := range origins {
			if at := slices.Index(batch, origins[i].Author.Login); at >= 0 {
				if origins[i].Author.Permission = policy.Permission(permissions[at]); inDoubt(origins[i]) {
					enough--
				}
			}
		}
		if !slices.Contains(errs, nil) {
			return
		}
	}
}

// AuthoredFor returns a function that counts those of a repository's commits that repoward sent for an OS user.
func (r *Resolver) AuthoredFor(uid uint32) func(repo int64, commits []name.SHA) (int, error) {
	return func(repo int64, commits []name.SHA) (n int, err error) {
		err = r.ledger.View(func(tx *store.Tx) {
			n = len(slices.DeleteFunc(slices.Clone(commits), func(commit name.SHA) bool {
				by, found := store.AuthorshipOf(tx, repo, commit)
				return !found || by.UID != uid
			}))
		})
		return n, err
	}
}
