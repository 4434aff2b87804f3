package calls

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
)

func hour(n int) time.Time { return time.Date(2026, 3, 1, n, 0, 0, 0, time.UTC) }

// fixture is a log with about three records to a segment, and a clock that the test sets.
type fixture struct {
	*testing.T
	log *audit.Log
	dir string
	now time.Time
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, dir: t.TempDir()}
	f.open()
	t.Cleanup(func() { f.must(f.log.Close()) })
	return f
}

func (f *fixture) open() {
	var err error
	f.log, err = audit.Open(audit.Options{Dir: f.dir, SegmentBytes: 900, Now: func() time.Time { return f.now }})
	f.must(err)
}

func (f *fixture) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

// add appends the record that has these JSON fields.
func (f *fixture) add(at int, fields string) {
	record := audit.Record{Phase: audit.PhaseDecision, Decision: "allow"}
	f.must(json.Unmarshal([]byte("{"+fields+"}"), &record))
	f.now = hour(at)
	_, err := f.log.Append(record)
	f.must(err)
}

func (f *fixture) reads(hours ...int) {
	for _, at := range hours {
		f.add(at, fmt.Sprintf(`"tool":"read%d"`, at))
	}
}

func (f *fixture) search(q Query) (found []string, err error) {
	err = Search(f.Context(), f.log, q, func(page []*Call) error {
		for _, c := range page {
			found = append(found, strings.Join(strings.Fields(fmt.Sprintln(c.Tool, c.Outcome, c.Approver, c.Via, c.URL)), " "))
		}
		return nil
	})
	return found, err
}

func (f *fixture) want(q Query, want ...string) {
	f.Helper()
	if found, err := f.search(q); err != nil || !slices.Equal(found, want) {
		f.Errorf("%+v found %q, %v; want %q", q, found, err, want)
	}
}

func (f *fixture) damage(old, with string) {
	files, err := filepath.Glob(filepath.Join(f.dir, "*.jsonl"))
	f.must(err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		f.must(err)
		f.must(os.WriteFile(file, bytes.ReplaceAll(data, []byte(old), []byte(with)), 0o600))
	}
}

func TestACallsRecordsJoinAlsoAfterTheEndOfTheSearch(t *testing.T) {
	f := newFixture(t)
	for _, id := range []string{"a", "b", "c", "d", "e", "f"} {
		f.add(1, fmt.Sprintf(`"tool":%q,"decision":"approval_required","approval":"apr_%[1]s","input":{"decision":"approval_required"}`, id))
	}
	f.add(1, `"tool":"lost","phase":"intent"`)
	f.add(1, `"tool":"lost","phase":"outcome","intent":7,"decision":"error","rule":"github.outcome_unknown"`)
	f.reads(2, 3, 4, 5, 6, 7, 8, 9, 10)
	f.add(11, `"tool":"wait_for_approval","decision":"approval_required","approval":"apr_a","input":{"decision":"allow"}`)
	f.add(11, `"tool":"lost","phase":"outcome","intent":7,"result":{"url":"found"}`)
	f.add(11, `"tool":"approve","phase":"operator","operator":"maya","approval":"apr_a"`)
	f.add(11, `"phase":"intent","approval":"apr_a","input":{"decision":"allow","resumed":true,"facts":{"approved":true}}`)
	f.add(11, `"phase":"outcome","approval":"apr_a","intent":21,"result":{"url":"link"}`)
	f.add(11, `"tool":"a","decision":"replayed","approval":"apr_a"`)
	f.add(11, `"tool":"deny","phase":"operator","operator":"omar","approval":"apr_b"`)
	f.add(11, `"phase":"system","rule":"approvals.void","decided_by":"omar","approval":"apr_c"`)
	f.add(11, `"phase":"system","rule":"approvals.expired","approval":"apr_d"`)
	f.add(11, `"tool":"approve","phase":"operator","operator":"maya","approval":"apr_e"`)
	f.add(11, `"decision":"deny","rule":"approvals.stale","approval":"apr_e","input":{"resumed":true,"facts":{"approved":true}}`)
	f.add(11, `"tool":"approve","phase":"operator","operator":"mallory","decision":"deny","approval":"apr_f"`)

	held := []string{"a done maya link", "b denied omar", "c void omar stack", "d expired", "e stale maya", "f pending"}
	f.want(Query{Until: hour(2)}, append(held, "lost done found")...)
	f.want(Query{Decision: "held"}, held...)
	f.want(Query{Decision: "Approved"}, held[0], held[4])
	f.want(Query{Decision: "deny"}, held[1])
	f.want(Query{Since: hour(11)})
}

func TestFilters(t *testing.T) {
	f := newFixture(t)
	f.add(1, `"tool":"one","principal":"bot","agent":"x","run":"run_abc","repo":"acme/web"`)
	f.add(1, `"tool":"two","principal":"ci","agent":"y","repo":"other/web"`)
	f.add(1, `"tool":"receipt","phase":"intent","principal":"bot","repo":"acme/web"`)
	for _, q := range []Query{{Principal: "bot"}, {Agent: "x"}, {Run: "run_a"}, {Repo: "ACME/web"}, {Repo: "acme/*"}, {Tool: "one"}} {
		f.want(q, "one done")
	}
	f.want(Query{Tool: "receipt"}, "receipt unknown")
	for want, q := range map[string]Query{"choose from done, denied": {Decision: "yes"}, "owner/name": {Repo: "web"}, "not before": {Since: hour(2), Until: hour(1)}} {
		if _, err := f.search(q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", q, err, want)
		}
	}
}

func TestNoCallIsMissedAfterTheClockSteppedBack(t *testing.T) {
	for _, restart := range []bool{false, true} {
		f := newFixture(t)
		if f.reads(1, 500); restart {
			f.must(f.log.Close())
			f.open()
		}
		f.reads(2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 1, 2)
		f.want(Query{Since: hour(500)}, "read500 done")
		f.want(Query{Until: hour(2)}, "read1 done", "read1 done")
	}
}

func TestDamageIsReportedWhereASearchReads(t *testing.T) {
	f := newFixture(t)
	f.reads(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
	f.damage(`"read2"`, `"edit2"`)
	found, err := f.search(Query{Until: hour(4)})
	if !errors.Is(err, audit.ErrDamaged) || !strings.Contains(err.Error(), "seq 2") || !slices.Equal(found, []string{"read1 done", "read3 done"}) {
		t.Errorf("found %q, %v", found, err)
	}
	f.want(Query{Since: hour(15)}, "read15 done") // which shows that it seeks

	f.must(os.Remove(filepath.Join(f.dir, fmt.Sprintf("%020d.jsonl", 10))))
	if _, err := f.search(Query{Since: hour(10)}); !errors.Is(err, audit.ErrDamaged) || !strings.Contains(err.Error(), "(seq 10)") {
		t.Errorf("with a segment missing: %v", err)
	}
}
