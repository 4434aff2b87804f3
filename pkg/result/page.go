package result

// Page is one result's worth of a read.
type Page struct {
	Items []Item `json:"items"`
	// Partial says what is missing that no cursor leads to, such as a diff that GitHub omits or paths under deny_read.
	Partial []string `json:"partial,omitempty"`
	// Cleaned says how many credentials were redacted and hidden characters removed.
	Cleaned []string `json:"cleaned,omitempty"`
	// Notice says which labels the read has set, and what follows from them.
	Notice string `json:"notice,omitempty"`
}

// Kind is the JSON name of the field of an Item that has its value.
type Kind string

// The kinds of item.
const (
	KindRepo          Kind = "repo"
	KindLabel         Kind = "label"
	KindBranch        Kind = "branch"
	KindIssue         Kind = "issue"
	KindPull          Kind = "pull"
	KindComment       Kind = "comment"
	KindReview        Kind = "review"
	KindThread        Kind = "thread"
	KindReviewComment Kind = "review_comment"
	KindFiles         Kind = "files"
	KindDiff          Kind = "diff"
	KindCommit        Kind = "commit"
	KindFile          Kind = "file"
	KindFolder        Kind = "folder"
	KindCodeHit       Kind = "code_hit"
	KindStatus        Kind = "status"
	KindCheck         Kind = "check"
	KindReason        Kind = "reason"
	KindRun           Kind = "run"
	KindJob           Kind = "job"
	KindLog           Kind = "log"
)

// Item has the one value that its kind names, unless it is withheld.
type Item struct {
	Kind Kind `json:"kind"`
	// Withheld says that an outsider could have written the item. It keeps its place in the list.
	Withheld bool `json:"withheld,omitempty"`
	// Number is that of a withheld issue or pull request.
	Number int `json:"number,omitempty"`

	Repo          *Repo          `json:"repo,omitempty"`
	Label         *Label         `json:"label,omitempty"`
	Branch        *Branch        `json:"branch,omitempty"`
	Issue         *Issue         `json:"issue,omitempty"`
	Pull          *Pull          `json:"pull,omitempty"`
	Comment       *Comment       `json:"comment,omitempty"`
	Review        *Review        `json:"review,omitempty"`
	Thread        *Thread        `json:"thread,omitempty"`
	ReviewComment *ReviewComment `json:"review_comment,omitempty"`
	Files         *Files         `json:"files,omitempty"`
	Diff          *Diff          `json:"diff,omitempty"`
	Commit        *Commit        `json:"commit,omitempty"`
	File          *File          `json:"file,omitempty"`
	Folder        *Folder        `json:"folder,omitempty"`
	CodeHit       *CodeHit       `json:"code_hit,omitempty"`
	Status        *Status        `json:"status,omitempty"`
	Check         *Check         `json:"check,omitempty"`
	Reason        *Reason        `json:"reason,omitempty"`
	Run           *Run           `json:"run,omitempty"`
	Job           *Job           `json:"job,omitempty"`
	Log           *Log           `json:"log,omitempty"`
}
