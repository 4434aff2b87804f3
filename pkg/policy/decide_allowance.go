package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/effect"
)

// allowance returns a waiver if the role's unattended allowance covers the call.
// If it would but for one thing, shortfall is a sentence that says which.
func (j *judgement) allowance() (waiver Waiver, shortfall string) {
	run, answer, granted := j.facts.Run, j.effects.Answer, j.principal.Role.Unattended
	if run == nil || run.Trigger == nil && granted.Threads == 0 || granted.IsZero() {
		return "", ""
	}
	usage := *cmp.Or(j.facts.Usage, &Usage{})
	waiver, used, author := WaiverThreads, usage.Thread, ""
	var lack string
	switch trigger := run.Trigger; {
	case answer == nil || answer.Triggers == nil && j.final:
		lack = granted.beyond(trigger)
	case trigger != nil && answer.Number == trigger.Number && j.targets(trigger.Repo, trigger.RepoID):
		waiver, used, author = WaiverUnattended, ThreadUsage{Comments: usage.Comments, Reviews: usage.Reviews}, trigger.Author
	case granted.Threads == 0, j.final && (!used.Read || !run.IsIn(j.facts.Repo.ID)):
		lack = granted.beyond(trigger)
	case used == ThreadUsage{Read: true} && usage.Threads >= granted.Threads:
		lack = fmt.Sprintf("threads beyond %d", granted.Threads)
	}
	switch {
	case lack != "":
	case j.final && j.effects.Replaces && !j.facts.Change.Replaced.Untrusted:
		lack = "replacing a trusted comment; use another key"
	case answer.Kind == effect.AnswerComment && used.Comments >= granted.Comments:
		lack = fmt.Sprintf("comments beyond %d", granted.Comments)
	case answer.Kind == effect.AnswerReview && used.Reviews >= granted.Reviews:
		lack = fmt.Sprintf("reviews beyond %d", granted.Reviews)
	case slices.ContainsFunc(answer.Labels, func(label string) bool { return !granted.hasLabel(label) }):
		lack = "labels other than: " + listed(granted.Labels)
	case answer.Triggers != nil:
		lack = granted.objection(*answer.Triggers, author, "the thread's human author")
	}
	if lack != "" {
		return "", " The unattended allowance does not cover " + lack + "."
	}
	return waiver, ""
}

// IsIn reports whether a repository is that of the run's trigger or checkout.
func (r *RunFacts) IsIn(repo int64) bool {
	return r != nil && (r.CheckoutID == repo || r.Trigger != nil && r.Trigger.RepoID == repo)
}

// beyond words what is no answer on any of the allowance's threads.
func (u Unattended) beyond(trigger *Trigger) string {
	if u.Threads == 0 {
		return fmt.Sprintf("anything but an answer on %s#%d", trigger.Repo, trigger.Number)
	}
	return "anything but an answer on a thread that the run has read by its number, in the repository of its trigger or checkout"
}

// IsZero reports whether the allowance grants nothing.
func (u Unattended) IsZero() bool { return u.Comments == 0 && u.Reviews == 0 && len(u.Labels) == 0 }

func (u Unattended) hasLabel(label string) bool {
	return slices.ContainsFunc(u.Labels, func(granted string) bool { return strings.EqualFold(granted, label) })
}

// objection names what in a text needs a person to look at it, if anything does.
func (u Unattended) objection(found TextTriggers, author, mentionable string) string {
	switch {
	case found.Command:
		return "a slash command"
	case found.Image:
		return "an image"
	case !allAmong(found.Mentions, []string{author}):
		return "a mention of anyone but " + mentionable
	case !allAmong(found.LinkHosts, u.LinkHosts):
		return "a link beyond the repository and link_hosts"
	case slices.ContainsFunc(u.DenyPatterns, func(pattern *regexp.Regexp) bool {
		matched, tried := found.Matches[FingerprintOf(pattern.String())]
		return matched || !tried
	}):
		return "text that matches deny_patterns"
	}
	return ""
}

func allAmong(found []Fingerprint, words []string) bool {
	return !slices.ContainsFunc(found, func(f Fingerprint) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return word != "" && FingerprintOf(word) == f })
	})
}
