package origin

import (
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/name"
)

const (
	// distrustFor is how long a tip is taken for untrusted before GitHub is asked again, since it may be merged.
	distrustFor = time.Minute
	// maxTips bounds the memory of tips. Past it, all are forgotten.
	maxTips = 100_000
)

type tipKey struct {
	repo int64
	id   name.SHA
}

// tipMemory has the tips that have been judged: with the zero time if trusted, and otherwise with when that was.
type tipMemory struct {
	mu   sync.Mutex
	tips map[tipKey]time.Time
}

func (r *Resolver) remember(repo int64, id name.SHA, trusted bool) {
	r.judged.mu.Lock()
	defer r.judged.mu.Unlock()
	if r.judged.tips == nil || len(r.judged.tips) >= maxTips {
		r.judged.tips = map[tipKey]time.Time{}
	}
	if at, known := r.judged.tips[tipKey{repo, id}]; trusted {
		r.judged.tips[tipKey{repo, id}] = time.Time{}
	} else if !known || !at.IsZero() {
		r.judged.tips[tipKey{repo, id}] = r.now()
	}
}

func (r *Resolver) recall(repo int64, id name.SHA) (trusted, known bool) {
	r.judged.mu.Lock()
	defer r.judged.mu.Unlock()
	at, known := r.judged.tips[tipKey{repo, id}]
	return known && at.IsZero(), known && (at.IsZero() || r.now().Sub(at) < distrustFor)
}
