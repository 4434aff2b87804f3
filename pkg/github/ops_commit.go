package github

import (
	"cmp"
	"context"
	"net/http"
	"unicode/utf8"

	gh "github.com/google/go-github/v66/github"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// ProbeCommit is the probe of PushPack, and of a PushCommit that goes through REST.
const ProbeCommit state.ProbeKind = "commit"

func init() { finders[ProbeCommit] = finder{find: findCommit} }

// PushCommit puts one commit on top of Parent and moves the branch to it,
// never by force, and only if its head is still Behind or else Parent.
type PushCommit struct {
	Branch name.Branch
	// NewBranch says that the branch is to be created.
	NewBranch bool
	// Behind is the branch's head, if that is an ancestor of Parent rather than Parent itself.
	Behind  name.SHA
	Parent  Commit
	Message string
	Files   []effect.File
}

// Footprint implements effect.Write.
func (op PushCommit) Footprint() effect.Footprint {
	return effect.Footprint{
		Branch: op.Branch, Creates: op.NewBranch, Commit: &effect.Commit{Parent: op.Parent.SHA, Tree: op.Parent.Tree, Files: op.Files},
		Texts: []effect.Text{{Field: "message", Title: "Commit message", Body: op.Message}},
	}
}

// Marked implements effect.Write.
func (op PushCommit) Marked(level flow.Level) effect.Write {
	op.Message = flow.WithTrailer(op.Message, level)
	return op
}

func (op PushCommit) stage(ctx context.Context, r *Repo) (staged, error) {
	sources, err := op.sources(ctx, r)
	if err != nil {
		return staged{}, err
	}
	r.client.memory.lastTree.drop(r, fullRef(op.Branch)) // it is about to be a bad guess
	if op.canBeSigned(sources) {
		return op.stageSigned(ctx, r, sources)
	}
	sha, err := op.store(ctx, r, op.entries(sources))
	if err != nil {
		return staged{}, err
	}
	probe := state.Probe{Kind: ProbeCommit, Branch: op.Branch, SHA: sha, From: op.from()}
	if op.NewBranch {
		create, err := CreateBranch{op.Branch, sha}.stage(ctx, r)
		return staged{probe, create.send}, err
	}
	return staged{probe, func(ctx context.Context) (state.Landed, error) {
		return state.Landed{SHA: sha}, moveBranch(ctx, r, "the commit", op.Branch, probe.From, sha)
	}}, nil
}

// from is the head that the branch must have; zero if it must not exist.
func (op PushCommit) from() name.SHA {
	if op.NewBranch {
		return name.SHA{}
	}
	return cmp.Or(op.Behind, op.Parent.SHA)
}

// sources returns each file as the parent has it. They are looked up here, so that no tool can name a blob.
func (op PushCommit) sources(ctx context.Context, r *Repo) (sources []Entry, err error) {
	parent, err := r.Tree(ctx, op.Parent.Tree)
	if err != nil {
		return nil, err
	}
	for _, file := range op.Files {
		found, err := parent.Find(ctx, file.Source())
		switch {
		case err != nil:
			return nil, err
		case file.Content == nil && !found.Entry.Mode.IsFile():
			return nil, Errorf(Rejected, "%s is not a file on that branch. Nothing was changed.", file.Source())
		case file.Content != nil && !utf8.ValidString(*file.Content): // JSON would silently alter it
			return nil, Errorf(Rejected, "A file's new content is not UTF-8 text. Nothing was changed.")
		}
		sources = append(sources, found.Entry)
	}
	return sources, nil
}

// store uploads the tree and the commit. No author or committer is sent, so
// that GitHub signs an App's commits.
func (op PushCommit) store(ctx context.Context, r *Repo, entries []*gh.TreeEntry) (name.SHA, error) {
	tree, _, err := do[gh.Tree](ctx, r, request{what: "the commit's files", method: http.MethodPost, path: r.path("git", "trees"), body: struct {
		Base    name.SHA        `json:"base_tree"`
		Entries []*gh.TreeEntry `json:"tree"`
	}{op.Parent.Tree, entries}})
	if err != nil {
		return name.SHA{}, err
	}
	commit, _, err := do[gh.Commit](ctx, r, request{what: "the commit", method: http.MethodPost, path: r.path("git", "commits"), body: struct {
		Message string     `json:"message"`
		Tree    string     `json:"tree"`
		Parents []name.SHA `json:"parents"`
	}{op.Message, tree.GetSHA(), []name.SHA{op.Parent.SHA}}})
	if err != nil {
		return name.SHA{}, err
	}
	sha, err := name.ParseSHA(commit.GetSHA())
	if err != nil {
		return name.SHA{}, malformed("the commit")
	}
	return sha, nil
}

// entries returns the changes to the parent's tree. One with neither id nor content deletes its path.
func (op PushCommit) entries(sources []Entry) (entries []*gh.TreeEntry) {
	for i, file := range op.Files {
		entry := &gh.TreeEntry{Path: new(file.Path.String()), Mode: new(string(ModeOf(file))), Type: new("blob")}
		switch {
		case file.Delete:
		case file.Content == nil:
			entry.SHA = new(sources[i].SHA.String())
		default:
			entry.Content = file.Content
		}
		if entries = append(entries, entry); file.Source() != file.Path {
			entries = append(entries, &gh.TreeEntry{Path: new(file.From.String()), Mode: entry.Mode, Type: entry.Type})
		}
	}
	return entries
}

// ModeOf returns the mode that a file is committed with.
func ModeOf(file effect.File) Mode {
	if file.Executable {
		return ModeExecutable
	}
	return ModeFile
}

func findCommit(ctx context.Context, r *Repo, p state.Probe) (Sighting, error) {
	head, err := r.Head(ctx, p.Branch)
	if err != nil {
		return Sighting{}, err
	}
	if head.SHA == p.From { // which contains the commit if a push was to move the branch back
		return Sighting{}, nil
	}
	found, err := r.Contains(ctx, head.SHA, p.SHA)
	return Sighting{state.Landed{SHA: p.SHA}, found, head.SHA == p.SHA}, err
}
