package page

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/diffview"
	"github.com/repoward/repoward/pkg/name"
)

const (
	// Past this, a page's diffs go on as plain text, which a phone can still show.
	maxNumberedLines = 20000
	// What is not coloured by then stays plain.
	colouringTime = 2 * time.Second
)

var errNoRequest = problem{
	status: http.StatusNotFound, Title: "There is no such request",
	Text: "The link may be cut short, or the request is in a repository that you do not cover. Decided requests are kept for a week.",
}

// requestView is the page of one held call, with those that approving it carries out first.
type requestView struct {
	*api.Approval
	Pending               bool
	ApproveLabel, RepoURL string
	Digest                string
	// First is the start of its stack, by which all of that can be denied.
	First *api.GetHeldResponse
	// Later are the waiting calls that build on it. Next is another request to decide.
	Later stack
	Next  *api.Approval

	Steps       []step
	AllWarnings []string
	Why         []reason
	Outside     []read
	MoreOutside uint32
	Private     []read
}

type step struct {
	*api.Approval
	Number int
	Parts  []part
}

type part struct {
	*api.Section
	Files []*diffview.File
}

type reason struct{ Plain, Detail string }

type read struct {
	*api.Source
	URL string
}

func (s *site) get(r *http.Request, id string) (*api.GetHeldResponse, error) {
	ctx, cancel := context.WithTimeout(r.Context(), askTimeout)
	defer cancel()
	reply, err := s.backend.GetHeld(ctx, &api.GetHeldRequest{Session: s.session(r), Id: strings.ToValidUTF8(id, "?")})
	if status.Code(err) == codes.NotFound {
		return nil, errNoRequest
	}
	return reply, err
}

func (s *site) requestStatus(w http.ResponseWriter, r *http.Request) error {
	reply, err := s.get(r, r.PathValue("id"))
	if err != nil {
		return err
	}
	return sendJSON(w, map[string]string{"status": reply.GetApproval().GetStatus(), "digest": reply.GetDigest()})
}

func (s *site) request(w http.ResponseWriter, r *http.Request) error {
	waiting, around, err := s.list(r, false)
	if err != nil {
		return err
	}
	reply, err := s.get(r, r.PathValue("id"))
	if err != nil {
		return err
	}
	view := viewRequest(r.Context(), reply)
	view.place(groupsOf(waiting.GetApprovals()))
	if ahead := view.GetAhead(); len(ahead) > 0 {
		if view.First, err = s.get(r, ahead[0].GetId()); err != nil {
			return err
		}
	}
	around.Title = stateOf(view.GetStatus()).Label + ": request"
	return s.render(w, http.StatusOK, "request", around, view)
}

func viewRequest(ctx context.Context, reply *api.GetHeldResponse) *requestView {
	held := reply.GetApproval()
	v := &requestView{
		Approval: held, Pending: held.GetStatus() == statusPending, Digest: reply.GetDigest(),
		ApproveLabel: approveLabel(held), RepoURL: linkTo(reply.GetWebUrl(), held.GetRepo(), 0),
	}
	var files []*diffview.File
	linesLeft := maxNumberedLines
	for i, call := range append(slices.Clone(held.GetAhead()), held) {
		current := step{Approval: call, Number: i + 1}
		for _, section := range call.GetSections() {
			p := part{Section: section}
			if section.GetIsDiff() {
				p.Files = diffview.Parse(section.GetText(), linesLeft)
				files, linesLeft = append(files, p.Files...), linesLeft-strings.Count(section.GetText(), "\n")
			}
			current.Parts = append(current.Parts, p)
		}
		v.Steps = append(v.Steps, current)
		v.addGrounds(call, reply.GetWebUrl())
	}
	ctx, cancel := context.WithTimeout(ctx, colouringTime)
	defer cancel()
	diffview.Colour(ctx, files)
	return v
}

// addGrounds adds the warnings, reasons and reads of one call that the stack does not have yet.
func (v *requestView) addGrounds(call *api.Approval, webURL string) {
	for _, warning := range call.GetWarnings() {
		if !slices.Contains(v.AllWarnings, warning) {
			v.AllWarnings = append(v.AllWarnings, warning)
		}
	}
	for _, r := range call.GetReasons() {
		why := reason{plainReason(r), r.GetMessage()}
		if moot := r.GetRule() == "approvals.behind" && (len(v.GetAhead()) > 0 || !v.Pending && len(call.GetReasons()) > 1); !moot && !slices.Contains(v.Why, why) {
			v.Why = append(v.Why, why)
		}
	}
	add := func(reads []read, sources []*api.Source) []read {
		for _, source := range sources {
			if !slices.ContainsFunc(reads, func(r read) bool { return r.GetRepo() == source.GetRepo() && r.GetWhat() == source.GetWhat() }) {
				reads = append(reads, read{source, linkTo(webURL, source.GetRepo(), source.GetThread())})
			}
		}
		return reads
	}
	labels := call.GetLabels()
	v.Outside, v.Private = add(v.Outside, labels.GetUntrusted()), add(v.Private, labels.GetPrivate())
	v.MoreOutside = max(v.MoreOutside, labels.GetMoreUntrusted())
}

// resultFields end a result for the agent. The page has a link instead.
var resultFields = regexp.MustCompile(`(\n(number|sha|url): \S+)+\n?$`)

// Told is what the agent is told.
func (v *requestView) Told() string { return resultFields.ReplaceAllString(v.GetOutcome(), "") }

// place finds the call among those that wait.
func (v *requestView) place(groups []*group) {
	for _, g := range groups {
		for _, calls := range g.Stacks {
			at := slices.IndexFunc(calls, func(held *api.Approval) bool { return held.GetId() == v.GetId() })
			if at >= 0 && at < len(calls)-1 {
				v.Later = calls[at+1:]
			} else if at < 0 && v.Next == nil {
				v.Next = calls.Last()
			}
		}
	}
}

// linkTo returns the address of a repository or thread. GitHub sends /issues/N on to a pull request.
func linkTo(webURL, repo string, thread uint32) string {
	parsed, err := name.ParseRepo(repo)
	switch {
	case err != nil || webURL == "":
		return ""
	case thread == 0:
		return webURL + "/" + parsed.String()
	}
	return fmt.Sprintf("%s/%s/issues/%d", webURL, parsed, thread)
}
