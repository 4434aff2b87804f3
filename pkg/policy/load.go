package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// MaxFileBytes is the size of the largest policy file.
const MaxFileBytes = 256 << 10

// Load reads and parses a policy file.
func Load(file string, tools Catalog) (*Policy, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("reading the policy: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the policy: %w", err)
	}
	return Parse(file, data, tools)
}

// Parse checks a policy and resolves its users and groups. The error has one
// "FILE:LINE: cause" line for each problem.
func Parse(file string, data []byte, tools Catalog) (*Policy, error) {
	l := &loader{problems: problems{lines: map[keyPath]int{}}, doc: defaultDocument(), tools: tools}
	var p *Policy
	if l.decode(data) {
		p = l.policy()
	}
	if err := l.err(file); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(data)
	p.Hash = hex.EncodeToString(sum[:])
	p.byRole = map[string]*Policy{}
	for _, principal := range p.Principals { // last, since each is a copy
		own := *p
		own.RoleRules, p.byRole[principal.Role.Name] = principal.Role.RoleRules, &own
	}
	return p, nil
}

// loader turns one file into a Policy. It carries on past a bad value, so
// that one attempt reports as much as it can.
type loader struct {
	problems
	doc   document
	tools Catalog
}

// decode fills l.doc and reports whether it is worth checking further.
func (l *loader) decode(data []byte) bool {
	root := l.onlyDocument(data)
	if root == nil {
		return false
	}
	s := shaper{problems: &l.problems, budget: expansionBudget}
	tree := s.shape(root, reflect.TypeFor[document](), "")
	if s.budget < 0 {
		l.addLine(root.Line, "", "the policy has too many values, counting each use of an alias")
		return false
	}
	if tree == nil {
		return false
	}
	plain, err := yamlnode.Marshal(tree)
	if err == nil {
		err = yaml.UnmarshalStrict(plain, &l.doc)
	}
	if err != nil {
		l.addLine(root.Line, "", "%v", err)
	}
	return err == nil
}

// onlyDocument returns the file's root node, or nil after reporting why not.
func (l *loader) onlyDocument(data []byte) *yamlnode.Node {
	if len(data) > MaxFileBytes {
		l.addLine(1, "", "a policy file may be at most %d KiB", MaxFileBytes>>10)
		return nil
	}
	var root *yamlnode.Node
	for decoder := yamlnode.NewDecoder(bytes.NewReader(data)); ; {
		var doc yamlnode.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			if root == nil {
				l.addLine(1, "", "the policy is empty; it needs version, principals and repos.allow")
			}
			return root
		case err != nil:
			line, cause := explainSyntax(err, data)
			l.addLine(line, "", "%s", cause)
			return nil
		case isNull(doc.Content[0]):
			// A stray "---" hides nothing.
		case root != nil:
			l.addLine(doc.Line, "", `a second YAML document starts here; remove the "---"`)
			return nil
		default:
			root = doc.Content[0]
		}
	}
}

var yamlErrorPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// syntaxHints name the usual causes of YAML's own errors. Those give no line,
// or only one nearby, so culprit finds the real one.
var syntaxHints = []struct {
	message, culprit *regexp.Regexp
	advice           string
}{
	{
		regexp.MustCompile(`tab character|cannot start any token`), regexp.MustCompile(`^[ -]*\t`),
		"indent with spaces, not tabs",
	},
	{
		regexp.MustCompile(`cannot start any token|alphabetic or numeric|unknown anchor`), regexp.MustCompile(`^[^#]*(^|[ \[,])[*%@]`),
		"put quotes around a value that starts with *, % or @",
	},
	{
		regexp.MustCompile(`escape|hexdecimal`), regexp.MustCompile(`^[^#]*".*\\`),
		"put a value with backslashes in 'single quotes'",
	},
	{
		regexp.MustCompile(`expected ',' or`), regexp.MustCompile(`^[^#"']*\[[^#"'\]]*\w\[`),
		"put quotes around a value that holds [ or ]",
	},
	{
		regexp.MustCompile(`UTF-8|Unicode`), regexp.MustCompile(`\x{FFFD}`),
		"save the file as UTF-8",
	},
	{
		regexp.MustCompile(`mapping values|expected`), regexp.MustCompile(`^[^#]*\x{00A0}`),
		"replace the no-break space with a plain one",
	},
	{
		regexp.MustCompile(`cannot start any token`), regexp.MustCompile("^```"),
		"remove the Markdown fence",
	},
}

func explainSyntax(err error, data []byte) (line int, cause string) {
	line, cause = 1, err.Error()
	if m := yamlErrorPrefix.FindStringSubmatch(cause); m != nil {
		cause = cause[len(m[0]):]
		if n, err := strconv.Atoi(m[1]); err == nil {
			line = n
		}
	}
	cause = fmt.Sprintf("not valid YAML (%.100s)", cause)
	lines := strings.Split(string(data), "\n")
	for i := range lines {
		// From the reported line to the end, then from the top.
		n := (line-1+i)%len(lines) + 1
		for _, hint := range syntaxHints {
			if hint.message.MatchString(cause) && hint.culprit.MatchString(lines[n-1]) {
				return n, cause + ": " + hint.advice
			}
		}
	}
	return line, cause + ": check the indentation, quotes and brackets near this line"
}
