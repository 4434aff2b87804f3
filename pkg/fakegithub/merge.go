package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

// MergeSettings are a repository's settings for merging. The zero value has GitHub's defaults.
type MergeSettings struct {
	// Forbidden lists methods: "merge", "squash" or "rebase".
	Forbidden []string
	// These take GitHub's values, such as "PR_BODY". They are reported, but do not
	// change the message of a merge that names none.
	SquashTitle, SquashMessage, MergeTitle, MergeMessage string
	// Hidden leaves the settings out of the repository, as GitHub does for some credentials.
	Hidden bool
}

// SetMergeSettings replaces the repository's settings for merging.
func (r *Repo) SetMergeSettings(settings MergeSettings) {
	defer r.s.lock()()
	r.mergeSettings = settings
}

func (m MergeSettings) allows(method string) bool { return !slices.Contains(m.Forbidden, method) }

func (m MergeSettings) json() object {
	return object{
		"allow_merge_commit": m.allows("merge"), "allow_squash_merge": m.allows("squash"), "allow_rebase_merge": m.allows("rebase"),
		"squash_merge_commit_title":   cmp.Or(m.SquashTitle, "COMMIT_OR_PR_TITLE"),
		"squash_merge_commit_message": cmp.Or(m.SquashMessage, "COMMIT_MESSAGES"),
		"merge_commit_title":          cmp.Or(m.MergeTitle, "MERGE_MESSAGE"),
		"merge_commit_message":        cmp.Or(m.MergeMessage, "PR_TITLE"),
	}
}

type mergeInput struct {
	SHA     string
	Method  string  `json:"merge_method"`
	Title   string  `json:"commit_title"`
	Message *string `json:"commit_message"`
}

func (c *call) mergePull() reply {
	var in mergeInput
	if !c.decode(&in) {
		return badJSON()
	}
	in.Method = cmp.Or(in.Method, "merge")
	i, p := c.issue, c.issue.pull
	notAllowed := func(message string) reply { return failure(http.StatusMethodNotAllowed, message) }
	switch violation := c.repo.violation(p.base, p.headCommit); {
	case !slices.Contains([]string{"merge", "squash", "rebase"}, in.Method):
		return invalid("PullRequest", "merge_method", "merge_method must be merge, squash or rebase")
	case !c.repo.mergeSettings.allows(in.Method):
		return notAllowed("This merge method is not allowed on this repository.")
	case i.Closed:
		return notAllowed("Pull Request is not mergeable")
	case p.draft:
		return notAllowed("Pull Request is still a draft")
	case in.SHA != "" && in.SHA != p.headCommit.SHA:
		return failure(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case violation != "":
		return notAllowed(violation)
	case !i.merge(c.opts.Login, in):
		return notAllowed("Pull Request is not mergeable")
	}
	return ok(object{"merged": true, "sha": p.mergeSHA, "message": "Pull Request successfully merged"})
}

// merge moves the base branch and closes the pull request, or reports false and does neither.
func (i *issue) merge(actor string, in mergeInput) bool {
	p, tip := i.pull, i.mergeCommit(i.repo.s.signature(actor), in)
	if tip == nil {
		return false
	}
	i.record(event{kind: "merged", actor: actor, commit: tip.SHA})
	p.mergeSHA, p.mergedBy, p.mergedAt = tip.SHA, actor, i.updated
	i.close(actor, "") // first, so that its diff stays against the old base
	i.repo.setRef(branchPrefix+p.base, tip.SHA, actor)
	return true
}

func (i *issue) mergedTree() (tree string, clean bool) {
	p := i.pull
	return i.repo.store.Merge(i.forkPoint(p.headCommit), p.baseCommit.Tree, p.headCommit.Tree)
}

// mergeCommit returns the base branch's next head, or nil on a conflict.
func (i *issue) mergeCommit(merger git.Signature, in mergeInput) *git.Commit {
	p := i.pull
	tree, clean := i.mergedTree()
	if !clean {
		return nil
	}
	commit := git.Commit{Tree: tree, Author: merger, Committer: merger}
	var title, message string
	switch in.Method {
	case "merge":
		commit.Parents = []*git.Commit{p.baseCommit, p.headCommit}
		title, message = fmt.Sprintf("Merge pull request #%d from %s/%s", i.Number, p.from.owner, p.head), i.Title
	case "squash":
		commit.Parents, commit.Author = []*git.Commit{p.baseCommit}, i.repo.s.signature(i.Author)
		title = fmt.Sprintf("%s (#%d)", i.Title, i.Number)
		message = strings.Join(each(i.commits(), func(c *git.Commit) string { return "* " + messageOf(c) }), "\n\n")
	case "rebase":
		return i.rebase(merger)
	default:
		return nil
	}
	commit.Message = cmp.Or(in.Title, title) + "\n\n" + *cmp.Or(in.Message, &message)
	return i.repo.store.PutCommit(commit)
}

// rebase replays the pull request's commits on its base, leaving out merges as git does.
func (i *issue) rebase(committer git.Signature) *git.Commit {
	store, tip := i.repo.store, i.pull.baseCommit
	for _, c := range i.commits() {
		if len(c.Parents) > 1 {
			continue
		}
		tree, clean := store.Merge(c.ParentTree(), tip.Tree, c.Tree)
		if !clean {
			return nil
		}
		tip = store.PutCommit(git.Commit{
			Tree: tree, Parents: []*git.Commit{tip}, Author: c.Author, Committer: committer, Message: c.Message,
		})
	}
	return tip
}
