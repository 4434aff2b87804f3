// Package model_test plays random histories against a real daemon, over its
// sockets, and holds what the fake GitHub received and what the agent was shown
// to a small model of the guarantees. The model shares no code with the guard.
//
//	go test ./e2e/model -v                               # the same histories every time
//	go test ./e2e/model -v -rapid.seed=0                 # new ones
//	REPOWARD_LONG=1 go test ./e2e/model -v -timeout 2h   # at least 100,000 calls
package model_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/repoward/repoward/pkg/tools"
)

const longCalls = 100_000

func TestModel(t *testing.T) {
	long := os.Getenv("REPOWARD_LONG") == "1"
	setDefault(t, "rapid.steps", "80")
	setDefault(t, "rapid.nofailfile", "true") // the seed is enough
	// No history loses power, so syncing to a disk proves nothing here.
	if info, err := os.Stat("/dev/shm"); err == nil && info.IsDir() {
		t.Setenv("TMPDIR", "/dev/shm")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	chosen := isGiven("rapid.seed") || isGiven("rapid.checks") || testing.Short()

	seen := &tally{decisions: counts{}, rules: counts{}, succeeded: counts{}, events: counts{}}
	play := func(round, histories int) {
		setDefault(t, "rapid.seed", strconv.Itoa(1+round*1_000_000))
		setDefault(t, "rapid.checks", strconv.Itoa(histories))
		rapid.Check(t, func(rt *rapid.T) {
			rolls := history.Draw(rt, "history")
			w := newWorld(t, rt, seen, rolls[0].dice())
			for _, roll := range rolls[1:] {
				w.step(roll.dice())
			}
			w.verifyLog()
		})
	}
	play(0, either(long, 1000, 24))
	// Any change to the tools changes the histories, and luck alone must not fail them.
	for round := 1; round <= 3 && !chosen && len(seen.lacks(long)) > 0; round++ {
		play(round, either(long, 100, 24))
	}
	t.Logf("%d calls\nby decision: %s\nby rule: %s\nsuccesses: %s\nevents: %s", seen.calls, seen.decisions, seen.rules, seen.succeeded, seen.events)
	if lacks := seen.lacks(long); len(lacks) > 0 && !chosen {
		t.Error(strings.Join(lacks, "\n"))
	}
}

func isGiven(name string) (given bool) {
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

// setDefault sets a flag unless the command line has.
func setDefault(t *testing.T, name, value string) {
	if isGiven(name) {
		return
	}
	if err := flag.Lookup(name).Value.Set(value); err != nil {
		t.Fatal(err)
	}
}

// roll seeds all the choices of one step. Shrinking has time for only a few
// hundred replays, and this way spends them on dropping whole steps.
type roll [2]uint64

// history is a roll for the first policy, and one for each step.
var history = rapid.Custom(func(t *rapid.T) (rolls []roll) {
	add := func(t *rapid.T) {
		rolls = append(rolls, roll{rapid.Uint64().Draw(t, "high"), rapid.Uint64().Draw(t, "low")})
	}
	add(t)
	t.Repeat(map[string]func(*rapid.T){"step": add})
	return rolls
})

type dice struct{ *rand.Rand }

func (r roll) dice() dice { return dice{rand.New(rand.NewPCG(r[0], r[1]))} }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// pick returns one of from, or the zero value if there is none.
func pick[T any](d dice, from ...T) (picked T) {
	if n := d.Uint32(); len(from) > 0 {
		picked = from[n%uint32(len(from))]
	}
	return picked
}

// pickRecent is pick, mostly among the last few.
func pickRecent[T any](d dice, from []T) T {
	if d.chance(75) {
		from = from[max(len(from)-3, 0):]
	}
	return pick(d, from...)
}

// tally is what happened over all histories.
type tally struct {
	calls                               int
	decisions, rules, succeeded, events counts
}

// lacks says what the histories have failed to put to the test.
func (t *tally) lacks(long bool) (lacks []string) {
	if long && t.calls < longCalls {
		lacks = append(lacks, fmt.Sprintf("only %d calls were made, of %d; is -timeout too short?", t.calls, longCalls))
	}
	for _, tool := range tools.All() {
		if t.succeeded[tool.Name] == 0 {
			lacks = append(lacks, tool.Name+" never succeeded; does each of its arguments have a pool in arguments_test.go?")
		}
		if dataArguments[tool.Name] != nil && t.events[dataOf(tool.Name)] == 0 {
			lacks = append(lacks, tool.Name+" never returned data")
		}
	}
	for _, event := range neededEvents {
		if t.events[event] == 0 {
			lacks = append(lacks, "no history had this, so a check had nothing to judge: "+event)
		}
	}
	return lacks
}

type counts map[string]int

func (c counts) String() string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, fmt.Sprintf("%s %d", key, c[key]))
	}
	return strings.Join(parts, ", ")
}
