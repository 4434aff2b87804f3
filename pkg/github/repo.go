package github

import (
	"context"
	"net/url"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/repoward/repoward/pkg/name"
)

// Info is what GitHub says about a repository now.
type Info struct {
	ID int64
	// FullName is spelled as GitHub spells it.
	FullName string
	// Visibility is "public" only if GitHub leaves no doubt.
	Visibility    string
	DefaultBranch name.Branch
	Description   string
	Archived      bool
	Fork          bool
	URL           string
	Merging       MergeSettings
	// Now is GitHub's clock when it answered.
	Now time.Time

	nodeID string
}

type askedInfo struct {
	once   sync.Once
	answer Info
	err    error
}

// Info asks GitHub once per handle, and so once per call.
func (r *Repo) Info(ctx context.Context) (Info, error) {
	r.info.once.Do(func() { r.info.answer, r.info.err = r.fetchInfo(ctx) })
	return r.info.answer, r.info.err
}

func (r *Repo) fetchInfo(ctx context.Context) (Info, error) {
	what := "repository " + r.name.String()
	repo, resp, err := get[gh.Repository](ctx, r, what, r.path(), nil)
	if err != nil {
		return Info{}, err
	}
	if repo.GetID() == 0 || repo.Private == nil {
		return Info{}, malformed(what)
	}
	if !strings.EqualFold(repo.GetFullName(), r.name.String()) {
		return Info{}, Errorf(Moved, "GitHub answers for %s under another name. Use the new name if the policy allows it.", what)
	}
	branch, err := name.ParseBranch(repo.GetDefaultBranch())
	if err != nil {
		return Info{}, malformed(what)
	}
	if app := r.client.app; app != nil {
		app.tokens.dropFormer(r.name, repo.GetID())
	}
	r.id.Store(repo.GetID())
	r.client.memory.defaultBranch.put(r, "", branch, len(branch.String()))
	visibility := "private"
	switch stated := repo.GetVisibility(); {
	case stated == "internal":
		visibility = stated
	case !repo.GetPrivate() && (stated == "public" || stated == ""):
		visibility = "public"
	}
	return Info{
		ID: repo.GetID(), FullName: repo.GetFullName(), Fork: repo.GetFork(), Visibility: visibility, DefaultBranch: branch, Description: repo.GetDescription(),
		Archived: repo.GetArchived(), URL: repo.GetHTMLURL(), Now: serverTime(resp.Response),
		Merging: mergeSettingsOf(repo), nodeID: repo.GetNodeID(),
	}, nil
}

// PermissionOf returns an account's role: none, read, triage, write, maintain or admin.
// It is Forbidden to a person's token that cannot push to the repository.
func (r *Repo) PermissionOf(ctx context.Context, login string) (string, error) {
	if login == "" || strings.Contains(login, ".") {
		return "none", nil
	}
	level, _, err := get[gh.RepositoryPermissionLevel](ctx, r, "an author's permission", r.path("collaborators", url.PathEscape(login), "permission"), nil)
	switch {
	case answered(err, NotFound):
		return "none", nil
	case err != nil:
		return "", err
	case level.GetPermission() == "write" && level.GetRoleName() == "maintain",
		level.GetPermission() == "read" && level.GetRoleName() == "triage":
		return level.GetRoleName(), nil
	}
	return level.GetPermission(), nil
}

// Labels lists the repository's labels, and reports whether it has more than those.
func (r *Repo) Labels(ctx context.Context) (labels []Label, more bool, err error) {
	page, err := getAll[Label](ctx, r, "the labels", r.path("labels"), nil, 20)
	for _, label := range page.Items {
		labels = append(labels, *label)
	}
	return labels, page.More, err
}

// Branches lists the repository's branches.
func (r *Repo) Branches(ctx context.Context, page PageRequest) (Page[ListedBranch], error) {
	return getPage[ListedBranch](ctx, r, "the branches", r.path("branches"), nil, page)
}
