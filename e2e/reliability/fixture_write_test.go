package reliability

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/launch"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

var newFixture = flag.String("write-fixture", "", "write this release's state to a new folder `NAME` in testdata")

const fixturePolicy = `version: 1
principals:
  agent: {user: 41001, role: maintainer}
  other: {user: 41002, role: maintainer}
  ci: {user: 41003, role: answerer, runs: true}
  pusher: {user: 41004, role: maintainer}
  misled: {user: 41005, role: maintainer}
  followed: {user: 41006, role: maintainer}
approvers: {maya: {}}
roles:
  answerer: {inherits: contributor, unattended: {comments: 2}}
repos: {allow: ["acme/*"], git: ["acme/*"]}
receipts: {enabled: true}
`

// manifest has what a fixture's generator could not choose.
type manifest struct {
	Written    time.Time
	Web, Vault int64
	Run        state.RunID

	Pending, Done, Denied, Running, OfEndedRun state.ApprovalID

	CleanComment, TaintedComment, TaintedReview, TaintedReply int64
	TaintedCommit                                             name.SHA

	// Format 1 has no push.
	HeldPush state.ApprovalID
	// Formats 1 and 2 have no stack.
	Stacked state.ApprovalID
}

// token is built here, so that the fixture holds nothing that looks like one.
func (m manifest) token() string { return string(m.Run) + ".fixture" }

// fixtureWorld is GitHub as it was before the fixture's first call.
func fixtureWorld(t *testing.T, policyText string) (w *guardtest.World, inline int64) {
	w = guardtest.Start(t, policyText)
	w.Web.Commit("feature", "Begin", fakegithub.Files{"feature.txt": "begun\n"})
	w.Vault.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Please help"})
	w.Vault.Commit("agent/open", "Open", fakegithub.Files{"open.txt": "open\n"})
	w.Vault.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/open", Title: "Open"})
	return w, w.Vault.AddReviewComment(pull, fakegithub.ReviewComment{Author: "maya", Path: "open.txt", Line: 1, Body: "Why?"})
}

// TestWriteFixture is the generator. A release that changes a stored format adds a fixture, and keeps the old ones.
func TestWriteFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("it runs only with -write-fixture")
	}
	w, inline := fixtureWorld(t, fixturePolicy)
	m := manifest{Web: w.Web.ID(), Vault: w.Vault.ID()}
	loseNextWrite := func() { w.GitHub.Inject(fakegithub.Fault{Method: "POST", Status: 502}) }

	clean := w.As(guardtest.OtherUID)
	clean.Comment(w.Web, "Clean.").Allowed()
	m.CleanComment = w.Web.Comments(1)[0].ID
	clean.Call("github_create_issue", w.Web, guardtest.Args{"title": "Settled"}).Allowed()
	loseNextWrite()
	clean.Comment(w.Web, "Open.").Failed("github.outcome_unknown")

	w.Call("github_get_issue", w.Vault, guardtest.Args{"number": 2}).Allowed()
	w.Comment(w.Web, "A leak.").Denied(policy.RulePrivateToPublic)
	for tool, a := range map[string]guardtest.Args{
		"github_create_issue":        {"title": "Tainted"},
		"github_review_pull_request": {"number": pull, "head_sha": w.Vault.Head("agent/open"), "body": "Tainted."},
		"github_comment":             {"number": pull, "body": "Tainted.", "reply_to": inline},
	} {
		w.Approve(w.Call(tool, w.Vault, a)).Allowed()
		w.Call(tool, w.Vault, a).Allowed() // which collects the result
	}
	for _, review := range w.Vault.Reviews(pull) {
		if strings.HasPrefix(review.Body, "Tainted.") {
			m.TaintedReview = review.ID
		}
	}
	m.TaintedReply = w.Vault.ReviewComments(pull)[1].ID
	m.TaintedCommit = w.Approve(w.Call("github_commit_files", w.Vault, guardtest.Args{"branch": "agent/open", "message": "Tainted", "files": newFile})).Allowed().Meta.SHA
	m.Done = w.Approve(w.Comment(w.Vault, "Done.")).Allowed().Approval
	m.TaintedComment = w.Vault.Comments(1)[0].ID
	m.Pending = w.Comment(w.Vault, "Pending.").Held(policy.RuleUntrusted).Approval
	m.Denied = w.Comment(w.Vault, "Denied.").Approval
	_, err := w.Guard.Deny(t.Context(), guardtest.Operator, string(m.Denied), "Not today.")
	must(t, err)
	running := w.Call("github_comment", w.Vault, guardtest.Args{"number": 2, "body": "Running."})
	loseNextWrite()
	m.Running = w.Approve(running).Failed("github.outcome_unknown").Approval

	ended := w.StartRun(launch.Spec{})
	m.OfEndedRun = ended.Comment(w.Web, "Of an ended run.").Held(policy.RuleUntrusted).Approval
	_, _, err = w.Guard.EndRun(guardtest.Operator, string(ended.Run), false)
	must(t, err)
	repo, repoErr := name.ParseRepo(web)
	branch, err := name.ParseBranch("feature")
	must(t, errors.Join(repoErr, err))
	live := w.StartRun(launch.Spec{Checkout: repo, Trigger: repo, Number: 1, BranchRepo: repo, Branch: branch})
	live.Comment(w.Web, "Unattended.").Allowed()
	m.HeldPush, m.Stacked = writePushes(t, w), writeFollowUp(t, w)
	m.Run, m.Written = live.Run, time.Now().UTC()
	must(t, w.State.Update(func(tx *store.Tx) {
		store.Runs.Edit(tx, m.Run, func(run *state.Run) { run.TokenHash = fmt.Sprintf("%x", sha256.Sum256([]byte(m.token()))) })
	}))

	records, dir := w.Records(), filepath.Join("testdata", *newFixture)
	last := records[len(records)-1]
	checkpoint := audit.Checkpoint{V: 1, Log: records[0].Hash, Records: last.Seq, Head: last.Hash}
	indented, err := json.MarshalIndent(m, "", "  ")
	must(t, errors.Join(err, os.Mkdir(dir, 0o755))) // which fails rather than overwrite
	must(t, os.RemoveAll(filepath.Join(w.StateDir, "cache")))
	must(t, os.CopyFS(filepath.Join(dir, "state"), os.DirFS(w.StateDir)))
	for file, content := range map[string]string{"policy.yaml": fixturePolicy, "checkpoint": checkpoint.String() + "\n", "manifest.json": string(indented) + "\n"} {
		must(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644))
	}
}
