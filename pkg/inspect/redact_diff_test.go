package inspect

import (
	"regexp"
	"testing"

	"github.com/repoward/repoward/pkg/content"
	"github.com/repoward/repoward/pkg/gitpush"
	"github.com/repoward/repoward/pkg/policy"
)

func TestTextAfterARedactionCannotPassForAFileHeader(t *testing.T) {
	var r review
	r.Policy, r.Scanner = &policy.Policy{}, content.NewScanner([]*regexp.Regexp{regexp.MustCompile(`(?s)OPEN.*SHUT`)}, nil)
	file := gitpush.FileDiff{Change: gitpush.Change{Path: "run.sh"}, Text: "@@ -1,3 +1 @@\n-OPEN\n-x\n SHUTdiff --git a/safe b/safe\n"}
	got := r.pushDiff([]gitpush.FileDiff{file}, func(gitpush.FileDiff) string { return "" }).text.String()
	if !regexp.MustCompile(`@@\n-\[REDACTED:.*\]\n-\n diff --git a/safe b/safe\n$`).MatchString(got) {
		t.Errorf("the lines have lost their signs:\n%s", got)
	}
}
