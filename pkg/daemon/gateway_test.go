package daemon

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard"
	"github.com/repoward/repoward/pkg/layout"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/policy"
)

func TestAnInvitationWorksOnceAndNotForLong(t *testing.T) {
	r := newRelay(t)
	used, expired, orphaned := r.invite("maya"), r.invite("noor"), r.invite("omar")
	begun, err := r.BeginEnrolment(t.Context(), &api.BeginEnrolmentRequest{Invitation: used})
	r.must(err)
	r.wantIn(string(begun.GetOptions()), `"userVerification":"required"`, `"residentKey":"required"`, `"id":"localhost"`, `"name":"maya"`)
	late := r.stranger()
	credential := late.Create(begun.GetOptions())
	r.wantCode(late.finishEnrolment(orphaned, credential), codes.InvalidArgument)

	r.must(r.stranger().enrol(used))
	r.wantCode(late.finishEnrolment(used, credential), codes.AlreadyExists)
	r.wantCode(late.enrol("guess"), codes.NotFound)
	r.usePolicy(pageGateway, "approvers: {maya: {}}")
	r.wantCode(late.enrol(orphaned), codes.NotFound)
	r.advance(15 * time.Minute)
	r.wantCode(late.enrol(expired), codes.OutOfRange)
	r.wantCode(late.enrol(used), codes.AlreadyExists)
	r.wantRefusals("challenge", "invitation_used", "invitation_unknown", "invitation_unknown", "invitation_expired", "invitation_used")
	if keys := r.listKeys(); len(keys) != 1 {
		t.Errorf("the keys are %v", keys)
	}
	stored, err := os.ReadFile(layout.StateFile(r.StateDir))
	r.must(err)
	if text := string(stored) + r.logText(); strings.Contains(text, used) || strings.Contains(text, expired) {
		t.Error("an invitation's secret is on the disk")
	}
}

func TestEnrolmentRefusesAKeyThatItCannotTrust(t *testing.T) {
	r := newRelay(t)
	maya, secret := r.enrolled("maya"), r.invite("noor")
	foreign, unverified := r.stranger(), r.stranger()
	foreign.Origin, unverified.Unverified = "https://other.example", true
	for _, p := range []*person{foreign, unverified, maya} {
		r.wantCode(p.enrol(secret), codes.InvalidArgument)
	}

	begun, err := r.BeginEnrolment(t.Context(), &api.BeginEnrolmentRequest{Invitation: secret})
	r.must(err)
	credential := string(foreign.Create(begun.GetOptions()))
	var parsed struct {
		Response struct{ ClientDataJSON string }
	}
	r.must(json.Unmarshal([]byte(credential), &parsed))
	framed := base64.RawURLEncoding.EncodeToString([]byte(`{"type": "webauthn.create", "origin": "` + pageURL + `", "crossOrigin": true}`))
	err = foreign.finishEnrolment(secret, []byte(strings.Replace(credential, parsed.Response.ClientDataJSON, framed, 1)))
	r.wantIn(status.Convert(err).Message(), "in a frame")

	r.wantRefusals("foreign_origin", "invalid", "invalid", "foreign_origin")
	if keys := r.listKeys(); len(keys) != 1 || keys[0].GetApprover() != "maya" {
		t.Errorf("the keys are %v", keys)
	}
	r.must(r.stranger().enrol(secret))
}

func TestAFloodIsRecordedAtABoundedRateAndKeepsNobodyOut(t *testing.T) {
	r := newRelay(t)
	maya := r.enrolled("maya")
	assertion := maya.signInAssertion()
	var last error
	for range 200 {
		_, reported := r.ReportOrigin(t.Context(), &api.ReportOriginRequest{Origin: "https://" + strings.Repeat("x", 5000)})
		_, begun := r.BeginSignIn(t.Context(), &api.BeginSignInRequest{})
		r.must(errors.Join(reported, begun))
		last = maya.signInWith([]byte("junk"))
	}
	r.wantCode(last, codes.ResourceExhausted)
	r.must(maya.signInWith(assertion))
	r.wantCode(maya.signInWith(assertion), codes.InvalidArgument)
	r.must(r.daemon.Stop())

	recorded, counted := r.records(func(record audit.Record) bool { return record.Decision == "deny" }), 0
	for _, record := range r.records(func(record audit.Record) bool { return record.Rule == audit.EventFlood }) {
		var result struct{ Refused int }
		r.must(json.Unmarshal(record.Result, &result))
		counted += result.Refused
	}
	if len(recorded) > 70 || len(recorded)+counted != 401 || len(recorded[0].Detail) > 200 || recorded[len(recorded)-1].Rule != "passkey.replayed" {
		t.Errorf("%d were counted, and %d recorded, from %v to %v", counted, len(recorded), recorded[0], recorded[len(recorded)-1])
	}
}

func TestARevocationThatWasOnlyRecordedTakesEffectAtTheNextStart(t *testing.T) {
	r := newRelay(t)
	maya := r.enrolled("maya")
	record := guard.Operator{Name: "root"}.Did(audit.ActionRevoke)
	record.Passkey = maya.key
	r.must(errors.Join(r.daemon.guard.CommitKeys(record, ledger.KeyChange{}), r.daemon.Stop()))
	r.connect()
	r.wantCode(maya.signIn(), codes.InvalidArgument)
}

