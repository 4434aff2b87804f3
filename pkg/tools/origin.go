package tools

import (
	"fmt"
	"strings"

	"github.com/repoward/repoward/pkg/flow"
	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/name"
	"github.com/repoward/repoward/pkg/policy"
)

// Who could have written each kind of thing that GitHub returns.

func fromRepo(what string) policy.Origin { return policy.Origin{Kind: policy.FromRepo, What: what} }

func fromCommit(what string, commit github.Resolved) policy.Origin {
	return policy.Origin{Kind: policy.FromCommit, What: fmt.Sprintf("%s at %.12s", what, commit.SHA), Commit: commit.SHA, OnBranch: commit.OnBranch, Branch: commit.Branch}
}

func fromAuthor(what string, user github.User, association string, posting flow.Posting) policy.Origin {
	origin := policy.Origin{Kind: policy.FromAuthor, What: what + " by " + user.SafeLogin(), Posting: posting}
	if login := user.Login; login == user.SafeLogin() {
		origin.Author = policy.Author{Login: login, Association: strings.ToUpper(word(association))}
	}
	return origin
}

// fromHead is the origin of a pull request's files and their names.
func fromHead(pull *github.Pull) policy.Origin {
	if pull.IsFromFork() {
		return policy.Origin{Kind: policy.FromFork, What: fmt.Sprintf("the files of pull request #%d, from a fork", pull.Number)}
	}
	return policy.Origin{Kind: policy.FromCommit, What: fmt.Sprintf("the files of pull request #%d", pull.Number), Commit: pull.HeadSHA(), OnBranch: true, Branch: pull.OwnBranch()}
}

// fromHunk is the origin of the lines that a review comment quotes, which are of the head at that time.
func fromHunk(pull *github.Pull, c *github.ReviewComment) policy.Origin {
	origin := fromHead(pull)
	if origin.Kind == policy.FromCommit {
		var err error
		origin.Commit, err = name.ParseSHA(c.OriginalCommitID)
		origin.OnBranch = err == nil
	}
	return origin
}

func fromIssue(issue *github.Issue) policy.Origin {
	return fromAuthor(fmt.Sprintf("%s #%d", kindOf(issue), issue.Number), issue.User, issue.AuthorAssociation,
		flow.Posting{Kind: flow.Thread, ID: int64(issue.Number), At: issue.CreatedAt, Marked: flow.MarkIn(issue.Body)})
}

func fromPull(pull *github.Pull) policy.Origin {
	origin := fromAuthor(fmt.Sprintf("pull request #%d", pull.Number), pull.User, pull.AuthorAssociation,
		flow.Posting{Kind: flow.Thread, ID: int64(pull.Number), At: pull.CreatedAt, Marked: flow.MarkIn(pull.Body)})
	origin.Names = [2]name.Branch{pull.OwnBranch(), branchNamed(pull.Base.Ref)}
	return origin
}

// branchNamed is zero for a name that no agent can have given.
func branchNamed(text string) name.Branch {
	branch, _ := name.ParseBranch(text)
	return branch
}

func fromComment(number int, c *github.Comment) policy.Origin {
	return fromAuthor(fmt.Sprintf("a comment on #%d", number), c.User, c.AuthorAssociation,
		flow.Posting{Kind: flow.Comment, ID: c.ID, Thread: number, At: c.CreatedAt, Digest: github.TextDigest(c.Body), Marked: flow.MarkIn(c.Body)})
}

func fromReview(number int, v *github.Review) policy.Origin {
	return fromAuthor(fmt.Sprintf("a review of #%d", number), v.User, v.AuthorAssociation,
		flow.Posting{Kind: flow.Review, ID: v.ID, Thread: number, At: v.SubmittedAt, Marked: flow.MarkIn(v.Body)})
}

func fromReviewComment(number int, c *github.ReviewComment) policy.Origin {
	return fromAuthor(fmt.Sprintf("a review comment on #%d", number), c.User, c.AuthorAssociation,
		flow.Posting{Kind: flow.ReviewComment, ID: c.ID, Review: c.PullRequestReviewID, Thread: number, At: c.CreatedAt, Marked: flow.MarkIn(c.Body)})
}
