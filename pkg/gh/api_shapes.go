package gh

import (
	"encoding/base64"
	"maps"
	"path"
	"strings"

	"github.com/repoward/repoward/pkg/result"
)

// GitHub's REST JSON, as far as the tools read it.

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func extended(base, more object) object {
	maps.Copy(base, more)
	return base
}

func restUser(u result.User) object { return object{"login": u.Login, "type": accountType(u)} }

func restLabel(l result.Label) object {
	return object{"node_id": l.NodeID, "name": l.Name, "description": l.Description, "color": l.Color}
}

func restLabelItem(item result.Item) object { return restLabel(orZero(item.Label)) }

func restRepo(item result.Item) object {
	r := orZero(item.Repo)
	owner, name, _ := strings.Cut(r.Name, "/")
	return object{
		"name": name, "full_name": r.Name, "owner": object{"login": owner}, "description": orNull(r.Description), "html_url": r.URL,
		"private": r.Visibility != "public", "visibility": r.Visibility, "default_branch": r.DefaultBranch, "archived": r.Archived, "fork": r.Fork,
	}
}

func restBranch(item result.Item) object {
	b := orZero(item.Branch)
	return object{"name": b.Name, "commit": object{"sha": b.SHA}}
}

func restPost(p result.Post) object {
	return object{
		"id": p.ID, "node_id": p.NodeID, "user": restUser(p.Author), "author_association": strings.ToUpper(p.Association),
		"body": p.Body, "html_url": p.URL, "created_at": stamp(p.CreatedAt), "updated_at": stamp(p.UpdatedAt),
	}
}

func restComment(item result.Item) object { return restPost(orZero(item.Comment).Post) }

func restTopic(t result.Topic) object {
	shape := extended(restPost(t.Post), object{
		"number": t.Number, "title": t.Title, "state": strings.Replace(t.State, "merged", "closed", 1), "locked": t.Locked,
		"labels": each(t.Labels, restLabel), "assignees": each(t.Assignees, restUser), "closed_at": stamp(t.ClosedAt), "milestone": nil,
	})
	if m := t.Milestone; m != nil {
		shape["milestone"] = object{"number": m.Number, "title": m.Title, "description": m.Description, "due_on": stamp(m.DueOn)}
	}
	return shape
}

func restIssue(item result.Item) object {
	i := issueOf(item)
	shape := extended(restTopic(i.Topic), object{"state_reason": orNull(i.StateReason), "comments": i.Comments})
	if i.IsPull {
		shape["pull_request"] = object{"html_url": i.URL}
	}
	return shape
}

func (r *request) restPull(item result.Item) object {
	p, own := pullOf(item), object{"full_name": r.repo.String()}
	head := object{"ref": p.HeadRef, "sha": p.HeadSHA, "repo": own}
	if p.FromFork {
		r.say("The names of a fork and its branch are its owner's text, and are left out. See `gh pr view N --json headRefName,headRepository`.")
	}
	if p.FromFork || item.Withheld {
		head = marked(object{"ref": "", "sha": p.HeadSHA, "repo": nil}, true)
	}
	shape := extended(restTopic(p.Topic), object{
		"draft": p.Draft, "head": head, "base": object{"ref": p.BaseRef, "sha": p.BaseSHA, "repo": own},
		"merged": p.State == "merged", "merged_at": stamp(p.MergedAt), "merge_commit_sha": orNull(p.MergeCommit),
		"requested_reviewers": each(p.Reviewers, restUser), "requested_teams": each(p.Teams, func(slug string) object { return object{"slug": slug} }),
	})
	if d := p.Details; d != nil {
		extended(shape, object{
			"mergeable": d.Mergeable, "mergeable_state": d.MergeState, "merged_by": nil,
			"additions": d.Additions, "deletions": d.Deletions, "changed_files": d.ChangedFiles, "commits": d.Commits, "comments": d.Comments,
		})
		if d.MergedBy != nil {
			shape["merged_by"] = restUser(*d.MergedBy)
		}
	}
	return shape
}

