package ctl

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/replay"
	"github.com/repoward/repoward/pkg/tools"
)

// replayView is followed by the findings, which may be too many to hold.
type replayView struct {
	OK         bool   `json:"ok"`
	PolicyHash string `json:"policy_hash"`
	Records    uint64 `json:"records"`
	Decisions  uint64 `json:"decisions"`
	Unchanged  uint64 `json:"unchanged"`
	Changed    uint64 `json:"changed"`
	Unknown    uint64 `json:"unknown"`
}

type replayFlags struct{ policyFile, dir, keyVariable string }

func (a *app) replayCommand() *cobra.Command {
	var flags replayFlags
	cmd := a.command("replay --policy FILE", "Decide the audit log's calls again under another policy", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			// Findings wait in a nameless file, since none may be shown before the whole log has verified.
			spool, err := os.CreateTemp("", "repoward-replay")
			if err != nil {
				return a.checkFailed(err)
			}
			defer spool.Close()
			if err := os.Remove(spool.Name()); err != nil {
				return a.checkFailed(err)
			}
			view, err := a.replay(ctx, flags, spool)
			if err != nil {
				return a.checkFailed(err)
			}
			if _, err := spool.Seek(0, io.SeekStart); err != nil {
				return a.checkFailed(err)
			}
			if a.asJSON {
				return printReplayJSON(ctx, a.out, view, spool)
			}
			return printReplay(ctx, a.out, view, spool)
		})
	cmd.Flags().Var(nonEmpty{&flags.policyFile}, "policy", "the policy `FILE` to try")
	cmd.Flags().Var(nonEmpty{&flags.dir}, "dir", "read the audit or state folder `DIR`, rather than ask the daemon")
	cmd.Flags().Var(nonEmpty{&flags.keyVariable}, "key-env", "take the log's HMAC key from the variable `VAR`")
	cmd.MarkFlagsOneRequired("policy")
	return cmd
}

// replay counts the log's decisions, and writes the changed and unknown ones to spool as JSON lines.
func (a *app) replay(ctx context.Context, flags replayFlags, spool io.Writer) (replayView, error) {
	p, err := policy.Load(flags.policyFile, tools.Catalog())
	if err != nil {
		return replayView{}, err
	}
	view, replayer, buffered := replayView{OK: true, PolicyHash: p.Hash}, replay.New(p), bufio.NewWriter(spool)
	counts := map[replay.Status]*uint64{replay.Unchanged: &view.Unchanged, replay.Changed: &view.Changed, replay.Unknown: &view.Unknown}
	encoder := json.NewEncoder(buffered)
	progress := a.startProgress("Replaying")
	defer progress.clear()
	err = a.readLog(ctx, flags, func(record audit.Record) error {
		view.Records++
		progress.reached(record.Seq)
		finding, isDecision := replayer.Add(record)
		if !isDecision {
			return ctx.Err()
		}
		view.Decisions++
		if *counts[finding.Status]++; finding.Status == replay.Unchanged {
			return ctx.Err()
		}
		return errors.Join(encoder.Encode(finding), ctx.Err())
	})
	return view, errors.Join(err, buffered.Flush())
}

// readLog visits every record, and fails unless the log verifies. A stopped daemon's own folder is read directly.
func (a *app) readLog(ctx context.Context, flags replayFlags, visit func(audit.Record) error) error {
	dir := cmp.Or(flags.dir, layout.Default().StateDir)
	if flags.dir == "" && flags.keyVariable == "" {
		reached := false
		err := a.online(func(ctx context.Context, admin api.AdminServiceClient, _ []string) error {
			reached = true
			return readThroughDaemon(ctx, admin, visit)
		})(ctx, nil)
		if hasLog, _ := audit.HasRecords(auditFolder(dir)); reached || !hasLog || a.socket != layout.Default().AdminSocket {
			return err
		}
	}
	key, err := auditKey(flags.keyVariable, dir)
	if err == nil {
		_, err = audit.Verify(auditFolder(dir), audit.VerifyOptions{Key: key, Visit: visit})
	}
	return err
}

func readThroughDaemon(ctx context.Context, admin api.AdminServiceClient, visit func(audit.Record) error) error {
	// Auditors may read the log too, but this command is for operators.
	if _, err := admin.Status(ctx, &api.StatusRequest{}); err != nil {
		return err
	}
	stream, err := admin.AuditTail(ctx, &api.AuditTailRequest{Count: math.MaxUint32})
	for err == nil {
		var reply *api.AuditTailResponse
		var record audit.Record
		if reply, err = stream.Recv(); err == nil {
			err = json.Unmarshal(reply.GetLine(), &record)
		}
		if err == nil {
			err = visit(record)
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = admin.AuditVerify(ctx, &api.AuditVerifyRequest{})
	}
	return err
}

// eachFinding decodes the spool into one T after another, until printing fails.
func eachFinding[T any](ctx context.Context, p *printer, spool io.Reader, show func(finding T, last bool)) error {
	for decoder := json.NewDecoder(bufio.NewReader(spool)); decoder.More() && p.failure == nil && ctx.Err() == nil; {
		var finding T
		if err := decoder.Decode(&finding); err != nil {
			return err
		}
		show(finding, !decoder.More())
	}
	return ctx.Err()
}

func printReplayJSON(ctx context.Context, p *printer, v replayView, spool io.Reader) error {
	head, err := indentJSON(v)
	if err != nil {
		return err
	}
	p.write(strings.TrimSuffix(head, "\n}") + ",\n  \"findings\": [\n")
	if err := eachFinding(ctx, p, spool, func(finding json.RawMessage, last bool) {
		if !last {
			finding = append(finding, ',')
		}
		p.jsonLine("    " + string(finding))
	}); err != nil {
		return err
	}
	p.write("  ]\n}\n")
	return nil
}

func printReplay(ctx context.Context, p *printer, v replayView, spool io.Reader) error {
	p.linef("%s: %d unchanged, %d changed, %d unknown", count(v.Decisions, "decision"), v.Unchanged, v.Changed, v.Unknown)
	if v.Unchanged < v.Decisions {
		p.line()
	}
	return eachFinding(ctx, p, spool, func(f replay.Finding, _ bool) {
		now := span{plain, "unknown"}
		if f.New != nil {
			now = verdictSpan(*f.New)
		} else if len(f.Possible) > 0 {
			now.text += " (" + strings.Join(mapSlice(f.Possible, func(v replay.Verdict) string { return verdictSpan(v).text }), ", or ") + ")"
		}
		call := strings.TrimSpace(fmt.Sprintf("seq %d %s %s", f.Seq, f.Tool, f.Repo))
		p.line(span{faint, string(f.Status) + " "}, span{plain, call + ": "}, verdictSpan(f.Old), span{faint, " -> "}, now)
		for _, reason := range f.Reasons {
			p.hang("    ", "      ", span{faint, reason})
		}
	})
}

func verdictSpan(v replay.Verdict) span {
	text := strings.TrimSpace(string(v.Decision) + " " + string(v.Rule))
	if v.Repeat {
		text += " as a repeat"
	}
	return span{decisionStyle(string(v.Decision)), text}
}
