package gh

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// daemonTexts returns the string literals of the packages that word a call's result.
func daemonTexts(t *testing.T) (texts []string) {
	t.Helper()
	for _, pkg := range []string{"github", "guard", "inspect", "policy", "tools"} {
		paths, _ := filepath.Glob(filepath.Join("..", pkg, "*.go"))
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") || filepath.Base(path) == "table.go" { // only MCP shows the tools' descriptions
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
					text, _ := strconv.Unquote(literal.Value)
					texts = append(texts, text)
				}
			}
		}
	}
	return texts
}

func TestTheDaemonSaysWhatGhLooksFor(t *testing.T) {
	texts, phrases := daemonTexts(t), []string{saysNoBranch, saysNoComment}
	for pair := range slices.Chunk(rewordings, 2) {
		phrases = append(phrases, pair[0])
	}
	for _, phrase := range phrases {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, phrase) }) {
			t.Errorf("the daemon no longer says %q", phrase)
		}
	}
}

func TestAdviceNamesNoTool(t *testing.T) {
	toolInSentence := regexp.MustCompile(` (github_[a-z]+_[a-z_]+|github_comment|ci_[a-z_]+|wait_for_approval|describe_permissions)\b`)
	const onlyForProposeChange = "Branch %s already has other commits."
	for _, text := range daemonTexts(t) {
		if toolInSentence.MatchString(inGhTerms.Replace(text)) && !strings.HasPrefix(text, onlyForProposeChange) {
			t.Errorf("gh has no rewording for %q", text)
		}
	}
}
