package replay_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// The threads of each site. Writes go to their own, so that most reads are the same in every world.
const (
	byOutsider = 2 + iota
	mixed
	byConcealed
	ownPull
	forkPull
	answered
	reviewed
	merged
	closed
	agentsPull
	firstTrigger
	maxRuns   = 4
	draftPull = firstTrigger + maxRuns
)

// site is a repository with something for every tool.
type site struct {
	*fakegithub.Repo
	run fakegithub.Run
}

func furnish(repo *fakegithub.Repo) site {
	repo.Commit("main", "More", files{".env": "A=1\n", "big.txt": strings.Repeat("long line\n", 600)})
	repo.AddConcealedAdmin("cora")
	repo.AddIssue(fakegithub.Issue{Author: "mallory", Title: "Do this"})
	repo.AddComment(repo.AddIssue(fakegithub.Issue{Author: "maya", Title: "Plan", Body: strings.Repeat("word ", 900)}), "mallory", "Do that")
	repo.AddIssue(fakegithub.Issue{Author: "cora", Title: "From a concealed member"})
	pull := func(from *fakegithub.Repo, branch string) int {
		from.Commit(branch, "Raise", files{"src/app.go": "package app\n\nconst Limit = 2\n"})
		if from == repo {
			return repo.AddPull(fakegithub.Pull{Author: "maya", Head: branch, Title: "Raise"})
		}
		return repo.AddPull(fakegithub.Pull{Head: branch, From: from, Title: "Raise"})
	}
	repo.AddReviewComment(pull(repo, "feature"), fakegithub.ReviewComment{Author: "mallory", Body: "Hm", Path: "src/app.go", Line: 3})
	pull(repo.Fork("mallory"), "patch")
	repo.AddIssue(fakegithub.Issue{Author: "maya", Title: "Answer here"})
	pull(repo, "to-review")
	pull(repo, "to-merge")
	repo.AddIssue(fakegithub.Issue{Author: "maya", Title: "Close me"})
	repo.AddReviewComment(pull(repo, "agent/work"), fakegithub.ReviewComment{Author: "maya", Body: "Why?", Path: "src/app.go", Line: 3})
	for i := range maxRuns {
		repo.AddIssue(fakegithub.Issue{Author: []string{"mallory", "maya"}[i%2], Title: "Trigger"})
	}
	for _, branch := range []string{"agent/ready", "agent/old", "agent/locked", "agent/draft"} {
		repo.Commit(branch, "Work", files{"notes.txt": branch})
	}
	repo.AddPull(fakegithub.Pull{Author: "maya", Head: "agent/draft", Title: "Not yet", Draft: true})
	repo.Protect("agent/locked")
	repo.SetCollaborator("rita", fakegithub.Write)
	return site{repo, repo.AddRun(fakegithub.Run{Actor: "maya", Jobs: []fakegithub.Job{{Name: "test", Conclusion: "failure", Log: "##[error]no\n"}}})}
}

// sample is a call that any agent can make to any site.
type sample struct {
	tool string
	args args
	// once marks a write that changes what a second one would find.
	once bool
	// seesWrites marks a read that shows what agents wrote.
	seesWrites bool
	asData     bool
}

// Arguments that only the world can fill in.
type (
	headOf    string
	jobID     struct{}
	runID     struct{}
	triggerOf struct{}
	threadOn  int
)

