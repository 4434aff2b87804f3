package github

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/repoward/repoward/pkg/name"
)

// memory is all that a Client keeps from one call to the next. None of it can
// go stale: a reply is used only once GitHub has confirmed it, an object never
// changes, a guess only says what to ask for first, and a write what to ask for again.
type memory struct {
	replies cache[keptReply]
	written written

	folders cache[[]treeEntry]
	blobs   cache[string]
	commits cache[Commit]
	// changes has pages of large pull requests' files, by head.
	changes cache[Page[ChangedFile]]

	defaultBranch cache[name.Branch]
	// lastTree is the tree that a ref last led to.
	lastTree    cache[name.SHA]
	missingRefs cache[struct{}]
	// truncated is when GitHub last cut a repository's recursive listing short.
	truncated cache[time.Time]
}

// newMemory allots 56 MiB. The folders of 100,000 files take about 13.
func newMemory() *memory {
	const mib = 1 << 20
	m := &memory{}
	m.replies.budget, m.folders.budget, m.blobs.budget, m.commits.budget = 12*mib, 20*mib, 10*mib, mib
	m.changes.budget = 12 * mib
	m.defaultBranch.budget, m.lastTree.budget, m.missingRefs.budget, m.truncated.budget = mib/4, mib/4, mib/4, mib/4
	return m
}

// cache holds values for each repository, and drops the least recently used to stay within its budget of bytes.
type cache[V any] struct {
	// fetching has, by cacheKey, a channel that is closed once that item's fetch has ended.
	fetching sync.Map

	mu           sync.Mutex
	budget, used int
	items        map[cacheKey]*list.Element
	recency      list.List // of cached[V], latest first
}

type cacheKey struct {
	repo name.Repo
	item string
}

type cached[V any] struct {
	key   cacheKey
	value V
	bytes int
	// repoID is that of the handle which fetched the value, and may not have
	// learned it yet. Until it has, the value belongs to no repository.
	repoID *atomic.Int64
}

// cachedOverhead is about what the cache's own structures take for each value.
const cachedOverhead = 256

func (c *cache[V]) put(r *Repo, item string, value V, bytes int) {
	entry := cached[V]{cacheKey{r.name, item}, value, cachedOverhead + len(item) + bytes, r.id}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.remove(entry.key); entry.bytes > c.budget {
		return
	}
	for c.used+entry.bytes > c.budget {
		c.remove(c.recency.Back().Value.(cached[V]).key)
	}
	if c.items == nil {
		c.items = map[cacheKey]*list.Element{}
	}
	c.items[entry.key] = c.recency.PushFront(entry)
	c.used += entry.bytes
}

func (c *cache[V]) drop(r *Repo, item string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(cacheKey{r.name, item})
}

// remove needs c.mu held.
func (c *cache[V]) remove(key cacheKey) {
	if element := c.items[key]; element != nil {
		c.used -= c.recency.Remove(element).(cached[V]).bytes
		delete(c.items, key)
	}
}

// guess does not wait for Info, so what it finds may be of an earlier repository of this name.
func (c *cache[V]) guess(r *Repo, item string) (entry cached[V], found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.items[cacheKey{r.name, item}]
	if element == nil {
		return entry, false
	}
	kept := element.Value.(cached[V])
	if then, now := kept.repoID.Load(), r.id.Load(); then == 0 || now != 0 && now != then {
		return entry, false
	}
	c.recency.MoveToFront(element)
	return kept, true
}

func (c *cache[V]) has(r *Repo, item string) bool {
	_, found := c.guess(r, item)
	return found
}

// isOf reports whether the value came from the repository that has the name in this call.
func (e cached[V]) isOf(ctx context.Context, r *Repo) (bool, error) {
	info, err := r.Info(ctx)
	return err == nil && info.ID == e.repoID.Load(), err
}

// object returns a git object from the cache, or else from fetch, which must
// also put it there. The id must come from one of this call's answers: the
// cache does not know whether GitHub would still serve it.
func (c *cache[V]) object(ctx context.Context, r *Repo, sha name.SHA, fetch func() (V, error)) (V, error) {
	return c.unchanging(ctx, r, sha.String(), func() bool { return r.readsContents(ctx) }, fetch)
}

// unchanging is object for any item that names one value for good. mayRead says whether the handle could fetch it.
func (c *cache[V]) unchanging(ctx context.Context, r *Repo, item string, mayRead func() bool, fetch func() (V, error)) (value V, err error) {
	look := func() (settled bool) {
		entry, found := c.guess(r, item)
		if found {
			found, err = entry.isOf(ctx, r)
		}
		if found = found && mayRead(); found {
			value = entry.value
		}
		return found || err != nil
	}
	if look() {
		return value, err
	}
	fetched := c.takeTurn(ctx, r, item, func() {
		if !look() {
			value, err = fetch()
		}
	})
	if fetched || look() {
		return value, err
	}
	return fetch()
}

// takeTurn runs fetch, unless another call is already fetching the item. Then
// it waits for that one and returns false. Only the cache passes between the
// two, so neither gets the other's error or the use of its token.
func (c *cache[V]) takeTurn(ctx context.Context, r *Repo, item string, fetch func()) (ran bool) {
	key, done := cacheKey{r.name, item}, make(chan struct{})
	if other, taken := c.fetching.LoadOrStore(key, done); taken {
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
		}
		return false
	}
	defer close(done)
	defer c.fetching.Delete(key)
	fetch()
	_, _ = r.Info(ctx) // which makes what was fetched this repository's
	return true
}
