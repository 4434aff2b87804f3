package github

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// maxKeptReplyBytes stops one reply from pushing out all the others.
const maxKeptReplyBytes = 4 << 20

// keptReply is an earlier answer to a read.
type keptReply struct {
	etag, link string
	decoded    any // revalidate's *T
}

// revalidate always asks GitHub, but sends the ETag of the last answer along. A 304
// spends no quota, and stands for that answer given now, with its own Date.
func revalidate[T any](ctx context.Context, r *Repo, what, path string, query url.Values) (reply *T, resp *gh.Response, err error) {
	req := request{what: what, method: http.MethodGet, path: path, query: query}
	// ETags differ per token, and an App has one for each set of permissions.
	replies, item := &r.client.memory.replies, r.scope+" "+req.target()
	ask := func() { reply, resp, err = askIfChanged[T](ctx, r, req, item) }
	// A comparison can have megabytes of patches, so calls that lack its ETag let one of them get it.
	isLarge := strings.HasPrefix(path, r.path("compare")+"/")
	if !isLarge || replies.has(r, item) || !replies.takeTurn(ctx, r, item, ask) {
		ask()
	}
	return reply, resp, err
}

func askIfChanged[T any](ctx context.Context, r *Repo, req request, item string) (*T, *gh.Response, error) {
	replies := &r.client.memory.replies
	kept, _ := replies.guess(r, item)
	reply, usable := kept.value.decoded.(*T)
	if usable {
		req.etag = kept.value.etag
	}
	req.read = func(resp *gh.Response) error {
		if resp.StatusCode == http.StatusNotModified {
			if resp.Header.Get("Link") == "" {
				resp.Header.Set("Link", kept.value.link)
			}
			return nil
		}
		decoded := new(T)
		if err := json.NewDecoder(resp.Body).Decode(decoded); err != nil {
			return err
		}
		reply = decoded
		if etag, bytes := resp.Header.Get("ETag"), weigh(reflect.ValueOf(decoded)); etag != "" && bytes <= maxKeptReplyBytes {
			replies.put(r, item, keptReply{etag, resp.Header.Get("Link"), decoded}, bytes)
		}
		return nil
	}
	_, resp, err := do[noReply](ctx, r, req)
	// Nothing says that two repositories' ETags differ. Info's own answer names its repository.
	if err == nil && resp.StatusCode == http.StatusNotModified && req.path != r.path() {
		if usable, err = kept.isOf(ctx, r); err == nil && !usable {
			req.etag = ""
			_, resp, err = do[noReply](ctx, r, req)
		}
	}
	if err != nil {
		return nil, resp, err
	}
	return reply, resp, nil
}
