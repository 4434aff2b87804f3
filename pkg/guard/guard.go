// Package guard is the one path that every call takes; call.go has its five
// steps. The rules are in package policy, and every change of state is an event
// that package ledger commits.
package guard

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/repoward/repoward/pkg/audit"
	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/gitcache"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/ledger"
	"github.com/repoward/repoward/pkg/origin"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/store"
	"github.com/repoward/repoward/pkg/tools"
	"github.com/repoward/repoward/pkg/traffic"
)

// callTimeout bounds what is no tool's call.
const callTimeout = 45 * time.Second

// Options are a Guard's parts. The first six are required.
type Options struct {
	Policy  *policy.Policy
	GitHub  *github.Client
	State   ledger.Store
	Audit   ledger.Log
	Cache   *gitcache.Cache
	PackDir string
	// Latest are the log's last records, which a crash may have parted from their events.
	Latest []audit.Record
	// Secrets, beside GitHub's credential, must appear in no result and no write.
	Secrets []string
	// Log is told of failures that no caller is there to see. Nil discards them.
	Log *slog.Logger
	// Now is the clock; nil means time.Now.
	Now func() time.Time
	// OnHeld, if set, is told of each new request for approval. It must not block.
	OnHeld func(state.Approval)
	// OnEnded, if set, is told once how each request ended. It must not block.
	OnEnded func(state.Approval)
}

// Guard serves calls and operators. Its methods are safe for concurrent use.
type Guard struct {
	ledger.Reader
	ledger  *ledger.Ledger
	github  *github.Client
	origins *origin.Resolver
	cache   *gitcache.Cache
	secrets []string
	log     *slog.Logger
	now     func() time.Time
	onHeld  func(state.Approval)
	onEnded func(state.Approval)

	rules       atomic.Pointer[rules]
	limiter     traffic.Limiter
	connections connections
	// remotes has a remotesRead for each workspace's scope.
	remotes sync.Map
	// calls keeps identical writes apart, and scopes makes checking and charging a budget one step.
	calls    traffic.Locks[state.CallKey]
	scopes   traffic.Locks[state.ScopeID]
	branches traffic.Locks[branchInScope]
	parsing  traffic.Locks[uint32]
	decided  traffic.Broadcast
}

// rules is a policy with the scanner made from it. A call keeps one throughout.
type rules struct {
	*policy.Policy
	inspect.Inspector
}

// New returns a Guard, once it has recovered from any crash and recorded that it started.
func New(opts Options) (g *Guard, err error) {
	g = &Guard{
		github: opts.GitHub, cache: opts.Cache, secrets: append(opts.GitHub.Secrets(), opts.Secrets...),
		log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler)), now: opts.Now, onHeld: opts.OnHeld, onEnded: opts.OnEnded,
	}
	if g.now == nil {
		g.now = time.Now
	}
	g.rules.Store(&rules{Policy: opts.Policy})
	window := func() time.Duration { return g.Policy().LongestWindow() }
	if g.ledger, err = ledger.Open(ledger.Options{Log: opts.Audit, Store: opts.State, PackDir: opts.PackDir, Now: g.now, Window: window}, opts.Latest); err != nil {
		return nil, err
	}
	g.Reader, g.origins = g.ledger.Reader, origin.NewResolver(g.ledger, g.cache, g.now)
	// GitHub's reads may not yet show the writes of just before the restart.
	if err := g.View(func(tx *store.Tx) {
		for _, entry := range store.Writes.Scan(tx, "") {
			if entry.Result != nil && entry.Probe != nil {
				g.github.Remember(entry.Repo, *entry.Probe, entry.Landed, g.now().Sub(entry.Sent))
			}
		}
	}); err != nil {
		return nil, err
	}
	return g, g.adopt(opts.Policy, &audit.Record{Phase: audit.PhaseSystem, Rule: audit.EventStart})
}

// Policy returns the policy in force.
func (g *Guard) Policy() *policy.Policy { return g.rules.Load().Policy }

// SetPolicy puts a policy in force for the calls that start from now on, with any further secrets that it names.
func (g *Guard) SetPolicy(by Operator, p *policy.Policy, secrets ...string) error {
	return g.adopt(p, by.Did(audit.ActionReload), secrets...)
}

func (g *Guard) adopt(p *policy.Policy, record *audit.Record, secrets ...string) error {
	scanner := content.NewScanner(p.Content.ExtraSecretPatterns, slices.Concat(g.secrets, secrets))
	record.Policy, record.Input = p.Hash, audit.JSON(p.Basis())
	_, err := g.commit(ledger.Entry{Record: record})
	if err == nil {
		g.rules.Store(&rules{p, inspect.Inspector{Scanner: scanner, WebHost: g.github.WebHost(), DigestKey: g.ledger.DigestKey}})
	}
	return err
}

// Tools returns the tools that an OS user may call.
func (g *Guard) Tools(who policy.User) []*tools.Tool {
	p := g.Policy()
	principal, _ := p.Identify(who)
	return tools.Of(p.For(principal.Role), principal.Role)
}
