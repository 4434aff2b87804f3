package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/repoward/repoward/pkg/effect"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/gitpush"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
)

// Stacked is a held call that another can build on.
type Stacked struct {
	ID     state.ApprovalID
	Branch name.Branch
	// Head is zero while GitHub has yet to make it.
	Head   name.SHA
	Leaves state.Leaves
}

// BuildOn makes the handle show a branch as a held call will leave it. The call is then held behind that one.
func (r *Repo) BuildOn(held Stacked) { r.on = &held }

// Tree returns a commit's files, with the changes of any held call that this one builds on.
func (r *Repo) Tree(ctx context.Context, root name.SHA) (*github.Tree, error) {
	tree, err := r.Repo.Tree(ctx, root)
	if r.on != nil {
		tree.Assume(r.on.Leaves.Files)
	}
	return tree, err
}

// ReadableTree returns the files that a read finds. Under a held call those are the branch's, where part of the stack may have landed.
func (r *Repo) ReadableTree(ctx context.Context, root name.SHA) (*github.Tree, error) {
	if r.on != nil {
		if head, err := r.realHead(ctx, r.on.Branch); err == nil {
			root = head.Tree
		}
	}
	return r.Repo.Tree(ctx, root)
}

// placeInStack pins a branch's head, or the held call that will move it first.
func (r *review) placeInStack(head name.SHA) {
	if on := r.Repo.on; on != nil {
		r.Change.Behind, r.Leaves, r.Head = string(on.ID), &on.Leaves, on.Head
		r.pin(state.PinHead, "as "+string(on.ID)+" leaves it")
	} else {
		r.Leaves, r.Head = &state.Leaves{Base: head}, head
		r.pin(state.PinHead, cmp.Or(head.String(), state.NewBranch))
	}
	if behind := cmp.Or(r.Change.Behind, r.Held.Value(state.PinBehind)); behind != "" {
		r.pin(state.PinBehind, behind)
	}
	for _, write := range r.writes {
		if create, ok := write.(github.CreateBranch); ok {
			r.Leaves, r.Head = &state.Leaves{Base: create.At}, create.At
		} else if write.Footprint().Deletes {
			r.Leaves = nil
		}
	}
}

// leaveCommit notes how a commit leaves its branch.
func (r *review) leaveCommit(commit *effect.Commit, sources []Source) {
	var changed []state.HeldFile
	for i, file := range commit.Files {
		if file.Delete || !file.From.IsZero() {
			changed = append(changed, state.HeldFile{Path: file.Source().String()})
		}
		if held := sources[i].Held(file.Path, github.ModeOf(file)); !file.Delete {
			if text := file.Content; text != nil {
				held.Blob, held.Size, held.New, held.Text = github.BlobOf(*text, commit.Parent), len(*text), true, text
			}
			changed = append(changed, held)
		}
	}
	if r.Repo.on == nil || r.Repo.on.Leaves.Base != commit.Parent {
		r.Leaves = &state.Leaves{Base: commit.Parent}
	}
	r.Leaves, r.Head = new(r.Leaves.With(changed)), name.SHA{}
}

// leavePush notes how a push leaves its branch.
func (r *review) leavePush(ctx context.Context, push *gitpush.Push, whole *gitpush.Diff) error {
	if r.Repo.on == nil || whole.Against != push.Old() {
		r.Leaves = &state.Leaves{Base: whole.Against}
	}
	var changed []state.HeldFile
	var texts []name.SHA
	room := state.MaxHeldText
	for _, file := range whole.Files {
		if file.MovedFrom != "" {
			changed = append(changed, state.HeldFile{Path: file.MovedFrom})
		}
		switch {
		case file.Deleted:
			changed = append(changed, state.HeldFile{Path: file.Path})
		case file.Mode != gitpush.Directory:
			changed = append(changed, state.HeldFile{Path: file.Path, Mode: fmt.Sprintf("%06o", uint32(file.Mode)), Blob: file.ID, Size: file.Size, New: true})
			if !file.Binary && file.Mode != gitpush.Submodule && file.Size <= room {
				texts, room = append(texts, file.ID), room-file.Size
			}
		}
	}
	contents, err := push.Read(ctx, texts...)
	for i, file := range changed {
		if at := slices.Index(texts, file.Blob); err == nil && at >= 0 && utf8.Valid(contents[at]) {
			changed[i].Text = new(string(contents[at]))
		}
	}
	if r.Leaves, r.Head = new(r.Leaves.With(changed)), push.New(); whole.Against.IsZero() { // it shares no history with anything on GitHub
		r.Leaves = nil
	}
	return err
}
