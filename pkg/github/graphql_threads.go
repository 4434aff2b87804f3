package github

import (
	"context"
	"encoding/json"
)

// ReviewThread is the state of an inline comment and its replies.
type ReviewThread struct {
	NodeID string
	// Outdated says that its lines have changed since.
	Resolved, Outdated bool
}

const reviewThreadsQuery document = `query reviewThreads($owner: String!, $name: String!, $number: Int!, $after: String) {
	repository(owner: $owner, name: $name, followRenames: false) {
		id
		pullRequest(number: $number) {
			reviewThreads(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes { id isResolved isOutdated comments(first: 1) { nodes { fullDatabaseId } } }
			}
		}
	}
}`

type reviewThreadsReply struct {
	node
	PullRequest struct {
		ReviewThreads *struct {
			PageInfo struct {
				HasNextPage bool
				EndCursor   string
			}
			Nodes []struct {
				ID                     string
				IsResolved, IsOutdated bool
				Comments               struct {
					Nodes []struct{ FullDatabaseID json.Number }
				}
			}
		}
	}
}

// ReviewThreads returns a pull request's threads by the id of their first comment.
// It reads as many pages as ReviewComments does; of a thread that it lacks, nothing is known.
func (r *Repo) ReviewThreads(ctx context.Context, number int) (threads map[int64]ReviewThread, err error) {
	if late := r.catchUp(ctx, func() { threads, err = r.queryThreads(ctx, number) }, func(ws ownWrites) bool {
		return ws.outdateThreads(number, threads)
	}); late != nil {
		return nil, late
	}
	return threads, err
}

// ReviewThread returns the thread of a pull request that starts with a comment.
func (r *Repo) ReviewThread(ctx context.Context, number int, first int64) (ReviewThread, error) {
	threads, err := r.ReviewThreads(ctx, number)
	thread, listed := threads[first]
	if err == nil && !listed {
		err = Errorf(NotFound, "GitHub lists no thread for review comment %d on #%d. Ask a person to resolve it.", first, number)
	}
	return thread, err
}

func (r *Repo) queryThreads(ctx context.Context, number int) (map[int64]ReviewThread, error) {
	what := "the review threads of " + pullName(number)
	threads, vars := map[int64]ReviewThread{}, variables{"number": number}
	for range maxThreadPages {
		reply, err := queryRepo[reviewThreadsReply](ctx, r, what, reviewThreadsQuery, vars)
		if err != nil {
			return nil, err
		}
		page := reply.PullRequest.ReviewThreads
		if page == nil {
			return nil, malformed(what)
		}
		for _, thread := range page.Nodes {
			if first := thread.Comments.Nodes; len(first) > 0 {
				if id, err := first[0].FullDatabaseID.Int64(); err == nil {
					threads[id] = ReviewThread{thread.ID, thread.IsResolved, thread.IsOutdated}
				}
			}
		}
		if !page.PageInfo.HasNextPage {
			break
		}
		vars["after"] = page.PageInfo.EndCursor
	}
	return threads, nil
}
