package model_test

import (
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// situation is what a write depends on besides the labels, as it was just before.
type situation struct {
	// head is that of the written branch, and autoMerges says that a commit there is a merge.
	head       string
	autoMerges bool
	// ruledOut says that a ruleset forbids it, if it is a plain one.
	ruledOut, replacesTrusted bool
	// replacesLimited says that the comment which it would rewrite was written under a limited label.
	replacesLimited bool
	// mayOverwrite and overwrites are about a change that the scope has not seen.
	mayOverwrite, overwrites bool
	// rewrites and dropsOthers are about the commits that a push takes off the branch.
	rewrites, dropsOthers bool
	// work is the branch that it only carries on with, if any.
	work string
	// pull, comments and resolved are set for a call that changes what a thread already has.
	pull     fakegithub.Pull
	comments []fakegithub.Comment
	resolved bool
}

// now returns the call in its present situation.
func (c call) now() call {
	if c.at = (situation{}); !c.writes() {
		return c
	}
	if c.finishes() {
		c.at.pull, _ = c.thread().pull()
	}
	if first, _ := c.args["reply_to"].(int64); c.resolves() && first != 0 && c.at.pull.Number != 0 {
		c.at.resolved = c.repo.IsResolved(c.at.pull.Number, first)
	}
	if number := c.thread().number; (c.editsLast() || c.args["key"] != nil) && number != noSuchThread {
		c.at.comments = c.repo.Comments(number)
	}
	c.at.head, c.at.autoMerges = c.repo.Head(c.branch()), c.args["files"] != nil && c.repo.autoMerges(c.branch())
	c.at.ruledOut, c.at.replacesTrusted = c.repo.ruleset.stopsPlain(c), c.replacesTrusted()
	c.at.replacesLimited = slices.ContainsFunc(c.at.comments, func(comment fakegithub.Comment) bool {
		return strings.Contains(comment.Body, limitedMark) && either(c.editsLast(), comment.ID == c.lastComment().ID, keyMark.MatchString(comment.Body))
	})
	if c.at.work = c.workBranch(); c.push == nil {
		c.at.mayOverwrite, c.at.overwrites = c.overwrites()
		return c
	}
	c.at.rewrites, c.at.dropsOthers = c.drops()
	c.at.ruledOut = c.repo.ruleset.stopsPush(c)
	return c
}
