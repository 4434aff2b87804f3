package fakegithub

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

func (r *Repo) objectURL(kind, sha string) string { return r.url() + "/git/" + kind + "s/" + sha }

func (r *Repo) objectJSON(kind, sha string) object {
	return object{"type": kind, "sha": sha, "url": r.objectURL(kind, sha)}
}

// wrappedBase64 breaks lines as GitHub does.
func wrappedBase64(content string) string {
	const bytesPerLine = 45
	var out []byte
	for line := range slices.Chunk([]byte(content), bytesPerLine) {
		out = append(base64.StdEncoding.AppendEncode(out, line), '\n')
	}
	return string(out)
}

const rawMediaType = "application/vnd.github.raw"

func (c *call) getBlob() reply {
	sha := c.Params["file_sha"]
	content, exists := c.repo.store.Blobs[sha]
	switch {
	case !objectID.MatchString(sha):
		return unprocessable("The sha parameter must be exactly 40 characters and contain only [0-9a-f].")
	case !exists:
		return notFound()
	case c.accepts(".raw"):
		return raw(rawMediaType, content)
	}
	return ok(object{
		"sha": sha, "node_id": nodeID("B", sha), "url": c.repo.objectURL("blob", sha),
		"size": len(content), "encoding": "base64", "content": wrappedBase64(content),
	})
}

func (c *call) createBlob() reply {
	var in struct {
		Content  *string
		Encoding string
	}
	if !c.decode(&in) {
		return badJSON()
	}
	if in.Content == nil {
		return invalid("Blob", "content", "content is missing")
	}
	content := *in.Content
	switch in.Encoding {
	case "", "utf-8":
	case "base64":
		decoded, err := base64.StdEncoding.DecodeString(content)
		if err != nil {
			return invalid("Blob", "content", "content is not valid Base64")
		}
		content = string(decoded)
	default:
		return invalid("Blob", "encoding", "encoding must be utf-8 or base64")
	}
	sha := c.repo.store.PutBlob(content)
	return created(object{"sha": sha, "url": c.repo.objectURL("blob", sha)})
}

// resolveTree accepts a tree's id, anything that names a commit, or "ref:directory". It returns "" for no tree.
func (r *Repo) resolveTree(name string) string {
	root, dir, _ := strings.Cut(name, ":")
	if _, isTree := r.store.Trees[root]; !isTree {
		commit := r.resolve(root)
		if commit == nil {
			return ""
		}
		root = commit.Tree
	}
	if e := r.store.Lookup(root, dir); e.Mode == git.Directory {
		return e.SHA
	}
	return ""
}

func (r *Repo) treeJSON(sha string, entries []git.Entry, truncated bool) object {
	return object{
		"sha": sha, "url": r.objectURL("tree", sha), "truncated": truncated,
		"tree": each(entries, func(e git.Entry) object {
			o := object{"path": e.Path, "mode": e.Mode, "type": e.Mode.Type(), "sha": e.SHA}
			if e.Mode != git.Submodule {
				o["url"] = r.objectURL(e.Mode.Type(), e.SHA)
			}
			if e.Mode.Type() == "blob" {
				o["size"] = len(r.store.Blobs[e.SHA])
			}
			return o
		}),
	}
}

func (c *call) getTree() reply {
	sha := c.repo.resolveTree(c.Params["tree_sha"])
	if sha == "" || sha == git.EmptyTree {
		return notFound()
	}
	if !c.Query.Has("recursive") { // any value recurses, even "false"
		return ok(c.repo.treeJSON(sha, c.repo.store.Trees[sha], false))
	}
	all := c.repo.store.Walk(sha)
	return ok(c.repo.treeJSON(sha, atMost(c.opts.TreeLimit, all), len(all) > c.opts.TreeLimit))
}

type treeEntryInput struct {
	Path    string
	Mode    git.Mode
	Type    string
	SHA     json.RawMessage // null, which deletes, differs from absent
	Content *string
}

func (in treeEntryInput) apply(store *git.Store, files git.Snapshot) error {
	switch {
	case !git.ValidPath(in.Path):
		return errors.New("tree.path contains a malformed path component")
	case in.Mode.Type() == "" || (in.Type != "" && in.Type != in.Mode.Type()):
		return errors.New("tree.mode must be valid and agree with tree.type")
	case (in.SHA == nil) == (in.Content == nil):
		return errors.New("exactly one of tree.sha and tree.content must be supplied")
	case string(in.SHA) == "null":
		if !files.Remove(in.Path) {
			return errors.New("GitRPC::BadObjectState")
		}
		return nil
	}
	sha := strings.Trim(string(in.SHA), `"`)
	if in.Content != nil {
		sha = store.PutBlob(*in.Content)
	}
	_, isBlob := store.Blobs[sha]
	_, isTree := store.Trees[sha]
	if valid := map[string]bool{"blob": isBlob, "tree": isTree, "commit": objectID.MatchString(sha)}; !valid[in.Mode.Type()] {
		return fmt.Errorf("tree.sha %s is not a valid %s", sha, in.Mode.Type())
	}
	files.Remove(in.Path)
	if in.Mode != git.Directory {
		files[in.Path] = git.Entry{Mode: in.Mode, SHA: sha}
		return nil
	}
	for name, e := range store.Snapshot(sha) {
		files[in.Path+"/"+name] = e
	}
	return nil
}

