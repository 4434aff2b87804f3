package tools_test

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/guard/guardtest"
	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/state"
	"github.com/repoward/repoward/pkg/tools"
)

// opened runs a tool's own part of a call and the inspection, which must succeed, and returns the paths that it opened.
func (s *stage) opened(tool *tools.Tool, a args) []string {
	s.t.Helper()
	must := func(err error) {
		s.t.Helper()
		if err != nil {
			s.t.Fatalf("%s %v: %v", tool.Name, a, err)
		}
	}
	options := github.Options{APIURL: s.GitHub.URL(), Token: s.GitHub.Token()}
	if os.Getenv(guardtest.AppEnv) != "" {
		options.Token, options.App = "", new(github.App(s.GitHub.App()))
	}
	client, err := github.New(options)
	must(err)
	defer client.Close()
	encoded, err := json.Marshal(with(a, args{"repo": s.repo.Name()}))
	must(err)
	call := tools.Parse(tool.Name, encoded, inspector)
	if call.Request.Malformed != nil {
		s.t.Fatal(call.Request.Malformed.Message)
	}
	env := &tools.Env{
		Inspector: inspector, Repo: inspect.NewRepo(client.Repo(call.Request.Repo, tool.Permissions)), Policy: s.Guard.Policy(), Page: 1,
		Seen:  func(context.Context, name.Path) ([]state.FileVersion, error) { return nil, nil },
		Scope: func() (flow.Labels, flow.Writer) { return flow.Labels{}, "" },
	}
	switch action := call.Action.(type) {
	case tools.Reader:
		_, err = action.Read(s.t.Context(), env)
	case tools.Writer:
		var plan *inspect.Plan
		plan, err = action.Plan(s.t.Context(), env)
		must(err)
		_, err = inspect.Review(s.t.Context(), inspect.Call{Inspector: inspector, Repo: env.Repo, Policy: env.Policy}, plan)
	}
	must(err)
	return env.Repo.Opened()
}

func TestNoToolOpensADeniedPath(t *testing.T) {
	s := setStage(t, fakegithub.Options{}, `paths: {deny_read: ["*.hidden", ".gitattributes"]}`)
	stripes := numbered("zebra stripe %d\n", 20)
	s.repo.Commit("main", "Hide", files{"a.hidden": "a zebra\n", "was.hidden": stripes, ".gitattributes": "*.zebra filter=lfs\n"})
	for _, head := range []string{branch, "agent/ready"} {
		s.repo.SetBranch(head, "main")
		s.repo.Commit(head, "Feed the zebra", fakegithub.Delete("was.hidden"),
			files{"zoo.txt": "two zebras\n", "a.hidden": "the zebra\n", "renamed.txt": stripes + "a tail\n"})
	}
	s.head = s.repo.Head(branch)
	s.repo.AddReviewComment(s.number, fakegithub.ReviewComment{Author: "maya", Path: "a.hidden", Line: 1, Body: "Why?"})
	s.repo.AddReviewComment(s.number, fakegithub.ReviewComment{Author: "maya", Path: "renamed.txt", Line: 21, Body: "Why?"})

	samples := s.samples()
	add := func(tool string, a args) { samples[tool] = append(samples[tool], sample{args: a}) }
	for _, item := range []args{whole("a.hidden", "new\n"), {"path": "a.hidden", "delete": true}, {"path": "a.hidden", "executable": true}} {
		add("github_commit_files", commitOf(item))
		add("github_propose_change", args{"branch": "agent/new", "title": "Change", "files": []args{item}})
	}
	add("github_review_pull_request", args{"number": s.number, "head_sha": s.head, "body": "Hm.", "comments": []args{{"path": "renamed.txt", "line": 21, "body": "Here."}}})

	var openers []string
	for _, tool := range tools.All() {
		if tool.Local() {
			continue
		}
		for _, sample := range samples[tool.Name] {
			for _, path := range s.opened(tool, sample.args) {
				if _, denied := s.Guard.Policy().Paths.ReadDeniedBy(path); denied {
					t.Errorf("%s %v opened %s", tool.Name, sample.args, path)
				}
				openers = append(openers, strings.TrimPrefix(tool.Name, "github_"))
			}
		}
	}
	equal(t, slices.Compact(slices.Sorted(slices.Values(openers))),
		[]string{"commit_files", "create_pull_request", "get_file", "get_pull_request", "merge_pull_request", "propose_change", "search_code"})
}
