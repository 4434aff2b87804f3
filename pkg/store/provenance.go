package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// What repoward wrote, and for what kind of scope. Keys start with the repository's id.
var (
	postings        = newTable[string, state.Posting]("postings", 1)
	pendingTaints   = newTable[string, state.PendingTaint]("doubts", 1)
	taintedBranches = newTable[string, state.TaintedBranch]("tainted_branches", 2)
	// taintedCommits has only the commits that carry no trailer.
	taintedCommits = newTable[string, state.Taint]("tainted_commits", 1)
	// Authored has each commit that repoward has sent within AuthoredFor.
	Authored = newTable[string, state.Authorship]("authored", 2)
)

// AuthoredFor is how long a principal can drop its own commits with no approval.
const AuthoredFor = 30 * 24 * time.Hour

// AuthorshipOf returns for whom repoward sent a commit, if it did.
func AuthorshipOf(tx *Tx, repo int64, commit name.SHA) (state.Authorship, bool) {
	return Authored.Get(tx, keyIn(repo, commit))
}

// pendingSpan is well past the time in which a request can still land.
const pendingSpan = 5 * time.Minute

func keyIn[T any](repo int64, item T) string { return fmt.Sprintf("%d/%v", repo, item) }

func postingKey(repo int64, kind flow.PostingKind, id int64) string {
	return keyIn(repo, fmt.Sprintf("%s/%d", kind, id))
}

func pendingOn(repo int64, thread int) string { return keyIn(repo, thread) + "/" }

func pendingKey(w state.Write) string {
	return pendingOn(w.Probe.RepoID, w.Trace.Thread) + fmt.Sprint(w.Intent)
}

// markCommits stores the provenance of a request's branch, and of those of its commits whose ids are known.
func markCommits(tx *Tx, w state.Write) {
	repo, trace := w.Probe.RepoID, w.Trace
	commits, fresh := trace.Pushed, trace.Fresh
	if trace.Commits && commits == nil && !w.Commit.IsZero() {
		commits, fresh = []name.SHA{w.Commit}, []name.SHA{w.Commit}
	}
	for _, commit := range fresh {
		Authored.Put(tx, keyIn(repo, commit), state.Authorship{UID: w.UID, At: w.Sent, By: w.Writer})
	}
	taint := w.Taint()
	if taint.Level == flow.Trusted {
		return
	}
	if key := keyIn(repo, trace.Branch); trace.Creates || trace.Commits {
		mark, found := taintedBranches.Get(tx, key)
		if mark.Taint = worsen(mark.Taint, found, taint); trace.Creates {
			mark.Name, mark.Named = worsen(mark.Name, mark.Named, taint), true
		}
		if mark.At, mark.Repo = w.Sent, w.Repo; trace.Commits {
			mark.Commit, mark.Unidentified = w.Commit, w.Commit.IsZero()
		}
		taintedBranches.Put(tx, key, mark)
	}
	for _, commit := range commits {
		if !trace.HasTrailer {
			old, found := taintedCommits.Get(tx, keyIn(repo, commit))
			taintedCommits.Put(tx, keyIn(repo, commit), worsen(old, found, taint))
		}
	}
}

// MarkIdentified stores the provenance of the commit that w's last request made, if its id was not known
// before. Until now, the branch's taint and the commit's trailer have covered it.
func MarkIdentified(tx *Tx, w state.Write, commit name.SHA) {
	if !w.Commit.IsZero() || commit.IsZero() {
		return
	}
	key := keyIn(w.Probe.RepoID, w.Trace.Branch)
	mark, found := taintedBranches.Get(tx, key)
	w.Commit = commit
	if markCommits(tx, w); found && mark.At.After(w.Sent) { // it was found late, and is not the branch's last
		taintedBranches.Put(tx, key, mark)
	}
}

// MarkSending stores the provenance of the request that w is about to send.
func MarkSending(tx *Tx, w state.Write) {
	markCommits(tx, w)
	repo, trace, taint := w.Probe.RepoID, w.Trace, w.Taint()
	if taint.Level == flow.Trusted {
		return
	}
	if key := postingKey(repo, trace.Posts, trace.Replaces); trace.Replaces != 0 {
		mark, found := postings.Get(tx, key)
		mark.Taint, mark.Provenance = worsen(mark.Taint, mark.Provenance == flow.Tainted, taint), flow.Tainted
		mark.Edited = mark.Edited || !found && trace.Posts == flow.Thread
		postings.Put(tx, key, mark)
	} else if trace.Posts != "" {
		pendingTaints.Put(tx, pendingKey(w), state.PendingTaint{Limited: taint.Level == flow.Limited, From: w.Probe.Since, Until: w.Probe.Since.Add(pendingSpan)})
	}
}

// worsen adds to a stored taint, if there is one.
func worsen(old state.Taint, exists bool, added flow.Taint) state.Taint {
	if exists {
		added = added.And(old.Flow())
	}
	return state.Stored(added)
}

// MarkCreated drops what was left on an earlier branch of the same name, if the request that has landed made a new one.
func MarkCreated(tx *Tx, w state.Write) {
	if !w.Trace.Creates {
		return
	}
	key, taint := keyIn(w.Probe.RepoID, w.Trace.Branch), w.Taint()
	if mark, _ := taintedBranches.Get(tx, key); mark.At.After(w.Sent) { // it was found late, and the new branch has been written to since
		return
	} else if taint.Level == flow.Trusted {
		taintedBranches.Delete(tx, key)
		return
	}
	taintedBranches.Edit(tx, key, func(mark *state.TaintedBranch) { mark.Taint, mark.Name = state.Stored(taint), state.Stored(taint) })
}

