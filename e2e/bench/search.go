package main

import (
	"bytes"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/store"
)

const (
	searchedRecords = 1_000_000
	searchedDays    = 30
	// Each round of a job leaves this many records, of this many calls.
	roundRecords, roundCalls = 50, 46
)

// measureSearch has an installation of its own, so that its log and its memory are no other part's.
func (b *bench) measureSearch() {
	own := newBench(b.home, "")
	defer own.close()
	first := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -searchedDays)
	fillLog(layout.Below(own.home).StateDir, first)
	goCommand(nil, "build", "-buildvcs=false", "-o", own.home, module+"/cmd/repowardctl")
	own.start()

	table := b.report.table(fmt.Sprintf("`audit search` in %d records of %d days", searchedRecords, searchedDays),
		"Calls", "Seconds", "Processor seconds, both programs", "The daemon's peak memory, MB")
	table.add("Before any search", "", "", "", fmt.Sprintf("%.0f", peakMegabytes(own.daemon)))
	search := func(what string, from, days int) {
		var lines lineCounter
		cmd := own.command("repowardctl")
		cmd.Args = append(cmd.Args, "audit", "search",
			"--since", first.AddDate(0, 0, from).Format(time.RFC3339), "--until", first.AddDate(0, 0, from+days).Format(time.RFC3339))
		cmd.Stdout = &lines
		before := processorTime(own.daemon.Process.Pid)
		took := timed(func() { check(cmd.Run()) })
		used := processorTime(own.daemon.Process.Pid) - before + cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		want := searchedRecords / roundRecords * roundCalls * days / searchedDays
		expect(int(lines) > want*95/100 && int(lines) < want*105/100, "the search found %d calls, want about %d", lines, want)
		table.add(what, fmt.Sprint(lines), fmt.Sprintf("%.2f", took.Seconds()),
			fmt.Sprintf("%.2f", used.Seconds()), fmt.Sprintf("%.0f", peakMegabytes(own.daemon)))
	}
	search("One day", searchedDays/2, 1)
	search("Five days", 0, 5)
}

type lineCounter int

func (n *lineCounter) Write(p []byte) (int, error) {
	*n += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// fillLog makes a state directory whose records are spread evenly over the days from first.
func fillLog(stateDir string, first time.Time) {
	const writers, step = 250, searchedDays * 24 * time.Hour / searchedRecords
	check(os.MkdirAll(stateDir, 0o700))
	check(store.Create(layout.StateFile(stateDir)))
	var written, rounds atomic.Int64
	log := must(audit.Open(audit.Options{Dir: layout.AuditDir(stateDir), Key: []byte(auditKey), Now: func() time.Time {
		return first.Add(time.Duration(written.Load()) * step)
	}}))
	var group errgroup.Group
	for range writers { // many, so that they share each sync
		group.Go(func() (err error) {
			defer catch(&err)
			for round := rounds.Add(1); round <= searchedRecords/roundRecords; round = rounds.Add(1) {
				appendRound(round, func(r audit.Record) uint64 {
					defer written.Add(1)
					return must(log.Append(r)).Seq
				})
			}
			return nil
		})
	}
	check(group.Wait())
	check(log.Close())
}

// appendRound records a held comment, reads, an allowed comment, and the approval of the first.
func appendRound(round int64, add func(audit.Record) uint64) {
	record := func(phase audit.Phase, tool, decision, approval string) audit.Record {
		return audit.Record{
			Phase: phase, Principal: "agent", Agent: "bench", Tool: tool, Repo: "acme/web", Decision: decision, Approval: approval, Policy: fmt.Sprintf("%064d", 0),
			Args: fmt.Appendf(nil, `{"repo":"acme/web","number":%d}`, round),
			Input: fmt.Appendf(nil, `{"request":{"uid":1000,"tool":%q,"repo":"acme/web"},"facts":{"recent_calls":12,"logged_bytes":40000,"labels":{},`+
				`"repo":{"id":1001,"visibility":"public","default_branch":"main"}},"stage":"full","decision":%q,"page_bytes":1200}`, tool, decision),
		}
	}
	send := func(approval string) {
		outcome := record(audit.PhaseOutcome, "github_comment", "allow", approval)
		outcome.Intent, outcome.Input = add(record(audit.PhaseIntent, "github_comment", "allow", approval)), nil
		outcome.Result = fmt.Appendf(nil, `{"url":"https://github.com/acme/web/issues/%d#issuecomment-1"}`, round)
		add(outcome)
	}
	approval := fmt.Sprintf("apr_%012d", round)
	add(record(audit.PhaseDecision, "github_comment", "approval_required", approval))
	for range roundCalls - 2 {
		add(record(audit.PhaseDecision, "github_get_issue", "allow", ""))
	}
	send("")
	add(audit.Record{Phase: audit.PhaseOperator, Tool: audit.ActionApprove, Decision: "allow", Operator: "maya", Approval: approval})
	send(approval)
}
