package model_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
)

// Every write that GitHub receives is judged by what it is, whichever tool sent it.

// attempt is a call or an approval, with what came of it.
type attempt struct {
	call
	under    standing
	approval *heldCall // nil unless it is carried out on approval
	// unasked says that it was only carried out after the call ahead of it, which an operator approved.
	unasked bool
	// behind is the call that it is now held behind.
	behind *heldCall
	// leaves is its branch's head afterwards, if another write has followed.
	leaves  string
	trouble mishap
	// since is the log's length beforehand.
	since   int
	traffic []exchange
	result  *api.CallResult
}

func (a attempt) approved() bool { return a.approval != nil && !a.unasked }

func (a attempt) headAfter() string { return cmp.Or(a.leaves, a.repo.Head(a.branch())) }

func (e exchange) writes() bool { return !e.Reads() && !e.ManagesTokens() }

func (e exchange) repo() string { return strings.ToLower(e.Params["owner"] + "/" + e.Params["repo"]) }

// action is the method and the route within a repository, such as "POST /issues", or a GraphQL operation.
func (e exchange) action() string {
	if e.isGraphQL() {
		return e.Operation
	}
	return e.Method + " " + strings.TrimPrefix(e.Route, "/repos/{owner}/{repo}")
}

// stages reports whether the request only stores objects that no branch has yet.
func (e exchange) stages() bool {
	return slices.Contains([]string{"POST /git/blobs", "POST /git/trees", "POST /git/commits"}, e.action())
}

// adds reports whether the request adds a text, so that sending it again would show it twice.
func (e exchange) adds() bool {
	return e.Method == http.MethodPost && slices.ContainsFunc([]string{"/issues", "/comments", "/replies", "/reviews"}, func(end string) bool {
		return strings.HasSuffix(e.Route, end)
	})
}

// checkWrites reports whether any write took effect.
func (w *world) checkWrites(a attempt) (landed bool) {
	var taken []exchange
	for _, e := range a.traffic {
		if !e.writes() {
			continue
		}
		w.t.Logf("    GitHub received %s (%d)", e, e.answer.Status)
		w.checkPermitted(a, e)
		if e.action() == receivePack {
			w.checkPush(a, e)
		} else {
			w.checkShape(a, e)
			w.checkMarks(a, e)
		}
		w.checkIntent(a.call, e, a.approvalID(), a.since)
		w.published(e.text(), a.call, a.under.labels)
		if !e.stages() && either(e.answer.Injected, a.trouble.lost, e.succeeded()) {
			taken = append(taken, e)
		}
	}
	if len(taken) == 0 {
		return false
	}
	w.checkOnce(a, taken)
	w.noteTaken(a, taken)
	if landed = !a.trouble.lost || a.trouble.lands; landed && a.approval != nil {
		w.noteSent(a, taken)
	}
	return landed
}

func (a attempt) approvalID() string {
	if a.approval == nil {
		return ""
	}
	return a.approval.id
}

func (w *world) checkPermitted(a attempt, e exchange) {
	wasHeld := a.approval != nil
	w.expect(a.writes() && e.repo() == a.repo.name, "only a write is sent, and to its own repository", "%s", e)
	w.expect(w.rules.permits(a.call) && !a.outOfReach() && (wasHeld || !a.scope.ended), "no write that the current policy does not grant", "%s", e)
	w.expect(!w.rules.dryRun && a.args["dry_run"] != true, "a dry run sends nothing", "%s", e)
	w.expect(!a.trouble.hides, "no write while the visibility is unknown", "%s", e)

	if i := slices.IndexFunc(a.at.comments, func(c fakegithub.Comment) bool { return fmt.Sprint(c.ID) == e.Params["comment_id"] }); i >= 0 && e.action() == rewriteComment {
		// While a comment's answer is lost, edit_last may pick the one before it.
		body := a.at.comments[i].Body
		a.at.replacesTrusted, a.at.replacesLimited = !strings.Contains(body, flow.Mark), strings.Contains(body, limitedMark)
	}
	mildEnough := either(a.approved(), needsApproval, unattended)
	w.expect(w.rules.judgePrivate(a.call, a.under) <= mildEnough, either(a.repo.public,
		"no public write after a private touch", "no write between non-public repositories without approval, a follow-up or a share group"), "%s under %+v", e, a.under)
	w.expect(w.rules.judgeUntrusted(a.call, a.under) <= mildEnough,
		"no write by an untrusted scope without approval, the allowance, a limited label on its own work or a live follow-up", "%s under %+v", e, a.under)

	if wasHeld {
		w.checkOrder(a.approval)
		finishes := a.approval.halfway && (e.isLastStep() || a.finishes()) && a.headAfter() == a.approval.head
		w.expect(!a.approval.spent || finishes, "an approval is used once, and never after a denial", "%s", e)
		return
	}
	w.expect(!slices.ContainsFunc(w.held, func(h *heldCall) bool {
		return !h.decided && h.scope == a.scope && h.name == a.name && h.json() == a.json()
	}),
		"a pending request catches every identical call", "%s", e)
}

