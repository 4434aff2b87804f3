package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/termsafe"
)

// carryOutTime leaves room for a stack of large pushes.
const carryOutTime = 30 * time.Minute

var verdicts = map[string]api.Verdict{"approve": api.Verdict_VERDICT_APPROVE, "deny": api.Verdict_VERDICT_DENY}

func readDecision(r *http.Request) (decision *api.Decision, credential []byte, err error) {
	var in struct {
		ID         string          `json:"id"`
		Digest     string          `json:"digest"`
		Verdict    string          `json:"verdict"`
		FollowUp   string          `json:"follow_up"`
		Reason     string          `json:"reason"`
		Credential json.RawMessage `json:"credential"`
	}
	if err := readJSON(r, &in); err != nil {
		return nil, nil, err
	}
	decision = &api.Decision{Id: in.ID, Digest: in.Digest, Verdict: verdicts[in.Verdict], Reason: in.Reason}
	if decision.GetVerdict() == api.Verdict_VERDICT_UNSPECIFIED {
		return nil, nil, badRequest("The verdict must be approve or deny.")
	}
	if in.FollowUp != "" {
		length, err := time.ParseDuration(in.FollowUp)
		if err != nil || length <= 0 {
			return nil, nil, badRequest("A follow-up must be a length of time, such as 2h.")
		}
		decision.FollowUp = durationpb.New(length)
	}
	return decision, in.Credential, nil
}

func (s *site) beginDecision(w http.ResponseWriter, r *http.Request) error {
	decision, _, err := readDecision(r)
	if err != nil {
		return err
	}
	reply, err := s.backend.BeginDecision(r.Context(), &api.BeginDecisionRequest{Session: s.session(r), Decision: decision})
	if err != nil {
		return err
	}
	s.known.add(s.session(r))
	return sendJSON(w, challenge{Options: reply.GetOptions()})
}

func (s *site) finishDecision(w http.ResponseWriter, r *http.Request) error {
	decision, credential, err := readDecision(r)
	if err != nil {
		return err
	}
	if s.known.has(s.session(r)) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(carryOutTime)) // a server without deadlines needs none
	}
	reply, err := s.backend.FinishDecision(r.Context(), &api.FinishDecisionRequest{Session: s.session(r), Decision: decision, Credential: credential})
	if err != nil {
		return err
	}
	return sendJSON(w, struct {
		Status string   `json:"status"`
		Notes  []string `json:"notes"`
	}{reply.GetOutcome().GetApproval().GetStatus(), notesOn(reply.GetOutcome())})
}

// notesOn returns what came of a decision that the request's own page will not show.
func notesOn(outcome *api.ApproveResponse) []string {
	notes := []string{}
	note := func(format string, args ...any) { notes = append(notes, termsafe.Block(fmt.Sprintf(format, args...))) }
	if outcome.GetApproval().GetStatus() == statusPending {
		note("It was not carried out. %s", outcome.GetResult().GetText())
	}
	for _, ahead := range outcome.GetApproval().GetAhead() {
		note("%s, before it: %s.", stateOf(ahead.GetStatus()).Label, ahead.GetSummary())
	}
	for _, later := range outcome.GetSettled() {
		if later.GetId() != outcome.GetApproval().GetId() {
			note("%s, as a result: %s.", stateOf(later.GetStatus()).Label, later.GetSummary())
		}
	}
	if f := outcome.GetFollowUp(); f != nil {
		note("The agent may carry on with %s for %s.", f.GetBranch(), length(time.Until(f.GetUntil().AsTime())))
	} else if why := outcome.GetWhyNoFollowUp(); why != "" {
		note("There is no follow-up: %s.", why)
	}
	return notes
}
