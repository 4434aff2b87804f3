package gitpush

import (
	"context"

	"github.com/repoward/repoward/pkg/name"
)

// Contents calls each for every new or changed file and symbolic link, once for each path and id,
// oldest first. That includes every blob that would be sent, even one that merged cleanly and so
// is in no commit's Changes. For a change in Whole, commit is New.
//
// before has the contents of c.Before, less any that are too large to hold.
func (p *Push) Contents(ctx context.Context, each func(commit name.SHA, c Change, now []byte, before [][]byte) error) error {
	r, err := newReader(ctx, p.git, p.req)
	if err != nil {
		return err
	}
	defer r.close()
	seen := map[fileID]bool{}
	for _, v := range p.versions {
		key := fileID{v.Path, v.ID}
		if v.Deleted || !v.Mode.isBlob() || seen[key] {
			continue
		}
		seen[key] = true
		var contents [][]byte
		for _, id := range append([]name.SHA{v.ID}, v.readable...) {
			content, err := r.read(id, "blob", p.req.maxFileBytes())
			if err != nil {
				return err
			}
			contents = append(contents, content)
		}
		if err := each(v.commit, v.Change, contents[0], contents[1:]); err != nil {
			return err
		}
	}
	return nil
}

// Read returns the contents of files, by their ids.
func (p *Push) Read(ctx context.Context, ids ...name.SHA) ([][]byte, error) {
	r, err := newReader(ctx, p.git, p.req)
	if err != nil {
		return nil, err
	}
	defer r.close()
	contents := make([][]byte, len(ids))
	for i, id := range ids {
		if contents[i], err = r.read(id, "blob", p.req.maxFileBytes()); err != nil {
			return nil, err
		}
	}
	return contents, nil
}
