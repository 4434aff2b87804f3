package joblog

import (
	"strings"
	"testing"
)

func TestWholeKeepsTheLastLinesThatFitAndSaysSo(t *testing.T) {
	const log = "2026-01-02T03:04:05Z first\n\x1b[31msecond\x1b[0m\nthird\n"
	for room, want := range map[int]string{100: "first\nsecond\nthird\n", 15: "second\nthird\n"} {
		whole, cut, err := Whole(strings.NewReader(log), room, scanner)
		if err != nil || whole.Text != want || cut != (room == 15) {
			t.Errorf("in %d bytes: %q, cut %v, %v", room, whole.Text, cut, err)
		}
	}
}
