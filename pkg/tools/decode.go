package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/repoward/repoward/pkg/inspect"
	"github.com/repoward/repoward/pkg/policy"
)

// param is one argument: its schema, and how to take its value.
type param struct {
	name       string
	schema     schema
	isRequired bool
	// excused, if set, says that the arguments before it make a required one optional.
	excused func() bool
	// isUnlisted keeps an argument that only gh needs out of the schema, which a model pays for in every turn.
	isUnlisted bool
	// keepsEmpty says that "" is a value, rather than a way of leaving the argument out.
	keepsEmpty bool
	// decode stores the value in the action. field names it in messages. A zero value means unset.
	decode func(field string, raw json.RawMessage, seen *inspection) (value, error)
}

// inspection gathers what decoding one call's arguments finds.
type inspection struct {
	inspect.Inspector
	problems    []string
	texts       []policy.Text
	commitBytes int
	// secretName is a field that should hold a name and holds a credential.
	secretName string
}

// value is a decoded argument in its two encodings.
type value struct{ canonical, logged json.RawMessage }

// without returns an object's value less one field.
func (v value) without(key string) value {
	drop := func(object json.RawMessage) json.RawMessage {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(object, &fields) // decodeObject made it
		delete(fields, key)
		return encode(fields)
	}
	return value{drop(v.canonical), drop(v.logged)}
}

func (p param) required() param {
	p.isRequired = true
	return p
}

func (p param) requiredUnless(excused func() bool) param {
	p.excused = excused
	return p.required()
}

// listing keeps all but the first n options of a choice out of the schema.
func (p param) listing(n int) param {
	p.schema.Enum = p.schema.Enum[:n]
	return p
}

func unlisted(params ...param) []param {
	for i := range params {
		params[i].isUnlisted = true
	}
	return params
}

func listed(params []param) []param {
	return slices.DeleteFunc(slices.Clone(params), func(p param) bool { return p.isUnlisted })
}

func (p param) about(description string) param {
	p.schema.Description = description
	return p
}

// schema keeps to what every client accepts: one type, no unions, no references.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Maximum     int64             `json:"maximum,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
	Items       *schema           `json:"items,omitempty"`
}

func objectSchema(params []param) schema {
	object := schema{Type: "object", Properties: map[string]schema{}}
	for _, p := range listed(params) {
		object.Properties[p.name] = p.schema
		if p.isRequired {
			object.Required = append(object.Required, p.name)
		}
	}
	return object
}

func decodeArguments(raw []byte, params []param, seen *inspection) value {
	if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == "null" {
		raw = []byte("{}")
	}
	if !utf8.Valid(raw) || !json.Valid(raw) {
		seen.problems = append(seen.problems, "arguments: must be valid JSON in UTF-8")
		return value{}
	}
	object, err := decodeObject("", raw, params, seen)
	if err != nil {
		seen.problems = append(seen.problems, "arguments: "+err.Error())
	}
	return object
}

// decodeObject takes every field that it can and notes what is wrong with each of the others.
func decodeObject(prefix string, raw json.RawMessage, params []param, seen *inspection) (value, error) {
	fields, err := splitObject(prefix, raw, params, seen)
	if err != nil {
		return value{}, err
	}
	canonical, logged := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for _, p := range params {
		var decoded value
		var err error
		if field := fields[p.name]; field != nil && string(field) != "null" && (p.keepsEmpty || string(field) != `""`) {
			decoded, err = p.decode(prefix+p.name, field, seen)
		}
		switch {
		case err != nil:
			seen.problems = append(seen.problems, prefix+p.name+": "+err.Error())
		case decoded.canonical != nil:
			canonical[p.name], logged[p.name] = decoded.canonical, decoded.logged
		case p.isRequired && (p.excused == nil || !p.excused()):
			seen.problems = append(seen.problems, prefix+p.name+": is required")
		}
	}
	return value{encode(canonical), encode(logged)}, nil
}

// splitObject walks the object by hand, because json.Unmarshal keeps the last of two equal keys.
func splitObject(prefix string, raw json.RawMessage, params []param, seen *inspection) (map[string]json.RawMessage, error) {
	const maxKeys = 40
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return nil, errors.New("must be an object")
	}
	fields := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		key, _ := token.(string)
		var field json.RawMessage
		if err != nil || decoder.Decode(&field) != nil || len(fields) == maxKeys {
			return nil, errors.New("must be an object with only the documented fields")
		}
		if fields[key] != nil {
			return nil, fmt.Errorf("%q is given twice", seen.Label(key))
		}
		// Gemini CLI adds this one to every tool, for its own use.
		if !slices.ContainsFunc(params, func(p param) bool { return p.name == key }) && prefix+key != "wait_for_previous" {
			seen.problems = append(seen.problems, fmt.Sprintf("%s%q: is not an argument; there are: %s", prefix, seen.Label(key), paramNames(listed(params))))
		}
		fields[key] = field
	}
	return fields, nil
}

func paramNames(params []param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

func decodeString(raw json.RawMessage) (string, error) {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return "", errors.New("must be a string")
	}
	// encoding/json turns half a surrogate pair into U+FFFD, which would alter the text silently.
	if made := strings.Count(text, "\ufffd"); made > 0 &&
		made > bytes.Count(raw, []byte("\ufffd"))+bytes.Count(bytes.ToLower(raw), []byte(`\ufffd`)) {
		return "", errors.New("holds half of a surrogate pair")
	}
	return text, nil
}

// encode is for this package's own values, none of which can fail to encode.
func encode[T any](v T) json.RawMessage {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}

// digest stands for free text in the audit log.
type digest struct {
	Bytes int    `json:"bytes"`
	HMAC  string `json:"hmac"`
}

func digestOf(in inspect.Inspector, text []byte) digest { return digest{len(text), in.Digest(text)} }

// open is a value that the log shows.
func open[T any](v T) value {
	encoded := encode(v)
	return value{encoded, encoded}
}

// sealed is a text that the log only identifies.
func (s *inspection) sealed(text string) value {
	return value{encode(text), encode(digestOf(s.Inspector, []byte(text)))}
}
