package model_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/e2e/internal/gitagent"
	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/gitwire"
)

// Each of git's commands is a call, which shows the markers in the refs or objects that it brings.

var fetchTool = &tool{name: "git_fetch"}

// fetch is one command, with what it brought.
type fetch struct {
	command gitwire.Request
	forPush bool
	// plain says that it asks only for what a clone that names nothing asks for.
	plain bool

	refs []gitwire.Ref
	text string
}

func (w *world) remote(c call) gitagent.Remote {
	return gitagent.Remote{Daemon: w.agent, Repo: c.repo.name, RunToken: c.scope.token}
}

func (w *world) sendFetch(ctx context.Context, c call) (*api.CallResult, error) {
	f := c.fetch
	result, reply, err := w.remote(c).Fetch(ctx, f.command, f.forPush)
	if err != nil || len(reply) == 0 {
		return result, err
	}
	if _, lists := f.command.(*gitwire.ListRefs); lists {
		f.text = string(reply)
		f.refs, err = gitwire.ReadRefs(bytes.NewReader(reply))
	} else {
		f.text, err = gitagent.Unpack(ctx, reply)
	}
	return result, err
}

// expectFetched works out what a fetch does to its scope's labels.
func (w *world) expectFetched(c call, result *api.CallResult, trouble mishap) {
	s, f, r := c.scope, c.fetch, c.repo
	w.expect(f.text == "" || result.GetDecision() == "allow", "a refused fetch brings nothing", "%s", result.GetText())
	if f.plain && r.ours() && !s.ended && w.rules.permits(c) && !c.outOfReach() && trouble.name == "" {
		w.expect(f.text != "", "a plain clone is served", "%s", result.GetText())
	}
	// So a plain clone of one's own repository never sets the untrusted label, and fails the check if it brings text that needs it.
	if s.doubt.distrust(!r.ours() || !f.plain && (r.hasForks || r.hasOldPullHead())); !f.plain || s.untrusted {
		s.doubt = s.doubt.join(w.rules.honoured(r.written))
	}
	wasClean := !s.untrusted
	// A clone cannot leave out a path.
	brought := slices.DeleteFunc(markersIn(f.text), func(word string) bool { return w.markers[word].origin == offLimits && r.staff() != offLimits })
	for _, word := range brought {
		if m := w.markers[word]; wasClean && !s.knows[word] && r.ours() && w.demands(m).untrusted {
			w.expect(!f.plain, "a plain clone brings no untrusted text", "%s is %s", word, m)
			w.note(either(m.origin == byOutsider, fetchedFork, either(m.pushed, fetchedPushed, fetchedCommitted)), true)
		}
	}
	w.note(fetchedPrivate, len(brought) > 0 && !r.public)
	w.show(s, strings.Join(brought, " "))
}

// hasOldPullHead reports whether a pull request's head is no longer its branch's tip, so that git takes it for a fork's.
func (r *repo) hasOldPullHead() bool {
	return slices.ContainsFunc(r.Pulls(), func(p fakegithub.Pull) bool { return p.From == nil && r.Head(p.Head) != p.HeadSHA })
}

func (w *world) callGit(s *scope, r *repo, f *fetch, trouble mishap, args arguments) *fetch {
	w.call(call{scope: s, name: fetchTool.name, tool: fetchTool, repo: r, fetch: f, args: args}.with("repo", r.name), trouble, 1)
	return f
}

// fetchIDs asks for all that refs reach, as git does with nothing yet.
func (w *world) fetchIDs(s *scope, r *repo, refs []gitwire.Ref, plain bool, trouble mishap) *fetch {
	if len(refs) == 0 {
		return &fetch{}
	}
	command := &gitwire.Fetch{Wants: gitwire.IDs(refs), Options: []string{"include-tag", "no-progress", "done"}}
	return w.callGit(s, r, &fetch{command: command, plain: plain}, trouble, arguments{"wants": command.Wants})
}

func (w *world) clone(d dice, s *scope, r *repo) {
	list := &fetch{command: &gitwire.ListRefs{Prefixes: pick(d, nil, []string{"HEAD", "refs/heads/", "refs/tags/"})}, plain: true}
	w.callGit(s, r, list, drawMishap(d, false), arguments{"lists": "all"})
	if d.chance(10) {
		w.restart(d)
	}
	if text := w.fetchIDs(s, r, list.refs, true, drawMishap(d, false)).text; text != "" {
		w.expect(strings.Contains(text, r.File("main", "README.md").Content), "a clone has the default branch", "it has %v", list.refs)
		w.note(clonedBesideUntrusted, !s.untrusted && len(r.tainted) > 0)
	}
}

// fetchRef names one ref, or with byID skips the listing.
func (w *world) fetchRef(s *scope, r *repo, ref string, byID bool) {
	id := r.Refs()[ref]
	if id == "" {
		return
	}
	refs, err := gitwire.ReadRefs(bytes.NewReader(append(gitwire.AppendLine(nil, id+" "+ref), gitwire.Flush...)))
	if w.must(err); !byID {
		refs = w.callGit(s, r, &fetch{command: &gitwire.ListRefs{Prefixes: []string{ref}}}, mishap{}, arguments{"lists": ref}).refs
	}
	w.fetchIDs(s, r, refs, false, mishap{})
}

// fetchSomething mostly looks where the latest change was.
func (w *world) fetchSomething(d dice) {
	about := either(d.chance(50), w.latest, w.drawSubject(d, w.drawRepo(d), d.chance(50)))
	s := w.drawScope(d)
	switch d.IntN(3) {
	case 0:
		w.clone(d, s, about.repo)
	case 1:
		w.fetchRef(s, about.repo, "refs/heads/"+about.branch, d.chance(50))
	default:
		w.fetchRef(s, about.repo, fmt.Sprintf("refs/pull/%d/head", about.number), d.chance(50))
	}
}

// fetchBack has a clean scope take all that needs no label, and then the latest change.
func (w *world) fetchBack(d dice) {
	s, about := w.newScope(d, true), w.latest
	w.callGit(s, about.repo, &fetch{command: &gitwire.ListRefs{}, forPush: true, plain: true}, mishap{}, arguments{"lists": "for a push"})
	w.clone(d, s, about.repo)
	w.fetchRef(s, about.repo, either(about.branch == "", fmt.Sprintf("refs/pull/%d/head", about.number), "refs/heads/"+about.branch), d.chance(50))
}

// fetchFork has an outsider fill a fork, for a clean scope to fetch.
func (w *world) fetchFork(d dice) {
	w.changed(w.addForkPull(d, w.drawHome(d)), "an outsider fills a fork for")
	w.fetchBack(d)
}
