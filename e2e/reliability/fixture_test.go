package reliability

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
)

// Each folder in testdata was written by a release, and is never changed. If a
// test of one fails, the code must learn to read it.

type fixture struct {
	manifest
	dir string
}

func (f fixture) file(name string) string { return filepath.Join(f.dir, name) }

func (f fixture) stateVersion() string { return strings.TrimPrefix(filepath.Base(f.dir), "v") }

// held returns a held text as it is sent. Format 1 was shown without the mark.
func (f fixture) held(text string) string {
	if f.stateVersion() == "1" {
		return text
	}
	return flow.WithMark(text, flow.Untrusted)
}

func eachFixture(t *testing.T, test func(*testing.T, fixture)) {
	manifests, err := filepath.Glob("testdata/*/manifest.json")
	if err != nil || len(manifests) == 0 {
		t.Fatalf("there are no fixtures: %v", err)
	}
	for _, path := range manifests {
		f := fixture{dir: filepath.Dir(path)}
		must(t, json.Unmarshal(readFile(t, path), &f.manifest))
		t.Run(filepath.Base(f.dir), func(t *testing.T) {
			t.Parallel()
			test(t, f)
		})
	}
}

// world is a guard on a copy of the fixture, at the time when that was written.
func (f fixture) world(t *testing.T) *guardtest.World {
	t.Helper()
	w, _ := fixtureWorld(t, string(readFile(t, f.file("policy.yaml"))))
	if w.Web.ID() != f.Web || w.Vault.ID() != f.Vault {
		t.Fatalf("the fake GitHub must go on giving the repositories the ids %d and %d", f.Web, f.Vault)
	}
	w.StateDir = filepath.Join(t.TempDir(), "state")
	must(t, os.CopyFS(w.StateDir, os.DirFS(f.file("state"))))
	w.Advance(time.Until(f.Written))
	w.Restart()
	return w
}

func TestFixtureLabelsAndBudgets(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		w := f.world(t)
		w.Call("describe_permissions", nil, nil).Says("Writes left: 17 of 25", "waiting for approval: 1.", "issue #2 by mallory in acme/vault")
		w.Comment(w.Web, "A leak.").Denied(policy.RulePrivateToPublic)
		w.Comment(w.Vault, "New.").Held(policy.RuleUntrusted)
		if touch := w.Labels().Private; len(touch) != 1 || touch[0].RepoID != f.Vault || touch[0].Tool != "github_get_issue" || f.Written.Sub(touch[0].At).Abs() > time.Minute {
			t.Errorf("the private label is %+v", touch)
		}
		w.As(guardtest.OtherUID).Call("describe_permissions", nil, nil).Says("Writes left: 22 of 25", "Labels: none.")
		w.WantSent()

		if f.stateVersion() != "1" { // it wrote this file, which the fake GitHub no longer has
			w.Call("github_commit_files", w.Vault, guardtest.Args{"branch": "agent/open", "message": "Again", "files": newFile}).Failed("github.conflict")
		}

		// The tally of denied and held calls goes on.
		w.Approve(w.Call("github_commit_files", w.Vault, guardtest.Args{"branch": "agent/open", "message": "Later", "files": []guardtest.Args{{"path": "later", "content": "x"}}})).Allowed()
		if got := w.Vault.Statuses("agent/open"); len(got) != 1 || !strings.Contains(got[0].Description, "2 denied, 10 escalated") {
			t.Errorf("the receipt is %v", got)
		}
		w.Advance(61 * time.Minute)
		w.Call("describe_permissions", nil, nil).Says("Writes left: 25 of 25")
	})
}

func TestFixtureRun(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		w := f.world(t)
		if runs, err := w.Guard.Runs(); err != nil || len(runs) != 1 || runs[0].Checkout.String() != web || runs[0].LauncherUID != guardtest.Operator.UID {
			t.Errorf("the runs are %+v, %v", runs, err)
		}
		run := w.As(guardtest.RunnerUID)
		run.Token = f.token()
		run.Call("describe_permissions", nil, nil).Says("Writes left: 24 of 25 per run", "answers acme/web#1", "commit to feature in acme/web")
		run.Call("github_get_repo", w.Vault, nil).Denied(policy.RulePublicRun)
		run.Comment(w.Web, "The second of two.").Allowed()
		run.Comment(w.Web, "A third.").Held(policy.RuleUntrusted)
		w.Advance(time.Hour)
		run.Comment(w.Web, "Too late.").Denied(policy.RuleRunRequired)
		w.WantSent("POST /repos/acme/web/issues/1/comments")
	})
}