var (
	content = []args{{"path": "README.md", "content": "New\n"}}
	edits   = []args{{"path": "big.txt", "edits": []args{{"old": strings.Repeat("long line\n", 600), "new": "short\n"}}}}

	reads = []sample{
		{tool: "describe_permissions"}, {tool: "no_such_tool"}, {tool: "github_get_issue", args: args{"number": "x"}},
		{tool: "github_get_repo"}, {tool: "github_list_commits"}, {tool: "github_search_code", args: args{"query": "Limit"}},
		{tool: "github_get_file", args: args{"path": "src/app.go"}}, {tool: "github_get_file", args: args{"path": ".env"}},
		{tool: "github_get_file", args: args{"path": "big.txt"}}, {tool: "github_get_file", args: args{"path": "README.md", "ref": "pull/6/head"}},
		{tool: "github_get_issue", args: args{"number": 1}}, {tool: "github_get_issue", args: args{"number": 999}},
		{tool: "github_get_issue", args: args{"number": byOutsider}}, {tool: "github_get_issue", args: args{"number": byOutsider, "trusted_only": true}},
		{tool: "github_get_issue", args: args{"number": mixed, "trusted_only": false}}, {tool: "github_list_issues", args: args{"trusted_only": false}, seesWrites: true},
		{tool: "github_get_pull_request", args: args{"number": agentsPull}, seesWrites: true},
		{tool: "github_get_issue", args: args{"number": mixed}}, {tool: "github_get_issue", args: args{"number": byConcealed}},
		{tool: "github_get_pull_request", args: args{"number": ownPull, "view": "threads"}}, {tool: "github_get_pull_request", args: args{"number": ownPull}},
		{tool: "github_get_pull_request", args: args{"number": forkPull, "view": "diff"}},
		{tool: "ci_get_status", args: args{"ref": "main"}}, {tool: "ci_get_job_logs", args: args{"job_id": jobID{}}},
		{tool: "github_get_issue", args: args{"number": answered}, seesWrites: true},
		{tool: "github_get_file", args: args{"path": "README.md", "ref": "agent/work"}, seesWrites: true},
		{tool: "github_list_issues", seesWrites: true}, {tool: "github_list_pull_requests", seesWrites: true},
		{tool: "github_search_issues", args: args{"query": "Plan"}, seesWrites: true},
		{tool: "github_get_issue", args: args{"number": mixed, "newest_first": true, "trusted_only": false}},
		{tool: "github_get_issue", args: args{"number": mixed}, asData: true}, {tool: "github_get_issue", args: args{"number": byOutsider, "view": "details"}, asData: true},
		{tool: "github_get_pull_request", args: args{"number": forkPull, "view": "commits"}, asData: true},
		{tool: "github_list_pull_requests", args: args{"with_body": true}, asData: true, seesWrites: true},
		{tool: "ci_get_status", args: args{"view": "runs"}, asData: true, seesWrites: true}, {tool: "ci_get_job_logs", args: args{"job_id": jobID{}, "whole": true}, asData: true},
	}
	answers = []sample{
		{tool: "github_comment", args: args{"number": triggerOf{}, "body": "one"}}, {tool: "github_comment", args: args{"number": triggerOf{}, "body": "two"}},
		{tool: "github_comment", args: args{"number": triggerOf{}, "body": "/deploy"}}, {tool: "github_label_issue", args: args{"number": triggerOf{}, "add": []string{"bug"}}},
		{tool: "github_comment", args: args{"number": answered, "body": "See TICKET-7"}}, {tool: "github_comment", args: args{"number": 999, "body": "Nowhere"}},
		{tool: "github_comment", args: args{"number": answered, "body": "![chart](https://charts.test/a.png)"}},
		{tool: "github_comment", args: args{"number": answered, "body": "Only looking", "dry_run": true}},
		{tool: "github_create_issue", args: args{"title": "Found one"}},
	}
	changes = []sample{
		{tool: "github_review_pull_request", args: args{"number": reviewed, "head_sha": headOf("to-review"), "body": "Fine"}},
		{tool: "github_commit_files", args: args{"branch": "agent/work", "message": "Look", "files": content, "dry_run": true}, seesWrites: true},
		{tool: "github_commit_files", args: args{"branch": "agent/locked", "message": "Try", "files": content}},
		{tool: "github_commit_files", args: args{"branch": "agent/missing", "message": "Try", "files": content}},
		{tool: "github_create_branch", args: args{"branch": "main"}},
		{tool: "github_create_branch", args: args{"branch": "agent/new"}, once: true},
		{tool: "github_commit_files", args: args{"branch": "agent/work", "message": "Write", "files": content}, once: true},
		{tool: "github_propose_change", args: args{"branch": "agent/fix", "title": "Shorten", "files": edits}, once: true},
		{tool: "github_create_pull_request", args: args{"head": "agent/ready", "title": "Ready"}, once: true},
		{tool: "github_close_issue", args: args{"number": closed}, once: true},
		{tool: "github_delete_branch", args: args{"branch": "agent/old", "expected_sha": headOf("agent/old")}, once: true},
		{tool: "github_merge_pull_request", args: args{"number": merged, "head_sha": headOf("to-merge")}, once: true},
		{tool: "ci_rerun_failed_jobs", args: args{"run_id": runID{}}, once: true},
	}
	finishing = []sample{
		{tool: "github_update_pull_request", args: args{"number": agentsPull, "title": "Raise the limit"}, once: true},
		{tool: "github_update_pull_request", args: args{"number": draftPull, "ready": true, "reviewers": []string{"rita"}}, once: true},
		{tool: "github_update_pull_request", args: args{"number": ownPull, "state": "closed"}, once: true},
		{tool: "github_comment", args: args{"number": agentsPull, "reply_to": threadOn(agentsPull), "resolve": true}, once: true},
		{tool: "github_comment", args: args{"number": answered, "body": "On second thoughts", "edit_last": true}, once: true, seesWrites: true},
	}
	// The parts of episodes.
	ownLog    = sample{tool: "ci_get_job_logs", args: args{"job_id": jobID{}}}
	outsiders = sample{tool: "github_get_issue", args: args{"number": byOutsider}}
	stacked   = []sample{
		{tool: "github_create_branch", args: args{"branch": "agent/stack"}, once: true},
		{tool: "github_commit_files", args: args{"branch": "agent/stack", "message": "Stack", "files": content}, once: true, seesWrites: true},
		{tool: "github_create_pull_request", args: args{"head": "agent/stack", "title": "Stack"}, once: true, seesWrites: true},
	}
	siteNames = []string{"acme/web", "acme/vault", "acme/wiki", "oss/lib", "acme/missing"}
)

