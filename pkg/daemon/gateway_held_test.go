package daemon

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
)

func (p *person) wantList(history bool, want ...string) {
	p.r.Helper()
	if got, err := p.list(history); err != nil || !slices.Equal(got, want) {
		p.r.Errorf("got %q, %v; want %q", got, err, want)
	}
}

type inboxStream = grpc.ServerStreamingClient[api.WatchHeldResponse]

func (p *person) watch() inboxStream {
	p.r.Helper()
	stream, err := p.r.WatchHeld(p.r.Context(), &api.WatchHeldRequest{Session: p.session})
	p.r.must(err)
	return stream
}

func (r *relay) next(stream inboxStream) (pending uint32, err error) {
	r.Helper()
	came := make(chan error, 1)
	go func() {
		reply, err := stream.Recv()
		pending = reply.GetPending()
		came <- err
	}()
	err = receive(r.host, came)
	return pending, err
}

func (r *relay) wantPending(stream inboxStream, want uint32) {
	r.Helper()
	if got, err := r.next(stream); err != nil || got != want {
		r.Fatalf("%d are pending, %v; want %d", got, err, want)
	}
}

func (p *person) wantSignedOut(id string) {
	p.r.Helper()
	_, inbox := p.list(false)
	_, history := p.list(true)
	_, shown := p.get(id)
	_, begun := p.begin(&api.Decision{Id: id, Verdict: api.Verdict_VERDICT_APPROVE})
	_, watched := p.r.next(p.watch())
	for _, err := range []error{inbox, history, shown, begun, watched} {
		p.r.wantCode(err, codes.Unauthenticated)
	}
}

func TestNothingIsShownWithoutASession(t *testing.T) {
	r := newRelay(t)
	maya, id := r.enrolled("maya"), r.hold("hello")
	for _, token := range []string{"", "guess", maya.key, r.invite("maya")} {
		(&person{r: r, session: token}).wantSignedOut(id)
	}
}

func TestTheInboxAndTheHistoryAreNewestFirst(t *testing.T) {
	r := newRelay(t)
	maya := r.enrolled("maya")
	stream := maya.watch()
	r.wantPending(stream, 0)
	first := r.hold("first")
	r.wantPending(stream, 1)
	second := r.hold("second")
	r.wantPending(stream, 2)
	maya.wantList(false, second, first)
	maya.wantList(true)
	maya.decide(maya.denial(first, ""))
	r.wantPending(stream, 1)
	maya.wantList(false, second)
	maya.wantList(true, first)

	r.must(r.daemon.Stop())
	_, err := r.next(stream)
	r.wantCode(err, codes.Unavailable)
}

func TestAnotherRepositorysCallIsLikeOneThatDoesNotExist(t *testing.T) {
	r := newRelay(t)
	maya, noor, omar, id := r.enrolled("maya"), r.enrolled("noor"), r.enrolled("omar"), r.hold("hello")
	omar.wantList(false)
	_, unknown := omar.get("apr_nothing")
	_, uncovered := omar.get(id)
	_, begun := omar.begin(maya.approval(id))
	_, prefix := maya.get(id[:len(id)-1])
	_, empty := maya.get("")
	for _, err := range []error{uncovered, begun, prefix, empty} {
		if status.Code(err) != codes.NotFound || err.Error() != unknown.Error() {
			t.Errorf("got %v, and for an unknown id %v", err, unknown)
		}
	}

	decision, stream := noor.approval(id), noor.watch()
	assertion := noor.sign(decision)
	r.wantPending(stream, 1)
	r.usePolicy(pageGateway, "approvers: {noor: {repos: [acme/wiki]}}")
	r.wantPending(stream, 0)
	r.wantCode(noor.finish(decision, assertion), codes.NotFound)
	r.wantWrites(0)
}

