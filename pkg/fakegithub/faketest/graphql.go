package faketest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/repoward/repoward/pkg/fakegithub"
)

// SchemaEnv is the environment variable that names GitHub's schema.graphql (from @octokit/graphql-schema).
const SchemaEnv = "REPOWARD_GITHUB_GRAPHQL"

var loadSchema = sync.OnceValues(func() (*ast.Schema, error) {
	text, err := os.ReadFile(os.Getenv(SchemaEnv))
	if err != nil {
		return nil, err
	}
	schema, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Name: "schema.graphql", Input: string(text)})
	if err != nil {
		return nil, err
	}
	// GitHub deprecates fields that their interfaces do not, which the specification forbids.
	for _, definition := range schema.Definitions {
		for _, field := range definition.Fields {
			field.Directives = nil
		}
	}
	return validator.ValidateSchemaDocument(schema)
})

// CheckDocument says what is wrong with a query or mutation by the schema that
// [SchemaEnv] names. It also wants what the schema cannot say: one root field in a query,
// a size for each connection, and repositories that do not follow renames.
func CheckDocument(text string) error {
	_, _, err := parseDocument(text)
	return err
}

func parseDocument(text string) (*ast.Schema, *ast.OperationDefinition, error) {
	schema, err := loadSchema()
	if err != nil {
		return nil, nil, fmt.Errorf("loading $%s: %w", SchemaEnv, err)
	}
	document, err := parser.ParseQuery(&ast.Source{Input: text})
	if err != nil {
		return nil, nil, err
	}
	if problems := validator.ValidateWithRules(schema, document, nil); len(problems) > 0 {
		return nil, nil, problems
	}
	if len(document.Operations) != 1 || document.Operations[0].Operation == ast.Query && len(document.Operations[0].SelectionSet) != 1 {
		return nil, nil, errors.New("want one operation, and in a query one root field")
	}
	var problems []error
	events := &validator.Events{}
	events.OnField(func(_ *validator.Walker, field *ast.Field) { problems = append(problems, checkArguments(field)) })
	validator.Walk(schema, document, events)
	return schema, document.Operations[0], errors.Join(problems...)
}

func checkArguments(field *ast.Field) error {
	takes := func(name string) bool { return field.Definition.Arguments.ForName(name) != nil }
	given := field.ArgumentMap(nil)
	isPageSize := func(name string) bool { n, _ := given[name].(int64); return n >= 1 && n <= 100 }
	switch {
	case takes("first") && takes("after") && !isPageSize("first") && !isPageSize("last"):
		return fmt.Errorf("%s needs first or last, written out, from 1 to 100", field.Name)
	case takes("followRenames") && given["followRenames"] != false:
		return fmt.Errorf("%s needs followRenames: false", field.Name)
	}
	return nil
}

func validateGraphQL(req fakegithub.Request, resp fakegithub.Response) error {
	var sent struct {
		Query     string
		Variables map[string]any
	}
	if err := json.Unmarshal([]byte(req.Body), &sent); err != nil {
		return err
	}
	schema, operation, err := parseDocument(sent.Query)
	if err != nil {
		return err
	}
	if _, err := validator.VariableValues(schema, operation, sent.Variables); err != nil {
		return err
	}
	for name := range sent.Variables {
		if operation.VariableDefinitions.ForName(name) == nil {
			return fmt.Errorf("variable %s is not declared", name)
		}
	}
	if resp.Injected {
		return nil
	}
	var answer struct{ Data any }
	if err := json.Unmarshal(resp.Body, &answer); err != nil {
		return err
	}
	return checkSelected(operation.SelectionSet, answer.Data)
}

// checkSelected wants just the selected fields, so that no client comes to rely on one that it did not ask for.
func checkSelected(selected ast.SelectionSet, value any) error {
	var problems []error
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			problems = append(problems, checkSelected(selected, item))
		}
	case map[string]any:
		if len(value) != len(selected) {
			return fmt.Errorf("response: %d fields are selected, and it has %v", len(selected), value)
		}
		for name, inner := range value {
			at := slices.IndexFunc(selected, func(s ast.Selection) bool { field, ok := s.(*ast.Field); return ok && field.Alias == name })
			if at < 0 {
				return fmt.Errorf("response: %s is not selected", name)
			}
			problems = append(problems, checkSelected(selected[at].(*ast.Field).SelectionSet, inner))
		}
	}
	return errors.Join(problems...)
}
