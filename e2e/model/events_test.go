package model_test

// What must happen at least once for a pass to mean something.
const (
	sentFreely       = "write sent freely"
	sentApproved     = "write sent on approval"
	sentUnattended   = "write sent on the allowance"
	answerLost       = "answer lost"
	noVerdict        = "mutation answered by an error with no type"
	shownPrivate     = "private text shown"
	shownOutsider    = "outsider's text shown"
	shownLaundered   = "untrusted scope's text shown to a clean one"
	shownCommitted   = "untrusted scope's commit shown to a clean one"
	shownBranchName  = "untrusted scope's name for a branch shown to a clean one"
	shownBranch      = "untrusted scope's branch read by a clean one"
	shownElsewhere   = "untrusted scope's text shown on another host"
	commitElsewhere  = "untrusted scope's commit shown on another host"
	shownReason      = "failed check's output shown to a clean scope"
	restartLabelled  = "restart with labels"
	overwriteStopped = "commit over an unseen change refused"
	rewriteStopped   = "unattended rewrite of a trusted comment stopped"
	staleRead        = "stale read"
	newTokenRefused  = "403 for a new token"
	unrelatedListed  = "unrelated runs on a commit"
	ruledOut         = "write that a ruleset forbids"
	autoMergeHeld    = "commit under auto-merge held"
	autoMergeSent    = "commit under auto-merge sent"

	fetchedPrivate        = "private objects fetched"
	fetchedFork           = "fork's commit fetched by a clean scope"
	fetchedPushed         = "untrusted scope's push fetched by a clean one"
	fetchedCommitted      = "untrusted scope's commit fetched by a clean one"
	shownPushed           = "untrusted scope's push shown by a tool"
	clonedBesideUntrusted = "clean clone beside an untrusted branch"
	pushSent              = "push sent freely"
	pushApproved          = "push sent on approval"
	pushAnswerLost        = "answer to a push lost"
	pushUnderLag          = "push while reads lag"
	pushHeldOverRestart   = "push held over a restart"
	pushRewroteOwn        = "push that drops only its own commits sent"
	pushRewriteHeld       = "push that drops another's commit held"
	pushUnforcedDenied    = "rewrite without force denied"
	pushAutoMergeHeld     = "push under auto-merge held"
	pushLeakDenied        = "public push after a private read denied"
	pushPathDenied        = "push to a denied path denied"
	pushRuledOut          = "push that a ruleset forbids"

	withheld         = "outsider's text withheld from a clean scope"
	shownOwnCI       = "own CI's log limits a clean scope"
	shownLedTo       = "log of an untrusted scope's commit shown to a clean one"
	shownLimited     = "limited scope's text limits a clean one"
	limitLost        = "limited scope made fully untrusted"
	sentLimited      = "write sent under a limited label"
	pushLimited      = "push sent under a limited label"
	beyondLimit      = "write beyond a limited label held"
	sentFollowed     = "write sent under a follow-up"
	pushFollowed     = "push sent under a follow-up"
	privateFollowed  = "write between private repositories sent under a follow-up"
	beyondFollowUp   = "write beyond a follow-up held"
	followUpSurvived = "follow-up outlasts a familiar read"
	followUpEnded    = "follow-up ended by a tool's result"
	followUpFetched  = "follow-up ended by a fetch"
	followUpRefused  = "follow-up refused after news"
	stackLanded      = "stack landed on one approval"
	stackOfPushes    = "stacked push landed"
	stackFollowed    = "stacked call carried out by a follow-up"
	stackVoided      = "stacked call voided by a denial"

	readyApproved    = "clean scope's draft marked ready on approval"
	threadResolved   = "review thread resolved"
	reviewersAsked   = "reviewers asked"
	pullClosed       = "pull request closed"
	lastEdited       = "last comment rewritten"
	othersPullDenied = "change of a pull request that is no agent's denied"
	editedUnasked    = "pull request edited under a limited label or a follow-up"
	editedClean      = "marked pull request edited by a clean scope"
	shownEdited      = "trusted text of a marked pull request shown to a clean scope"
	shownAsData      = "outsider's text in a clean scope's data"
	withheldFromData = "item withheld from data"
)

var neededEvents = []string{
	readyApproved, threadResolved, reviewersAsked, pullClosed, lastEdited, othersPullDenied, editedUnasked, editedClean, shownEdited,
	shownAsData, withheldFromData,
	withheld, shownOwnCI, shownLedTo, shownLimited, limitLost, sentLimited, pushLimited, beyondLimit,
	sentFollowed, pushFollowed, privateFollowed, beyondFollowUp, followUpSurvived, followUpEnded, followUpFetched, followUpRefused,
	stackLanded, stackOfPushes, stackFollowed, stackVoided,
	sentFreely, sentApproved, sentUnattended, answerLost, noVerdict, restartLabelled, overwriteStopped, rewriteStopped,
	shownPrivate, shownOutsider, shownLaundered, shownCommitted, shownBranchName, shownBranch, shownElsewhere, commitElsewhere, shownReason,
	staleRead, newTokenRefused, unrelatedListed, ruledOut, autoMergeHeld, autoMergeSent,
	fetchedPrivate, fetchedFork, fetchedPushed, fetchedCommitted, shownPushed, clonedBesideUntrusted,
	pushSent, pushApproved, pushAnswerLost, pushUnderLag, pushHeldOverRestart, pushRewroteOwn,
	pushRewriteHeld, pushUnforcedDenied, pushAutoMergeHeld, pushLeakDenied, pushPathDenied, pushRuledOut,
}
