package reliability

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// killer returns kill -9 for the present daemon, for use from any goroutine.
func (s *site) killer() func() {
	daemon := s.daemon
	return func() { daemon.Signal(syscall.SIGKILL) }
}

// recover starts a daemon in place of one that was killed.
func (s *site) recover() {
	s.t.Helper()
	s.daemon.Wait().Exits(-1)
	s.start()
}

// outcome is the last outcome in the log.
func outcome(records []audit.Record) (last audit.Record) {
	for _, r := range records {
		if r.Phase == audit.PhaseOutcome {
			last = r
		}
	}
	return last
}

func (a attempt) crashAt(hook func(*fakegithub.Fault)) {
	a.t.Helper()
	fault := a.fault()
	hook(&fault)
	a.GitHub.Inject(fault)
	a.try()
	a.daemon.Wait().Exits(-1)
	var open []state.ProbeKind
	a.editState(func(tx *store.Tx) {
		for _, entry := range store.Writes.Scan(tx, "") {
			if entry.Result == nil && entry.Probe != nil {
				open = append(open, entry.Probe.Kind)
			}
		}
	})
	if !slices.Equal(open, []state.ProbeKind{a.kind}) {
		a.t.Fatalf("the journal has open writes of the kinds %v, want %s", open, a.kind)
	}
	a.start()
}

func TestCrashAfterAWriteLanded(t *testing.T) {
	for _, w := range writes {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			s := w.scene(t)
			s.start()
			a := s.prepare(w, false)
			a.crashAt(func(f *fakegithub.Fault) { f.After = a.killer() })
			// Nobody repeats the call: the daemon finds out for itself.
			if got := outcome(a.awaitOutcomes()); got.Decision != "allow" && w.name != "propose/commit" && w.name != "propose/executable" {
				t.Errorf("the outcome is %s %s", got.Decision, got.Rule)
			}
			a.finish()
			a.wantOnce()
		})
	}
}

// The daemon that comes back has, as an App, only new tokens, and GitHub's reads do not show the write yet.
func TestCrashAfterAWriteLandedUnseen(t *testing.T) {
	for _, w := range writes {
		if w.kind == receiptWrite.kind || w.kind == github.ProbeResolved { // no call waits for the one, and the fake's threads do not lag
			continue
		}
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			app := rand.N(2) == 0
			t.Logf("as an App: %t", app)
			s := sceneAt(newSiteOn(t, fakegithub.Options{App: app}, w.policy()...))
			s.start()
			a := s.prepare(w, false)
			s.GitHub.SetLag(fakegithub.Lag{For: time.Hour})
			a.crashAt(func(f *fakegithub.Fault) {
				kill := a.killer()
				f.After = func() { kill(); s.GitHub.SetPermissionLag(1) }
			})
			if w.isPush() { // git's own list of refs does not lag
				a.try().Allowed().Says("Everything up-to-date")
			} else {
				a.try().Is(policy.Failed, policy.Rule(github.OutcomeUnknown)).Says("not visible yet")
			}
			requests := s.GitHub.Requests()
			stale := slices.ContainsFunc(requests, func(r fakegithub.Request) bool { return r.Stale })
			refused := slices.ContainsFunc(requests, func(r fakegithub.Request) bool { return r.Status == http.StatusForbidden })
			if !stale && !w.isPush() || refused != app {
				t.Errorf("a stale read: %t; a 403 for a new token: %t", stale, refused)
			}
			s.GitHub.SetLag(fakegithub.Lag{})
			s.GitHub.SetPermissionLag(0)
			if a.finish(); w.isPush() { // git makes no call that would settle it, and this spares the wait for the next sweep
				a.skipLandingTime()
			}
			a.wantOnce()
		})
	}
}

func TestCrashBeforeAWriteLanded(t *testing.T) {
	for _, w := range writes {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			s := w.scene(t)
			s.start()
			a := s.prepare(w, false)
			a.crashAt(func(f *fakegithub.Fault) { f.Before, f.Drop = a.killer(), true })
			if sent := len(a.GitHub.Writes()); w.kind != receiptWrite.kind {
				result := a.try().Is(policy.Failed, policy.Rule(github.OutcomeUnknown))
				if _, err := a.approve(result.ApprovalID); err == nil || len(a.GitHub.Writes()) > sent {
					t.Fatalf("it was sent again while it could still land: %v", a.GitHub.Writes())
				}
			}
			a.skipLandingTime()
			if got := outcome(a.awaitOutcomes()); got.Rule != string(github.Unavailable) || a.served() > 0 {
				t.Errorf("the outcome is %s %s, after %v", got.Decision, got.Rule, a.GitHub.Writes())
			}
			a.finish()
			a.wantOnce()
		})
	}
}
