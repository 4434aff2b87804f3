// Package github is the only code that holds credentials or speaks to GitHub.
//
// A Repo handle can only read. Writes are values that take effect only through
// Client.Apply, which needs the ledger's permit for them.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/repoward/repoward/pkg/name"
)

// Options configures a Client.
type Options struct {
	// APIURL ends in a slash.
	APIURL string
	// Exactly one of Token and App is set.
	Token string
	App   *App
	// Backoff is the wait before a request's first retry; zero means the default.
	Backoff time.Duration
	// Now is the clock for rate limits and the App's credentials; nil means time.Now.
	Now func() time.Time
}

// Client reaches one GitHub with one credential.
type Client struct {
	api     *url.URL
	http    *http.Client
	token   string
	app     *app // set instead of token
	now     func() time.Time
	backoff time.Duration
	quota   quota
	memory  *memory

	selfMu sync.Mutex
	self   string
}

// New returns a Client. It sends nothing.
func New(opts Options) (*Client, error) {
	api, err := url.Parse(opts.APIURL)
	if err != nil || api.Host == "" || !strings.HasSuffix(api.Path, "/") {
		return nil, fmt.Errorf("github.api_url %q is not a URL that ends in a slash", opts.APIURL)
	}
	c := &Client{api: api, http: newHTTPClient(), token: opts.Token, backoff: cmp.Or(opts.Backoff, 250*time.Millisecond), now: opts.Now, memory: newMemory()}
	if c.now == nil {
		c.now = time.Now
	}
	switch {
	case opts.App != nil && opts.Token != "":
		return nil, errors.New("both a GitHub token and a GitHub App are given; use one")
	case opts.App != nil:
		if c.app, err = newApp(*opts.App); err != nil {
			return nil, err
		}
	case !isToken(opts.Token):
		return nil, errors.New("the GitHub token is empty or holds spaces or other characters that no token has")
	}
	return c, nil
}

func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Secrets returns the credentials that must never appear in a result or a write.
// For an App that is its key: its tokens come and go, and are known by their shape.
func (c *Client) Secrets() []string {
	if c.app != nil {
		return slices.Clone(c.app.keyLines)
	}
	return []string{c.token}
}

// WebHost returns the host of the web pages that belong to the API.
func (c *Client) WebHost() string {
	if c.api.Path == "/" {
		return strings.TrimPrefix(c.api.Hostname(), "api.")
	}
	return c.api.Hostname()
}

// Repo reads one repository for the length of one call.
type Repo struct {
	client      *Client
	name        name.Repo
	permissions []Permission
	// scope names the App's token for these permissions; a plain token has only one.
	scope string

	info *askedInfo
	id   *atomic.Int64 // info.ID, once known

	opened *openedPaths
}

// Repo returns a handle for one call by a tool that needs these permissions.
// An App needs at least one, if only MetadataRead.
func (c *Client) Repo(repo name.Repo, permissions []Permission) *Repo {
	r := &Repo{client: c, name: repo, permissions: permissions, info: new(askedInfo), id: new(atomic.Int64), opened: &openedPaths{paths: map[string]bool{}}}
	if c.app != nil {
		r.scope = levelsOf(permissions).String()
	}
	return r
}

// WithPermissions derives a handle for the same call.
func (r *Repo) WithPermissions(permissions ...Permission) *Repo {
	derived := r.client.Repo(r.name, permissions)
	derived.opened = r.opened
	return derived
}

// SharingInfo is WithPermissions for reads that need no description of the repository of their own.
func (r *Repo) SharingInfo(permissions ...Permission) *Repo {
	derived := r.WithPermissions(permissions...)
	derived.info, derived.id = r.info, r.id
	return derived
}

// Name returns the repository's name.
func (r *Repo) Name() name.Repo { return r.name }

// Self returns the login that repoward writes as, or "" if the credential
// cannot ask, as is so for the GITHUB_TOKEN of a workflow.
func (r *Repo) Self(ctx context.Context) (string, error) {
	c := r.client
	c.selfMu.Lock()
	known := c.self
	c.selfMu.Unlock()
	if known != "" {
		return known, nil
	}
	login, err := r.fetchSelf(ctx)
	if err != nil {
		return "", err
	}
	c.selfMu.Lock()
	defer c.selfMu.Unlock()
	c.self = login
	return login, nil
}

func (r *Repo) fetchSelf(ctx context.Context) (string, error) {
	if r.client.app != nil {
		record, err := r.client.appRecord(ctx)
		if err != nil {
			return "", err
		}
		return record.Slug + "[bot]", nil
	}
	user, _, err := do[User](ctx, r, request{what: "the token's user", method: http.MethodGet, path: "user"})
	switch failure, _ := errors.AsType[*Error](err); {
	case err == nil:
		return user.Login, nil
	case failure != nil && failure.meansNoUser():
		return "", nil
	}
	return "", err
}

// meansNoUser reports whether GitHub refused to name a token's user because it
// is an installation's token. Any other 403 says nothing about whose it is.
func (e *Error) meansNoUser() bool {
	return e.Kind == Forbidden && strings.Contains(e.Said, "by integration")
}
