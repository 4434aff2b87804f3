package daemon

import (
	"context"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestAnApproverDecidesAndTheLogNamesThePersonAndTheKey(t *testing.T) {
	r := newRelay(t)
	maya, approved, denied := r.enrolled("maya"), r.hold("first"), r.hold("second")
	r.must(maya.signIn())
	if held := maya.decide(maya.approval(approved)).GetApproval(); held.GetStatus() != "done" || held.GetDecidedBy() != "maya (passkey)" || held.GetUrl() == "" {
		t.Errorf("approved: %v", held)
	}
	r.wantIn(maya.decide(maya.denial(denied, "not now")).GetApproval().GetOutcome(), "not now")
	r.wantWrites(1)
	r.wantIn(r.gh.Writes()[0].Body, "first")

	var did []string
	for _, record := range r.records(func(record audit.Record) bool { return record.Passkey == maya.key && record.Approver == "maya" }) {
		did = append(did, strings.TrimSpace(record.Operator+" "+record.Tool+" "+record.Approval))
	}
	r.wantIn(strings.Join(did, "\n"), "maya (passkey) passkey enrol\nmaya (passkey) sign in\nmaya (passkey) approve "+approved+"\nmaya (passkey) deny "+denied)
	r.wantNotIn(r.logText(), maya.session)
}

func (r *relay) holdCommit(file string) string {
	r.Helper()
	r.call("github_get_issue", `{"repo": "acme/web", "number": 1}`, "allow")
	return r.call("github_commit_files", `{"repo": "acme/web", "branch": "agent/x", "message": "Add", "files": [{"path": "`+file+`", "content": "text"}]}`, "approval_required").GetApprovalId()
}

func (r *relay) addAgentBranch() { r.web.SetBranch("agent/x", r.web.Log("main")[0].SHA) }

func TestAnAssertionIsGoodForNothingButWhatWasSigned(t *testing.T) {
	r := newRelay(t)
	r.addAgentBranch()
	maya, id, other := r.enrolled("maya"), r.holdCommit("a"), r.hold("other")
	for name, tc := range map[string]struct {
		signed *api.Decision
		change func(*api.Decision)
	}{
		"another call":      {maya.approval(id), func(d *api.Decision) { d.Id, d.Digest = other, maya.approval(other).GetDigest() }},
		"another digest":    {maya.approval(id), func(d *api.Decision) { d.Digest = "0" }},
		"the other verdict": {maya.denial(id, ""), func(d *api.Decision) { d.Verdict = api.Verdict_VERDICT_APPROVE }},
		"a follow-up":       {maya.approval(id), func(d *api.Decision) { d.FollowUp = durationpb.New(time.Hour) }},
		"another reason":    {maya.denial(id, "no"), func(d *api.Decision) { d.Reason = "push to main instead" }},
	} {
		sent := proto.CloneOf(tc.signed)
		tc.change(sent)
		if err := maya.finish(sent, maya.sign(tc.signed)); status.Code(err) != codes.InvalidArgument {
			t.Errorf("%s: %v", name, err)
		}
	}
	decision := maya.approval(id)
	r.wantCode(maya.finish(decision, maya.signInAssertion()), codes.InvalidArgument)
	r.wantCode(maya.signInWith(maya.sign(decision)), codes.InvalidArgument)

	inOldSession := maya.sign(decision)
	r.must(maya.signIn())
	r.wantCode(maya.finish(decision, inOldSession), codes.InvalidArgument)

	late := maya.sign(decision)
	r.advance(6 * time.Minute)
	r.wantCode(maya.finish(decision, late), codes.InvalidArgument)
	r.wantRefusals(strings.Fields(strings.Repeat("challenge ", 9))...)
	r.wantWrites(0)

	decision.FollowUp = durationpb.New(time.Hour)
	if outcome := maya.decide(decision); outcome.GetFollowUp().GetBy() != "maya (passkey)" {
		t.Errorf("with a follow-up: %v", outcome)
	}
}

func TestADecisionNeedsTheSessionsApproverVerifiedOnThisSite(t *testing.T) {
	r := newRelay(t)
	maya, noor := r.enrolled("maya"), r.enrolled("noor")
	decision := maya.approval(r.hold("hello"))
	r.wantCode(maya.finish(decision, noor.Get(maya.options(decision))), codes.InvalidArgument)
	r.wantCode(maya.finish(decision, r.stranger().Get(maya.options(decision))), codes.InvalidArgument)
	r.wantCode(r.stranger().finish(decision, maya.sign(decision)), codes.Unauthenticated)
	for _, change := range []func(*person){
		func(p *person) { p.Origin = "http://localhost:8444" },
		func(p *person) { p.Origin = pageURL + "/" },
		func(p *person) { p.Site = "other.example" },
		func(p *person) { p.Unverified = true },
	} {
		changed := &person{Device: new(*maya.Device)}
		change(changed)
		r.wantCode(maya.finish(decision, changed.Get(maya.options(decision))), codes.InvalidArgument)
	}
	for _, junk := range []string{"", "{}", strings.Repeat("x", 1<<20)} {
		r.wantCode(maya.finish(decision, []byte(junk)), codes.InvalidArgument)
	}
	r.wantRefusals("unusable", "invalid", "signed_out", "foreign_origin", "foreign_origin", "invalid", "invalid", "invalid", "invalid", "invalid")
	r.wantWrites(0)
}

func TestAnAssertionWhoseSignatureIsOfOtherDataIsRefused(t *testing.T) {
	r := newRelay(t)
	maya := r.enrolled("maya")
	decision := maya.approval(r.hold("hello"))
	head, _, _ := strings.Cut(string(maya.sign(decision)), `"signature"`)
	_, tail, _ := strings.Cut(string(maya.signInAssertion()), `"signature"`)
	err := maya.finish(decision, []byte(head+`"signature"`+tail))
	r.wantIn(status.Convert(err).Message(), "signature")
	r.wantWrites(0)
}

func TestAReplayedAssertionIsRefusedAndRecorded(t *testing.T) {
	r := newRelay(t)
	maya := r.enrolled("maya")
	signIn := maya.signInAssertion()
	r.must(maya.signInWith(signIn))
	r.wantCode(maya.signInWith(signIn), codes.InvalidArgument)

	decision := maya.approval(r.hold("hello"))
	assertion := maya.sign(decision)
	r.gh.Inject(fakegithub.Fault{Status: 401, Times: fakegithub.Always}) // which leaves the call pending
	r.must(maya.finish(decision, assertion))
	r.gh.ClearFaults()
	r.wantCode(maya.finish(decision, assertion), codes.InvalidArgument)
	r.wantWrites(0)

	assertion = maya.sign(decision)
	r.must(maya.finish(decision, assertion))
	r.wantCode(maya.finish(decision, assertion), codes.InvalidArgument)

	r.must(r.daemon.Stop())
	r.connect()
	r.wantCode(maya.signInWith(signIn), codes.InvalidArgument)
	r.wantRefusals("replayed", "replayed", "replayed", "challenge")
	r.wantWrites(1)
}

func TestAKeyWhoseCounterFallsIsRefused(t *testing.T) {
	r := newRelay(t)
	maya := r.enrolled("maya")
	maya.Counter = 5
	maya.decide(maya.denial(r.hold("first"), ""))
	decision := maya.approval(r.hold("second"))
	maya.Counter = 5
	r.wantCode(maya.finish(decision, maya.sign(decision)), codes.InvalidArgument)
	r.wantRefusals("counter")
	r.wantWrites(0)
}

func TestADecisionIsOnlyForWhatWasShown(t *testing.T) {
	r := newRelay(t)
	r.addAgentBranch()
	maya, first, second := r.enrolled("maya"), r.holdCommit("a"), r.holdCommit("b")
	decision := maya.approval(second)
	assertion := maya.sign(decision)
	maya.decide(maya.approval(first))
	r.gh.ClearRequests()

	_, err := maya.begin(decision)
	r.wantCode(err, codes.Aborted)
	r.wantCode(maya.finish(decision, assertion), codes.Aborted)
	_, err = maya.begin(maya.approval(first))
	r.wantCode(err, codes.AlreadyExists)
	r.wantWrites(0)
}

func TestADecisionThatCannotBeCarriedOutIsNotBegun(t *testing.T) {
	r := newRelay(t)
	maya, id := r.enrolled("maya"), r.hold("hello")
	const approve, deny = api.Verdict_VERDICT_APPROVE, api.Verdict_VERDICT_DENY
	for _, decision := range []*api.Decision{
		{}, {Verdict: 7}, {Verdict: approve, Reason: "why"}, {Verdict: deny, FollowUp: durationpb.New(time.Hour)},
		{Verdict: approve, FollowUp: durationpb.New(-time.Hour)}, {Verdict: approve, FollowUp: durationpb.New(1000 * time.Hour)},
		{Verdict: deny, Reason: strings.Repeat("x", 1001)},
	} {
		decision.Id, decision.Digest = id, maya.approval(id).GetDigest()
		_, err := maya.begin(decision)
		r.wantCode(err, codes.InvalidArgument)
	}
}

func TestTwoApproversAtOnceSendOneWrite(t *testing.T) {
	r := newRelay(t)
	id, answers := r.hold("hello"), make(chan codes.Code)
	var finishes []func()
	for _, p := range []*person{r.enrolled("maya"), r.enrolled("noor")} {
		decision := p.approval(id)
		assertion := p.sign(decision)
		finishes = append(finishes, func() { answers <- status.Code(p.finish(decision, assertion)) })
	}
	r.gh.Inject(fakegithub.Fault{Method: "GET", Stall: 100 * time.Millisecond})
	for _, finish := range finishes {
		go finish()
	}
	if a, b := receive(r.host, answers), receive(r.host, answers); min(a, b) != codes.OK || max(a, b) != codes.AlreadyExists {
		t.Errorf("the answers are %s and %s", a, b)
	}
	r.wantWrites(1)
}

func TestHangingUpDoesNotCutAWriteShort(t *testing.T) {
	r := newRelay(t)
	maya := r.enrolled("maya")
	decision := maya.approval(r.hold("hello"))
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	r.gh.Inject(fakegithub.Fault{Method: "GET", Before: hangUp, Stall: 100 * time.Millisecond})
	_, err := r.FinishDecision(ctx, &api.FinishDecisionRequest{Session: maya.session, Decision: decision, Credential: maya.sign(decision)})
	r.wantCode(err, codes.Canceled)
	r.call("wait_for_approval", `{"approval_id": "`+decision.GetId()+`"}`, "allow")
	r.wantWrites(1)
}

func TestAFollowUpEndsWithTheKeyOrTheApproverThatGrantedIt(t *testing.T) {
	commit := func(file string) string {
		return `{"repo": "acme/web", "branch": "agent/fix", "message": "Add", "files": [{"path": "` + file + `", "content": "x"}]}`
	}
	for name, end := range map[string]func(*relay, *person){
		"revoked": func(r *relay, p *person) {
			_, err := r.keys.RevokePasskey(r.Context(), &api.RevokePasskeyRequest{Id: p.key})
			r.must(err)
		},
		"removed from the policy":  func(r *relay, _ *person) { r.usePolicy(pageGateway, "approvers: {noor: {}}") },
		"given other repositories": func(r *relay, _ *person) { r.usePolicy(pageGateway, "approvers: {maya: {repos: [acme/other]}}") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelay(t)
			maya := r.enrolled("maya")
			r.hold("hello")
			decision := maya.approval(r.call("github_create_branch", `{"repo": "acme/web", "branch": "agent/fix"}`, "approval_required").GetApprovalId())
			decision.FollowUp = durationpb.New(time.Hour)
			maya.decide(decision)
			r.call("github_commit_files", commit("a.txt"), "allow")
			end(r, maya)
			r.gh.ClearRequests()
			r.call("github_commit_files", commit("b.txt"), "approval_required")
			r.wantWrites(0)
		})
	}
}
