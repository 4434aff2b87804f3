package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/gitwire"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/origin"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/termsafe"
)

// maxLoggedWants is how many of a fetch's ids its record names.
const maxLoggedWants = 20

// FetchArguments parses one of git's commands, and returns the arguments of git_fetch that describe it.
func FetchArguments(repo string, command []byte, forPush bool) (json.RawMessage, gitwire.Request) {
	arguments := struct {
		Repo        string     `json:"repo"`
		ForPush     bool       `json:"for_push,omitzero"`
		Wants       []name.SHA `json:"wants,omitempty"`
		MoreWants   int        `json:"more_wants,omitzero"`
		Unsupported string     `json:"unsupported,omitzero"`
	}{Repo: repo, ForPush: forPush}
	request, err := gitwire.ParseRequest(command)
	if fetch, wantsObjects := request.(*gitwire.Fetch); err != nil {
		arguments.Unsupported = err.Error()
	} else if wantsObjects {
		wants := slices.Compact(slices.Clone(fetch.Wants)) // git wants HEAD and then its branch
		named := min(len(wants), maxLoggedWants)
		arguments.Wants, arguments.MoreWants = wants[:named], len(wants)-named
	}
	return encode(arguments), request
}

// gitFetch goes by Git.Command. Most of its arguments are only for the log.
type gitFetch struct {
	forPush     bool
	wants       []name.SHA
	unsupported string
}

func (a *gitFetch) params() []param {
	return []param{
		boolean("for_push", &a.forPush), list("wants", &a.wants, maxLoggedWants, func(id *name.SHA) param { return shaParam("", id) }), positive("more_wants", new(int)),
		parsed("unsupported", &a.unsupported, func(text string) (string, error) { return termsafe.Line(inspect.Clip(text, 200)), nil }),
	}
}

func (a *gitFetch) precheck(*policy.Effects) error {
	if a.unsupported != "" {
		return policy.Refuse(policy.RuleGitMalformed, "git's request cannot be served: %s.", a.unsupported)
	}
	return nil
}

func (a *gitFetch) Read(ctx context.Context, env *Env) (*Report, error) {
	if env.Git == nil {
		return nil, errOnlyForGit
	}
	switch command := env.Git.Command.(type) {
	case *gitwire.Fetch:
		return fetchObjects(ctx, env, command)
	case *gitwire.ListRefs:
		return a.listRefs(ctx, env, command.Prefixes)
	}
	if len(a.wants) > 0 { // for "policy explain"
		return fetchObjects(ctx, env, &gitwire.Fetch{Wants: a.wants})
	}
	return a.listRefs(ctx, env, nil)
}

// fetchObjects labels by what is wanted, since a server gives out any object by its id, listed or not.
func fetchObjects(ctx context.Context, env *Env, fetch *gitwire.Fetch) (*Report, error) {
	report := &Report{}
	var wanted origin.Wanted
	err := together(
		func() error {
			reply, err := env.Repo.Fetch(github.ForPrincipal(cmp.Or(env.Git.Lifetime, ctx), env.Principal), fetch)
			if report.Stream = reply; err == nil {
				env.Git.keep(reply)
			}
			return err
		},
		func() (err error) {
			_, writer := env.Scope()
			wanted, err = env.Origins.Wants(ctx, env.Policy, env.Repo.Repo, fetch.Roots(), writer)
			return err
		},
	)
	from := policy.Origin{Kind: policy.FromRepo, What: "a fetch with git", Provenance: flow.Clean}
	if len(wanted.Distrusted) > 0 && env.Policy.OwnsRepo(env.Repo.Name()) {
		if from.What = fmt.Sprintf("git objects that are on no trusted branch, such as %.12s", wanted.Distrusted[0]); wanted.Taint.Level == flow.Trusted {
			from.Kind, from.Provenance = policy.FromFork, ""
		}
		from.AddTaint(wanted.Taint)
	}
	report.add(from).streams = fmt.Sprint(wanted.Distrusted)
	return report, err
}

// listRefs leaves out untrusted branches and refs/pull/*, unless named exactly, so that a plain clone wants none of them.
func (a *gitFetch) listRefs(ctx context.Context, env *Env, prefixes []string) (*Report, error) {
	if len(prefixes) == 0 {
		prefixes = []string{""}
	}
	named := map[string]bool{}
	var beyondBranches []string
	for _, prefix := range prefixes {
		named[prefix] = true
		if strings.HasPrefix(gitwire.Tags, prefix) { //nolint:gocritic // in this order: the prefix covers all tags
			beyondBranches = append(beyondBranches, gitwire.Tags)
		} else if strings.HasPrefix(prefix, gitwire.Tags) || strings.HasPrefix(prefix, "refs/") && !strings.HasSuffix(prefix, "/") {
			beyondBranches = append(beyondBranches, prefix)
		}
	}
	listing, err := env.Origins.ListRefs(ctx, env.Policy, env.Repo.Repo, beyondBranches...)
	if err != nil {
		return nil, err
	}
	asked := gitwire.WithPrefixes(slices.Clone(listing.All), prefixes)
	level := func() flow.Level { labels, _ := env.Scope(); return labels.LevelIn(listing.Repo().ID) }
	var trusted []gitwire.Ref
	if a.forPush { // git fetches none of these, so only their names matter
		if named[gitwire.Tags] {
			listing.KeepForPush()
		}
		trusted = slices.DeleteFunc(slices.Clone(asked), func(ref gitwire.Ref) bool {
			return !strings.HasPrefix(ref.Name, gitwire.Branches) && !strings.HasPrefix(ref.Name, gitwire.Tags) || listing.LevelOfName(ref) != flow.Trusted && listing.LevelOfName(ref) > level()
		})
	} else if trusted, err = listing.Trusted(ctx, asked); err != nil {
		return nil, err
	}
	for _, ref := range trusted {
		named[ref.Name] = true
	}
	hidden := 0
	shown := slices.DeleteFunc(asked, func(ref gitwire.Ref) bool {
		if named[ref.Name] || !strings.HasPrefix(ref.Name, gitwire.Branches) {
			return !named[ref.Name]
		}
		// A scope that is untrusted already keeps its own branches, or "git fetch --prune" would call them deleted.
		if _, writer := env.Scope(); !env.TrustedOnly && level() != flow.Trusted && !listing.IsNamedByAnother(ref, writer) {
			if by, err := listing.TipWriter(ref); err == nil && by == writer {
				return false
			}
		}
		hidden++
		return true
	})
	if len(listing.All) == 0 && (named["HEAD"] || named[""]) { // so that a clone of an empty repository starts on its default branch
		info, err := env.Repo.Info(ctx)
		if err != nil {
			return nil, err
		}
		shown = []gitwire.Ref{{Name: "HEAD", Target: gitwire.Branches + info.DefaultBranch.String()}}
	}
	report := &Report{Stream: bytes.NewReader(gitwire.EncodeRefs(shown))}
	if report.add(fromRepo("the list of refs")).streams = fmt.Sprint(shown); hidden > 0 && !a.forPush {
		report.Title = fmt.Sprintf("repoward left out %d of the branches, since an outsider's text may have led to them. Fetching one by its name sets the untrusted label.", hidden)
	}
	return report, nil
}
