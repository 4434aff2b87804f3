package guard

import (
	"context"
	"slices"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/state"
)

// rereadRemotes is how soon a workspace is labelled for a remote that has stopped being public.
const rereadRemotes = 10 * time.Minute

// remotesRead is when a workspace's remotes were last counted as read.
type remotesRead struct {
	remotes []checkout.Remote
	writer  flow.Writer
	policy  string
	at      time.Time
}

// readRemotes labels a workspace for the repositories whose files its agent has on disk.
func (c *call) readRemotes(ctx context.Context, remotes []checkout.Remote) error {
	if c.caller.Workspace == "" || len(remotes) == 0 {
		return nil
	}
	labels, writer := c.loadScope()
	now := remotesRead{remotes, writer, c.rules.Hash, c.g.now()}
	if value, found := c.g.remotes.Load(c.caller.Scope()); found {
		last := value.(remotesRead)
		hasNew := slices.ContainsFunc(remotes, func(remote checkout.Remote) bool { return !slices.Contains(last.remotes, remote) })
		if !hasNew && last.writer == writer && last.policy == now.policy && now.at.Sub(last.at) < rereadRemotes {
			return nil
		}
	}
	start, err := launch.Remotes(ctx, c.rules.Policy, c.g.github, remotes)
	if err != nil {
		return err
	}
	gained := c.rules.LabelsAt(start).From("workspace", now.at.UTC())
	if _, grew := labels.Join(gained); grew {
		record := &audit.Record{
			Phase: audit.PhaseSystem, Rule: audit.EventWorkspace, UID: &c.caller.UID, Principal: c.caller.Principal, Policy: c.rules.Hash,
			Args: audit.JSON(c.caller), Input: audit.JSON(start), Result: audit.JSON(gained),
		}
		shown := ledger.Shown{Caller: c.caller, Labels: gained}
		for _, source := range gained.Untrusted { // a stranger's remote is new from outside
			shown.Outside = append(shown.Outside, ledger.OutsideText{Digest: source.String()})
		}
		if _, err := c.g.commit(ledger.Entry{Subject: state.Subject{Scope: c.caller.Scope()}, Shown: shown, Record: record}); err != nil {
			return err
		}
	}
	c.g.remotes.Store(c.caller.Scope(), now)
	return nil
}
