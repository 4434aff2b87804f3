package replay_test

import (
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// knobs has each setting's values. The first is the most usual.
var knobs = map[string][]string{
	"mode":         {"live", "live", "live", "dry_run"},
	"other":        {"other: {user: 41002, role: maintainer}", "renamed: {user: 41002, role: reader}", "other: {user: 41002, role: bot}, new: {user: 41009, role: bot}"},
	"scope":        {"", "", ", scope: workspace"},
	"role_rules":   {"", ", paths: {deny_read: [src/]}", ", limits: {max_writes: 2, idempotency_window: 1m}", ", limits: {max_result_bytes: 4000}", ", pull_requests: {allow_merge: false}"},
	"outsiders":    {"withhold", "show"},
	"own_ci":       {"continue", "hold"},
	"inherits":     {"maintainer", "maintainer", "contributor", "reader"},
	"approval":     {"[]", "[github_comment]", "[github_create_branch]", "[github_create_issue, github_commit_files]"},
	"trusted_only": {"false", "false", "true"},
	"unattended":   {"{threads: 1, comments: 1, labels: [bug]}", "{comments: 1, labels: [bug]}", "{threads: 2, comments: 2}", "{}", "{comments: 2, reviews: 1}", "{comments: 2, deny_patterns: [one]}"},
	"repos": {
		`{allow: ["acme/*"], read_only: ["*/*"]}`, `{allow: ["acme/*", "oss/*"]}`, `{allow: ["acme/*"], deny: [acme/vault]}`,
		`{allow: [acme/web, acme/wiki], read_only: ["*/*"]}`, `{allow: ["acme/*"], read_only: [acme/wiki, oss/lib]}`,
	},
	"branches":     {"{}", "{agent_prefix: bot/}", "{protected: [main, agent/work]}"},
	"paths":        {"{}", "{deny_read: [src/]}", "{allow_read: [.env]}", "{deny_write: [README.md]}"},
	"pulls":        {"{allow_merge: true}", "{}", "{allow_merge: true, allowed_bases: [staging]}", "{allow_merge: true, force_draft: false}"},
	"on_untrusted": {"require_approval", "deny"},
	"users":        {"[]", "[mallory]"},
	"associations": {"[OWNER, MEMBER, COLLABORATOR]", "[OWNER]", "[OWNER, COLLABORATOR, NONE]"},
	"trust_logs":   {"false", "true"},
	"private":      {"single_repo: false", "single_repo: true", `share: [["acme/*"]]`},
	"window":       {"0s", "5m", "30m"},
	"ttl":          {"24h", "30m"},
	"max_pending":  {"20", "1", "2"},
	"review":       {"false", "true"},
	"max_writes":   {"25", "1", "3"},
	"sizes":        {"max_files: 50", "max_text_chars: 20", "max_file_bytes: 1000", "max_result_bytes: 4000"},
	"idempotency":  {"10m", "1m"},
	"rate":         {"120", "120", "1", "2"},
	"secrets":      {"[]", "[]", "['TICKET-[0-9]+']", "['agent/new']"},
	"receipts":     {"false", "true"},
}

var knobNames = slices.Sorted(maps.Keys(knobs))

type settings map[string]string

// turned returns the settings with a few knobs turned.
func (s settings) turned(t *rapid.T, least, most int) settings {
	next := settings{}
	for knob, values := range knobs {
		next[knob] = values[0]
	}
	if maps.Copy(next, s); len(s) == 0 && uniform(t, 4) == 0 { // a setting that is worth having on both sides
		next["scope"] = knobs["scope"][2]
	}
	for range least + uniform(t, most-least+1) {
		knob := oneOf(t, slices.Concat(knobNames, []string{"outsiders", "own_ci", "unattended", "approval", "users"}))
		next[knob] = oneOf(t, slices.DeleteFunc(slices.Clone(knobs[knob]), func(value string) bool { return value == next[knob] }))
	}
	return next
}

func (s settings) lines() []string {
	text := `mode: $mode
single_user: true
principals: {agent: {user: 41001, role: bot$scope}, ci: {user: 41003, role: bot, runs: true}, $other}
roles: {bot: {inherits: $inherits, tools: [github_comment, github_label_issue, github_review_pull_request, github_create_issue, github_commit_files, github_create_branch], require_approval: $approval, trusted_only: $trusted_only, unattended: $unattended$role_rules}}
repos: $repos
branches: $branches
paths: $paths
pull_requests: $pulls
flow: {outsiders: $outsiders, own_ci: $own_ci, on_untrusted: $on_untrusted, trusted_users: $users, trusted_associations: $associations, trust_logs: $trust_logs, $private, window: $window}
approvals: {ttl: $ttl, max_pending: $max_pending, github_review: {enabled: $review}}
limits: {max_writes: $max_writes, $sizes, idempotency_window: $idempotency}
rate_limits: {default: {per_minute: $rate}}
content: {extra_secret_patterns: $secrets}
receipts: {enabled: $receipts}`
	for knob, value := range s {
		text = strings.ReplaceAll(text, "$"+knob, value)
	}
	return strings.Split(text, "\n")
}

// uniform draws from 0 to n-1 evenly; rapid's own ranges favour their ends.
func uniform(t *rapid.T, n int) (drawn int) {
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 10, 10).Draw(t, "bits") {
		if drawn *= 2; bit {
			drawn++
		}
	}
	return drawn % n
}

func oneOf[T any](t *rapid.T, options []T) T { return options[uniform(t, len(options))] }
