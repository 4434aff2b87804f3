package github

import (
	"context"
	"encoding/json"
	"strings"
	"unicode"

	gh "github.com/google/go-github/v66/github"

	"github.com/repoward/repoward/pkg/name"
)

const commitMutation document = `mutation createCommitOnBranch($input: CreateCommitOnBranchInput!) {
	createCommitOnBranch(input: $input) { commit { oid } }
}`

// The second mutation runs even if the first fails because somebody has just made the branch. It then lands only
// if that branch is at the very parent that was judged. So a commit that creates its branch is also judged as one
// to a branch that exists. Opening the pull request has no such condition, and must not be added here.
const branchAndCommitMutation document = `mutation createRefAndCommit($ref: CreateRefInput!, $input: CreateCommitOnBranchInput!) {
	createRef(input: $ref) { ref { name } }
	createCommitOnBranch(input: $input) { commit { oid } }
}`

type fileChanges struct {
	Additions []fileAddition `json:"additions,omitempty"`
	Deletions []fileDeletion `json:"deletions,omitempty"`
}

type fileAddition struct {
	Path     string `json:"path"`
	Contents string `json:"contents"`
}

type fileDeletion struct {
	Path string `json:"path"`
}

// commitMessage splits a message at its first blank line, which GitHub puts back.
func commitMessage(message string) variables {
	_, body, _ := strings.Cut(strings.TrimLeftFunc(message, unicode.IsSpace), "\n\n")
	if body == "" {
		return variables{"headline": message}
	}
	return variables{"headline": strings.TrimSuffix(message, "\n\n"+body), "body": body}
}

// createCommit has GitHub make and sign the commit. Beside an error, created says that it did make a new branch.
func (op PushCommit) createCommit(ctx context.Context, r *Repo, files fileChanges) (sha name.SHA, created bool, err error) {
	doc, vars := commitMutation, variables{"input": variables{
		"branch":          variables{"repositoryNameWithOwner": r.name.String(), "branchName": op.Branch.String()},
		"expectedHeadOid": op.Parent.SHA.String(), "message": commitMessage(op.Message), "fileChanges": files,
	}}
	if op.NewBranch {
		repo, err := r.nodeID(ctx)
		if err != nil {
			return sha, false, err
		}
		doc, vars["ref"] = branchAndCommitMutation, variables{"repositoryId": repo, "name": fullRef(op.Branch), "oid": op.Parent.SHA.String()}
	}
	req := r.graphQLRequest("the commit", doc, vars)
	req.read = func(resp *gh.Response) error {
		var reply struct {
			Data struct {
				CreateRef            struct{ Ref *struct{} }
				CreateCommitOnBranch *struct{ Commit struct{ Oid string } }
			}
			Errors []graphQLError
		}
		err := json.NewDecoder(resp.Body).Decode(&reply)
		if err != nil {
			return err
		}
		created = created || reply.Data.CreateRef.Ref != nil
		made := reply.Data.CreateCommitOnBranch
		if made != nil {
			if sha, err = name.ParseSHA(made.Commit.Oid); err == nil {
				return nil
			}
		}
		return classifyGraphQL(req, resp, reply.Errors, made != nil)
	}
	_, _, err = do[noReply](ctx, r, req)
	return sha, created, err
}
