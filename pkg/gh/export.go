package gh

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
	"github.com/spf13/cobra"
)

// object is JSON on its way out.
type object = map[string]any

// fields says how to get each of gh's JSON fields from a T.
type fields[T any] map[string]func(T) any

func (f fields[T]) names() []string { return slices.Sorted(maps.Keys(f)) }

func (f fields[T]) without(names ...string) fields[T] {
	rest := maps.Clone(f)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// withheldField marks an item whose text an outsider could have written. It is there whether or not it was asked for.
const withheldField = "withheld"

// fieldsAnnotation holds a command's JSON fields, with commas between.
const fieldsAnnotation = "fields"

// export is a command's --json and --jq.
type export[T any] struct {
	fields fields[T]
	chosen []string
	filter
}

func exportFlags[T any](cmd *cobra.Command, all fields[T]) *export[T] {
	e := &export[T]{fields: all}
	cmd.Annotations = map[string]string{fieldsAnnotation: strings.Join(all.names(), ",")}
	cmd.Flags().StringSliceVar(&e.chosen, "json", nil, "Print these `fields` as JSON: "+strings.Join(all.names(), ", "))
	e.addFlag(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if given := cmd.Flags().Changed("json"); given && !e.on() {
			return errNoFields(cmd)
		} else if !given && cmd.Flags().Changed("jq") {
			return errors.New("cannot use `--jq` without specifying `--json`")
		}
		for _, name := range e.chosen {
			if all[name] == nil && name != withheldField {
				return fmt.Errorf("Unknown JSON field: %q%s\nAvailable fields:%s", name, insteadOfField[name], listFields(cmd)) //nolint:staticcheck // gh's wording
			}
		}
		return e.compile()
	}
	return e
}

func listFields(cmd *cobra.Command) string {
	return strings.ReplaceAll(","+cmd.Annotations[fieldsAnnotation], ",", "\n  ")
}

func errNoFields(cmd *cobra.Command) error {
	return fmt.Errorf("Specify one or more comma-separated fields for `--json`:%s", listFields(cmd)) //nolint:staticcheck // gh's wording
}

func (e *export[T]) on() bool { return len(e.chosen) > 0 }

func (e *export[T]) wants(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(e.chosen, name) })
}

func (e *export[T]) wantsOnly(names ...string) bool {
	return e.on() && !slices.ContainsFunc(e.chosen, func(name string) bool { return !slices.Contains(names, name) })
}

// pick returns an item's chosen fields.
func (e *export[T]) pick(item T, withheld bool) object {
	picked := object{}
	for _, name := range e.chosen {
		if name == withheldField {
			picked[name] = false
		} else {
			picked[name] = e.fields[name](item)
		}
	}
	return marked(picked, withheld)
}

func marked(item object, withheld bool) object {
	if withheld {
		item[withheldField] = true
	}
	return item
}

// each maps a list. The result is never nil, which JSON would show as null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// filter is --jq. An expression sees its input and nothing else: no variable of the environment, and no file.
type filter struct {
	expression string
	code       *gojq.Code
}

func (f *filter) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.expression, "jq", "q", "", "Filter the JSON with a jq `expression`")
}

func (f *filter) compile() error {
	if f.expression == "" {
		return nil
	}
	query, err := gojq.Parse(f.expression)
	if err == nil {
		f.code, err = gojq.Compile(query)
	}
	if err != nil {
		return fmt.Errorf("failed to parse jq expression: %w", err)
	}
	return nil
}

// print shows a value, or what the expression makes of it.
func (f *filter) print(s *session, value any) error {
	if f.code == nil {
		return s.out.json(value)
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var input any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&input); err != nil {
		return err
	}
	for results := f.code.RunWithContext(s.ctx, input); s.out.err == nil; {
		next, more := results.Next()
		switch next := next.(type) {
		case error:
			if halt, ok := errors.AsType[*gojq.HaltError](next); ok && halt.Value() == nil {
				return nil
			}
			return fmt.Errorf("jq: %w", next)
		case string:
			s.out.line(next)
		case nil:
			if !more {
				return nil
			}
			s.out.line("") // as gh prints null
		default:
			if err := s.out.json(next); err != nil {
				return err
			}
		}
	}
	return nil
}
