package result

import "time"

// Repo is a repository.
type Repo struct {
	// Name is OWNER/NAME.
	Name        string `json:"name"`
	Description string `json:"description" text:"line"`
	// Visibility is public, private or internal.
	Visibility    string `json:"visibility"`
	DefaultBranch string `json:"default_branch" text:"line"`
	URL           string `json:"url"`
	Archived      bool   `json:"archived,omitempty"`
	Fork          bool   `json:"fork,omitempty"`
}

// Label is a label of issues and pull requests.
type Label struct {
	NodeID      string `json:"node_id"`
	Name        string `json:"name" text:"line"`
	Description string `json:"description" text:"line"`
	Color       string `json:"color"`
}

// Branch is a branch and its head.
type Branch struct {
	Name string `json:"name" text:"line"`
	SHA  string `json:"sha"`
}

// Change is what a pull request does to one file.
type Change struct {
	Path string `json:"path" text:"line"`
	// OldPath is empty unless the file was renamed or copied.
	OldPath string `json:"old_path,omitempty" text:"line"`
	// Status is added, removed, modified, renamed, copied or changed.
	Status    string `json:"status"`
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
}

// Files is what the owner of a pull request's head has named.
type Files struct {
	// HeadRepo and HeadRef are set only for a fork. The former is OWNER/NAME, or empty if the fork was deleted.
	HeadRepo string   `json:"head_repo" text:"line"`
	HeadRef  string   `json:"head_ref" text:"line"`
	Changes  []Change `json:"changes"`
}

// Diff is one file of a pull request's diff.
type Diff struct {
	Change
	// Patch starts with "diff --git". The patches, joined, are what git apply takes.
	Patch string `json:"patch" text:"patch"`
	// Partial says that Patch lacks some or all of the hunks.
	Partial bool `json:"partial,omitempty"`
}

// Commit is a commit in a history or in a pull request.
type Commit struct {
	SHA         string    `json:"sha"`
	Message     string    `json:"message" text:"plain"`
	AuthorName  string    `json:"author_name" text:"line"`
	AuthorEmail string    `json:"author_email" text:"line"`
	AuthoredAt  time.Time `json:"authored_at"`
	CommittedAt time.Time `json:"committed_at"`
	// Author is the account that GitHub matched to the address, if any.
	Author  User     `json:"author"`
	Parents []string `json:"parents,omitempty"`
	URL     string   `json:"url"`
}

// File is a file at the commit that the CallResult names.
type File struct {
	Path string `json:"path"`
	// SHA and Size are those of the blob. SHA is empty if any of it is left out, since it would confirm a guess at a credential.
	SHA  string `json:"sha"`
	Size int    `json:"size"`
	// Content has the lines that were asked for. It is empty if the file is Binary.
	Content string `json:"content" text:"code"`
	Binary  bool   `json:"binary,omitempty"`
}

// Folder is a folder at the commit that the CallResult names.
type Folder struct {
	// Path is empty for the root.
	Path    string  `json:"path"`
	Entries []Entry `json:"entries"`
}

// Entry is a name in a folder. It has no id, for the reason given at File.
type Entry struct {
	Name string `json:"name" text:"line"`
	// Type is file, dir, symlink or submodule.
	Type string `json:"type"`
	Size int    `json:"size"`
}

// CodeHit is a file on the default branch that a search found.
type CodeHit struct {
	Path string `json:"path" text:"line"`
	// Lines has the few that match best, each as "NUMBER: TEXT\n", with long ones shortened.
	Lines string `json:"lines" text:"code"`
}
