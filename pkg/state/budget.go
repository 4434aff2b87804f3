package state

import (
	"fmt"
	"maps"
	"time"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/policy"
)

// Budget is what a scope has written, or had held.
type Budget struct {
	// Total is a run's writes.
	Total int `json:"total,omitzero"`
	// Recent is a principal's writes in the last hour, by Unix second.
	Recent map[int64]int `json:"recent,omitempty"`
	// Unattended is what a run has drawn from its allowance on its trigger, and Threads on others.
	Unattended Drawn               `json:"unattended,omitempty"`
	Threads    map[ThreadKey]Drawn `json:"threads,omitempty"`
}

// Drawn counts the answers on one thread.
type Drawn map[effect.AnswerKind]int

// ThreadKey names an issue or pull request.
type ThreadKey string

// ThreadIn returns the key of a thread in the repository with this id.
func ThreadIn(repo int64, number int) ThreadKey { return ThreadKey(fmt.Sprintf("%d#%d", repo, number)) }

// Writes returns how many writes count against limits.max_writes.
func (b Budget) Writes(now time.Time) int {
	writes := b.Total
	for second, n := range b.Recent {
		if isRecent(second, now) {
			writes += n
		}
	}
	return writes
}

func isRecent(second int64, now time.Time) bool { return second >= now.Add(-time.Hour).Unix() }

// charge counts one write. Like draw, it leaves the maps of earlier copies alone.
func (b *Budget) charge(caller Caller, now time.Time) {
	if caller.Run != "" {
		b.Total++
		return
	}
	recent := map[int64]int{now.Unix(): 1}
	for second, n := range b.Recent {
		if isRecent(second, now) {
			recent[second] += n
		}
	}
	b.Recent = recent
}

// draw takes a write's answer from the unattended allowance, or with n of -1 gives it back.
func (b *Budget) draw(w Write, n int) {
	if w.Drew == "" {
		return
	} else if w.DrewOn == "" {
		b.Unattended = b.Unattended.plus(w.Drew, n)
		return
	}
	threads := map[ThreadKey]Drawn{}
	maps.Copy(threads, b.Threads)
	if threads[w.DrewOn] = threads[w.DrewOn].plus(w.Drew, n); len(threads[w.DrewOn]) == 0 {
		delete(threads, w.DrewOn)
	}
	b.Threads = threads
}

func (d Drawn) plus(kind effect.AnswerKind, n int) Drawn {
	sum := Drawn{}
	maps.Copy(sum, d)
	if sum[kind] += n; sum[kind] <= 0 {
		delete(sum, kind)
	}
	return sum
}

// Usage returns how much of its limits a scope has used.
func (b Budget) Usage(pending int, now time.Time) policy.Usage {
	return policy.Usage{
		Writes: b.Writes(now), Pending: pending, Threads: len(b.Threads),
		Comments: b.Unattended[effect.AnswerComment], Reviews: b.Unattended[effect.AnswerReview],
	}
}

// On returns what a run has done on a thread that is not its trigger.
func (b Budget) On(thread ThreadKey, read bool) policy.ThreadUsage {
	drawn := b.Threads[thread]
	return policy.ThreadUsage{Read: read, Comments: drawn[effect.AnswerComment], Reviews: drawn[effect.AnswerReview], Labels: drawn[effect.AnswerLabels]}
}
