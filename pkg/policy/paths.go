package policy

import (
	"errors"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/repoward/repoward/pkg/name"
)

// UnsafePath is given in place of a pattern for a path that name.ParsePath
// refuses. Nobody can say where a checkout would put such a file, so it is
// denied, which also bounds the work of matching.
const UnsafePath = "(unsafe path)"

// Paths holds the policy's own path rules. The built-in ones always apply,
// even to the zero Paths.
type Paths struct {
	denyRead, denyWrite, allowRead, allowWrite pathPatterns
}

// ReadDeniedBy returns the pattern that forbids reading a repository path.
// A trailing "/" marks a directory.
func (p Paths) ReadDeniedBy(path string) (pattern string, denied bool) {
	e, ok := newTreeEntry(path)
	if !ok {
		return UnsafePath, true
	}
	if pattern, denied = p.denyRead.find(e); denied || p.allowRead.cover(e) {
		return pattern, denied
	}
	return builtinDenyRead.find(e)
}

// WriteDeniedBy returns the pattern that forbids writing a repository path.
// It can allow a path that may not be read, so a write that reads (an edit,
// the source of a rename) must also pass ReadDeniedBy.
func (p Paths) WriteDeniedBy(path string) (pattern string, denied bool) {
	e, ok := newTreeEntry(path)
	if !ok {
		return UnsafePath, true
	}
	// A symlink or submodule named like a denied folder would take its place.
	asDir := e
	asDir.isDir = true
	if pattern, denied = p.denyWrite.find(asDir); denied {
		return pattern, true
	}
	if pattern, denied = p.denyRead.find(asDir); denied || p.allowWrite.cover(e) {
		return pattern, denied
	}
	if pattern, denied = builtinDenyWrite.find(asDir); denied || p.allowRead.cover(e) {
		return pattern, denied
	}
	return builtinDenyRead.find(asDir)
}

// Describe returns the policy's own patterns. denyWrite does not repeat denyRead, which forbids writing too.
func (p Paths) Describe() (denyRead, denyWrite, allowRead, allowWrite []string) {
	return patternTexts(p.denyRead), patternTexts(p.denyWrite), patternTexts(p.allowRead), patternTexts(p.allowWrite)
}

// treeEntry is a path folded for comparison.
type treeEntry struct {
	// names are its parts, and paths the same with their folders in front.
	names, paths []string
	isDir        bool
}

func newTreeEntry(raw string) (treeEntry, bool) {
	path, err := name.ParsePath(raw)
	if err != nil || path.IsZero() {
		return treeEntry{}, err == nil
	}
	e := treeEntry{names: strings.Split(foldName(path.String()), "/"), isDir: strings.HasSuffix(raw, "/")}
	for i := range e.names {
		e.paths = append(e.paths, strings.Join(e.names[:i+1], "/"))
	}
	return e, true
}

// foldName gives one spelling to all the slash-separated names that some
// checkout would store as the same file.
func foldName(s string) string {
	parts := strings.Split(norm.NFC.String(s), "/")
	for i, part := range parts {
		parts[i] = name.OnDisk(part)
	}
	// Full case folding also expands ligatures, as macOS does.
	return norm.NFC.String(cases.Fold().String(strings.Join(parts, "/")))
}

// pathPattern is one line of .gitignore syntax.
type pathPattern struct {
	text string
	// globs are alternatives. They are matched against the path from the root
	// if anchored, and otherwise against each name along it.
	globs    []string
	anchored bool
	dirOnly  bool
	// fileOnly makes the pattern pass over the folders above an entry.
	fileOnly bool
	// except is a name that an unanchored pattern passes over.
	except string
}

var (
	globEscape    = regexp.MustCompile(`\\[\[\]{}!#]`)
	literalGlobs  = strings.NewReplacer("[", `\[`, "]", `\]`)
	emptyGlobPart = regexp.MustCompile(`(^|[/. ])(/|$)`)
)

func parsePathPattern(text string) (pathPattern, error) {
	unescaped := globEscape.ReplaceAllString(text, "x")
	switch {
	case strings.HasPrefix(text, "!"):
		return pathPattern{}, errors.New("! is not supported: list exceptions to the built-in rules in allow_read or allow_write, and narrow your own patterns")
	case text != strings.TrimSpace(text):
		return pathPattern{}, errors.New("must not start or end with a space")
	case strings.Contains(unescaped, `\`):
		return pathPattern{}, errors.New("use / between folders")
	case strings.ContainsAny(unescaped, "{}"):
		return pathPattern{}, errors.New(`{a,b} is not supported: write one pattern per item, or \{ and \} for real braces`)
	case strings.Contains(unescaped, ", "):
		return pathPattern{}, errors.New("write one pattern per item, or [,] for a real comma")
	case strings.Contains(unescaped, "[:"):
		return pathPattern{}, errors.New("named classes are not supported: write a range such as [0-9]")
	}

	p := pathPattern{text: text}
	glob := text
	if strings.HasPrefix(glob, "./") {
		glob = glob[1:]
	}
	glob, p.dirOnly = strings.CutSuffix(glob, "/")
	p.anchored = strings.Contains(glob, "/")
	glob = strings.TrimPrefix(glob, "/")
	if folder, ok := strings.CutSuffix(glob, "/**"); ok {
		glob, p.dirOnly = folder, true
	}
	if emptyGlobPart.MatchString(glob) {
		return pathPattern{}, errors.New(`no part may be empty or end in a dot or space; "*" means every path`)
	}
	glob = foldName(glob)
	if !doublestar.ValidatePattern(glob) {
		return pathPattern{}, errors.New(`has an empty or unclosed [ ]; write \[ for a real bracket`)
	}
	p.globs = []string{glob}
	// Whoever pastes app/[id]/page.tsx means that very folder.
	if strings.Contains(glob, "[") && !strings.Contains(glob, `\`) {
		p.globs = append(p.globs, literalGlobs.Replace(glob))
	}
	return p, nil
}

func (p pathPattern) String() string { return p.text }

// covers reports whether p matches e or a folder above it.
func (p pathPattern) covers(e treeEntry) bool {
	candidates := e.names
	if p.anchored {
		candidates = e.paths
	}
	if p.dirOnly && !e.isDir && len(candidates) > 0 {
		candidates = candidates[:len(candidates)-1]
	}
	if p.fileOnly && len(candidates) > 0 {
		candidates = candidates[len(candidates)-1:]
	}
	for _, glob := range p.globs {
		for _, candidate := range candidates {
			if candidate != p.except && doublestar.MatchUnvalidated(glob, candidate) {
				return true
			}
		}
	}
	return false
}

type pathPatterns []pathPattern

func (ps pathPatterns) find(e treeEntry) (pattern string, found bool) {
	for _, p := range ps {
		if p.covers(e) {
			return p.text, true
		}
	}
	return "", false
}

func (ps pathPatterns) cover(e treeEntry) bool {
	_, found := ps.find(e)
	return found
}
