package fakegithub

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

// GraphQLPath is the [Request.Path] and [Request.Route] of every GraphQL request, under any [Options.Prefix].
const GraphQLPath = "/graphql"

// operations are served by their name, and the document's selection is not read. So each
// answers with just the fields that repoward selects, and faketest checks that the two agree.
var operations = map[string]func(*call) (object, *GraphQLError){
	"lastEdit":      withVariables((*call).lastEdit),
	"reviewThreads": withVariables((*call).reviewThreads),
	"updateRefs":    withVariables((*call).updateRefs),

	"createRef":            withVariables((*call).createRefMutation),
	"createCommitOnBranch": withVariables((*call).createCommitOnBranch),

	"markPullRequestReadyForReview": withVariables((*call).markReady),
	"resolveReviewThread":           withVariables((*call).resolveThread),
}

// sequences are the operations with several mutations. Each runs whether or not the one before it failed.
var sequences = map[string][]string{"createRefAndCommit": {"createRef", "createCommitOnBranch"}}

// GraphQLError is an error inside a 200. GitHub gives some no Type.
type GraphQLError struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message"`
}

// SomethingWentWrong is all that GitHub says of a timeout, or of a ref that is not at its beforeOid.
var SomethingWentWrong = GraphQLError{Message: "Something went wrong while executing your query."}

func unresolved(what string) *GraphQLError {
	return &GraphQLError{"NOT_FOUND", "Could not resolve to " + what + "."}
}

// graphQLEndpoint is the path as sent. Enterprise Server's lies outside its REST API.
func graphQLEndpoint(prefix string) string {
	if root, isEnterprise := strings.CutSuffix(prefix, "/api/v3"); isEnterprise {
		return root + "/api" + GraphQLPath
	}
	return prefix + GraphQLPath
}

var operationHead = regexp.MustCompile(`^\s*(query|mutation)\s+(\w+)`)

// noteOperation marks r as a GraphQL request. What cannot be read counts as a write.
func (r *Request) noteOperation() {
	r.Path = GraphQLPath
	var in struct{ Query string }
	_ = json.Unmarshal([]byte(r.Body), &in)
	if head := operationHead.FindStringSubmatch(in.Query); head != nil {
		r.isQuery, r.Operation = head[1] == "query", head[2]
	}
}

func (c *call) graphQL() reply {
	if !c.decode(new(object)) {
		return badJSON()
	}
	data, errs := object{}, []locatedError{}
	for _, step := range c.steps() {
		serve, field := operations[step], c.rootField(step)
		if serve == nil {
			return ok(object{"errors": []GraphQLError{{Message: "The fake has no operation named '" + step + "'."}}})
		}
		root, refusal := serve(c)
		if data[field] = root; refusal != nil {
			data[field], errs = nil, append(errs, locatedError{*refusal, []string{field}})
		}
	}
	if len(errs) > 0 {
		return ok(object{"data": data, "errors": errs})
	}
	return ok(object{"data": data})
}

func (r *Request) steps() []string {
	if steps := sequences[r.Operation]; steps != nil {
		return steps
	}
	return []string{r.Operation}
}

// rootField relies on a mutation being named for its field.
func (r *Request) rootField(step string) string {
	if r.isQuery {
		return "repository"
	}
	return step
}

type locatedError struct {
	GraphQLError
	Path []string `json:"path"`
}

// failedWith is the answer in which every root field is null, and the last has the errors.
func (r *Request) failedWith(errs ...GraphQLError) reply {
	data, field := object{}, ""
	for _, step := range r.steps() {
		field = r.rootField(step)
		data[field] = nil
	}
	return ok(object{"data": data, "errors": each(errs, func(e GraphQLError) locatedError { return locatedError{e, []string{field}} })})
}

// quotaExhausted is a 403, except in GraphQL.
func (c *call) quotaExhausted() reply {
	message := "API rate limit exceeded for user " + c.opts.Login + "."
	if c.Route == GraphQLPath {
		return ok(object{"errors": []GraphQLError{{"RATE_LIMITED", message}}})
	}
	return failure(http.StatusForbidden, message)
}

func withVariables[V any](serve func(*call, V) (object, *GraphQLError)) func(*call) (object, *GraphQLError) {
	return func(c *call) (object, *GraphQLError) {
		var in struct{ Variables V }
		if !c.decode(&in) {
			return nil, &GraphQLError{Message: "A variable was provided an invalid value."}
		}
		return serve(c, in.Variables)
	}
}

// NodeID is the repository's id in GraphQL.
func (r *Repo) NodeID() string { return nodeID("R", r.id) }

// useRepoNamed sets c.repo for a query. A former name will do, unless the query says otherwise.
func (c *call) useRepoNamed(owner, name string, needs Permission) *GraphQLError {
	fullName := owner + "/" + name
	if c.repo = c.repoNamed(fullName); c.repo == nil && !strings.Contains(c.Body, "followRenames: false") {
		c.repo = c.formerNames[strings.ToLower(fullName)]
	}
	return c.admit("a Repository with the name '"+fullName+"'", needs)
}

// useRepoNode sets c.repo for a mutation.
func (c *call) useRepoNode(id string, needs Permission) *GraphQLError {
	c.repo = find(c.repos, func(r *Repo) bool { return r.NodeID() == id })
	return c.admit("a node with the global id of '"+id+"'", needs)
}

// admit holds the credential to the same rules as REST does.
func (c *call) admit(what string, needs Permission) *GraphQLError {
	if c.repo == nil || !c.sees(c.repo) {
		return unresolved(what)
	}
	if refusal := c.authorize(&route{needs: anyOf(needs)}); refusal != nil {
		return &GraphQLError{"FORBIDDEN", refusal.json.(object)["message"].(string)}
	}
	return nil
}
