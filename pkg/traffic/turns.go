package traffic

import "context"

// turns is kept for as long as it has callers, served or waiting.
type turns struct {
	taken   chan struct{}
	callers int
}

// TakeTurn waits until fewer than most of an owner's calls are being served.
func (l *Limiter) TakeTurn(ctx context.Context, owner string, most int) (release func(), err error) {
	l.mu.Lock()
	if l.turns == nil {
		l.turns = map[string]*turns{}
	}
	t := l.turns[owner]
	if t == nil {
		t = &turns{taken: make(chan struct{}, most)}
		l.turns[owner] = t
	}
	t.callers++
	l.mu.Unlock()
	leave := func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if t.callers--; t.callers == 0 {
			delete(l.turns, owner)
		}
	}
	select {
	case t.taken <- struct{}{}:
		return func() { <-t.taken; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, ErrBusy
	}
}