func TestInvitingSaysWhatIsMissing(t *testing.T) {
	r := newRelay(t)
	for want, lines := range map[string][]string{
		`no approver "maya"; it has: noor`: {pageGateway, "approvers: {noor: {}}"},
		"no gateway.url":                   {pageApprovers},
		"a DNS name":                       {"gateway: {url: 'http://127.0.0.1:8443'}", pageApprovers},
	} {
		r.usePolicy(lines...)
		_, err := r.keys.InviteApprover(t.Context(), &api.InviteApproverRequest{Approver: "maya"})
		r.wantCode(err, codes.FailedPrecondition)
		r.wantIn(status.Convert(err).Message(), want)
	}
	r.usePolicy(pageApprovers)
	_, err := r.GatewayInfo(t.Context(), &api.GatewayInfoRequest{})
	r.wantCode(err, codes.Unimplemented)
}

const gatewayUID = 41005

func withGatewayUser(uid int, lines ...string) []string {
	return slices.Concat(separatedPolicy, lines, []string{fmt.Sprintf("gateway: {url: '%s', users: [%d]}", pageURL, uid)})
}

func TestTheGatewayMayOnlyRelayAndNobodyElseMay(t *testing.T) {
	const operatorsGID = 42000
	h := newHost(t, fakegithub.Options{}, withGatewayUser(gatewayUID, fmt.Sprintf(`operators: ["%%%d"]`, operatorsGID))...)
	d := h.start()
	relaying, operating := methodsOf(api.GatewayService_ServiceDesc), slices.Concat(methodsOf(api.AdminService_ServiceDesc), methodsOf(api.PasskeyService_ServiceDesc))
	for uid, may := range map[uint32][]string{gatewayUID: relaying, operatorUID: operating, agentUID: nil} {
		ctx := grpcpeer.NewContext(t.Context(), &grpcpeer.Peer{Addr: peer{User: policy.UserOf(uid, operatorsGID)}})
		for _, method := range slices.Concat(relaying, operating) {
			if err := d.authorize(ctx, method); (err == nil) != slices.Contains(may, method) {
				t.Errorf("uid %d, %s: %v", uid, method, err)
			}
		}
	}
	h.wantEach(h.AgentSocket, api.GatewayService_ServiceDesc, codes.Unimplemented)
	h.wantEach(h.AgentSocket, api.PasskeyService_ServiceDesc, codes.Unimplemented)
}

func TestTheGatewaysUserIsNotTheDaemons(t *testing.T) {
	h := newHost(t, fakegithub.Options{}, append(separatedPolicy, fmt.Sprintf("gateway: {url: '%s', users: ['%%%d']}", pageURL, os.Getegid()))...)
	h.wantNoStart("gateway.users has the daemon's own OS user")
}

func TestTheGatewaysUserIsKeptFromThePolicyTheCredentialAndTheState(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	h := newHost(t, fakegithub.Options{App: true})
	h.useApp(withGatewayUser(gatewayUID)...)
	for file, want := range map[string]string{h.Policy: "the gateway's user can write", h.Secrets.AppKeyFile: "the gateway's user can read"} {
		h.must(os.Chown(file, gatewayUID, -1))
		h.wantNoStart(want + " " + file)
		h.must(os.Chown(file, 0, -1))
	}
	d := h.start()
	h.wantIn(h.examine(d), "fail gateway: The gateway's user cannot open", "warn passkeys: The page has no approvers")
	h.must(errors.Join(os.Chown(h.AdminSocket, gatewayUID, -1), os.Chown(h.StateDir, gatewayUID, -1)))
	h.wantIn(h.examine(d), "ok gateway", "ok reach_admin", "fail reach_state: The gateway's user can enter")
}

func TestDoctorSaysWhatThePageLacks(t *testing.T) {
	r := newRelay(t)
	maya := r.enrolled("maya")
	for want, lines := range map[string][]string{
		"warn passkeys: No passkey is enrolled for noor, omar": {pageGateway, pageApprovers},
		"ok passkeys":                {pageGateway, "approvers: {maya: {}}"},
		"passkey revoke " + maya.key: {pageGateway, "approvers: {noor: {}}"},
		"warn approvers: sam covers acne/docs, which no agent":   {pageGateway, "approvers: {sam: {repos: [acne/docs]}}"},
		"warn gateway: The policy has approvers, but no gateway": {pageApprovers},
		"fail passkeys: browsers make no passkeys":               {"gateway: {url: 'http://127.0.0.1:8443'}", pageApprovers},
	} {
		r.usePolicy(lines...)
		r.wantIn(r.examine(r.daemon), want)
	}
	r.writePolicy("repos: {allow: [acme/web, acme/docs]}", pageGateway, "approvers: {sam: {repos: [acme/docs]}}")
	r.must(r.reload())
	r.wantIn(r.examine(r.daemon), "warn approvers: No approver covers acme/web")
}

func TestAnInvitationEndsWithANewerOneAndWithARevocation(t *testing.T) {
	r := newRelay(t)
	maya, noors := r.enrolled("maya"), r.invite("noor")
	older, newer := r.invite("maya"), r.invite("maya")
	r.wantCode(r.stranger().enrol(older), codes.OutOfRange)
	_, err := r.keys.RevokePasskey(r.Context(), &api.RevokePasskeyRequest{Id: maya.key})
	r.must(err)
	r.wantCode(r.stranger().enrol(newer), codes.OutOfRange)
	if keys := r.listKeys(); len(keys) != 0 {
		t.Errorf("the keys are %v", keys)
	}
	r.must(r.stranger().enrol(noors))
}
