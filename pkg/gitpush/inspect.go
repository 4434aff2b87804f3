package gitpush

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/repoward/repoward/pkg/name"
)

// inspection is the state of one call of Inspect.
type inspection struct {
	*Push
	*reader
	base base
	// reported has the paths in Commits and Whole, and files counts those that are no directory.
	reported map[string]bool
	files    int
	// counted has the contents that contentBytes includes.
	counted      map[fileID]bool
	contentBytes int
	// cleanMerges are the files that git would have merged in the same way, oldest first.
	cleanMerges []cleanMerge
}

// fileID is one content at one path.
type fileID struct {
	path string
	id   name.SHA
}

// Inspect unpacks a pack, which may be empty, and finds what the push would change.
// An error that the pusher caused is a *Refusal.
func Inspect(ctx context.Context, git Git, pack io.Reader, req Request) (*Push, error) {
	if req.New.IsZero() {
		return nil, refuse(NotACommit, "", "the push names no commit; push one")
	}
	r, err := newReader(ctx, git, req)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := index(ctx, git, pack, req.MaxBytes); err != nil {
		return nil, err
	}
	if kind, _, err := r.ask("info", req.New); err != nil {
		return nil, err
	} else if kind != "commit" {
		return nil, refuse(NotACommit, "", "%s is a %s; push a commit", req.New, kind)
	}
	if req.Old, err = r.buildsOn(ctx, git, req); err != nil {
		return nil, err
	}

	in := &inspection{Push: &Push{git: git, req: req}, reader: r, reported: map[string]bool{}, counted: map[fileID]bool{}}
	var pushed span
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		in.base, err = nearestBase(groupCtx, git, req)
		return err
	})
	group.Go(func() (err error) {
		known := slices.Concat(req.Trusted, req.Bases, []name.SHA{req.Old})
		if pushed, err = listSpan(groupCtx, git, req.New, known, fmt.Sprint("--max-count=", req.MaxCommits+1)); err != nil {
			return err
		}
		return in.addCommits(groupCtx, pushed.commits)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	in.Base, in.against = in.base.tip, in.base.forks[0]
	if slices.Equal(pushed.boundary, []name.SHA{req.Old}) {
		in.against = req.Old // Nothing comes along from another branch.
	}
	in.FastForward = req.Old.IsZero() || slices.Contains(pushed.boundary, req.Old)

	group, groupCtx = errgroup.WithContext(ctx)
	group.Go(func() error { return in.checkOutgoing(groupCtx) })
	group.Go(func() error { return in.addWhole(groupCtx) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return in.Push, nil
}

func (in *inspection) addCommits(ctx context.Context, newestFirst []name.SHA) error {
	if len(newestFirst) > in.req.MaxCommits {
		return refuse(TooManyCommits, "", "the push has more than %d new commits; squash them, or push fewer at a time", in.req.MaxCommits)
	}
	for _, id := range slices.Backward(newestFirst) {
		c, err := in.commit(id)
		if err == nil {
			err = in.addChanges(ctx, &c)
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			refusal.Commit = id
		}
		if err != nil {
			return err
		}
		in.Commits, in.objects = append(in.Commits, c), append(in.objects, id)
	}
	return nil
}

// newVersion describes a change from the earlier entries at a path to now.
func (r *reader) newVersion(commit name.SHA, path string, now entry, earlier []entry) (v version, err error) {
	v.commit = commit
	v.Change = Change{Path: strings.TrimSuffix(path, "/"), Mode: now.mode, Deleted: !now.exists(), ID: now.sha()}
	if i := slices.IndexFunc(earlier, func(e entry) bool { return e != now }); i >= 0 {
		v.from = earlier[i].clone()
	}
	for _, e := range earlier {
		if e.mode.isBlob() && !slices.Contains(v.Before, e.sha()) {
			v.Before = append(v.Before, e.sha())
		}
	}
	if v.Deleted {
		v.Mode = v.from.mode
	} else if v.Mode.isBlob() {
		v.Size, err = r.size(v.ID, "blob")
	}
	return v, err
}

// addVersion adds a change to what Contents and Diff show, within the limits on size.
func (in *inspection) addVersion(commit name.SHA, path string, now entry, earlier []entry) (Change, error) {
	v, err := in.newVersion(commit, path, now, earlier)
	if err != nil {
		return Change{}, err
	}
	if key := (fileID{v.Path, v.ID}); now.mode.isBlob() && !in.counted[key] {
		in.counted[key] = true
		room := in.req.maxFileBytes()
		if v.Size > room {
			return Change{}, refuse(ExpandsHugely, path, "the file has %d bytes, and the limit is %d; remove it from the commit", v.Size, room)
		}
		in.contentBytes += v.Size
		for _, id := range v.Before {
			size, err := in.size(id, "blob")
			if err != nil {
				return Change{}, err
			}
			if size <= room {
				v.readable, room = append(v.readable, id), room-size
				in.contentBytes += size
			}
		}
		if limit := in.req.maxContentBytes(); in.contentBytes > limit {
			return Change{}, refuse(ExpandsHugely, path, "the changed files expand to more than %d bytes; leave out large files, or push fewer commits at a time", limit)
		}
	}
	in.versions = append(in.versions, v)
	return v.Change, nil
}

// report is addVersion for a change that counts as the pusher's, which it appends to changes.
func (in *inspection) report(changes *[]Change, commit name.SHA, path string, now entry, earlier []entry) error {
	if !in.reported[path] && !strings.HasSuffix(path, "/") {
		if in.files++; in.files > in.req.MaxFiles {
			return refuse(TooManyFiles, "", "the push changes more than %d files; push fewer at a time", in.req.MaxFiles)
		}
	}
	in.reported[path] = true
	change, err := in.addVersion(commit, path, now, earlier)
	*changes = append(*changes, change)
	return err
}
