package github

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/repoward/repoward/pkg/name"
)

// MaxListedFiles is where GitHub stops listing a pull request's files.
const MaxListedFiles = maxThreadPages * pageSize

// PullChanges returns the files of a pull request at exactly the head that pull
// names. It fails with HeadMoved if a push has made that impossible.
func (r *Repo) PullChanges(ctx context.Context, pull *Pull) ([]*ChangedFile, error) {
	if files := r.comparedChanges(ctx, pull); files != nil {
		return files, nil
	}
	all, err := allPages(maxThreadPages, func(page PageRequest) (Page[ChangedFile], error) { return r.listedChanges(ctx, pull, page.Number) })
	return all.Items, err
}

// PullChangesAfter is PullChanges without the first files, and only as far as one request goes.
func (r *Repo) PullChangesAfter(ctx context.Context, pull *Pull, passed int) (Page[ChangedFile], error) {
	if files := r.comparedChanges(ctx, pull); files != nil {
		return Page[ChangedFile]{Items: files[min(passed, len(files)):]}, nil
	}
	number := passed/pageSize + 1
	page, err := r.listedChanges(ctx, pull, number)
	return Page[ChangedFile]{slices.Clone(page.Items[min(passed%pageSize, len(page.Items)):]), page.More && number < maxThreadPages}, err
}

// comparedChanges returns nil unless a comparison of two commits has all the files.
func (r *Repo) comparedChanges(ctx context.Context, pull *Pull) []*ChangedFile {
	if pull.ChangedFiles >= maxComparedFiles {
		return nil
	}
	// A base that has since gained the head compares to nothing, and a rewritten one not at all.
	if own, err := r.ComparePull(ctx, pull, pull.HeadSHA()); err == nil && len(own.Files) > 0 && !own.MayLackFiles() {
		return own.Files
	}
	return nil
}

// listedChanges returns one page of a pull request's files, which calls share. It is kept
// for as long as GitHub's answer for the pull request stays the same.
func (r *Repo) listedChanges(ctx context.Context, pull *Pull, number int) (Page[ChangedFile], error) {
	kept := &r.client.memory.changes
	item := fmt.Sprintln(pull.Number, number, pull.Head.SHA, pull.Base.SHA, pull.Base.Ref, pull.ChangedFiles, pull.UpdatedAt.UnixNano())
	return kept.unchanging(ctx, r, item, func() bool { return true }, func() (Page[ChangedFile], error) {
		page, err := r.PullFiles(ctx, pull.Number, number)
		if err != nil {
			return page, err
		}
		// This list follows the head, which its links name.
		listed, _ := name.ParseSHA(listedHead(page.Items))
		if listed.IsZero() || listed != pull.HeadSHA() {
			if err := r.confirmUnchanged(ctx, pull); err != nil {
				return Page[ChangedFile]{}, err
			}
		}
		if listed.IsZero() || listed == pull.HeadSHA() {
			kept.put(r, item, page, weigh(reflect.ValueOf(page)))
		}
		return page, nil
	})
}

// confirmUnchanged reads a pull request again. The time of the update shows a push that was undone.
func (r *Repo) confirmUnchanged(ctx context.Context, pull *Pull) error {
	again, err := r.Pull(ctx, pull.Number)
	if err != nil {
		return err
	}
	if head := again.HeadSHA(); head != pull.HeadSHA() || !again.UpdatedAt.Equal(pull.UpdatedAt) {
		moved := Errorf(HeadMoved, "Pull request #%d changed while its files were being listed. Read it again.", pull.Number)
		moved.Head = head
		return moved
	}
	return nil
}

// ComparePull returns what head, which may be an earlier one, adds to a pull request's base.
func (r *Repo) ComparePull(ctx context.Context, pull *Pull, head name.SHA) (Comparison, error) {
	base, err := name.ParseSHA(pull.Base.SHA)
	if err != nil || head.IsZero() {
		return Comparison{}, malformed(pullName(pull.Number))
	}
	return r.Compare(ctx, base, head)
}
