// Package traffic paces and orders concurrent calls. It counts and waits, and decides nothing.
package traffic

import (
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A caller who is turned away has no rate limit left to hold it back, so its
// refusals are recorded at this pace, and beyond it only counted.
const (
	refusalBurst = 1000
	refusalPace  = 6 * time.Second
	// maxFlooders bounds the counts, since one user can own thousands of uids.
	maxFlooders = 20
	// otherFlooders is the kernel's "no user".
	otherFlooders = 1<<32 - 1
)

// Limiter counts calls in memory; Decide judges the counts.
type Limiter struct {
	mu         sync.Mutex
	principals map[uint32]*counts
	// strangers is shared by all OS users who are not principals.
	strangers  counts
	unrecorded map[uint32]int
	causes     map[string]*cause
	turns      map[string]*turns
}

type counts struct {
	// recent has the times of the last minute's admitted calls, by rate key.
	recent   map[string][]time.Time
	tidied   time.Time
	dayStart time.Time
	logged   int
	refusals *rate.Limiter
}

// of needs l.mu held.
func (l *Limiter) of(uid uint32, listed bool, now time.Time) *counts {
	t := &l.strangers
	if listed {
		if l.principals == nil {
			l.principals = map[uint32]*counts{}
		}
		if l.principals[uid] == nil {
			l.principals[uid] = &counts{}
		}
		t = l.principals[uid]
	}
	if t.recent == nil {
		t.recent, t.refusals = map[string][]time.Time{}, rate.NewLimiter(rate.Every(refusalPace), refusalBurst)
	}
	if now.Sub(t.tidied) >= time.Minute { // remote runs come and go
		t.tidied = now
		maps.DeleteFunc(t.recent, func(_ string, times []time.Time) bool {
			return len(times) == 0 || now.Sub(times[len(times)-1]) >= time.Minute
		})
	}
	if now.Sub(t.dayStart) >= 24*time.Hour {
		t.dayStart, t.logged = now, 0
	}
	return t
}

// Admit counts a principal's call if judge, which is shown the counts so far, lets it in.
func (l *Limiter) Admit(uid uint32, key string, now time.Time, judge func(recentCalls, loggedBytes int) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.of(uid, true, now)
	times := t.recent[key]
	if first := slices.IndexFunc(times, func(at time.Time) bool { return now.Sub(at) < time.Minute }); first >= 0 {
		times = times[first:]
	} else {
		times = nil
	}
	if judge(len(times), t.logged) {
		times = append(times, now)
	}
	t.recent[key] = times
}

// AddLogged counts bytes that a principal has added to the log.
func (l *Limiter) AddLogged(uid uint32, bytes int, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.of(uid, true, now).logged += bytes
}

// MayRecordRefusal reports whether a refusal gets a record of its own, and counts it otherwise.
func (l *Limiter) MayRecordRefusal(uid uint32, listed bool, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.of(uid, listed, now).refusals.AllowN(now, 1) {
		return true
	}
	if l.unrecorded == nil {
		l.unrecorded = map[uint32]int{}
	}
	if !listed && l.unrecorded[uid] == 0 && len(l.unrecorded) >= maxFlooders {
		uid = otherFlooders
	}
	l.unrecorded[uid]++
	return false
}

// TakeUnrecorded returns, by uid, the refusals that were only counted since it was last called.
func (l *Limiter) TakeUnrecorded() map[uint32]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	unrecorded := l.unrecorded
	l.unrecorded = nil
	return unrecorded
}
