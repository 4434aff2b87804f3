package gh

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// route is a REST route that a tool can serve.
type route struct {
	// pattern is a method and a path, which is below repos/OWNER/REPO unless it starts with "search".
	pattern string
	// params are the names that it takes, with spaces between. Any other is refused.
	params string
	serve  func(*request) (any, error)
}

// rawText is an answer that is not JSON.
type rawText string

// request is one "gh api".
type request struct {
	*session
	repo repository
	// operands are the path's parts that the pattern has in braces.
	operands []string
	params   object
	// media is "diff" or "raw" if Accept asks for that.
	media    string
	paginate bool
}

// apiCommand is the flags of "api".
type apiCommand struct {
	*session
	filter
	method, input, hostname string
	raw, typed, headers     []string
	paginate, slurp, silent bool
	allowSequences          *bool
}

func (s *session) api() *cobra.Command {
	cmd := command("api <endpoint>", "Make a REST request, if a tool can serve it", 1)
	cmd.Long = cmd.Short + ". Paths are below repos/{owner}/{repo}:\n\n  " + strings.Join(each(routes(), func(r route) string { return r.pattern }), "\n  ")
	c, flags := &apiCommand{session: s, allowSequences: sequencesFlag(cmd)}, cmd.Flags()
	c.addFlag(cmd)
	flags.StringVarP(&c.method, "method", "X", "", "The `method` (default GET, or POST with any field)")
	flags.StringArrayVarP(&c.raw, "raw-field", "f", nil, "Add a text as `key=value`")
	flags.StringArrayVarP(&c.typed, "field", "F", nil, "Add a number, true, false, null, @FILE or text as `key=value`")
	flags.StringArrayVarP(&c.headers, "header", "H", nil, "Accept, Content-Type or X-GitHub-Api-Version, as `key:value`")
	flags.StringVar(&c.input, "input", "", "Read the JSON body from a `file`, or with - from standard input")
	flags.StringVar(&c.hostname, "hostname", "", "Fail unless the daemon serves this `host`")
	flags.BoolVar(&c.paginate, "paginate", false, "Get every page of a list")
	flags.BoolVar(&c.slurp, "slurp", false, "With --paginate, put the answer in an array")
	flags.BoolVar(&c.silent, "silent", false, "Do not print the answer")
	return running(cmd, func(args []string) error {
		if c.slurp && !c.paginate {
			return errors.New("`--paginate` required when passing `--slurp`")
		} else if err := c.compile(); err != nil {
			return err
		}
		value, err := c.serve(args[0])
		text, isText := value.(rawText)
		switch {
		case err != nil || c.silent || value == nil:
			return err
		case isText && c.code != nil:
			return errors.New("--jq needs JSON, and this answer is text")
		case isText:
			s.exact(string(text), *c.allowSequences)
			return nil
		case c.slurp:
			value = []any{value}
		}
		return c.print(s, value)
	})
}

var repoPath = regexp.MustCompile(`^repos/([^/]+/[^/]+)(?:/(.*))?$`)

func (c *apiCommand) serve(endpoint string) (any, error) {
	endpoint, err := c.fill(endpoint, escapePath)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(endpoint)
	if err != nil {
		return nil, err
	}
	path := strings.TrimPrefix(strings.Trim(address.Path, "/"), "api/v3/")
	if path == "graphql" || path == "api/graphql" {
		return nil, errors.New("GraphQL is not supported by repoward. Use --json on `gh pr view`, `gh issue view` and the lists, or a route of `gh api --help`.\n" +
			"Review threads are at repos/{owner}/{repo}/pulls/N/comments. To resolve one, add -F resolve=true to a reply at .../comments/ID/replies")
	}
	r := &request{session: c.session, paginate: c.paginate}
	if r.params, err = c.parameters(address.RawQuery); err != nil {
		return nil, err
	} else if r.media, err = mediaOf(c.headers); err != nil {
		return nil, err
	}
	method := http.MethodGet
	if len(c.raw)+len(c.typed) > 0 || c.input != "" {
		method = http.MethodPost
	}
	method = strings.ToUpper(cmp.Or(c.method, method))
	repo, below := "", path
	if match := repoPath.FindStringSubmatch(path); match != nil {
		repo, below = match[1], match[2]
	}
	found, ok := r.find(strings.TrimSpace(method + " " + below))
	if !ok || (repo == "") != strings.HasPrefix(below, "search/") {
		return nil, fmt.Errorf("`gh api` does not support %s %s. %s", method, path, insteadOfRoute(method, path, below))
	}
	for _, key := range slices.Sorted(maps.Keys(r.params)) {
		if !slices.Contains(strings.Fields(found.params), key) {
			return nil, fmt.Errorf("`gh api` does not support the parameter %q for %s %s. It takes: %s", key, method, path, cmp.Or(strings.Join(strings.Fields(found.params), ", "), "none"))
		}
	}
	if r.media != "" && mediaRoutes[found.pattern] != r.media {
		return nil, fmt.Errorf("%s %s has no %s form here. Leave out the Accept header", method, path, r.media)
	}
	daemon, err := c.daemon()
	if err != nil {
		return nil, err
	}
	r.repo.host = daemon.Host
	if err := cmp.Or(r.repo.checkHost(address.Host), r.repo.checkHost(c.hostname)); err != nil {
		return nil, err
	}
	if repo != "" {
		if r.repo, err = r.repo.named(repo); err != nil {
			return nil, err
		}
	}
	return found.serve(r)
}

var operandSyntax = strings.NewReplacer(`\{number\}`, `(\d{1,9})`, `\{id\}`, `(\d{1,18})`, `\{ref\}`, `(.+)`, `\{name\}`, `(.+)`, `/\{path\}`, `(?:/(.+))?`)

// find returns the first route that matches, and notes its operands.
func (r *request) find(line string) (route, bool) {
	for _, candidate := range routes() {
		if start, _, _ := strings.Cut(candidate.pattern, "/{"); strings.HasPrefix(line, start) {
			if match := regexp.MustCompile("^" + operandSyntax.Replace(regexp.QuoteMeta(candidate.pattern)) + "$").FindStringSubmatch(line); match != nil {
				r.operands = match[1:]
				return candidate, true
			}
		}
	}
	return route{}, false
}

func routes() []route { return slices.Concat(readRoutes, writeRoutes) }

func insteadOfRoute(method, path, below string) string {
	switch {
	case path == "user":
		return "`gh auth status` says who you are, and --author @me finds what you opened."
	case strings.HasPrefix(below, "git/"), strings.HasPrefix(below, "compare/"), strings.HasPrefix(below, "commits/"), strings.HasPrefix(below, "contents/") && method != http.MethodGet:
		return "Use git, or a route of `gh api --help`."
	case strings.HasPrefix(below, "issues/comments/"):
		return "Use `gh issue view --comments`, `gh pr comment --edit-last`, or a route of `gh api --help`."
	}
	return "`gh api --help` lists the routes, and `gh --help` the commands. With -f or -F, a read needs -X GET."
}

func escapePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }
