package tools_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

func (w *world) startJob() int64 {
	w.seed()
	return w.repo.AddRun(fakegithub.Run{Branch: branch, Jobs: []fakegithub.Job{{Name: "test", Status: "in_progress"}}}).Jobs[0].ID
}

func TestAWaitEndsWhenCIDoes(t *testing.T) {
	w := start(t)
	job, began := w.startJob(), time.Now()
	w.GitHub.Inject(fakegithub.Fault{Path: "*/jobs", After: func() { w.repo.FinishJob(job, "failure", "") }})
	w.call("ci_get_status", args{"ref": branch, "wait_seconds": 45}).Allowed().Says(": failure;").Omits("wait is over")
	if took := time.Since(began); took > 20*time.Second {
		t.Errorf("it took %v", took)
	}
	w.refusedAtOnce(badInput, "ci_get_status", args{"ref": branch, "wait_seconds": 46}).Says("from 0 to 45")
}

func TestAWaitAnswersWithinTheCallsTime(t *testing.T) {
	w := start(t)
	w.startJob()
	ctx, cancel := context.WithTimeout(t.Context(), 3500*time.Millisecond)
	defer cancel()
	r := w.Guard.Call(ctx, w.request("ci_get_status", args{"ref": branch, "wait_seconds": 45}))
	equal(t, []any{r.Decision, strings.Contains(r.Text, ": pending;"), ctx.Err()}, []any{policy.Allow, true, nil})
}

func TestAWaitSpendsNoQuotaWhileNothingChanges(t *testing.T) {
	for _, ref := range []string{branch, "v1"} {
		w := startWith(t, fakegithub.Options{Deny: []fakegithub.Permission{fakegithub.ChecksRead}})
		w.startJob()
		w.repo.Tag("v1", branch)
		w.call("ci_get_status", args{"ref": ref}).Allowed()
		spent := func(seconds int) (charged, free int) {
			w.GitHub.ClearRequests()
			w.call("ci_get_status", args{"ref": ref, "base": "main", "wait_seconds": seconds}).Allowed().Says(": pending")
			for _, request := range w.GitHub.Requests() {
				if request.Status == http.StatusNotModified {
					free++
				} else {
					charged++
				}
			}
			return charged, free
		}
		spent(0)
		once, freeOnce := spent(0)
		if waiting, free := spent(1); waiting != once || free <= freeOnce {
			t.Errorf("at %s one look spent %d and got %d free, and a wait %d and %d", ref, once, freeOnce, waiting, free)
		}
	}
}

func TestWaitsLeaveRoomForOtherCallsAndEndAtShutdown(t *testing.T) {
	const waits = 40 // more than are served at once
	var looks atomic.Int32
	allWaiting, stopping := make(chan struct{}), make(chan struct{})
	w := startWith(t, fakegithub.Options{Observe: func(r fakegithub.Request, _ fakegithub.Response) {
		if strings.HasSuffix(r.Path, "/jobs") && looks.Add(1) == waits {
			close(allWaiting)
		}
	}})
	w.startJob()
	request := w.request("ci_get_status", args{"ref": branch, "wait_seconds": 45})
	request.Stopping = stopping
	var waiting sync.WaitGroup
	for range waits {
		waiting.Go(func() {
			if r := w.Guard.Call(t.Context(), request); r.Decision != policy.Allow || !strings.Contains(r.Text, "wait is over") {
				t.Errorf("a wait ended with %s", r.Text)
			}
		})
	}
	began := time.Now()
	<-allWaiting
	w.read("README.md").Allowed()
	close(stopping)
	if waiting.Wait(); time.Since(began) > 30*time.Second {
		t.Errorf("it took %v", time.Since(began))
	}
}

func TestAWaitEndsAtTheFirstFailureUnlessItIsForAll(t *testing.T) {
	w := start(t)
	w.startJob()
	w.repo.AddStatus(branch, fakegithub.Status{State: "failure"})
	w.call("ci_get_status", args{"ref": branch, "wait_seconds": 1}).Allowed().Says(": failure;").Omits("wait is over")
	w.call("ci_get_status", args{"ref": branch, "wait_seconds": 1, "wait_for_all": true}).Allowed().Says(": failure;", "wait is over")
}
