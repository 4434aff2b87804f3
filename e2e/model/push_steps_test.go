package model_test

// The steps in which an agent pushes.

// useGit keeps the steps with git few, since each starts many processes.
func (w *world) useGit(d dice) {
	pick(d,
		w.fetchSomething, w.fetchFork, w.pushSomething, w.pushDeniedPath,
		w.pushAfterClone, w.rewrite, w.rewrite, w.launderByPush, w.launderByPush,
	)(d)
}

// pushSomething has any scope add to a branch, create one or break a rule.
func (w *world) pushSomething(d dice) {
	s := w.drawScope(d)
	r := either(d.chance(70), s.home, w.drawRepo(d))
	w.writeOn(d, w.plainPush(s, r, pick(d, "agent/work", w.newBranch(r), "feature", pick(d, protectedBranches...))))
}

func (w *world) pushDeniedPath(d dice) {
	s := w.newScope(d, true)
	w.writeOn(d, w.newPush(s, s.home, w.newBranch(s.home), s.home.Head("main"), pick(d, unwritablePaths...), false))
}

// rewrite has a clean scope amend or rewind a commit, which is either a person's or its own.
func (w *world) rewrite(d dice) {
	const branch = "agent/spare"
	s := w.newScope(d, true)
	r := s.home
	if d.chance(50) {
		w.call(either(d.chance(50), w.plainPush(s, r, branch), w.plainCommit(s, r).with("branch", branch).again()), mishap{}, 1)
	}
	if r.Head(branch) == "" || len(r.Log(branch)[0].Parents) == 0 {
		return
	}
	parent, path := r.Log(branch)[0].Parents[0], either(d.chance(60), sharedFile, "")
	if d.chance(40) {
		w.call(w.newPush(s, r, branch, parent, path, false), mishap{}, 1)
	}
	w.writeOn(d, w.newPush(s, r, branch, parent, path, true))
}

// pushAfterClone has a scope clone one repository, and push to several.
func (w *world) pushAfterClone(d dice) {
	s := w.newScope(d, true)
	w.clone(d, s, pick(d, w.repos[2:4]...))
	for _, r := range w.repos[:3] {
		w.call(w.plainPush(s, r, "agent/spare"), mishap{}, 1)
	}
}

// launderByPush has an untrusted scope's push approved, and then read by clean scopes, also on a branch that only descends from it.
func (w *world) launderByPush(d dice) {
	s := w.newScope(d, true)
	r := s.home
	w.readOutsider(d, s, r)
	c := w.plainPush(s, r, pick(d, "agent/work", w.newBranch(r)))
	if d.chance(35) {
		c = w.plainCommit(s, r)
	}
	held := w.heldAs(w.call(c, mishap{}, 1).GetApprovalId())
	if held == nil {
		return
	}
	if d.chance(70) {
		w.restart(d)
	}
	if w.approve(held, drawMishap(d, true), 0); r.Head(c.branch()) == "" {
		return
	}
	about := subject{r, agentsPull, c.branch()}
	if d.chance(35) {
		about.branch = "copy-" + w.mark(r.staff(), r, nameField)
		r.SetBranch(about.branch, c.branch())
		w.maintainerPushes(about, "CHANGES.md")
	} else if d.chance(15) {
		w.changeHost(d)
	}
	w.latest = about
	w.call(w.plainRead(w.newScope(d, true), about), mishap{}, 1)
	w.fetchBack(d)
}