func TestAnApproverIsNotToldOfPrivateRepositoriesThatTheyDoNotCover(t *testing.T) {
	r := newRelay(t)
	maya, noor := r.enrolled("maya"), r.enrolled("noor")
	r.gh.AddRepo("acme/wiki", fakegithub.Private).AddIssue(fakegithub.Issue{Author: "alice", Title: "Notes"})
	r.gh.AddRepo("acme/takeover", fakegithub.Private).AddIssue(fakegithub.Issue{Author: "trudy", Title: "Plans"})
	r.gh.AddRepo("acme/forum", fakegithub.Public).AddIssue(fakegithub.Issue{Author: "mallory", Title: "Help"})
	r.call("github_get_issue", `{"repo": "acme/forum", "number": 1}`, "allow")
	r.call("github_get_issue", `{"repo": "acme/takeover", "number": 1}`, "allow")
	id := r.call("github_comment", `{"repo": "acme/wiki", "number": 1, "body": "hello"}`, "approval_required").GetApprovalId()

	whole, err := maya.get(id)
	r.must(err)
	r.wantIn(whole.String(), "by trudy in acme/takeover", "non-public acme/takeover")
	part, err := noor.get(id)
	r.must(err)
	r.wantIn(part.String(), "hello", "acme/forum", "flow.private_to_private", hiddenPlace)
	inbox, err := r.ListHeld(t.Context(), &api.ListHeldRequest{Session: noor.session})
	r.must(err)
	r.wantNotIn(part.String()+inbox.String(), "takeover", "trudy")

	r.usePolicy(pageGateway, pageApprovers, "flow: {single_repo: true}")
	outcome := noor.decide(noor.approval(id)).String()
	r.wantIn(outcome, "flow.single_repo")
	r.wantNotIn(outcome, "takeover", "trudy")
	r.wantWrites(0)
}

func TestASessionEndsAtOnce(t *testing.T) {
	for name, end := range map[string]func(*relay, *person){
		"revoked": func(r *relay, p *person) {
			_, err := r.keys.RevokePasskey(r.Context(), &api.RevokePasskeyRequest{Id: p.key[:12]})
			r.must(err)
			r.wantCode(p.signIn(), codes.InvalidArgument)
			revocations := r.records(func(record audit.Record) bool {
				return record.Tool == audit.ActionRevoke && record.Passkey == p.key && record.Approver == "maya"
			})
			if len(revocations) != 1 || len(r.listKeys()) != 0 {
				r.Errorf("the records are %v, and the keys %v", revocations, r.listKeys())
			}
		},
		"removed from the policy": func(r *relay, p *person) {
			r.usePolicy(pageGateway, "approvers: {noor: {}}")
			r.wantCode(p.signIn(), codes.InvalidArgument)
			r.wantIn(r.listKeys()[0].GetUnusable(), "maya is not an approver")
		},
		"moved to another site": func(r *relay, _ *person) {
			r.usePolicy("gateway: {url: 'https://other.example'}", pageApprovers)
			r.wantIn(r.listKeys()[0].GetUnusable(), "not on localhost")
		},
		"signed out": func(r *relay, p *person) {
			_, err := r.SignOut(r.Context(), &api.SignOutRequest{Session: p.session})
			r.must(err)
		},
		"the oldest of too many": func(r *relay, p *person) {
			for range 20 {
				r.must(new(*p).signIn())
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelay(t)
			maya, id := r.enrolled("maya"), r.hold("hello")
			decision, stream := maya.approval(id), maya.watch()
			assertion := maya.sign(decision)
			r.wantPending(stream, 1)
			end(r, maya)
			_, err := r.next(stream)
			r.wantCode(err, codes.Unauthenticated)
			r.wantCode(maya.finish(decision, assertion), codes.Unauthenticated)
			maya.wantSignedOut(id)
			r.wantWrites(0)
		})
	}
}

func TestASessionDoesNotComeBackWithItsApproversName(t *testing.T) {
	r := newRelay(t)
	maya, id := r.enrolled("maya"), r.hold("hello")
	r.usePolicy(pageGateway, "approvers: {noor: {}}")
	r.usePolicy(pageGateway, pageApprovers)
	maya.wantSignedOut(id)
}

func TestASessionLastsTwelveHoursAndAKeyOutlastsARestart(t *testing.T) {
	r := newRelay(t)
	maya, id := r.enrolled("maya"), r.hold("hello")
	r.advance(11 * time.Hour)
	maya.wantList(false, id)
	r.advance(time.Hour)
	maya.wantSignedOut(id)

	r.must(r.daemon.Stop())
	r.connect()
	r.must(maya.signIn())
	maya.wantList(false, id)
}
