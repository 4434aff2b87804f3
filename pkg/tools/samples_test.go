package tools_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

// freeText is in every title, body, message, query and file of the samples, and in no name.
const freeText = "zebra"

// stage is a private repository with something for every tool to act on.
type stage struct {
	*world
	number int
	head   string
	run    fakegithub.Run
	inline int64
}

func setStage(t *testing.T, options fakegithub.Options, policyLines ...string) *stage {
	t.Helper()
	s := &stage{world: startWith(t, options, policyLines...)}
	s.repo = s.Vault
	s.repo.EditIssue(1, "A zebra got out", "The zebra is loose.")
	s.repo.AddLabels("question")
	s.seed(files{"zoo.txt": "one zebra\n"})
	s.number = s.pull(files{"zoo.txt": "two zebras\n"})
	s.head = s.repo.Head(branch)
	s.repo.EditIssue(s.number, "Add a zebra", "Another zebra.")
	s.repo.Commit("agent/ready", "Feed the zebra", files{"food.txt": "for the zebra\n"})
	s.inline = s.repo.AddReviewComment(s.number, fakegithub.ReviewComment{Author: "maya", Path: "zoo.txt", Line: 1, Body: "Which zebra?"})
	s.run = s.repo.AddRun(fakegithub.Run{Branch: branch, Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure", Log: "##[error]no zebra\n"}}})
	s.repo.AddStatus(branch, fakegithub.Status{Context: "deploy"})
	s.repo.AddCheckRun(branch, fakegithub.CheckRun{Name: "coverage"})
	return s
}

// sample is a call that succeeds on the stage.
type sample struct {
	args args
	says string
	// done looks at GitHub for a write's effect.
	done func() bool
}

func (s *stage) samples() map[string][]sample {
	repo, change := s.repo, []args{edited("zoo.txt", "zebra", "fine zebra"), whole("new.txt", "a new zebra\n")}
	commented := func(n int) func() bool {
		return func() bool {
			return len(repo.Comments(n)) == 1 && strings.HasPrefix(repo.Comments(n)[0].Body, "A zebra.")
		}
	}
	opened := func(head string) func() bool {
		return func() bool {
			return slices.ContainsFunc(repo.Pulls(), func(p fakegithub.Pull) bool {
				return p.Head == head && p.Base == "main" && p.Title == "The zebra" && p.Body == "A zebra." && p.Draft
			})
		}
	}
	labelled := func(n int) func() bool {
		return func() bool { return slices.Equal(repo.Issue(n).Labels, []string{"bug"}) }
	}
	return map[string][]sample{
		"describe_permissions": {{says: "role maintainer"}},
		"wait_for_approval":    {{says: "Closed issue #1"}},
		"github_get_repo":      {{says: "question"}},
		"github_list_issues":   {{args: args{"state": "all", "assignee": "none", "limit": 5}, says: "A zebra got out"}},
		"github_get_issue": {
			{args: args{"number": 1, "trusted_only": true}, says: "The zebra is loose."},
			{args: args{"number": s.number}, says: "Another zebra."},
		},
		"github_search_issues": {
			{args: args{"query": "zebra"}, says: "A zebra got out"},
			{args: args{"query": "zebra is:pr"}, says: "Add a zebra"},
		},
		"github_search_code":        {{args: args{"query": "zebra"}, says: "1: one zebra"}},
		"github_get_file":           {{args: args{"path": "zoo.txt", "ref": s.head}, says: "two zebras"}, {args: args{"path": "."}, says: "src/"}},
		"github_list_commits":       {{args: args{"ref": "agent/ready", "path": "food.txt"}, says: "Feed the zebra"}},
		"github_list_pull_requests": {{says: "Add a zebra"}},
		"github_get_pull_request": {
			{args: args{"number": s.number}, says: "modified zoo.txt +1 -1"},
			{args: args{"number": s.number, "view": "diff"}, says: "+two zebras"},
			{args: args{"number": s.number, "view": "threads"}, says: "Which zebra?"},
		},
		"ci_get_status":   {{args: args{"ref": branch}, says: "failure; 3 checks"}},
		"ci_get_job_logs": {{args: args{"job_id": s.run.Jobs[0].ID, "search": "zebra"}, says: "no zebra"}},

		"github_create_branch": {{args{"branch": "agent/new"}, "Created branch agent/new", func() bool { return repo.Head("agent/new") == repo.Head("main") }}},
		"github_commit_files": {{args{"branch": branch, "message": "The zebra", "files": change, "expected_head": s.head}, "2 files (+2 -1)",
			func() bool { return repo.File(branch, "zoo.txt").Content == "two fine zebras\n" }}},
		"github_create_pull_request": {{args{"head": "agent/ready", "title": "The zebra", "body": "A zebra."}, "number: 3", opened("agent/ready")}},
		"github_propose_change": {{args{"branch": "agent/new", "title": "The zebra", "body": "A zebra.", "message": "My zebra", "files": change},
			"number: 3", opened("agent/new")}},
		"github_update_pull_request": {
			{args{"number": s.number, "title": "The zebra", "body": "A zebra.", "reviewers": []string{"acme/keepers"}}, "Updated pull request #2",
				func() bool { return repo.Pull(s.number).Body == "A zebra." && len(repo.Reviewers(s.number)) == 1 }},
			{args{"number": s.number, "state": "closed"}, "close it", func() bool { return repo.Pull(s.number).Closed }},
		},
		"github_comment": {
			{args{"number": 1, "body": "A zebra."}, "Commented on #1", commented(1)},
			{args{"number": s.number, "body": "A zebra.", "key": "summary"}, "Commented on #2", commented(s.number)},
			{args{"number": s.number, "body": "A zebra.", "reply_to": s.inline}, "Replied", func() bool { return len(repo.ReviewComments(s.number)) == 2 }},
			{args{"number": s.number, "reply_to": s.inline, "resolve": true}, "Resolved", func() bool { return repo.IsResolved(s.number, s.inline) }},
		},
		"github_review_pull_request": {{
			args{"number": s.number, "head_sha": s.head, "body": "A zebra.", "comments": []args{{"path": "zoo.txt", "line": 1, "body": "This zebra."}}},
			"1 inline comment", func() bool { return len(repo.ReviewComments(s.number)) == 2 }}},
		"github_create_issue": {{args{"title": "The zebra", "body": "A zebra.", "labels": []string{"bug"}}, "number: 3", func() bool { return len(repo.Issues()) == 2 && labelled(3)() }}},
		"github_label_issue": {
			{args{"number": 1, "add": []string{"bug"}, "remove": []string{"question"}}, "Changed the labels", labelled(1)},
			{args{"number": s.number, "add": []string{"bug"}}, "Changed the labels", labelled(s.number)},
		},
		"ci_rerun_failed_jobs": {{args{"run_id": s.run.ID}, "Started", func() bool { return repo.Run(s.run.ID).Attempt == 2 }}},
		"github_close_issue":   {{args{"number": 1, "reason": "not_planned"}, "Closed issue #1", func() bool { return repo.Issue(1).Reason == "not_planned" }}},
		"github_delete_branch": {{args{"branch": branch, "expected_sha": s.head}, s.head, func() bool { return repo.Head(branch) == "" }}},
		"github_merge_pull_request": {{args{"number": s.number, "head_sha": s.head, "method": "squash"}, "Merged",
			func() bool { return repo.Pull(s.number).Merged && len(repo.Log("main")[0].Parents) == 1 }}},
	}
}

func (s *stage) play(tool *tools.Tool, a args) result {
	s.t.Helper()
	switch {
	case tool.Name == tools.WaitTool:
		held := s.call("github_close_issue", args{"number": 1}).Held(policy.RuleRequireApproval)
		s.Approve(held).Allowed()
		return s.Call(tool.Name, nil, args{"approval_id": held.Approval})
	case tool.Local():
		return s.Call(tool.Name, nil, a)
	}
	return s.call(tool.Name, a)
}

func anyTool(*tools.Tool) bool { return true }

// eachSample runs a test on a stage of its own for every sample of the chosen tools.
func eachSample(t *testing.T, options fakegithub.Options, chosen func(*tools.Tool) bool, test func(*stage, *tools.Tool, sample)) {
	all := setStage(t, options).samples()
	for _, tool := range tools.All() {
		if len(all[tool.Name]) == 0 {
			t.Errorf("%s has no sample call", tool.Name)
		}
		if !chosen(tool) {
			continue
		}
		for i := range all[tool.Name] {
			t.Run(fmt.Sprint(tool.Name, "/", i), func(t *testing.T) {
				t.Parallel()
				s := setStage(t, options)
				test(s, tool, s.samples()[tool.Name][i])
			})
		}
	}
}
