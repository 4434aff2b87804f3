package gh

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// placeholder matches {owner}, and the older :owner at the start of a path's part.
var placeholder = regexp.MustCompile(`\{(owner|repo|branch)\}|(?:^|/):(owner|repo|branch)\b`)

func (s *session) fill(text string, escape func(string) string) (_ string, err error) {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		slash, value := "", ""
		if found[0] == '/' {
			slash = "/"
		}
		if name := strings.Trim(found, "/:{}"); name == "branch" {
			branch, failure := s.branch()
			value, err = branch.name, errors.Join(err, failure)
		} else if err == nil {
			var repo repository
			repo, err = s.repo()
			value = map[string]string{"owner": repo.Owner(), "repo": repo.Name()}[name]
		}
		return slash + escape(value)
	}), err
}

// parameters returns those of the body, the query and the flags as one object.
func (c *apiCommand) parameters(rawQuery string) (object, error) {
	params := object{}
	if c.input != "" {
		text, err := c.readFile(c.input)
		if err != nil {
			return nil, err
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&params) != nil || params == nil || !json.Valid([]byte(text)) {
			return nil, errors.New("--input must be one JSON object")
		}
	}
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, err
	}
	for key, values := range query {
		for _, value := range values {
			if err := setField(params, key, value); err != nil {
				return nil, err
			}
		}
	}
	for i, field := range slices.Concat(c.raw, c.typed) {
		key, text, hasValue := strings.Cut(field, "=")
		if !hasValue {
			return nil, fmt.Errorf("field %q requires a value separated by an '=' sign", key)
		}
		var value any = text
		if i >= len(c.raw) {
			if value, err = c.typedValue(text); err != nil {
				return nil, err
			}
		}
		if err := setField(params, key, value); err != nil {
			return nil, err
		}
	}
	return params, nil
}

func (s *session) typedValue(text string) (any, error) {
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		return s.readFile(path)
	} else if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number, nil
	} else if value, isWord := (object{"true": true, "false": false, "null": nil})[text]; isWord {
		return value, nil
	}
	return s.fill(text, func(value string) string { return value })
}

// listKey is KEY[] or KEY[][FIELD].
var listKey = regexp.MustCompile(`^(\w+)\[\](?:\[(\w+)\])?$`)

func setField(params object, key string, value any) error {
	match := listKey.FindStringSubmatch(key)
	if match != nil {
		key = match[1]
	}
	old, taken := params[key]
	list, isList := old.([]any)
	switch {
	case taken && (match == nil || !isList):
		return fmt.Errorf("the parameter %q is given twice; for a list, use %s[]", key, key)
	case match == nil:
		params[key] = value
	case match[2] == "":
		params[key] = append(list, value)
	default: // a field that the last item already has starts the next
		if len(list) > 0 {
			if last, ok := list[len(list)-1].(object); ok && last[match[2]] == nil {
				last[match[2]] = value
				return nil
			}
		}
		params[key] = append(list, object{match[2]: value})
	}
	return nil
}

var acceptSyntax = regexp.MustCompile(`^(?:\*/\*|application/json|application/vnd\.github(?:\.v3)?(?:\.(diff|raw))?(?:\+json)?)$`)

// mediaOf accepts the headers that change nothing, or only the answer's form.
func mediaOf(headers []string) (media string, err error) {
	for _, header := range headers {
		name, value, _ := strings.Cut(strings.ToLower(header), ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch match := acceptSyntax.FindStringSubmatch(value); {
		case name == "accept" && match != nil:
			media = match[1]
		case name == "x-github-api-version", name == "content-type" && strings.HasPrefix(value, "application/json"):
		default: // the value is not repeated, since it may be a credential
			name, _, _ = strings.Cut(name, " ")
			return "", fmt.Errorf("`gh api` does not support that %.20q header. It takes X-GitHub-Api-Version, Content-Type for JSON, and Accept for JSON, a diff or a raw file", name)
		}
	}
	return media, nil
}

// text returns a parameter as text, or "" if it is not there.
func (r *request) text(key string) string {
	if r.params[key] == nil {
		return ""
	}
	return fmt.Sprint(r.params[key])
}

func (r *request) id(operand int) int64 {
	id, _ := strconv.ParseInt(r.operands[operand], 10, 64) // the route's pattern has checked it
	return id
}

func (r *request) thread() thread { return thread{r.repo, int(r.id(0))} }

// arguments returns the named parameters as a tool's. "a:b" gives parameter a as argument b.
func (r *request) arguments(names ...string) object {
	args := object{}
	for _, name := range names {
		from, to, renamed := strings.Cut(name, ":")
		if value := r.params[from]; value != nil && renamed {
			args[to] = value
		} else if value != nil {
			args[from] = value
		}
	}
	return args
}

// only refuses any value of a parameter but these.
func (r *request) only(key string, allowed ...string) error {
	if value := r.text(key); value != "" && !slices.Contains(allowed, value) {
		return fmt.Errorf("`gh api` does not support %s=%s here. It takes: %s", key, value, strings.Join(allowed, ", "))
	}
	return nil
}