func TestFixtureApprovals(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		w := f.world(t)
		for id, status := range map[state.ApprovalID]state.Status{
			f.Pending: state.Pending, f.OfEndedRun: state.Pending, f.Done: state.Done, f.Denied: state.Denied, f.Running: state.Running,
		} {
			held, text, err := w.Guard.Approval(string(id))
			if err != nil || held.Status != status || len(text.Sections) == 0 || held.Reasons[0].Rule != policy.RuleUntrusted || !held.Labels.IsUntrusted() ||
				(held.DecidedBy == guardtest.Operator.Name) != (status != state.Pending) {
				t.Errorf("%s is %+v, %v; want %s", id, held, err, status)
			}
			if _, err := w.Guard.Approve(t.Context(), guardtest.Operator, string(id), 0); (err == nil) != (status == state.Pending) {
				t.Errorf("approving what is %s gave %v", status, err)
			}
		}
		if toVault, toWeb := w.Vault.Comments(1), w.Web.Comments(1); len(toVault) != 1 || toVault[0].Body != f.held("Pending.") || len(toWeb) != 1 || toWeb[0].Body != f.held("Of an ended run.") {
			t.Errorf("the comments are %v and %v", toVault, toWeb)
		}
		w.GitHub.ClearRequests()
		w.Comment(w.Vault, "Done.").Allowed().Says("Commented on #1")
		w.Comment(w.Vault, "Denied.").Denied(policy.RuleApprovalDenied).Says("Not today.")
		w.WantSent()
	})
}

func TestFixtureJournal(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		w := f.world(t)
		clean := w.As(guardtest.OtherUID)
		w.Web.AddIssue(fakegithub.Issue{Author: w.GitHub.Login(), Title: "Settled"})
		clean.Call("github_create_issue", w.Web, guardtest.Args{"title": "Settled"}).Replayed().Says("number: 2")
		clean.Comment(w.Web, "Open.").Failed("github.outcome_unknown")

		// One of the two open writes turns out to have landed.
		w.Web.AddComment(1, w.GitHub.Login(), "Open.")
		w.Advance(3 * time.Minute)
		w.Guard.Sweep(t.Context())
		clean.Comment(w.Web, "Open.").Replayed()
		if held, _, err := w.Guard.Approval(string(f.Running)); err != nil || held.Status != state.Pending {
			t.Errorf("the approval whose write did not land is %s, %v", held.Status, err)
		}
		w.WantSent()
		if records := w.Records(); !slices.ContainsFunc(records, func(r audit.Record) bool {
			return r.Approval == string(f.Running) && r.Rule == string(github.Unavailable) && records[r.Intent-1].Approval == r.Approval
		}) {
			t.Error("its intent has no outcome")
		}
	})
}

func TestFixtureProvenance(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		must(t, f.world(t).State.View(func(tx *store.Tx) {
			later := f.Written.Add(time.Hour)
			for what, c := range map[string]struct {
				repo    int64
				posting flow.Posting
				want    flow.Provenance
			}{
				"a clean comment":    {f.Web, flow.Posting{Kind: flow.Comment, ID: f.CleanComment, Digest: github.TextDigest("Clean.")}, flow.Clean},
				"the same, reworded": {f.Web, flow.Posting{Kind: flow.Comment, ID: f.CleanComment, Digest: github.TextDigest("Other.")}, ""},
				"a clean issue":      {f.Web, flow.Posting{Kind: flow.Thread, ID: 2}, flow.Clean},
				"a person's issue":   {f.Vault, flow.Posting{Kind: flow.Thread, ID: 1}, ""},
				"a tainted issue":    {f.Vault, flow.Posting{Kind: flow.Thread, ID: 4}, flow.Tainted},
				"a tainted comment":  {f.Vault, flow.Posting{Kind: flow.Comment, ID: f.TaintedComment}, flow.Tainted},
				"a tainted review":   {f.Vault, flow.Posting{Kind: flow.Review, ID: f.TaintedReview}, flow.Tainted},
				"its inline comment": {f.Vault, flow.Posting{Kind: flow.ReviewComment, ID: 1, Review: f.TaintedReview}, flow.Tainted},
				"a tainted reply":    {f.Vault, flow.Posting{Kind: flow.ReviewComment, ID: f.TaintedReply}, flow.Tainted},
				"one in doubt":       {f.Vault, flow.Posting{Kind: flow.Comment, ID: 1, Thread: 2, At: f.Written}, flow.Tainted},
				"one after that":     {f.Vault, flow.Posting{Kind: flow.Comment, ID: 1, Thread: 2, At: later}, ""},
			} {
				var got flow.Provenance
				if own, taint := store.ProvenanceOf(tx, c.repo, c.posting); taint.Level == flow.Untrusted {
					got = flow.Tainted
				} else if own && taint.Level == flow.Trusted {
					got = flow.Clean
				}
				if got != c.want {
					t.Errorf("%s is %q, want %q", what, got, c.want)
				}
			}
			if f.stateVersion() != "1" { // the commit has a trailer, and its branch a mark
				if marks := slices.Collect(maps.Values(store.TaintedBranches(tx, f.Vault))); len(marks) != 1 || marks[0].Commit != f.TaintedCommit {
					t.Errorf("the tainted branches are %v", marks)
				}
			} else if store.TaintOfCommit(tx, f.Vault, f.TaintedCommit, "").Level != flow.Untrusted || !store.HasTaintedCommits(tx, f.Vault) || store.HasTaintedCommits(tx, f.Web) {
				t.Error("the tainted commit is lost")
			}
		}))
	})
}
