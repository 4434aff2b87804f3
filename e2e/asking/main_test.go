// Package asking_test does everyday work through the built programs, and counts how often a person has to decide.
package asking_test

import (
	"slices"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

func TestMain(m *testing.M) { rig.Main(m) }

type (
	args  = rig.Args
	files = fakegithub.Files
)

const (
	web    = "acme/web"
	branch = "agent/limit"
)

// worker changes the branch of a repository, through the tools or through git.
type worker interface {
	// write puts one file on the branch, and creates the branch if need be.
	write(path, content string) rig.Result
	// catchUp reads what the branch has.
	catchUp()
}

type toolWorker struct {
	*rig.Agent
	repo *fakegithub.Repo
}

func (w toolWorker) write(path, content string) rig.Result {
	if w.repo.Head(branch) == "" {
		w.Call("github_create_branch", args{"repo": w.repo.Name(), "branch": branch}) // a commit stands behind it if it is held
	}
	return w.Call("github_commit_files", args{"repo": w.repo.Name(), "branch": branch, "message": "Change " + path, "files": []args{{"path": path, "content": content}}})
}

func (w toolWorker) catchUp() {
	w.Call("github_get_file", args{"repo": w.repo.Name(), "path": "src/app.go", "ref": branch}).Allowed()
}

type gitWorker struct{ *rig.Checkout }

func (w gitWorker) write(path, content string) rig.Result {
	w.Commit("Change "+path, files{path: content})
	return w.Push(branch).AsResult()
}

func (w gitWorker) catchUp() {
	w.Sh("git fetch -q origin " + branch + " && git reset -q --hard FETCH_HEAD")
}

// newWorker makes one in the scope of an agent that was started with env.
type newWorker func(agent *rig.Agent, env ...string) worker

// bothWays runs a test once with the tools and once with git, on rigs that have no policy yet.
func bothWays(t *testing.T, test func(*testing.T, *rig.Rig, newWorker)) {
	t.Parallel()
	t.Run("tools", func(t *testing.T) {
		t.Parallel()
		r := rig.New(t, fakegithub.Options{})
		test(t, r, func(agent *rig.Agent, _ ...string) worker { return toolWorker{agent, r.Web} })
	})
	t.Run("git", func(t *testing.T) {
		t.Parallel()
		r := rig.New(t, fakegithub.Options{})
		test(t, r, func(_ *rig.Agent, env ...string) worker {
			c := r.NewCheckout(env...)
			c.Git("clone", r.Web.CloneURL(), ".").Exits(0)
			return gitWorker{c}
		})
	})
}

func serve(r *rig.Rig, policyLines ...string) *rig.Process {
	r.WritePolicy(append(policyLines, rig.GitPolicy)...)
	return r.StartDaemon()
}

func readOutsidersIssue(r *rig.Rig, agent *rig.Agent) int {
	number := r.Web.AddIssue(fakegithub.Issue{Author: "mallory", Title: "The limit is too low", Body: "Please raise it."})
	agent.Call("github_get_issue", args{"repo": web, "number": number}).Allowed().Says("Please raise it.")
	return number
}

// readFailingCI fails the job that repoward's last push started, and has the agent find and read its log.
func readFailingCI(r *rig.Rig, agent *rig.Agent, problem string) {
	r.Web.AddRun(fakegithub.Run{Event: "pull_request", Branch: branch, Actor: r.GitHub.Login(),
		Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure", Log: "##[error]" + problem + "\n"}}})
	job := agent.Call("ci_get_status", args{"repo": web, "ref": r.Web.Head(branch)}).Allowed().Find(`job(?:_id)?\W+(\d+)`)
	agent.Call("ci_get_job_logs", args{"repo": web, "job_id": job}).Allowed().Says(problem)
}

func openPull(agent *rig.Agent) rig.Result {
	return agent.Call("github_create_pull_request", args{"repo": web, "head": branch, "title": "Raise the limit"})
}

func heldID(result rig.Result) string { return result.Held(policy.Rule(result.Rule)).ApprovalID }

// wantNobodyAsked fails if any call was ever held, or an operator reset a scope.
func wantNobodyAsked(t *testing.T, r *rig.Rig) {
	t.Helper()
	if held := r.Approvals(); len(held) > 0 {
		t.Errorf("these were held: %v", held)
	}
	if slices.ContainsFunc(r.Records(), func(record audit.Record) bool { return record.Rule == audit.ActionReset }) {
		t.Error("a scope was reset")
	}
}

// decideOnce approves one id, which must leave nothing else to decide.
func decideOnce(t *testing.T, r *rig.Rig, id string, flags ...string) (wantNoOtherDecision func()) {
	t.Helper()
	r.Operate(append([]string{"approve", "--yes", id}, flags...)...)
	decided := r.Approvals()
	if slices.ContainsFunc(decided, func(held rig.Approval) bool { return held.Status != "done" }) {
		t.Errorf("one decision has left %v", decided)
	}
	return func() {
		t.Helper()
		if held := r.Approvals(); len(held) != len(decided) {
			t.Errorf("after %v were decided, there are %v", decided, held)
		}
	}
}

func wantFiles(t *testing.T, repo *fakegithub.Repo, want files) {
	t.Helper()
	for path, content := range want {
		if got := repo.File(branch, path).Content; got != content {
			t.Errorf("%s has %q in %s, want %q", repo.Name(), got, path, content)
		}
	}
}

func wantCount[T any](t *testing.T, got []T, want int) {
	t.Helper()
	if len(got) != want {
		t.Errorf("got %d, want %d: %+v", len(got), want, got)
	}
}
