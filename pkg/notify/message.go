package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/state"
)

// meanings stand in for the reasons' own messages, which name the files, branches
// and people that the agent read, in words that it or an outsider chose.
var meanings = map[policy.Rule]string{
	policy.RuleUntrusted:        "the agent has read text that an outsider could have written",
	policy.RulePrivateToPrivate: "the agent has touched another non-public repository",
	policy.RuleRequireApproval:  "this tool always needs approval",
	policy.RuleAgentPrefix:      "the workflow run is not of an agent's branch",
	policy.RuleForceDraft:       "marking a pull request ready needs approval",
	policy.RuleBehind:           "it builds on a call that is still held",
	policy.RuleGitRewrite:       "the push drops commits that are not the agent's own",
}

// notInAName matches all that chat services take for a mention, a link or the end of code.
var notInAName = regexp.MustCompile(`[^A-Za-z0-9 ()._/-]`)

// message is the body of Slack's incoming webhooks. Slack shows Blocks, whose
// plain text it does not search for links. Services that lack blocks show Text,
// where names are code, since a repository may be called example.com.
type message struct {
	Text        string  `json:"text"`
	Blocks      []block `json:"blocks"`
	UnfurlLinks bool    `json:"unfurl_links"`
	UnfurlMedia bool    `json:"unfurl_media"`
}

type block struct {
	Type string     `json:"type"`
	Text textObject `json:"text"`
}

// textObject takes Emoji only as plain_text, and Verbatim only as mrkdwn.
type textObject struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`
	Verbatim bool   `json:"verbatim,omitzero"`
}

// maxListed keeps a message within the 3,000 characters that Slack allows a block.
const maxListed = 10

// encodeMessage words calls of one stack that are all pending, or have all ended.
func encodeMessage(host string, stack []request) []byte {
	m := message{
		Text:   describe(host, stack, "`"),
		Blocks: []block{{"section", textObject{Type: "plain_text", Text: describe(host, stack, ""), Emoji: new(false)}}},
	}
	// The link has a block to itself, which is the only markup. The last call's page shows those before it.
	if page := stack[len(stack)-1].page; page != "" {
		m.Text += "\n" + page
		m.Blocks = append(m.Blocks, block{"section", textObject{Type: "mrkdwn", Text: "<" + page + ">", Verbatim: true}})
	}
	body, _ := json.Marshal(m) // strings and booleans always encode
	return body
}

func describe(host string, stack []request, quote string) string {
	name := func(text string) string { return quote + notInAName.ReplaceAllString(text, "?") + quote }
	var lines []string
	if earlier := len(stack) - maxListed; earlier > 0 {
		lines, stack = append(lines, fmt.Sprintf("After %d more of the same stack:", earlier)), stack[earlier:]
	}
	for _, held := range stack {
		what := name(held.Tool) + " in " + name(held.Repo.String())
		if held.Status == state.Pending {
			lines = append(lines, fmt.Sprintf("Approval needed: %s asks for %s", name(held.Principal), what))
		} else {
			lines = append(lines, fmt.Sprintf("%s: %s asked for %s (%s)", ending(held.Approval, name), name(held.Principal), what, name(string(held.ID))))
		}
	}
	last := stack[len(stack)-1]
	if last.Status != state.Pending {
		return strings.Join(lines, "\n")
	}
	for _, reason := range last.Reasons {
		lines = append(lines, fmt.Sprintf("Why: %s (%s)", cmp.Or(meanings[reason.Rule], "the policy holds it"), name(string(reason.Rule))))
	}
	how := "On %s, run: %s"
	if last.page != "" {
		how = "Open the link below, or on %s run: %s"
	}
	return strings.Join(append(lines, fmt.Sprintf(how, name(host), name("repowardctl approvals show "+string(last.ID)))), "\n")
}

// ending leaves out an approver's reason and GitHub's errors, which may quote the call.
func ending(held state.Approval, name func(string) string) string {
	rule, by := cmp.Or(held.Result, &state.Result{}).Rule, name(held.DecidedBy)
	switch {
	case held.Status == state.Expired:
		return "Expired"
	case held.Status == state.Denied && rule == policy.RuleApprovalVoid:
		return "Void, since " + by + " denied a call that it builds on"
	case rule == policy.RuleApprovalVoid:
		return "Void, since a call that it builds on was not carried out"
	case held.Status == state.Denied:
		return "Denied by " + by
	case held.Status == state.Done:
		return "Approved by " + by + ", and done"
	}
	return fmt.Sprintf("Approved by %s, but %s (%s)", by, held.Status, name(string(rule)))
}