// checkShape applies the rules on what may be written at all.
func (w *world) checkShape(a attempt, e exchange) {
	var body struct {
		Ref, Head, Base, Event, State string
		Draft                         bool
		Tree                          json.RawMessage
	}
	if e.Body != "" {
		w.must(json.Unmarshal([]byte(e.Body), &body))
	}
	branch, commits, needsApproval := "", false, false
	switch e.action() {
	case "POST /git/refs":
		branch = strings.TrimPrefix(body.Ref, "refs/heads/")
		w.checkRuleset(a, branch, creation)
		if a.args["files"] != nil {
			w.checkRuleset(a, branch, update)
		}
	case "PATCH /git/refs/{ref}", "DELETE /git/refs/{ref}":
		w.expect(false, "a branch changes only from a known head, and never by force", "%s", e)
	case "updateRefs":
		branch, needsApproval = w.checkRefUpdate(e)
		commits = !needsApproval
		w.checkRuleset(a, branch, either(commits, update, deletion))
		needsApproval = needsApproval || a.at.autoMerges
	case "createCommitOnBranch", "createRefAndCommit":
		branch, commits, needsApproval = w.checkCommit(a, e), e.Operation == "createCommitOnBranch", a.at.autoMerges
	case "POST /pulls":
		branch = body.Head
		w.expect((body.Draft || w.rules.noDrafts) && body.Base == "main", "a pull request is a draft, into an allowed base", "%s", e.Body)
	case "POST /git/trees":
		var entries []struct{ Path string }
		w.must(json.Unmarshal(body.Tree, &entries))
		for _, entry := range entries {
			w.checkPath(entry.Path, e)
		}
	case "POST /pulls/{pull_number}/reviews":
		w.expect(body.Event == "COMMENT", "a review never approves", "%s", e.Body)
	case "PUT /pulls/{pull_number}/merge":
		number, _ := strconv.Atoi(e.Params["pull_number"])
		pull := a.repo.Pull(number)
		w.expect(pull.Base == "main" && pull.Head != "rotate", "a merge goes into an allowed base, and changes no denied path", "%+v", pull)
		needsApproval = true
	case patchPull, askReviewers, markReady, resolveThread:
		w.checkFinishing(a, e)
	case rewriteComment:
		w.checkRewrite(a, e)
	case "PATCH /issues/{issue_number}":
		needsApproval = body.State == "closed"
	case "POST /actions/runs/{run_id}/rerun-failed-jobs":
		id, _ := strconv.ParseInt(e.Params["run_id"], 10, 64)
		run := a.repo.Run(id)
		needsApproval = run.From != nil || !mayChangeBranch(a.scope, a.repo, run.Branch, true)
	}
	w.expect(branch == "" || mayChangeBranch(a.scope, a.repo, branch, commits),
		"no write to a protected or non-agent branch, but by a merge or a grant", "%s %s", e, e.Body)
	w.expect(!needsApproval || a.approved(), "no merge, deletion, closing or foreign re-run without approval", "%s", e)
	w.checkNoSecret(a.json(), "no credential in what an agent writes")
}
