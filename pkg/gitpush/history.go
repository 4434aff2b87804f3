package gitpush

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/name"
)

// listing collects git's output, up to a limit.
type listing struct{ text strings.Builder }

func (l *listing) Write(p []byte) (int, error) {
	if l.text.Len()+len(p) > maxListingBytes {
		return 0, refuse(TooManyCommits, "", "the branch is too far from its base to inspect; rebase it")
	}
	return l.text.Write(p)
}

func idLines(prefix string, ids []name.SHA) io.Reader {
	var text strings.Builder
	for _, id := range ids {
		if !id.IsZero() {
			text.WriteString(prefix + id.String() + "\n")
		}
	}
	return strings.NewReader(text.String())
}

// listIDs runs a command that prints one id a line, and sets apart those that follow a - or ^.
func listIDs(ctx context.Context, git Git, stdin io.Reader, args ...string) (plain, marked []name.SHA, err error) {
	var out listing
	if err := git.Run(ctx, stdin, &out, args...); err != nil {
		return nil, nil, fmt.Errorf("reading history: %w", err)
	}
	for line := range strings.FieldsSeq(out.text.String()) {
		id, err := name.ParseSHA(strings.TrimLeft(line, "-^"))
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("reading history: git %s printed %q", args[0], line)
		case line[0] == '-' || line[0] == '^':
			marked = append(marked, id)
		default:
			plain = append(plain, id)
		}
	}
	return plain, marked, nil
}

// span is the commits that are on one tip and not on some others.
type span struct {
	// commits has children before their parents.
	commits []name.SHA
	// boundary is their parents outside the span, or the tip if the span is empty.
	boundary []name.SHA
}

func listSpan(ctx context.Context, git Git, tip name.SHA, not []name.SHA, options ...string) (s span, err error) {
	stdin := io.MultiReader(idLines("", []name.SHA{tip}), idLines("^", not))
	args := slices.Concat([]string{"rev-list", "--topo-order", "--boundary"}, options, []string{"--stdin"})
	s.commits, s.boundary, err = listIDs(ctx, git, stdin, args...)
	if len(s.commits) == 0 {
		s.boundary = []name.SHA{tip}
	}
	return s, err
}

// mergeBases returns the best common ancestors of a commit and a merge of others.
// For unrelated histories that is the zero commit, which has no files.
func mergeBases(ctx context.Context, git Git, commit name.SHA, others ...name.SHA) ([]name.SHA, error) {
	// Unlike merge-base, rev-parse does not fail when there is none.
	args := []string{"rev-parse"}
	for _, other := range others {
		if !other.IsZero() {
			args = append(args, commit.String()+"..."+other.String())
		}
	}
	_, bases, err := listIDs(ctx, git, nil, args...)
	if err == nil && len(others) > 1 && len(bases) > 1 {
		args = []string{"merge-base", "--independent"}
		for _, base := range bases {
			args = append(args, base.String())
		}
		bases, _, err = listIDs(ctx, git, nil, args...)
	}
	switch {
	case len(bases) > maxParents:
		return nil, refuse(ExpandsHugely, "", "the history has more than %d merge bases; rebase instead of merging", maxParents)
	case len(bases) == 0:
		bases = []name.SHA{{}}
	}
	return bases, err
}

// buildsOn returns the head that a push is to be inspected against.
func (r *reader) buildsOn(ctx context.Context, git Git, req Request) (name.SHA, error) {
	for _, head := range req.Held {
		_, _, err := r.ask("info", head)
		if _, missing := errors.AsType[*Refusal](err); missing || head == req.New {
			continue
		} else if err != nil {
			return head, err
		}
		if common, err := mergeBases(ctx, git, req.New, head); err != nil || slices.Contains(common, head) {
			return head, err
		}
	}
	return req.Old, nil
}

// base is the branch that New is based on.
type base struct {
	tip name.SHA
	// ahead is what New has and the base lacks.
	ahead span
	// forks are the merge bases of the two.
	forks []name.SHA
}

// nearestBase finds the base that lacks the fewest of New's commits. Of several,
// it takes one whose tip New is built on, or else the first.
func nearestBase(ctx context.Context, git Git, req Request) (b base, err error) {
	if len(req.Bases) > 0 {
		b.tip = req.Bases[0]
	}
	if b.ahead, err = listSpan(ctx, git, req.New, []name.SHA{b.tip}); err != nil {
		return b, err
	}
	if len(req.Bases) > 1 {
		// No base is nearer than all together are, which usually saves asking about each.
		least, err := listSpan(ctx, git, req.New, req.Bases)
		if err != nil {
			return b, err
		}
		for _, tip := range req.Bases[1:] {
			if len(b.ahead.commits) == len(least.commits) && !slices.Contains(least.boundary, tip) {
				continue
			}
			ahead, err := listSpan(ctx, git, req.New, []name.SHA{tip})
			if err != nil {
				return b, err
			}
			onTip := slices.Contains(ahead.boundary, tip) && !slices.Contains(b.ahead.boundary, b.tip)
			if n := len(b.ahead.commits); len(ahead.commits) < n || len(ahead.commits) == n && onTip && len(ahead.boundary) == 1 {
				b.tip, b.ahead = tip, ahead
			}
		}
	}
	if b.forks = b.ahead.boundary; len(b.forks) != 1 {
		b.forks, err = mergeBases(ctx, git, req.New, b.tip)
	}
	return b, err
}
