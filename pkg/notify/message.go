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
	policy.RuleBehind:           "it builds on a call that is still held",
	policy.RuleGitRewrite:       "the push drops commits that are not the agent's own",
}

// notInAName matches all that chat services take for a mention, a link or the end of code.
var notInAName = regexp.MustCompile(`[^A-Za-z0-9 ._/-]`)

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
	Type string    `json:"type"`
	Text plainText `json:"text"`
}

type plainText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

func encodeMessage(host string, held state.Approval) []byte {
	body, _ := json.Marshal(message{ // strings and booleans always encode
		Text:   describe(host, held, "`"),
		Blocks: []block{{"section", plainText{Type: "plain_text", Text: describe(host, held, "")}}},
	})
	return body
}

func describe(host string, held state.Approval, quote string) string {
	name := func(text string) string { return quote + notInAName.ReplaceAllString(text, "?") + quote }
	lines := []string{fmt.Sprintf("Approval needed: %s asks for %s in %s", name(held.Principal), name(held.Tool), name(held.Repo.String()))}
	for _, reason := range held.Reasons {
		lines = append(lines, fmt.Sprintf("Why: %s (%s)", cmp.Or(meanings[reason.Rule], "the policy holds it"), name(string(reason.Rule))))
	}
	lines = append(lines, fmt.Sprintf("On %s, run: %s", name(host), name("repowardctl approvals show "+string(held.ID))))
	return strings.Join(lines, "\n")
}
