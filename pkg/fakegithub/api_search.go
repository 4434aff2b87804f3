package fakegithub

import (
	"path"
	"slices"
	"strings"

	"github.com/repoward/repoward/pkg/fakegithub/internal/git"
)

const (
	maxSearchResults = 1000
	maxIndexedBytes  = 384 << 10
)

// searchClauses parses the query, refusing one that names only repositories that the token cannot see.
func (c *call) searchClauses() ([]clause, *reply) {
	clauses, err := parseQuery(c.Query.Get("q"))
	if err != nil {
		return nil, new(invalid("Search", "q", err.Error()))
	}
	scopes := filter(slices.Concat(clauses...), func(t term) bool { return t.isScope() && !t.negated })
	if len(scopes) > 0 && !slices.ContainsFunc(scopes, func(t term) bool { return find(c.visibleRepos(), t.names) != nil }) {
		return nil, new(invalid("Search", "q", "The listed users and repositories cannot be searched either because "+
			"the resources do not exist or you do not have permission to view them."))
	}
	return clauses, nil
}

// maySearch reports whether hits are shown. A search is never refused for a missing permission.
func (c *call) maySearch(r *Repo, needs Permission) bool {
	return r.visibility == Public || c.holds(r, needs)
}

func searchResults[T any](c *call, envelope object, hits []T, render func(T) object) reply {
	if (c.positive("page", 1)-1)*c.pageSize() >= maxSearchResults {
		return unprocessable("Only the first 1000 search results are available")
	}
	envelope["total_count"], envelope["incomplete_results"] = len(hits), false
	return listIn(c, envelope, "items", atMost(maxSearchResults, hits), func(hit T) object {
		return merged(render(hit), object{"score": 1})
	})
}

func (c *call) searchIssues() reply {
	clauses, refusal := c.searchClauses()
	if refusal != nil {
		return *refusal
	}
	advanced := c.Query.Get("advanced_search") == "true"
	var hits []*issue
	for _, r := range c.visibleRepos() {
		hits = append(hits, filter(r.liveIssues(), func(i *issue) bool {
			needs := IssuesRead
			if i.pull != nil {
				needs = PullsRead
			}
			return c.maySearch(r, needs) && slices.ContainsFunc(clauses, func(cl clause) bool { return cl.covers(r, advanced) && i.matches(cl) })
		})...)
	}
	return searchResults(c, object{"search_type": "lexical"}, c.sortIssues(hits, c.Query.Get("order")), (*issue).hitJSON)
}

// hitJSON leaves an empty body out, because the schema of a search hit forbids null there.
func (i *issue) hitJSON() object {
	o := i.json()
	if i.Body == "" {
		delete(o, "body")
	}
	return o
}

func (i *issue) matches(cl clause) bool {
	comments := strings.Join(each(i.comments, func(c *Comment) string { return c.Body }), "\n")
	if i.pull != nil {
		comments += "\n" + strings.Join(each(i.pull.reviews, func(r *Review) string { return r.Body }), "\n")
		comments += "\n" + strings.Join(each(i.pull.comments, func(c *reviewComment) string { return c.Body }), "\n")
	}
	text := cl.haystack(map[string]string{"title": i.Title, "body": i.Body, "comments": comments}, "title", "body", "comments")
	return cl.accepts(func(t term) bool {
		switch t.qualifier {
		case "":
			return strings.Contains(text, strings.TrimSuffix(t.text, "ing")) // a little of GitHub's stemming
		case "is", "type", "state":
			return slices.Contains(i.traits(), t.text)
		case "label":
			return slices.ContainsFunc(strings.Split(t.text, ","), func(name string) bool { return indexFold(i.Labels, name) >= 0 })
		case "author":
			return strings.EqualFold(i.Author, t.text)
		case "assignee":
			return i.assignedTo(t.text)
		case "no":
			return t.text == "assignee" && len(i.Assignees) == 0
		case "head":
			return i.pull != nil && strings.EqualFold(i.pull.head, t.text)
		case "base":
			return i.pull != nil && strings.EqualFold(i.pull.base, t.text)
		}
		return false
	})
}

