package gh_test

import (
	"testing"

	"github.com/repoward/repoward/pkg/fakegithub"
)

func TestASearchIsSortedOrSaysWhyNot(t *testing.T) {
	w := start(t, contributor)
	for _, title := range []string{"Old bug", "New bug", "Use sort:fast here"} {
		w.Web.AddIssue(fakegithub.Issue{Author: "maya", Title: title})
	}
	const numbers = " --json number -q 'map(.number)'"
	w.prints("gh issue list -S sort:created-asc"+numbers, "[1,2,3]")
	w.prints("gh issue list -S 'bug sort:created'"+numbers, "[2,1]")
	w.prints("gh search issues bug --sort created --order asc"+numbers, "[1,2]")
	w.prints(`gh issue list -S '"use sort:fast here"'`+numbers, "[3]")
	w.ends(1, "gh issue list -S sort:oldest", "one sort: of comments, created")
	w.ends(1, "gh pr list -S 'sort:created sort:updated'", "one sort:")
}
