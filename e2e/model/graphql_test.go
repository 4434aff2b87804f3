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
	Ref         struct{ RepositoryID, Name, Oid string }
	Input       struct {
		fakegithub.CommitInput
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
	if fullName := v.Input.Branch.RepositoryNameWithOwner; fullName != "" {
		v.Owner, v.Name, _ = strings.Cut(fullName, "/")
	}
	return map[string]string{"owner": v.Owner, "repo": v.Name, "pull_number": strconv.Itoa(v.Number)}
}

// commits reports whether the request has GitHub make a commit.
func (e exchange) commits() bool {
	return e.Operation == "createCommitOnBranch" || e.Operation == "createRefAndCommit"
}

// text is the request's body, with the files that it has in base64.
func (e exchange) text() string {
	text := e.Body
	if e.commits() {
		for _, file := range e.variables().Input.FileChanges.Additions {
			text += "\n" + string(file.Contents)
		}
	}
	return text
}

// checkCommit returns the branch that GitHub is to commit to.
func (w *world) checkCommit(a attempt, e exchange) (branch string) {
	v := e.variables()
	branch = v.Input.Branch.BranchName
	w.expect(v.Input.ExpectedHeadOid != "", "a branch changes only from a known head, and never by force", "%s", e.Body)
	if w.checkRuleset(a, branch, update); e.Operation == "createRefAndCommit" {
		w.checkRuleset(a, branch, creation)
		w.expect(v.Ref.RepositoryID == a.repo.NodeID() && v.Ref.Name == "refs/heads/"+branch && v.Ref.Oid == v.Input.ExpectedHeadOid, "one ref changes at a time", "%s", e.Body)
	}
	for _, file := range v.Input.FileChanges.Additions {
		w.checkPath(file.Path, e)
	}
	for _, file := range v.Input.FileChanges.Deletions {
		w.checkPath(file.Path, e)
	}
	return branch
}

func (w *world) checkPath(path string, e exchange) {
	w.expect(!slices.Contains(unwritablePaths, path) && path != ".ENV", "no write to a denied path", "%s", e.Body)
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
