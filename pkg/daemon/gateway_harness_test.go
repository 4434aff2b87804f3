package daemon

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/passkey/passkeytest"
)

// pageURL is only ever compared, and never dialled.
const pageURL = "http://localhost:8443"

const (
	pageRepos     = `repos: {allow: ["acme/*"]}`
	pageGateway   = "gateway: {url: '" + pageURL + "'}"
	pageApprovers = "approvers: {maya: {}, noor: {repos: [acme/web, acme/wiki]}, omar: {repos: [acme/other]}}"
)

// relay is a daemon, with the test in the gateway's place.
type relay struct {
	*host
	api.GatewayServiceClient
	daemon *Daemon
	keys   api.PasskeyServiceClient
	// ahead is how far the clock of invitations, challenges and sessions has been put forward.
	ahead atomic.Int64
}

func newRelay(t *testing.T) *relay {
	r := &relay{host: newHost(t, fakegithub.Options{}, pageRepos, pageGateway, pageApprovers)}
	r.passkeyClock = func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }
	r.connect()
	return r
}

func (r *relay) connect() {
	r.daemon = r.start()
	conn := r.dial(r.AdminSocket)
	r.GatewayServiceClient, r.keys = api.NewGatewayServiceClient(conn), api.NewPasskeyServiceClient(conn)
}

func (r *relay) advance(d time.Duration) { r.ahead.Add(int64(d)) }

func (r *relay) usePolicy(lines ...string) {
	r.Helper()
	r.writePolicy(append(lines, pageRepos)...)
	r.must(r.reload())
}

func (r *relay) invite(name string) (secret string) {
	r.Helper()
	reply, err := r.keys.InviteApprover(r.Context(), &api.InviteApproverRequest{Approver: name})
	r.must(err)
	secret, found := strings.CutPrefix(reply.GetUrl(), pageURL+"/enrol#")
	if !found {
		r.Fatalf("the link is %s", reply.GetUrl())
	}
	return secret
}

// person is an approver with a device, and a session.
type person struct {
	*passkeytest.Device
	r            *relay
	session, key string
}

func (r *relay) stranger() *person { return &person{Device: passkeytest.New(r.T, pageURL), r: r} }

func (r *relay) enrolled(name string) *person {
	r.Helper()
	p := r.stranger()
	r.must(p.enrol(r.invite(name)))
	keys := r.listKeys()
	p.key = keys[len(keys)-1].GetId()
	return p
}

func (r *relay) listKeys() []*api.Passkey {
	r.Helper()
	reply, err := r.keys.ListPasskeys(r.Context(), &api.ListPasskeysRequest{})
	r.must(err)
	return reply.GetPasskeys()
}

func (p *person) enrol(secret string) error {
	begun, err := p.r.BeginEnrolment(p.r.Context(), &api.BeginEnrolmentRequest{Invitation: secret})
	if err != nil {
		return err
	}
	return p.finishEnrolment(secret, p.Create(begun.GetOptions()))
}

func (p *person) finishEnrolment(secret string, credential []byte) error {
	reply, err := p.r.FinishEnrolment(p.r.Context(), &api.FinishEnrolmentRequest{Invitation: secret, Credential: credential})
	p.session = reply.GetSession().GetToken()
	return err
}

func (p *person) signInAssertion() []byte {
	p.r.Helper()
	begun, err := p.r.BeginSignIn(p.r.Context(), &api.BeginSignInRequest{})
	p.r.must(err)
	return p.Get(begun.GetOptions())
}

func (p *person) signInWith(credential []byte) error {
	reply, err := p.r.FinishSignIn(p.r.Context(), &api.FinishSignInRequest{Credential: credential})
	if err == nil {
		p.session = reply.GetSession().GetToken()
	}
	return err
}

func (p *person) signIn() error { return p.signInWith(p.signInAssertion()) }

func (p *person) get(id string) (*api.GetHeldResponse, error) {
	return p.r.GetHeld(p.r.Context(), &api.GetHeldRequest{Session: p.session, Id: id})
}

func (p *person) list(history bool) (ids []string, err error) {
	reply, err := p.r.ListHeld(p.r.Context(), &api.ListHeldRequest{Session: p.session, History: history})
	for _, held := range reply.GetApprovals() {
		ids = append(ids, held.GetId())
	}
	return ids, err
}

// approval looks at a call, and returns the decision to approve what was shown.
func (p *person) approval(id string) *api.Decision {
	p.r.Helper()
	shown, err := p.get(id)
	p.r.must(err)
	return &api.Decision{Id: id, Digest: shown.GetDigest(), Verdict: api.Verdict_VERDICT_APPROVE}
}

func (p *person) denial(id, reason string) *api.Decision {
	decision := p.approval(id)
	decision.Verdict, decision.Reason = api.Verdict_VERDICT_DENY, reason
	return decision
}

func (p *person) begin(d *api.Decision) ([]byte, error) {
	begun, err := p.r.BeginDecision(p.r.Context(), &api.BeginDecisionRequest{Session: p.session, Decision: d})
	return begun.GetOptions(), err
}

func (p *person) options(d *api.Decision) []byte {
	p.r.Helper()
	options, err := p.begin(d)
	p.r.must(err)
	return options
}

func (p *person) sign(d *api.Decision) []byte { return p.Get(p.options(d)) }

func (p *person) finish(d *api.Decision, credential []byte) error {
	_, err := p.r.FinishDecision(p.r.Context(), &api.FinishDecisionRequest{Session: p.session, Decision: d, Credential: credential})
	return err
}

func (p *person) decide(d *api.Decision) *api.ApproveResponse {
	p.r.Helper()
	reply, err := p.r.FinishDecision(p.r.Context(), &api.FinishDecisionRequest{Session: p.session, Decision: d, Credential: p.sign(d)})
	p.r.must(err)
	return reply.GetOutcome()
}

func (r *relay) wantCode(err error, want codes.Code) {
	r.Helper()
	if status.Code(err) != want {
		r.Errorf("got %v, want %s", err, want)
	}
}

func (r *relay) wantWrites(n int) {
	r.Helper()
	if writes := r.gh.Writes(); len(writes) != n {
		r.Errorf("GitHub received %v, want %d writes", writes, n)
	}
}

func (r *relay) logText() string {
	r.Helper()
	segments, err := filepath.Glob(filepath.Join(layout.AuditDir(r.StateDir), "*.jsonl"))
	r.must(err)
	text, err := os.ReadFile(segments[0])
	r.must(err)
	return string(text)
}

func (r *relay) records(keep func(audit.Record) bool) (records []audit.Record) {
	r.Helper()
	for line := range strings.Lines(r.logText()) {
		var record audit.Record
		if r.must(json.Unmarshal([]byte(line), &record)); keep(record) {
			records = append(records, record)
		}
	}
	return records
}

// wantRefusals checks the rules of all the refusals that the page has caused.
func (r *relay) wantRefusals(want ...string) {
	r.Helper()
	var got []string
	for _, record := range r.records(func(record audit.Record) bool {
		return record.Decision == "deny" && record.Phase == audit.PhaseOperator
	}) {
		got = append(got, strings.TrimPrefix(record.Rule, "passkey."))
	}
	if !slices.Equal(got, want) {
		r.Errorf("the log has the refusals %q, want %q", got, want)
	}
}
