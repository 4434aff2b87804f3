package github

import (
	"net/url"
	"slices"
	"strings"
)

// question is a read. Its path is below the repository.
type question struct {
	path  string
	query url.Values
}

// made reports whether a failed read denies something that the writes made.
func (ws ownWrites) made(q question, err error) bool {
	missing := answered(err, NotFound)
	parts := append(strings.Split(q.path, "/"), "")
	return slices.ContainsFunc(ws, func(w *ownWrite) bool {
		to, _ := w.moved()
		switch branch := w.Branch.String(); {
		case !to.IsZero() && w.Kind != ProbeBranch && strings.Contains(q.path+" "+q.query.Get("sha"), to.String()):
			return missing || answered(err, Rejected) // some routes give 422 for an unknown commit
		case !missing:
			return false
		case branch != "" && (q.path == "branches/"+url.PathEscape(branch) || q.path == "git/ref/heads/"+escapeRef(branch)):
			return ws.movedOff(branch, "")
		case parts[0] != "issues" && (parts[0] != "pulls" || w.Kind == ProbeIssue):
			return false
		}
		return w.opened(parts[1]) || parts[1] == "comments" && parts[2] == itoa(w.landed.ID)
	})
}

// outdate reports whether a reply shows the state before one of the writes.
func (ws ownWrites) outdate(q question, reply any) bool {
	switch reply := reply.(type) {
	case *branchReply:
		return ws.movedOff(reply.Name, reply.head())
	case *refReply:
		return ws.outdateRef(*reply)
	case *Issue:
		return ws.outdateIssue(reply)
	case *Pull:
		return ws.outdatePull(reply) || ws.showsFormerHead(reply)
	case *pullDetail:
		return ws.outdate(q, &reply.Pull)
	case *Comment:
		return ws.outdateComment(reply)
	case *Run:
		return ws.outdateRun(reply)
	case *runsReply:
		return slices.ContainsFunc(withoutNulls(reply.WorkflowRuns), ws.outdateRun)
	}
	return ws.outdateList(q, reply)
}

func (ws ownWrites) outdateRef(ref refReply) bool {
	branch, isBranch := strings.CutPrefix(ref.Ref, "refs/heads/")
	return isBranch && ws.movedOff(branch, ref.Object.SHA)
}

func (ws ownWrites) outdateIssue(issue *Issue) bool {
	return ws.outdateThread(&issue.Thread)
}

func (ws ownWrites) outdatePull(pull *Pull) bool {
	return ws.outdateThread(&pull.Thread) || ws.outdateReview(pull)
}

func (ws ownWrites) outdateThread(thread *Thread) bool {
	number, wanted := thread.Number, map[string]bool{}
	for _, w := range slices.Backward(ws) { // so that the last write of a label decides
		if w.Kind == ProbeLabels && w.Number == number {
			for i, label := range slices.Concat(w.Add, w.Remove) {
				wanted[strings.ToLower(label)] = i < len(w.Add)
			}
		}
	}
	for label, want := range wanted {
		if has := len(LabelsLacking(thread.Labels, []string{label})) == 0; has != want {
			return true
		}
	}
	return thread.State == "open" && ws.closed(number) || thread.State == "closed" && ws.reopened(number) || ws.outdateText(thread)
}

// closedByBranch reports whether a later write deleted the head or base of the pull request that opening made.
func (ws ownWrites) closedByBranch(opening *ownWrite) bool {
	return opening.Kind == ProbePull && slices.ContainsFunc(ws[:slices.Index(ws, opening)], func(w *ownWrite) bool {
		return w.Kind == ProbeDeleted && (w.Branch == opening.Branch || w.Branch == opening.Base)
	})
}

// outdateComment looks only at rewrites: a new comment had no earlier text, so any other is a person's edit.
func (ws ownWrites) outdateComment(comment *Comment) bool {
	last := slices.IndexFunc(ws, func(w *ownWrite) bool { return w.Kind == ProbeComment && w.ID != 0 && w.ID == comment.ID })
	return last >= 0 && ws[last].Exact != exactDigest(comment.Body)
}

func (ws ownWrites) outdateRun(run *Run) bool {
	return slices.ContainsFunc(ws, func(w *ownWrite) bool {
		return w.Kind == ProbeRerun && w.ID == run.ID && run.RunAttempt <= w.Number
	})
}
