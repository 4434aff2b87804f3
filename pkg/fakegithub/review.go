package fakegithub

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

// ReviewState is a review's verdict.
type ReviewState string

// The states of a review.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Commented        ReviewState = "COMMENTED"
	Dismissed        ReviewState = "DISMISSED"
	Pending          ReviewState = "PENDING"
)

func (s ReviewState) lower() string { return strings.ToLower(string(s)) }

// Review is a review of a pull request.
type Review struct {
	Author, Body string
	State        ReviewState // [Commented] by default
	Commit       string      // the id of the commit reviewed; by default the current head

	// The rest is set by the server.
	ID        int64
	Submitted time.Time
}

// ReviewComment is a comment on a line of a pull request's diff.
type ReviewComment struct {
	Author, Body string
	// Path and Line must be in the diff. Line counts in the new file, or in
	// the old one if Side is "LEFT".
	Path string
	Line int
	Side string
	// StartLine, if set, makes it a comment on the lines from there to Line, within one hunk.
	StartLine int
	// ReplyTo, if set, is the id of the comment answered, and takes the place of Path and Line.
	ReplyTo int64

	// The rest is set by the server.
	ID, ReviewID int64
}

type reviewComment struct {
	ReviewComment
	at      git.PatchLine
	commit  *git.Commit
	created time.Time
	// resolved counts on a thread's first comment.
	resolved bool
}

// AddReview reviews pull request n, and returns the review's id.
func (r *Repo) AddReview(n int, in Review) int64 {
	defer r.s.lock()()
	return r.mustPull(n).addReview(in).ID
}

// Reviews lists the reviews of pull request n, oldest first.
func (r *Repo) Reviews(n int) []Review {
	defer r.s.lock()()
	return each(r.mustPull(n).pull.reviews, value)
}

// DismissReview rewrites the state of a review of pull request n to [Dismissed].
func (r *Repo) DismissReview(n int, id int64) {
	defer r.s.lock()()
	review := find(r.mustPull(n).pull.reviews, func(review *Review) bool { return review.ID == id })
	must(review != nil, "%s#%d has no review %d", r.fullName(), n, id)
	review.State = Dismissed
}

// RepointReviews makes every review of pull request n claim to be of its
// current head, as GitHub sometimes does after a force-push.
func (r *Repo) RepointReviews(n int) {
	defer r.s.lock()()
	p := r.mustPull(n).pull
	for _, review := range p.reviews {
		review.Commit = p.headCommit.SHA
	}
}

// AddReviewComment comments on the diff of pull request n, and returns the
// comment's id. As on GitHub, the comment comes with an empty review.
func (r *Repo) AddReviewComment(n int, in ReviewComment) int64 {
	defer r.s.lock()()
	i := r.mustPull(n)
	comment, err := i.place(in, 0, i.pull.headCommit)
	must(err == nil, "review comment on %s#%d: %v", r.fullName(), n, err)
	i.addReview(Review{Author: in.Author}, comment)
	return comment.ID
}

// ReviewComments lists the comments on the diff of pull request n, oldest first.
func (r *Repo) ReviewComments(n int) []ReviewComment {
	defer r.s.lock()()
	return each(r.mustPull(n).pull.comments, func(c *reviewComment) ReviewComment { return c.ReviewComment })
}

func (i *issue) addReview(review Review, comments ...*reviewComment) *Review {
	s, p := i.repo.s, i.pull
	review.ID, review.Author, review.Submitted = s.newID(), i.repo.author(review.Author), time.Time{}
	review.State, review.Commit = cmp.Or(review.State, Commented), cmp.Or(review.Commit, p.headCommit.SHA)
	if review.State != Pending {
		review.Submitted = s.now()
		p.reviewers = filter(p.reviewers, func(login string) bool { return !strings.EqualFold(login, review.Author) })
		i.record(event{kind: "reviewed", actor: review.Author, review: &review})
	}
	for _, c := range comments {
		c.ID, c.ReviewID, c.Author, c.created = s.newID(), review.ID, review.Author, s.now()
	}
	p.reviews, p.comments = append(p.reviews, &review), append(p.comments, comments...)
	return &review
}

func (i *issue) findReviewComment(id int64) *reviewComment {
	return find(i.pull.comments, func(c *reviewComment) bool { return c.ID == id })
}

// place finds where a comment goes in the diff at commit: beside the one it
// answers, at a position in the patch if that is not 0, or on its line.
func (i *issue) place(in ReviewComment, position int, commit *git.Commit) (*reviewComment, error) {
	if in.ReplyTo != 0 {
		parent := i.findReviewComment(in.ReplyTo)
		if parent == nil {
			return nil, errors.New("parent comment not found")
		}
		answer := *parent
		answer.Body, answer.ReplyTo = in.Body, cmp.Or(parent.ReplyTo, parent.ID) // threads are flat
		return &answer, nil
	}
	changes := i.changesAt(commit)
	file := slices.IndexFunc(changes, func(c git.Change) bool { return c.Path() == in.Path })
	if file < 0 {
		return nil, errors.New("path could not be resolved")
	}
	var startHunk string
	for _, line := range changes[file].Lines() {
		side, number := "RIGHT", line.New
		if in.Side == "LEFT" || (position != 0 && line.New == 0) {
			side, number = "LEFT", line.Old
		}
		if position == line.Position || (position == 0 && number != 0 && number == in.Line) {
			if in.StartLine != 0 && (startHunk == "" || !strings.HasPrefix(line.Hunk, startHunk)) {
				return nil, errors.New("start_line must precede the line, in the same hunk")
			}
			in.Side, in.Line = side, number
			return &reviewComment{ReviewComment: in, at: line, commit: commit}, nil
		}
		if number != 0 && number == in.StartLine {
			startHunk = line.Hunk
		}
	}
	return nil, errors.New("line could not be resolved")
}
