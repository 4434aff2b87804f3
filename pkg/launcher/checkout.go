package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/checkout"
	"github.com/repoward/repoward/pkg/name"
)

// TakeCheckout fills in the checkout if the flags leave it out. A wrong guess would
// leave the run without its private label, so any doubt is an error.
func (f *Flags) TakeCheckout(ctx context.Context) error {
	if f.checkout != "" || f.noCheckout {
		return nil
	}
	repo, err := findCheckout(ctx)
	if err != nil {
		return fmt.Errorf("%w, so %s", err, chooseCheckout)
	}
	f.checkout = repo.String()
	return nil
}

// TakeJobCheckout is TakeCheckout for a remote job, which needs none: its own repository counts as read anyway.
func (f *Flags) TakeJobCheckout(ctx context.Context) error {
	err := f.TakeCheckout(ctx)
	if errors.Is(err, checkout.ErrNone) {
		f.noCheckout, err = true, nil
	}
	return err
}

func findCheckout(ctx context.Context) (name.Repo, error) {
	found, err := checkout.Find(ctx)
	if err != nil {
		return name.Repo{}, err
	} else if len(found.Submodules) > 0 {
		return name.Repo{}, errors.New("this checkout has submodules, which are other repositories")
	}
	server, err := url.Parse(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com"))
	if err != nil || server.Hostname() == "" {
		return name.Repo{}, errors.New("GITHUB_SERVER_URL is not a URL")
	}
	return soleRepository(found.Remotes, strings.ToLower(server.Hostname()))
}

// soleRepository returns the one repository on host that all the remotes name.
// The same owner/name on another host is another repository.
func soleRepository(remotes []checkout.Remote, host string) (name.Repo, error) {
	var repos []name.Repo
	for _, remote := range remotes {
		repo, ok := remote.Exactly(host)
		if !ok {
			return name.Repo{}, fmt.Errorf("a git remote is not a repository on %s", host)
		}
		if !slices.Contains(repos, repo) {
			repos = append(repos, repo)
		}
	}
	switch len(repos) {
	case 0:
		return name.Repo{}, errors.New("this checkout has no git remote")
	case 1:
		return repos[0], nil
	default:
		return name.Repo{}, fmt.Errorf("the git remotes name %s and %s", repos[0], repos[1])
	}
}
