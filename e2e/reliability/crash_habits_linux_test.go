package reliability

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

// GitHub's habits that a daemon must meet between its crashes, for a pass to mean something.
const (
	staleRead        = "stale reads"
	newTokenRefused  = "403s for a new token"
	errorInside200   = "errors inside a 200"
	unrelatedRuns    = "statuses with unrelated runs"
	ruledOut         = "commits that a ruleset forbids"
	autoMerged       = "commits under auto-merge"
	pushedFreely     = "pushes sent freely"
	pushedOnApproval = "pushes sent on approval"
)

// habits counts those that were met.
type habits struct {
	mu  sync.Mutex
	met map[string]int
	// pushes counts those that GitHub has served and that left their branch in repo.
	pushes map[string]int
	repo   *fakegithub.Repo
}

func newHabits(app bool) *habits {
	h := &habits{met: map[string]int{staleRead: 0, errorInside200: 0, unrelatedRuns: 0, ruledOut: 0, autoMerged: 0, pushedFreely: 0, pushedOnApproval: 0}, pushes: map[string]int{}}
	if app {
		h.met[newTokenRefused] = 0
	}
	return h
}

func (h *habits) note(habit string, met bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if met {
		h.met[habit]++
	}
}

func (h *habits) observe(request fakegithub.Request, answer fakegithub.Response) {
	h.note(staleRead, request.Stale)
	h.note(newTokenRefused, answer.Status == http.StatusForbidden)
	h.note(errorInside200, answer.Injected && answer.Status == http.StatusOK)
	if command, _, isPush := strings.Cut(request.Body, "\x00"); isPush && request.IsGit() && answer.Status == http.StatusOK {
		h.mu.Lock()
		defer h.mu.Unlock()
		if _, branch, _ := strings.Cut(command, "refs/heads/"); h.repo.Head(branch) != "" { // a kill may have cut the pack off
			h.pushes[branch]++
		}
	}
}

// noteJob is for a job that has just been done.
func (h *habits) noteJob(j *job) {
	h.note(unrelatedRuns, j.kind == checksCI && strings.Contains(j.told[0].GetText(), "not counted"))
	h.note(ruledOut, j.wasTold(policy.RuleProtected))
	h.note(autoMerged, j.kind == commitsUnderAutoMerge)
	h.note(pushedFreely, j.kind == pushes && !j.outsider)
	h.note(pushedOnApproval, j.kind == pushes && j.outsider)
}

func (h *habits) lacking() (habits []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for habit, n := range h.met {
		if n == 0 {
			habits = append(habits, habit)
		}
	}
	slices.Sort(habits)
	return habits
}

// drawHabits shows every write so far, and turns the habits that come and go on or off.
func (s *site) drawHabits() {
	s.GitHub.SetLag([]fakegithub.Lag{{}, {For: 400 * time.Millisecond}}[rand.N(2)]) // longer than a restart
	s.GitHub.SetPermissionLag(rand.N(2))
	s.Web.SetUnrelatedRuns(rand.N(5))
}

// spoilMutations answers some of the next mutations with an error inside a 200, whether or not they land.
func (s *site) spoilMutations() {
	s.GitHub.ClearFaults()
	noVerdict := []fakegithub.GraphQLError{fakegithub.SomethingWentWrong}
	faults := []fakegithub.Fault{
		{Path: fakegithub.GraphQLPath}, {Errors: noVerdict}, {Errors: noVerdict, Apply: true}, {Errors: []fakegithub.GraphQLError{{Type: "UNPROCESSABLE"}}},
	}
	for range rand.N(4) {
		s.GitHub.Inject(faults[rand.N(len(faults))])
	}
}
