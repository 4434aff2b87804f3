package main

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
)

const (
	latency = 50 * time.Millisecond
	// How often the job is run, each time in a new repository.
	slowJobs, fastJobs = 7, 31
)

// contender is one way of doing the job.
type contender struct {
	name     string
	replaces bool
	// prepare is not timed.
	prepare func(project) steps
}

// timing has a figure for each step, and then for the job.
type timing struct {
	times  [len(steps{}) + 1]time.Duration
	rounds [len(steps{}) + 1]int
}

const whole = len(steps{})

func (b *bench) measureJob() {
	shim, api := b.shim(), b.goGitHub()
	defer shim.close()
	cold := func(p project) steps { return guarded(shim, p) }
	warm := func(p project) steps {
		shim.call("github_get_file", args{"repo": p.Name(), "path": "README.md"}, "# Shop")
		return guarded(shim, p)
	}
	ours := []contender{
		{"tree cached, 10 new files", false, warm},
		{"tree cached, 10 replaced", true, warm},
		{"cold, 10 new files", false, cold},
		{"cold, 10 replaced", true, cold},
	}
	contenders := append([]contender{{"go-github, plain", true, func(p project) steps { return plain(api, p) }}}, ours...)
	if b.compare != "" {
		server := b.githubServer()
		defer server.close()
		contenders = slices.Insert(contenders, 0, contender{"github-mcp-server", true, func(p project) steps { return unguarded(server, p) }})
	}
	fast, slow := b.timeJobs(contenders, 0, fastJobs), b.timeJobs(contenders, latency, slowJobs)

	columns, comparisons := slices.Concat(stepNames[:], []string{"Job"}), contenders[:len(contenders)-len(ours)]
	for _, c := range comparisons {
		columns = append(columns, "Against "+c.name)
	}
	table := b.report.table("Milliseconds at 50 ms a request (round trips)", append(columns, "Job at 0 ms")...)
	for i, c := range contenders {
		row := []string{c.name}
		for step, took := range slow[i].times {
			row = append(row, fmt.Sprintf("%.0f (%d)", ms(took), slow[i].rounds[step]))
		}
		for other := range comparisons {
			row = append(row, fmt.Sprintf("%.2f", ms(slow[i].times[whole])/ms(slow[other].times[whole])))
		}
		table.add(append(row, fmt.Sprintf("%.1f", ms(fast[i].times[whole])))...)
	}
}

// timeJobs returns each contender's medians. They take turns, so that a busy moment slows all alike.
func (b *bench) timeJobs(contenders []contender, delay time.Duration, times int) []timing {
	samples := make([][]timing, len(contenders))
	for range times {
		for i, c := range contenders {
			p := b.newProject(fakegithub.Public, c.replaces)
			samples[i] = append(samples[i], b.timeJob(c.prepare(p), delay))
			p.checkDone()
			p.Delete()
			b.github.ClearRequests()
		}
	}
	medians := make([]timing, len(contenders))
	for i := range contenders {
		for step := range whole + 1 {
			var took []time.Duration
			var rounds []int
			for _, sample := range samples[i] {
				took, rounds = append(took, sample.times[step]), append(rounds, sample.rounds[step])
			}
			medians[i].times[step], medians[i].rounds[step] = percentile(took, 50), percentile(rounds, 50)
		}
	}
	return medians
}

func (b *bench) timeJob(job steps, delay time.Duration) (t timing) {
	var counter roundCounter
	b.github.Configure(func(o *fakegithub.Options) {
		if o.Latency = delay; delay > 0 {
			o.Observe = counter.observe
		}
	})
	defer b.github.Configure(func(o *fakegithub.Options) { o.Latency, o.Observe = 0, nil })
	for i, step := range job {
		t.times[i], t.rounds[i] = timed(step), counter.take()
		t.times[whole] += t.times[i]
		t.rounds[whole] += t.rounds[i]
	}
	return t
}

// roundCounter counts the longest chain of requests in which each was sent after the answer to the one before.
type roundCounter struct {
	mu     sync.Mutex
	rounds int
	began  time.Time
}

func (c *roundCounter) observe(fakegithub.Request, fakegithub.Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now(); now.Sub(c.began) >= latency {
		c.rounds, c.began = c.rounds+1, now
	}
}

func (c *roundCounter) take() (rounds int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	rounds, c.rounds = c.rounds, 0
	return rounds
}
