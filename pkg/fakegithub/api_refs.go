package fakegithub

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

func (r *Repo) refJSON(name string) object {
	sha, kind := r.refs[name], "commit"
	if r.store.Tags[sha] != nil {
		kind = "tag"
	}
	return object{
		"ref": name, "node_id": nodeID("REF", name), "url": r.url() + "/git/" + escape(name),
		"object": r.objectJSON(kind, sha),
	}
}

func (c *call) getRef() reply {
	name := "refs/" + c.Params["ref"]
	if c.repo.refs[name] == "" {
		return notFound()
	}
	return ok(c.repo.refJSON(name))
}

// listRefs pages only when asked to, as GitHub does.
func (c *call) listRefs() reply {
	names := c.repo.refsUnder("refs/" + c.Params["ref"])
	if c.Query.Has("page") || c.Query.Has("per_page") {
		return list(c, names, c.repo.refJSON)
	}
	return ok(each(names, c.repo.refJSON))
}

func (c *call) createRef() reply {
	var in struct{ Ref, SHA string }
	if !c.decode(&in) {
		return badJSON()
	}
	return c.addRef(in.Ref, in.SHA)
}

func (c *call) addRef(name, sha string) reply {
	parts := strings.SplitN(name, "/", 3)
	nests := func(other string) bool {
		return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
	}
	switch {
	case len(parts) < 3 || parts[0] != "refs":
		return unprocessable("Reference name must start with 'refs/' and have at least two slashes.")
	case !git.ValidRef(name) || objectID.MatchString(parts[2]) || strings.HasPrefix(parts[2], "refs/"):
		return unprocessable(name + " is not a valid ref name.")
	case c.repo.refs[name] != "":
		return unprocessable("Reference already exists")
	case slices.ContainsFunc(c.repo.refsUnder(""), nests):
		return unprocessable("Reference update failed")
	}
	return c.writeRef(name, sha, created)
}

func (c *call) updateRef() reply {
	var in struct {
		SHA   string
		Force bool
	}
	if !c.decode(&in) {
		return badJSON()
	}
	name := "refs/" + c.Params["ref"]
	old, next := c.repo.store.Peel(c.repo.refs[name]), c.repo.store.Peel(in.SHA)
	switch {
	case old == nil:
		return unprocessable("Reference does not exist")
	case next != nil && !in.Force && !next.Contains(old):
		return unprocessable("Update is not a fast forward")
	}
	return c.writeRef(name, in.SHA, ok)
}

func (c *call) writeRef(name, sha string, success func(any) reply) reply {
	store := c.repo.store
	if store.Peel(sha) == nil || (strings.HasPrefix(name, branchPrefix) && store.Commits[sha] == nil) {
		return unprocessable("Object does not exist")
	}
	if reason := c.repo.refusal(name, store.Commits[sha]); reason != "" {
		return unprocessable(reason)
	}
	c.repo.setRef(name, sha, c.opts.Login)
	return success(c.repo.refJSON(name))
}

func (c *call) deleteRef() reply {
	name := "refs/" + c.Params["ref"]
	switch reason := c.repo.refusalBy(name, stopDeletion); {
	case c.repo.refs[name] == "":
		return unprocessable("Reference does not exist")
	case name == branchPrefix+c.repo.defaultBranch:
		return unprocessable("Cannot delete the default branch")
	case reason != "":
		return unprocessable(reason)
	}
	c.repo.removeRef(name, c.opts.Login)
	return reply{status: http.StatusNoContent}
}

// refusal says why the API may not create or move a ref; "" if it may.
func (r *Repo) refusal(name string, to *git.Commit) string {
	if r.refs[name] == "" {
		return r.refusalBy(name, slices.Concat(stopCreation, r.stopCommits(to)))
	}
	return r.refusalBy(name, slices.Concat(stopUpdate, r.stopCommits(to)))
}

// refusalBy is refusal for a change that these types of rule stop.
func (r *Repo) refusalBy(name string, stopping []string) string {
	branch, isBranch := strings.CutPrefix(name, branchPrefix)
	switch {
	case strings.HasPrefix(name, pullPrefix):
		return "refs/pull/* is read-only."
	case !isBranch:
		return ""
	case r.protected[branch]:
		return "Protected branch update failed for " + name + "."
	}
	return r.violationOf(branch, stopping)
}

func (r *Repo) isProtected(branch string) bool {
	return r.protected[branch] || len(r.rulesetsFor(branch)) > 0
}

func (r *Repo) branchJSON(branch string) object {
	sha := r.tip(branch).SHA
	return object{
		"name": branch, "commit": object{"sha": sha, "url": r.url() + "/commits/" + sha},
		"protected": r.isProtected(branch), "protection": object{"enabled": r.protected[branch]},
		"protection_url": r.url() + "/branches/" + escape(branch) + "/protection",
	}
}

func (c *call) listBranches() reply {
	branches := filter(c.repo.branches(), func(branch string) bool {
		return c.allows("protected", strconv.FormatBool(c.repo.isProtected(branch)))
	})
	return list(c, branches, c.repo.branchJSON)
}

func (c *call) getBranch() reply {
	r, branch := c.repo, c.Params["branch"]
	if r.tip(branch) == nil {
		return failure(http.StatusNotFound, "Branch not found")
	}
	return ok(merged(r.branchJSON(branch), object{
		"commit": r.commitJSON(r.tip(branch)),
		"_links": object{"self": r.url() + "/branches/" + escape(branch), "html": r.htmlURL() + "/tree/" + escape(branch)},
	}))
}
