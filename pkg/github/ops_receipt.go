package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeReceipt is the probe of Receipt.
const ProbeReceipt state.ProbeKind = "receipt"

func init() { finders[ProbeReceipt] = finder{find: findReceipt} }

// ReceiptContext names the commit status that is a receipt.
const ReceiptContext = "repoward/receipt"

// ReceiptPermissions are all that posting a receipt, or looking for one, needs. No tool's token has them.
var ReceiptPermissions = []Permission{StatusesWrite}

// maxStatusChars is the longest description that GitHub takes for a commit status.
const maxStatusChars = 140

// Receipt sets the commit status repoward/receipt. It is the guard's own write, with no word of the agent's.
type Receipt struct {
	SHA         name.SHA
	Description string
}

// Footprint implements effect.Write.
func (Receipt) Footprint() effect.Footprint { return effect.Footprint{} }

// Marked implements effect.Write.
func (op Receipt) Marked(flow.Level) effect.Write { return op }

func (op Receipt) stage(_ context.Context, r *Repo) (staged, error) {
	if len([]rune(op.Description)) > maxStatusChars {
		return staged{}, Errorf(Rejected, "The receipt is longer than the %d characters that GitHub allows.", maxStatusChars)
	}
	return staged{state.Probe{Kind: ProbeReceipt, SHA: op.SHA, Digest: TextDigest(op.Description)}, func(ctx context.Context) (state.Landed, error) {
		body := map[string]string{"state": "success", "context": ReceiptContext, "description": op.Description}
		_, _, err := do[noReply](ctx, r, request{what: "the receipt", method: http.MethodPost, path: r.path("statuses", op.SHA.String()), body: body})
		return state.Landed{SHA: op.SHA}, err
	}}, nil
}

func findReceipt(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	statuses, err := r.Statuses(ctx, p.SHA)
	found := slices.ContainsFunc(statuses.Items, func(s *Status) bool {
		return s.Context == ReceiptContext && TextDigest(s.Description) == p.Digest
	})
	return Sighting{state.Landed{SHA: p.SHA}, found, found}, err
}

// NewReceipt words the receipt for a write whose outcome has the record lastSeq.
func NewReceipt(commit name.SHA, policyHash string, entry state.Write, tally state.Tally, lastSeq uint64) Receipt {
	first := entry.Intent
	if tally.FirstSeq != 0 {
		first = min(first, tally.FirstSeq)
	}
	text := fmt.Sprintf("policy %.12s, audit %d-%d", policyHash, first, lastSeq)
	if entry.Public { // the counts would show an outsider how the attempt went
		return Receipt{commit, text}
	}
	yesNo := map[bool]string{true: "yes", false: "no"}
	return Receipt{commit, text + fmt.Sprintf(", %d denied, %d escalated, private: %s, untrusted: %s",
		tally.Denied, tally.Escalated, yesNo[entry.Labels.IsPrivate()], yesNo[entry.Labels.IsUntrusted()])}
}
