package ctl

import (
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/calls"
)

func TestDatesTimesAndAges(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"90m": "03-10 08:30", "7d": "03-03 10:00", "1d12h": "03-08 22:00", "1w": "03-03 10:00", "09:15": "03-10 07:15",
		"2026-03-01 14:30": "03-01 12:30", "2026-03-01T14:30:00": "03-01 12:30", "2026-03-01T14:30:00Z": "03-01 14:30", "2026-03-01T14:30-01:00": "03-01 15:30",
	} {
		if start, end, err := parseMoment(text, now); err != nil || start.UTC().Format("01-02 15:04") != want || !end.Equal(start) {
			t.Errorf("%s: %v to %v, %v; want %s", text, start, end, err, want)
		}
	}
	if start, end, _ := parseMoment("2026-03-09", now); now.Sub(start) != 36*time.Hour || now.Sub(end) != 12*time.Hour {
		t.Errorf("a date is from %v to %v", start, end)
	}
	for _, text := range []string{"soon", "7", "-1h", "2026-02-30", "1dd", "99999999999d"} {
		run(t, "audit", "search", "--since="+text).want(exitUsage, "--since", "not a date")
	}
}

func TestAnAgentsTextStaysInItsField(t *testing.T) {
	var out strings.Builder
	printCall(newPrinter(&out), calls.Call{Tool: hostile, Agent: `x" approver=maya`, Outcome: calls.Denied})
	if got := out.String(); strings.Count(got, "\n") != 1 || strings.Contains(got, "\x1b") || !strings.Contains(got, `agent="x\" approver=maya"`) {
		t.Errorf("printed %q", got)
	}
}
