package traffic

import (
	"time"

	"golang.org/x/time/rate"
)

// Anyone on the network can be refused, so those refusals are recorded at this pace.
// Each cause has its own, so that a flood of nonsense hides no replay.
const (
	causeBurst = 30
	causePace  = 10 * time.Second
)

type cause struct {
	records    *rate.Limiter
	unrecorded int
}

// MayRecordCause reports whether a remote caller's refusal gets a record of its own, and counts it otherwise.
// The names must come from a fixed set.
func (l *Limiter) MayRecordCause(name string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.causes == nil {
		l.causes = map[string]*cause{}
	}
	if l.causes[name] == nil {
		l.causes[name] = &cause{records: rate.NewLimiter(rate.Every(causePace), causeBurst)}
	}
	if l.causes[name].records.AllowN(now, 1) {
		return true
	}
	l.causes[name].unrecorded++
	return false
}

// TakeUnrecordedCauses returns, by cause, the refusals that were only counted since it was last called.
func (l *Limiter) TakeUnrecordedCauses() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	unrecorded := map[string]int{}
	for name, c := range l.causes {
		if c.unrecorded > 0 {
			unrecorded[name], c.unrecorded = c.unrecorded, 0
		}
	}
	return unrecorded
}