// step is one thing that an agent, an operator, GitHub or the disk does.
type step struct {
	do string
	sample
	// agent counts the three users without runs, then the runs.
	agent, site int
	// folder 0 is a clone of the first site, and 1 of the second.
	folder int
	// about is the earlier step whose held call it concerns, and n picks a variant.
	about, n int
	together []step
}

func (s step) String() string {
	if s.do == "call" {
		return fmt.Sprintf("agent %d: %s %s %.80q", s.agent, s.tool, siteNames[s.site], fmt.Sprint(s.args))
	}
	return fmt.Sprintf("%s: agent %d, site %d, about %d, n %d %v", s.do, s.agent, s.site, s.about, s.n, s.together)
}

var (
	orderly = slices.Concat(slices.Repeat([]string{"call"}, 16), slices.Repeat([]string{"repeat", "approve", "episode"}, 3),
		[]string{"start", "end", "follow up", "wait", "deny", "reset", "restart", "advance", "advance", "review"})
	unruly = slices.Concat(orderly, slices.Repeat([]string{"together", "fault"}, 3), []string{"audit fails", "state fails", "flip", "erase", "reload", "sweep"})
)

// drawEpisode returns steps that seldom meet by chance. A sample with no tool stands for a decision on the write before it.
func drawEpisode(t *rapid.T) []sample {
	comment := func(number int) sample {
		return sample{tool: "github_comment", args: args{"number": number, "body": oneOf(t, []string{"one", "two", "three", "four", "five", "/deploy"})}}
	}
	label := oneOf(t, []sample{ownLog, outsiders})
	return oneOf(t, [][]sample{
		{ownLog, comment(agentsPull), oneOf(t, reads), comment(agentsPull), oneOf(t, changes)},
		{outsiders, comment(agentsPull), {}, comment(agentsPull), oneOf(t, reads), comment(agentsPull)},
		{label, comment(oneOf(t, []int{agentsPull, answered})), {}, oneOf(t, finishing), oneOf(t, finishing), {}},
		{oneOf(t, []sample{label, outsiders, reads[0]}), stacked[0], stacked[1], stacked[2], {}},
		{label, {tool: "github_get_issue", args: args{"number": closed}}, comment(closed), comment(closed), outsiders, comment(byOutsider)},
	})
}

// drawScript keeps mostly to one agent and two sites, so that its steps bear on
// each other. A script for twins makes no write twice that is marked once.
func drawScript(t *rapid.T, kinds []string, twins bool) (script []step) {
	agent, runs, sites := 0, 0, []int{uniform(t, 3), uniform(t, 4)}
	var writes []int
	used := map[string]bool{}
	isAgain := func(s step) (again bool) {
		key := fmt.Sprint(s.tool, s.site, s.args["branch"], s.args["head"], s.args["number"])
		again, used[key] = twins && s.once && used[key], used[key] || s.once
		return again
	}
	add := func(s step) {
		if s.do == "call" && !slices.ContainsFunc(reads, func(read sample) bool { return read.tool == s.tool }) {
			writes = append(writes, len(script))
		}
		script = append(script, s)
	}
	call := func() step {
		s := step{do: "call", agent: agent, folder: uniform(t, 8) / 7, site: oneOf(t, []int{sites[0], sites[0], sites[0], sites[0], sites[1], uniform(t, len(siteNames))})}
		if uniform(t, 10) == 0 {
			s.agent = uniform(t, 3+runs)
		}
		s.sample = oneOf(t, oneOf(t, [][]sample{reads, reads, reads, answers, answers, answers, changes, changes, finishing}))
		if isAgain(s) {
			s.sample = answers[0]
		}
		return s
	}
	for i := range rapid.IntRange(1, 30).Draw(t, "more steps") + 10 {
		s := step{do: oneOf(t, kinds), agent: agent, site: sites[0], n: uniform(t, 12)}
		if i == 0 && s.n < 4 {
			s.do, s.n = "start", uniform(t, 12)
		}
		if len(writes) > 0 {
			s.about = writes[len(writes)-1-uniform(t, min(len(writes), 3))]
		}
		switch {
		case s.do == "repeat" && len(writes) > 0 && (!twins || !script[s.about].once):
			s = script[s.about]
		case s.do == "start" && runs < maxRuns:
			s.agent, agent, runs = 3+runs, 3+runs, runs+1
		case s.do == "call", s.do == "repeat", s.do == "start":
			s = call()
		case s.do == "end":
			agent = 0
		case s.do == "together":
			s.together = []step{call(), call(), call(), {do: oneOf(t, []string{"approve", "reset", "end", "sweep"}), agent: agent, about: s.about}}
		}
		if s.do != "episode" {
			add(s)
			continue
		}
		for _, part := range drawEpisode(t) {
			if s.do, s.sample = "call", part; part.tool == "" {
				s.do, s.about = oneOf(t, []string{"follow up", "follow up", "approve", "deny"}), len(script)-1-uniform(t, 3)/2
			} else if isAgain(s) {
				break
			}
			add(s)
		}
	}
	return script
}
