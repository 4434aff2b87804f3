package passkey

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
)

// Anyone who reaches the page can be refused, so refusals are recorded at this pace, and beyond it only counted.
// Each cause has its own, so that a flood of nonsense hides no replay. What is valid is never slowed.
const (
	refusalBurst = 30
	refusalPace  = 10 * time.Second
)

// Errors that callers can tell apart with errors.Is.
var (
	ErrOff     = errors.New("the approval page is off, since the policy has no gateway.url")
	ErrTooMany = errors.New("too many attempts have been refused; try again in a minute")
)

// Cause is the rule of a refusal's record.
type Cause string

// The causes.
const (
	SignedOut         Cause = "passkey.signed_out"
	ForeignOrigin     Cause = "passkey.foreign_origin"
	BadCredential     Cause = "passkey.invalid"
	UnusableKey       Cause = "passkey.unusable"
	BadChallenge      Cause = "passkey.challenge"
	Replayed          Cause = "passkey.replayed"
	Copied            Cause = "passkey.counter"
	UnknownInvitation Cause = "passkey.invitation_unknown"
	UsedInvitation    Cause = "passkey.invitation_used"
	ExpiredInvitation Cause = "passkey.invitation_expired"
)

// Refusal is an error that is the caller's doing.
type Refusal struct {
	Cause   Cause
	message string
}

func (r Refusal) Error() string { return r.message }

func refuse(cause Cause, format string, args ...any) error {
	return Refusal{cause, fmt.Sprintf(format, args...)}
}

type refusals struct {
	mu      sync.Mutex
	byCause map[Cause]*pace
}

type pace struct {
	*rate.Limiter
	unrecorded int
}

func (r *refusals) mayRecord(cause Cause, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byCause[cause] == nil {
		r.byCause[cause] = &pace{Limiter: rate.NewLimiter(rate.Every(refusalPace), refusalBurst)}
	}
	if r.byCause[cause].AllowN(now, 1) {
		return true
	}
	r.byCause[cause].unrecorded++
	return false
}

// refused returns the error for the caller, after completing and committing the record of an attempt if that is a Refusal.
func (s *Service) refused(attempt *audit.Record, err error) error {
	refusal, ok := errors.AsType[Refusal](err)
	if !ok {
		return err
	}
	if !s.refusals.mayRecord(refusal.Cause, s.now()) {
		return fmt.Errorf("%w (%w)", ErrTooMany, err)
	}
	attempt.Decision, attempt.Rule, attempt.Detail = string(policy.Deny), string(refusal.Cause), refusal.message
	_ = s.guard.CommitKeys(attempt, ledger.KeyChange{}) // nothing depends on it
	return err
}

// ReportOrigin records that the gateway refused a request from another site.
func (s *Service) ReportOrigin(via guard.Operator, origin string) {
	_ = s.refused(via.Did(audit.ActionPage), refuse(ForeignOrigin, "the gateway refused a request from the origin %.100q", origin)) // it has been answered
}

// RecordFloods records how many refusals got no record of their own.
func (s *Service) RecordFloods() {
	s.refusals.mu.Lock()
	defer s.refusals.mu.Unlock()
	for cause, pace := range s.refusals.byCause {
		if n := pace.unrecorded; n > 0 {
			pace.unrecorded = 0
			_ = s.guard.CommitKeys(&audit.Record{ // nothing depends on it
				Phase: audit.PhaseSystem, Rule: audit.EventFlood,
				Result: fmt.Appendf(nil, `{"refused":%d}`, n), Detail: fmt.Sprintf("%d further requests to the page were refused: %s", n, cause),
			}, ledger.KeyChange{})
		}
	}
}