// traits lists the words that is: finds the issue by.
func (i *issue) traits() []string {
	traits := []string{i.state(), string(i.repo.visibility)}
	switch {
	case i.pull == nil:
		return append(traits, "issue")
	case i.pull.mergeSHA != "":
		traits = append(traits, "merged")
	case i.pull.draft:
		traits = append(traits, "draft")
	}
	return append(traits, "pr", "pull-request")
}

type codeHit struct {
	git.Entry
	repo  *Repo
	words []string
}

func (c *call) searchCode() reply {
	clauses, refusal := c.searchClauses()
	if refusal != nil {
		return *refusal
	}
	if all := slices.Concat(clauses...); len(all.values("")) == 0 && len(all.values("filename")) == 0 {
		return invalid("Search", "q", "Search text is required when searching source code.")
	}
	var hits []codeHit
	for _, r := range c.visibleRepos() {
		tip, covering := r.tip(r.defaultBranch), filter(clauses, func(cl clause) bool { return cl.covers(r, false) })
		if tip == nil || len(covering) == 0 || !c.maySearch(r, ContentsRead) {
			continue
		}
		for _, e := range r.store.Walk(tip.Tree) {
			content := r.store.Blobs[e.SHA]
			if !e.Mode.IsFile() || len(content) >= maxIndexedBytes || git.IsBinary(content) {
				continue
			}
			if at := slices.IndexFunc(covering, func(cl clause) bool { return fileMatches(cl, e.Path, content) }); at >= 0 {
				hits = append(hits, codeHit{e, r, covering[at].values("")})
			}
		}
	}
	return searchResults(c, object{}, hits, c.codeHitJSON)
}

// extensions holds the languages whose name is not also their file extension.
var extensions = map[string]string{
	"python": "py", "javascript": "js", "typescript": "ts", "markdown": "md", "ruby": "rb", "rust": "rs", "shell": "sh",
}

func fileMatches(cl clause, name, content string) bool {
	name = strings.ToLower(name)
	text, extension := cl.haystack(map[string]string{"file": content, "path": name}, "file"), strings.TrimPrefix(path.Ext(name), ".")
	return cl.accepts(func(t term) bool {
		switch t.qualifier {
		case "":
			return strings.Contains(text, t.text)
		case "path":
			return strings.HasPrefix(name, strings.TrimPrefix(t.text, "/"))
		case "filename":
			return strings.HasPrefix(path.Base(name), t.text)
		case "extension", "language":
			return extension == t.text || (extension != "" && extension == extensions[t.text])
		}
		return false
	})
}

func (c *call) codeHitJSON(hit codeHit) object {
	r := hit.repo
	head := r.tip(r.defaultBranch).SHA
	o := object{
		"name": path.Base(hit.Path), "path": hit.Path, "sha": hit.SHA, "repository": r.minimalJSON(),
		"url": r.contentsURL(head, hit.Path), "git_url": r.objectURL("blob", hit.SHA), "html_url": r.fileURL("blob", head, hit.Path),
	}
	if c.accepts("text-match") {
		o["text_matches"] = each(fragments(r.store.Blobs[hit.SHA], hit.words), func(match object) object {
			return merged(match, object{"object_url": o["url"], "object_type": "FileContent", "property": "content"})
		})
	}
	return o
}

// fragments returns the first two lines that have one of words, each with its neighbours.
func fragments(content string, words []string) []object {
	const most = 2
	lines := strings.Split(content, "\n")
	var found []object
	for n := 0; n < len(lines) && len(found) < most; n++ {
		at := slices.IndexFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(lines[n]), word) })
		if at < 0 {
			continue
		}
		fragment := strings.Join(lines[max(0, n-1):min(len(lines), n+2)], "\n")
		before, _, _ := strings.Cut(strings.ToLower(fragment), words[at])
		start := len([]rune(before))
		end := start + len([]rune(words[at]))
		found = append(found, object{
			"fragment": fragment,
			"matches":  []object{{"text": string([]rune(fragment)[start:end]), "indices": []int{start, end}}},
		})
		n++ // the next line is in this fragment already
	}
	return found
}
