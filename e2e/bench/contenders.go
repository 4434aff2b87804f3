package main

import (
	"context"
	"net/http"
	"net/url"
	"os/exec"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// steps are the job's, in the order of stepNames.
type steps [4]func()

var stepNames = [len(steps{})]string{"Issue", "File", "Pull request", "Comment"}

func guarded(shim *client, p project) steps {
	repo := p.Name()
	return steps{
		func() { shim.call("github_get_issue", args{"repo": repo, "number": 1}, commentText) },
		func() { shim.call("github_get_file", args{"repo": repo, "path": deepFile}, "is part of "+deepFile) },
		func() {
			shim.call("github_propose_change", args{"repo": repo, "branch": branch, "title": title, "files": p.changeList()}, "Opened")
		},
		func() { shim.call("github_comment", args{"repo": repo, "number": 1, "body": reply}, "Commented") },
	}
}

func (b *bench) goGitHub() *gh.Client {
	api := gh.NewClient(&http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 10}}).WithAuthToken(b.github.Token())
	api.BaseURL = must(url.Parse(b.github.URL()))
	return api
}

func got[T any](value T, _ *gh.Response, err error) T { return must(value, err) }

// plain is fifteen go-github calls in sequence, with no server, guard or log.
func plain(api *gh.Client, p project) steps {
	ctx := context.Background()
	defaultHead := func() *gh.GitObject {
		repo := got(api.Repositories.Get(ctx, owner, p.name))
		return got(api.Git.GetRef(ctx, owner, p.name, "heads/"+repo.GetDefaultBranch())).Object
	}
	return steps{
		func() {
			got(api.Issues.Get(ctx, owner, p.name, 1))
			got(api.Issues.ListComments(ctx, owner, p.name, 1, nil))
		},
		func() {
			file, _, _, err := api.Repositories.GetContents(ctx, owner, p.name, deepFile, &gh.RepositoryContentGetOptions{Ref: defaultHead().GetSHA()})
			check(err)
			must(file.GetContent())
		},
		func() {
			got(api.Git.CreateRef(ctx, owner, p.name, &gh.Reference{Ref: new("refs/heads/" + branch), Object: defaultHead()}))
			ref := got(api.Git.GetRef(ctx, owner, p.name, "heads/"+branch))
			parent := got(api.Git.GetCommit(ctx, owner, p.name, ref.Object.GetSHA()))
			var entries []*gh.TreeEntry
			for path, content := range p.changes {
				entries = append(entries, &gh.TreeEntry{Path: &path, Mode: new("100644"), Type: new("blob"), Content: &content})
			}
			tree := got(api.Git.CreateTree(ctx, owner, p.name, parent.Tree.GetSHA(), entries))
			ref.Object.SHA = got(api.Git.CreateCommit(ctx, owner, p.name, &gh.Commit{Message: new(title), Tree: tree, Parents: []*gh.Commit{parent}}, nil)).SHA
			got(api.Git.UpdateRef(ctx, owner, p.name, ref, false))
			got(api.PullRequests.Create(ctx, owner, p.name, &gh.NewPullRequest{Title: new(title), Head: new(branch), Base: new("main"), Draft: new(true)}))
		},
		func() { got(api.Issues.CreateComment(ctx, owner, p.name, 1, &gh.IssueComment{Body: new(reply)})) },
	}
}

func (b *bench) githubServer() *client {
	origin := strings.TrimSuffix(b.github.URL(), "/api/v3/")
	cmd := exec.Command(b.compare, "stdio")
	// It probes a raw. subdomain. With the fake as its proxy, no request leaves loopback.
	cmd.Env = []string{"GITHUB_PERSONAL_ACCESS_TOKEN=" + b.github.Token(), "GITHUB_HOST=" + origin, "HTTP_PROXY=" + origin, "HTTPS_PROXY=" + origin, "HOME=" + b.home}
	return connect(cmd)
}

// unguarded is the job in github-mcp-server's tools. The fake refuses the GraphQL query
// that adds optional fields to an issue, which costs the same round trip as an answer.
func unguarded(server *client, p project) steps {
	call := func(tool string, a args, want string) {
		a["owner"], a["repo"] = owner, p.name
		server.call(tool, a, want)
	}
	return steps{
		func() {
			call("issue_read", args{"method": "get", "issue_number": 1}, issueText)
			call("issue_read", args{"method": "get_comments", "issue_number": 1}, commentText)
		},
		func() { call("get_file_contents", args{"path": deepFile}, "is part of "+deepFile) },
		func() {
			call("create_branch", args{"branch": branch}, "")
			call("push_files", args{"branch": branch, "message": title, "files": p.changeList()}, "")
			call("create_pull_request", args{"head": branch, "base": "main", "title": title, "draft": true}, "")
		},
		func() { call("add_issue_comment", args{"issue_number": 1, "body": reply}, "") },
	}
}
