package tools

import (
	"time"

	"github.com/repoward/repoward/pkg/github"
	"github.com/repoward/repoward/pkg/result"
)

// GitHub's replies as data. A value may hold only text that its item's origin covers. It is
// cleaned in place, so it shares no slice or pointer with a reply, which other calls use too.

// wordOrNone is word for a field that may be null.
func wordOrNone(s string) string {
	if s == "" {
		return ""
	}
	return word(s)
}

func valuesOf[From, To any](list []From, value func(From) To) (values []To) {
	for _, entry := range list {
		values = append(values, value(entry))
	}
	return values
}

func userValue(user github.User) result.User {
	if user.SafeLogin() != user.Login {
		return result.User{}
	}
	return result.User{Login: user.Login, IsBot: user.Type == "Bot"}
}

func labelValue(label github.Label) result.Label {
	return result.Label{NodeID: label.NodeID, Name: label.Name, Description: label.Description, Color: label.Color}
}

func repoValue(info github.Info) *result.Repo {
	return &result.Repo{
		Name: info.FullName, Description: info.Description, Visibility: info.Visibility, DefaultBranch: info.DefaultBranch.String(),
		URL: info.URL, Archived: info.Archived, Fork: info.Fork,
	}
}

func postValue(id int64, post github.Post, created, updated time.Time) result.Post {
	return result.Post{
		ID: id, NodeID: post.NodeID, Author: userValue(post.User), Association: wordOrNone(post.AuthorAssociation),
		Body: post.Body, URL: post.HTMLURL, CreatedAt: created, UpdatedAt: updated,
	}
}

// topicValue leaves out the body, which a list does not show.
func topicValue(thread *github.Thread, merged bool) result.Topic {
	topic := result.Topic{
		Post: postValue(thread.ID, thread.Post, thread.CreatedAt, thread.UpdatedAt), Number: thread.Number, Title: thread.Title, State: word(thread.State),
		Locked: thread.Locked, Labels: valuesOf(thread.Labels, labelValue), Assignees: valuesOf(thread.Assignees, userValue), ClosedAt: thread.ClosedAt,
	}
	if topic.Body = ""; merged {
		topic.State = "merged"
	}
	if m := thread.Milestone; m != nil {
		topic.Milestone = &result.Milestone{Number: m.Number, Title: m.Title, Description: m.Description, DueOn: m.DueOn}
	}
	return topic
}

func issueValue(issue *github.Issue) *result.Issue {
	merged := issue.IsPullRequest() && !issue.PullRequest.MergedAt.IsZero()
	return &result.Issue{Topic: topicValue(&issue.Thread, merged), StateReason: wordOrNone(issue.StateReason), Comments: issue.Comments, IsPull: issue.IsPullRequest()}
}

func pullValue(pull *github.Pull, hasDetails bool) *result.Pull {
	value := &result.Pull{
		Topic: topicValue(&pull.Thread, !pull.MergedAt.IsZero()), Draft: pull.Draft, FromFork: pull.IsFromFork(),
		HeadSHA: pull.Head.SHA, BaseRef: pull.Base.Ref, BaseSHA: pull.Base.SHA, MergedAt: pull.MergedAt,
		Reviewers: valuesOf(pull.RequestedReviewers, userValue), Teams: valuesOf(pull.RequestedTeams, func(team github.Team) string { return team.Slug }),
	}
	if !value.FromFork {
		value.HeadRef = pull.Head.Ref
	}
	if !pull.MergedAt.IsZero() { // until then it is a trial merge
		value.MergeCommit = pull.MergeCommitSHA
	}
	if hasDetails {
		value.Details = &result.PullDetails{
			MergeState: word(pull.MergeableState), Additions: pull.Additions, Deletions: pull.Deletions,
			ChangedFiles: pull.ChangedFiles, Commits: pull.Commits, Comments: pull.Comments,
		}
		if pull.Mergeable != nil {
			value.Details.Mergeable = new(*pull.Mergeable)
		}
		if pull.MergedBy.Login != "" {
			value.Details.MergedBy = new(userValue(pull.MergedBy))
		}
	}
	return value
}

func commentValue(c *github.Comment) *result.Comment {
	return &result.Comment{Post: postValue(c.ID, c.Post, c.CreatedAt, c.UpdatedAt)}
}

func reviewValue(v *github.Review) *result.Review {
	return &result.Review{Post: postValue(v.ID, v.Post, v.SubmittedAt, time.Time{}), State: word(v.State), Commit: v.CommitID}
}

func reviewCommentValue(thread int64, c *github.ReviewComment) *result.ReviewComment {
	return &result.ReviewComment{
		Post: commentValue(&c.Comment).Post, Thread: thread, Review: c.PullRequestReviewID, Side: wordOrNone(c.Side),
		StartLine: c.StartLine, Line: c.Line, OriginalLine: c.OriginalLine, OriginalCommit: c.OriginalCommitID,
	}
}

func changeValue(file *github.ChangedFile) result.Change {
	return result.Change{Path: file.Filename, OldPath: file.PreviousFilename, Status: word(file.Status), Additions: file.Additions, Deletions: file.Deletions}
}

func commitValue(entry *github.ListedCommit) *result.Commit {
	commit := entry.Commit
	return &result.Commit{
		SHA: entry.SHA, Message: commit.Message, AuthorName: commit.Author.Name, AuthorEmail: commit.Author.Email,
		AuthoredAt: commit.Author.Date, CommittedAt: commit.Committer.Date, Author: userValue(entry.Author), URL: entry.HTMLURL,
		Parents: valuesOf(entry.Parents, func(parent github.Object) string { return parent.SHA }),
	}
}

func progressValue(p github.Progress) result.Progress {
	return result.Progress{Status: word(p.Status), Conclusion: wordOrNone(p.Conclusion), StartedAt: p.StartedAt, CompletedAt: p.CompletedAt}
}
