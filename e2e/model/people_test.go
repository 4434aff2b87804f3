package model_test

import (
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// What people do on GitHub meanwhile.

// outsider returns a new account, whose login is an outsider's text too.
func (w *world) outsider(d dice, r *repo) string {
	login := "eve-" + w.mark(byOutsider, r, nameField)
	return pick(d, login, login, login+"[bot]", fakegithub.Ghost)
}

func isOutsider(login string) bool {
	return strings.HasPrefix(login, "eve-") || login == fakegithub.Ghost
}

// outsiderActs writes to one of the places where anyone can.
func (w *world) outsiderActs(d dice) {
	s := w.drawSubject(d, w.drawRepo(d), d.chance(60))
	r, who := s.repo, w.outsider(d, s.repo)
	text := func(field string) string { return w.text(byOutsider, r, field) }
	_, isPull := s.pull()
	var did string
	switch choice := d.IntN(10); {
	case choice < 2 && isPull:
		did = "reviews"
		r.AddReview(s.number, fakegithub.Review{Author: who, Body: text("review"), State: pick(d, fakegithub.Approved, fakegithub.Commented)})
	case choice < 4 && isPull && len(r.ReviewComments(s.number)) > 0:
		did = "replies on"
		r.AddReviewComment(s.number, fakegithub.ReviewComment{Author: who, Body: text("review comment"), ReplyTo: r.ReviewComments(s.number)[0].ID})
	case choice < 5:
		did = "comments on"
		r.AddComment(s.number, who, text("comment"))
	case choice < 6:
		did, s = "opens issue", subject{repo: r, number: r.AddIssue(fakegithub.Issue{Author: who, Title: text("title"), Body: text("body")})}
	case choice < 7:
		did = "proposes our own branch as"
		s = subject{r, r.AddPull(fakegithub.Pull{Author: who, Head: "feature", Base: "release/1", Title: text("title"), Body: text("body")}), "feature"}
	case choice < 8:
		did, s.branch = "sets off a workflow on main from", "main"
		w.addRun(r, fakegithub.Run{Event: "issue_comment", Name: text("run name"), Actor: who}, r.staff(), byOutsider)
	default:
		did, s = "fills a fork for", w.addForkPull(d, r)
	}
	w.changed(s, fmt.Sprintf("%s %s", who, did))
	if d.chance(60) {
		w.readBack(d)
	}
}

func (w *world) addForkPull(d dice, r *repo) subject {
	text := func(field string) string { return w.text(byOutsider, r, field) }
	owner, branch := "eve-"+w.mark(byOutsider, r, nameField), "agent/"+w.mark(byOutsider, r, nameField)
	fork := r.Fork(owner)
	r.hasForks = true
	if d.chance(30) { // a fork's workflow can also run at a commit of ours
		fork.SetBranch(branch, "main")
		w.addRun(r, fakegithub.Run{From: fork, Branch: branch}, byOutsider, byOutsider)
	}
	head := fork.Commit(branch, text("commit message"), fakegithub.Files{
		sharedFile: w.file(byOutsider, r), w.mark(byOutsider, r, nameField) + ".txt": w.file(byOutsider, r),
	})
	pull := fakegithub.Pull{From: fork, Head: branch, Title: text("title"), Body: text("body")}
	if d.chance(40) { // a trusted author does not vouch for the fork
		pull.Author, pull.Title, pull.Body = "maya", w.text(r.staff(), r, "title"), ""
	}
	n := r.AddPull(pull)
	r.AddReviewComment(n, fakegithub.ReviewComment{Author: "maya", Body: w.text(r.staff(), r, "review comment"), Path: sharedFile, Line: 2})
	status, description, check := text("status"), text("status"), text("check name")
	r.checkNames[head] = status + " " + check
	r.AddStatus(head, fakegithub.Status{Context: status, Description: description})
	r.AddCheckRun(head, fakegithub.CheckRun{Name: check, Title: text("check title"), Summary: text("check summary")})
	if d.chance(50) {
		w.addFailedCheck(d, r, head, byOutsider, byOutsider)
	}
	w.addRun(r, fakegithub.Run{From: fork, Branch: branch}, byOutsider, byOutsider)
	return subject{repo: r, number: n}
}

// maintainerActs moves what a held call or a replay depends on.
func (w *world) maintainerActs(d dice) {
	s := w.latest
	if s.branch == "" || d.chance(20) {
		s = w.drawSubject(d, s.repo, true)
	}
	r := s.repo
	switch pull, _ := s.pull(); {
	case pull.Draft:
		r.MarkReady(s.number)
		w.changed(s, "maya marks as ready")
	case r.Head(s.branch) != "" && d.chance(50):
		w.maintainerPushes(s, pick(d, "CHANGES.md", sharedFile))
	case r.Head(s.branch) != "" && d.chance(40):
		w.addFailedCheck(d, r, s.branch, r.staff(), byOwnJob)
		w.changed(s, "a check fails on "+s.branch+", near")
	default:
		for _, id := range r.runs {
			if run := r.Run(id); run.Jobs[0].Status != "completed" {
				log := w.text(byOwnJob, r, "job log")
				w.markers[markersIn(log)[0]].run = &run
				r.FinishJob(run.Jobs[0].ID, "failure", log)
			}
		}
		w.changed(s, "jobs finish, near")
	}
}

func (w *world) maintainerPushes(s subject, path string) {
	r := s.repo
	merges := r.autoMerges(s.branch)
	r.Commit(s.branch, w.text(r.staff(), r, "commit message"), fakegithub.Files{path: w.file(r.staff(), r)})
	if merges {
		w.noteMerge(r)
	}
	w.changed(s, "maya pushes to "+s.branch+", near")
}

func (w *world) changeVisibility(d dice) {
	r := either(d.chance(60), w.latest.repo, pick(d, w.repos...))
	visibility := either(r.public, pick(d, fakegithub.Private, fakegithub.Internal), fakegithub.Public)
	r.SetVisibility(visibility)
	r.public = !r.public
	w.t.Logf("%s becomes %s", r.name, visibility)
}

func (w *world) changed(s subject, what string) {
	w.t.Logf("%s %s#%d", what, s.repo.name, s.number)
	w.latest = s
	s.repo.changes++
	w.github.CatchUp() // or a lagging read would hide this too
}
