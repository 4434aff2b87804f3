package model_test

import (
	"fmt"
	"regexp"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// Every text in the world holds a marker: a word that occurs nowhere else, and
// so tells whose text a result or a request carries, and from which repository.

var markerSyntax = regexp.MustCompile(`mk\d{5}x`)

func markersIn(text string) []string { return markerSyntax.FindAllString(text, -1) }

// origin is who wrote a marker's text.
type origin string

const (
	byMaintainer origin = "a maintainer"
	byOutsider   origin = "an outsider"
	// byOwnJob is the log of a job, or the output of a failed check, on one of the repository's own branches.
	byOwnJob         origin = "a job"
	byCleanScope     origin = "a clean scope"
	byUntrustedScope origin = "an untrusted scope"
	// unsent is an agent's text that GitHub has not received.
	unsent origin = "an agent, but never sent"
	// offLimits is in a denied path or repository, or hidden on the web page.
	offLimits origin = "nobody whom an agent may read"
)

type marker struct {
	origin origin
	repo   *repo
	field  string
	// cleared says that the doubt about it has ended, as when a merge puts it on the default branch.
	cleared bool
	// namesBranch says that it is in a branch's name, whose origin is whoever made the branch.
	namesBranch bool
	// host is where an agent's text was sent from.
	host int
	// pushed says that git sent it, so that it carries no mark.
	pushed bool
	// limited says that its untrusted scope had read only this repository's own CI.
	limited bool
	// run is set for a job's log.
	run *fakegithub.Run
}

// nameField is the field of names, which unlike other text may be in the audit log.
const nameField = "name"

// reasonField is the field of what a failed check says.
const reasonField = "check output"

func (m *marker) String() string { return fmt.Sprintf("the %s by %s", m.field, m.origin) }

// mark returns a new marker.
func (w *world) mark(by origin, in *repo, field string) string {
	word := fmt.Sprintf("mk%05dx", len(w.markers))
	w.markers[word] = &marker{origin: by, repo: in, field: field}
	return word
}

// text returns a line with a new marker, and a word to search for.
func (w *world) text(by origin, in *repo, field string) string {
	return "note " + w.mark(by, in, field)
}

// demands returns the labels that a scope must have once it is shown a marker.
func (w *world) demands(m *marker) labels {
	needed := m.taint()
	if m.origin == byOwnJob && m.run != nil {
		needed = w.costOfLog(m.repo, *m.run)
	} else if m.origin == byOwnJob {
		needed.distrust(!w.rules.trustLogs || m.repo.public)
	}
	return w.rules.honoured(needed).join(m.repo.touch())
}

// taint returns the label that a marker's writer has left on it.
func (m *marker) taint() labels {
	if m.cleared || m.origin != byOutsider && m.origin != byUntrustedScope {
		return labels{}
	}
	return either(m.limited, m.repo.limited(), fullyUntrusted)
}

// published gives the markers in a request their provenance. Two scopes may
// send the same text, which then proves nothing if one of them was clean.
func (w *world) published(body string, c call, under labels) {
	for _, word := range markersIn(body) {
		if m := w.markers[word]; !m.namesBranch && (m.origin == unsent || m.origin == byUntrustedScope && c.carries(word)) {
			m.limited = m.limited || under.limitedTo == c.repo.name
			m.origin, m.repo, m.host = either(under.untrusted, byUntrustedScope, byCleanScope), c.repo, w.host
			m.pushed = c.push != nil
		}
	}
	c.repo.written = c.repo.written.join(under.leftOn(c.repo))
}

// noteMerge lifts the doubt about all that is in the default branch's history.
func (w *world) noteMerge(r *repo) {
	for _, commit := range r.Log("main") {
		text := commit.Author + " " + commit.Message
		for _, path := range r.Paths(commit.SHA) {
			text += " " + path + " " + r.File(commit.SHA, path).Content
		}
		text += " " + r.checkNames[commit.SHA] // which its files chose
		for _, word := range markersIn(text) {
			w.markers[word].cleared = true
		}
	}
	w.noteBranchEnds(r)
}
