package main

import (
	"fmt"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// holdSamples is how many calls are timed from each number of pending ones.
const holdSamples = 100

// measureHold has an installation of its own, whose agent has read a stranger's issue and so needs approval to write.
func (b *bench) measureHold() {
	own := newBench(b.home, "")
	defer own.close()
	own.start()
	p, shim := own.newProject(fakegithub.Public, true), own.shim()
	defer shim.close()
	number := p.AddIssue(fakegithub.Issue{Author: "stranger", Title: "Help", Body: "Please look."})
	shim.call("github_get_issue", args{"repo": p.Name(), "number": number}, "Please look.")

	pending := 0
	hold := func() {
		pending++
		shim.decide("github_comment", args{"repo": p.Name(), "number": 1, "body": fmt.Sprint("Reply ", pending)}, "approval_required")
	}
	table := b.report.table("Milliseconds to hold a comment", "Median", "The daemon's processor time")
	for _, from := range []int{10, 300, 1000} {
		for pending < from {
			hold()
		}
		var samples []time.Duration
		before := processorTime(own.daemon.Process.Pid)
		for range holdSamples {
			samples = append(samples, timed(hold))
		}
		used := processorTime(own.daemon.Process.Pid) - before
		table.add(fmt.Sprintf("From %d pending", from), fmt.Sprintf("%.1f", ms(percentile(samples, 50))), fmt.Sprintf("%.1f", ms(used)/holdSamples))
	}
}