// MarkLanded stores the provenance of what w made, now that its id is known. That of a text only ever worsens.
func MarkLanded(tx *Tx, w state.Write) {
	repo, trace, taint := w.Probe.RepoID, w.Trace, w.Taint()
	if MarkCreated(tx, w); trace.Deletes {
		taintedBranches.Delete(tx, keyIn(repo, trace.Branch))
	}
	id, digest := w.Landed.ID, ""
	switch {
	case trace.Posts == flow.Thread && trace.Replaces != 0: // an edit vouches for nothing, since the rest of the text stays
		return
	case trace.Posts == flow.Thread:
		id = int64(w.Landed.Number)
	case trace.Posts == flow.Comment:
		digest = w.Probe.Digest
	}
	if trace.Posts == "" || id == 0 {
		return
	}
	postings.Edit(tx, postingKey(repo, trace.Posts, id), func(mark *state.Posting) {
		if mark.Digest = digest; taint.Level != flow.Trusted {
			mark.Taint, mark.Provenance = worsen(mark.Taint, mark.Provenance == flow.Tainted, taint), flow.Tainted
		}
		mark.Provenance = cmp.Or(mark.Provenance, flow.Clean)
	})
	MarkRefused(tx, w)
}

// MarkRefused lifts the pending taint of a request that GitHub certainly did not take.
func MarkRefused(tx *Tx, w state.Write) { pendingTaints.Delete(tx, pendingKey(w)) }

// ProvenanceOf reports whether repoward wrote all of a text, and what untrusted scopes have left on it.
func ProvenanceOf(tx *Tx, repo int64, posting flow.Posting) (own bool, taint flow.Taint) {
	mark, found := postings.Get(tx, postingKey(repo, posting.Kind, posting.ID))
	if !found && posting.Review != 0 {
		mark, found = postings.Get(tx, postingKey(repo, flow.Review, posting.Review))
	}
	if mark.Provenance == flow.Tainted {
		taint = mark.Flow()
	}
	// A comment that reads differently now was rewritten by someone else. A thread has no digest, so only its mark can tell.
	same := found && mark.Digest == posting.Digest
	if !same || posting.Kind == flow.Thread && posting.Marked > taint.Level {
		taint = flow.Taint{Level: max(taint.Level, posting.Marked)}
	}
	if same && !mark.Edited {
		return true, taint
	}
	for _, span := range pendingTaints.Scan(tx, pendingOn(repo, posting.Thread)) {
		if posting.At.IsZero() || !posting.At.Before(span.From) && !posting.At.After(span.Until) {
			taint = taint.And(state.Taint{Limited: span.Limited}.Flow())
		}
	}
	return false, taint
}

// HasTaintedCommits reports whether a repository has any TaintedCommits.
func HasTaintedCommits(tx *Tx, repo int64) bool { return taintedCommits.HasPrefix(tx, keyIn(repo, "")) }

// TaintOfCommit returns what an untrusted scope has left on this very commit.
func TaintOfCommit(tx *Tx, repo int64, sha name.SHA, message string) (taint flow.Taint) {
	if taint.Level = flow.TrailerIn(message); taint.Level != flow.Trusted {
		authorship, _ := AuthorshipOf(tx, repo, sha)
		taint.By = authorship.By
	}
	if stored, found := taintedCommits.Get(tx, keyIn(repo, sha)); found {
		taint = taint.And(stored.Flow())
	}
	return taint
}

// TaintedCommits returns a repository's commits that were made for an untrusted scope, with no trailer to say so.
func TaintedCommits(tx *Tx, repo int64) []name.SHA {
	return slices.Collect(maps.Keys(inRepo(tx, taintedCommits, repo, name.ParseSHA)))
}

// TaintedBranches returns the branches of a repository that untrusted scopes have written to or named.
func TaintedBranches(tx *Tx, repo int64) map[name.Branch]state.TaintedBranch {
	return inRepo(tx, taintedBranches, repo, name.ParseBranch)
}

// TaintedRepos returns the repository of each tainted branch.
func TaintedRepos(tx *Tx) (repos []name.Repo) {
	for _, mark := range taintedBranches.Scan(tx, "") {
		repos = append(repos, mark.Repo)
	}
	return repos
}

func inRepo[K comparable, V any](tx *Tx, table Table[string, V], repo int64, parse func(string) (K, error)) map[K]V {
	found, prefix := map[K]V{}, keyIn(repo, "")
	for key, value := range table.Scan(tx, prefix) {
		item, err := parse(strings.TrimPrefix(key, prefix))
		tx.fail(err)
		found[item] = value
	}
	return found
}

// ForgetTaint drops commits, and the marks of branches unless they have been written to again.
func ForgetTaint(tx *Tx, repo int64, commits []name.SHA, branches map[name.Branch]state.TaintedBranch) {
	for _, sha := range commits {
		taintedCommits.Delete(tx, keyIn(repo, sha))
	}
	for branch, checked := range branches {
		if mark, _ := taintedBranches.Get(tx, keyIn(repo, branch)); mark.At.Equal(checked.At) {
			taintedBranches.Delete(tx, keyIn(repo, branch))
		}
	}
}
