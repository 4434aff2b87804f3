package fakegithub

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

type createRefVariables struct {
	Ref struct{ RepositoryID, Name, Oid string }
}

func (c *call) createRefMutation(in createRefVariables) (object, *GraphQLError) {
	if refusal := c.useRepoNode(in.Ref.RepositoryID, ContentsWrite); refusal != nil {
		return nil, refusal
	}
	if made := c.addRef(in.Ref.Name, in.Ref.Oid); made.status != http.StatusCreated {
		return nil, &GraphQLError{"UNPROCESSABLE", made.json.(object)["message"].(string)}
	}
	return object{"ref": object{"name": strings.TrimPrefix(in.Ref.Name, branchPrefix)}}, nil
}

// CommitInput is the input of createCommitOnBranch.
type CommitInput struct {
	Branch          struct{ RepositoryNameWithOwner, BranchName string }
	ExpectedHeadOid string
	Message         struct{ Headline, Body string }
	FileChanges     struct {
		Additions []struct {
			Path     string
			Contents []byte
		}
		Deletions []struct{ Path string }
	}
}

// FullMessage is the message that the commit gets.
func (in CommitInput) FullMessage() string {
	if in.Message.Body == "" {
		return in.Message.Headline
	}
	return in.Message.Headline + "\n\n" + in.Message.Body
}

// createCommitOnBranch signs the commit, and gives every file that it writes mode 100644.
func (c *call) createCommitOnBranch(vars struct{ Input CommitInput }) (object, *GraphQLError) {
	in := vars.Input
	owner, name, _ := strings.Cut(in.Branch.RepositoryNameWithOwner, "/")
	if refusal := c.useRepoNamed(owner, name, ContentsWrite); refusal != nil {
		return nil, refusal
	}
	ref, tip := branchPrefix+in.Branch.BranchName, c.repo.tip(in.Branch.BranchName)
	switch {
	case tip == nil:
		return nil, unresolved("a Ref named '" + ref + "'")
	case tip.SHA != in.ExpectedHeadOid:
		return nil, &GraphQLError{"STALE_DATA", fmt.Sprintf("Expected branch to point to %q but it did not.", in.ExpectedHeadOid)}
	case strings.TrimSpace(in.Message.Headline) == "":
		return nil, &GraphQLError{"UNPROCESSABLE", "The headline is empty."}
	}
	tree, err := in.apply(c.repo.store, tip.Tree)
	if err != nil {
		return nil, &GraphQLError{"UNPROCESSABLE", err.Error()}
	}
	author := c.signature(c.opts.Login)
	commit := c.repo.store.PutCommit(git.Commit{
		Tree: tree, Parents: []*git.Commit{tip}, Message: in.FullMessage(), Signed: true,
		Author: author, Committer: git.Signature{Name: "GitHub", Email: "noreply@github.com", When: author.When},
	})
	if reason := c.repo.refusal(ref, commit); reason != "" {
		return nil, &GraphQLError{"UNPROCESSABLE", reason}
	}
	c.repo.setRef(ref, commit.SHA, c.opts.Login)
	return object{"commit": object{"oid": commit.SHA}}, nil
}

// apply stores the tree that the changes make of base.
func (in CommitInput) apply(store *git.Store, base string) (string, error) {
	files, named := store.Snapshot(base), map[string]bool{}
	for _, file := range in.FileChanges.Deletions {
		if named[file.Path] = true; !files.Remove(file.Path) {
			return "", fmt.Errorf("%s does not exist, so it cannot be deleted", file.Path)
		}
	}
	for _, file := range in.FileChanges.Additions {
		if named[file.Path] || !git.ValidPath(file.Path) {
			return "", fmt.Errorf("%s is not a valid path, or is given twice", file.Path)
		}
		named[file.Path], files[file.Path] = true, git.Entry{Mode: git.Regular, SHA: store.PutBlob(string(file.Contents))}
	}
	return store.PutTree(files)
}
