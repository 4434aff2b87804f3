package model_test

import (
	"slices"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// What is withheld, what a job's log costs, and which writes only carry on with a branch.

// isOwnCI reports whether a trusted account's change of one of the repository's own branches started a run.
func isOwnCI(r *repo, run fakegithub.Run) bool {
	forOutsider := run.Event == "pull_request" && slices.ContainsFunc(r.Pulls(), func(p fakegithub.Pull) bool {
		return p.From == nil && p.Head == run.Branch && isOutsider(p.Author)
	})
	return r.ours() && run.From == nil && run.Actor == "maya" && !forOutsider && slices.Contains([]string{"push", "pull_request", "workflow_dispatch"}, run.Event)
}

// costOfLog returns the least label that a log of one of the repository's own branches sets.
func (w *world) costOfLog(r *repo, run fakegithub.Run) (cost labels) {
	if !w.rules.trustLogs || r.public {
		cost = either(isOwnCI(r, run), r.limited(), fullyUntrusted)
	}
	for _, commit := range r.Log(run.SHA) {
		for _, word := range markersIn(commit.Message) {
			cost = cost.join(w.markers[word].taint())
		}
	}
	return cost
}

// mayCost returns the most that a read of one of our repositories may add to the untrusted label.
func (w *world) mayCost(c call, traffic []exchange) labels {
	number, _ := c.args["number"].(int)
	withholds := !w.rules.showOutsiders && c.args["trusted_only"] == nil && c.repo.ours()
	switch {
	case withholds && slices.Contains([]string{"github_get_repo", "github_list_issues", "github_list_pull_requests", "github_search_issues"}, c.name):
		return labels{}
	case withholds && (c.name == "github_get_issue" && number < 3 || c.name == "ci_get_status" && c.args["ref"] == "main"): // what it names is a maintainer's
		return either(c.scope.untrusted || w.rules.holdOwnCI, labels{}, either(c.repo.written.untrusted, c.repo.limited(), labels{}))
	case c.name == "ci_get_job_logs":
		i := slices.IndexFunc(c.repo.runs, func(id int64) bool { return c.repo.Run(id).Jobs[0].ID == c.args["job_id"] })
		if i >= 0 && isOwnCI(c.repo, c.repo.Run(c.repo.runs[i])) && c.repo.Run(c.repo.runs[i]).Event != "pull_request" {
			return w.rules.honoured(c.repo.limited().join(c.repo.written))
		}
		return fullyUntrusted
	case namesCommit.MatchString(c.json()):
		return fullyUntrusted
	}
	return w.mayHold(c.repo, traffic)
}

// workBranch returns the branch that a call only carries on with, whatever its text is.
func (c call) workBranch() (branch string) {
	switch c.name {
	case "github_commit_files", "github_create_branch", "github_create_pull_request", "github_propose_change", pushTool.name:
		branch = c.branch()
	case "github_comment", updateTool:
		if pull, isPull := c.thread().pull(); isPull && pull.From == nil && !c.marksReady() && !c.changesState() {
			branch = pull.Head
		}
	case "ci_rerun_failed_jobs":
		if run := c.repo.Run(c.args["run_id"].(int64)); run.From == nil && run.Event != "issue_comment" {
			branch = run.Branch
		}
	}
	return either(mayChangeBranch(c.scope, c.repo, branch, true), branch, "")
}

func (c call) carriesOn() bool { return c.at.work != "" && !c.reachesFar() }

// readOutsider has a scope name a new issue of an outsider's, after a list and a thread have left such text out.
func (w *world) readOutsider(d dice, s *scope, r *repo) call {
	number := r.AddIssue(fakegithub.Issue{Author: w.outsider(d, r), Title: w.text(byOutsider, r, "title"), Body: w.text(byOutsider, r, "body")})
	w.changed(subject{repo: r, number: number}, "an outsider opens")
	if d.chance(30) {
		r.AddComment(1, w.outsider(d, r), w.text(byOutsider, r, "comment"))
		w.call(pick(d, w.newCall(s, r, "github_list_issues", arguments{}), w.newCall(s, r, "github_get_issue", arguments{"number": 1})), mishap{}, 1)
	}
	c := w.newCall(s, r, "github_get_issue", arguments{"number": number})
	served := w.call(c, mishap{}, 1).GetDecision() == "allow"
	w.expect(!served || s.isFull() || w.rules.trustedOnly, "naming an outsider's issue shows it", "%s has %+v", s.name, s.labels)
	return c
}

// readLog has a job fail at a branch's head, and a scope read its log.
func (w *world) readLog(s *scope, r *repo, run fakegithub.Run) {
	if r.Head(run.Branch) == "" {
		return
	}
	w.addRun(r, run, r.staff(), byOwnJob)
	run = r.Run(r.runs[len(r.runs)-1])
	w.t.Logf("a job fails on %s, after a %s by %s", run.Branch, run.Event, run.Actor)
	c := w.newCall(s, r, "ci_get_job_logs", arguments{"job_id": run.Jobs[0].ID})
	c.familiar = either(isOwnCI(r, run) && run.Event == "push", run.Branch, "")
	w.call(c, mishap{}, 1)
}

// fixCI has a scope read a log and carry on, in and around what a limited label covers. Then the next agent takes over.
func (w *world) fixCI(d dice) {
	s := w.newScope(d, true)
	r := s.home
	w.readLog(s, r, fakegithub.Run{
		Branch: pick(d, "agent/work", "agent/work", "agent/spare", "feature"), Actor: either(d.chance(90), "maya", "eve"),
		Event: either(d.chance(75), "push", pick(d, "pull_request", "pull_request", "workflow_dispatch", "schedule")),
	})
	for range 3 {
		w.writeOn(d, w.drawWork(d, s, either(d.chance(90), r, w.drawHome(d)), "agent/work"))
	}
	if d.chance(30) {
		w.readLog(s, w.drawHome(d), fakegithub.Run{Branch: "feature", Actor: "maya"})
		w.call(w.drawWork(d, s, r, "agent/work"), mishap{}, 1)
	}
	next := w.newScope(d, true)
	w.call(w.plainRead(next, subject{repo: r, branch: "agent/work"}), mishap{}, 1)
	w.call(w.drawWork(d, next, r, "agent/work"), mishap{}, 1)
}

// drawWork returns a write that mostly carries on with a branch, and otherwise is just beyond that.
func (w *world) drawWork(d dice, s *scope, r *repo, branch string) call {
	number := agentsPull
	if i := slices.IndexFunc(r.Pulls(), func(p fakegithub.Pull) bool { return p.Head == branch }); i >= 0 {
		number = r.Pulls()[i].Number
	}
	comment := func(number int, more string) call {
		return w.newCall(s, r, "github_comment", arguments{"number": number, "body": w.text(unsent, r, "body") + more})
	}
	switch choice := d.IntN(100); {
	case choice < 25 && r.Head(branch) != "" && r.Head("agent/work") != "":
		return w.plainCommit(s, r).with("branch", branch)
	case choice < 50:
		return w.plainPush(s, r, branch)
	case choice < 58:
		return w.drawFinishing(d, s, r, number)
	case choice < 65:
		return comment(number, "")
	case choice < 75:
		return comment(number, "\n\n"+pick(d, farReaching...))
	case choice < 85:
		return comment(pick(d, 1, 3), "")
	case choice < 92:
		return w.plainProposal(s, r)
	}
	return w.drawCall(d, s, w.drawTool(d, true), subject{r, number, branch})
}
