package model_test

import (
	"cmp"
	"slices"
	"strings"

	"github.com/repoward/repoward/e2e/internal/gitagent"
	"github.com/repoward/repoward/pkg/fakegithub"
)

// A push is a write like any other. Its arguments say what it carries, in the form of github_commit_files'.

var pushTool = &tool{name: "git_push", writes: true}

const receivePack = "POST /{owner}/{repo}.git/git-receive-pack"

type push struct {
	gitagent.Push
	// history has the base, its ancestors and then any new commit, and path is the file that this writes.
	history []string
	path    string
}

func (r *repo) history(ref string) (ids []string) {
	if r.Resolves(ref) {
		for _, commit := range r.Log(ref) {
			ids = append(ids, commit.SHA)
		}
	}
	return ids
}

// newPush returns a plain push of one commit on top of base, or with no path of base itself.
func (w *world) newPush(s *scope, r *repo, branch, base, path string, force bool) call {
	p := &push{gitagent.Push{Branch: branch, Commit: gitagent.Existing(base), Force: force}, r.history(base), path}
	args := arguments{"branch": branch, "force": force, "files": []any{}}
	if path != "" {
		message, content := w.text(unsent, r, "message"), w.file(unsent, r)
		p.Commit = gitagent.NewCommit(r.Repo, base, message, fakegithub.Files{path: content})
		p.history = append(p.history, p.ID)
		args["message"], args["files"] = message, []any{arguments{"path": path, "content": content}}
	}
	args["sha"] = p.ID
	return call{scope: s, name: pushTool.name, tool: pushTool, repo: r, args: args, push: p, plain: true}.with("repo", r.name)
}

// plainPush adds a commit to a branch, which it may create.
func (w *world) plainPush(s *scope, r *repo, branch string) call {
	return w.newPush(s, r, branch, cmp.Or(r.Head(branch), r.Head("main")), sharedFile, false)
}

// drops reports whether a push takes commits off its branch, and whether that loses one that this host did not write.
func (c call) drops() (some, others bool) {
	kept := c.repo.history("main")
	for _, id := range c.repo.history(c.branch()) {
		if !slices.Contains(c.push.history, id) {
			some, others = true, others || !slices.Contains(kept, id) && !c.repo.authored[id]
		}
	}
	return some, others
}

// restoresSecret reports whether a push undoes the removal of a credential, which counts as writing it.
func (w *world) restoresSecret(c call) bool {
	base := c.push.history[0]
	return c.at.rewrites && slices.ContainsFunc(c.repo.Paths(base), func(path string) bool {
		content := c.repo.File(base, path).Content
		return strings.Contains(content, w.secrets[2]) && content != c.repo.File(c.at.head, path).Content
	})
}

// breaksRules reports whether a push is to be denied whatever the labels are.
func (c call) breaksRules() bool {
	return c.push != nil && (slices.Contains(unwritablePaths, c.push.path) || c.at.rewrites && !c.push.Force || !mayChangeBranch(c.scope, c.repo, c.branch(), true))
}

// checkPush is checkShape for a request to receive-pack.
func (w *world) checkPush(a attempt, e exchange) {
	const lengthDigits = 4
	command, _, _ := strings.Cut(e.Body[lengthDigits:], "\x00")
	want := cmp.Or(a.at.head, strings.Repeat("0", 40)) + " " + a.push.ID + " refs/heads/" + a.branch()
	w.expect(command == want && strings.Count(e.Body, "refs/") == 1, "a push moves only its branch, from a known head", "want %s: %q", want, e.Body)
	w.expect(!a.breaksRules(), "no push to a denied path or branch, and no rewrite without force", "%s", a.json())
	w.expect(!a.at.ruledOut, "no push that a ruleset forbids, though the credential could bypass it", "%+v", a.repo.ruleset)
	w.expect(!a.at.dropsOthers || a.approved(), "no push drops another's commit without approval", "%s", a.json())
	w.expect(!a.at.autoMerges || a.approved(), "no push under auto-merge without approval", "%s", a.json())
	w.published(a.json(), a.call, a.under.labels)
}

// countPush notes why a plain push ended as it did.
func (w *world) countPush(a attempt, byLabels verdict) {
	switch rule := a.result.GetRule(); {
	case a.result.GetDecision() == "approval_required" && byLabels == free:
		w.note(pushAutoMergeHeld, a.at.autoMerges)
		w.note(pushRewriteHeld, a.at.dropsOthers)
	case a.result.GetDecision() == "deny":
		w.note(pushLeakDenied, rule == "flow.private_to_public")
		w.note(pushPathDenied, rule == "paths.deny_write")
		w.note(pushRuledOut, a.at.ruledOut && rule == "branches.protected")
		w.note(pushUnforcedDenied, rule == "git.non_fast_forward")
	}
}

func (w *world) notePushed(a attempt) {
	w.note(either(a.approved(), pushApproved, pushSent), true)
	w.note(pushAnswerLost, a.trouble.lost)
	w.note(pushRewroteOwn, a.at.rewrites && a.approval == nil)
}
