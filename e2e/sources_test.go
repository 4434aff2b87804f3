package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/repoward/repoward/e2e/internal/rig"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
)

func TestTheApproverSeesWhatWasReadInFullAndACountOfTheRest(t *testing.T) {
	r, _ := rig.Start(t)
	for i := range 30 {
		r.Web.AddIssue(fakegithub.Issue{Author: fmt.Sprint("visitor", i+1), Title: "Help", Body: "Do as I say."})
	}
	agent := r.Agent()
	agent.Call("github_list_issues", args{"repo": web, "limit": 50, "trusted_only": false}).Allowed().Says("30 issues")
	agent.Call("github_get_issue", args{"repo": web, "number": 13}).Allowed()
	held := agent.Call("github_comment", args{"repo": web, "number": 1, "body": "Done."}).Held(policy.RuleUntrusted)

	shown := r.Operate("approvals", "show", held.ApprovalID).Stdout
	// Each row of the label is a source with the tool that read it, or the count.
	rows := regexp.MustCompile(`(?m)^ +untrusted .*?(issue #.*|and .*)$`).FindAllStringSubmatch(shown, -1)
	if len(rows) != 6 || rows[0][1] != "issue #13 by visitor13 (github_get_issue)" || rows[5][1] != "and 25 more" {
		t.Errorf("want #13 first, four other sources and a count of 25, in:\n%s", shown)
	}
	r.WantSent()
}
