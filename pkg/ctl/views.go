package ctl

import (
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/repoward/repoward/pkg/api"
)

// The views are what --json prints. Scripts depend on their field names, so they
// are declared here rather than taken from the gRPC messages.

type approvalView struct {
	ID         string        `json:"id"`
	Status     string        `json:"status"`
	Principal  string        `json:"principal"`
	Agent      string        `json:"agent"`
	Run        string        `json:"run"`
	Tool       string        `json:"tool"`
	Repo       string        `json:"repo"`
	Visibility string        `json:"visibility"`
	Summary    string        `json:"summary"`
	Reasons    []reasonView  `json:"reasons"`
	Labels     labelsView    `json:"labels"`
	Warnings   []string      `json:"warnings"`
	Sections   []sectionView `json:"sections"`
	Pins       []pinView     `json:"pins"`
	Created    *time.Time    `json:"created"`
	Expires    *time.Time    `json:"expires"`
	DecidedBy  string        `json:"decided_by"`
	Outcome    string        `json:"outcome"`
	// Behind is the held call that this one builds on, and Ahead all that approving it carries out first.
	Behind string         `json:"behind"`
	Ahead  []approvalView `json:"ahead"`
	// FollowUpBranch is set if the call can have a follow-up.
	FollowUpBranch string `json:"follow_up_branch"`
}

type followUpView struct {
	Repo     string     `json:"repo"`
	Branch   string     `json:"branch"`
	Until    *time.Time `json:"until"`
	Approval string     `json:"approval"`
	By       string     `json:"by"`
}

func viewFollowUp(f *api.FollowUp) followUpView {
	return followUpView{f.GetRepo(), f.GetBranch(), viewTime(f.GetUntil()), f.GetApproval(), f.GetBy()}
}

type reasonView struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

func viewReason(r *api.Reason) reasonView { return reasonView{r.GetRule(), r.GetMessage()} }

type sectionView struct {
	Title  string `json:"title"`
	Text   string `json:"text"`
	IsDiff bool   `json:"is_diff"`
}

type pinView struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func viewApproval(a *api.Approval) approvalView {
	return approvalView{
		ID:             a.GetId(),
		Status:         a.GetStatus(),
		Principal:      a.GetPrincipal(),
		Agent:          a.GetAgent(),
		Run:            a.GetRun(),
		Tool:           a.GetTool(),
		Repo:           a.GetRepo(),
		Visibility:     a.GetVisibility(),
		Summary:        a.GetSummary(),
		Reasons:        mapSlice(a.GetReasons(), viewReason),
		Labels:         viewLabels(a.GetLabels()),
		Warnings:       append([]string{}, a.GetWarnings()...),
		Sections:       mapSlice(a.GetSections(), func(s *api.Section) sectionView { return sectionView{s.GetTitle(), s.GetText(), s.GetIsDiff()} }),
		Pins:           mapSlice(a.GetPins(), func(p *api.Pin) pinView { return pinView{p.GetName(), p.GetValue()} }),
		Created:        viewTime(a.GetCreated()),
		Expires:        viewTime(a.GetExpires()),
		DecidedBy:      a.GetDecidedBy(),
		Outcome:        a.GetOutcome(),
		Behind:         a.GetBehind(),
		Ahead:          mapSlice(a.GetAhead(), viewApproval),
		FollowUpBranch: a.GetFollowUpBranch(),
	}
}

type labelsView struct {
	Private   []sourceView `json:"private"`
	Untrusted []sourceView `json:"untrusted"`
	// MoreUntrusted counts the sources that Untrusted leaves out.
	MoreUntrusted uint32 `json:"more_untrusted"`
	// LimitedTo is a repository, if the untrusted label comes only from its own CI.
	LimitedTo string `json:"limited_to"`
}

type sourceView struct {
	Repo string     `json:"repo"`
	What string     `json:"what"`
	Tool string     `json:"tool"`
	At   *time.Time `json:"at"`
}

func viewLabels(l *api.Labels) labelsView {
	view := func(s *api.Source) sourceView {
		return sourceView{s.GetRepo(), s.GetWhat(), s.GetTool(), viewTime(s.GetAt())}
	}
	return labelsView{mapSlice(l.GetPrivate(), view), mapSlice(l.GetUntrusted(), view), l.GetMoreUntrusted(), l.GetLimitedTo()}
}

func (l labelsView) empty() bool { return len(l.Private)+len(l.Untrusted) == 0 }

// untrusted names that label.
func (l labelsView) untrusted() string {
	if l.LimitedTo != "" {
		return "limited"
	}
	return "untrusted"
}

// names returns the labels that are set, without their sources.
func (l labelsView) names() string {
	var names []string
	if len(l.Untrusted) > 0 {
		names = append(names, l.untrusted())
	}
	if len(l.Private) > 0 {
		names = append(names, "private")
	}
	return strings.Join(names, ",")
}

type resultView struct {
	Text     string `json:"text"`
	IsError  bool   `json:"is_error"`
	Decision string `json:"decision"`
	Rule     string `json:"rule"`
	AuditSeq uint64 `json:"audit_seq"`
	Number   int64  `json:"number"`
	SHA      string `json:"sha"`
	URL      string `json:"url"`
}

func viewResult(r *api.CallResult) resultView {
	return resultView{r.GetText(), r.GetIsError(), r.GetDecision(), r.GetRule(), r.GetAuditSeq(), r.GetNumber(), r.GetSha(), r.GetUrl()}
}

func viewTime(t *timestamppb.Timestamp) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.AsTime().Truncate(time.Second))
}
