package policy

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	yamlnode "go.yaml.in/yaml/v3"
)

// Each value visited costs its length plus nodeCost, so aliases cannot make a
// small file expensive.
const (
	expansionBudget = 4 * MaxFileBytes
	nodeCost        = 16
)

var (
	identifier  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$`)
	wholeNumber = regexp.MustCompile(`^[-+]?(0|[1-9][0-9_]*)$`)
	booleans    = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
)

// neverEmpty are the keys whose default would have an Enterprise installation trust github.com.
var neverEmpty = []keyPath{"github.api_url", "gateway.actions_issuer"}

// shaper checks a YAML tree against document's types and notes each value's
// line. It builds a copy that a decoder can read in only one way: exact and
// unique keys, quoted text, no aliases, and no keys without a value.
type shaper struct {
	*problems
	budget int
}

// shape returns the copy of n as a t, or nil if n has no usable value.
func (s *shaper) shape(n *yamlnode.Node, t reflect.Type, at keyPath) *yamlnode.Node {
	line := n.Line
	if n.Kind == yamlnode.AliasNode {
		n = n.Alias
	}
	if s.budget -= nodeCost + len(n.Value); s.budget < 0 || isNull(n) {
		return nil
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if n.Style&yamlnode.TaggedStyle != 0 {
		s.addLine(line, at, "YAML tags are not supported; put quotes around a value that starts with !")
		return nil
	}
	switch kind := t.Kind(); {
	case kind == reflect.Struct || kind == reflect.Map:
		if n.Kind == yamlnode.MappingNode {
			return s.mapping(n, t, at)
		}
		s.addLine(line, at, `expected "key: value" pairs, with a space after each colon`)
	case kind == reflect.Slice:
		if n.Kind == yamlnode.ScalarNode && t == reflect.TypeFor[oneOrMore]() {
			return s.list(&yamlnode.Node{Content: []*yamlnode.Node{n}}, t.Elem(), at)
		}
		if n.Kind == yamlnode.SequenceNode {
			return s.list(n, t.Elem(), at)
		}
		if n.Kind == yamlnode.ScalarNode {
			s.addLine(line, at, "expected a list, such as [%s]", quoteValue(n.Value))
		} else {
			s.addLine(line, at, "expected a list, such as [a, b]")
		}
	case n.Kind != yamlnode.ScalarNode:
		s.addLine(line, at, `expected a single value; put quotes around text that holds [, { or ": "`)
	default:
		plain, advice := plainScalar(n.Value, t)
		if plain != nil {
			return plain
		}
		s.addLine(line, at, "%s: %s", quoteValue(n.Value), advice)
	}
	return nil
}

func (s *shaper) mapping(n *yamlnode.Node, t reflect.Type, at keyPath) *yamlnode.Node {
	out := &yamlnode.Node{Kind: yamlnode.MappingNode}
	firstLine := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		if s.budget -= len(key.Value); s.budget < 0 || s.full() {
			break
		}
		valueType := s.valueType(key, t, at)
		if valueType == nil {
			continue
		}
		if line, seen := firstLine[strings.ToLower(key.Value)]; seen {
			s.addLine(key.Line, at, "duplicate key %s; the first is on line %d", quoteValue(key.Value), line)
			continue
		}
		firstLine[strings.ToLower(key.Value)] = key.Line
		s.lines[at.key(key.Value)] = key.Line
		if slices.Contains(neverEmpty, at.key(key.Value)) && isNull(value) {
			s.addLine(key.Line, at.key(key.Value), "has no value; give the URL, or remove the key for github.com")
		}
		plain := s.shape(value, valueType, at.key(key.Value))
		if plain == nil && t.Kind() == reflect.Map {
			// The name of a principal or role counts even with nothing below it.
			plain = &yamlnode.Node{Kind: yamlnode.MappingNode}
		}
		if plain != nil {
			out.Content = append(out.Content, quotedNode(key.Value), plain)
		}
	}
	return out
}

// valueType returns the type that belongs under key in a t, or nil after
// reporting that the key does not belong there.
func (s *shaper) valueType(key *yamlnode.Node, t reflect.Type, at keyPath) reflect.Type {
	switch {
	case key.Kind != yamlnode.ScalarNode:
		s.addLine(key.Line, at, "a key must be a plain name")
	case key.Value == "<<":
		s.addLine(key.Line, at, "merge keys (<<) are not supported; write the keys out, or use inherits in a role")
	case t.Kind() == reflect.Map:
		if identifier.MatchString(key.Value) {
			return t.Elem()
		}
		s.addLine(key.Line, at, `%s: a name is up to 40 letters, digits, "-", "_" and ".", starting with a letter or digit`, quoteValue(key.Value))
	default:
		var keys []string
		for field := range t.Fields() {
			if field.Tag.Get("json") == key.Value {
				return field.Type
			}
			keys = append(keys, field.Tag.Get("json"))
		}
		s.addLine(key.Line, at, "%s", unknownName("key", key.Value, keys))
	}
	return nil
}

func (s *shaper) list(n *yamlnode.Node, itemType reflect.Type, at keyPath) *yamlnode.Node {
	out := &yamlnode.Node{Kind: yamlnode.SequenceNode}
	for _, item := range n.Content {
		if s.budget < 0 || s.full() {
			break
		}
		itemAt := at.item(len(out.Content))
		s.lines[itemAt] = item.Line
		if isNull(item) {
			s.addLine(item.Line, at, "empty item; remove it, or put quotes around null, ~ or text that starts with #")
		} else if plain := s.shape(item, itemType, itemAt); plain != nil {
			out.Content = append(out.Content, plain)
		}
	}
	return out
}

// plainScalar reads text as the type that its key wants, whatever YAML would
// guess: the label "no" and the branch "1.10" stay text.
func plainScalar(text string, t reflect.Type) (plain *yamlnode.Node, advice string) {
	switch t.Kind() {
	case reflect.Bool:
		b, ok := booleans[strings.ToLower(text)]
		if !ok {
			return nil, "must be true or false"
		}
		return &yamlnode.Node{Kind: yamlnode.ScalarNode, Value: strconv.FormatBool(b)}, ""
	case reflect.Int, reflect.Int64:
		if !wholeNumber.MatchString(text) {
			return nil, "must be a whole number, with no unit, comma, point or leading zero"
		}
		n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, t.Bits())
		if err != nil {
			return nil, "is too large"
		}
		return &yamlnode.Node{Kind: yamlnode.ScalarNode, Value: strconv.FormatInt(n, 10)}, ""
	default:
		// Either slip would leave a deny pattern that never matches.
		if strings.ContainsFunc(text, unicode.IsControl) {
			return nil, "holds a line break or control character; write it on one line, in 'single quotes'"
		}
		if strings.IndexAny(text, "\u201c\u201d\u2018\u2019") == 0 {
			return nil, "use straight quotes, not curly ones"
		}
		return quotedNode(text), ""
	}
}

func quotedNode(text string) *yamlnode.Node {
	return &yamlnode.Node{Kind: yamlnode.ScalarNode, Style: yamlnode.DoubleQuotedStyle, Value: text}
}

func isNull(n *yamlnode.Node) bool {
	return n.ShortTag() == "!!null" && n.Style&yamlnode.TaggedStyle == 0
}
