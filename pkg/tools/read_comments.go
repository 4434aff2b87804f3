package tools

import (
	"context"
	"slices"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/result"
)

const (
	// maxCommentPages bounds the requests of one call, of which most find where the cursor's comment has moved to.
	maxCommentPages = 10
	// enoughComments saves a call for the few that are left on one of GitHub's pages.
	enoughComments = 50
)

// isAhead reports whether an entry is still to be read after last. Sections keep their order either way.
func isAhead(entry, last Entry, newestFirst bool) bool {
	if newestFirst && entry.group == last.group {
		return entry.isOlder(last)
	}
	return last.isOlder(entry)
}

// justBefore returns the position after which a read starts with entry.
func justBefore(entry Entry, newestFirst bool) Entry {
	if newestFirst {
		return Entry{entry.group, entry.id + 1}
	}
	return Entry{entry.group, max(entry.id-1, 0)}
}

// conversation is the comments that follow the cursor. It goes by their ids, which GitHub lists in
// order. The cursor's page only says where to look first, since a deletion moves all later comments.
type conversation struct {
	number      int
	newestFirst bool

	comments []placedComment
	// next is zero at the end.
	next place
}

type placedComment struct {
	*github.Comment
	// nth counts from the oldest.
	page, nth int
}

// read calls count, which may wait for GitHub, only to find the last page.
func (c *conversation) read(ctx context.Context, env *Env, count func() int) error {
	request, last, step := env.fullPage(), env.After, 1
	if c.newestFirst {
		if step = -1; env.isAtStart() {
			request.Number = max(count()-1, 0)/request.Size + 1
		}
	}
	ahead := func(comment placedComment) bool {
		return isAhead(Entry{commentSection, comment.ID}, last, c.newestFirst)
	}
	found := false
	for range maxCommentPages {
		page, err := env.Repo.Comments(ctx, c.number, request)
		if err != nil {
			return err
		}
		var comments []placedComment
		for i, comment := range page.Items {
			comments = append(comments, placedComment{comment, request.Number, (request.Number-1)*request.Size + i + 1})
		}
		behind, further := request.Number > 1, page.More
		if c.newestFirst {
			slices.Reverse(comments)
			behind, further = further, behind
		}
		if found = found || !behind || len(comments) > 0 && !ahead(comments[0]); !found {
			request.Number -= step
			continue
		}
		for _, comment := range comments {
			if ahead(comment) {
				c.comments, last = append(c.comments, comment), Entry{commentSection, comment.ID}
			}
		}
		if c.next = (place{}); further {
			c.next = place{request.Number, last}
		}
		if request.Number += step; !further || len(c.comments) >= enoughComments {
			return nil
		}
	}
	if len(c.comments) > 0 {
		return nil
	}
	return invalid("Too many comments have come or gone since that cursor was given. Start again without a cursor.")
}

func (c *conversation) addTo(report *Report) {
	report.More, report.next = c.next != place{}, c.next
	if n := len(c.comments); n > 0 && (report.More || c.newestFirst || c.comments[0].nth > 1) {
		report.note("This part has comments %d-%d.", c.comments[0].nth, c.comments[n-1].nth)
	}
	for _, comment := range c.comments {
		item := report.add(fromComment(c.number, comment.Comment)).holds(result.Item{Comment: commentValue(comment.Comment)})
		item.at = place{comment.page, justBefore(Entry{commentSection, comment.ID}, c.newestFirst)}
		item.say("\nComment by %s, %s:\n", comment.User.SafeLogin(), day(comment.CreatedAt)).quote(markdown, comment.Body)
	}
}
