package github

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// document is a named GraphQL query or mutation. Each is a
// constant, so that anybody's text can travel only in its variables.
type document string

func (d document) isQuery() bool { return strings.HasPrefix(string(d), "query ") }

type variables map[string]any

// graphQLPath is relative to the REST API. Enterprise Server has /api/graphql beside /api/v3.
func (c *Client) graphQLPath() string {
	if strings.HasSuffix(c.api.Path, "/api/v3/") {
		return "../graphql"
	}
	return "graphql"
}

func (r *Repo) graphQLRequest(what string, doc document, vars variables) request {
	return request{what: what, method: http.MethodPost, path: r.client.graphQLPath(), document: doc, body: map[string]any{"query": doc, "variables": vars}}
}

// graphQL returns the value of a document's one root field. Any error in the reply
// fails the request, since a null beside an error is unknown rather than absent.
func graphQL[T any](ctx context.Context, r *Repo, what string, doc document, vars variables) (root *T, err error) {
	req := r.graphQLRequest(what, doc, vars)
	req.read = func(resp *gh.Response) error {
		var reply struct {
			Data   map[string]*T
			Errors []graphQLError
		}
		if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
			return err
		}
		root = nil
		for _, value := range reply.Data {
			root = value
		}
		if root == nil || len(reply.Errors) > 0 {
			return classifyGraphQL(req, resp, reply.Errors, root != nil)
		}
		return nil
	}
	if _, _, err := do[noReply](ctx, r, req); err != nil {
		return nil, err
	}
	return root, nil
}

// node is embedded in the reply to a query that selects id.
type node struct{ ID string }

func (n node) nodeID() string { return n.ID }

// queryRepo runs a query of the form
//
//	repository(owner: $owner, name: $name, followRenames: false) { id ... }
//
// It makes sure that the reply, and so every node id in it, is of the repository that the call was judged for.
func queryRepo[T interface{ nodeID() string }](ctx context.Context, r *Repo, what string, doc document, vars variables) (*T, error) {
	vars["owner"], vars["name"] = r.name.Owner(), r.name.Name()
	reply, err := graphQL[T](ctx, r, what, doc, vars)
	if err != nil {
		return nil, err
	}
	id, err := r.nodeID(ctx)
	if err != nil {
		return nil, err
	}
	if (*reply).nodeID() != id {
		return nil, Errorf(Conflict, "%s became another repository during this call. Read the current state before trying again.", r.name)
	}
	return reply, nil
}

// nodeID names the repository that the call was judged for, whichever has its name by now.
func (r *Repo) nodeID(ctx context.Context) (string, error) {
	info, err := r.Info(ctx)
	if err == nil && info.nodeID == "" {
		return "", malformed("repository " + r.name.String())
	}
	return info.nodeID, err
}
