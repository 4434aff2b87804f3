package traffic

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestOwnersWaitOnlyForThemselves(t *testing.T) {
	var l Limiter
	first, _ := l.TakeTurn(t.Context(), "busy", 1)
	other, err := l.TakeTurn(t.Context(), "other", 1)
	if err != nil {
		t.Fatal(err)
	}
	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := l.TakeTurn(brief, "busy", 1); !errors.Is(err, ErrBusy) {
		t.Errorf("a second turn got %v", err)
	}
	first()
	if other(); len(l.turns) > 0 {
		t.Errorf("owners with no call are remembered: %v", l.turns)
	}
}

func TestOldCountsAreForgotten(t *testing.T) {
	var l Limiter
	now, admit := time.Now(), func(int, int) bool { return true }
	l.Admit(1, "ended/tool", now, admit)
	l.Admit(1, "live/tool", now.Add(50*time.Second), admit)
	l.Admit(1, "live/tool", now.Add(70*time.Second), func(recent, _ int) bool {
		if recent != 1 || len(l.principals[1].recent) != 1 {
			t.Errorf("%d recent calls, among %v", recent, l.principals[1].recent)
		}
		return true
	})
}