func restFile(item result.Item) object {
	d := orZero(item.Diff)
	shape := object{"filename": d.Path, "status": d.Status, "additions": d.Additions, "deletions": d.Deletions, "changes": d.Additions + d.Deletions}
	if _, hunks, found := strings.Cut(d.Patch, "\n@@"); found {
		shape["patch"] = "@@" + strings.TrimSuffix(hunks, "\n")
	}
	if d.OldPath != "" {
		shape["previous_filename"] = d.OldPath
	}
	return shape
}

func restCommit(item result.Item) object {
	c := orZero(item.Commit)
	return object{
		"sha": c.SHA, "html_url": c.URL, "author": restUser(c.Author), "parents": each(c.Parents, func(sha string) object { return object{"sha": sha} }),
		"commit": object{
			"message": c.Message, "committer": object{"date": stamp(c.CommittedAt)},
			"author": object{"name": c.AuthorName, "email": c.AuthorEmail, "date": stamp(c.AuthoredAt)},
		},
	}
}

func restReview(item result.Item) object {
	r := orZero(item.Review)
	shape := extended(restPost(r.Post), object{"state": strings.ToUpper(r.State), "commit_id": r.Commit, "submitted_at": stamp(r.CreatedAt)})
	delete(shape, "created_at")
	delete(shape, "updated_at")
	return shape
}

func restReviewComment(in result.Thread, item result.Item) object {
	c := orZero(item.ReviewComment)
	shape := extended(restPost(c.Post), object{
		"path": in.Path, "diff_hunk": in.Hunk, "pull_request_review_id": c.Review, "original_commit_id": c.OriginalCommit,
		"side": strings.ToUpper(c.Side), "line": orNull(c.Line), "start_line": orNull(c.StartLine), "original_line": orNull(c.OriginalLine),
		"resolved": in.Resolved, // ours: GitHub has it only in GraphQL
	})
	if c.Thread != c.ID {
		shape["in_reply_to_id"] = c.Thread
	}
	return shape
}

func restProgress(name string, p result.Progress) object {
	return object{"name": name, "status": p.Status, "conclusion": orNull(p.Conclusion), "started_at": stamp(p.StartedAt), "completed_at": stamp(p.CompletedAt)}
}

func restCheckRun(item result.Item) object {
	c := orZero(item.Check)
	status, conclusion := progressOf(c)
	return extended(restProgress(c.Name, result.Progress{Status: status, Conclusion: conclusion, StartedAt: c.StartedAt, CompletedAt: c.CompletedAt}),
		object{"id": orNull(c.JobID), "html_url": c.Link, "details_url": c.Link})
}

func restStatus(item result.Item) object {
	c := orZero(item.Check)
	return object{"context": c.Name, "state": c.State, "target_url": c.Link}
}

func restRun(item result.Item) object {
	r := orZero(item.Run)
	return object{
		"id": r.ID, "name": r.Workflow, "display_title": r.Title, "workflow_id": r.WorkflowID, "run_number": r.Number, "run_attempt": r.Attempt,
		"event": r.Event, "head_branch": r.Branch, "head_sha": r.SHA, "status": r.Status, "conclusion": orNull(r.Conclusion), "html_url": r.URL,
		"created_at": stamp(r.CreatedAt), "updated_at": stamp(r.UpdatedAt), "run_started_at": stamp(r.StartedAt),
	}
}

func restJob(item result.Item) object {
	j := orZero(item.Job)
	return extended(restProgress(j.Name, j.Progress), object{"id": j.ID, "html_url": j.URL, "steps": each(j.Steps, func(step result.Step) object {
		return extended(restProgress(step.Name, step.Progress), object{"number": step.Number})
	})})
}

func restContent(f result.File) object {
	return object{
		"type": "file", "name": path.Base(f.Path), "path": f.Path, "sha": f.SHA, "size": f.Size,
		"encoding": "base64", "content": base64.StdEncoding.EncodeToString([]byte(f.Content)),
	}
}

func restFolder(f result.Folder) []object {
	return each(f.Entries, func(e result.Entry) object {
		return object{"type": e.Type, "name": e.Name, "path": path.Join(f.Path, e.Name), "size": e.Size}
	})
}

func (r *request) restCodeHit(item result.Item) object {
	hit := codeHit{orZero(item.CodeHit), r.repo}
	return object{"name": path.Base(hit.Path), "path": hit.Path, "html_url": hit.url(), "repository": object{"full_name": r.repo.String()}}
}
