package gh

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/name"
)

// repository is one on the daemon's host.
type repository struct {
	name.Repo
	// host is such as https://github.com.
	host string
}

func (r repository) url() string { return r.host + "/" + r.String() }

func (r repository) hostname() string {
	_, hostname, _ := strings.Cut(r.host, "://")
	return hostname
}

// repo returns the repository of --repo, or else of GH_REPO, or else of the checkout.
func (s *session) repo() (repository, error) { return s.repoOr("") }

// repoOr is repo, unless given names one.
func (s *session) repoOr(given string) (repository, error) {
	given = cmp.Or(given, s.repoFlag, os.Getenv("GH_REPO"))
	if given == "" {
		go s.checkout() //nolint:errcheck // asked again below
	}
	daemon, err := s.daemon()
	if err != nil {
		return repository{}, err
	}
	r := repository{host: daemon.Host}
	if given != "" {
		return r.named(given)
	}
	found, err := s.checkout()
	if err != nil {
		return r, fmt.Errorf("cannot tell which repository: %w. Use --repo OWNER/REPO, or set GH_REPO", err)
	}
	for _, remote := range byPreference(found.Remotes) {
		if repo, ok := remote.On(r.hostname()); ok {
			r.Repo = repo
			return r, nil
		}
	}
	return r, fmt.Errorf("none of this checkout's remotes is on %s. Use --repo OWNER/REPO, or set GH_REPO", r.hostname())
}

// byPreference sorts remotes as gh does.
func byPreference(remotes []checkout.Remote) []checkout.Remote {
	rank := func(r checkout.Remote) int { return slices.Index([]string{"origin", "github", "upstream"}, r.Name) }
	return slices.SortedStableFunc(slices.Values(remotes), func(a, b checkout.Remote) int { return rank(b) - rank(a) })
}

// named reads OWNER/REPO, HOST/OWNER/REPO or a URL.
func (r repository) named(given string) (_ repository, err error) {
	path := given
	if strings.Count(given, "/") > 1 || strings.Contains(given, ":") {
		address := given
		if !strings.Contains(given, "://") && !strings.Contains(given, "@") {
			address = "https://" + given
		}
		remote := checkout.ParseRemote(address)
		if err := r.checkHost(remote.Host); err != nil {
			return r, err
		}
		path = remote.Path
	}
	if r.Repo, err = name.ParseRepo(strings.TrimSuffix(path, ".git")); err != nil {
		return r, fmt.Errorf(`expected the "[HOST/]OWNER/REPO" format, got %q`, given)
	}
	return r, nil
}

// checkHost refuses any host but the daemon's. It ignores ports, which differ between HTTPS and SSH.
func (r repository) checkHost(host string) error {
	bare := func(host string) string { return strings.ToLower((&url.URL{Host: host}).Hostname()) }
	if own := bare(r.hostname()); host != "" && !slices.Contains([]string{own, "www." + own, "api." + own}, bare(host)) {
		return fmt.Errorf("this repowardd serves %s, and not %s", r.hostname(), host)
	}
	return nil
}

// remoteOf returns the name of the checkout's remote for a repository, or "" if it has none.
func (s *session) remoteOf(repo repository) string {
	found, _ := s.checkout()
	for _, remote := range byPreference(found.Remotes) {
		if other, ok := remote.On(repo.hostname()); ok && other == repo.Repo {
			return remote.Name
		}
	}
	return ""
}
