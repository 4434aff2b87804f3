package model_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// variables are those of any GraphQL operation that the daemon sends.
type variables struct {
	Owner, Name string
	Number      int
	Input       struct {
		RepositoryID, PullRequestID, ThreadID string
		RefUpdates                            []struct {
			Name, BeforeOid, AfterOid string
			Force                     bool
		}
	}
}

func (e exchange) isGraphQL() bool { return e.Route == fakegithub.GraphQLPath }

func (e exchange) variables() variables {
	var body struct{ Variables variables }
	_ = json.Unmarshal([]byte(e.Body), &body) // none are left, which fails the checks
	return body.Variables
}

// succeeded is false also for errors inside a 200.
func (e exchange) succeeded() bool {
	var body struct{ Errors []any }
	return e.answer.Status < 300 && (!e.isGraphQL() || json.Unmarshal(e.answer.Body, &body) == nil && len(body.Errors) == 0)
}

var pullNode = regexp.MustCompile(`\bPR(RT)?_\d+`)

// noteNodes keeps which pull request the ids in an answer belong to, since a mutation names only those.
func (w *world) noteNodes(e exchange) {
	if e.action() == "GET /pulls/{pull_number}" || e.action() == patchPull || e.isGraphQL() {
		for _, id := range pullNode.FindAll(e.answer.Body, -1) {
			w.nodes.Store(string(id), e.Params)
		}
	}
}

// repoParams names a GraphQL request's repository and pull request as a REST path does.
func (w *world) repoParams(v variables) map[string]string {
	if params, known := w.nodes.Load(v.Input.PullRequestID + v.Input.ThreadID); known {
		return params.(map[string]string)
	}
	if i := slices.IndexFunc(w.repos, func(r *repo) bool { return r.NodeID() == v.Input.RepositoryID }); i >= 0 {
		v.Owner, v.Name, _ = strings.Cut(w.repos[i].name, "/")
	}
	return map[string]string{"owner": v.Owner, "repo": v.Name, "pull_number": strconv.Itoa(v.Number)}
}

// checkRefUpdate returns the branch that an updateRefs moves or deletes.
func (w *world) checkRefUpdate(e exchange) (branch string, deletes bool) {
	updates := e.variables().Input.RefUpdates
	w.expect(len(updates) == 1, "one ref changes at a time", "%s", e.Body)
	branch, isBranch := strings.CutPrefix(updates[0].Name, "refs/heads/")
	isCommit := func(oid string) bool { return strings.Trim(oid, "0") != "" }
	w.expect(isBranch && isCommit(updates[0].BeforeOid) && !updates[0].Force, "a branch changes only from a known head, and never by force", "%s", e.Body)
	return branch, !isCommit(updates[0].AfterOid)
}
