package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/layout"
)

const (
	readSamples = 3000
	loadShims   = 32
	loadTime    = 5 * time.Second
)

var auditKey = rand.Text() + rand.Text()

// smallReads are the job's first two steps, repeated on a private repository.
var smallReads = []string{"an issue with 3 comments", "a file of 2 KB"}

func (b *bench) measureReads() {
	p, shim := b.newProject(fakegithub.Private, true), b.shim()
	defer shim.close()
	table := b.report.table("Milliseconds for a small read at 0 ms", "Requests", "Direct, median", "repoward, median", "Direct, p99", "repoward, p99")
	var spent, syncs int
	for i, what := range smallReads {
		read := guarded(shim, p)[i]
		read()
		b.github.ClearRequests()
		read()
		requests := b.github.Requests()
		direct := b.resend(requests)

		var ours, theirs []time.Duration
		syncs += b.countSyncs(func() {
			for range readSamples {
				b.github.ClearRequests()
				ours = append(ours, timed(read))
				for _, request := range b.github.Requests() {
					if request.Status != http.StatusNotModified {
						spent++
					}
				}
				theirs = append(theirs, timed(direct))
			}
		})
		at := func(samples []time.Duration, p int) string { return fmt.Sprintf("%.2f", ms(percentile(samples, p))) }
		table.add(what, fmt.Sprint(len(requests)), at(theirs, 50), at(ours, 50), at(theirs, 99), at(ours, 99))
		b.report.figure("Added to reading "+what+", median", ms(percentile(ours, 50)-percentile(theirs, 50)), "%.2f ms")
		b.report.figure("Added to reading "+what+", p99", ms(percentile(ours, 99)-percentile(theirs, 99)), "%.2f ms")
	}
	reads := float64(readSamples * len(smallReads))
	b.report.figure("Syncs for a read that adds no label", float64(syncs)/reads, "%g")
	b.report.figure(fmt.Sprintf("Quota spent on %g unchanged reads", reads), float64(spent), "%g")
}

// resend returns a function that makes the daemon's own requests, side by side and as conditional as they were.
func (b *bench) resend(requests []fakegithub.Request) func() {
	api := b.goGitHub()
	return func() {
		var group errgroup.Group
		for _, request := range requests {
			req := must(api.NewRequest(request.Method, request.URI, nil))
			req.Header.Set("If-None-Match", request.Header.Get("If-None-Match"))
			group.Go(func() error {
				if resp, err := api.Do(context.Background(), req, nil); resp == nil || resp.StatusCode != http.StatusNotModified {
					return err
				}
				return nil
			})
		}
		check(group.Wait())
	}
}

// countSyncs returns how many records, and changes of the state file, the log shows for calls made one by one.
func (b *bench) countSyncs(calls func()) int {
	count := func() (total int) {
		must(audit.Verify(layout.AuditDir(layout.Below(b.home).StateDir), audit.VerifyOptions{Key: []byte(auditKey), Visit: func(last audit.Record) error {
			total = int(last.Seq + last.State)
			return nil
		}}))
		return total
	}
	before := count()
	calls()
	return count() - before
}

func (b *bench) measureLoad() {
	p := b.newProject(fakegithub.Private, true)
	table := b.report.table("Processor microseconds per read, under load", "Shim", "Daemon", "The fake and the clients")
	shims := b.shims(loadShims)
	defer shims.close()
	processorTimes := func() (times [3]time.Duration) {
		for _, shim := range shims {
			times[0] += processorTime(shim.server.Process.Pid)
		}
		times[1], times[2] = processorTime(b.daemon.Process.Pid), processorTime(os.Getpid())
		return times
	}
	for i, what := range smallReads {
		readFor := func(length time.Duration) int64 {
			var reads atomic.Int64
			b.github.ClearRequests()
			began := time.Now()
			shims.together(func(_ int, shim *client) {
				for read := guarded(shim, p)[i]; time.Since(began) < length; reads.Add(1) {
					read()
				}
			})
			return reads.Load()
		}
		readFor(time.Second) // to warm up
		before, began := processorTimes(), time.Now()
		reads := readFor(loadTime)
		b.report.figure(fmt.Sprintf("Reads of %s from %d shims", what, loadShims), float64(reads)/time.Since(began).Seconds(), "%.0f/s")
		row := []string{what}
		for who, after := range processorTimes() {
			row = append(row, fmt.Sprint((after-before[who]).Microseconds()/reads))
		}
		table.add(row...)
	}
}