func (c *call) createTree() reply {
	var in struct {
		Base string `json:"base_tree"`
		Tree []treeEntryInput
	}
	if !c.decode(&in) {
		return badJSON()
	}
	store, base := c.repo.store, c.repo.resolveTree(cmp.Or(in.Base, git.EmptyTree))
	if base == "" {
		return unprocessable("base_tree is not a valid tree oid")
	}
	if len(in.Tree) == 0 {
		return unprocessable("Invalid tree info")
	}
	files := store.Snapshot(base)
	for _, entry := range in.Tree {
		if err := entry.apply(store, files); err != nil {
			return unprocessable(err.Error())
		}
	}
	sha, err := store.PutTree(files)
	if err != nil {
		return unprocessable("GitRPC::BadObjectState")
	}
	return created(c.repo.treeJSON(sha, store.Trees[sha], false))
}

func signatureJSON(s git.Signature) object {
	return object{"name": s.Name, "email": s.Email, "date": s.When.UTC()}
}

func (r *Repo) gitCommitJSON(c *git.Commit) object {
	link := func(c *git.Commit) object {
		return object{"sha": c.SHA, "url": r.objectURL("commit", c.SHA), "html_url": r.htmlURL() + "/commit/" + c.SHA}
	}
	return merged(link(c), object{
		"node_id": nodeID("C", c.SHA), "message": messageOf(c), "parents": each(c.Parents, link),
		"author": signatureJSON(c.Author), "committer": signatureJSON(c.Committer),
		"tree":         object{"sha": c.Tree, "url": r.objectURL("tree", c.Tree)},
		"verification": verificationJSON(c),
	})
}

func verificationJSON(c *git.Commit) object {
	if c.Signed {
		return object{"verified": true, "reason": "valid", "signature": "a signature", "payload": "tree " + c.Tree, "verified_at": c.Committer.When.UTC()}
	}
	return object{"verified": false, "reason": "unsigned", "signature": nil, "payload": nil, "verified_at": nil}
}

func (c *call) getGitCommit() reply {
	commit := c.repo.store.Commits[c.Params["commit_sha"]]
	if commit == nil {
		return notFound()
	}
	return ok(c.repo.gitCommitJSON(commit))
}

type signatureInput struct {
	Name, Email string
	Date        time.Time
}

func (in signatureInput) or(fallback git.Signature) git.Signature {
	return git.Signature{
		Name: cmp.Or(in.Name, fallback.Name), Email: cmp.Or(in.Email, fallback.Email), When: cmp.Or(in.Date, fallback.When),
	}
}

func (c *call) createCommit() reply {
	var in struct {
		Message, Tree     string
		Parents           []string
		Author, Committer signatureInput
	}
	if !c.decode(&in) {
		return badJSON()
	}
	store := c.repo.store
	_, isTree := store.Trees[in.Tree]
	parents := each(in.Parents, func(sha string) *git.Commit { return store.Commits[sha] })
	switch {
	case in.Message == "":
		return invalid("Commit", "message", "message is missing")
	case !isTree:
		return unprocessable("Tree SHA does not exist")
	case slices.Contains(parents, nil):
		return unprocessable("Parent SHA does not exist or is not a commit object")
	}
	author := in.Author.or(c.signature(c.opts.Login))
	return created(c.repo.gitCommitJSON(store.PutCommit(git.Commit{
		Tree: in.Tree, Parents: parents, Message: in.Message, Author: author, Committer: in.Committer.or(author),
		Signed: c.opts.InstallationToken && in.Author == signatureInput{} && in.Committer == signatureInput{},
	})))
}

func (c *call) getTag() reply {
	tag := c.repo.store.Tags[c.Params["tag_sha"]]
	if tag == nil {
		return notFound()
	}
	return ok(object{
		"sha": tag.SHA, "node_id": nodeID("TA", tag.SHA), "url": c.repo.objectURL("tag", tag.SHA),
		"tag": tag.Name, "message": tag.Message, "tagger": signatureJSON(tag.Tagger),
		"object": c.repo.objectJSON("commit", tag.Target.SHA),
	})
}
