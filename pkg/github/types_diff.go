package github

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
)

// excerpt is lines of a file, with the names that GitHub gave for it. Only opened.go hands out the text.
type excerpt struct{ path, previousPath, text string }

// ChangedFile is one file of a diff. Repo.Patch returns its hunks.
type ChangedFile struct {
	Filename string `json:"filename"`
	// PreviousFilename is empty unless the file was renamed or copied.
	PreviousFilename string `json:"previous_filename"`
	Status           string `json:"status"`
	Additions        int    `json:"additions"`
	Deletions        int    `json:"deletions"`
	Changes          int    `json:"changes"`
	ContentsURL      string `json:"contents_url"`

	patch excerpt
}

// UnmarshalJSON also fills in the unexported patch.
func (f *ChangedFile) UnmarshalJSON(data []byte) error {
	type fields ChangedFile
	reply := struct {
		*fields
		Patch string `json:"patch"`
	}{fields: (*fields)(f)}
	err := json.Unmarshal(data, &reply)
	f.patch = excerpt{f.Filename, f.PreviousFilename, reply.Patch}
	return err
}

// LacksPatch reports whether GitHub left out the hunks, as it does for a binary, empty or very large file.
func (f *ChangedFile) LacksPatch() bool {
	return f.patch.text == "" && (f.Status != "renamed" || f.Changes > 0)
}

// PatchBytes returns the size of the file's hunks.
func (f *ChangedFile) PatchBytes() int { return len(f.patch.text) }

// hunkRanges captures the first line and the length of a hunk, on the old side and then the new.
var hunkRanges = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// HasLinesOf reports whether one of the file's hunks has all of a comment's lines, as GitHub requires.
func (f *ChangedFile) HasLinesOf(c LineComment) bool {
	return f.Filename == c.Path.String() && slices.ContainsFunc(hunkRanges.FindAllStringSubmatch(f.patch.text, -1), func(header []string) bool {
		side := header[3:]
		if c.Old {
			side = header[1:]
		}
		first, _ := strconv.Atoi(side[0])
		length, _ := strconv.Atoi(cmp.Or(side[1], "1"))
		return first <= cmp.Or(c.StartLine, c.Line) && c.Line < first+length
	})
}

// ReviewComment is a comment on a diff. Repo.DiffHunk returns the lines that it quotes.
type ReviewComment struct {
	Comment
	InReplyTo           int64  `json:"in_reply_to_id"`
	PullRequestReviewID int64  `json:"pull_request_review_id"`
	PullRequestURL      string `json:"pull_request_url"`
	Path                string `json:"path"`
	SubjectType         string `json:"subject_type"`
	StartSide           string `json:"start_side"`
	Side                string `json:"side"`
	// StartLine and Line are counted at the head, and are zero once the comment is outdated.
	StartLine         int    `json:"start_line"`
	Line              int    `json:"line"`
	OriginalCommitID  string `json:"original_commit_id"`
	OriginalStartLine int    `json:"original_start_line"`
	OriginalLine      int    `json:"original_line"`

	hunk excerpt
}

// UnmarshalJSON also fills in the unexported hunk.
func (c *ReviewComment) UnmarshalJSON(data []byte) error {
	type fields ReviewComment
	reply := struct {
		*fields
		Hunk string `json:"diff_hunk"`
	}{fields: (*fields)(c)}
	err := json.Unmarshal(data, &reply)
	c.hunk = excerpt{path: c.Path, text: reply.Hunk}
	return err
}
